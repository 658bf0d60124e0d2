//! A manager's settings, which follow its tree's mounts and their `sutler.toml` files.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, RwLock};

use sutler_vfs::projects::{Projects, Revision};
use sutler_vfs::{Path, Tree};

use super::documents::Reader;
use super::{Settings, SettingsSchema};
use crate::error::{Error, Result};
use crate::sync::unpoisoned;

pub(crate) struct LiveSettings {
    current: RwLock<Arc<Settings>>,
    /// Whether a file may have changed. They are read again by whoever next needs the rules, as they
    /// are after a mount, so a load just after one has that library's.
    is_stale: AtomicBool,
    /// Held to read the files, and never by the game's own changes, which do no I/O.
    reading: Mutex<(Reader, Revision)>,
    profile: Option<String>,
}

impl LiveSettings {
    pub(crate) fn new(
        tree: &Tree,
        schema: SettingsSchema,
        profile: Option<String>,
    ) -> Result<Self> {
        schema.check_names()?;
        let (revision, mut reader) = (Revision::of(tree), Reader::default());
        refresh(tree);
        let reading = reader.read(tree, &Default::default(), &schema)?;
        if let Some(error) = reading.errors.into_iter().next() {
            return Err(error);
        }
        warn(reading.errors_of_mods);
        let documents = reading.documents.with_profile(profile.as_deref(), &schema)?.into();
        let settings = Settings { schema: schema.into(), documents, overrides: Arc::default() };
        Ok(Self {
            current: RwLock::new(settings.into()),
            is_stale: false.into(),
            reading: Mutex::new((reader, revision)),
            profile,
        })
    }

    pub(crate) fn invalidate(&self) {
        self.is_stale.store(true, Ordering::SeqCst);
    }

    /// A file that no longer parses leaves its rules as they were.
    pub(crate) fn current(&self, tree: &Tree) -> Arc<Settings> {
        let mut reading = unpoisoned(self.reading.lock());
        let (reader, revision) = &mut *reading;
        let is_stale = self.is_stale.swap(false, Ordering::SeqCst);
        if is_stale || !revision.is_current(tree) {
            *revision = Revision::of(tree);
            let mut errors = Vec::new();
            if let Err(error) = self.read_again(reader, tree, is_stale, &mut errors) {
                errors.push(error);
            }
            // A logger may ask for an asset.
            drop(reading);
            warn(errors);
        }
        self.last_read()
    }

    /// For the frame thread.
    pub(crate) fn last_read(&self) -> Arc<Settings> {
        unpoisoned(self.current.read()).clone()
    }

    pub(crate) fn set(&self, files: Option<&str>, key: &str, value: &str) -> Result<()> {
        let mut current = unpoisoned(self.current.write());
        let Settings { schema, overrides, .. } = Arc::make_mut(&mut current);
        Arc::make_mut(overrides).set(files, key, value, schema)
    }

    fn read_again(
        &self,
        reader: &mut Reader,
        tree: &Tree,
        is_stale: bool,
        errors: &mut Vec<Error>,
    ) -> Result<()> {
        if is_stale {
            refresh(tree);
        }
        let Settings { schema, documents: old, .. } = Settings::clone(&self.last_read());
        let reading = reader.read(tree, &old.game, &schema)?;
        errors.extend(reading.errors.into_iter().chain(reading.errors_of_mods));
        let documents = reading.documents.with_profile(self.profile.as_deref(), &schema)?.into();
        // `old` outlives the lock, as it may be the last to hold a library.
        let mut current = unpoisoned(self.current.write());
        Arc::make_mut(&mut current).documents = documents;
        Ok(())
    }
}

fn warn(errors: Vec<Error>) {
    for error in errors {
        log::warn!(target: "sutler", "the settings stay as they were: {error}");
    }
}

/// Has the folders look again for their settings files.
fn refresh(tree: &Tree) {
    Projects::refresh(tree, &Path::new(Settings::FILE).expect("it is a plain name"));
}
