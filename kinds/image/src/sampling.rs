//! How a shader gets an image's values from the channels that are stored.

/// What a shader must do with a sample to get the image's own red, green, blue and alpha. A build
/// leaves out channels that can be rebuilt, so that the others get more bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sampling {
    /// Nothing.
    #[default]
    Direct,
    /// Copy red to green and blue.
    Grey,
    /// Red and green are a normal's x and y. Rebuild its z.
    NormalRg,
    /// Green and alpha are a normal's x and y. Rebuild its z.
    NormalGa,
}

impl Sampling {
    /// The image's value for a sample. A normal's parts run from 0 to 1, as in a normal map's file.
    pub fn apply(self, [red, green, blue, alpha]: [f32; 4]) -> [f32; 4] {
        let normal = |x: f32, y: f32| {
            let [signed_x, signed_y] = [x, y].map(|part| part * 2.0 - 1.0);
            let z = (1.0 - signed_x * signed_x - signed_y * signed_y).max(0.0).sqrt();
            [x, y, z * 0.5 + 0.5, 1.0]
        };
        match self {
            Self::Direct => [red, green, blue, alpha],
            Self::Grey => [red, red, red, 1.0],
            Self::NormalRg => normal(red, green),
            Self::NormalGa => normal(green, alpha),
        }
    }
}
