//! All that one run of a loader has used, which becomes its asset's record.

use std::sync::Arc;
use std::time::Duration;

use sutler_vfs::hash::{HashMap, HashSet};
use sutler_vfs::{File, Mount, Path};

use crate::cache::{
    AssetId, Dependency, Details, Fingerprint, Input, MAX_DEPTH, Record, Relation, Share, Slot,
    Subtree, Value,
};
use crate::error::Error;

#[derive(Default)]
pub(super) struct Usage {
    /// The files read or opened, in order.
    pub(super) files: Vec<(File, Fingerprint)>,
    /// From before each stream was opened. The loader reads those later than their fingerprints were taken.
    pub(super) stamps: Vec<(File, Fingerprint)>,
    pub(super) dependencies: Vec<Dependency>,
    /// The settings that it asked for, each of some file.
    pub(super) settings: Vec<(Path, Fingerprint)>,
    pub(super) warnings: Vec<Error>,
    pub(super) keeps_source: bool,
    /// Why a setting that it asked for is not known, which fails the subtree.
    pub(super) settings_error: Option<Error>,
    /// The file of the first consumed asset that has one.
    consumed_source: Option<(Path, Mount)>,
    /// Without the `files`.
    inputs: Vec<Input>,
    shares: HashMap<usize, Share>,
    subtree: Subtree,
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
        self.inputs.push(Input::file(path.clone(), fingerprint));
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
        self.subtree.depth = self.subtree.depth.max(depth.saturating_add(1));
        self.subtree.time =
            self.subtree.time.saturating_add(subtree.time).saturating_add(other.load_time());
        if relation == Relation::Holds && is_loaded {
            self.subtree.held_bytes = self
                .subtree
                .held_bytes
                .saturating_add(subtree.held_bytes)
                .saturating_add(other.bytes());
            for kind in subtree.held_kinds.into_iter().chain([other.kind()]) {
                if !self.subtree.held_kinds.contains(&kind) {
                    self.subtree.held_kinds.push(kind);
                }
            }
            return true;
        }
        self.bytes_taken = self.bytes_taken.saturating_add(other.bytes() as usize);
        self.inputs.push(Input::asset(other.exact_hash()));
        // Past the limit, a copy in each link would make a chain quadratic. A change still reaches
        // them all, from one to the next.
        if depth <= MAX_DEPTH {
            self.inputs.extend_from_slice(&record.inputs(&other.descriptor));
        }
        if is_loaded && self.consumed_source.is_none() {
            self.consumed_source = record.source(&other.descriptor);
        }
        fits
    }

    pub(super) fn share(&mut self, source: &Arc<Slot>, value: Value) {
        self.shares.insert(
            value.address(),
            Share {
                value,
                source: Arc::downgrade(source),
                kind: source.kind(),
                hash: source.stable_hash(),
            },
        );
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
        if let [(file, _)] = &self.files[..]
            && file.path().as_str() == &*slot.descriptor
            && self.inputs.iter().all(|input| input.is_probe_of(file.path()))
            && self.dependencies.is_empty()
            && error.is_none()
            && self.warnings.is_empty()
            && !self.keeps_source
            && self.settings.len() < 2
            && let Some((file, fingerprint)) = self.files.pop()
        {
            return Record::usual(
                file.into_parts().1,
                fingerprint,
                self.settings.pop().map(|(_, fingerprint)| fingerprint),
            );
        }
        let mut shares = Vec::new();
        if let Some(value) = value {
            shares.extend(self.shares.into_values());
            value.size = value.size.max(shares.iter().map(|share| share.value.size).sum());
        }
        let (mut inputs, own) = (self.inputs, slot.exact_hash());
        inputs.retain(|input| input.hash != own);
        inputs.extend(
            self.files
                .iter()
                .map(|(file, fingerprint)| Input::file(file.path().clone(), *fingerprint)),
        );
        inputs.extend(
            self.settings.into_iter().map(|(path, fingerprint)| Input::setting(path, fingerprint)),
        );
        Input::deduplicate(&mut inputs);
        let source = self.files.into_iter().next().map(|(file, _)| file.into_parts());
        let (path, mount) = source.or(self.consumed_source).unzip();
        let (dependencies, subtree) = (self.dependencies, self.subtree);
        Record::new(
            mount,
            Details {
                path,
                dependencies,
                inputs,
                shares,
                subtree,
                error,
                warnings: self.warnings,
                keeps_source: self.keeps_source,
                ..Details::default()
            },
        )
    }
}
