//! Import settings: the rules of a tree's `sutler.toml` files, and what they come to for one file.

mod document;
mod documents;
mod live;
mod lookup;
#[cfg(feature = "settings")]
mod parse;
mod rules;
mod schema;
mod section;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::sync::Arc;

use documents::Documents;
pub(crate) use live::Live;
use lookup::Lookup;
pub use rules::Rule;
#[cfg_attr(not(feature = "inspect"), allow(unreachable_pub))]
pub use schema::normal_key;
#[cfg(feature = "inspect")]
pub use schema::{Setting, offered_settings};
pub(crate) use schema::{id_of, is_custom, name_of};
use section::{Overrides, Section};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64, xxh3_64_with_seed};

use crate::vfs::Path;
use crate::{Error, ErrorKind, Result};

/// The value that leaves a setting to the project, or to Sutler.
const DEFAULT: &str = "default";

/// A game's import settings, as its `sutler.toml` has them.
///
/// A file's setting is that of the last rule that selects it and has one, or else the project's.
/// The chosen profile goes before both. A file of an expansion or a mod that was made as a project
/// of its own goes by that project's `sutler.toml`.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    documents: Arc<Documents>,
    overrides: Arc<Overrides>,
}

impl Settings {
    /// Where a project has its rules.
    pub const FILE: &str = crate::vfs::__settings::SETTINGS_FILE;

    /// Reads a project's `sutler.toml`. An error gives the line and, for a misspelling, the nearest right word.
    #[cfg(feature = "settings")]
    #[doc(hidden)]
    pub fn parse(file: &[u8]) -> Result<Self> {
        let document = parse::parse(file, parse::Source::Project)
            .map_err(|error| error.in_file(Self::FILE))?;
        Ok(Self { documents: Documents::of_game(document).into(), overrides: Arc::default() })
    }

    /// Chooses a profile: one of the file's own, or `desktop`, `web` or `small`.
    pub fn with_profile(self, name: &str) -> Result<Self> {
        Ok(Self { documents: self.documents.with_profile(name)?.into(), ..self })
    }

    /// The profile that is chosen, if any.
    pub fn profile(&self) -> Option<&str> {
        self.documents.game().profile()
    }

    /// A file's setting, if it has one: words in lower case, `true` or `false`, a number, or a list
    /// with an item on each line.
    pub fn get(&self, file: &Path, key: &str) -> Option<&str> {
        self.lookup(file, key).get(key)
    }

    /// The game's setting, for its files that have none of their own.
    pub fn project(&self, key: &str) -> Option<&str> {
        lookup::of_project(self.overrides.section(), self.documents.game(), key)
    }

    /// Every setting that a file has.
    pub fn all(&self, file: &Path) -> BTreeMap<&str, &str> {
        let mut keys = self.lookup(file, "").likely_keys();
        keys.extend(self.lookup(file, schema::LIMIT).likely_keys());
        keys.retain(|key| schema::is_of_files(key));
        keys.into_iter().filter_map(|key| Some((key, self.get(file, key)?))).collect()
    }

