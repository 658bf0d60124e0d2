//! The [`Texture`] kind: bitmaps arranged into layers and mip levels, ready for a GPU.
//!
//! A texture reads no file itself. It consumes [`Bitmap`]s, so whatever can make one of those can
//! make a texture, and it shares their pixels.

mod levels;
mod mips;
mod one_format;
mod options;
mod purpose;
mod shrinking;
mod source;
mod sources;
mod strip;
pub(crate) mod volume;

use std::sync::OnceLock;

use sutler_core::{Context, Error, Kind, LoadResult, Result, Shareable};
#[cfg(feature = "inspect")]
use sutler_core::{Facts, Picture};

use crate::bitmap::{WantedLevels, full_level_count, level_size};
pub use crate::settings::{Filter, Wrap};
use crate::{Bitmap, ColorSpace, ImageRole, ImageUse, PixelFormat, Sampling, Shape, Surface};
pub(crate) use levels::select as select_levels;
pub(crate) use mips::MipGenerator;
pub(crate) use options::{Options, is_aseprite};
#[cfg(feature = "cook")]
pub(crate) use purpose::SpriteSettings;
pub(crate) use purpose::{PixelFlags, Purpose};
pub(crate) use shrinking::{max_size_of_load, shrink, shrink_to};
use source::{Access, Source};
pub use strip::Strip;

/// An image with its mip levels and layers, ready to upload.
///
/// | Descriptor | Texture |
/// |---|---|
/// | `bark.png` | The image, with mip levels generated down to 1×1 |
/// | `bark.png;bark_1.png` | A file for each of the first levels, and the rest generated |
/// | `sky.ktx2` | The file's own levels, layers and faces |
/// | `grass.png;sand.png{Array}` | A file for each layer |
/// | `px.png;nx.png;py.png;ny.png;pz.png;nz.png{Cube}` | A file for each face |
/// | `normals.png{Linear}` | Data: no sRGB curve, and alpha is a channel like the others |
/// | `bark.dds{Srgb}` | Colour, whatever the file declares |
/// | `brick.png{Opaque}` | Colour that shows whatever its alpha is, so alpha does not weight its mips |
/// | `normals.png{Role=normal}` | With this [role](ImageRole): here data whose mips are renormalised |
/// | `grass.png{Cutoff=0.5}` | A cut-out, with the same share of alpha of 0.5 or more in every level |
/// | `photo.jpg{NoExif}` | As the file stores it, without its EXIF orientation |
/// | `icon.png{NoMips}` | The largest level only |
/// | `poster.png{MaxSize=128}` | Without the levels that have a side of over 128 pixels |
/// | `rock.png{Levels=2..5}` | Only levels 2, 3 and 4, or with `coarse` those of up to 32 pixels |
/// | `tiles.png{Filter=pixel;Wrap=repeat}` | With these for its sampler |
///
/// Where a flag is silent, the file's import settings decide. `Path` finds the files, and any other
/// flag is passed on to the bitmaps. Levels cannot be generated for block-compressed formats, which
/// have only those that their files supply.
///
/// ```
/// # fn upload(level: u32, layer: u32, bytes_per_row: usize, pixels: &[u8]) {}
/// fn upload_all(texture: &sutler::Texture) {
///     for surface in texture.surfaces() {
///         upload(surface.level(), surface.layer(), surface.bytes_per_row(), surface.pixels());
///     }
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Texture {
    pub(crate) image: Bitmap,
    purpose: Purpose,
    filter: Filter,
    /// Kept, as each of the many scenes that can share it asks.
    depends_on_alpha: OnceLock<bool>,
}

impl Texture {
    /// The width of the largest level, in pixels.
    pub fn width(&self) -> u32 {
        self.image.width()
    }

    /// The height of the largest level, in pixels.
    pub fn height(&self) -> u32 {
        self.image.height()
    }

    /// Its width and height before `max_size` or a flag left levels out, to lay it out by.
    pub fn original_size(&self) -> [u32; 2] {
        self.image.original_size()
    }

