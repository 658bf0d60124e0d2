//! What the streamer does about one thing that has happened to an asset or an object.

use super::Streamer;
use super::inbox::Notice;
use super::objects::Setback;
use super::reports::Need;
use super::retries::may_pass;
use super::sources::Outcome;

impl<E: 'static> Streamer<E> {
    pub(super) fn take_new(&mut self) {
        for (index, source) in self.registry.get_mut().new.drain(..) {
            self.sources.insert(index, source);
        }
    }

    pub(super) fn receive(&mut self, notice: Notice, engine: &mut E) {
        match notice {
            Notice::Asset(index) => self.poll_source(index, engine),
            Notice::Object(id) => self.poll_object(id, engine),
            Notice::Released(index) => {
                if self.registry.get_mut().release(index) {
                    self.relink(index, None, engine);
                    self.sources.remove(index);
                }
            }
        }
    }

    pub(super) fn start_retries(&mut self, engine: &mut E) {
        // A moving camera changes some need in every frame, so that does not count here.
        let is_idle = self.is_planned && self.pending() == 0;
        for notice in self.retries.take_due(self.runtime.now(), is_idle) {
            match notice {
                Notice::Asset(index) => self.sources.retry(index),
                Notice::Object(id) if self.objects.resume(id) => {
                    for index in self.links.assets(id).to_vec() {
                        self.relink(index, None, engine);
                        self.sources.restart(index);
                    }
                }
                _ => {}
            }
        }
    }

    pub(super) fn poll_source(&mut self, index: usize, engine: &mut E) {
        match self.sources.poll(index, engine) {
            Some(Outcome::Loaded { coarse, is_changed })
                if is_changed || self.links.newest(index).is_none() =>
            {
                self.retries.note_success();
                let content = coarse.content.clone();
                let shared = content.as_ref().and_then(|it| self.links.object_with(it));
                let id = shared.unwrap_or_else(|| {
                    let id = self.objects.insert(coarse);
                    self.links.add_object(id, content);
                    id
                });
                self.reports.get_mut().set_floor(index, self.objects.floor(id));
                self.relink(index, Some(id), engine);
            }
            Some(Outcome::Failed { error, failures }) if may_pass(&error) => {
                self.retries.add(Notice::Asset(index), failures, self.runtime.now());
            }
            _ => {}
        }
    }

    /// Gives an asset another object, or none.
    fn relink(&mut self, index: usize, new: Option<usize>, engine: &mut E) {
        let old = self.links.newest(index);
        let was_first = old.filter(|&id| self.links.assets(id).first() == Some(&index));
        match new {
            Some(id) => self.links.link(index, id),
            None => self.links.unlink(index),
        }
        self.remove_unused(engine);
        // A load that was begun under this asset's name may now give other content.
        for id in was_first.into_iter().chain(new.filter(|_| old.is_some())) {
            self.objects.change_source(id, !self.links.assets(id).is_empty(), engine);
        }
        for id in old.into_iter().chain(new) {
            self.apply_need(id, engine);
        }
    }

    pub(super) fn remove_unused(&mut self, engine: &mut E) {
        while let Some(id) = self.links.next_unused() {
            self.objects.remove(id, engine);
            self.is_planned = false;
        }
    }

    pub(super) fn apply_need_of(&mut self, index: usize, engine: &mut E) {
        if let Some(id) = self.links.newest(index) {
            self.apply_need(id, engine);
        }
    }

    /// An old object that is only shown keeps its last need, and so its levels.
    fn apply_need(&mut self, id: usize, engine: &mut E) {
        let reports = self.reports.get_mut();
        let needs = self.links.assets(id).iter().map(|&index| reports.need(index));
        if let Some(need) = needs.reduce(Need::union) {
            self.objects.set_need(id, need, engine);
        }
    }

    pub(super) fn start_load(&mut self, id: usize, engine: &mut E) {
        if let Some(&index) = self.links.assets(id).first() {
            self.staging.begin_load(&self.runtime);
            self.objects.start_load(id, self.sources.version(index).0, engine);
            self.poll_object(id, engine);
        } else {
            // Its files have been replaced.
            self.objects.pause(id, engine);
        }
    }

    fn poll_object(&mut self, id: usize, engine: &mut E) {
        if !self.objects.is_loading(id) {
            return;
        }
        let version = self.sources.version(self.links.assets(id)[0]);
        match self.objects.poll(id, version, engine) {
            Ok(true) => self.retries.note_success(),
            Ok(false) => {}
            Err(setback) => self.recover(id, setback),
        }
    }

    pub(super) fn recover(&mut self, id: usize, setback: Setback) {
        let (Setback::Paused { failures } | Setback::Outdated { failures }) = setback else {
            return;
        };
        self.retries.add(Notice::Object(id), failures, self.runtime.now());
        if let (Setback::Outdated { .. }, Some(&index)) = (setback, self.links.assets(id).first()) {
            self.sources.restart(index);
        }
    }
}
