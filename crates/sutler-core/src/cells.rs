//! Loads a world's places by their distance from viewers.
//!
//! The `grid` finds the cells near a viewer, `reach` says which of them are wanted and how soon, and
//! each cell that is `held` has a [`Group`]. An update never looks at a cell that is far and not held.

mod grid;
mod held;
mod reach;

use std::collections::BTreeMap;
use std::fmt;
use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use slab::Slab;
use sutler_vfs::hash::HashMap;

use crate::cache::Status;
use crate::error::Result;
use crate::group::{Group, Selection};
use crate::manager::Manager;
use crate::progress::Progress;
use crate::runtime::Runtime;
use crate::viewer::{Bounds, Viewer};
use grid::Grid;
pub use held::CellEvent;
use held::Held;
use reach::{Distance, Reach, is_placed};

/// The most cells that one update starts.
const MAX_STARTS: usize = 16;

/// The most that it drops, and the most whose priority it changes. It is more than it starts, so
/// that cells do not pile up behind a viewer that keeps jumping.
const MAX_CHANGES: usize = 32;

/// Further than this, the square of a distance would overflow.
const MAX_DISTANCE: f32 = 1e18;

/// The places of a world, whose assets load as [viewers](Viewer) come near and are released as they
/// leave. Each cell has bounds, a [`Selection`] and an id of the game's own type `K`.
///
/// ```
/// use sutler::{Assets, Bounds, CellEvent, Cells, Viewer, vfs::Memory};
///
/// # let files = Memory::new("game");
/// # files.insert("town/map.txt", "")?;
/// # let assets = Assets::builder().mount(files).build()?;
/// let mut cells = Cells::new(&assets, 200.0);
/// cells.insert("town", Bounds { min: [0.0; 3], max: [100.0; 3] }, "town/**");
///
/// let viewers = [Viewer::at([150.0, 2.0, 50.0])];
/// cells.wait(&viewers, 200.0)?;
/// assert!(matches!(cells.update(&viewers)[..], [CellEvent::Ready("town")]));
/// # Ok::<(), sutler::Error>(())
/// ```
pub struct Cells<K> {
    runtime: Arc<Runtime>,
    cells: Slab<Cell<K>>,
    indices: HashMap<K, usize>,
    grid: Grid,
    /// By the index of their cells.
    held: BTreeMap<usize, Held>,
    range: f32,
    margin: Option<f32>,
    lead: Duration,
    /// Those of the last update.
    viewers: Vec<Viewer>,
    /// For the next update to give.
    events: Vec<CellEvent<K>>,
}

struct Cell<K> {
    id: K,
    bounds: Bounds,
    selection: Selection,
}

impl<K: Clone + Eq + Hash> Cells<K> {
    /// An empty world, in which a cell loads when a viewer is within `range` of its bounds.
    pub fn new(assets: &impl AsRef<Manager>, range: f32) -> Self {
        let range = usable(range);
        Self {
            runtime: assets.as_ref().runtime().clone(),
            cells: Slab::new(),
            indices: HashMap::default(),
            grid: Grid::new(range),
            held: BTreeMap::new(),
            range,
            margin: None,
            lead: Duration::from_secs(1),
            viewers: Vec::new(),
            events: Vec::new(),
        }
    }

    /// Changes the range. When it has doubled or halved, this sorts all the cells again.
    pub fn set_range(&mut self, range: f32) {
        self.range = usable(range);
        if !self.grid.suits(self.range) {
            self.grid = Grid::new(self.range);
            for (index, cell) in &self.cells {
                self.grid.insert(index, cell.bounds);
            }
        }
    }

    /// Sets how much further every viewer must go before a cell is dropped, so that one which moves
    /// to and fro does not load it over and over. The default is a quarter of the range.
    pub fn set_margin(&mut self, margin: f32) {
        self.margin = Some(usable(margin));
    }

