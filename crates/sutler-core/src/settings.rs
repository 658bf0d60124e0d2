//! Import settings: the rules of a tree's `sutler.toml` files, and what they come to for one file.
//!
//! Kinds declare their keys as [`ImportSettings`], and a [`SettingsSchema`] gathers them. Values
//! are checked against it when they are parsed or set, and stored as text in one normal spelling.

mod document;
mod documents;
mod key;
mod limit;
mod live;
mod lookup;
#[cfg(feature = "baked-settings")]
mod parse;
mod rules;
mod schema;
mod section;
mod typed;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use documents::Documents;
pub use key::{SettingKey, SettingScope, SettingType};
pub use limit::Limit;
pub(crate) use live::LiveSettings;
use lookup::Lookup;
pub use rules::Rule;
use schema::CUSTOM;
pub use schema::SettingsSchema;
use section::{Overrides, Section};
use sutler_vfs::Path;
use twox_hash::XxHash3_64;
pub use typed::{FileSettings, ImportSettings, Setting, SettingChoice, SettingValues};

use crate::error::{Error, Result};

/// The value that leaves a setting to the project, or to Sutler.
const DEFAULT: &str = "default";
const ESCAPE_REMEDY: &str = "write / in paths, as \\ starts an escape";

/// A game's import settings, as its `sutler.toml` has them.
///
/// A file's setting is that of the last rule that selects it and has one, or else the project's.
/// The chosen profile goes before both. A file of an expansion or a mod that was made as a project
/// of its own goes by that project's `sutler.toml`.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    schema: Arc<SettingsSchema>,
    documents: Arc<Documents>,
    overrides: Arc<Overrides>,
}

impl Settings {
    /// Where a project has its rules.
    pub const FILE: &str = "sutler.toml";

    /// Reads a project's `sutler.toml`. An error gives the line and, for a misspelling, the
    /// nearest right word.
    #[cfg(feature = "baked-settings")]
    pub fn parse(file: &[u8], schema: &SettingsSchema) -> Result<Self> {
        let document = parse::parse(file, parse::Source::Project, schema)
            .map_err(|error| error.in_file(Self::FILE))?;
        let (schema, documents) = (schema.clone().into(), Documents::of_game(document).into());
        Ok(Self { schema, documents, overrides: Arc::default() })
    }

    /// The keys and built-in profiles that it knows.
    pub fn schema(&self) -> &SettingsSchema {
        &self.schema
    }

    /// Chooses a profile: one of the file's own, or a built-in one.
    pub fn with_profile(self, name: &str) -> Result<Self> {
        let documents = self.documents.with_profile(Some(name), &self.schema)?.into();
        Ok(Self { documents, ..self })
    }

    /// A file's settings. A value that its key does not take counts as unset, which can only
    /// happen to a key that is not in the [schema](Self::schema).
    pub fn of<S: ImportSettings>(&self, file: &Path) -> S {
        SettingValues::read(&|key| key.check_lines(self.get(file, key.name)?).ok())
    }

    /// As [`of`](Self::of), for the files that have no settings of their own.
    pub fn of_project<S: ImportSettings>(&self) -> S {
        SettingValues::read(&|key| key.check_lines(self.project(key.name)?).ok())
    }

    /// As [`of`](Self::of), for one key.
    pub fn value<T>(&self, file: &Path, setting: Setting<T>) -> T {
        setting.read(|key| key.check_lines(self.get(file, key.name)?).ok())
    }

    /// The profile that is chosen, if any.
    pub fn profile(&self) -> Option<&str> {
        self.documents.game.profile.as_deref()
    }

    /// The profiles that can be chosen: the game's own and the built-in ones.
    pub fn profiles(&self) -> BTreeSet<&str> {
        self.documents.game.profile_names(&self.schema).collect()
    }

    /// Whether the chosen profile has a setting that only a build reads.
    pub(crate) fn profile_needs_a_build(&self) -> bool {
        let game = &self.documents.game;
        let sections = game.built_in.as_deref().into_iter().chain(game.chosen());
        let mut keys = sections.flat_map(Section::values).flat_map(|values| values.keys());
        keys.any(|key| !self.schema.is_read_by_games(key))
    }

    /// A file's setting, if it has one: words in lower case, `true` or `false`, a number, or a list
    /// with an item on each line.
    pub fn get(&self, file: &Path, key: &str) -> Option<&str> {
        self.lookup(file, key).get(key)
    }

    /// The game's setting, for its files that have none of their own.
    pub fn project(&self, key: &str) -> Option<&str> {
        lookup::of_project(&self.overrides.section, &self.documents.game, key)
    }

    /// Every setting that a file has.
    pub fn all(&self, file: &Path) -> BTreeMap<&str, &str> {
        let mut keys = self.lookup(file, "").likely_keys();
        keys.extend(self.lookup_in_game(file).likely_keys());
        keys.retain(|key| !self.schema.has_scope(key, SettingScope::Project));
        keys.into_iter().filter_map(|key| Some((key, self.get(file, key)?))).collect()
    }

