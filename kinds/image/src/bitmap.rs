//! The [`Bitmap`] kind: the pixels of one image file.
//!
//! A bitmap is never empty, and each of its buffers is exactly as long as its size and format say.

mod level_read;
mod levels;
mod metadata;

pub(crate) mod orientation;
mod shape;
mod source_file;
mod surface;

use std::fmt;

use sutler_core::{Buffer, Context, Error, ErrorKind, Kind, LoadResult, Pool};
#[cfg(feature = "inspect")]
use sutler_core::{Facts, Picture};

use crate::formats::{BUILT_IN, ImageNotes, detect};
use crate::{ColorSpace, ImageRole, PixelFormat, Sampling};
pub(crate) use level_read::LevelRead;
#[cfg(feature = "texture")]
pub(crate) use levels::WantedLevels;
pub(crate) use levels::{COARSE_SIZE, LEVEL_FLAGS, Whole, select as select_levels};
use metadata::ALL_LEVELS;
pub use metadata::ImageUse;
pub(crate) use metadata::Metadata;
pub use shape::Shape;
pub(crate) use source_file::SourceFile;
pub use surface::Surface;
pub(crate) use surface::{full_level_count, level_size};

/// The longest side that a file may claim. Decoding and filtering take scratch memory by the row,
/// which the pool's limit does not cover.
pub(crate) const MAX_SIDE: u32 = 1 << 20;

/// An image in memory: rows from the top, no padding between them, straight alpha.
///
/// Files with up to 8 bits a channel load as [`PixelFormat::Rgba8`]. Deeper and block-compressed
/// ones keep their data, and [`to_rgba8`](Self::to_rgba8) converts it. The mip levels and layers
/// of a DDS or KTX2 file are its [`surfaces`](Self::surfaces). A clone shares the pixels.
///
/// ```
/// use sutler::{Bitmap, PixelFormat};
///
/// let red_and_blue = vec![255, 0, 0, 255, 0, 0, 255, 255];
/// let bitmap = Bitmap::new(2, 1, PixelFormat::Rgba8, red_and_blue)?;
/// assert_eq!(bitmap.pixels()[4..], [0, 0, 255, 255]);
/// # Ok::<(), sutler::Error>(())
/// ```
#[derive(Clone)]
pub struct Bitmap {
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) format: PixelFormat,
    pub(crate) shape: Shape,
    /// Every level of the first layer, then every level of the second, and so on. A volume
    /// goes level by level.
    pub(crate) surfaces: Box<[Buffer]>,
    pub(crate) metadata: Metadata,
    /// None if it has all the levels. The valid levels in its metadata count from the whole's largest.
    pub(crate) whole: Option<Whole>,
    /// Left by [`decode`](Self::decode), for its load to report.
    pub(crate) notes: Option<Box<ImageNotes>>,
    /// Only in a build. A bitmap that is made from this one, with other pixels, has none.
    pub(crate) source_file: Option<Box<SourceFile>>,
}

impl Bitmap {
    /// Makes a bitmap of one image.
    ///
    /// # Errors
    ///
    /// If a side is zero, or `pixels` is not exactly [`PixelFormat::image_len`] bytes long.
    pub fn new(
        width: u32,
        height: u32,
        format: PixelFormat,
        pixels: impl Into<Buffer>,
    ) -> Result<Self, Error> {
        Self::from_surfaces(width, height, format, Shape::Single, [pixels.into()])
    }

    /// Makes a bitmap with mip levels or layers: all the levels of the first layer, largest
    /// first, then all those of the second, and so on. A [volume](Shape::Volume) goes level by level.
    ///
    /// # Errors
    ///
    /// If a side is zero, a cube's faces are not square, the layers cannot all have the same
    /// number of levels, there are levels below 1×1, or a surface has the wrong length.
    pub fn from_surfaces(
        width: u32,
        height: u32,
        format: PixelFormat,
        shape: Shape,
        surfaces: impl IntoIterator<Item = Buffer>,
    ) -> Result<Self, Error> {
        let surfaces: Box<[Buffer]> = surfaces.into_iter().collect();
        if width == 0 || height == 0 {
            return Err(Error::invalid(format!("a {width}×{height} image has no pixels")));
        }
        if shape.is_cube() && width != height {
            return Err(Error::invalid(format!(
                "a cube's faces must be square, not {width}×{height}"
            )));
        }
        let (count, layers) = (surfaces.len(), shape.layers());
        let Some(levels) = shape.levels_in(count) else {
            return Err(Error::invalid(format!(
                "{count} surfaces do not fill {layers} layers evenly"
            )));
        };
        let max_levels = shape.full_level_count(width, height);
        if levels > max_levels {
            return Err(Error::invalid(format!(
                "a {width}×{height} image has at most {max_levels} mip levels, not {levels}"
            )));
        }
        for ((level, _), surface) in shape.places(levels).zip(&surfaces) {
            let (width, height) = level_size(width, height, level);
            let (needed, len) = (format.image_len(width, height), surface.len());
            if len as u64 != needed {
                return Err(Error::invalid(format!(
                    "{width}×{height} pixels of {format} take {needed} bytes, not {len}"
                )));
            }
        }
        let metadata = Metadata::new([width, height]);
        let (whole, notes, source_file) = (None, None, None);
        Ok(Self { width, height, format, shape, surfaces, metadata, whole, notes, source_file })
    }

