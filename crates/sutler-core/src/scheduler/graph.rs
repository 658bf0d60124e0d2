//! The jobs in flight, and the searches along the edges between them.

use std::collections::hash_map::Entry;
use std::iter::successors;
use std::ops::{Index, IndexMut};

use slab::Slab;
use sutler_vfs::hash::{HashMap, HashSet};

use super::job::{Job, JobId, Stage};

/// How many levels a search that is only a shortcut goes through.
const MAX_STEPS: usize = 32;

#[derive(Default)]
pub(super) struct Graph<D> {
    pub(super) slab: Slab<Job<D>>,
    /// Each job under another on some thread's stack, and that other, which it cannot end before.
    pub(super) stacked: Vec<(JobId, JobId)>,
}

impl<D: Default> Graph<D> {
    /// The job, unless it has ended.
    pub(super) fn get(&self, id: JobId) -> Option<&Job<D>> {
        self.slab.get(id.index()).filter(|job| job.id == id)
    }

    pub(super) fn get_mut(&mut self, id: JobId) -> Option<&mut Job<D>> {
        self.slab.get_mut(id.index()).filter(|job| job.id == id)
    }

    /// The jobs from `child` down to `parent`, if an edge from `parent` to `child` would close a cycle.
    pub(super) fn cycle(&self, parent: JobId, child: JobId) -> Option<Vec<JobId>> {
        if !self.may_close_cycle(parent, child) {
            return None;
        }
        let mut came_from = HashMap::default();
        let mut open = vec![child];
        while let Some(id) = open.pop() {
            if id == parent {
                let back = |id: &JobId| (*id != child).then(|| came_from[id]);
                let mut path: Vec<_> = successors(Some(parent), back).collect();
                path.reverse();
                return Some(path);
            }
            for next in self.children_in_flight(id) {
                if let Entry::Vacant(entry) = came_from.entry(next) {
                    entry.insert(id);
                    open.push(next);
                }
            }
        }
        None
    }

    /// Whether `from` is sure to be able to end before `to` does. A job waits for its dependencies,
    /// and for the jobs that its thread has started on top of it. A long search is given up.
    pub(super) fn can_end_before(&self, from: JobId, to: JobId) -> bool {
        let mut seen = HashSet::default();
        let (mut open, mut steps) = (vec![from], 0);
        while let Some(id) = open.pop() {
            let before = open.len();
            let above = self.stacked.iter().filter(|edge| edge.0 == id).map(|edge| edge.1);
            open.extend(self.children_in_flight(id).chain(above).filter(|&next| seen.insert(next)));
            steps += usize::from(open.len() > before);
            if id == to || steps > 8 * MAX_STEPS {
                return false;
            }
        }
        true
    }

    /// Whether a short walk up from `id` meets `root`, which spares one past many parked children.
    pub(super) fn is_near_under(&self, id: JobId, root: JobId) -> bool {
        let last_parent = |&id: &JobId| self.get(id)?.parents().last().copied();
        successors(Some(id), last_parent).take(MAX_STEPS).any(|id| id == root)
    }

    /// A queued job that `root` needs.
    pub(super) fn queued_under(&mut self, root: JobId) -> Option<JobId> {
        // Along a chain, the next job is close to the last.
        let mut searched = std::mem::take(&mut self[root].links.as_mut()?.searched);
        while searched.pop_if(|id| self.get(*id).is_none()).is_some() {}
        let found =
            searched.pop().and_then(|last| self.search(last, &mut searched)).or_else(|| {
                searched.clear();
                self.search(root, &mut searched)
            });
        self[root].links().searched = searched;
        found
    }

    /// The first queued job from `start` down. Adds the jobs that it passes to `searched`.
    fn search(&mut self, start: JobId, searched: &mut Vec<JobId>) -> Option<JobId> {
        if self[start].stage == Stage::Queued {
            return Some(start);
        }
        let mut seen = HashSet::default();
        let mut open = Vec::new();
        let mut next = Some(start);
        while let Some(id) = next.take().or_else(|| open.pop()) {
            searched.push(id);
            // Ended children are dropped on the way, so that many searches of one large family
            // cost no more than one.
            for index in (0..self[id].children().len()).rev() {
                let child = self[id].children()[index];
                match self.get(child).map(|job| job.stage) {
                    Some(Stage::Queued) => return Some(child),
                    Some(_) => open.extend(seen.insert(child).then_some(child)),
                    None => _ = self[id].links().children.swap_remove(index),
                }
            }
        }
        None
    }

    /// False where that is plain without a search, as it is for each link of a long chain.
    fn may_close_cycle(&self, parent: JobId, child: JobId) -> bool {
        let (waiting, needed) = (&self[parent], &self[child]);
        // A cycle comes back through one of the job's parents, which something must need in turn.
        let is_needed =
            |&id: &JobId| id == child || self.get(id).is_some_and(|job| !job.parents().is_empty());
        parent == child
            || (!needed.children().is_empty()
                && !waiting.is_linked_to(needed)
                && waiting.parents().iter().any(is_needed))
    }

    fn children_in_flight(&self, id: JobId) -> impl Iterator<Item = JobId> {
        let children = self.get(id).map_or(&[][..], |job| job.children());
        children.iter().copied().filter(|&child| self.get(child).is_some())
    }
}

/// For a job that is known not to have ended.
impl<D> Index<JobId> for Graph<D> {
    type Output = Job<D>;

    fn index(&self, id: JobId) -> &Job<D> {
        &self.slab[id.index()]
    }
}

impl<D> IndexMut<JobId> for Graph<D> {
    fn index_mut(&mut self, id: JobId) -> &mut Job<D> {
        &mut self.slab[id.index()]
    }
}
