//! The forms that other tools read.

mod metrics;
mod perfetto;

pub(crate) use metrics::metrics;
pub(crate) use perfetto::perfetto;
