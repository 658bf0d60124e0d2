//! Has a C engine make textures, and change their levels.

use std::ffi::CString;
use std::sync::Arc;

use sutler::{Fallback, LoadResult, Result, Texture, Upload, UploadLevels, Uploading, Written};

use super::engine::Engine;
use crate::abi::{self, numbers::IMAGE_VOLUME};
use crate::arguments::c_string;
use crate::reading::ImageParts;

pub(crate) struct TextureObject {
    /// The engine's name for it.
    pub(super) id: u64,
    descriptor: CString,
    layout: Layout,
}

/// What an object with a texture's levels from `first` on is like.
#[derive(Clone, Copy)]
struct Layout {
    /// Of the whole texture.
    whole: abi::Image,
    first: u32,
    /// What it is decoded to, if the engine lacks its format.
    fallback: Option<Fallback>,
}

impl Layout {
    /// `texture` is any of its levels, of which the first is the object's first too.
    fn of(texture: &Texture, engine: &Engine) -> Self {
        let parts = ImageParts::of_texture(texture);
        let stored = parts.describe(0);
        let fallback = (!engine.has_format(stored.format)).then(|| parts.fallback());
        let image = if fallback.is_some() { parts.describe_decoded(0) } else { stored };
        let ([width, height], levels) = (texture.whole_size(), texture.whole_levels());
        let whole = abi::Image { pixels: std::ptr::null(), width, height, levels, ..image };
        Self { whole, first: texture.first_level(), fallback }
    }

    /// One level of the whole texture, with the bytes of all its layers.
    fn level(&self, level: u32) -> abi::Image {
        let whole = self.whole;
        let [width, height, depth] =
            [whole.width, whole.height, whole.depth].map(|side| (side >> level).max(1));
        let layers = if whole.flags & IMAGE_VOLUME == 0 { whole.layers } else { depth };
        let bytes_per_row = width.div_ceil(whole.block_width) as usize * whole.block_bytes as usize;
        let bytes = bytes_per_row * height.div_ceil(whole.block_height) as usize * layers as usize;
        abi::Image { width, height, depth, layers, bytes_per_row, bytes, ..whole }
    }

    fn levels(&self) -> u32 {
        self.whole.levels - self.first
    }

    fn bytes(&self) -> usize {
        (self.first..self.whole.levels).map(|level| self.level(level).bytes).sum()
    }
}

impl TextureObject {
    fn new(engine: &Engine, descriptor: CString, layout: Layout) -> Result<Self> {
        let (levels, bytes) = (layout.levels(), layout.bytes());
        let image = abi::Image { levels, bytes, ..layout.level(layout.first) };
        Ok(Self { id: engine.create_texture(&descriptor, &image)?, descriptor, layout })
    }

    /// A new object with another first level, and a copy of the levels that the two share.
    fn with_first(&self, engine: &Engine, first: u32) -> Result<Self> {
        let new = Self::new(engine, self.descriptor.clone(), Layout { first, ..self.layout })?;
        let shared = first.max(self.layout.first);
        let (to, from) = ((new.id, shared - first), (self.id, shared - self.layout.first));
        if let Err(error) = engine.copy_levels(to, from, self.layout.whole.levels - shared) {
            engine.destroy_texture(new.id);
            return Err(error);
        }
        Ok(new)
    }
}

impl Upload<Texture> for Engine {
    type Object = TextureObject;

    fn create(
        &mut self,
        texture: &Arc<Texture>,
        upload: &Uploading<'_>,
    ) -> LoadResult<TextureObject> {
        Ok(TextureObject::new(self, c_string(upload.descriptor()), Layout::of(texture, self))?)
    }

    fn write(
        &mut self,
        object: &mut TextureObject,
        texture: &Texture,
        upload: &Uploading<'_>,
    ) -> LoadResult<Written> {
        if let Some(strip) = texture.strip(upload.piece()) {
            let pixels = match object.layout.fallback {
                Some(fallback) => fallback.decode(&strip.surface())?,
                None => strip.pixels().clone(),
            };
            let rows = abi::Upload {
                pixels: pixels.as_ptr().cast(),
                bytes: pixels.len(),
                bytes_per_row: object
                    .layout
                    .level(object.layout.first + strip.level())
                    .bytes_per_row,
                rect: strip.rect().into(),
                level: strip.level(),
                layer: strip.layer(),
            };
            self.write_rows(object.id, &rows)?;
        }
        Ok(Written::part_if(texture.strip(upload.piece() + 1).is_some()))
    }

    fn size(&self, object: &TextureObject) -> u64 {
        object.layout.bytes() as u64
    }

    fn destroy(&mut self, object: TextureObject) {
        self.destroy_texture(object.id);
    }
}

impl UploadLevels<Texture> for Engine {
    fn size_from(&self, coarse: &Texture, first: u32) -> u64 {
        Layout { first, ..Layout::of(coarse, self) }.bytes() as u64
    }

    fn can_copy_levels(&self, _: &TextureObject, _: u32) -> bool {
        self.can_copy()
    }

    fn grow(
        &mut self,
        old: &TextureObject,
        finer: &Arc<Texture>,
        _: &Uploading<'_>,
    ) -> LoadResult<TextureObject> {
        Ok(old.with_first(self, finer.first_level())?)
    }

    fn shrink(&mut self, old: &TextureObject, first: u32) -> LoadResult<TextureObject> {
        Ok(old.with_first(self, first)?)
    }

    fn flush(&mut self) {
        self.submit();
    }
}
