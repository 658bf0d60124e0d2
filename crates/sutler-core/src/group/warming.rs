//! Assets that are loaded ahead of need, and not held.

use std::sync::Arc;

use super::{Group, Purpose, Selection};
use crate::error::{Error, Result};
use crate::priority::Priority;
use crate::progress::Progress;
use crate::runtime::Runtime;

/// A view of the loads that [`Manager::warm`](crate::Manager::warm) started. It holds no asset, and
/// dropping it stops nothing.
#[derive(Debug)]
pub struct Warming(Group);

impl Warming {
    pub(crate) fn new(runtime: &Arc<Runtime>, selection: Selection) -> Self {
        Self(Group::start(runtime, selection, Purpose::Warm, Priority::LOW, Vec::new()))
    }

    /// How far it has come.
    pub fn progress(&self) -> Progress {
        self.0.progress()
    }

    /// Blocks as [`Group::wait`] does.
    #[track_caller]
    pub fn wait(&self) -> Result<()> {
        self.0.wait()
    }

    /// Every failure so far.
    pub fn errors(&self) -> Vec<Error> {
        self.0.errors()
    }
}
