//! One of the bitmaps that a texture is made from.

use std::sync::Arc;

use sutler_core::{Buffer, Context, Error, ErrorKind, Key, Result};

use super::options::Options;
use super::purpose::Purpose;
use crate::{Bitmap, ImageUse, PixelFormat, Sampling};

pub(super) struct Source<'a> {
    pub(super) name: &'a str,
    key: Key<Bitmap>,
    access: Access<'a>,
    pub(super) bitmap: Arc<Bitmap>,
}

/// How a texture gets a bitmap.
#[derive(Clone, Copy)]
pub(super) enum Access<'a> {
    /// From the cache. Its pixels become the texture's.
    Shared,
    /// For this load alone, with the flags that ask it for some levels. A texture that has only a
    /// few levels then leaves no large bitmap behind.
    Uncached(&'a [(&'a str, &'a str)]),
}

/// What a texture needs of a bitmap's pixels.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    pub(super) purpose: Purpose,
    /// Whether it uses no level but the largest.
    pub(super) only_largest: bool,
    pub(super) no_exif: bool,
}

impl Access<'_> {
    pub(super) const WHOLE: Self = Self::Uncached(&[]);

    fn load(self, key: &Key<Bitmap>, context: &mut Context<'_>) -> Result<Arc<Bitmap>> {
        match self {
            Self::Shared => context.share(key),
            Self::Uncached(flags) => context.consume_uncached(key, flags),
        }
    }
}

impl<'a> Source<'a> {
    pub(super) fn load(
        name: &'a str,
        key: Key<Bitmap>,
        access: Access<'a>,
        context: &mut Context<'_>,
    ) -> Result<Self> {
        Ok(Self { name, bitmap: access.load(&key, context)?, key, access })
    }

    /// Replaces a bitmap that has only some levels.
    pub(super) fn load_whole(&mut self, context: &mut Context<'_>) -> Result<()> {
        self.access = Access::WHOLE;
        self.bitmap = self.access.load(&self.key, context)?;
        Ok(())
    }

    /// Gives it the pixels that the texture needs, if the bitmap has others.
    pub(super) fn adapt(&mut self, needs: Needs, context: &mut Context<'_>) -> Result<()> {
        let Needs { purpose, only_largest, no_exif } = needs;
        if self.bitmap.metadata.shrunk_for.is_some_and(|other| !other.filters_like(purpose)) {
            match self.access.load(&purpose.flags().add_to(self.key.clone()), context) {
                // A pack that a smaller `max_size` shrinks again has no form under these flags.
                Err(error) if error.kind() == ErrorKind::CookedOnly => {}
                shrunk => self.bitmap = shrunk?,
            }
        }
        let usage = purpose.usage;
        let has_largest =
            self.bitmap.metadata.valid_levels(usage) > 0 && !self.bitmap.must_decompress_for(usage);
        if !(self.bitmap.is_valid_for(usage) || has_largest && only_largest) {
            self.bitmap = match self.other_form(usage, context)? {
                Some(other) => other,
                None => self.valid_pixels(usage, context)?,
            };
        }
        if no_exif {
            self.bitmap = self.bitmap.without_exif_orientation(context.pool())?.into();
        }
        Ok(())
    }

    /// Another cooked form or, if the source is there, a bitmap that is made from that. None if its
    /// own pixels will do, or there is no such bitmap.
    fn other_form(
        &self,
        usage: ImageUse,
        context: &mut Context<'_>,
    ) -> Result<Option<Arc<Bitmap>>> {
        if self.bitmap.is_usable_for(usage) {
            return Ok(None);
        }
        let key = self.key.with_flag(usage.flag(), "");
        let other = match self.access {
            Access::Shared => context.consume(&key),
            uncached => uncached.load(&key, context),
        };
        match (other, self.access) {
            (Ok(other), _) if !other.is_valid_for(usage) => Ok(None),
            (Ok(_), Access::Shared) => context.share(&key).map(Some),
            // A pack can have a source that this program has no decoder for.
            (Err(error), _)
                if matches!(error.kind(), ErrorKind::Invalid | ErrorKind::Unsupported) =>
            {
                Ok(None)
            }
            (other, _) => other.map(Some),
        }
    }

    /// Its pixels with no level that was made for another use. The texture generates what they lack.
    fn valid_pixels(&mut self, usage: ImageUse, context: &mut Context<'_>) -> Result<Arc<Bitmap>> {
        if self.bitmap.whole.is_some() {
            self.load_whole(context)?;
        }
        let bitmap = self.bitmap.levels_for(usage, self.name)?;
        if bitmap.format().is_compressed() {
            let cause = format!(
                "is decompressed, as it is loaded as {usage} and its mip levels were cooked for \
                 another use; {}",
                usage.remedy(self.name)
            );
            context.warn(Error::new(ErrorKind::CookedOnly, cause));
        }
        Ok(bitmap.decompress(context.pool())?.into())
    }

    pub(super) fn size(&self) -> (u32, u32) {
        (self.bitmap.width(), self.bitmap.height())
    }

    pub(super) fn storage(&self) -> (PixelFormat, Sampling) {
        (self.bitmap.format(), self.bitmap.sampling())
    }

    pub(super) fn levels(&self, layer: u32) -> impl Iterator<Item = Buffer> {
        // Only a volume is stored in another order, and that is never a layer.
        let count = self.bitmap.levels() as usize;
        self.bitmap.surfaces[layer as usize * count..][..count].iter().cloned()
    }

    pub(super) fn expect_size(
        &self,
        wanted: (u32, u32),
        role: std::fmt::Arguments<'_>,
    ) -> Result<()> {
        let (name, (width, height)) = (self.name, self.size());
        if (width, height) != wanted {
            return Err(Error::invalid(format!(
                "\"{name}\" is {width}×{height}, but {role} must be {}×{}",
                wanted.0, wanted.1
            )));
        }
        Ok(())
    }
}

pub(super) fn bitmap_key(name: &str, access: Access<'_>, context: &mut Context<'_>) -> Key<Bitmap> {
    let folders = context.flag("Path");
    let is_shared = matches!(access, Access::Shared);
    let located = if is_shared || folders.is_some() { locate(context, name) } else { None };
    // Without a file the name may be procedural, and its loader may look for files of its own.
    let path = folders.filter(|_| located.is_none()).map(|folders| ("Path", folders));
    let flags = context.flags().filter(|(name, _)| !Options::owns_flag(name)).chain(path);
    let key = Key::from(located.unwrap_or_else(|| name.to_owned()));
    flags.fold(key, |key, (name, value)| key.with_flag(name, value))
}

/// `name` with its file's path from the root, so that textures share a bitmap however they found
/// it. The file is the whole name, or else what comes before a part or a size.
fn locate(context: &mut Context<'_>, name: &str) -> Option<String> {
    for (file, rest) in sutler_core::descriptor::file_ends(name).map(|end| name.split_at(end)) {
        match context.locate(file) {
            Ok(path) => return Some([path.as_str(), rest].concat()),
            Err(error) if error.kind() == ErrorKind::Ambiguous => return None,
            Err(_) => {}
        }
    }
    None
}