    /// The rules of the game's file that are in force, in its order.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.documents.game.sections().flat_map(|section| section.rules.iter())
    }

    /// Those of the [rules](Self::rules) that select a file, in order and with their indices.
    pub fn rules_for(&self, file: &Path) -> Vec<(usize, &Rule)> {
        let (mut found, mut first) = (Vec::new(), 0);
        for section in self.documents.game.sections() {
            found.extend(section.rules.selecting(file).map(|(index, rule)| (first + index, rule)));
            first += section.rules.len();
        }
        found
    }

    /// Why a file's settings are not known: it is an expansion's, whose own could not be read.
    pub(crate) fn error_for(&self, file: &Path) -> Option<&Error> {
        self.documents.error_for(file)
    }

    /// Whether a rule with `ship = true` ships a file that would be left out. Its glob must name
    /// the file, or a folder such as `.git` that is the reason: a rule for `data/**` says nothing
    /// of a secret that has strayed there.
    pub fn asks_to_ship(&self, file: &Path) -> bool {
        let rule = self.lookup(file, "ship").of_file("ship").and_then(|(_, rule)| rule);
        let rule = rule.filter(|rule| rule.get("ship") == Some("true"));
        let Some(glob) = rule.and_then(|rule| rule.selecting_glob(file)) else { return false };
        let flagged = sutler_vfs::packing::Excluded::by_name(file).map(|named| named.path);
        let names = [file].into_iter().chain(&flagged).filter_map(|it| Path::new(it.name()).ok());
        let names: Vec<_> = names.collect();
        glob.split(['/', '\\'])
            .filter(|part| part.contains(char::is_alphanumeric))
            .filter_map(|part| sutler_vfs::Glob::new(part).ok())
            .any(|part| names.iter().any(|name| part.matches(name)))
    }

    /// The items of a list, from the project, the profile and every rule that selects the file.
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
    pub fn hash(&self, file: &Path, key: &str) -> u64 {
        hash_of_value(seed_of(file), &self.text(file, key))
    }

    /// The setting that is [hashed](Self::hash), to compare with another file's.
    pub(crate) fn text(&self, file: &Path, key: &str) -> Cow<'_, str> {
        let lookup = self.lookup(file, key);
        if key != CUSTOM {
            return lookup.get(key).unwrap_or_default().into();
        }
        let keys = lookup.likely_keys().into_iter().filter(|key| key.starts_with(CUSTOM));
        keys.filter_map(|key| Some([key, "\n", lookup.get(key)?, "\n"])).flatten().collect()
    }

    /// Refuses any value of a key that is not among `choices`, in any profile of the game's file.
    /// It is for a key such as `kind`, whose choices are known only at run time.
    pub fn check_choices(&self, key: &str, choices: &[&str]) -> Result<()> {
        self.documents.game.check_choices(key, choices)
    }

    /// A `sutler.toml` for a pack: the profiles, which is chosen, and only the settings that a
    /// game reads. It is empty if there are none.
    pub fn baked(&self) -> String {
        self.documents.game.baked(&self.schema)
    }

    /// A hash that changes whenever any rule or value has.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = XxHash3_64::new();
        (&self.documents, &self.overrides.section).hash(&mut hasher);
        hasher.finish()
    }

    /// Folders that hold every file of a `group`.
    pub(crate) fn folders_of_group(&self, name: &str) -> Vec<Path> {
        let root = Path::root();
        let others = self.documents.others();
        let sections = (others.flat_map(|(at, other)| other.sections().map(move |own| (at, own))))
            .chain(self.sections_of_game().map(|section| (&root, section)));
        let mut folders = Vec::new();
        for (at, section) in sections {
            if section.of_project("group") == Some(name) {
                folders.push(at.clone());
            }
            let ruled = section.rules.folders_of_group(name);
            folders.extend(ruled.filter_map(|folder| at.join(folder.as_str()).ok()));
        }
        folders
    }

    fn sections_of_game(&self) -> impl Iterator<Item = &Section> {
        self.documents.game.sections().chain([&self.overrides.section])
    }

    fn lookup<'file>(&self, file: &'file Path, key: &str) -> Lookup<'_, 'file> {
        let lookup = self.lookup_in_game(file);
        match self.documents.other_of(file) {
            // The limits guard a game from its mods.
            Some(other) if other.is_of_a_mod && self.schema.has_scope(key, SettingScope::Limit) => {
                lookup
            }
            Some(other) => {
                Lookup { document: other.document, relative: Cow::Owned(other.relative), ..lookup }
            }
            None => lookup,
        }
    }

    fn lookup_in_game<'file>(&self, file: &'file Path) -> Lookup<'_, 'file> {
        let (overrides, document) = (&self.overrides.section, &self.documents.game);
        Lookup { overrides, file, document, relative: Cow::Borrowed(file) }
    }
}

/// The two halves of [`Settings::hash`], for a load that reads many settings of one file.
pub(crate) fn seed_of(file: &Path) -> u64 {
    XxHash3_64::oneshot(file.folded().as_bytes())
}

pub(crate) fn hash_of_value(seed: u64, value: &str) -> u64 {
    XxHash3_64::oneshot_with_seed(seed, value.as_bytes())
}

/// An error whose remedy is the nearest of `known` or, if none is near, all of them.
fn unknown<'a>(cause: String, word: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    let known = Vec::from_iter(known);
    let distances = known.iter().map(|other| (strsim::damerau_levenshtein(word, other), other));
    Error::invalid(cause).with_remedy(
        match distances.min().filter(|(distance, other)| *distance <= other.len().div_ceil(2)) {
            Some((_, nearest)) => format!("did you mean \"{nearest}\"?"),
            None => format!("it is one of {}", known.join(", ")),
        },
    )
}

/// Reads a size as people type one. `64MiB` and `64m` count in 1024s, and `64MB` in 1000s.
#[cfg(feature = "settings")]
pub fn parse_size(text: &str) -> Result<u64> {
    let (text, units) = (text.trim(), parse_size::Config::new());
    let units = if text.ends_with(['b', 'B']) { units } else { units.with_binary() };
    units
        .parse_size(text)
        .map_err(|_| Error::invalid("write a size such as 64MiB, 64MB, 64m or 65536"))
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
