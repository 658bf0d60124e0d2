//! The names of constants: the kind and the file's stem, as in `TEXTURE_SHIP`.
//!
//! Files whose names would clash all take a longer one, so that a name never comes to mean another
//! file: first with their folders, then with their extensions too, then with a hash of their paths.

use std::collections::HashSet;

use sutler::vfs::Path;

/// Capitals, digits and single underscores. Other scripts are transliterated.
pub(super) fn identifier(text: &str) -> String {
    let (ascii, mut words) = (deunicode::deunicode_with_tofu_cow(text, "[?]"), String::new());
    words.reserve(ascii.len());
    for word in ascii.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        words.extend((!words.is_empty()).then_some('_'));
        words.push_str(word);
    }
    words.make_ascii_uppercase();
    words
}

fn name(path: &Path, kind: &str, length: usize, double_extensions: &[String]) -> String {
    // What says the kind is all extension, as in `hero.anim.xml`.
    let (folded, whole) = (path.folded(), path.as_str());
    let is_double = double_extensions.iter().any(|end| folded.ends_with(end));
    let stem = |text: &str| {
        let start = text.rfind('/').map_or(0, |slash| slash + 1);
        let dots = text.rmatch_indices('.').map(|(dot, _)| dot).filter(|&dot| dot > start);
        text[..dots.take(1 + usize::from(is_double)).last().unwrap_or(text.len())].to_owned()
    };
    let words = match length {
        0 => stem(path.name()),
        1 => stem(whole),
        2 => whole.to_owned(),
        _ => format!(
            "{whole} {:016x}",
            xxhash_rust::xxh3::xxh3_64_with_seed(folded.as_bytes(), length as u64)
        ),
    };
    let name = identifier(&format!("{kind} {words}"));
    // With a letter first, and more than the kind.
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.contains('_') {
        name
    } else {
        format!("ASSET_{name}")
    }
}

/// A distinct name for each of these distinct paths. `double_extensions` start with a dot.
pub(super) fn assign(files: &[(Path, &str)], double_extensions: &[String]) -> Vec<String> {
    let name = |path, kind, length| name(path, kind, length, double_extensions);
    let mut names: Vec<_> = files.iter().map(|(path, kind)| (name(path, kind, 0), 0)).collect();
    // A longer name can be the same, as a file at the root has no folder to add.
    let mut ambiguous = HashSet::<String>::new();
    loop {
        let mut seen = HashSet::with_capacity(names.len());
        ambiguous
            .extend(names.iter().map(|(name, _)| name).filter(|it| !seen.insert(*it)).cloned());
        let clashes =
            Vec::from_iter((0..names.len()).filter(|&at| ambiguous.contains(&names[at].0)));
        if clashes.is_empty() {
            return names.into_iter().map(|(name, _)| name).collect();
        }
        for index in clashes {
            let ((path, kind), length) = (&files[index], names[index].1 + 1);
            names[index] = (name(path, kind, length), length);
        }
    }
}