    /// How the pixels are stored.
    pub fn format(&self) -> PixelFormat {
        self.image.format()
    }

    /// How the colour is encoded: as the flags or settings say, or else as the first bitmap declares,
    /// or else sRGB. Floats, and formats with one or two channels, are always linear.
    pub fn color_space(&self) -> ColorSpace {
        self.purpose.usage.color_space(self.format())
    }

    /// What it is for, if its flags or settings say, or a build has cooked it for a role.
    pub fn role(&self) -> Option<ImageRole> {
        self.purpose.role
    }

    /// How to sample it: as the flags or settings say, or else by pixel if it is from Aseprite and
    /// smoothly if not.
    pub fn filter(&self) -> Filter {
        self.filter
    }

    /// What a shader must do with a sample, such as rebuild a normal's third part.
    pub fn sampling(&self) -> Sampling {
        self.image.sampling()
    }

    /// What shows past its edges.
    pub fn wrap(&self) -> Wrap {
        self.purpose.wrap
    }

    /// Whether this is one image, an array, a cube map or a volume.
    pub fn shape(&self) -> Shape {
        self.image.shape()
    }

    /// The number of mip levels in each layer: at least 1.
    pub fn levels(&self) -> u32 {
        self.image.levels()
    }

    /// One mip level of one layer, if there is such a level and layer.
    pub fn surface(&self, level: u32, layer: u32) -> Option<Surface<'_>> {
        self.image.surface(level, layer)
    }

    /// All the levels of the first layer, largest first, then those of the second, and so on.
    pub fn surfaces(&self) -> impl ExactSizeIterator<Item = Surface<'_>> {
        self.image.surfaces()
    }

    /// One of the strips that it divides into, of about 65,000 pixels at most. They count from 0,
    /// in the order of the [surfaces](Self::surfaces).
    pub fn strip(&self, index: usize) -> Option<Strip<'_>> {
        Strip::new(&self.image, index)
    }

    /// Checks that `max_size` has not shrunk it, for a loader that locates parts of it in pixels.
    ///
    /// # Errors
    ///
    /// If it is shrunk. The error names the image as `name`.
    pub fn require_full_size(&self, name: &str) -> Result<()> {
        if self.original_size() == [self.width(), self.height()] {
            return Ok(());
        }
        let cause = format!("it measures \"{name}\" in pixels, and max_size has shrunk that");
        Err(Error::invalid(cause).with_remedy("give that image a rule with a larger max_size"))
    }

    /// Whether an EXIF orientation has turned or flipped it, so that `{NoExif}` gives other pixels.
    pub fn is_turned_by_exif(&self) -> bool {
        (2..=8).contains(&self.image.metadata.exif_orientation)
    }

    /// Whether its colours were weighted by alpha, so that loading it as `{Opaque}` gives others.
    pub fn depends_on_alpha(&self) -> bool {
        self.purpose.usage == ImageUse::Color
            && *self.depends_on_alpha.get_or_init(|| self.has_weighted_colors())
    }

    fn new(image: Bitmap, purpose: Purpose, filter: Filter) -> Self {
        Self { image, purpose, filter, depends_on_alpha: OnceLock::new() }
    }

    fn has_weighted_colors(&self) -> bool {
        let mut depends = !self.image.is_valid_for(ImageUse::Opaque);
        // One transparent pixel still shows in this level, which is far quicker to read.
        if self.levels() > 1
            && !self.format().is_compressed()
            && let Some(small) = self.surface(2, 0).or(self.surface(1, 0))
        {
            let read = small.read_rows(|row| depends |= row.iter().any(|texel| texel[3] < 1.0));
            depends |= read.is_err();
        }
        depends
    }

    /// Makes at least the `wanted` levels.
    fn make(
        mut sources: Vec<Source<'_>>,
        wanted: &WantedLevels,
        context: &mut Context<'_>,
    ) -> LoadResult<Self> {
        let options = Options::from_flags(context)?;
        let purpose = options.purpose(&sources::shared_metadata(&sources));
        sources::adapt(&mut sources, purpose, &options, wanted, context)?;
        let part_of = sources[0].bitmap.whole;
        sources::give_one_format(&mut sources, purpose, context)?;
        if let Some(volume) = sources::volume(&sources, &options)? {
            let is_single = volume.metadata.is_single_level && volume.levels() == 1;
            let wants_mips = !options.no_mips.unwrap_or(is_single);
            let image = volume::with_levels(volume, wants_mips, purpose.usage, context.pool())?;
            return Ok(Self::new(image, purpose, options.filter));
        }
        let first = &sources[0].bitmap;
        let (size, format) = ((first.width(), first.height()), first.format());
        let (shape, mut layers) = sources::arrange(&sources, &options)?;
        let has_one_level = layers[0].len() == 1 && part_of.is_none();
        let is_single = options.no_mips.unwrap_or(first.metadata.is_single_level && has_one_level);
        let fits = wanted.max_size.is_none_or(|max_size| size.0.max(size.1) <= max_size);
        if is_single && fits {
            for levels in &mut layers {
                levels.truncate(1);
            }
        } else if format.is_compressed() {
            let shared = layers.iter().map(Vec::len).min().unwrap_or(1);
            for levels in &mut layers {
                levels.truncate(shared);
            }
        } else if part_of.is_none() {
            let chain = (0..full_level_count(size.0, size.1))
                .map(|level| level_size(size.0, size.1, level))
                .map(|(width, height)| format.image_len(width, height));
            context.pool().check(chain.sum::<u64>().saturating_mul(layers.len() as u64))?;
            let generator = MipGenerator { format, purpose };
            for levels in &mut layers {
                generator.complete(levels, size, context.pool())?;
            }
        }
        let mut image =
            Bitmap::from_surfaces(size.0, size.1, format, shape, layers.into_iter().flatten())?
                .with_metadata_of(first);
        image.whole = part_of;
        if is_single {
            let level = wanted.too_large(image.whole());
            image = image.only_levels(level..level + 1, context.pool())?;
            image.metadata.skip_levels(level);
        }
        Ok(Self::new(image, purpose, options.filter))
    }
}

