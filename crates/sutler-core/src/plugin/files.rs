//! How a loader finds and reads files. Each one that it looks for becomes an input of its asset.

use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;
use std::time::Duration;

use sutler_vfs::{self as vfs, Buffer, Demand, File, Path};

use super::search;
use crate::cache::Fingerprint;
use crate::cache::descriptor::{PATH_FLAG, file_ends};
use crate::error::{Error, ErrorKind, Result};
use crate::plugin::Context;
use crate::plugin::cooking::FOLDER_VARIANT;
use crate::sync::Instant;

/// The files that were pending in a load's earlier runs, with the content of those since read.
/// It is kept from run to run, so a library need deliver a file only once.
pub(crate) type SlowFiles = Vec<(Path, Option<Buffer>)>;

/// How often one load waits for one file. Files that push each other out of a cache never stop.
const MAX_WAITS: usize = 64;

impl<'a> Context<'a> {
    /// Reads the file that the body names.
    pub fn read(&mut self) -> Result<Buffer> {
        if self.content.is_none() {
            self.content = Some(self.read_file(self.body())?);
        }
        Ok(self.content.clone().unwrap_or_default())
    }

    /// Reads any file, [located](Self::locate) from the root.
    pub fn read_file(&mut self, name: impl AsRef<str>) -> Result<Buffer> {
        let file = self.find(name.as_ref())?;
        if !file.is_cooked() {
            return self.read_found(file);
        }
        // What is remembered of a slow file may be one of its variants.
        self.read_afresh(file)
    }

    pub(crate) fn read_found(&mut self, file: File) -> Result<Buffer> {
        let slow = self.slow_files.iter().position(|(slow, _)| slow == file.path());
        if let Some(content) = slow.and_then(|index| self.slow_files[index].1.clone()) {
            self.usage.files.push((file.clone(), Fingerprint::of_content(&file, &content)));
            self.usage.bytes_taken = self.usage.bytes_taken.saturating_add(content.len());
            return Ok(content);
        }
        let content = self.read_afresh(file)?;
        if let Some(index) = slow {
            self.slow_files[index].1 = Some(content.clone());
        }
        Ok(content)
    }

    fn read_afresh(&mut self, file: File) -> Result<Buffer> {
        let content = self.fetch(file, File::poll_read, |file, content| {
            (Fingerprint::of_content(file, &content), content)
        })?;
        self.usage.bytes_taken = self.usage.bytes_taken.saturating_add(content.len());
        Ok(content)
    }

    /// The file that the body names, ready to be opened as a stream, now or after loading.
    pub fn file(&mut self) -> Result<File> {
        let file = self.find(self.body())?;
        // Opened once here, so that a slow library parks the load instead of blocking a worker.
        let is_watching = self.env.is_watching;
        self.usage.stamps.push((file.clone(), Fingerprint::stamp(&file)));
        self.fetch(file, File::poll_open, |file, stream| {
            (Fingerprint::of_stream(file, stream, is_watching), file.clone())
        })
    }

    /// Whether [`Self::locate`] would find a file.
    pub fn exists(&mut self, name: impl AsRef<str>) -> bool {
        self.locate(name).err().is_none_or(|error| error.kind() == ErrorKind::Ambiguous)
    }

    /// The file of a name from the root: as it is or, failing that, in the `Path` flag's folders.
    pub fn locate(&mut self, name: impl AsRef<str>) -> Result<Path> {
        let (path, _) = self.find(name.as_ref())?.into_parts();
        self.usage.probe(&path, Fingerprint::PRESENT);
        if !self.body().contains(name.as_ref()) {
            self.check_spelling(name.as_ref(), &path);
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
        let file = self.file_at(path.as_str()).ok()?;
        let fingerprint = is_by_content
            .then(|| Fingerprint::of_digest(&file).unwrap_or_else(|| Fingerprint::stamp(&file)));
        self.usage.probe(path, fingerprint.unwrap_or(Fingerprint::PRESENT));
        Some(file)
    }

    /// The file that the body names, and the rest of the body: a part or a size.
    pub(crate) fn file_and_part(&mut self) -> Option<(File, &'a str)> {
        let body = self.body();
        file_ends(body).find_map(|end| Some((self.find(&body[..end]).ok()?, &body[end..])))
    }

    /// The file that a reference in this asset's file means. It looks in the `Path` flag's
    /// folders, then beside the file.
    ///
    /// Exporters write paths of the artist's machine. So if the folder that the reference names is
    /// not there either, it looks in the same places for the last name alone, and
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
        let own_folders = search::folders_of_references(referrers, self.path_flag());
        let folders = [&own_folders, other_folders].concat();
        let file = if let Some(file) = self.first_file(&search::places_in(&folders, reference))? {
            file
        } else if let Some(file) = self.guess(reference, &own_folders, &folders)? {
            self.warn_of_guess(referrers[0], reference, file.path());
            file
        } else {
            // Fails, and names the likeliest place.
            self.file_at(referrers[0].parent().unwrap_or_default().join(reference)?.as_str())?
        };
        self.usage.probe(file.path(), Fingerprint::PRESENT);
        self.check_spelling(reference, file.path());
        Ok(file.path().clone())
    }

