//! Stores a tree, or how it differs from another, in a new pack or database.

mod examiner;
mod selection;

use std::cell::Cell;
use std::path::Path as OsPath;

use selection::Selection;

use crate::disk::tracked::BackingFile;
use crate::disk::{Output, OutputFormat};
use crate::library::is_reserved;
use crate::library::parts::Part;
use crate::library::transaction::Content;
use crate::packing::TARGET_KEY;
use crate::packing::filter::{Excluded, ExclusionReason, ShipFilter};
use crate::store::{Creation, Previous, VERSION, library_version};
use crate::tree::origin::Origin;
use crate::tree::placement::PROTECT;
use crate::{
    Action, Compression, ErrorKind, File, InFile, Layer, Mount, OpenOptions, Path, Progress,
    Report, Result, Step, Store, Transaction, Tree, parallel,
};

/// So many files are given to a thread at a time.
const FILES_IN_A_BATCH: usize = 64;

/// Makes a pack, a database or a patch from a [`Tree`]. The same input gives the same bytes.
///
/// ```no_run
/// use sutler_vfs::{Packer, Tree};
///
/// let (shipped, now) = (Tree::new(), Tree::new());
/// shipped.mount_source("game.pak")?;
/// now.mount_source("assets")?;
/// let report = Packer::new().base(&shipped).version(2).write(&now, "patch-2.pak")?;
/// println!("{} changed, {} deleted", report.files, report.deletions);
/// # Ok::<(), sutler_vfs::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Packer<'a> {
    options: OpenOptions,
    compression: Compression,
    base: Option<Tree>,
    previous: Option<Store>,
    keeps_removed: bool,
    version: Option<u64>,
    author: Option<String>,
    target: Option<String>,
    configuration: Vec<(String, String)>,
    protected: Vec<String>,
    excluded: Vec<String>,
    shipped: Vec<String>,
    is_allowed: Option<Rule<'a>>,
    source_parts: Option<SourceParts<'a>>,
    is_forced: bool,
    settings_file: Option<Path>,
    reading: OpenOptions,
    progress: Option<Box<dyn Fn(Progress) + Send + Sync + 'a>>,
}

type Rule<'a> = Box<dyn Fn(&Path) -> bool + Send + Sync + 'a>;
type SourceParts<'a> = Box<dyn Fn(&File) -> Vec<Part> + Send + Sync + 'a>;

impl<'a> Packer<'a> {
    /// A packer with the default compression, which neither signs nor encrypts.
    pub fn new() -> Self {
        Self::default()
    }

    /// The keys that sign and encrypt, and the number of threads.
    pub fn options(self, options: OpenOptions) -> Self {
        Self { options, ..self }
    }

    /// How a pack stores content, now and when it is edited. A database stores it as it is.
    pub fn compression(self, compression: Compression) -> Self {
        Self { compression, ..self }
    }

    /// Makes a patch: only the files that differ from those of `base`, and deletions of the rest.
    pub fn base(self, base: &Tree) -> Self {
        Self { base: Some(base.clone()), ..self }
    }

    /// Keeps what is unchanged at the offsets that it has in `previous`, so that a store which
    /// patches by chunks, as Steam does, sends little. That is the pack that players have, with the
    /// same key, and it can be the file that is replaced. The result has the same files as without.
    pub fn previous(self, previous: &Store) -> Self {
        Self { previous: Some(previous.clone()), ..self }
    }

    /// Whether the bytes of deleted and replaced files may stay where the [previous](Self::previous)
    /// pack has them. Anyone can then recover them. By default they are erased, which changes every
    /// chunk that they were in.
    pub fn keep_removed(self, keeps_removed: bool) -> Self {
        Self { keeps_removed, ..self }
    }

    /// The version of the library and of its files. Without one, a patch has the version after its
    /// base's, and other files keep their own or have version 1.
    pub fn version(self, version: u64) -> Self {
        Self { version: Some(version), ..self }
    }

    /// The author of its files.
    pub fn author(self, author: impl Into<String>) -> Self {
        Self { author: Some(author.into()), ..self }
    }

    /// Has it copy, of each cooked file, only the variants that a program with this target reads,
    /// such as `astc`. Its configuration then names the target under [`TARGET_KEY`].
    pub fn target(self, target: &str) -> Self {
        Self { target: Some(target.into()), ..self }.configure(TARGET_KEY, target)
    }

