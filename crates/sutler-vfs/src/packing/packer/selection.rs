//! Chooses the files and deletions that a pack or a patch gets.

use std::fs;
use std::path::Path as OsPath;

use super::Packer;
use super::pack_filter::PackFilter;
use crate::library::cooked::COOKED;
use crate::library::is_reserved;
use crate::store::VERSION;
use crate::{
    Action, Error, ErrorKind, Excluded, ExclusionReason, File, Glob, Layer, Mount, Path, Report,
    Result, Step, Transaction, Tree,
};

pub(super) struct Selection<'a> {
    source: &'a Tree,
    rules: Rules<'a>,
    pack_filter: PackFilter,
    transaction: Transaction,
    report: Report,
}

struct Rules<'a> {
    packer: &'a Packer<'a>,
    /// Where the source shows the output and the base.
    own_paths: Vec<Path>,
    excluded: Vec<Glob>,
    shipped: Vec<Glob>,
}

impl Rules<'_> {
    fn is_wanted(&self, file: &File) -> bool {
        !self.own_paths.contains(file.path())
            && !self.excluded.iter().any(|glob| glob.matches(file.path()))
    }

    /// Whether it ships even if it looks as if it should not.
    fn is_allowed(&self, file: &File) -> bool {
        // What a pack holds has been chosen, and a patch must turn its base into just that.
        (self.packer.base.is_some() && file.version().is_some() && file.mount.layer() != Layer::Mod)
            || self.shipped.iter().any(|glob| glob.matches(file.path()))
            || self.packer.is_allowed.as_ref().is_some_and(|test| test(file.path()))
    }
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
                report.warnings.push(Error::new(ErrorKind::NotFound, cause).in_file(text));
            }
        }
        let compile =
            |globs: &[String]| globs.iter().map(|glob| Glob::new(glob)).collect::<Result<_>>();
        let (excluded, shipped) = (compile(&packer.excluded)?, compile(&packer.shipped)?);
        let rules = Rules { packer, own_paths, excluded, shipped };
        Ok(Self {
            source,
            rules,
            pack_filter: PackFilter::new(packer.filter()),
            transaction,
            report,
        })
    }

    pub(super) fn run(mut self) -> Result<(Transaction, Report)> {
        let base = self.rules.packer.base.as_ref();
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
        self.report.warnings.extend(self.pack_filter.into_warnings());
        Ok((self.transaction, self.report))
    }

    fn add_file(&mut self, mut file: File) -> Result<()> {
        let rules = &self.rules;
        if !rules.is_wanted(&file)
            || !self.pack_filter.allows_name(&file, || rules.is_allowed(&file))
        {
            return Ok(());
        }
        if let Some(base) = &rules.packer.base
            && let Some(old) = base.find(file.path())?
        {
            if is_same(&old.stored(), &file.stored())? {
                return Ok(());
            }
            if old.is_cooked() && file.version().is_none() && is_source_of(&file, &old)? {
                let cause = "the base has it cooked, and this patch would undo that; \
                             build the folder, and make the patch from what that gives";
                return Err(Error::new(ErrorKind::Refused, cause).in_file(file.path()));
            }
            self.check_wins_over(&old)?;
        }
        // Asking costs a system call, and only the progress needs to know.
        let size = if rules.packer.progress.is_some() { file.stored().size()? } else { 0 };
        if file.mount.layer() == Layer::Mod {
            file.entry = file.entry.without_version();
        }
        let path = file.path().clone();
        if let Some(content) = self.pack_filter.content(file, |file| rules.is_allowed(file))? {
            self.report.warnings.extend(path.check_portable().err());
            self.report.count(Ok(size));
            self.transaction.steps.push(Step { path, action: Action::Put(content) });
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
        // A base that is a folder has files that never shipped, and whose names must not.
        let has_shipped = self.rules.is_allowed(old) || Excluded::by_name(old.path()).is_none();
        if has_shipped && self.rules.is_wanted(old) && self.source.find(old.path())?.is_none() {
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