    /// The file in `folders` with a reference's last name, unless the folder that it names from one
    /// of `starts` is there. Then its file is missing, and a namesake is some other file.
    fn guess(
        &mut self,
        reference: &str,
        folders: &[Path],
        starts: &[Path],
    ) -> Result<Option<File>> {
        let Some((folder, name)) = search::split_reference(reference) else { return Ok(None) };
        let Some(file) = self.first_file(&search::places_in(folders, name))? else {
            return Ok(None);
        };
        // `file:///a.png` and Blender's `//a.png` name no folder.
        if folder.trim_matches(['/', '\\']).is_empty() {
            return Ok(Some(file));
        }
        for named in search::places_in(starts, folder) {
            if self.had_folder_when_built(&named)? {
                return Ok(None);
            }
            let fingerprint = Fingerprint::of_folder(&self.env.tree, &named);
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
        let Some(file) = self.env.tree.find(source)? else { return Ok(false) };
        let names = file.variants()?;
        let mut folders = names.iter().filter_map(|name| name.strip_prefix(FOLDER_VARIANT));
        Ok(folders.any(|own| file.mount().prefix().join(own).is_ok_and(|own| own == *folder)))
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

    fn path_flag(&self) -> &'a str {
        self.flag(PATH_FLAG).unwrap_or_default()
    }

    fn find(&mut self, name: &str) -> Result<File> {
        if !self.path_flag().is_empty()
            && let Some(file) =
                self.first_file(&search::places_of_name(&Path::new(name)?, self.path_flag()))?
        {
            return Ok(file);
        }
        self.file_at(name)
    }

    fn file_at(&mut self, name: &str) -> Result<File> {
        let found = self.env.tree.file(name);
        if let Err(error) = &found
            && let Ok(path) = Path::new(name)
        {
            let is_absent = error.kind() == vfs::ErrorKind::NotFound;
            self.usage.probe(
                &path,
                if is_absent { Fingerprint::ABSENT } else { Fingerprint::UNREADABLE },
            );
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

    fn fetch<T, R>(
        &mut self,
        file: File,
        poll: fn(&File, &Demand<'_>) -> vfs::Result<Poll<T>>,
        fingerprint: impl FnOnce(&File, T) -> (Fingerprint, R),
    ) -> Result<R> {
        if !self.usage.files.is_empty()
            || !self.usage.dependencies.is_empty()
            || !self.slot.state.get().is_referenced()
        {
            self.host.check()?;
        }
        let host = self.host;
        let waiter = || host.waiter();
        let demand = Demand::new(self.pool(), &waiter);
        let started = self.env.is_timed.load(Relaxed).then(Instant::now);
        let mut answer = poll(&file, &demand);
        self.usage.reading += started.map_or(Duration::ZERO, |started| started.elapsed());
        let mut file = file;
        if answer.as_ref().is_err_and(|error| error.kind() == vfs::ErrorKind::NotFound)
            && !file.is_cooked()
        {
            // Deleted since it was listed; a library under this one may have it.
            self.env.tree.refresh(file.path());
            file = self.file_at(file.path().as_str())?;
            answer = poll(&file, &demand);
        }
        let (fingerprint, result) = match answer {
            Ok(Poll::Ready(content)) => {
                let (fingerprint, result) = fingerprint(&file, content);
                (fingerprint, Ok(result))
            }
            Ok(Poll::Pending)
                if self.slow_files.iter().filter(|(slow, _)| slow == file.path()).count()
                    >= MAX_WAITS =>
            {
                let cause = "its library keeps dropping it before the load is done; give that a larger cache";
                (
                    Fingerprint::UNREADABLE,
                    Err(Error::new(ErrorKind::TooLarge, cause).in_file(file.path())),
                )
            }
            Ok(Poll::Pending) => {
                self.slow_files.push((file.path().clone(), None));
                (Fingerprint::PRESENT, Err(self.host.park()))
            }
            Err(error) => (Fingerprint::UNREADABLE, Err(error)),
        };
        self.usage.files.push((file, fingerprint));
        result
    }
}
