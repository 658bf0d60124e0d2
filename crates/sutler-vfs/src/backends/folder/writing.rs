//! Changes a folder's files, each in one step.
//!
//! All that can be foreseen to fail comes first: the steps are checked, and the new content is
//! written and synced out of sight. Only moves and removals follow.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path as OsPath, PathBuf};

use super::Folder;
use super::listing::Listing;
use crate::hash::HashSet;

use crate::disk::staging::{Fault, StagingFolder, check_name, move_over};
use crate::disk::{retry_if_in_use, sync_directory};
use crate::library::transaction::{Action, Step};
use crate::{Error, InFile, Library, Path, Result};

pub(super) fn apply(folder: &Folder, steps: &[Step]) -> Result<()> {
    let unwritable = |cause| Error::io(format!("cannot write in {}: {cause}", folder.name));
    let mut staging = StagingFolder::new(&folder.root).map_err(unwritable)?;
    dry_run(folder, steps)?;
    for Step { path, action } in steps {
        folder.check_writable(path)?;
        if let Action::RenameTo(to) = action {
            folder.check_writable(to)?;
        }
    }
    let mut stage = |step: &Step| {
        let Action::Put(content) = &step.action else { return Ok(None) };
        staging.write(content.open()?, true).map(Some).map_err(|fault| match fault {
            Fault::Reading(error) => error.in_file(&step.path),
            Fault::Writing(cause) => unwritable(cause).in_file(&step.path),
        })
    };
    let staged = steps.iter().map(&mut stage).collect::<Result<Vec<_>>>()?;

    let mut mover = Mover { folder, files: BTreeMap::new(), made: BTreeMap::new() };
    let mut touched = BTreeSet::new();
    let outcome = steps.iter().zip(staged).try_for_each(|(step, staged)| {
        let changed = mover.take(step, staged).in_file(&step.path)?;
        let directories = changed.iter().flat_map(|file| file.ancestors().skip(1));
        touched.extend(directories.filter(|up| up.starts_with(&folder.root)).map(OsPath::to_owned));
        Ok(())
    });
    // The changes are made by now, and a failure here cannot take them back.
    for directory in &touched {
        _ = sync_directory(directory);
    }
    let changed = mover.files.keys().map(|path| path.parent().unwrap_or_default());
    for parent in changed.collect::<BTreeSet<_>>() {
        _ = folder.visit(&parent.folded(), true, |_| Ok(()));
    }
    outcome
}

/// Goes through the steps without making them, and brings the listings up to date.
fn dry_run(folder: &Folder, steps: &[Step]) -> Result<()> {
    let mut exists: BTreeMap<&Path, bool> = BTreeMap::new();
    let (mut fresh, mut new_folders) = (HashSet::default(), HashSet::default());
    let mut is_file = |path: &Path, exists: &BTreeMap<&Path, bool>| {
        if fresh.insert(path.parent()) {
            folder.refresh(path);
        }
        let on_disk = || folder.find(path).map(|entry| entry.is_some());
        exists.get(path).map_or_else(on_disk, |&exists| Ok(exists))
    };
    for Step { path, action } in steps {
        if !is_file(path, &exists)? && !matches!(action, Action::Put(_)) {
            return Err(Error::missing_from(&folder.name).in_file(path));
        }
        exists.insert(path, false);
        let new = match action {
            Action::Put(_) => path,
            Action::RenameTo(to) => to,
            _ => continue,
        };
        check_name(new)?;
        is_file(new, &exists)?;
        let is_folder = folder.visit(&new.folded(), false, |_| Ok(()))?.is_some();
        if is_folder || new_folders.contains(new) {
            return Err(Error::file_and_folder(new));
        }
        for outer in new.folders() {
            if is_file(&outer, &exists)? {
                return Err(Error::file_and_folder(&outer));
            }
            new_folders.insert(outer);
        }
        exists.insert(new, true);
    }
    Ok(())
}

/// Makes the steps, and remembers them so that no directory is listed again after each.
struct Mover<'a> {
    folder: &'a Folder,
    /// Where each file that has been touched is now.
    files: BTreeMap<Path, Option<PathBuf>>,
    made: BTreeMap<Path, PathBuf>,
}

impl Mover<'_> {
    /// Returns the files on disk that it changed.
    fn take(&mut self, step: &Step, staged: Option<PathBuf>) -> Result<Vec<PathBuf>> {
        let old = self.file(&step.path)?;
        self.files.insert(step.path.clone(), None);
        let missing = || Error::missing_from(&self.folder.name);
        let (from, to, replaced) = match (&step.action, staged) {
            (_, Some(staged)) => (staged, &step.path, old),
            (Action::RenameTo(to), _) => (old.ok_or_else(missing)?, to, self.file(to)?),
            _ => {
                let old = old.ok_or_else(missing)?;
                retry_if_in_use(|| fs::remove_file(&old))?;
                return Ok(vec![old]);
            }
        };
        // A file that is replaced keeps its spelling, or the disk might come to hold both.
        let target = match replaced {
            Some(replaced) => replaced,
            None => self.directory(&to.parent().unwrap_or_default())?.join(to.name()),
        };
        if let (Action::Put(_), Ok(metadata)) = (&step.action, fs::metadata(&target)) {
            fs::set_permissions(&from, metadata.permissions())?;
        }
        move_over(&from, &target)?;
        self.files.insert(to.clone(), Some(target.clone()));
        Ok(vec![from, target])
    }

    fn file(&self, path: &Path) -> Result<Option<PathBuf>> {
        let listed = || self.folder.look_up(path, Listing::real_path);
        self.files.get(path).cloned().map_or_else(listed, Ok)
    }

    /// The directory on disk for a folder of any spelling, made if there is none.
    fn directory(&mut self, folder: &Path) -> Result<PathBuf> {
        let mut real = self.folder.root.clone();
        let mut way: Vec<_> = [folder.clone()].into_iter().chain(folder.folders()).collect();
        while let Some(step) = way.pop().filter(|step| !step.is_root()) {
            let listed = self.folder.visit(&step.folded(), false, |at| Ok(at.first_directory()))?;
            real = match self.made.get(&step).cloned().or(listed.flatten()) {
                Some(known) => known,
                None => {
                    real.push(step.name());
                    fs::create_dir_all(&real)?;
                    self.made.entry(step).or_insert(real).clone()
                }
            };
        }
        Ok(real)
    }
}
