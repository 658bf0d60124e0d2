//! Learned prefetch. The `journal` follows what the game asks for, and the `recorder` makes a
//! `trace` of it. From traces the `predictor` says what comes next, a `plan` fits that to the budget, and the
//! `guesser` loads it.
//!
//! One guess runs at a time, only while no other load does, and never on a worker.

mod format;
mod guesser;
mod journal;
mod plan;
mod predictor;
mod recorder;
mod replay;
mod steps;
mod trace;

pub(crate) use guesser::{Guesser, guess};
pub(crate) use journal::Guessing;
pub(crate) use recorder::Recorder;
pub use replay::Score;
pub use trace::Trace;
