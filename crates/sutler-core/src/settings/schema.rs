//! The keys of `sutler.toml`, and the values that each takes.

use super::section::{Section, Values};
use super::{DEFAULT, Rule, invalid};
use crate::vfs::Glob;
use crate::{Error, Result};

pub(super) const VERSION: u32 = 1;
pub(super) const PROFILES: [&str; 3] = ["desktop", "web", "small"];
/// Keys that start with this are for users' kinds, and take any value.
pub(super) const CUSTOM: &str = "custom.";
/// How the key of each limit starts.
pub(super) const LIMIT: &str = "limit_";

#[derive(Clone, Copy)]
enum Takes {
    Word(&'static [&'static str]),
    Switch,
    Number(u32, u32),
    /// Letters, digits, `-` and `_`, as it becomes part of a file's name.
    Name,
    /// Such as `64MiB`.
    Size,
    Text,
    List,
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// Of files, and read by a game.
    Game,
    /// Of files, and read by a build.
    Build,
    Project,
}

const COUNT: Takes = Takes::Number(1, i32::MAX as u32);
const COMPRESSIONS: &[&str] = &["none", "bc1", "bc2", "bc3", "bc4", "bc5", "bc6h", "bc7"];

const KEYS: &[(&str, Takes, Scope)] = &[
    ("ship", Takes::Switch, Scope::Game),
    ("kind", Takes::Name, Scope::Game),
    ("filter", Takes::Word(&["smooth", "pixel"]), Scope::Game),
    ("wrap", Takes::Word(&["clamp", "repeat", "mirror"]), Scope::Game),
    ("color_space", Takes::Word(&["srgb", "linear"]), Scope::Game),
    ("mips", Takes::Word(&["generate", "ready", "none"]), Scope::Game),
    ("max_size", Takes::Number(1, 1 << 20), Scope::Game),
    ("msdf", Takes::Switch, Scope::Game),
    ("atlas", Takes::Name, Scope::Game),
    ("group", Takes::Name, Scope::Game),
    // Loaders recurse by this one, so it has a bound of its own.
    ("limit_depth", Takes::Number(1, 1024), Scope::Game),
    ("limit_xml_nodes", COUNT, Scope::Game),
    ("limit_nodes", COUNT, Scope::Game),
    ("limit_corners", COUNT, Scope::Game),
    ("limit_frames", COUNT, Scope::Game),
    ("limit_megapixels", COUNT, Scope::Game),
    ("limit_shader_bytes", COUNT, Scope::Game),
    ("compression", Takes::Word(COMPRESSIONS), Scope::Build),
    ("pack", Takes::Name, Scope::Build),
    ("budget", Takes::Size, Scope::Build),
    ("cook", Takes::Switch, Scope::Build),
    ("keep_source", Takes::Switch, Scope::Build),
    ("also_cook", Takes::List, Scope::Build),
    ("used", Takes::Switch, Scope::Build),
    ("allow", Takes::List, Scope::Build),
    ("rust_type", Takes::Text, Scope::Build),
    ("convert", Takes::List, Scope::Build),
    ("convert_to", Takes::Name, Scope::Build),
    ("pack_compression", Takes::Word(&["none", "lz4", "zstd"]), Scope::Project),
    ("atlas_size", Takes::Number(64, 16384), Scope::Project),
    ("cache_size", Takes::Size, Scope::Project),
    ("build_memory", Takes::Size, Scope::Project),
    ("trace", Takes::Text, Scope::Project),
    ("code", Takes::List, Scope::Project),
];

/// A setting that a tool can offer.
#[cfg(feature = "inspect")]
#[doc(hidden)]
pub struct Setting {
    pub key: &'static str,
    /// Empty if it takes free text.
    pub choices: &'static [&'static str],
    pub is_of_files: bool,
    pub is_read_by_games: bool,
}

/// Those that take one value, name no program or file, and are not limits.
#[cfg(feature = "inspect")]
#[doc(hidden)]
pub fn offered_settings() -> impl Iterator<Item = Setting> {
    KEYS.iter().filter(|(key, ..)| *key != "convert_to" && !key.starts_with(LIMIT)).filter_map(
        |&(key, takes, scope)| {
            let choices: &[_] = match takes {
                Takes::Word(words) => words,
                Takes::Switch => &["true", "false"],
                Takes::Number(..) | Takes::Name | Takes::Size => &[],
                Takes::Text | Takes::List => return None,
            };
            Some(Setting {
                key,
                choices,
                is_of_files: scope != Scope::Project,
                is_read_by_games: scope == Scope::Game,
            })
        },
    )
}

/// A small number for a key that a game reads. All custom keys share one.
pub(crate) fn id_of(key: &str) -> Option<u8> {
    let known = KEYS.iter().position(|(name, _, scope)| *name == key && *scope == Scope::Game);
    known.or(key.starts_with(CUSTOM).then_some(KEYS.len())).map(|id| id as u8)
}

/// The custom keys are all `custom.`.
pub(crate) fn name_of(id: u8) -> &'static str {
    KEYS.get(usize::from(id)).map_or(CUSTOM, |(name, ..)| *name)
}

