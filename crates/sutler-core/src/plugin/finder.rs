//! Finds the file that a name or a reference means. Each path that it tries becomes an input of
//! the load, so that a file which appears there later reloads the asset.

use sutler_vfs::{File, Path, Tree};

use super::cooking::FOLDER_VARIANT;
use super::search;
use super::usage::Usage;
use crate::cache::Fingerprint;
use crate::error::{ErrorKind, Result};

pub(super) struct Finder<'a> {
    tree: &'a Tree,
    usage: &'a mut Usage,
    path_flag: &'a str,
}

impl<'a> Finder<'a> {
    pub(super) fn new(tree: &'a Tree, usage: &'a mut Usage, path_flag: &'a str) -> Self {
        Self { tree, usage, path_flag }
    }

    /// The file that a reference means, and whether that is a guess.
    pub(super) fn resolve(
        &mut self,
        referrers: &[&Path],
        other_folders: &[Path],
        reference: &str,
    ) -> Result<(Path, bool)> {
        let own_folders = search::folders_of_references(referrers, self.path_flag);
        let folders = [&own_folders, other_folders].concat();
        let exact = self.first_file(&search::candidates_in(&folders, reference))?;
        let (file, is_guess) = if let Some(file) = exact {
            (file, false)
        } else if let Some(file) = self.guess(reference, &own_folders, &folders)? {
            (file, true)
        } else {
            // Fails, and names the likeliest path.
            let beside = referrers[0].parent().unwrap_or_default().join(reference)?;
            (self.file_at(beside.as_str())?, false)
        };
        self.usage.probe(file.path(), Fingerprint::PRESENT);
        Ok((file.into_parts().0, is_guess))
    }

    /// The file of a name from the root: as it is or, failing that, in the `Path` flag's folders.
    pub(super) fn find(&mut self, name: &str) -> Result<File> {
        if !self.path_flag.is_empty()
            && let Some(file) =
                self.first_file(&search::candidates_for_name(&Path::new(name)?, self.path_flag))?
        {
            return Ok(file);
        }
        self.file_at(name)
    }

    pub(super) fn file_at(&mut self, name: &str) -> Result<File> {
        let found = self.tree.file(name);
        if let Err(error) = &found
            && let Ok(path) = Path::new(name)
        {
            let is_absent = error.kind() == ErrorKind::NotFound;
            let fingerprint = if is_absent { Fingerprint::ABSENT } else { Fingerprint::UNREADABLE };
            self.usage.probe(&path, fingerprint);
        }
        found
    }

    fn first_file(&mut self, candidates: &[Path]) -> Result<Option<File>> {
        for path in candidates {
            match self.file_at(path.as_str()) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                found => return found.map(Some),
            }
        }
        Ok(None)
    }

    /// The file in `folders` with a reference's last name, unless the folder that it names from one
    /// of `starts` is there. Then its file is missing, and a namesake is some other file.
    fn guess(
        &mut self,
        reference: &str,
        folders: &[Path],
        starts: &[Path],
    ) -> Result<Option<File>> {
        let Some((folder, name)) = reference.rsplit_once(['/', '\\']) else { return Ok(None) };
        let Some(file) = self.first_file(&search::candidates_in(folders, name))? else {
            return Ok(None);
        };
        // `file:///a.png` and Blender's `//a.png` name no folder.
        if folder.trim_matches(['/', '\\']).is_empty() {
            return Ok(Some(file));
        }
        for named in search::candidates_in(starts, folder) {
            if self.had_folder_when_built(&named)? {
                return Ok(None);
            }
            let fingerprint = Fingerprint::of_folder(self.tree, &named);
            self.usage.probe(&named, fingerprint);
            if fingerprint == Fingerprint::FOLDER {
                return Ok(None);
            }
        }
        Ok(Some(file))
    }

    /// A folder may ship no file, or only in another pack. So a build notes those that ruled out a
    /// guess on the file that has the reference.
    fn had_folder_when_built(&self, folder: &Path) -> Result<bool> {
        let Some(source) = self.usage.source() else { return Ok(false) };
        let Some(file) = self.tree.find(source)? else { return Ok(false) };
        let names = file.variants()?;
        let mut folders = names.iter().filter_map(|name| name.strip_prefix(FOLDER_VARIANT));
        Ok(folders.any(|own| file.mount().prefix().join(own).is_ok_and(|own| own == *folder)))
    }
}
