//! All that one run of a loader has used, which becomes its asset's record.

use std::sync::Arc;
use std::time::Duration;

use sutler_vfs::hash::{HashMap, HashSet};
use sutler_vfs::{File, Mount, Path};

use super::deduplication::Candidate;
use crate::cache::{
    AssetId, Deduplicated, Details, Fingerprint, Input, MAX_DEPTH, Record, Relation, Share, Slot,
    StableHash, Value,
};
use crate::error::Error;

#[derive(Default)]
pub(super) struct Usage {
    /// The files read or opened, in order.
    pub(super) files: Vec<(File, Fingerprint)>,
    /// From before each stream was opened. The loader reads those later than their fingerprints were taken.
    pub(super) stamps: Vec<(File, Fingerprint)>,
    /// The settings that it asked for, each of some file.
    pub(super) settings: Vec<(Path, Fingerprint)>,
    /// Why a setting that it asked for is not known, which fails the load.
    pub(super) settings_error: Option<Error>,
    /// The file of the first consumed asset that has one.
    consumed_source: Option<(Path, Mount)>,
    /// The record so far. Its inputs are without the `files` and the `settings`.
    pub(super) details: Details,
    shares: HashMap<usize, Share>,
    /// The deduplicated values of the assets that it consumed.
    pub(super) consumed: Vec<Arc<Deduplicated>>,
    pub(super) candidate: Option<Candidate>,
    counted: HashSet<(AssetId, Relation)>,
    /// The size of the files that it read and the assets that it consumed.
    pub(super) bytes_taken: usize,
    /// What the loader says that it cost.
    pub(super) cost: Option<Duration>,
    /// Its time in libraries, if a monitor is attached.
    pub(super) reading: Duration,
}

impl Usage {
    /// The file that the asset is made from, so far.
    pub(super) fn source(&self) -> Option<&Path> {
        let consumed = self.consumed_source.as_ref().map(|(path, _)| path);
        self.files.first().map(|(file, _)| file.path()).or(consumed)
    }

    /// Notes a file that was looked for and not read.
    pub(super) fn probe(&mut self, path: &Path, fingerprint: Fingerprint) {
        self.details.inputs.push(Input::file(path.clone(), fingerprint));
    }

    /// Notes a dependency that has loaded or failed. Call this before taking its value: if a
    /// reload comes between, this asset then seems older than it is, and never newer.
    ///
    /// Returns false if it makes this asset's chain of dependencies too long. That goes by the
    /// dependency's own record, so it is the same in whatever order they are loaded.
    pub(super) fn count(&mut self, other: &Slot, relation: Relation, is_loaded: bool) -> bool {
        let record = other.record();
        let subtree = record.subtree();
        let (depth, fits) = (subtree.depth, subtree.depth < MAX_DEPTH);
        if !self.counted.insert((other.id, relation)) {
            return fits;
        }
        let is_loaded = is_loaded && fits;
        let Details { subtree: own, inputs, .. } = &mut self.details;
        own.depth = own.depth.max(depth.saturating_add(1));
        own.time = own.time.saturating_add(subtree.time).saturating_add(other.load_time());
        if relation == Relation::Holds && is_loaded {
            own.held_bytes =
                own.held_bytes.saturating_add(subtree.held_bytes).saturating_add(other.bytes());
            for kind in subtree.held_kinds.into_iter().chain([other.kind()]) {
                if !own.held_kinds.contains(&kind) {
                    own.held_kinds.push(kind);
                }
            }
            return true;
        }
        self.bytes_taken = self.bytes_taken.saturating_add(other.bytes() as usize);
        self.consumed.extend(Deduplicated::at(record.deduplicated(), other.address()).cloned());
        inputs.push(Input::asset(other.exact_hash()));
        // Past the limit, a copy in each link would make a chain quadratic. A change still reaches
        // them all, from one to the next.
        if depth <= MAX_DEPTH {
            inputs.extend_from_slice(&record.inputs(&other.descriptor));
        }
        if is_loaded && self.consumed_source.is_none() {
            self.consumed_source = record.source(&other.descriptor);
        }
        fits
    }

