//! One load in flight.

use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use tinyvec::TinyVec;

use crate::cache::Slot;
use crate::events::Callback;
use crate::plugin::SlowFiles;
use crate::progress::Tally;
use crate::reload::Drafts;
use crate::vfs::hash::HashMap;
use crate::{AssetId, Priority};

/// A [`Priority`], or a level above or below them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Level(pub(crate) i32);

impl Level {
    /// Below every priority. Workers leave such jobs to the thread that guesses.
    pub(crate) const GUESS: Self = Self(i32::MIN);
    pub(super) const LOWEST_PRIORITY: Self = Self(i16::MIN as i32);
    pub(super) const BLOCKING: Self = Self(i32::MAX);
    pub(super) const HIGHEST_PRIORITY: Self = Self(i16::MAX as i32);
}

impl From<Priority> for Level {
    fn from(priority: Priority) -> Self {
        Self(priority.get().into())
    }
}

/// A job's place in the scheduler and a serial number, so that it never names a later job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct JobId(pub(super) u64);

impl JobId {
    pub(super) const NONE: Self = Self(u64::MAX);
    /// Leaves 36 bits for the serial number.
    const PLACE_BITS: u32 = 28;

    pub(super) fn new(place: usize, serial: u64) -> Self {
        assert!(place < (1 << Self::PLACE_BITS) - 1, "too many loads in flight");
        Self(serial << Self::PLACE_BITS | place as u64)
    }

    pub(crate) fn serial(self) -> u64 {
        self.0 >> Self::PLACE_BITS
    }

    pub(super) fn place(self) -> usize {
        (self.0 % (1 << Self::PLACE_BITS)) as usize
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

/// Something to do when a job ends.
pub(crate) enum Listener {
    Future(Waker),
    Callback(Callback),
    /// Counts the asset, and this many bytes, towards a group's progress.
    Group(Arc<Tally>, u64),
}

pub(super) struct Job {
    pub(super) id: JobId,
    pub(super) slot: Arc<dyn Slot>,
    pub(super) stage: Stage,
    /// Tells its entry in the queue from those that it has left behind.
    pub(super) turn: u32,
    pub(super) pause: Option<Pause>,
    /// Whether a library has woken it since its run began.
    pub(super) woken: bool,
    /// Whether it goes on with no claim on its slot.
    pub(super) detached: bool,
    /// How far it was from the game's request when it was made, in loads.
    pub(super) depth: u16,
    /// The highest vote. With none left, it stays as it was.
    pub(super) level: Level,
    pub(super) votes: Votes,
    /// When it was made or last parked, if there is a timeline.
    pub(super) waiting_since: Duration,
    links: Option<Box<Links>>,
}

/// What only some jobs have.
#[derive(Default)]
pub(super) struct Links {
    /// Jobs that wait for this one; some may have ended.
    pub(super) parents: Vec<JobId>,
    /// Jobs that this one waits for; some may have ended. Each holds one vote at its level.
    pub(super) children: Vec<JobId>,
    pub(super) children_in_flight: usize,
    /// Its dependencies, each with a counted claim and the job last linked, kept across runs.
    pub(super) kept: HashMap<AssetId, (Arc<dyn Slot>, JobId)>,
    /// Jobs that it needs, which the last searches for a queued one passed; some may have ended.
    pub(super) searched: Vec<JobId>,
    pub(super) listeners: Vec<Listener>,
    pub(super) slow_files: SlowFiles,
    /// For a draft, the others that it is made from in place of their assets.
    pub(super) drafts: Option<Arc<Drafts>>,
}

impl Job {
    pub(super) fn new(id: JobId, slot: Arc<dyn Slot>, level: Level, depth: u16) -> Self {
        let (stage, votes) = (Stage::Queued, Votes::default());
        Self {
            id,
            slot,
            stage,
            turn: 0,
            pause: None,
            woken: false,
            detached: false,
            depth,
            level,
            votes,
            waiting_since: Duration::ZERO,
            links: None,
        }
    }

    pub(super) fn is_wanted(&self) -> bool {
        self.detached || self.slot.head().word.see().is_claimed()
    }

    /// Whether what it paused for has come.
    pub(super) fn can_resume(&self) -> bool {
        match self.pause {
            Some(Pause::Library) => self.woken,
            Some(Pause::Dependencies) => {
                self.links.as_ref().is_none_or(|links| links.children_in_flight == 0)
            }
            Some(Pause::Cancelled) | None => true,
        }
    }

    pub(super) fn children(&self) -> &[JobId] {
        self.links.as_ref().map_or(&[], |links| &links.children)
    }

    pub(super) fn is_linked_to(&self, child: &Self) -> bool {
        let kept = self.links.as_ref().and_then(|links| links.kept.get(&child.slot.head().id));
        kept.is_some_and(|(_, linked)| *linked == child.id)
    }

    pub(super) fn parents(&self) -> &[JobId] {
        self.links.as_ref().map_or(&[], |links| &links.parents)
    }

    pub(super) fn links(&mut self) -> &mut Links {
        self.links.get_or_insert_default()
    }

    pub(super) fn existing_links(&mut self) -> Option<&mut Links> {
        self.links.as_deref_mut()
    }
}

/// How many want a job at each level.
#[derive(Default)]
pub(super) struct Votes(TinyVec<[(Level, u32); 2]>);

impl Votes {
    pub(super) fn add(&mut self, level: Level) {
        match self.0.binary_search_by_key(&level, |&(level, _)| level) {
            Ok(place) => self.0[place].1 += 1,
            Err(place) => self.0.insert(place, (level, 1)),
        }
    }

    pub(super) fn remove(&mut self, level: Level) {
        let place = self
            .0
            .binary_search_by_key(&level, |&(level, _)| level)
            .expect("a vote is removed once");
        self.0[place].1 -= 1;
        if self.0[place].1 == 0 {
            self.0.remove(place);
        }
    }

    pub(super) fn highest(&self) -> Option<Level> {
        self.0.last().map(|&(level, _)| level)
    }
}
