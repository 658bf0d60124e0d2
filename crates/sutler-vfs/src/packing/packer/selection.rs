//! Chooses the files and deletions that a pack or a patch gets.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path as OsPath;

use super::Packer;
use crate::library::cooked::COOKED;
use crate::library::is_reserved;
use crate::library::shared::shared_path;
use crate::library::transaction::read_piece;
use crate::packing::filter::{Excluded, ExclusionReason, ShipFilter};
use crate::store::VERSION;
use crate::{
    Action, Content, Error, File, Glob, InFile, Layer, Mount, Path, Report, Result, Step,
    Transaction, Tree,
};

/// A file of up to this size is kept in memory once it has been searched, as opening it again
/// would be much of the cost of packing it.
const SMALL_FILE: u64 = 16 << 10;
/// The most that is kept so.
const MAX_KEPT: u64 = 64 << 20;
/// Some tools make a link of every file.
const MAX_LINKS_NAMED: usize = 20;

pub(super) struct Selection<'a> {
    packer: &'a Packer<'a>,
    source: &'a Tree,
    /// Where the source shows the output and the base.
    own_paths: Vec<Path>,
    excluded: Vec<Glob>,
    shipped: Vec<Glob>,
    filter: ShipFilter,
    kept_bytes: u64,
    /// The files, folders and links that have been warned of.
    warned: BTreeSet<Path>,
    links: usize,
    /// The hashes of the shared files that it has added.
    shared: BTreeSet<String>,
    /// The warnings of what was left out or linked in, which come after the report's others.
    filtered: Vec<Error>,
    transaction: Transaction,
    report: Report,
}

impl<'a> Selection<'a> {
    pub(super) fn new(
        packer: &'a Packer<'a>,
        source: &'a Tree,
        transaction: Transaction,
        output: &OsPath,
    ) -> Result<Self> {
        let (mut report, mut own_paths) = (Report::default(), paths_in(source, output));
        let version = transaction.version.map(|number| number.to_string());
        for base in packer.base.iter().flat_map(Tree::mounts) {
            let Some(location) = base.location() else { continue };
            own_paths.extend(paths_in(source, location));
            if version.is_some() && base.configuration().get(VERSION) == version.as_ref() {
                let cause = "it has the patch's version, so the later mounted of the two will win";
                report.warnings.push(Error::invalid(cause).in_file(base.name()));
            }
        }
        for text in &packer.protected {
            if source.glob(&Glob::new(text)?).next().is_none() {
                let cause = "it protects no file that is there now";
                report.warnings.push(Error::not_found(cause).in_file(text));
            }
        }
        let compile =
            |globs: &[String]| globs.iter().map(|glob| Glob::new(glob)).collect::<Result<_>>();
        Ok(Self {
            packer,
            source,
            own_paths,
            excluded: compile(&packer.excluded)?,
            shipped: compile(&packer.shipped)?,
            filter: packer.filter(),
            kept_bytes: 0,
            warned: BTreeSet::new(),
            links: 0,
            shared: BTreeSet::new(),
            filtered: Vec::new(),
            transaction,
            report,
        })
    }

    pub(super) fn run(mut self) -> Result<(Transaction, Report)> {
        let base = self.packer.base.as_ref();
        let mut folders = vec![Path::root()];
        while let Some(folder) = folders.pop() {
            let mut listing = self.source.listing(&folder);
            // Folders such as `.ssh` and `.Trashes` are often closed to others.
            if Excluded::by_name(&folder).is_none() {
                listing = listing.whole()?;
            }
            if !folder.is_root() && listing.files.iter().any(File::is_cache_tag) {
                let cache = Excluded { path: folder, reason: ExclusionReason::Cache };
                self.report.warnings.push(cache.warning());
                continue;
            }
            folders.extend(listing.folders.into_iter().rev());
            for file in listing.files {
                self.add_file(file)?;
            }
            for deletion in listing.deletions.iter().filter(|_| base.is_none()) {
                self.copy_deletion(deletion)?;
            }
        }
        for old in base.into_iter().flat_map(Tree::files) {
            self.delete_if_gone(&old?)?;
        }
        self.report.warnings.append(&mut self.filtered);
        if let more @ 1.. = self.links.saturating_sub(MAX_LINKS_NAMED) {
            let cause = format!("{more} more links bring in files from outside the folder");
            self.report.warnings.push(Error::bad_descriptor(cause));
        }
        Ok((self.transaction, self.report))
    }

    fn add_file(&mut self, file: File) -> Result<()> {
        if !self.is_wanted(&file) {
            return Ok(());
        }
        if let Some(excluded) = Excluded::by_path_or_link(&file).filter(|_| !self.is_allowed(&file))
        {
            self.leave_out(&excluded);
            return Ok(());
        }
        if let Some(base) = &self.packer.base
            && let Some(old) = base.find(file.path())?
        {
            if is_same(&old.stored(), &file.stored())? {
                return Ok(());
            }
            if old.is_cooked() && file.version().is_none() && is_source_of(&file, &old)? {
                let cause = "the base has it cooked, and this patch would undo that; \
                             build the folder, and make the patch from what that gives";
                return Err(Error::refused(cause).in_file(file.path()));
            }
            self.check_wins_over(&old)?;
        }
        if !self.put(file.path().clone(), file.clone())? {
            return Ok(());
        }
        // A link leads only into its own library, so a patch repeats those that its base has.
        for hash in file.links()? {
            if self.shared.insert(hash.clone()) {
                let missing = || Error::damaged("its library lacks a shared file that it links to");
                let shared = file.linked(&hash)?.ok_or_else(missing).in_file(file.path())?;
                self.put(shared_path(&hash)?, shared)?;
            }
        }
        Ok(())
    }

