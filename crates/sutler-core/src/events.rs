//! What the game is told: events for its observers, and its requests' callbacks.
//!
//! They are queued under the runtime's lock, and delivered only in `update()`, on its thread, with
//! no lock held.

mod event;
mod hook;
mod observers;
mod queue;

pub use event::Event;
pub use hook::CancelHandle;
pub(crate) use hook::{Callback, callback};
pub(crate) use observers::{Host, Observers};
pub(crate) use queue::EventQueue;
