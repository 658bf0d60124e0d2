//! Chooses the files and deletions that a pack or a patch gets.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path as OsPath;

use super::examiner::{Examiner, Verdict};
use super::{FILES_IN_A_BATCH, Packer};
use crate::library::is_reserved;
use crate::library::shared::shared_path;
use crate::packing::filter::{Excluded, ExclusionReason};
use crate::store::VERSION;
use crate::{
    Action, Error, File, Glob, InFile, Mount, Path, Report, Result, Step, Transaction, Tree,
    parallel,
};

/// Some tools make a link of every file.
const MAX_LINKS_NAMED: usize = 20;

pub(super) struct Selection<'a> {
    packer: &'a Packer<'a>,
    source: &'a Tree,
    examiner: Examiner<'a>,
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
        if let Some(location) = packer.previous.as_ref().and_then(crate::Library::location) {
            own_paths.extend(paths_in(source, location));
        }
        for text in &packer.protected {
            if source.glob(&Glob::new(text)?).next().is_none() {
                let cause = "it protects no file that is there now";
                report.warnings.push(Error::not_found(cause).in_file(text));
            }
        }
        Ok(Self {
            packer,
            source,
            examiner: Examiner::new(packer, own_paths, transaction.version)?,
            warned: BTreeSet::new(),
            links: 0,
            shared: BTreeSet::new(),
            filtered: Vec::new(),
            transaction,
            report,
        })
    }

    pub(super) fn run(mut self) -> Result<(Transaction, Report)> {
        let (batches, examiner) = (self.list_files()?, &self.examiner);
        let examine = |files: Vec<File>| -> Result<Vec<_>> {
            files.into_iter().map(|file| examiner.examine(file)).collect()
        };
        let verdicts = parallel::try_map(self.packer.options.thread_count(), batches, examine)?;
        self.transaction.steps.reserve(verdicts.iter().map(Vec::len).sum());
        for verdict in verdicts.into_iter().flatten() {
            self.follow(verdict)?;
        }
        for old in self.packer.base.iter().flat_map(Tree::files) {
            self.delete_if_gone(&old?)?;
        }
        self.report.warnings.append(&mut self.filtered);
        if let more @ 1.. = self.links.saturating_sub(MAX_LINKS_NAMED) {
            let cause = format!("{more} more links bring in files from outside the folder");
            self.report.warnings.push(Error::bad_descriptor(cause));
        }
        Ok((self.transaction, self.report))
    }

    /// The source's files in batches, each folder's before those of the folders in it. It copies the
    /// deletions among them.
    fn list_files(&mut self) -> Result<Vec<Vec<File>>> {
        let (mut batches, mut folders) = (Vec::<Vec<File>>::new(), vec![Path::root()]);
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
                match batches.last_mut() {
                    Some(batch) if batch.len() < FILES_IN_A_BATCH => batch.push(file),
                    _ => batches.push(vec![file]),
                }
            }
            if self.packer.base.is_none() {
                listing.deletions.iter().try_for_each(|deletion| self.copy_deletion(deletion))?;
            }
        }
        Ok(batches)
    }

    fn follow(&mut self, verdict: Verdict) -> Result<()> {
        let shipped = match verdict {
            Verdict::Ships(shipped) => shipped,
            Verdict::Skipped => return Ok(()),
            Verdict::LeftOut(excluded) => {
                if self.warned.insert(excluded.path.clone()) {
                    self.filtered.push(excluded.warning());
                }
                return Ok(());
            }
        };
        if let Some((link, target)) = shipped.outward_link
            && self.warned.insert(link.clone())
        {
            self.links += 1;
            if self.links <= MAX_LINKS_NAMED {
                let target = target.display();
                let cause = format!("this link brings in \"{target}\", from outside the folder");
                self.filtered.push(Error::bad_descriptor(cause).in_file(link));
            }
        }
        self.report.warnings.extend(shipped.path.check_portable().err());
        self.report.count(Ok(shipped.size));
        let action = Action::Put(shipped.content);
        self.transaction.steps.push(Step { path: shipped.path, action });
        shipped.linking.map_or(Ok(()), |file| self.add_shared_files(&file))
    }

    /// A link leads only into its own library, so a patch repeats those that its base has.
    fn add_shared_files(&mut self, file: &File) -> Result<()> {
        for hash in file.links()? {
            if self.shared.insert(hash.clone()) {
                let missing = || Error::damaged("its library lacks a shared file that it links to");
                let shared = file.linked(&hash)?.ok_or_else(missing).in_file(file.path())?;
                let verdict = self.examiner.examine_content(shared_path(&hash)?, shared, None)?;
                self.follow(verdict)?;
            }
        }
        Ok(())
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
        let examiner = &self.examiner;
        // A base that is a folder has files that never shipped, and whose names must not.
        let has_shipped = examiner.is_allowed(old) || Excluded::by_name(old.path()).is_none();
        if has_shipped && examiner.is_wanted(old) && self.source.find(old.path())?.is_none() {
            examiner.check_wins_over(old)?;
            self.report.deletions += 1;
            self.transaction.put_deletion(old.path());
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
