//! Patterns that select files.

use crate::{Error, ErrorKind, Path, Result};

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
    /// The folded text, to be taken as a path: names hold brackets and braces too.
    literal: String,
    /// The folded pattern, from the root.
    pattern: String,
    folders_only: bool,
}

impl Glob {
    /// Parses a pattern. `\` separates, as `/` does; `[*]` is a literal star.
    pub fn new(text: &str) -> Result<Self> {
        let text = text.trim_ascii();
        let malformed = |cause: &str| Error::new(ErrorKind::BadPath, cause).in_file(text);
        if text.is_empty() {
            return Err(malformed("the glob is empty"));
        }
        let literal = Path::new(text)?.folded().into_owned();
        let anchored = text.trim_end_matches(['/', '\\']).contains(['/', '\\']);
        let pattern = match literal.as_str() {
            "" => "**".to_owned(),
            // A leading '!' would negate the pattern.
            _ if anchored && literal.starts_with('!') => format!("\\{literal}"),
            _ if anchored => literal.clone(),
            _ => format!("**/{literal}"),
        };
        fast_glob::validate(&pattern).map_err(|error| {
            malformed(match error.kind {
                fast_glob::ErrorKind::UnclosedBrace => {
                    "a '{' is not closed; write [{] for the character itself"
                }
                fast_glob::ErrorKind::UnclosedBracket => {
                    "a '[' is not closed; write [[] for the character itself"
                }
                _ => "the glob has more than ten {…} groups",
            })
        })?;
        Ok(Self {
            folders_only: !literal.is_empty() && text.ends_with(['/', '\\']),
            literal,
            pattern,
        })
    }

    /// Whether the pattern selects the file at `path`, or a folder that holds it.
    pub fn matches(&self, path: &Path) -> bool {
        let folded = path.folded();
        let folders = folded.match_indices('/').map(|(end, _)| &folded[..end]);
        let mut candidates = (!self.folders_only).then_some(&*folded).into_iter().chain(folders);
        candidates.any(|path| path == self.literal || fast_glob::glob_match(&self.pattern, path))
    }

    /// The deepest folder that holds every match.
    pub(crate) fn base(&self) -> Path {
        let plain = self.pattern.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
        Path::new(crate::path::split_last(plain).0).unwrap_or_default()
    }
}
