//! All that one run of a loader has used, which becomes its asset's record.

use std::sync::Arc;
use std::time::Duration;

use crate::cache::{Details, Head, Load, Record, Share, Slot, Value};
use crate::reload::{Input, Print};
use crate::scheduler::MAX_DEPTH;
use crate::vfs::hash::{HashMap, HashSet};
use crate::vfs::{File, Mount, Path};
use crate::{AssetId, Dependency, Error, Relation};

#[derive(Default)]
pub(super) struct Usage {
    /// The files read or opened, in order.
    pub(super) files: Vec<(File, Print)>,
    /// From before each stream was opened. The loader reads those later than their prints were taken.
    pub(super) stamps: Vec<(File, Print)>,
    pub(super) dependencies: Vec<Dependency>,
    /// The settings that it asked for, each of some file.
    pub(super) settings: Vec<(Path, Print)>,
    pub(super) warnings: Vec<Error>,
    pub(super) keeps_source: bool,
    /// Why a setting that it asked for is not known, which fails the load.
    pub(super) fault_of_settings: Option<Error>,
    /// The file of the first consumed asset that has one.
    consumed_source: Option<(Path, Mount)>,
    /// Without the `files`.
    inputs: Vec<Input>,
    shares: HashMap<usize, Share>,
    load: Load,
    counted: HashSet<(AssetId, Relation)>,
    /// What the loader says that it cost.
    pub(super) cost: Option<Duration>,
    /// Its time in libraries, if an inspector is attached.
    pub(super) reading: Duration,
}

impl Usage {
    /// The file that the asset is made from, so far.
    pub(super) fn source(&self) -> Option<&Path> {
        let consumed = self.consumed_source.as_ref().map(|(path, _)| path);
        self.files.first().map(|(file, _)| file.path()).or(consumed)
    }

    /// Notes a file that was looked for and not read.
    pub(super) fn probe(&mut self, path: &Path, print: Print) {
        self.inputs.push(Input::file(path.clone(), print));
    }

    /// Notes a dependency that has loaded or failed. Call this before taking its value: if a
    /// reload comes between, this asset then seems older than it is, and never newer.
    ///
    /// Returns false if it makes this asset's chain of dependencies too long. That goes by the
    /// dependency's own record, so it is the same in whatever order they are loaded.
    pub(super) fn count(&mut self, other: &Head, relation: Relation, is_loaded: bool) -> bool {
        let record = other.record();
        let load = record.load();
        let (depth, fits) = (load.depth, load.depth < MAX_DEPTH);
        if !self.counted.insert((other.id, relation)) {
            return fits;
        }
        let is_loaded = is_loaded && fits;
        self.load.depth = self.load.depth.max(depth.saturating_add(1));
        self.load.time = self.load.time.saturating_add(load.time).saturating_add(other.load_time());
        if relation == Relation::Holds && is_loaded {
            self.load.held_bytes =
                self.load.held_bytes.saturating_add(load.held_bytes).saturating_add(other.bytes());
            for class in load.held_kinds.into_iter().chain([other.class]) {
                if !self.load.held_kinds.contains(&class) {
                    self.load.held_kinds.push(class);
                }
            }
            return true;
        }
        self.inputs.push(Input::asset(other.exact_name()));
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

    pub(super) fn share(&mut self, source: &Arc<dyn Slot>, value: Value) {
        self.shares.insert(
            value.address(),
            Share {
                value,
                source: Arc::downgrade(source),
                class: source.head().class,
                name: source.head().name(),
            },
        );
    }

    /// Notes the streams that have changed since they were opened.
    pub(super) fn check_streams(&mut self) {
        for (file, stamp) in std::mem::take(&mut self.stamps) {
            if Print::stamp(&file) != stamp {
                self.probe(file.path(), Print::TORN);
            }
        }
    }

    /// Also raises the value's size to that of all that it keeps alive.
    pub(super) fn into_record(
        mut self,
        head: &Head,
        value: Option<&mut Value>,
        error: Option<Error>,
    ) -> Record {
        if let [(file, _)] = &self.files[..]
            && file.path().as_str() == &*head.descriptor
            && self.inputs.iter().all(|input| input.is_probe_of(file.path()))
            && self.dependencies.is_empty()
            && error.is_none()
            && self.warnings.is_empty()
            && !self.keeps_source
            && self.settings.len() < 2
            && let Some((file, print)) = self.files.pop()
        {
            return Record::usual(
                file.into_parts().1,
                print,
                self.settings.pop().map(|(_, print)| print),
            );
        }
        let mut shares = Vec::new();
        if let Some(value) = value {
            shares.extend(self.shares.into_values());
            value.size = value.size.max(shares.iter().map(|share| share.value.size).sum());
        }
        let (mut inputs, name) = (self.inputs, head.exact_name());
        inputs.retain(|input| input.name != name);
        inputs.extend(
            self.files.iter().map(|(file, print)| Input::file(file.path().clone(), *print)),
        );
        inputs.extend(self.settings.into_iter().map(|(path, print)| Input::setting(path, print)));
        Input::tidy(&mut inputs);
        let source = self.files.into_iter().next().map(|(file, _)| file.into_parts());
        let (path, mount) = source.or(self.consumed_source).unzip();
        let (dependencies, load) = (self.dependencies, self.load);
        Record::new(
            mount,
            Details {
                path,
                dependencies,
                inputs,
                shares,
                load,
                error,
                warnings: self.warnings,
                keeps_source: self.keeps_source,
                ..Details::default()
            },
        )
    }
}