    /// Also loads around the point that a viewer will reach in this time at its
    /// [velocity](Viewer::with_velocity), up to one range ahead. The default is one second.
    pub fn set_lead(&mut self, lead: Duration) {
        self.lead = lead;
    }

    /// Adds a cell, after [removing](Self::remove) any that has this id. This does no I/O.
    pub fn insert(&mut self, id: K, bounds: Bounds, selection: impl Into<Selection>) {
        if bounds.min.iter().chain(&bounds.max).any(|number| number.is_nan()) {
            log::warn!(target: "sutler", "a cell will never load, as it has {bounds:?}");
        }
        self.remove(&id);
        let index = self.cells.insert(Cell { id: id.clone(), bounds, selection: selection.into() });
        self.indices.insert(id, index);
        self.grid.insert(index, bounds);
    }

    /// Takes a cell out of the world and releases its assets, and says whether there was one. The
    /// next update reports it as [dropped](CellEvent::Dropped).
    pub fn remove(&mut self, id: &K) -> bool {
        let Some(index) = self.indices.remove(id) else { return false };
        self.release(index);
        self.grid.remove(index, self.cells.remove(index).bounds);
        true
    }

    /// Follows the viewers, and returns what has happened since the last call. Call it once a frame.
    ///
    /// It starts the 16 nearest cells that are missing and drops the 32 farthest that are out of
    /// reach, and leaves any more for the next call. A viewer whose position is not finite stays
    /// where it was. With no viewers, every cell is dropped.
    pub fn update(&mut self, viewers: &[Viewer]) -> Vec<CellEvent<K>> {
        let or_last = |(index, viewer): (usize, &Viewer)| match self.viewers.get(index) {
            Some(last) if !is_placed(viewer) => *last,
            _ => *viewer,
        };
        self.viewers = viewers.iter().enumerate().map(or_last).collect();
        let reach = Reach::new(&self.viewers, self.range, self.lead);
        let mut missing = self.within(&reach);
        missing.retain(|(index, _)| !self.held.contains_key(index));
        for (index, distance) in least(missing, MAX_STARTS, Distance::rank) {
            self.start(index, &reach, distance);
        }
        self.follow(&reach);
        for (&index, held) in &mut self.held {
            self.events.extend(held.take_event(&self.cells[index].id));
        }
        std::mem::take(&mut self.events)
    }

    /// Blocks until the cells within `distance` of a viewer have loaded or failed, and helps to load
    /// them. A distance past the range counts as the range. The error is the nearest cell's first.
    /// The next [update](Self::update) reports them as usual.
    #[track_caller]
    pub fn wait(&mut self, viewers: &[Viewer], distance: f32) -> Result<()> {
        let near = least(self.near(viewers, distance), usize::MAX, Distance::rank);
        let reach = Reach::new(viewers, self.range, Duration::ZERO);
        for &(index, distance) in &near {
            self.start(index, &reach, distance);
        }
        let mut outcome = Ok(());
        for (index, _) in near {
            outcome = outcome.and(self.held[&index].group.wait());
        }
        outcome
    }

    /// How far the cells that [`wait`](Self::wait) would wait for have come, for a loading screen
    /// that goes on [updating](Self::update). It counts cells, and no bytes.
    pub fn progress(&self, viewers: &[Viewer], distance: f32) -> Progress {
        let mut progress = Progress::default();
        for (index, _) in self.near(viewers, distance) {
            let status = self.held.get(&index).map(Held::status);
            progress.total += 1;
            progress.loaded += usize::from(status == Some(Status::Loaded));
            progress.failed += usize::from(status == Some(Status::Failed));
        }
        Progress { is_done: progress.loaded + progress.failed == progress.total, ..progress }
    }

    /// Whether a cell is unloaded, loading, loaded or failed. An unknown one is unloaded.
    pub fn status(&self, id: &K) -> Status {
        self.find_held(id).map_or(Status::Unloaded, Held::status)
    }

