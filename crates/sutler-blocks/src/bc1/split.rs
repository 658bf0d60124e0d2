//! Turns a part of BC1 into the bytes of its streams.

use super::layout::ESCAPE;
use crate::s3tc::lanes::Integers;
use crate::s3tc::reference::Reference;
use crate::s3tc::split::{Context, Streams};
use crate::s3tc::transpose;

pub(super) const MEANS: usize = 1;
pub(super) const SPREADS: usize = 2;
pub(super) const CHROMAS: usize = 3;
pub(super) const ESCAPES: usize = 4;
pub(super) const QUADS: usize = 5;

pub(super) struct ColorStreams;

impl Streams for ColorStreams {
    const COUNT: usize = 6;
    const INDEX_SHIFT: u32 = 32;

    fn no_reference(_: u64) -> Reference {
        Reference::NONE
    }

    #[inline]
    fn split(part: u64, context: &Context, mut put: impl FnMut(usize, u8)) {
        let residuals = Prediction::new(context).residuals(endpoints(part));
        let chroma = residuals.chroma_byte().min(ESCAPE.into()) as u8;
        put(MEANS, residuals.mean as u8);
        put(SPREADS, residuals.spread as u8);
        put(CHROMAS, chroma);
        if chroma == ESCAPE {
            for residual in residuals.chroma {
                put(ESCAPES, residual as u8);
            }
        }
        if context.reference == Reference::NONE {
            for quad in transpose((part >> 32) as u32).to_le_bytes() {
                put(QUADS, quad);
            }
        }
    }
}

/// The red, green and blue of a part's endpoints.
#[inline(always)]
pub(super) fn endpoints(part: u64) -> [[i32; 3]; 2] {
    let fields = |color: i32| [color >> 11 & 31, color >> 5 & 63, color & 31];
    [fields(part as i32), fields(part as i32 >> 16)]
}

/// How a part's endpoints differ from their prediction.
pub(super) struct Residuals<T> {
    pub(super) mean: T,
    pub(super) spread: T,
    chroma: [T; 4],
}

impl<T: Integers> Residuals<T> {
    /// It is at least [`ESCAPE`] if they do not fit.
    #[inline(always)]
    pub(super) fn chroma_byte(&self) -> T {
        let [a, b, c, d] = self.chroma;
        a | b << 2 | c << 4 | d << 6 | ((a | b | c | d) & !3) << 6
    }
}

/// What the two predictors say of each endpoint.
pub(super) struct Prediction {
    /// Each field's sum, plus one.
    sums: [[i32; 3]; 2],
}

impl Prediction {
    #[inline(always)]
    pub(super) fn new(context: &Context) -> Self {
        let [a, b] = [endpoints(context.predictors[0]), endpoints(context.predictors[1])];
        let sums = |e: usize| [a[e][0] + b[e][0] + 1, a[e][1] + b[e][1] + 1, a[e][2] + b[e][2] + 1];
        Self { sums: [sums(0), sums(1)] }
    }

    /// A field, before green is known.
    #[inline(always)]
    pub(super) fn field(&self, endpoint: usize, channel: usize) -> i32 {
        self.sums[endpoint][channel] >> 1
    }

    /// An endpoint whose red and blue follow its green. They may be out of range.
    #[inline(always)]
    pub(super) fn with_green<T: Integers>(&self, endpoint: usize, green: T) -> [T; 3] {
        let (change, sums) = (green - self.field(endpoint, 1), self.sums[endpoint]);
        [(change + sums[0]) >> 1, green, (change + sums[2]) >> 1]
    }

    #[inline(always)]
    pub(super) fn residuals<T: Integers>(&self, [first, second]: [[T; 3]; 2]) -> Residuals<T> {
        let changes = [first[1] - self.field(0, 1), second[1] - self.field(1, 1)];
        let spread = (changes[0] - changes[1]) << 26 >> 26;
        let predicted = [self.with_green(0, first[1]), self.with_green(1, second[1])];
        Residuals {
            mean: (changes[1] + (spread >> 1)) & 63,
            spread: spread & 63,
            chroma: [
                (predicted[0][0] - first[0] + 1) & 31,
                (predicted[0][2] - first[2] + 1) & 31,
                (predicted[1][0] - second[0] + 1) & 31,
                (predicted[1][2] - second[2] + 1) & 31,
            ],
        }
    }
}