    /// Returns false if its content keeps it from shipping.
    fn put(&mut self, path: Path, mut file: File) -> Result<bool> {
        // Asking costs a system call, and only the progress needs to know.
        let size = if self.packer.progress.is_some() { file.stored().size()? } else { 0 };
        if file.mount.layer() == Layer::Mod {
            file.entry = file.entry.without_version();
        }
        let Some(content) = self.content(file)? else { return Ok(false) };
        self.report.warnings.extend(path.check_portable().err());
        self.report.count(Ok(size));
        self.transaction.steps.push(Step { path, action: Action::Put(content) });
        Ok(true)
    }

    /// A shared file only comes with those that link to it. Nor is one deleted, as another pack of
    /// the same install may need it.
    fn is_wanted(&self, file: &File) -> bool {
        !file.is_shared()
            && !self.own_paths.contains(file.path())
            && !self.excluded.iter().any(|glob| glob.matches(file.path()))
    }

    /// Whether it ships even if it looks as if it should not.
    fn is_allowed(&self, file: &File) -> bool {
        // What a pack holds has been chosen, and a patch must turn its base into just that.
        (self.packer.base.is_some() && file.version().is_some() && file.mount.layer() != Layer::Mod)
            || self.shipped.iter().any(|glob| glob.matches(file.path()))
            || self.packer.is_allowed.as_ref().is_some_and(|test| test(file.path()))
    }

    /// What to store for a file, unless its content keeps it from shipping.
    fn content(&mut self, file: File) -> Result<Option<Content>> {
        let mut stream = file.stored().open()?;
        let (size, mut kept) = (stream.size(), None);
        let excluded = if size <= SMALL_FILE && self.kept_bytes + size <= MAX_KEPT {
            let bytes = kept.insert(vec![0; size as usize]);
            read_piece(&mut stream, bytes, true).in_file(file.path())?;
            self.kept_bytes += size;
            self.filter.by_content(file.path(), &bytes[..])?
        } else {
            self.filter.by_content(file.path(), stream)?
        };
        if let Some(excluded) =
            excluded.filter(|it| !it.can_be_allowed() || !self.is_allowed(&file))
        {
            self.leave_out(&excluded);
            return Ok(None);
        }
        if let Some((link, target)) = file.outward_link().filter(|_| !self.is_allowed(&file))
            && self.warned.insert(link.clone())
        {
            self.links += 1;
            if self.links <= MAX_LINKS_NAMED {
                let target = target.display();
                let cause = format!("this link brings in \"{target}\", from outside the folder");
                self.filtered.push(Error::bad_descriptor(cause).in_file(link));
            }
        }
        Ok(Some(match kept {
            Some(bytes) => Content::Loaded(file, bytes.into()),
            None => Content::Copy(file),
        }))
    }

    fn leave_out(&mut self, excluded: &Excluded) {
        if self.warned.insert(excluded.path.clone()) {
            self.filtered.push(excluded.warning());
        }
    }

    fn copy_deletion(&mut self, deletion: &File) -> Result<()> {
        self.report.deletions += 1;
        self.transaction.put_deletion(deletion.path());
        let mut fields = deletion.fields()?;
        fields.retain(|key, _| !is_reserved(key));
        fields.extend(self.transaction.author.clone().map(|author| ("author".into(), author)));
        let version = self.transaction.version.or(deletion.version());
        fields.extend(version.map(|number| (VERSION.into(), number.to_string())));
        for (key, value) in &fields {
            self.transaction.set_field(deletion.path(), key, value);
        }
        Ok(())
    }

    fn delete_if_gone(&mut self, old: &File) -> Result<()> {
        // A base that is a folder has files that never shipped, and whose names must not.
        let has_shipped = self.is_allowed(old) || Excluded::by_name(old.path()).is_none();
        if has_shipped && self.is_wanted(old) && self.source.find(old.path())?.is_none() {
            self.check_wins_over(old)?;
            self.report.deletions += 1;
            self.transaction.put_deletion(old.path());
        }
        Ok(())
    }

    fn check_wins_over(&self, old: &File) -> Result<()> {
        if let Some((theirs, ours)) = old.version().zip(self.transaction.version)
            && theirs > ours
        {
            let cause = format!("the base has it at version {theirs}, which {ours} would lose to");
            return Err(Error::invalid(cause).in_file(old.path()));
        }
        Ok(())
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
    if let Some(digest) = file.digest() {
        return Ok(digest);
    }
    Ok(blake3::Hasher::new().update_reader(file.open()?).in_file(file.path())?.finalize().into())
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
