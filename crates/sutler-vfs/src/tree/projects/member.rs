//! A mounted library, or one pack of an install or a stream, as a member of a project.

use crate::library::entry::walk;
use crate::tree::origin::{Origin, Sample};
use crate::tree::placement::PROTECT;
use crate::{Fields, File, InFile, Layer, Mount, Path, Result};

/// How many of its own paths stand in for the samples of a patch that has none.
const MAX_PATHS: usize = 256;

pub(super) struct Member {
    pub(super) mount: Mount,
    /// Its index in the library, if that has several packs.
    pack: Option<usize>,
    pub(super) origin: Option<Origin>,
    pub(super) version: Option<u64>,
    /// Whether a build made it, or what it was packed from. Every build protects its settings file.
    pub(super) is_built: bool,
    /// Its settings file, or a deletion of that.
    pub(super) settings: Option<File>,
}

impl Member {
    /// A mod whose settings file cannot be looked for has none.
    pub(super) fn all_of(mount: &Mount, name: &Path) -> Result<Vec<Self>> {
        let member = |pack, configuration: Fields| {
            let mut protected =
                configuration.get(PROTECT).into_iter().flat_map(|all| all.split(';'));
            let settings = match find(mount, pack, name) {
                Err(_) if mount.layer() == Layer::Mod => None,
                found => found.in_file(name)?,
            };
            Ok(Self {
                mount: mount.clone(),
                pack,
                origin: Origin::of(&configuration),
                version: configuration.get("version").and_then(|version| version.parse().ok()),
                is_built: protected.any(|glob| glob.strip_prefix('/') == Some(name.as_str())),
                settings,
            })
        };
        let packs = mount.library().packs();
        if packs.len() < 2 {
            return Ok(vec![member(None, mount.configuration())?]);
        }
        packs.into_iter().enumerate().map(|(pack, own)| member(Some(pack), own)).collect()
    }

    /// Its file or deletion at a path from its own root.
    pub(super) fn find(&self, path: &Path) -> Option<File> {
        find(&self.mount, self.pack, path).ok()?
    }

    pub(super) fn has(&self, sample: &Sample) -> bool {
        self.find(&sample.path).is_some_and(|file| file.entry.is_file() && sample.matches(&file))
    }

    /// Some of its paths, other than that of the settings file.
    pub(super) fn some_paths(&self, name: &Path) -> Vec<Sample> {
        let entries = walk(self.mount.library()).flatten().filter(|entry| !entry.is_folder());
        let paths = entries.map(|entry| entry.into_path()).filter(|path| path != name);
        paths
            .take(MAX_PATHS)
            .filter(|path| self.find(path).is_some())
            .map(Sample::of_path)
            .collect()
    }

    pub(super) fn has_only_settings(&self) -> bool {
        self.settings.is_some()
            && self.mount.library().list(&Path::root()).is_ok_and(|entries| entries.len() == 1)
    }

    /// How many files its library has beside the settings, if that is known.
    pub(super) fn files(&self) -> Option<u64> {
        let files = self.mount.library().counts()?.files;
        Some(files.saturating_sub(self.settings.is_some().into()))
    }

    /// Whether it competes with another for the same paths by version.
    pub(super) fn is_beside(&self, other: &Self) -> bool {
        self.mount.layer() == other.mount.layer() && self.mount.prefix() == other.mount.prefix()
    }
}

fn find(mount: &Mount, pack: Option<usize>, path: &Path) -> Result<Option<File>> {
    let entry = match pack {
        Some(pack) => mount.library().find_in_pack(pack, path)?,
        None => mount.library().find(path)?,
    };
    Ok(entry.map(|entry| File::new(mount, entry)))
}
