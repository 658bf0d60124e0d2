//! Patterns that select files.

mod index;
mod pattern;

pub use index::GlobIndex;
use pattern::Pattern;

use crate::path::split_last;
use crate::{Error, Path, Result};

/// The most patterns that the `{…}` groups of one glob may stand for.
const MAX_ALTERNATIVES: usize = 1024;

/// A pattern over paths, read much as in `.gitignore`, and folded as [`Path`]s are.
///
/// | Pattern | Selects |
/// |---|---|
/// | `*.png`, `*.{png,jpg}` | by name, at any depth |
/// | `/*.png`, `art/*.png` | in that folder only |
/// | `art/**/boss_[0-9].png` | through any number of folders |
/// | `levels/forest`, `levels/forest/`, `levels/forest/**` | all that a folder holds |
#[derive(Clone, Debug)]
pub struct Glob {
    /// The folded text, which also selects the path that it spells: names hold brackets too.
    literal: String,
    /// Whether that is matched against whole paths, or against each name in them.
    anchored: bool,
    /// One for each choice among the `{…}` groups.
    patterns: Vec<Pattern>,
    folders_only: bool,
}

impl Glob {
    /// Parses a pattern. `\` separates, as `/` does; `[*]` is a literal star.
    pub fn new(text: &str) -> Result<Self> {
        let text = text.trim_ascii();
        let malformed =
            |cause: &str| Error::bad_descriptor(format!("malformed glob: {cause}")).in_file(text);
        if text.is_empty() {
            return Err(malformed("it is empty"));
        }
        let literal = Path::new(text)?.folded().into_owned();
        let choices = expand_braces(if literal.is_empty() { "*" } else { &literal });
        let is_anchored = |text: &str| text.trim_end_matches(['/', '\\']).contains(['/', '\\']);
        let are_all_anchored = is_anchored(text.split('{').next().unwrap_or_default())
            || text.starts_with(['/', '\\'])
            || text.starts_with("./");
        let compile = |choice: &String| {
            Pattern::new(choice.trim_matches('/'), are_all_anchored || is_anchored(choice))
                .map_err(malformed)
        };
        Ok(Self {
            patterns: choices.map_err(malformed)?.iter().map(compile).collect::<Result<_>>()?,
            anchored: is_anchored(text),
            folders_only: !literal.is_empty() && text.ends_with(['/', '\\']),
            literal,
        })
    }

    /// Selects all that a folder holds.
    pub fn of_folder(folder: &Path) -> Self {
        let literal =
            if folder.is_root() { String::new() } else { format!("{}/", folder.folded()) };
        let text = glob::Pattern::escape(&literal) + "*";
        let patterns = vec![Pattern::new(&text, true).expect("it is escaped")];
        Self { literal, anchored: true, patterns, folders_only: false }
    }

    /// Whether the pattern selects the file at `path`, or a folder that holds it.
    pub fn matches(&self, path: &Path) -> bool {
        let folded = path.folded();
        let selectable = match self.folders_only.then(|| folded.rsplit_once('/')) {
            None => &*folded,
            Some(Some((folders, _))) => folders,
            Some(None) => return false,
        };
        if self.patterns.iter().any(|pattern| pattern.matches_start_of(selectable)) {
            return true;
        }
        if self.anchored {
            let rest = selectable.strip_prefix(&self.literal);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        } else {
            selectable.split('/').any(|name| name == self.literal)
        }
    }

    /// Whether every match lies in `folder`, so that a file of that name would be in their way.
    pub(crate) fn starts_in(&self, folder: &Path) -> bool {
        let rest = self.literal.strip_prefix(&*folder.folded());
        !folder.is_root() && rest.is_some_and(|rest| rest.starts_with('/'))
    }

    /// The deepest folder that holds every match.
    pub fn base(&self) -> Path {
        let plain = self.literal.split(['*', '?', '[', '{']).next().unwrap_or_default();
        Path::new(split_last(plain).0).unwrap_or_default()
    }
}

/// `a.{b,c}` as `a.b` and `a.c`. The `glob` crate has no braces, but unlike those that do, it
/// takes `?` and `[…]` to mean a character and not a byte.
fn expand_braces(pattern: &str) -> std::result::Result<Vec<String>, &'static str> {
    let mut choices = vec![String::new()];
    let mut rest = pattern;
    while let Some(open) =
        rest.match_indices('{').map(|(at, _)| at).find(|&at| !rest[..at].ends_with('['))
    {
        let (group, after) = rest[open + 1..].split_once('}').ok_or("a '{' is not closed")?;
        if group.contains('{') {
            return Err("{…} groups cannot nest");
        }
        if choices.len() * group.split(',').count() > MAX_ALTERNATIVES {
            return Err("its {…} groups stand for more than 1024 patterns");
        }
        let before = &rest[..open];
        let extend = |start: String| {
            group.split(',').map(move |one| [&start, before, one.trim_ascii()].concat())
        };
        choices = choices.into_iter().flat_map(extend).collect();
        rest = after;
    }
    Ok(choices.into_iter().map(|start| start + rest).collect())
}