    /// Decodes the contents of a file in a built-in image format into `pool`. A loader should call
    /// [`decode_in`](Self::decode_in), which also knows the formats that the game has added.
    ///
    /// `name` is the file's name, or empty. It matters only for a TGA without a footer, which
    /// nothing but its extension identifies. When a loader returns the result, the load
    /// [warns](Context::warn) of the file's faults and [keeps its source](Context::keep_source) if need be.
    ///
    /// # Errors
    ///
    /// If the file is damaged, its format is not supported, or its pixels exceed the pool's limit.
    pub fn decode(file: &Buffer, name: &str, pool: &Pool) -> Result<Self, Error> {
        let (bitmap, notes) = detect::decode(BUILT_IN, file, name, pool, ImageNotes::default())?;
        Ok(Self { notes: (!notes.is_empty()).then(|| Box::new(notes)), ..bitmap })
    }

    /// Decodes an image for a loader, such as one embedded in a model, in any registered
    /// [format](crate::ImageFormat). It transcodes Basis Universal to what the device takes, and
    /// not always to RGBA8. It is otherwise like [`decode`](Self::decode).
    ///
    /// # Errors
    ///
    /// If the file is damaged, its format is not registered, or its pixels exceed the size limit.
    pub fn decode_in(context: &mut Context<'_>, file: &Buffer, name: &str) -> Result<Self, Error> {
        let notes = ImageNotes::for_load(file, context);
        let (bitmap, notes) =
            detect::decode(context.provided(), file, name, context.pool(), notes)?;
        notes.report(context);
        Ok(bitmap.with_source(file, false, context))
    }

    /// The image as its file stores it, before its EXIF orientation turned it upright. This is
    /// how programs that ignore EXIF show it. Blocks are decompressed if they must be turned.
    ///
    /// # Errors
    ///
    /// If the turned pixels exceed the pool's limit.
    pub fn without_exif_orientation(&self, pool: &Pool) -> Result<Self, Error> {
        orientation::as_stored(self.clone(), pool)
    }

    /// Declares how the colour channels are encoded.
    #[must_use]
    pub fn with_color_space(mut self, color_space: ColorSpace) -> Self {
        self.metadata.color_space = Some(color_space);
        self
    }

    /// Declares how to get the image's values from the channels that are stored.
    #[must_use]
    pub fn with_sampling(mut self, sampling: Sampling) -> Self {
        self.metadata.sampling = sampling;
        self
    }

    /// The width of the largest level, in pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The height of the largest level, in pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// Its width and height before `max_size` or a flag left levels out, to lay it out by.
    pub fn original_size(&self) -> [u32; 2] {
        self.metadata.original_size
    }

    /// Copies the colour space, original size and other metadata of `source`, for a bitmap that is
    /// made from it.
    #[must_use]
    pub fn with_metadata_of(self, source: &Self) -> Self {
        Self { metadata: source.metadata, notes: source.notes.clone(), ..self }
    }

    /// How the pixels are stored.
    pub fn format(&self) -> PixelFormat {
        self.format
    }

    /// The colour space that the file declares. KTX2 and DX10-style DDS files have one, and
    /// any other only if its profile or gamma says that it is linear.
    pub fn color_space(&self) -> Option<ColorSpace> {
        self.metadata.color_space
    }

    /// What `compression = "auto"` has cooked it for, if that has cooked it.
    pub fn role(&self) -> Option<ImageRole> {
        self.metadata.role
    }

    /// How to get the image's values from the channels that are stored.
    pub fn sampling(&self) -> Sampling {
        self.metadata.sampling
    }

    /// Whether this is one image, an array, a cube map or a volume.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The number of mip levels in each layer: at least 1.
    pub fn levels(&self) -> u32 {
        self.shape.levels_in(self.surfaces.len()).unwrap_or(1)
    }

    /// The largest level of the first layer, which for most files is the only image.
    pub fn pixels(&self) -> &Buffer {
        &self.surfaces[0]
    }

