//! A manager's rules, which follow its tree's `sutler.toml`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, RwLock};

use super::schema::is_custom;
use super::{Rules, Section, name_of};
use crate::Result;
use crate::runtime::sync::unpoisoned;
use crate::vfs::{Path, Tree};

pub(in crate::runtime) struct Live {
    current: RwLock<Arc<Rules>>,
    /// Whether the file may have changed. It is read again by whoever next needs the rules, so a
    /// load just after a mount has that library's.
    is_stale: AtomicBool,
    /// Held to read the file, and never by the game's own changes, which do no I/O.
    reading: Mutex<()>,
    profile: Option<String>,
}

fn read(tree: &Tree, profile: Option<&str>) -> Result<Rules> {
    #[cfg(feature = "settings")]
    let file = tree.find(&Path::new(Rules::FILE)?)?;
    #[cfg(feature = "settings")]
    let rules = file.map_or(Ok(Rules::default()), |file| Rules::parse(&file.read()?))?;
    #[cfg(not(feature = "settings"))]
    let (_, rules) = (tree, Rules::default());
    profile.into_iter().try_fold(rules, Rules::with_profile)
}

impl Live {
    pub(in crate::runtime) fn new(tree: &Tree, profile: Option<String>) -> Result<Self> {
        let current = RwLock::new(read(tree, profile.as_deref())?.into());
        Ok(Self { current, is_stale: false.into(), reading: Mutex::default(), profile })
    }

    pub(in crate::runtime) fn outdate(&self) {
        self.is_stale.store(true, Ordering::SeqCst);
    }

    /// A file that no longer parses leaves the rules as they were.
    pub(in crate::runtime) fn rules(&self, tree: &Tree) -> Arc<Rules> {
        let reading = unpoisoned(self.reading.lock());
        if self.is_stale.swap(false, Ordering::SeqCst) {
            match read(tree, self.profile.as_deref()) {
                Ok(new) => {
                    let mut current = unpoisoned(self.current.write());
                    *current = Arc::new(Rules { overrides: current.overrides.clone(), ..new });
                }
                Err(error) => {
                    // A logger may ask for an asset.
                    drop(reading);
                    log::warn!(target: "sutler", "the settings stay as they were: {error}")
                }
            }
        }
        self.last_read()
    }

    /// For the frame thread.
    pub(in crate::runtime) fn last_read(&self) -> Arc<Rules> {
        unpoisoned(self.current.read()).clone()
    }

    pub(in crate::runtime) fn set(
        &self,
        files: Option<&str>,
        key: &str,
        value: &str,
    ) -> Result<()> {
        let mut current = unpoisoned(self.current.write());
        let overrides: &mut Section = &mut Arc::make_mut(&mut current).overrides;
        Rules::set(overrides, files, key, value)
    }
}

impl Rules {
    /// A hash of what a file has for the key or keys with this [id](super::id_of).
    pub(in crate::runtime) fn hash(&self, file: &Path, id: u8) -> u64 {
        use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

        let seed = xxh3_64(file.folded().as_bytes());
        if let Some(key) = name_of(id) {
            return xxh3_64_with_seed(self.get(file, key).unwrap_or_default().as_bytes(), seed);
        }
        let custom: Vec<_> = self.all(file).into_iter().filter(|(key, _)| is_custom(key)).collect();
        xxh3_64_with_seed(format!("{custom:?}").as_bytes(), seed)
    }
}
