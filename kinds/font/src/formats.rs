//! What a font's descriptor asks for.

pub(crate) mod bmfont;
pub(crate) mod truetype;

use std::ops::RangeInclusive;

use sutler_core::{Context, Error, ErrorKind, Result};

use self::truetype::face;

const DEFAULT_SIZE: f32 = 16.0;
/// At the largest, a glyph two ems wide still fits a page.
const SIZES: RangeInclusive<f32> = 1.0..=1000.0;

pub(crate) enum Request {
    /// `face` is the descriptor that every size shares.
    Scalable {
        face: String,
        size: f32,
    },
    BmFont,
}

impl Request {
    pub(crate) fn parse(context: &mut Context<'_>) -> Result<Self> {
        let (name, size) = match context.split('@') {
            // A missing `icon@2x.ttf` is a missing file, and not a bad size.
            (name, Some(size)) if number(size).is_none() && !names_a_font(context, name) => {
                (context.body(), None)
            }
            split => split,
        };
        let (file, index) = without_index(context, name);
        let file = if face::is_default(context, file) {
            face::DEFAULT.to_owned()
        } else {
            let path = context.locate(file)?;
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            // The usual names spare each size a read of the file.
            if !matches!(&*extension, "ttf" | "otf" | "ttc" | "otc")
                && !face::is_scalable(&context.read_file(&path)?)
            {
                return Self::bmfont(context, size.is_some() || index.is_some());
            }
            path.to_string()
        };
        let size = size.map_or(Ok(DEFAULT_SIZE), |text| {
            number(text).filter(|size| SIZES.contains(size)).ok_or_else(|| {
                bad(format!("a size is from {} to {}, not \"{text}\"", SIZES.start(), SIZES.end()))
            })
        })?;
        let face = match index {
            None | Some(0) => file,
            Some(index) => format!("{file}#{index}"),
        };
        Ok(Self::Scalable { face, size })
    }

    fn bmfont(context: &Context<'_>, has_part: bool) -> Result<Self> {
        if has_part || truetype::asks_for_msdf(context) == Some(true) {
            return Err(bad("only a TrueType or OpenType font takes a size, a face or Msdf"));
        }
        Ok(Self::BmFont)
    }
}

/// Splits `family.ttc#1`, unless a file has that name.
pub(crate) fn without_index<'a>(
    context: &mut Context<'_>,
    name: &'a str,
) -> (&'a str, Option<u32>) {
    let split = name.rsplit_once('#').and_then(|(file, index)| {
        Some((file.trim_ascii(), Some(index.trim_ascii().parse().ok()?)))
    });
    split.filter(|_| !context.exists(name)).unwrap_or((name, None))
}

fn names_a_font(context: &mut Context<'_>, name: &str) -> bool {
    let (file, _) = without_index(context, name);
    face::is_default(context, file) || context.exists(file)
}

/// The code points of the `Chars` flag, in order and each once.
pub(crate) fn characters(list: &str) -> Result<Vec<char>> {
    let code = |text: &str| {
        let digits = text.trim().trim_start_matches(['U', 'u', '+']);
        u32::from_str_radix(digits, 16).ok().filter(|&code| code <= char::MAX.into())
    };
    let range = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        code(first).zip(code(last)).filter(|(first, last)| first <= last).ok_or_else(|| {
            bad(format!("Chars is code points in hex, such as 20-7e,20ac, not \"{text}\""))
        })
    };
    let items = list.split(',').filter(|item| !item.trim().is_empty());
    let mut ranges = items.map(range).collect::<Result<Vec<_>>>()?;
    ranges.sort_unstable();
    let (mut characters, mut next) = (Vec::new(), 0);
    for (first, last) in ranges {
        characters.extend((first.max(next)..=last).filter_map(char::from_u32));
        next = next.max(last + 1);
    }
    Ok(characters)
}

/// A finite number, which may have a decimal comma.
pub(crate) fn number(text: &str) -> Option<f32> {
    let parsed = text.parse().or_else(|_| text.trim().replace(',', ".").parse());
    parsed.ok().filter(|number: &f32| number.is_finite())
}

pub(crate) fn bad(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::BadDescriptor, cause)
}
