//! Assets that are loaded ahead of need, and not held.

use std::sync::Arc;

use super::{Group, Purpose};
use crate::runtime::manager::Manager;
use crate::{Error, Priority, Progress, Result, Selection};

/// A view of the loads that [`Assets::warm`](crate::Assets::warm) started. It holds no asset, and
/// dropping it stops nothing.
#[derive(Debug)]
pub struct Warming(Group);

impl Warming {
    pub(in crate::runtime) fn new(manager: &Arc<Manager>, selection: Selection) -> Self {
        let group = Group::start(manager, selection, Purpose::Warm, Priority::LOW, Vec::new());
        manager.lock().detach(&group.claim.slot(), Priority::LOW.into());
        Self(group)
    }

    /// How far it has come.
    pub fn progress(&self) -> Progress {
        self.0.progress()
    }

    /// Blocks as [`Group::wait`] does.
    pub fn wait(&self) -> Result<()> {
        self.0.wait()
    }

    /// Every failure so far.
    pub fn errors(&self) -> Vec<Error> {
        self.0.errors()
    }
}