    /// Has it ask which ranges of each uncooked file are read separately, such as the levels of a
    /// texture. It stores such a file so that reading one range reads little else.
    pub fn source_parts(self, parts: impl Fn(&File) -> Vec<Part> + Send + Sync + 'a) -> Self {
        Self { source_parts: Some(Box::new(parts)), ..self }
    }

    /// Sets a value of its [configuration](Transaction::configure), which starts as the source's.
    pub fn configure(mut self, key: &str, value: &str) -> Self {
        self.configuration.push((key.into(), value.into()));
        self
    }

    /// Has the library [protect](crate::Placement::protect) these paths wherever it is mounted.
    pub fn protect(mut self, glob: impl Into<String>) -> Self {
        self.protected.push(glob.into());
        self
    }

    /// Leaves out the files that `glob` selects. A patch does not delete them either.
    pub fn exclude(mut self, glob: impl Into<String>) -> Self {
        self.excluded.push(glob.into());
        self
    }

    /// Ships the files that `glob` selects, even if they look like other programs' secrets or
    /// belong to version control. Nothing ships Sutler's own secret keys.
    pub fn ship(mut self, glob: impl Into<String>) -> Self {
        self.shipped.push(glob.into());
        self
    }

    /// [Ships](Self::ship) the files that pass a test.
    pub fn ship_where(self, is_allowed: impl Fn(&Path) -> bool + Send + Sync + 'a) -> Self {
        Self { is_allowed: Some(Box::new(is_allowed)), ..self }
    }

    /// The options that the source and the base were opened with, whose keys must not ship either.
    pub fn reading(self, reading: OpenOptions) -> Self {
        Self { reading, ..self }
    }

    /// Names the file that makes a library a [project](crate::projects::Projects). A source without it then gives a
    /// pack with no mark of whether it is a patch, as only projects need one.
    pub fn settings_file(self, path: Path) -> Self {
        Self { settings_file: Some(path), ..self }
    }

    /// Whether to replace a file that Sutler did not make. A source, a base and a secret key are
    /// never replaced.
    pub fn force(self, is_forced: bool) -> Self {
        Self { is_forced, ..self }
    }

    /// Calls `progress` on any thread, as files are stored.
    pub fn on_progress(self, progress: impl Fn(Progress) + Send + Sync + 'a) -> Self {
        Self { progress: Some(Box::new(progress)), ..self }
    }

    /// Writes `file`: a database if its name ends in `.db`, and a pack if not. On any failure, what
    /// was there is untouched.
    ///
    /// It replaces only an empty file, or a pack or database of Sutler's, unless it is
    /// [forced](Self::force). It leaves out the file itself, the base, secret keys and credentials,
    /// and what version control and file managers have made. The report warns of those, of links
    /// that lead outside a folder, and of names that Windows cannot hold.
    pub fn write(&self, source: &Tree, file: impl AsRef<OsPath>) -> Result<Report> {
        let backing = &BackingFile::new(file.as_ref())?;
        let mounts: Vec<_> = self.base.iter().chain([source]).flat_map(Tree::mounts).collect();
        let inputs = mounts.iter().filter_map(|mount| mount.library().location());
        Output::new(file.as_ref(), OutputFormat::STORE)
            .inputs(inputs)
            .force(self.is_forced)
            .check()?;
        // A new signature must not vouch for what an old one shows to be forged.
        if self.options.signer.is_some() {
            let stores =
                source.mounts().into_iter().filter(|mount| !mount.configuration().is_empty());
            let mut problems = stores.flat_map(|mount| mount.verify().problems);
            if let Some(forgery) = problems.find(|problem| problem.kind() == ErrorKind::Untrusted) {
                return Err(forgery);
            }
        }
        let mut transaction = self.settings(source);
        transaction.origin = self.origin(source)?;
        let (transaction, report) =
            Selection::new(self, source, transaction, &backing.path)?.run()?;
        self.store(transaction, backing, report)
    }

    /// [Writes](Self::write) what a transaction puts, in its order, with no regard to a base.
    pub fn write_in_order(&self, files: &Transaction, file: impl AsRef<OsPath>) -> Result<Report> {
        let (mut transaction, mut report) = (self.settings(&Tree::new()), Report::default());
        transaction.origin = files.origin.clone().or(Some(Origin::Whole));
        Output::new(file.as_ref(), OutputFormat::STORE).force(self.is_forced).check()?;
        let filter = self.filter();
        transaction.steps.reserve(files.steps.len());
        for step in files.steps()? {
            if let Action::Put(content) = &step.action
                && filter.stores_own_secret(content).in_file(&step.path)?
            {
                let excluded =
                    Excluded { path: step.path.clone(), reason: ExclusionReason::OwnSecret };
                report.warnings.push(excluded.warning());
                continue;
            }
            if !matches!(step.action, Action::Put(Content::Stored(_))) {
                report.warnings.extend(step.path.check_portable().err());
            }
            report.files += 1;
            transaction.steps.push(step.clone());
        }
        self.store(transaction, &BackingFile::new(file.as_ref())?, report)
    }

