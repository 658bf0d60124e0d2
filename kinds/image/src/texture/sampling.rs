//! How a GPU should read a texture.

/// What shows between a texture's pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// A blend of them.
    #[default]
    Smooth,
    /// The nearest, for pixel art.
    Pixel,
}

/// What shows past a texture's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// The edge's pixels.
    #[default]
    Clamp,
    /// The texture again.
    Repeat,
    /// The texture again, every other time flipped.
    Mirror,
}

sutler_core::wire_enums! {
    Filter { Smooth, Pixel }
    Wrap { Clamp, Repeat, Mirror }
}