    /// Notes what the loaders of an [uncached](super::uncached) asset have used, as `count` does for
    /// one that is consumed.
    pub(super) fn absorb(&mut self, mut other: Self, hash: StableHash, value: Option<&Value>) {
        let Details { subtree, inputs, warnings, .. } = &mut self.details;
        subtree.depth = subtree.depth.max(other.details.subtree.depth.saturating_add(1));
        subtree.time = subtree.time.saturating_add(other.details.subtree.time);
        warnings.append(&mut other.details.warnings);
        inputs.push(Input::asset(hash));
        inputs.append(&mut other.details.inputs);
        let files = other.files.iter();
        inputs.extend(files.map(|(file, it)| Input::file(file.path().clone(), *it)));
        self.settings.append(&mut other.settings);
        self.reading += other.reading;
        let Some(value) = value else { return };
        self.bytes_taken = self.bytes_taken.saturating_add(value.size);
        let deduplicated = Deduplicated::at(&other.details.deduplicated, value.address());
        self.consumed.extend(deduplicated.cloned());
        if self.consumed_source.is_none() {
            let first = other.files.into_iter().next().map(|(file, _)| file.into_parts());
            self.consumed_source = first.or(other.consumed_source);
        }
    }

    /// Returns the value of `source`, which is held.
    pub(super) fn share(&mut self, source: &Arc<Slot>) -> Value {
        // While this is held, no reload can replace the value.
        let record = source.record();
        let mut value = source.value().expect("a held asset keeps its value");
        value.size = match Deduplicated::at(record.deduplicated(), value.address()) {
            Some(_) => 0,
            None => value.size - Deduplicated::total_bytes(record.deduplicated()) as usize,
        };
        self.details.deduplicated.extend_from_slice(record.deduplicated());
        let (kind, hash, source) = (source.kind(), source.stable_hash(), Arc::downgrade(source));
        self.shares.insert(value.address(), Share { value: value.clone(), source, kind, hash });
        value
    }

    /// Gives the load's `result` the value that it has in common with others, if it has one.
    pub(super) fn deduplicate(&mut self, result: &mut Value) {
        if let Some(candidate) = self.candidate.take() {
            candidate.replace(result, &mut self.details.deduplicated);
        }
    }

    /// Notes the streams that have changed since they were opened.
    pub(super) fn check_streams(&mut self) {
        for (file, stamp) in std::mem::take(&mut self.stamps) {
            if Fingerprint::stamp(&file) != stamp {
                self.probe(file.path(), Fingerprint::TORN);
            }
        }
    }

    /// Also raises the value's size to that of all that it keeps alive.
    pub(super) fn into_record(
        mut self,
        slot: &Slot,
        value: Option<&mut Value>,
        error: Option<Error>,
    ) -> Record {
        let mut details = Details { error, ..self.details };
        if let [(file, _)] = &self.files[..]
            && file.path().as_str() == &*slot.descriptor
            && details.inputs.iter().all(|input| input.is_probe_of(file.path()))
            && details.dependencies.is_empty()
            && details.error.is_none()
            && details.warnings.is_empty()
            && !details.keeps_source
            && details.deduplicated.is_empty()
            && self.settings.len() < 2
            && let Some((file, fingerprint)) = self.files.pop()
        {
            let setting = self.settings.pop().map(|(_, fingerprint)| fingerprint);
            return Record::usual(file.into_parts().1, fingerprint, setting);
        }
        if let Some(value) = value {
            details.shares.extend(self.shares.into_values());
            Deduplicated::remove_repeats(&mut details.deduplicated);
            let shared: usize = details.shares.iter().map(|share| share.value.size).sum();
            let deduplicated = Deduplicated::total_bytes(&details.deduplicated) as usize;
            value.size = value.size.max(shared + deduplicated);
        } else {
            details.deduplicated.clear();
        }
        let own = slot.exact_hash();
        details.inputs.retain(|input| input.hash != own);
        details.inputs.reserve_exact(self.files.len() + self.settings.len());
        for (file, fingerprint) in &self.files {
            details.inputs.push(Input::file(file.path().clone(), *fingerprint));
        }
        for (path, fingerprint) in self.settings {
            details.inputs.push(Input::setting(path, fingerprint));
        }
        Input::deduplicate(&mut details.inputs);
        let source = self.files.into_iter().next().map(|(file, _)| file.into_parts());
        let (path, mount) = source.or(self.consumed_source).unzip();
        Record::new(mount, Details { path, ..details })
    }
}