pub(super) fn is_of_files(key: &str) -> bool {
    !KEYS.iter().any(|(name, _, scope)| *name == key && *scope == Scope::Project)
}

pub(crate) fn is_custom(key: &str) -> bool {
    key.starts_with(CUSTOM)
}

#[doc(hidden)]
#[cfg_attr(not(feature = "inspect"), allow(unreachable_pub))]
pub fn normal_key(key: &str) -> String {
    key.trim().to_lowercase().replace(['-', ' '], "_")
}

/// Adds the nearest of `known` to an error or, if none is near, all of them.
pub(super) fn unknown<'a>(
    cause: String,
    word: &str,
    known: impl Iterator<Item = &'a str>,
) -> Error {
    let known: Vec<_> = known.collect();
    let distances = known.iter().map(|other| (strsim::damerau_levenshtein(word, other), other));
    invalid(cause).with_remedy(
        match distances.min().filter(|(distance, other)| *distance <= other.len().div_ceil(2)) {
            Some((_, nearest)) => format!("did you mean \"{nearest}\"?"),
            None => format!("it is one of {}", known.join(", ")),
        },
    )
}

/// A key and its value in their normal spellings.
pub(super) fn check(key: &str, items: &[String], is_in_rule: bool) -> Result<(String, String)> {
    let key = normal_key(key);
    if items.iter().chain([&key]).any(|item| item.contains(char::is_control)) {
        return Err(invalid(format!("{key} has a control character"))
            .with_remedy("write / in paths, as \\ starts an escape"));
    }
    let takes = match KEYS.iter().find(|(name, ..)| *name == key) {
        Some((.., Scope::Project)) if is_in_rule => {
            return Err(invalid(format!("{key} is the project's"))
                .with_remedy("put it above the first [[rule]]"));
        }
        Some(&(_, takes, _)) => takes,
        None if is_custom(&key) => Takes::Text,
        None => {
            let tables: &[_] =
                if is_in_rule { &["files"] } else { &["rule", "profiles", "profile", "version"] };
            let known = KEYS.iter().map(|(name, ..)| *name).chain(tables.iter().copied());
            return Err(unknown(format!("there is no setting \"{key}\""), &key, known));
        }
    };
    let value = match (takes, items) {
        (Takes::List, _) => items.join("\n"),
        (_, [item]) => value(&key, takes, item.trim())?,
        _ => return Err(invalid(format!("{key} takes one value, and not a list"))),
    };
    Ok((key, value))
}

fn value(key: &str, takes: Takes, text: &str) -> Result<String> {
    let word = text.to_lowercase();
    let cause = format!("{key} cannot be \"{text}\"");
    let or_remedy = |value: Option<String>, remedy: &str| {
        value.ok_or_else(|| invalid(&cause).with_remedy(remedy))
    };
    let one_of = |words: &[&str]| match words.contains(&&*word) {
        true => Ok(word.clone()),
        false => Err(unknown(cause.clone(), &word, words.iter().copied())),
    };
    match takes {
        _ if word == DEFAULT => Ok(word),
        Takes::Word(_) if key == "mips" && word == "true" => Ok("generate".into()),
        Takes::Word(words) if word == "false" && words.contains(&"none") => Ok("none".into()),
        Takes::Word(words) => one_of(words),
        Takes::Switch => one_of(&["true", "false"]),
        Takes::Number(least, most) => {
            let number = word.parse().ok().filter(|number| (least..=most).contains(number));
            or_remedy(
                number.map(|number: u32| number.to_string()),
                &format!("it is a whole number from {least} to {most}"),
            )
        }
        Takes::Name => {
            let name = word.trim_start_matches('.');
            let is_name = (1..=64).contains(&name.len())
                && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
            or_remedy(is_name.then(|| name.into()), "a name has up to 64 letters, digits, - and _")
        }
        Takes::Size => or_remedy(
            size(&word).map(|bytes| bytes.to_string()),
            "write a size such as 64MiB, 64MB or 65536",
        ),
        Takes::Text | Takes::List => Ok(text.into()),
    }
}

#[cfg(feature = "settings")]
fn size(text: &str) -> Option<u64> {
    // In `1,000` the comma could be either sort.
    let digits =
        text.split_once(',').map(|(_, rest)| rest.bytes().take_while(u8::is_ascii_digit).count());
    super::parse_size(&text.replace(',', ".")).ok().filter(|_| digits != Some(3))
}

#[cfg(not(feature = "settings"))]
fn size(text: &str) -> Option<u64> {
    text.parse().ok()
}

/// `web` and `small` compress harder, and leave the images that would grow most as they are.
pub(super) fn built_in_profile(name: &str) -> Option<Section> {
    let values = |key: &str, value: &str| Values::from([(key.into(), (value.into(), 0))]);
    let uncooked = match name {
        "desktop" => return Some(Section::default()),
        "web" => "*.{jpg,jpeg,webp}",
        "small" => "*.{jpg,jpeg,webp,png}",
        _ => return None,
    };
    let files = vec![(uncooked.into(), Glob::new(uncooked).ok()?)];
    Some(Section {
        project: values("pack_compression", "zstd"),
        rules: [Rule::new(files, values("cook", "false"), 0)].into_iter().collect(),
    })
}
