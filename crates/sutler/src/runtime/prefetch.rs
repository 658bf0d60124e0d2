//! Learned prefetch. The `journal` follows what the game asks for, and the `recorder` makes a
//! `trace` of it. From traces the `predictor` says what comes next, and the `guesser` loads that.
//!
//! One guess runs at a time, only while no other load does, and never on a worker.

mod format;
mod guesser;
mod journal;
mod predictor;
mod recorder;
mod replay;
mod steps;
mod trace;

pub(super) use guesser::{Guesser, guess};
pub(super) use journal::Guessing;
pub(super) use recorder::Recorder;
pub use replay::Score;
pub use trace::Trace;
