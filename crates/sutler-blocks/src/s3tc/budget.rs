//! Keeps an image's error within [`max_loss`](crate::Options::max_loss).
//!
//! The allowance saves most if every block's lambda is scaled alike. A block adds error about in
//! proportion to its lambda, so the scale is set to spread what is left over the blocks to come.

/// The error that a block is expected to add for each unit of lambda, before any has been seen.
const PRIOR_RATIO: f64 = 1.5;
/// How many blocks that guess counts for.
const PRIOR_BLOCKS: f64 = 32.0;

pub(super) struct Budget {
    /// The error that may still be added.
    left: f64,
    /// The sum of the lambdas of the blocks to come, unscaled.
    lambdas_to_come: f64,
    /// The error that blocks have added, and the sum of the lambdas that they were given.
    spent: f64,
    lambdas_given: f64,
}

impl Budget {
    /// `lambdas` is the sum over all of the `blocks`.
    pub(super) fn new(max_loss: f32, plain_error: f64, lambdas: f64, blocks: usize) -> Self {
        let left = plain_error * (ratio(max_loss) - 1.0);
        let lambdas_given = PRIOR_BLOCKS * lambdas.min(left / PRIOR_RATIO) / blocks as f64;
        Self { left, lambdas_to_come: lambdas, spent: PRIOR_RATIO * lambdas_given, lambdas_given }
    }

    pub(super) fn left(&self) -> f64 {
        self.left
    }

    /// The next block's lambda, scaled down if the allowance would not last.
    pub(super) fn next_lambda(&mut self, lambda: f32) -> f32 {
        let lambda = f64::from(lambda);
        let (needed, left) = (self.lambdas_to_come * self.spent, self.left * self.lambdas_given);
        let scaled = if needed > left { lambda * left / needed } else { lambda };
        self.lambdas_to_come -= lambda;
        self.lambdas_given += scaled;
        scaled as f32
    }

    pub(super) fn spend(&mut self, error: f64) {
        self.left -= error;
        self.spent += error;
    }
}

/// Just under the ratio of errors that decibels stand for. Unlike `powf`, it is the same everywhere.
fn ratio(decibels: f32) -> f64 {
    const SQUARINGS: u32 = 12;
    let exponent = f64::from(if decibels > 0.0 { decibels.min(200.0) } else { 0.0 })
        * std::f64::consts::LN_10
        / 10.0;
    (0..SQUARINGS).fold(1.0 + exponent / f64::from(1 << SQUARINGS), |power, _| power * power)
}