    /// The group that holds a cell's assets, from when it starts to load until it is dropped.
    pub fn group(&self, id: &K) -> Option<&Group> {
        self.find_held(id).map(|held| &held.group)
    }

    /// Each cell that has a [group](Self::group).
    pub fn held(&self) -> impl ExactSizeIterator<Item = (&K, &Group)> {
        self.held.iter().map(|(&index, held)| (&self.cells[index].id, &held.group))
    }

    /// [Retries](Group::retry) the cells that have failed, and returns how many there were. Each is
    /// reported as ready or failed again.
    pub fn retry(&mut self) -> usize {
        let mut count = 0;
        for held in self.held.values_mut().filter(|held| held.status() == Status::Failed) {
            held.retry();
            count += 1;
        }
        count
    }

    fn find_held(&self, id: &K) -> Option<&Held> {
        self.held.get(self.indices.get(id)?)
    }

    fn near(&self, viewers: &[Viewer], distance: f32) -> Vec<(usize, Distance)> {
        self.within(&Reach::new(viewers, usable(distance).min(self.range), Duration::ZERO))
    }

    fn within(&self, reach: &Reach) -> Vec<(usize, Distance)> {
        let near = self.grid.near(&reach.regions(), reach.range()).into_iter();
        near.map(|index| (index, reach.distance_to(self.cells[index].bounds)))
            .filter(|&(_, distance)| reach.includes(distance))
            .collect()
    }

    /// Does nothing if it is held already.
    fn start(&mut self, index: usize, reach: &Reach, distance: Distance) {
        self.held.entry(index).or_insert_with(|| {
            let selection = self.cells[index].selection.clone();
            let group = Group::new(&self.runtime, selection, reach.priority(distance));
            Held::new(group, reach, distance)
        });
    }

    /// Drops the cells that the viewers have left, and changes the priorities of those that load.
    fn follow(&mut self, reach: &Reach) {
        let margin = self.margin.unwrap_or(self.range / 4.0);
        let (mut left, mut outdated) = (Vec::new(), Vec::new());
        for (&index, held) in &mut self.held {
            let distance = reach.distance_to(self.cells[index].bounds);
            if !held.keep(reach, distance, margin) {
                left.push((index, distance));
            } else if !held.group.is_done() && held.group.priority() != reach.priority(distance) {
                outdated.push((index, distance));
            }
        }
        for (index, distance) in least(outdated, MAX_CHANGES, Distance::rank) {
            self.held[&index].group.set_priority(reach.priority(distance));
        }
        for (index, _) in least(left, MAX_CHANGES, |distance| -distance.now) {
            self.release(index);
        }
    }

    fn release(&mut self, index: usize) {
        if self.held.remove(&index).is_some_and(|held| held.was_reported) {
            self.events.push(CellEvent::Dropped(self.cells[index].id.clone()));
        }
    }
}

impl<K> fmt::Debug for Cells<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (cells, held) = (self.cells.len(), self.held.len());
        f.debug_struct("Cells").field("cells", &cells).field("held", &held).finish_non_exhaustive()
    }
}

/// NaN and a negative distance count as 0.
fn usable(distance: f32) -> f32 {
    if distance > 0.0 { distance.min(MAX_DISTANCE) } else { 0.0 }
}

/// The `count` cells with the least keys, in order.
fn least(
    mut cells: Vec<(usize, Distance)>,
    count: usize,
    key: impl Fn(Distance) -> f32,
) -> Vec<(usize, Distance)> {
    let order = |a: &(usize, Distance), b: &(usize, Distance)| {
        key(a.1).total_cmp(&key(b.1)).then(a.0.cmp(&b.0))
    };
    if cells.len() > count {
        cells.select_nth_unstable_by(count, order);
        cells.truncate(count);
    }
    cells.sort_unstable_by(order);
    cells
}
