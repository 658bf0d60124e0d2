//! The edges between jobs in flight, which never form a cycle.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use super::job::{JobId, Level, Stage};
use super::locked::Locked;
use crate::Result;
use crate::cache::Slot;
use crate::vfs::hash::{HashMap, HashSet};

/// The longest chain of dependencies that an asset can have. It is measured from the far end, as
/// each link ends, because those near that end are sound whatever lies before them.
pub(crate) const MAX_DEPTH: u16 = 256;
/// How far down a chain is followed in search of its end, which stops a loader that recurses for
/// ever. A link counts once more for each 4 KiB of its descriptor, as those may grow without end too.
const MAX_DESCENT: u16 = 20_000;
/// How many levels a search that is only a shortcut goes through.
const MAX_STEPS: usize = 32;

impl Locked<'_> {
    /// Makes a claimed slot a dependency of a running job, and starts its load if need be.
    pub(crate) fn depend(&mut self, parent: JobId, slot: &Arc<dyn Slot>) -> Result<()> {
        self.check_run(parent)?;
        let head = slot.head();
        let job = &self.jobs[parent.place()];
        let steps = u16::try_from(1 + head.descriptor.len() / 4096).unwrap_or(u16::MAX);
        let (level, depth) = (job.level, job.depth.saturating_add(steps));
        if let Some(child) = self.job_of(head)
            && self.may_close_cycle(parent, child)
            && let Some(cycle) = self.path(child, parent)
        {
            return Err(crate::error::cycle(
                cycle.iter().map(|id| &*self.jobs[id.place()].slot.head().descriptor),
            ));
        }
        if depth > MAX_DESCENT && !head.word.see().is_done() {
            return Err(crate::error::too_deep(None));
        }

        if level > Level::GUESS {
            self.count_use(head);
        }
        let child = self.want(slot, level, depth);
        let (_, linked) =
            self.jobs[parent.place()].links().kept.entry(head.id).or_insert_with(|| {
                head.word.claim();
                (slot.clone(), JobId::NONE)
            });
        if let Some(child) = child
            && std::mem::replace(linked, child) != child
        {
            self.link(parent, child);
        }
        Ok(())
    }

    /// Makes a slot that an errand has claimed one of the things that its running job waits for.
    pub(crate) fn enlist(&mut self, group: JobId, slot: &Arc<dyn Slot>) {
        let level = self.jobs[group.place()].level;
        match self.want(slot, level, 0) {
            Some(member) => self.link(group, member),
            None => self.changed_hands(slot),
        }
    }

    fn link(&mut self, parent: JobId, child: JobId) {
        let job = &mut self.jobs[parent.place()];
        let level = job.level;
        job.links().children.push(child);
        job.links().children_in_flight += 1;
        self.jobs[child.place()].links().parents.push(parent);
        self.recount(child, None, Some(level));
        self.progressed = true;
    }

    /// False where that is plain without a search, as it is for each link of a long chain.
    fn may_close_cycle(&self, parent: JobId, child: JobId) -> bool {
        let (waiting, needed) = (&self.jobs[parent.place()], &self.jobs[child.place()]);
        // A cycle comes back through one of the job's parents, which something must need in turn.
        let is_needed =
            |&id: &JobId| id == child || self.job(id).is_some_and(|job| !job.parents().is_empty());
        parent == child
            || (!needed.children().is_empty()
                && !waiting.is_linked_to(needed)
                && waiting.parents().iter().any(is_needed))
    }

    /// The jobs from `from` down to `to`, if `from` needs `to`.
    fn path(&self, from: JobId, to: JobId) -> Option<Vec<JobId>> {
        let mut came_from = HashMap::default();
        let mut open = vec![from];
        while let Some(id) = open.pop() {
            if id == to {
                let back = |id: &JobId| (*id != from).then(|| came_from[id]);
                let mut path: Vec<_> = std::iter::successors(Some(to), back).collect();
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

    fn children_in_flight(&self, id: JobId) -> impl Iterator<Item = JobId> {
        let children = self.job(id).map_or(&[][..], |job| job.children());
        children.iter().copied().filter(|&child| self.job(child).is_some())
    }

    /// A queued job that `root` needs, or `root` itself.
    pub(super) fn runnable_under(&mut self, root: JobId) -> Option<JobId> {
        let (stage, level) = self.job(root).map(|job| (job.stage, job.level))?;
        if stage == Stage::Queued {
            return Some(root);
        }
        // The head of the queue usually settles it, without a walk past many parked children:
        // what a job needs has at least its level.
        let first = self.first_queued().filter(|job| job.level >= level)?.id;
        let last_parent = |&id: &JobId| self.job(id)?.parents().last().copied();
        if std::iter::successors(Some(first), last_parent).take(MAX_STEPS).any(|id| id == root) {
            return Some(first);
        }

        // Along a chain, the next job is close to the last.
        let mut searched = std::mem::take(&mut self.jobs[root.place()].existing_links()?.searched);
        while searched.pop_if(|id| self.job(*id).is_none()).is_some() {}
        let found =
            searched.pop().and_then(|last| self.search(last, &mut searched)).or_else(|| {
                searched.clear();
                self.search(root, &mut searched)
            });
        self.jobs[root.place()].links().searched = searched;
        found
    }

    /// The first queued job from `start` down. Adds the jobs that it passes to `searched`.
    fn search(&mut self, start: JobId, searched: &mut Vec<JobId>) -> Option<JobId> {
        if self.jobs[start.place()].stage == Stage::Queued {
            return Some(start);
        }
        let mut seen = HashSet::default();
        let mut open = Vec::new();
        let mut next = Some(start);
        while let Some(id) = next.take().or_else(|| open.pop()) {
            searched.push(id);
            // Ended children are dropped on the way, so that many searches of one large family
            // cost no more than one.
            for place in (0..self.jobs[id.place()].children().len()).rev() {
                let child = self.jobs[id.place()].children()[place];
                match self.job(child).map(|job| job.stage) {
                    Some(Stage::Queued) => return Some(child),
                    Some(_) => open.extend(seen.insert(child).then_some(child)),
                    None => _ = self.jobs[id.place()].links().children.swap_remove(place),
                }
            }
        }
        None
    }
}