    /// The rules of the game's file that are in force, in its order.
    #[doc(hidden)]
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.documents.game().sections().flat_map(|section| section.rules.iter())
    }

    /// Those of the [rules](Self::rules) that select a file, in order and with their places.
    #[doc(hidden)]
    pub fn rules_for(&self, file: &Path) -> Vec<(usize, &Rule)> {
        let (mut found, mut first) = (Vec::new(), 0);
        for section in self.documents.game().sections() {
            found.extend(section.rules.selecting(file).map(|(place, rule)| (first + place, rule)));
            first += section.rules.len();
        }
        found
    }

    /// Why a file's settings are not known: it is an expansion's, whose own could not be read.
    pub(crate) fn fault_of(&self, file: &Path) -> Option<&Error> {
        self.documents.fault_of(file)
    }

    /// Whether a rule with `ship = true` ships a file that would be left out. Its glob must name
    /// the file, or a folder such as `.git` that is the reason: a rule for `data/**` says nothing
    /// of a secret that has strayed there.
    #[doc(hidden)]
    pub fn asks_to_ship(&self, file: &Path) -> bool {
        let rule = self.lookup(file, "ship").of_file("ship").and_then(|(_, rule)| rule);
        let rule = rule.filter(|rule| rule.get("ship") == Some("true"));
        let Some(glob) = rule.and_then(|rule| rule.selecting_glob(file)) else { return false };
        let flagged = crate::vfs::__disk::LeftOut::by_name(file).map(|named| named.path);
        let names = [file].into_iter().chain(&flagged).filter_map(|it| Path::new(it.name()).ok());
        let names: Vec<_> = names.collect();
        glob.split(['/', '\\'])
            .filter(|part| part.contains(char::is_alphanumeric))
            .filter_map(|part| crate::vfs::Glob::new(part).ok())
            .any(|part| names.iter().any(|name| part.matches(name)))
    }

    /// The items of a list, from the project, the profile and every rule that selects the file.
    #[doc(hidden)]
    pub fn union(&self, file: &Path, key: &str) -> BTreeSet<&str> {
        let mut items = BTreeSet::new();
        for section in self.sections_of_game() {
            let ruled = section.rules.selecting(file).filter_map(|(_, rule)| rule.get(key));
            items.extend(ruled.chain(section.of_project(key)).flat_map(str::lines));
        }
        items
    }

    /// A hash of a file's path and its setting, which is the same in every run. The key `custom.`
    /// stands for all of the custom keys.
    #[doc(hidden)]
    pub fn hash(&self, file: &Path, key: &str) -> u64 {
        let (lookup, seed) = (self.lookup(file, key), xxh3_64(file.folded().as_bytes()));
        if key != schema::CUSTOM {
            return xxh3_64_with_seed(lookup.get(key).unwrap_or_default().as_bytes(), seed);
        }
        let keys = lookup.likely_keys().into_iter().filter(|key| is_custom(key));
        let lines = keys.filter_map(|key| Some([key, "\n", lookup.get(key)?, "\n"]));
        xxh3_64_with_seed(lines.flatten().collect::<String>().as_bytes(), seed)
    }

    /// Refuses a `kind` that is not one of these.
    #[doc(hidden)]
    pub fn check_kinds(&self, kinds: &[&str]) -> Result<()> {
        self.documents.game().check_kinds(kinds)
    }

    /// A `sutler.toml` for a pack: the profiles, which is chosen, and only the settings that a
    /// game reads. It is empty if there are none.
    #[doc(hidden)]
    pub fn baked(&self) -> String {
        self.documents.game().baked()
    }

    /// A hash that changes whenever any rule or value has.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> u128 {
        let mut hasher = Xxh3Default::new();
        (&self.documents, self.overrides.section()).hash(&mut hasher);
        hasher.digest128()
    }

    /// Folders that hold every file of a `group`.
    pub(crate) fn folders_of_group(&self, name: &str) -> Vec<Path> {
        let root = Path::root();
        let others = self.documents.others();
        let sections = (others.flat_map(|(at, other)| other.sections().map(move |own| (at, own))))
            .chain(self.sections_of_game().map(|section| (&root, section)));
        let mut folders = Vec::new();
        for (at, section) in sections {
            folders.extend((section.of_project("group") == Some(name)).then(|| at.clone()));
            let ruled = section.rules.folders_of_group(name);
            folders.extend(ruled.filter_map(|folder| at.join(folder.as_str()).ok()));
        }
        folders
    }

    fn sections_of_game(&self) -> impl Iterator<Item = &Section> {
        self.documents.game().sections().chain([self.overrides.section()])
    }

    fn lookup<'file>(&self, file: &'file Path, key: &str) -> Lookup<'_, 'file> {
        // The limits guard a game from its mods.
        let other = (self.documents.other_of(file))
            .filter(|other| !other.is_of_a_mod || !key.starts_with(schema::LIMIT));
        let (document, inside) = match other {
            Some(other) => (other.document, Cow::Owned(other.inside)),
            None => (self.documents.game(), Cow::Borrowed(file)),
        };
        Lookup { overrides: self.overrides.section(), file, document, inside }
    }
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Invalid, cause)
}

/// Reads a size as people type one. `64MiB` and `64m` count in 1024s, and `64MB` in 1000s.
#[cfg(feature = "settings")]
pub fn parse_size(text: &str) -> Result<u64> {
    let (text, units) = (text.trim(), parse_size::Config::new());
    let units = if text.ends_with(['b', 'B']) { units } else { units.with_binary() };
    units.parse_size(text).map_err(|_| invalid("write a size such as 64MiB, 64MB, 64m or 65536"))
}

#[cfg(all(test, feature = "settings"))]
mod tests {
    #[test]
    fn sizes_are_read_in_any_letter_case() {
        let sizes =
            ["64MiB", "64mib", " 64m ", "64MB", "64"].map(|text| super::parse_size(text).unwrap());
        assert_eq!(sizes, [64 << 20, 64 << 20, 64 << 20, 64_000_000, 64]);
        assert!(["", "lots", "-1"].iter().all(|text| super::parse_size(text).is_err()));
    }
}