    /// One mip level of one layer, if there is such a level and layer.
    pub fn surface(&self, level: u32, layer: u32) -> Option<Surface<'_>> {
        (level < self.levels() && layer < self.shape.layers_at(level))
            .then(|| self.surface_at(self.shape.index_of(level, layer, self.levels())))
    }

    /// All the levels of the first layer, largest first, then those of the second, and so on.
    /// A [volume](Shape::Volume) goes level by level.
    pub fn surfaces(&self) -> impl ExactSizeIterator<Item = Surface<'_>> {
        (0..self.surfaces.len()).map(|index| self.surface_at(index))
    }

    /// [`pixels`](Self::pixels) converted as by [`Surface::to_rgba8`].
    pub fn to_rgba8(&self) -> Buffer {
        self.surface_at(0).to_rgba8()
    }

    /// [`pixels`](Self::pixels) converted as by [`Surface::try_to_rgba8`].
    ///
    /// # Errors
    ///
    /// If only a GPU can decode their format.
    pub fn try_to_rgba8(&self) -> Result<Buffer, Error> {
        self.surface_at(0).try_to_rgba8()
    }

    /// Changes every pixel of every surface, as RGBA floats with no colour curve applied. The result
    /// has the same metadata, and the narrowest format of four channels that holds this one's values.
    ///
    /// # Errors
    ///
    /// If only a GPU can decode its format, or the result exceeds the pool's limit.
    pub fn map_pixels(
        &self,
        pool: &Pool,
        change: impl FnMut([f32; 4]) -> [f32; 4],
    ) -> Result<Self, Error> {
        self.map_to(self.format.info().expanded, pool, change)
    }

    /// Its values in an uncompressed format, with any channels that a build left out rebuilt.
    pub(crate) fn convert(&self, format: PixelFormat, pool: &Pool) -> Result<Self, Error> {
        let pixels = self.map_to(format, pool, |texel| self.sampling().apply(texel))?;
        Ok(pixels.with_sampling(Sampling::Direct))
    }

    fn map_to(
        &self,
        format: PixelFormat,
        pool: &Pool,
        mut change: impl FnMut([f32; 4]) -> [f32; 4],
    ) -> Result<Self, Error> {
        let codec = format.pixel_codec()?;
        let layer_len = format.image_len(self.width, self.height);
        pool.check(layer_len.saturating_mul(self.shape.layers().into()))?;
        let mut surfaces = Vec::new();
        for surface in self.surfaces() {
            let mut pixels = pool.allocate(format.image_len(surface.width(), surface.height()))?;
            let mut at = 0;
            surface.read_rows(|texels| {
                for texel in &mut *texels {
                    *texel = change(*texel);
                }
                (codec.write)(format, texels, &mut pixels[at..]);
                at += texels.len() * format.block_len();
            })?;
            surfaces.push(pixels.freeze());
        }
        Ok(Self {
            format,
            surfaces: surfaces.into(),
            notes: self.notes.clone(),
            source_file: None,
            ..*self
        })
    }

    /// Whether every level has the values that its source would give for this use. One that was
    /// shrunk or cooked for another use may not; its key with the use's [flag](ImageUse::flag) asks for one that does.
    pub fn is_valid_for(&self, usage: ImageUse) -> bool {
        self.metadata.valid_levels(usage) >= self.whole_levels() && !self.must_decompress_for(usage)
    }

    /// Whether a build has put it in blocks that a GPU reads only as data, and this is another use.
    pub(crate) fn must_decompress_for(&self, usage: ImageUse) -> bool {
        let has_curve = self.format.can_be_srgb() && self.sampling() == Sampling::Direct;
        let is_data = self.role().is_some() && self.format.info().expanded == PixelFormat::Rgba8;
        usage != ImageUse::Data && is_data && !has_curve
    }

    /// Whether a texture can have the right values for this use without decompressing it.
    #[cfg(feature = "texture")]
    pub(crate) fn is_usable_for(&self, usage: ImageUse) -> bool {
        self.is_valid_for(usage)
            || self.metadata.valid_levels(usage) > 0 && !self.format.is_compressed()
    }

    /// Records that its levels from `first_level` on were averaged from `source` for one use.
    #[cfg(feature = "texture")]
    pub(crate) fn averaged_for(mut self, usage: ImageUse, source: &Self, first_level: u32) -> Self {
        let has_uniform_alpha = source.uniform_alpha().is_some();
        let curve = |usage: ImageUse| usage.color_space(source.format);
        let is_weighted = |usage| usage == ImageUse::Color && !has_uniform_alpha;
        for other in ImageUse::ALL {
            if curve(other) != curve(usage) || is_weighted(other) != is_weighted(usage) {
                let valid = &mut self.metadata.valid_levels[other as usize];
                *valid = (first_level as u8).min(*valid);
            }
        }
        self
    }

    /// Records that none of its levels is right for any other use than these.
    #[cfg(feature = "cook")]
    pub(crate) fn restricted_to(mut self, usages: &[ImageUse]) -> Self {
        for other in ImageUse::ALL.into_iter().filter(|other| !usages.contains(other)) {
            self.metadata.valid_levels[other as usize] = 0;
        }
        self
    }

    /// Leaves out the levels that were made for another use.
    ///
    /// # Errors
    ///
    /// If even the largest was. The error names the bitmap as `name`, and gives the rule to add.
    pub fn levels_for(&self, usage: ImageUse, name: &str) -> Result<Self, Error> {
        let levels = self.metadata.valid_levels(usage).min(self.whole_levels());
        if levels <= self.first_level() {
            let cause = format!("it is loaded as {usage}, and was cooked only for another use");
            let error = Error::new(ErrorKind::CookedOnly, cause);
            return Err(error.with_remedy(usage.remedy(name)).in_file(name));
        }
        let kept = self.surfaces().filter(|surface| self.first_level() + surface.level() < levels);
        let surfaces = kept.map(|surface| surface.pixels().clone()).collect();
        let mut metadata = self.metadata;
        for valid in metadata.valid_levels.iter_mut().filter(|valid| u32::from(**valid) >= levels) {
            *valid = ALL_LEVELS;
        }
        let kept = Self { surfaces, metadata, notes: None, source_file: None, ..*self };
        Ok(kept.into_part_of(Whole { levels, ..self.whole() }))
    }

    /// The same pixels in a format without blocks.
    pub(crate) fn decompress(&self, pool: &Pool) -> Result<Self, Error> {
        if self.format.is_compressed() {
            self.convert(self.format.info().expanded, pool)
        } else {
            Ok(self.clone())
        }
    }

    /// The alpha of every pixel, if they can be decoded and all have the same.
    #[cfg(any(
        feature = "dds",
        feature = "exr",
        feature = "ktx2",
        feature = "texture",
        feature = "tga"
    ))]
    pub(crate) fn uniform_alpha(&self) -> Option<f32> {
        if self.format.info().channels < 4 {
            return Some(1.0);
        }
        if self.format == PixelFormat::Rgba8 {
            let first = self.pixels()[3];
            let mut pixels = self.surfaces.iter().flat_map(|surface| surface.as_chunks::<4>().0);
            return pixels.all(|pixel| pixel[3] == first).then(|| f32::from(first) / 255.0);
        }
        let (mut first, mut is_uniform) = (None, true);
        for surface in self.surfaces() {
            surface
                .read_rows(|texels| {
                    let first = *first.get_or_insert(texels[0][3]);
                    is_uniform &= texels.iter().all(|texel| texel[3] == first);
                })
                .ok()?;
        }
        first.filter(|_| is_uniform)
    }

    fn surface_at(&self, index: usize) -> Surface<'_> {
        let (level, layer) = self.shape.place_of(index as u64, self.levels());
        let (width, height) = level_size(self.width, self.height, level);
        let (format, sampling) = (self.format, self.sampling());
        Surface { level, layer, width, height, format, sampling, pixels: &self.surfaces[index] }
    }
}

