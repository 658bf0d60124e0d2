//! What a kind tells builds, checks and constants about itself.

use std::any::Any;

use crate::cache::AnyKey;
use crate::plugin::registry::Registry;
use crate::settings::Settings;
use sutler_vfs::packing::Part;
use sutler_vfs::{File, Path};

/// What a build must know about a kind, so that it need name none. The defaults suit most kinds.
/// Set the fields through [`Registry::hints`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BuildHints {
    /// The path of its Rust type, for constants.
    pub rust_type: Option<&'static str>,
    /// Its extensions of two words, such as `anim.xml`, which a constant's name leaves out whole.
    pub double_extensions: &'static [&'static str],
    /// The kind that a game usually wants of its files, and which shares this one's memory.
    /// Constants have that kind unless a rule names one.
    pub usual_kind: Option<&'static str>,
    /// Whether it takes any file as it is. A file of no other kind has this one, and is not loaded.
    pub is_raw: bool,
    /// Whether its files could be credentials, so that they are read before they get a constant.
    pub may_be_secret: bool,
    /// The extensions of files that are of no use unless one of its files refers to them.
    pub companion_extensions: &'static [&'static str],
    /// Well-known formats for such assets that it does not read, whose files a build warns of. Each
    /// has its name, its extensions, and the extension to convert it to.
    pub foreign_formats: &'static [(&'static str, &'static [&'static str], &'static str)],
    /// The kind that a build loads its files as: the one that is cooked, or one that is quicker.
    pub build_as: Option<&'static str>,
    /// The most that loading a file of this size takes outside the pool, if that is known. A build
    /// refuses a file that needs more than it has.
    pub load_memory: Option<fn(&File, u64) -> Option<u64>>,
    /// Whether a file's loaders and steps keep all that is large in the pool, but for one copy of the
    /// asset in its cooked form. A build otherwise allows three bytes for each in the pool.
    pub works_in_pool: Option<fn(&Path) -> bool>,
    /// The ranges of a source file that its loads read separately, if there are any. A pack then
    /// stores it as it does a cooked form that [has parts](super::Cooking::set_parts).
    pub source_parts: Option<fn(&File) -> Vec<Part>>,
    /// A key whose load checks only a file's syntax, if it is text that a build copies. It is told
    /// whether the file's rules allow cooking. Bad syntax is then only a warning.
    pub syntax: Option<fn(&File, bool) -> Option<AnyKey>>,
    /// What one of its descriptors asks of the file's cooked form. See [`Uses`](super::Uses).
    pub usage: Option<fn(&str) -> String>,
    /// Flags, each with its value, that count towards the [usage](Self::usage) of every key that
    /// its loader asks for, unless the key has that flag.
    pub implied_flags: &'static [(&'static str, &'static str)],
    /// Keys that count as used by a loaded asset, besides those that its loader asked for.
    pub other_uses: Option<fn(&dyn Any) -> Vec<AnyKey>>,
    /// Whether a file's cooked forms depend on its [uses](super::Uses). If this is set, the kind is
    /// cooked after all others; and where a file only refers to such parts of itself, one at a time.
    pub depends_on_uses: Option<fn(&Path, &Settings) -> bool>,
    /// Registers a loader of tiny placeholders for this kind.
    pub placeholders: Option<fn(&mut Registry)>,
    /// Whether a file's cooked form takes nothing from the assets that it holds, so that a build
    /// can load it with [placeholders](Self::placeholders) for them.
    pub accepts_placeholders: Option<fn(&Path) -> bool>,
}
