//! What a texture's flags ask for.

use crate::{Bitmap, ColorSpace, Context, Error, ErrorKind};

/// The flags that are the texture's own, and so are not passed on to its bitmaps.
const OWN_FLAGS: [&str; 6] = ["Array", "Cube", "Linear", "NoMips", "Path", "Srgb"];

#[derive(Default)]
pub(super) struct Options {
    pub(super) array: bool,
    pub(super) cube: bool,
    pub(super) no_mips: bool,
    color_space: Option<ColorSpace>,
}

impl Options {
    pub(super) fn from_flags(context: &Context<'_>) -> Result<Self, Error> {
        // Otherwise `Linear=false` would mean linear.
        let is_set = |name| match context.flag(name) {
            None => Ok(false),
            Some("") => Ok(true),
            Some(value) => Err(Error::new(
                ErrorKind::Invalid,
                format!("the {name} flag takes no value, but has \"{value}\""),
            )),
        };
        let color_space = match (is_set("Linear")?, is_set("Srgb")?) {
            (true, true) => {
                return Err(Error::new(
                    ErrorKind::Invalid,
                    "a texture cannot be both Linear and Srgb",
                ));
            }
            (true, false) => Some(ColorSpace::Linear),
            (false, true) => Some(ColorSpace::Srgb),
            (false, false) => None,
        };
        Ok(Self {
            array: is_set("Array")?,
            cube: is_set("Cube")?,
            no_mips: is_set("NoMips")?,
            color_space,
        })
    }

    pub(super) fn owns_flag(name: &str) -> bool {
        OWN_FLAGS.iter().any(|own| own.eq_ignore_ascii_case(name))
    }

    pub(super) fn color_space_of(&self, bitmap: &Bitmap) -> ColorSpace {
        if !bitmap.format().can_be_srgb() {
            return ColorSpace::Linear;
        }
        self.color_space.or(bitmap.color_space()).unwrap_or(ColorSpace::Srgb)
    }

    /// Whether alpha says how much of a pixel is there. In a texture marked linear it is more
    /// likely a height or a roughness, which must not tint the other channels.
    pub(super) fn alpha_is_coverage(&self, bitmap: &Bitmap) -> bool {
        self.color_space.or(bitmap.color_space()) != Some(ColorSpace::Linear)
    }
}