/// Takes the bitmap's surfaces as they are, generating nothing: for textures made in code.
impl From<Bitmap> for Texture {
    fn from(image: Bitmap) -> Self {
        let purpose = Purpose::of(&image.metadata);
        Self::new(image, purpose, Filter::default())
    }
}

impl Kind for Texture {
    const NAME: &'static str = "texture";
    const EXTENSIONS: &'static [&'static str] = Bitmap::EXTENSIONS;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let wanted = WantedLevels::of_load(context)?;
        // The game's wraps and steps are given every level.
        let is_last =
            wanted.is_all() || !context.is_wrapped::<Self>() && !context.has_steps::<Self>();
        let flags = WantedLevels::flags_for_bitmaps(context);
        let access = match (wanted.is_all(), is_last) {
            (true, _) => Access::Shared,
            (false, true) => Access::Uncached(&flags),
            (false, false) => Access::WHOLE,
        };
        let sources = sources::consume(access, context)?;
        let content = sources::content(&sources, context);
        let make = |context: &mut Context<'_>| {
            let texture = Self::make(sources, &wanted, context)?;
            Ok(if is_last { texture.select(&wanted, context.pool())? } else { texture })
        };
        match content {
            Some(content) => context.deduplicate(&content, make),
            None => make(context),
        }
    }

    fn memory_size(&self) -> usize {
        self.image.memory_size()
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut Facts) {
        crate::preview::describe_texture(self, facts);
    }

    #[cfg(feature = "inspect")]
    fn preview(&self) -> Option<Picture> {
        self.image.preview()
    }
}

impl Shareable for Texture {
    fn is_clone_of(&self, original: &Self) -> bool {
        self.image.is_clone_of(&original.image)
            && (self.purpose, self.filter) == (original.purpose, original.filter)
    }
}
