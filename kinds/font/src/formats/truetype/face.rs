//! One face of a TrueType or OpenType file: an internal asset, so that all its sizes share it.

use std::sync::Arc;

use skrifa::Tag;
use skrifa::font::name::NameId;
use skrifa::raw::{FileRef, FontRef};
use sutler_core::{Buffer, Context, Error, Kind, LoadResult, Result};

use crate::formats::{bad_descriptor, is_default, is_truetype, number, without_index};

const REQUIRED: [&[u8; 4]; 5] = [b"head", b"maxp", b"hhea", b"hmtx", b"cmap"];
/// The other tables that are read. Damage to the rest, such as a signature, does no harm.
const USED: [&[u8; 4]; 10] =
    [b"glyf", b"loca", b"CFF ", b"CFF2", b"gvar", b"GPOS", b"GSUB", b"kern", b"name", b"OS/2"];

pub(crate) struct Face {
    font: skrifa::Font,
    file_len: usize,
}

impl Face {
    pub(crate) fn family(&self) -> String {
        let name = |id| Some(self.font.names().get(id)?.english_or_first()?.name().to_string());
        let mut names = [NameId::TYPOGRAPHIC_FAMILY_NAME, NameId::FAMILY_NAME].into_iter();
        names.find_map(|id| name(id).filter(|name| !name.is_empty())).unwrap_or_default()
    }

    /// The axes that the flags set, such as `wght=700`.
    pub(crate) fn axes(&self, context: &Context<'_>) -> Result<Vec<(Tag, f32)>> {
        let setting = |tag: Tag| {
            let text = context.flag(tag.to_string().trim_end())?;
            let error = || bad_descriptor(format!("the axis {tag} takes a number, not \"{text}\""));
            Some(number(text).map(|value| (tag, value)).ok_or_else(error))
        };
        self.font.axes().iter().filter_map(|axis| setting(axis.tag())).collect()
    }

    pub(crate) fn instance(&self, axes: &[(Tag, f32)]) -> skrifa::Font {
        self.font.instance_builder().variations(axes).build()
    }

    fn parse(file: Buffer, index: u32) -> Result<Self> {
        sutler_core::lfs::refuse_pointer(&file)?;
        check_tables(&directory(&file, index)?, file.len())?;
        let file_len = file.len();
        let shared: Arc<dyn AsRef<[u8]> + Send + Sync> = Arc::new(file);
        let font = skrifa::Font::new(shared, index)
            .ok_or_else(|| Error::invalid("its list of tables is damaged"))?;
        let units = font.metrics().raw_units_per_em;
        if !(16..=16384).contains(&units) {
            let cause = format!("it has {units} units to the em, and not 16 to 16384");
            return Err(Error::invalid(cause));
        }
        if font.num_glyphs() == 0 {
            return Err(Error::invalid("it has no glyphs"));
        }
        if font.outline_glyphs().source().is_none() {
            return Err(Error::invalid("its outlines are missing or damaged"));
        }
        Ok(Self { font, file_len })
    }
}

impl Kind for Face {
    const NAME: &'static str = "face";
    const IS_INTERNAL: bool = true;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let (name, index) = without_index(context, context.body());
        let file = match is_default(context, name) {
            false => context.read_file(name)?,
            #[cfg(feature = "default-font")]
            true => Buffer::from_static(include_bytes!("../../default/OpenSans-Regular.ttf")),
            #[cfg(not(feature = "default-font"))]
            true => {
                let cause = "the default font needs sutler's `default-font` feature";
                return Err(Error::unsupported(cause).into());
            }
        };
        Ok(Self::parse(file, index.unwrap_or(0))?)
    }

    fn memory_size(&self) -> usize {
        self.file_len
    }
}

fn directory(file: &[u8], index: u32) -> Result<FontRef<'_>> {
    if file.is_empty() {
        return Err(Error::invalid("the file is empty"));
    }
    if file.starts_with(b"wOF") {
        return Err(Error::unsupported("it is a WOFF; convert it to TTF or OTF"));
    }
    if !is_truetype(file) {
        return Err(Error::invalid("it is not a TrueType or OpenType font"));
    }
    let damaged = |_| Error::invalid("its list of tables is cut short or damaged");
    let faces = match FileRef::new(file).map_err(damaged)? {
        FileRef::Font(_) => 1,
        FileRef::Collection(collection) => collection.len(),
    };
    match faces {
        0 => Err(Error::invalid("the collection is empty or cut short")),
        _ if index >= faces => {
            Err(bad_descriptor(format!("it has no face {index}: only 0 to {}", faces - 1)))
        }
        _ => FontRef::from_index(file, index).map_err(damaged),
    }
}

/// The parser takes a cut table for a missing one, which would load as a font of blank glyphs.
fn check_tables(font: &FontRef<'_>, file_len: usize) -> Result<()> {
    let records = font.table_directory.table_records();
    let find = |tag: &[u8; 4]| records.iter().find(|record| record.tag() == Tag::new(tag));
    for record in REQUIRED.into_iter().chain(USED).filter_map(find) {
        let end = u64::from(record.offset()) + u64::from(record.length());
        if end > file_len as u64 {
            let tag = record.tag();
            let cause =
                format!("it is cut short: the table {tag} ends at byte {end} of {file_len}");
            return Err(Error::invalid(cause));
        }
    }
    let has_any = |tags: [&[u8; 4]; 3]| tags.into_iter().any(|tag| find(tag).is_some());
    if !has_any([b"glyf", b"CFF ", b"CFF2"]) && has_any([b"CBDT", b"EBDT", b"sbix"]) {
        return Err(Error::unsupported("it has only bitmaps, and no outlines"));
    }
    match REQUIRED.into_iter().find(|tag| find(tag).is_none()) {
        Some(tag) => Err(Error::invalid(format!("it has no {} table", Tag::new(tag)))),
        None => Ok(()),
    }
}
