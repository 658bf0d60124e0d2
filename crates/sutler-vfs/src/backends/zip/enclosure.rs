//! Finds the folder that a zip's maker zipped, whose name is no part of the files' paths.

use crate::Path;

/// The folder that holds every path and is named like the zip, or else the root.
///
/// `game` is the top folders of the game, if the zip is a mod. Sites add a version to the name of a
/// download, but `textures-1.2.zip` may well mean its `textures` folder.
pub(super) fn find<'a>(
    stem: &str,
    mut paths: impl Iterator<Item = &'a Path>,
    game: Option<&[Path]>,
) -> Path {
    let top = |path: &Path| path.folders().last();
    let Some(folder) = paths.next().and_then(top) else { return Path::root() };
    // A browser saves a second download as "name (1).zip".
    let is_number =
        |end: &str| end.strip_suffix(')').is_some_and(|number| number.parse::<u32>().is_ok());
    let first_download =
        stem.rsplit_once('(').filter(|(_, end)| is_number(end)).map(|(name, _)| name);
    let is_its_name = |name: &str| Path::new(name).is_ok_and(|name| name == folder);
    let is_named_alike = [stem].into_iter().chain(first_download).any(is_its_name)
        || match (suffix(stem, folder.as_str()), game) {
            (Some(suffix), None) => is_download_number(&suffix),
            (suffix, Some(game)) => {
                let suffix = suffix.or_else(|| self::suffix(folder.as_str(), stem));
                suffix.is_some_and(|suffix| is_version(&suffix)) && !game.contains(&folder)
            }
            (None, None) => false,
        };
    if is_named_alike && paths.all(|path| top(path).as_ref() == Some(&folder)) {
        folder
    } else {
        Path::root()
    }
}

/// What follows `start` in `name`, whatever the case and the separators between their words.
fn suffix(name: &str, start: &str) -> Option<String> {
    const SEPARATORS: [char; 4] = [' ', '_', '-', '+'];
    let name = Path::fold(name);
    let mut rest = &*name;
    for letter in Path::fold(start).chars().filter(|letter| !SEPARATORS.contains(letter)) {
        rest = rest.trim_start_matches(SEPARATORS).strip_prefix(letter)?;
    }
    Some(rest.trim_start_matches(SEPARATORS).to_owned())
}

/// Such as `1234-1-0`: a mod's number, then its version.
fn is_download_number(suffix: &str) -> bool {
    suffix.split('-').take_while(|part| part.starts_with(|c: char| c.is_ascii_digit())).count() >= 3
}

/// Nothing, or such as `1.2` or `v2`. A bare number may be that of a part, as in `levels-2`.
fn is_version(suffix: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let numbers = suffix.split(|c| !is_digit(c)).filter(|number| !number.is_empty()).count();
    suffix.is_empty()
        || suffix.strip_prefix('v').is_some_and(|rest| rest.starts_with(is_digit))
        || (suffix.starts_with(is_digit) && numbers >= 2)
}
