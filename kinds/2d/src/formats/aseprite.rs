//! Aseprite's files, as animations and as images. Every part of a file consumes one parse of it.

mod blend;
mod compose;
mod document;
mod parse;

use std::sync::Arc;

use sutler_core::vfs::Path;
use sutler_core::{Context, Error, ErrorKind, Key, Kind, LoadResult, Result};
use sutler_image::{Bitmap, Rect, Texture};

use self::compose::Compositor;
use self::document::Document;
use crate::Animation;
use crate::animation::Frame;
use crate::settings::AsepriteLimits;

const LAYERS_FLAG: &str = "Layers";

impl Kind for Document {
    const NAME: &'static str = "aseprite";
    const IS_INTERNAL: bool = true;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        Ok(parse::parse(&context.read()?, context)?)
    }

    fn memory_size(&self) -> usize {
        self.bytes
    }
}

enum Part {
    Frame(usize),
    Sheet,
    Tileset(usize),
}

struct PartRequest<'a> {
    path: Path,
    document: Arc<Document>,
    part: Option<Part>,
    /// Names with commas between them.
    layers: Option<&'a str>,
}

fn request<'a>(context: &mut Context<'a>) -> Result<PartRequest<'a>> {
    let (file, name) = context.split('#');
    let path = context.locate(file)?;
    let lower = name.unwrap_or_default().to_ascii_lowercase();
    let numbered = |word| lower.strip_prefix(word)?.trim().parse().ok();
    let part = (numbered("frame").map(Part::Frame).or(numbered("tileset").map(Part::Tileset)))
        .or((lower == "sheet").then_some(Part::Sheet));
    let layers = name.filter(|_| part.is_none()).or(context.flag(LAYERS_FLAG));
    Ok(PartRequest { document: context.consume(&path)?, path, part, layers })
}

/// The sheet is as nearly square as the number of frames allows.
fn sheet_columns(document: &Document) -> usize {
    (document.frames.len() - 1).isqrt() + 1
}

pub(crate) fn bitmap(context: &mut Context<'_>) -> LoadResult<Bitmap> {
    let PartRequest { path, document, part, layers } = request(context)?;
    let limit = context.settings::<AsepriteLimits>().megapixels;
    let count = document.frames.len();
    let compose = || {
        let compositor = Compositor::new(&document, layers, context.pool(), limit)?;
        match part.unwrap_or(Part::Frame(0)) {
            Part::Frame(frame) if frame < count => compositor.frames(frame..frame + 1, 1),
            Part::Frame(frame) => Err(no_such(format!("frame {frame}: it has 0 to {}", count - 1))),
            Part::Sheet => compositor.frames(0..count, sheet_columns(&document)),
            Part::Tileset(number) => compositor.tileset(number),
        }
    };
    Ok(compose().map_err(|error| error.in_file(path))?)
}

fn no_such(what: String) -> Error {
    Error::new(ErrorKind::BadDescriptor, format!("it has no {what}"))
}

pub(crate) fn animation(context: &mut Context<'_>) -> LoadResult<Animation> {
    let PartRequest { path, document, part, layers } = request(context)?;
    if matches!(part, Some(Part::Frame(_) | Part::Tileset(_))) {
        return Err(Error::new(ErrorKind::WrongKind, "this part is a bitmap or a texture").into());
    }
    let mut sheet = Key::<Texture>::from(format!("{path}#sheet"));
    if let Some(layers) = layers {
        sheet = sheet.with_flag(LAYERS_FLAG, layers);
    }
    let texture = context.hold(sheet)?;
    let ([width, height], columns) = (document.size, sheet_columns(&document));
    let frame = |(index, frame): (usize, &document::Frame)| Frame {
        texture: texture.clone(),
        rect: Rect {
            x: (index % columns * width) as i32,
            y: (index / columns * height) as i32,
            width: width as u32,
            height: height as u32,
        },
        duration: frame.duration,
        events: frame.events.clone(),
    };
    let frames = document.frames.iter().enumerate().map(frame).collect();
    Ok(Animation::new(frames, document.tags.clone(), document.slices.clone()))
}