impl sutler_core::Shareable for Bitmap {
    fn is_clone_of(&self, original: &Self) -> bool {
        let outline = |it: &Self| (it.width, it.height, it.format, it.shape, it.metadata, it.whole);
        let address = |pixels: &Buffer| pixels.as_ptr_range();
        outline(self) == outline(original)
            && self.surfaces.iter().map(address).eq(original.surfaces.iter().map(address))
    }
}

impl Kind for Bitmap {
    const NAME: &'static str = "bitmap";
    const EXTENSIONS: &'static [&'static str] = crate::EXTENSIONS;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        #[cfg(any(feature = "dds", feature = "ktx2"))]
        if let Some(levels) = crate::formats::container::load_levels(context)? {
            return Ok(levels);
        }
        let file = context.read()?;
        Ok(Self::decode_in(context, &file, context.body())?.with_source(&file, true, context))
    }

    fn memory_size(&self) -> usize {
        self.surfaces.iter().map(|surface| surface.len()).sum()
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut Facts) {
        crate::preview::describe_bitmap(self, facts);
    }

    #[cfg(feature = "inspect")]
    fn preview(&self) -> Option<Picture> {
        Some(Picture::new(self.width, self.height, self.try_to_rgba8().ok()?))
    }
}

impl fmt::Debug for Bitmap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bitmap")
            .field("width", &self.width)
            .field("height", &self.height)
            .field("format", &self.format)
            .field("color_space", &self.color_space())
            .field("shape", &self.shape)
            .field("levels", &self.levels())
            .finish_non_exhaustive()
    }
}