    fn filter(&self) -> ShipFilter {
        ShipFilter::new().with_keys(&self.options).with_keys(&self.reading)
    }

    fn store(
        &self,
        mut transaction: Transaction,
        backing: &BackingFile,
        mut report: Report,
    ) -> Result<Report> {
        if self.target.is_some() || self.source_parts.is_some() {
            let batches = transaction.steps.chunks_mut(FILES_IN_A_BATCH);
            parallel::try_map(self.options.thread_count(), batches, |steps| {
                steps.iter_mut().try_for_each(|step| self.choose_stored_form(step))
            })?;
        }
        let (done, total) = (Cell::new(0), report.bytes);
        let progress = &|bytes| {
            done.update(|done| done + bytes);
            if let Some(progress) = &self.progress {
                progress(Progress::new(done.get(), total));
            }
        };
        let (options, compression) = (&self.options, self.compression);
        let previous = (self.previous.as_ref())
            .map(|store| Previous { store, keeps_removed: self.keeps_removed });
        let creation =
            Creation { backing, options, compression, may_replace: true, previous, progress };
        creation.write(&transaction).in_file(&backing.name)?;
        report.bytes = done.get();
        Ok(report)
    }

    /// Has a step put only its file's variants for the target, or put it with its parts.
    fn choose_stored_form(&self, step: &mut Step) -> Result<()> {
        let Action::Put(Content::Copy(file) | Content::Loaded(file, _)) = &step.action else {
            return Ok(());
        };
        let changed = match (&self.target, &self.source_parts) {
            (Some(target), _) if file.is_cooked() => Some(file.stored_for(target)?),
            (_, Some(parts)) if !file.is_cooked() => file.stored_with(&parts(file))?,
            _ => None,
        };
        if let Some(file) = changed {
            step.action = Action::Put(Content::Copy(file));
        }
        Ok(())
    }

    /// A copy is what its first source is. It need say nothing if its version shows it to be whole,
    /// or if it has no settings to keep apart.
    fn origin(&self, source: &Tree) -> Result<Option<Origin>> {
        if let Some(base) = &self.base {
            return Origin::of_patch(base).map(Some);
        }
        let own = source.mounts().into_iter().filter(|mount| mount.layer() != Layer::Mod);
        let packs_of = |mount: Mount| match mount.library().packs() {
            packs if packs.is_empty() => vec![mount.configuration()],
            packs => packs,
        };
        let packs: Vec<_> = own.flat_map(packs_of).collect();
        let Some(first) = packs.first() else { return Ok(None) };
        let last_version = packs.iter().map(library_version).chain(self.version).max();
        let looks_like_a_patch = library_version(first) <= 1
            && last_version > Some(1)
            && match &self.settings_file {
                Some(path) => source.find(path)?.is_some(),
                None => true,
            };
        Ok(Origin::of(first).or(looks_like_a_patch.then_some(Origin::Whole)))
    }

    /// A transaction with all but the files.
    fn settings(&self, source: &Tree) -> Transaction {
        let mut transaction = Transaction::new();
        let next = self.base.as_ref().map(|base| {
            let versions =
                base.mounts().into_iter().map(|mount| library_version(&mount.configuration()));
            versions.max().unwrap_or(0).saturating_add(1)
        });
        (transaction.version, transaction.author) = (self.version.or(next), self.author.clone());
        let own = source.mounts().into_iter().filter(|mount| mount.layer() != Layer::Mod);
        let inherited =
            own.flat_map(|mount| mount.configuration()).filter(|(key, _)| !is_reserved(key));
        transaction.configuration.extend(inherited.chain(self.configuration.iter().cloned()));
        if let Some(version) = transaction.version {
            transaction.configure(VERSION, &version.to_string());
        }
        let protected = transaction.configuration.iter().filter(|(key, _)| key == PROTECT);
        let globs: Vec<_> =
            protected.map(|(_, globs)| globs).chain(&self.protected).cloned().collect();
        transaction.configure(PROTECT, &globs.join(";"));
        transaction
    }
}

impl_debug!(Packer<'_>, version);
