//! One job in flight.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::time::Duration;

use sutler_vfs::hash::HashMap;

use super::barrier::Barrier;
use super::priority::{Demands, EffectivePriority};
use crate::cache::{AssetId, Slot};
use crate::error::Result;

/// A job's index and a serial number, so that it never names a later job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct JobId(pub(super) u64);

impl JobId {
    /// Leaves 36 bits for the serial number.
    const INDEX_BITS: u32 = 28;

    pub(crate) fn new(index: usize, serial: u64) -> Self {
        assert!(index < (1 << Self::INDEX_BITS) - 1, "too many loads in flight");
        Self(serial << Self::INDEX_BITS | index as u64)
    }

    pub(crate) fn serial(self) -> u64 {
        self.0 >> Self::INDEX_BITS
    }

    pub(super) fn index(self) -> usize {
        (self.0 % (1 << Self::INDEX_BITS)) as usize
    }
}

/// What a job does.
#[derive(Clone)]
pub(crate) enum Work {
    Load(Arc<Slot>),
    Barrier(Arc<Barrier>),
}

impl Work {
    pub(crate) fn target(&self) -> Target<'_> {
        match self {
            Self::Load(slot) => Target::Slot(slot),
            Self::Barrier(barrier) => Target::Barrier(barrier),
        }
    }
}

/// Something to wait for. A slot must be referenced, and a barrier must have been submitted.
#[derive(Clone, Copy)]
pub(crate) enum Target<'a> {
    Slot(&'a Arc<Slot>),
    Barrier(&'a Barrier),
}

impl<'a> Target<'a> {
    pub(crate) fn name(self) -> &'a str {
        match self {
            Self::Slot(slot) => &slot.descriptor,
            Self::Barrier(barrier) => barrier.name,
        }
    }

    /// How it ended, if it has.
    pub(crate) fn outcome(self) -> Option<Result<()>> {
        match self {
            Self::Slot(slot) => slot.outcome(),
            Self::Barrier(barrier) => barrier.outcome(),
        }
    }

    pub(crate) fn is_done(self) -> bool {
        match self {
            Self::Slot(slot) => slot.state.get().is_done(),
            Self::Barrier(barrier) => barrier.is_done(),
        }
    }

    pub(super) fn job_index(self) -> &'a AtomicU32 {
        match self {
            Self::Slot(slot) => &slot.job,
            Self::Barrier(barrier) => &barrier.job,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Queued,
    Running,
    Parked,
}

/// Why a run is to be discarded, and so what its job waits for before the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pause {
    /// Until a library wakes it.
    Library,
    /// Until all of its dependencies have ended.
    Dependencies,
    /// For nothing: no one wanted it when it asked.
    Cancelled,
}

pub(super) struct Job<D> {
    pub(super) id: JobId,
    pub(super) work: Work,
    pub(super) stage: Stage,
    /// Tells its entry in the queue from those that it has left behind.
    pub(super) turn: u32,
    pub(super) pause: Option<Pause>,
    /// Whether a library has woken it since its run began.
    pub(super) is_woken: bool,
    /// Whether it goes on with no reference to its slot.
    pub(super) is_detached: bool,
    /// How far it was from the game's request when it was made, in loads.
    pub(super) depth: u16,
    pub(super) priority: EffectivePriority,
    pub(super) demands: Demands,
    /// When it was made or last parked.
    pub(super) waiting_since: Duration,
    pub(super) links: Option<Box<Links<D>>>,
}

/// What only some jobs have.
#[derive(Default)]
pub(super) struct Links<D> {
    /// Jobs that wait for this one; some may have ended.
    pub(super) parents: Vec<JobId>,
    /// Jobs that this one waits for; some may have ended. Each counts one demand at its priority.
    pub(super) children: Vec<JobId>,
    pub(super) children_in_flight: usize,
    /// Its dependencies, each with the job that was last linked for it.
    pub(super) retained: HashMap<AssetId, (Arc<Slot>, Option<JobId>)>,
    /// Jobs that it needs, which the last searches for a queued one passed; some may have ended.
    pub(super) searched: Vec<JobId>,
    pub(super) data: D,
}

impl<D: Default> Job<D> {
    pub(super) fn is_wanted(&self) -> bool {
        self.is_detached
            || matches!(&self.work, Work::Load(slot) if slot.state.get().is_referenced())
    }

    /// Whether what it paused for has come.
    pub(super) fn can_resume(&self) -> bool {
        match self.pause {
            Some(Pause::Library) => self.is_woken,
            Some(Pause::Dependencies) => {
                self.links.as_ref().is_none_or(|links| links.children_in_flight == 0)
            }
            Some(Pause::Cancelled) | None => true,
        }
    }

    pub(super) fn is_linked_to(&self, child: &Self) -> bool {
        let (Some(links), Work::Load(slot)) = (&self.links, &child.work) else { return false };
        links.retained.get(&slot.id).is_some_and(|(_, linked)| *linked == Some(child.id))
    }

    pub(super) fn children(&self) -> &[JobId] {
        self.links.as_ref().map_or(&[], |links| &links.children)
    }

    pub(super) fn parents(&self) -> &[JobId] {
        self.links.as_ref().map_or(&[], |links| &links.parents)
    }

    pub(super) fn links(&mut self) -> &mut Links<D> {
        self.links.get_or_insert_default()
    }
}
