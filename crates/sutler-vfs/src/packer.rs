//! Stores a tree, or how it differs from another, in a new pack or database.

mod screening;

use std::cell::Cell;
use std::path::Path as OsPath;
use std::{fmt, fs};

use screening::Screening;

use crate::cooked::COOKED;
use crate::disk::tracked::Site;
use crate::disk::{Output, OutputFormat};
use crate::library::is_reserved;
use crate::origin::Origin;
use crate::placement::PROTECT;
use crate::screen::{Excluded, ExclusionReason, ShipFilter};
use crate::store::{Creation, VERSION, library_version};
use crate::{
    Action, Compression, Error, ErrorKind, File, Glob, Layer, Mount, OpenOptions, Path, Progress,
    Report, Result, Step, Transaction, Tree,
};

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
    version: Option<u64>,
    author: Option<String>,
    configuration: Vec<(String, String)>,
    protected: Vec<String>,
    excluded: Vec<String>,
    shipped: Vec<String>,
    is_ruled: Option<Rule<'a>>,
    is_forced: bool,
    settings_file: Option<Path>,
    reading: OpenOptions,
    progress: Option<Box<dyn Fn(Progress) + Send + Sync + 'a>>,
}

type Rule<'a> = Box<dyn Fn(&Path) -> bool + Send + Sync + 'a>;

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

    /// The version of the library and of its files. Without one, a patch has the version after its
    /// base's, and other files keep their own or have version 1.
    pub fn version(self, version: u64) -> Self {
        Self { version: Some(version), ..self }
    }

    /// The author of its files.
    pub fn author(self, author: impl Into<String>) -> Self {
        Self { author: Some(author.into()), ..self }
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
    pub fn ship_where(self, is_ruled: impl Fn(&Path) -> bool + Send + Sync + 'a) -> Self {
        Self { is_ruled: Some(Box::new(is_ruled)), ..self }
    }

    /// The options that the source and the base were opened with, whose keys must not ship either.
    pub fn reading(self, reading: OpenOptions) -> Self {
        Self { reading, ..self }
    }

    /// Names the file that makes a library a [project](crate::Projects). A source without it then gives a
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
        let site = &Site::new(file.as_ref())?;
        let mounts: Vec<_> = self.base.iter().chain([source]).flat_map(Tree::mounts).collect();
        let inputs = mounts.iter().filter_map(|mount| mount.library().location());
        Output::new(file.as_ref(), OutputFormat::STORE)
            .inputs(inputs)
            .force(self.is_forced)
            .check()?;
        // A new signature must not vouch for what an old one shows to be forged.
        let stores = source.mounts().into_iter().filter(|mount| !mount.configuration().is_empty());
        let mut problems = stores
            .filter(|_| self.options.signer.is_some())
            .flat_map(|mount| mount.verify().problems);
        problems.find(|problem| problem.kind() == ErrorKind::Untrusted).map_or(Ok(()), Err)?;
        let (transaction, report) = self.select(source, site)?;
        self.store(&transaction, site, report)
    }

    /// [Writes](Self::write) what a transaction puts, in its order, with no regard to a base.
    pub fn write_in_order(&self, files: &Transaction, file: impl AsRef<OsPath>) -> Result<Report> {
        let (mut transaction, mut report) = (self.settings(&Tree::new()), Report::default());
        transaction.origin = files.origin.clone().or(Some(Origin::Whole));
        Output::new(file.as_ref(), OutputFormat::STORE).force(self.is_forced).check()?;
        let screen = self.screen();
        for step in files.steps()? {
            if let Action::Put(content) = &step.action
                && screen.stores_own_secret(content).map_err(|error| error.in_file(&step.path))?
            {
                let left_out =
                    Excluded { path: step.path.clone(), reason: ExclusionReason::OwnSecret };
                report.warnings.push(left_out.warning());
                continue;
            }
            report.warnings.extend(step.path.check_portable().err());
            report.files += 1;
            transaction.steps.push(step.clone());
        }
        self.store(&transaction, &Site::new(file.as_ref())?, report)
    }

    fn screen(&self) -> ShipFilter {
        ShipFilter::new().with_keys(&self.options).with_keys(&self.reading)
    }

    fn store(&self, transaction: &Transaction, site: &Site, mut report: Report) -> Result<Report> {
        let (done, total) = (Cell::new(0), report.bytes);
        let progress = &|bytes| {
            done.update(|done| done + bytes);
            self.progress.iter().for_each(|progress| progress(Progress::new(done.get(), total)));
        };
        let (options, compression) = (&self.options, self.compression);
        let creation = Creation { site, options, compression, may_replace: true, progress };
        creation.write(transaction).map_err(|error| error.in_file(&site.name))?;
        report.bytes = done.get();
        Ok(report)
    }

    fn select(&self, source: &Tree, output: &Site) -> Result<(Transaction, Report)> {
        let (mut transaction, mut report) = (self.settings(source), Report::default());
        transaction.origin = self.origin(source)?;
        let version = transaction.version;
        let check_wins = |old: &File| match (old.version(), version) {
            (Some(theirs), Some(ours)) if theirs > ours => {
                let cause =
                    format!("the base has it at version {theirs}, which {ours} would lose to");
                Err(Error::invalid(cause).in_file(old.path()))
            }
            _ => Ok(()),
        };
        let mut own_paths = paths_in(source, &output.path);
        for base in self.base.iter().flat_map(Tree::mounts) {
            let Some(location) = base.library().location() else { continue };
            own_paths.extend(paths_in(source, location));
            if version.is_some()
                && base.configuration().get(VERSION) == version.map(|n| n.to_string()).as_ref()
            {
                let cause = "it has the patch's version, so the later mounted of the two will win";
                report.warnings.push(Error::invalid(cause).in_file(base.name()));
            }
        }
        for text in &self.protected {
            if source.glob(&Glob::new(text)?).next().is_none() {
                let cause = "it protects no file that is there now";
                report.warnings.push(Error::new(ErrorKind::NotFound, cause).in_file(text));
            }
        }
        let compile =
            |globs: &[String]| globs.iter().map(|glob| Glob::new(glob)).collect::<Result<Vec<_>>>();
        let (excluded, shipped) = (compile(&self.excluded)?, compile(&self.shipped)?);
        let is_ruled = |file: &File| {
            // What a pack holds has been chosen, and a patch must turn its base into just that.
            (self.base.is_some() && file.version().is_some() && file.mount.layer() != Layer::Mod)
                || shipped.iter().any(|glob| glob.matches(file.path()))
                || self.is_ruled.as_ref().is_some_and(|is_ruled| is_ruled(file.path()))
        };
        let is_wanted = |file: &File| {
            !own_paths.contains(file.path())
                && !excluded.iter().any(|glob| glob.matches(file.path()))
        };
        let mut screening = Screening::new(self.screen());
        let mut folders = vec![Path::root()];
        while let Some(folder) = folders.pop() {
            let listing = source.listing(&folder);
            // Folders such as `.ssh` and `.Trashes` are often closed to others.
            let listing =
                if Excluded::by_name(&folder).is_some() { listing } else { listing.whole()? };
            if !folder.is_root() && listing.files.iter().any(File::is_cache_tag) {
                report
                    .warnings
                    .push(Excluded { path: folder, reason: ExclusionReason::Cache }.warning());
                continue;
            }
            folders.extend(listing.folders.into_iter().rev());
            for mut file in listing.files.into_iter().filter(is_wanted) {
                if !screening.admits_name(&file, || is_ruled(&file)) {
                    continue;
                }
                if let Some(old) =
                    self.base.as_ref().map_or(Ok(None), |base| base.find(file.path()))?
                {
                    if is_same(&old.stored(), &file.stored())? {
                        continue;
                    }
                    if old.is_cooked() && file.version().is_none() && is_source_of(&file, &old)? {
                        let cause = "the base has it cooked, and this patch would undo that; \
                            build the folder, and make the patch from what that gives";
                        return Err(Error::new(ErrorKind::Refused, cause).in_file(file.path()));
                    }
                    check_wins(&old)?;
                }
                // Asking costs a system call, and only the progress needs to know.
                let size = if self.progress.is_some() { file.stored().size()? } else { 0 };
                if file.mount.layer() == Layer::Mod {
                    file.entry = file.entry.without_version();
                }
                let path = file.path().clone();
                if let Some(content) = screening.content(file, is_ruled)? {
                    report.warnings.extend(path.check_portable().err());
                    report.count(Ok(size));
                    transaction.steps.push(Step { path, action: Action::Put(content) });
                }
            }
            for deletion in listing.deletions.iter().filter(|_| self.base.is_none()) {
                report.deletions += 1;
                transaction.put_deletion(deletion.path());
                let mut fields = deletion.fields()?;
                fields.retain(|key, _| !is_reserved(key));
                fields.extend(self.author.clone().map(|author| ("author".into(), author)));
                fields.extend(
                    version.or(deletion.version()).map(|n| (VERSION.into(), n.to_string())),
                );
                fields.iter().for_each(|(key, value)| {
                    _ = transaction.set_field(deletion.path(), key, value)
                });
            }
        }
        for old in self.base.iter().flat_map(Tree::files) {
            let old = old?;
            // A base that is a folder has files that never shipped, and whose names must not.
            let has_shipped = is_ruled(&old) || Excluded::by_name(old.path()).is_none();
            if has_shipped && is_wanted(&old) && source.find(old.path())?.is_none() {
                check_wins(&old)?;
                report.deletions += 1;
                transaction.put_deletion(old.path());
            }
        }
        report.warnings.extend(screening.into_warnings());
        Ok((transaction, report))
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

/// Where the source's folders show this file, if they hold it.
fn paths_in(source: &Tree, file: &OsPath) -> Vec<Path> {
    let path_in = |mount: Mount| {
        let folder = fs::canonicalize(file.parent()?).ok()?;
        let root = fs::canonicalize(mount.library().location()?).ok()?;
        let inside = folder.strip_prefix(root).ok()?.join(file.file_name()?);
        mount.prefix().join(inside.to_str()?).ok()
    };
    source.mounts().into_iter().filter_map(path_in).collect()
}

fn digest(file: &File) -> Result<[u8; 32]> {
    let Some(digest) = file.digest() else {
        let mut hasher = blake3::Hasher::new();
        hasher
            .update_reader(file.open()?)
            .map_err(|cause| Error::from(cause).in_file(file.path()))?;
        return Ok(hasher.finalize().into());
    };
    Ok(digest)
}

fn is_source_of(file: &File, cooked: &File) -> Result<bool> {
    Ok(file.mount.layer() != Layer::Mod && digest(file)? == digest(cooked)?)
}

fn is_same(old: &File, new: &File) -> Result<bool> {
    Ok(old.path().as_str() == new.path().as_str()
        && old.size()? == new.size()?
        && digest(old)? == digest(new)?
        && old.fields()?.get(COOKED) == new.fields()?.get(COOKED))
}

impl fmt::Debug for Packer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Packer").field("version", &self.version).finish_non_exhaustive()
    }
}
