//! What a view's swizzle does of a texture's sampling, and what is left for the shader.

use sutler::Sampling;
use wgpu::{ComponentSwizzle, Features, TextureComponentSwizzle};

/// The view's swizzle, and the sampling that is then left.
pub(crate) fn split(sampling: Sampling, features: Features) -> (TextureComponentSwizzle, Sampling) {
    use ComponentSwizzle::{A, G, One, R};
    // With a z of 1, a shader that does not rebuild it still gets normals that face outwards.
    let ([r, g, b], left) = match sampling {
        _ if !features.contains(Features::TEXTURE_COMPONENT_SWIZZLE) => {
            return (TextureComponentSwizzle::default(), sampling);
        }
        Sampling::Grey => ([R, R, R], Sampling::Direct),
        Sampling::NormalRg => ([R, G, One], Sampling::NormalRg),
        Sampling::NormalGa => ([G, A, One], Sampling::NormalRg),
        _ => return (TextureComponentSwizzle::default(), sampling),
    };
    (TextureComponentSwizzle { r, g, b, a: One }, left)
}

/// As `sampling.wgsl` numbers it.
pub(crate) fn index(sampling: Sampling) -> u32 {
    match sampling {
        Sampling::Grey => 1,
        Sampling::NormalRg => 2,
        Sampling::NormalGa => 3,
        _ => 0,
    }
}
