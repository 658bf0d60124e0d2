//! A glob without `{…}` groups.
//!
//! It is matched a name at a time. Given a whole path, the `glob` crate can take time that is
//! exponential in the number of stars, and a mod's settings may have any globs.

#[derive(Clone, Debug)]
pub(super) struct Pattern {
    /// The patterns of the names between each `**` and the next. Only the first can have none.
    runs: Vec<Vec<Name>>,
}

/// The pattern of one name.
#[derive(Clone, Debug)]
struct Name {
    pattern: glob::Pattern,
    /// Its longest text with no wildcard. Looking for that rules most names out much sooner.
    plain: String,
    /// Whether it is a star and then that text, as `*.png` is, which needs no more matching.
    is_suffix: bool,
}

impl Name {
    fn new(text: &str) -> Result<Self, &'static str> {
        let chars: Vec<_> = plain_chars(text).map(|(_, c)| c).collect();
        let longest = chars.split(Option::is_none).max_by_key(|run| run.len()).unwrap_or_default();
        let pattern = glob::Pattern::new(text).map_err(|error| error.msg)?;
        let plain: String = longest.iter().flatten().collect();
        Ok(Self { pattern, is_suffix: text.strip_prefix('*') == Some(plain.as_str()), plain })
    }

    fn matches(&self, name: &str) -> bool {
        if self.is_suffix {
            return name.ends_with(&self.plain);
        }
        name.contains(&self.plain) && self.pattern.matches(name)
    }
}

impl Pattern {
    /// One that is not anchored can start at any name.
    pub(super) fn new(text: &str, is_anchored: bool) -> Result<Self, &'static str> {
        let mut ends: Vec<_> =
            plain_chars(text).filter(|&(_, c)| c == Some('/')).map(|(at, _)| at).collect();
        ends.push(text.len());
        let mut runs = vec![Vec::new(); if is_anchored { 1 } else { 2 }];
        let mut start = 0;
        for end in ends {
            let (name, last) = (&text[start..end], runs.len() - 1);
            // At the end, `**` is all that a folder holds, and `*` selects just that.
            if name != "**" || end == text.len() {
                let name = if name == "**" { "*" } else { name };
                runs[last].push(Name::new(name)?);
            } else if last == 0 || !runs[last].is_empty() {
                runs.push(Vec::new());
            }
            start = end + 1;
        }
        Ok(Self { runs })
    }

    /// Whether it matches a folded path, or a folder that holds that.
    pub(super) fn matches_start_of(&self, path: &str) -> bool {
        let mut names = path.split('/');
        for (index, run) in self.runs.iter().enumerate() {
            // A run's first position leaves the most for the runs after it.
            loop {
                let mut rest = names.clone();
                if run.iter().all(|pattern| rest.next().is_some_and(|name| pattern.matches(name))) {
                    names = rest;
                    break;
                }
                if index == 0 || names.next().is_none() {
                    return false;
                }
            }
        }
        true
    }

    /// Texts that every match has in this order, once it is put between two `/`.
    pub(super) fn plain_runs(&self) -> Vec<String> {
        let mut texts = Vec::new();
        for (index, run) in self.runs.iter().enumerate() {
            // With no name in between, the text before has taken this `/`.
            let follows = index > 0 && !self.runs[index - 1].is_empty();
            let mut text = String::from(if follows { "" } else { "/" });
            for name in run {
                for (_, c) in plain_chars(name.pattern.as_str()) {
                    match c {
                        Some(c) => text.push(c),
                        None => texts.push(std::mem::take(&mut text)),
                    }
                }
                text.push('/');
            }
            texts.push(text);
        }
        texts.retain(|text| !text.is_empty() && text != "/");
        texts
    }
}

/// Each character and where it is, with None for a wildcard or a whole `[…]` class.
fn plain_chars(text: &str) -> impl Iterator<Item = (usize, Option<char>)> {
    let mut chars = text.char_indices().peekable();
    std::iter::from_fn(move || {
        let (at, c) = chars.next()?;
        if c == '[' {
            chars.next_if(|&(_, c)| c == '!');
            // The first member of a class can be `]`.
            chars.by_ref().skip(1).find(|&(_, c)| c == ']');
        }
        Some((at, (!"*?[".contains(c)).then_some(c)))
    })
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn names_match_as_whole_paths_do_in_the_glob_crate() {
        let options =
            glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
        let (mut random, mut matches) = (fastrand::Rng::with_seed(3), 0);
        let mut join = |names: &[&str]| {
            let count = random.usize(1..6);
            (0..count).map(|_| *random.choice(names).unwrap()).collect::<Vec<_>>().join("/")
        };
        for _ in 0..20_000 {
            let text =
                join(&["a", "b", "*", "**", "**", "a*", "*b", "?", "[!/]*", "[]a]", "a**", "["]);
            let path = join(&["a", "b", "ab", "]"]);
            let (Ok(ours), Ok(whole)) = (Pattern::new(&text, true), glob::Pattern::new(&text))
            else {
                assert_eq!(
                    Pattern::new(&text, true).is_ok(),
                    glob::Pattern::new(&text).is_ok(),
                    "{text}"
                );
                continue;
            };
            let mut ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
            let expected = ends.any(|end| whole.matches_with(&path[..end], options));
            assert_eq!(ours.matches_start_of(&path), expected, "{text} and {path}");
            matches += usize::from(expected);
        }
        assert!(matches > 1000, "{matches}");
    }

    #[test]
    fn many_stars_do_not_hang() {
        let pattern = Pattern::new(&format!("{}b/c", "*a".repeat(40)), true).unwrap();
        assert!(!pattern.matches_start_of(&format!("{}/c", "a".repeat(200))));
    }
}
