//! How a loader looks for files. Each one that it looks for becomes an input of its asset.

use sutler_vfs::{File, Path};

use super::Context;
use crate::cache::Fingerprint;
use crate::cache::descriptor::{PATH_FLAG, file_ends};
use crate::error::{Error, ErrorKind, Result};
use crate::plugin::finder::Finder;
use crate::plugin::search;

impl<'a> Context<'a> {
    /// Whether [`Self::locate`] would find a file.
    pub fn exists(&mut self, name: impl AsRef<str>) -> bool {
        self.locate(name).err().is_none_or(|error| error.kind() == ErrorKind::Ambiguous)
    }

    /// The file of a name from the root: as it is or, failing that, in the `Path` flag's folders.
    pub fn locate(&mut self, name: impl AsRef<str>) -> Result<Path> {
        let (path, _) = self.finder().find(name.as_ref())?.into_parts();
        self.usage.probe(&path, Fingerprint::PRESENT);
        if !self.body().contains(name.as_ref()) {
            self.usage.details.warnings.extend(search::wrong_case(name.as_ref(), &path));
        }
        Ok(path)
    }

    /// Has the asset load again whenever the file that its body names changes, without reading it.
    pub fn watch_file(&mut self) {
        if let Some((file, _)) = self.file_and_part() {
            self.watch(file.path(), true);
        }
    }

    /// The file at a path, which becomes an input: by its content, or only by being there.
    pub(crate) fn watch(&mut self, path: &Path, is_by_content: bool) -> Option<File> {
        let file = self.finder().file_at(path.as_str()).ok()?;
        let fingerprint = is_by_content
            .then(|| Fingerprint::of_digest(&file).unwrap_or_else(|| Fingerprint::stamp(&file)));
        self.usage.probe(path, fingerprint.unwrap_or(Fingerprint::PRESENT));
        Some(file)
    }

    /// The file that the body names, and the rest of the body: a part or a size.
    pub(crate) fn file_and_part(&mut self) -> Option<(File, &'a str)> {
        let body = self.body();
        file_ends(body).find_map(|end| Some((self.finder().find(&body[..end]).ok()?, &body[end..])))
    }

    /// The file that a reference in this asset's file means. It looks in the `Path` flag's
    /// folders, then beside the file.
    ///
    /// Exporters write paths of the artist's machine. So if the folder that the reference names is
    /// not there either, it looks in the same folders for the last name alone, and
    /// [warns](Self::warn) of a [guess](ErrorKind::GuessedReference).
    pub fn resolve(&mut self, reference: &str) -> Result<Path> {
        let referrer = match self.usage.source() {
            Some(path) => path.clone(),
            None => Path::new(self.body())?,
        };
        self.resolve_from(&referrer, reference)
    }

    /// [Resolves](Self::resolve) a reference that is in another file, such as an OBJ's MTL.
    pub fn resolve_from(&mut self, referrer: &Path, reference: &str) -> Result<Path> {
        self.resolve_among(&[referrer], &[], reference)
    }

    /// [Resolves](Self::resolve) a reference for a format whose exporters disagree on where paths start.
    /// It tries the folders of all the `referrers`, and then `other_folders`, before it guesses.
    /// The first referrer is the file that has the reference, and there must be one.
    pub fn resolve_among(
        &mut self,
        referrers: &[&Path],
        other_folders: &[Path],
        reference: &str,
    ) -> Result<Path> {
        let reference = reference.trim_ascii();
        let (path, is_guess) = self.finder().resolve(referrers, other_folders, reference)?;
        if is_guess {
            self.warn_of_guess(referrers[0], reference, &path);
        }
        self.usage.details.warnings.extend(search::wrong_case(reference, &path));
        Ok(path)
    }

    /// [Warns](Self::warn) that the loader took `found` for a reference in `referrer` which does not lead
    /// to it, and says what to write there instead.
    pub fn warn_of_guess(&mut self, referrer: &Path, reference: &str, found: &Path) {
        let cause = format!("refers to \"{reference}\", which is not there, and takes \"{found}\"");
        let remedy = format!(
            "if that is the file, write \"{}\" in \"{referrer}\"",
            search::reference_to(found, referrer)
        );
        self.warn(Error::new(ErrorKind::GuessedReference, cause).with_remedy(remedy));
    }

    pub(super) fn finder(&mut self) -> Finder<'_> {
        let path_flag = self.flag(PATH_FLAG).unwrap_or_default();
        Finder::new(&self.env.tree, &mut self.usage, path_flag)
    }
}
