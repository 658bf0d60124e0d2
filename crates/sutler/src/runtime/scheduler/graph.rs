//! The edges between jobs in flight, which never form a cycle.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use super::job::{JobId, Level, Stage};
use super::locked::Locked;
use crate::runtime::cache::Slot;
use crate::{Error, ErrorKind, Result};

/// The longest chain of assets that need each other. It stops a loader that recurses for ever.
pub(super) const MAX_DEPTH: u16 = 256;

impl Locked<'_> {
    /// Makes a claimed slot a dependency of a running job, and starts its load if need be.
    pub(in crate::runtime) fn depend(&mut self, parent: JobId, slot: &Arc<dyn Slot>) -> Result<()> {
        self.check_run(parent)?;
        let head = slot.head();
        let (level, depth) = (self.jobs[parent.place()].level, self.jobs[parent.place()].depth + 1);
        if let Some(child) = self.job_of(head)
            && let Some(cycle) = self.path(child, parent, false)
        {
            return Err(Error::cycle(
                cycle.iter().map(|id| &*self.jobs[id.place()].slot.head().descriptor),
            ));
        }
        if depth > MAX_DEPTH && !head.word.see().is_done() {
            let cause = format!("dependencies nest more than {MAX_DEPTH} deep");
            return Err(Error::new(ErrorKind::TooLarge, cause));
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
    pub(in crate::runtime) fn enlist(&mut self, group: JobId, slot: &Arc<dyn Slot>) {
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

    /// The jobs from `from` down to `to`, if `from` cannot end before `to` does.
    ///
    /// With `stacks`, a job also waits for those that its thread has started on top of it.
    pub(super) fn path(&self, from: JobId, to: JobId, stacks: bool) -> Option<Vec<JobId>> {
        if from != to && !stacks && self.job(from)?.children().is_empty() {
            return None;
        }
        let mut came_from = foldhash::HashMap::default();
        let mut open = vec![from];
        while let Some(id) = open.pop() {
            if id == to {
                let back = |id: &JobId| (*id != from).then(|| came_from[id]);
                let mut path: Vec<_> = std::iter::successors(Some(to), back).collect();
                path.reverse();
                return Some(path);
            }
            let children = self.job(id).map_or(&[][..], |job| job.children()).iter().copied();
            let above =
                self.stacked.iter().filter(|edge| stacks && edge.0 == id).map(|edge| edge.1);
            for next in children.filter(|&child| self.job(child).is_some()).chain(above) {
                if let Entry::Vacant(entry) = came_from.entry(next) {
                    entry.insert(id);
                    open.push(next);
                }
            }
        }
        None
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
        if std::iter::successors(Some(first), last_parent).any(|id| id == root) {
            return Some(first);
        }

        let mut seen = foldhash::HashSet::default();
        let mut open = Vec::new();
        let mut next = Some(root);
        while let Some(id) = next.take().or_else(|| open.pop()) {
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
