//! Descriptors, `body{Flag;Key=Value}`: their grammar, their normal spelling and their identity.
//!
//! All three come from the string alone. A malformed descriptor has a spelling and an identity
//! too, so that its failure is remembered like any other.

use std::borrow::Cow;
use std::fmt;

use sutler_vfs::Path;

/// The longest descriptor, in bytes: room for a texture array of a few thousand files.
pub(crate) const MAX_LEN: usize = 256 << 10;
/// The flag that lists folders to search.
pub(crate) const PATH_FLAG: &str = "Path";

#[derive(Clone, Debug, Default)]
pub(crate) struct Descriptor<'a> {
    pub(crate) body: &'a str,
    /// In order of their lower-case names. A bare flag's value is empty.
    pub(crate) flags: Vec<(&'a str, &'a str)>,
}

impl<'a> Descriptor<'a> {
    /// Splits `text`, or says what is wrong with it.
    pub(crate) fn parse(text: &'a str) -> Result<Self, String> {
        if text.len() > MAX_LEN {
            return Err(format!("it is longer than {MAX_LEN} bytes"));
        }
        let text = text.trim_ascii();
        let split = text.strip_suffix('}').and_then(|rest| rest.rsplit_once('{'));
        let (body, list) = split.unwrap_or((text, ""));
        let body_has_braces = has_braces(body);
        if list.contains('}')
            || body_has_braces && body.matches('}').count() > body.matches('{').count()
        {
            return Err("a '}' has no '{'".into());
        }
        if body_has_braces && body.rfind('{') > body.rfind('}') {
            return Err("a '{' is not closed".into());
        }
        if split.is_some() && body.trim_ascii().is_empty() {
            return Err("there is nothing before the flags".into());
        }

        let mut flags = Vec::new();
        for flag in list.split(';').filter(|flag| !flag.trim_ascii().is_empty()) {
            let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
            let name = name.trim_ascii();
            if name.is_empty() || !name.bytes().all(is_in_flag_name) {
                return Err(format!(
                    "\"{}\" is not a flag: write Name or Name=value, with ';' between flags",
                    flag.trim_ascii()
                ));
            }
            flags.push((name, value.trim_ascii()));
        }
        flags.sort_by_cached_key(|(name, _)| name.to_ascii_lowercase());
        flags.dedup_by(|a, b| a.0.eq_ignore_ascii_case(b.0) && a.1 == b.1);
        if let Some(twice) = flags.windows(2).find(|pair| pair[0].0.eq_ignore_ascii_case(pair[1].0))
        {
            return Err(format!("the flag {} has two values", twice[0].0));
        }
        Ok(Self { body: body.trim_ascii(), flags })
    }

    pub(crate) fn flag(&self, name: &str) -> Option<&'a str> {
        self.flags.iter().find(|(flag, _)| flag.eq_ignore_ascii_case(name)).map(|&(_, value)| value)
    }
}

impl fmt::Display for Descriptor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.body)?;
        for (index, (name, value)) in self.flags.iter().enumerate() {
            let (before, equals) =
                (if index == 0 { '{' } else { ';' }, if value.is_empty() { "" } else { "=" });
            write!(f, "{before}{name}{equals}{value}")?;
        }
        f.write_str(if self.flags.is_empty() { "" } else { "}" })
    }
}

/// Where the file that a descriptor names may end, longest first: at its own end, and before each
/// part, size or list of flags. A name with more of those marks than this looks at is no file's.
pub fn file_ends(text: &str) -> impl Iterator<Item = usize> {
    let marks = text.rmatch_indices(['#', '@', '{']).map(|(end, _)| end);
    std::iter::once(text.len()).chain(marks).take(5)
}

/// The starts of a descriptor that may name its first file, longest first. A list has `;` in it.
pub fn first_files(text: &str) -> impl Iterator<Item = &str> {
    let first_of_list = text.split_once(';').map(|(first, _)| first);
    let texts = std::iter::once(text).chain(first_of_list);
    texts.flat_map(|text| file_ends(text).map(|end| &text[..end]))
}

/// Whether `text` is the file or a descriptor of it. A load looks for a file named like its whole
/// descriptor before it takes that for a part.
pub fn is_part_of(text: &str, file: &Path) -> bool {
    Path::fold(text)
        .strip_prefix(&*file.folded())
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['#', '@', '{']))
}

/// The value of a descriptor's [flag](crate::Context::flag).
pub fn flag<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    Descriptor::parse(text).ok()?.flag(name)
}

/// Whether a descriptor has this [switch](crate::Context::switch) on.
pub fn has_switch(text: &str, name: &str) -> bool {
    flag(text, name).and_then(switch) == Some(true)
}

pub(crate) fn switch(value: &str) -> Option<bool> {
    let is = |word: &str| value.eq_ignore_ascii_case(word);
    (is("") || is("true") || is("false")).then(|| !is("false"))
}

/// The normal spelling: paths resolved and flags sorted, with letter case kept.
pub(crate) fn normalise(text: &str) -> Cow<'_, str> {
    if is_plain_path(text) || split_plain(text).is_some() {
        return Cow::Borrowed(text);
    }
    let mut text = text.trim_ascii().to_owned();
    // One pass can uncover more to do: `a{B;A}/.` ends in flags only once it is resolved.
    for _ in 0..4 {
        let Ok(descriptor) = Descriptor::parse(&text) else { break };
        let body = resolve_body(descriptor.body);
        let folders = descriptor.flag(PATH_FLAG).map(resolve_folders);
        let flags = descriptor.flags.iter().map(|&(name, value)| match &folders {
            Some(folders) if name.eq_ignore_ascii_case(PATH_FLAG) => (PATH_FLAG, folders.as_str()),
            _ => (name, value),
        });
        let normal = Descriptor { body: &body, flags: flags.collect() }.to_string();
        if normal == text {
            break;
        }
        text = normal.trim_ascii().to_owned();
    }
    Cow::Owned(text)
}

/// What two normal spellings have in common when they name one asset. Only flags' values keep
/// their letter case, and `Path`'s does not.
pub(crate) fn identity(normal: &str) -> Cow<'_, str> {
    if let Some((body, list)) = split_plain(normal) {
        let mut identity = String::with_capacity(normal.len());
        identity.extend([&*Path::fold(body), "{"]);
        for flag in list.split_inclusive(';') {
            let (name, rest) = flag.split_at(flag.find('=').unwrap_or(flag.len()));
            identity.extend(name.chars().map(|letter| letter.to_ascii_lowercase()));
            identity.push_str(rest);
        }
        identity.push('}');
        return identity.into();
    }
    let parsed = normal.ends_with('}').then(|| Descriptor::parse(normal).ok()).flatten();
    let Some(descriptor) = parsed else { return Path::fold(normal) };
    let folded: Vec<_> = (descriptor.flags.iter())
        .map(|&(name, value)| {
            let is_path = name.eq_ignore_ascii_case(PATH_FLAG);
            (name.to_ascii_lowercase(), if is_path { Path::fold(value) } else { value.into() })
        })
        .collect();
    let flags = folded.iter().map(|(name, value)| (name.as_str(), &**value)).collect();
    Cow::Owned(Descriptor { body: &Path::fold(descriptor.body), flags }.to_string())
}

/// Whether `text` is certainly its own normal spelling.
fn is_plain_path(text: &str) -> bool {
    let bytes = text.as_bytes();
    let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) else { return false };
    let is_bad_start = |byte| (byte == b'/') | (byte == b'.') | (byte == b' ');
    let is_special = |byte| (byte < b' ') | (byte == b'\\') | (byte == b';') | is_brace(byte);
    // No early exit, so that the compiler can check many bytes at once.
    let pairs = bytes.iter().zip(&bytes[1..]);
    let is_odd =
        pairs.fold(false, |odd, (&a, &b)| odd | is_special(b) | ((a == b'/') & is_bad_start(b)));
    !is_odd && !is_special(first) && !is_bad_start(first) && !matches!(last, b'/' | b' ')
}

/// Whether `text` has a `{` or a `}`.
pub(crate) fn has_braces(text: &str) -> bool {
    text.bytes().fold(false, |any, byte| any | is_brace(byte))
}

fn is_brace(byte: u8) -> bool {
    (byte == b'{') | (byte == b'}')
}

/// The path and the list of flags of a descriptor that is certainly its own normal spelling, and has
/// no `Path`. Most that have flags are such.
fn split_plain(text: &str) -> Option<(&str, &str)> {
    let (body, list) = text.strip_suffix('}')?.split_once('{')?;
    let is_word = |text: &str| !text.is_empty() && text.bytes().all(is_in_flag_name);
    fn folded(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().map(|byte| byte.to_ascii_lowercase())
    }
    let mut previous = "";
    for flag in list.split(';') {
        let (name, value) = flag.split_once('=').unwrap_or((flag, flag));
        let is_in_order = folded(previous).lt(folded(name));
        if !is_word(name) || !is_word(value) || !is_in_order || name.eq_ignore_ascii_case(PATH_FLAG)
        {
            return None;
        }
        previous = name;
    }
    (text.len() <= MAX_LEN && is_plain_path(body)).then_some((body, list))
}

fn is_in_flag_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)
}

/// Resolves each path of a list. A procedural body, `name:…`, is no path and is kept as it is.
fn resolve_body(body: &str) -> String {
    // One letter would be a Windows drive.
    let is_name = |name: &str| name.len() > 1 && !name.contains(['/', '\\', '.', ';']);
    if body.split_once(':').is_some_and(|(name, _)| is_name(name)) {
        return body.to_owned();
    }
    let last = body.matches(';').count();
    let item = |(index, item): (usize, &str)| {
        // A separator beside a ';' means a folder with a ';' in its name.
        let is_cut = (index > 0 && item.starts_with(['/', '\\']))
            || (index < last && item.ends_with(['/', '\\']));
        if is_cut { item.replace('\\', "/") } else { resolve(item) }
    };
    body.split(';').enumerate().map(item).collect::<Vec<_>>().join(";")
}

fn resolve_folders(list: &str) -> String {
    list.split(',')
        .map(|folder| resolve(folder).trim_ascii().to_owned())
        .collect::<Vec<_>>()
        .join(",")
}

/// A path that leaves the root is kept, for its loader to refuse.
fn resolve(path: &str) -> String {
    match Path::new(path) {
        _ if path.trim_ascii().is_empty() => path.to_owned(),
        Ok(resolved) if resolved.is_root() => ".".to_owned(),
        Ok(resolved) => resolved.to_string(),
        Err(_) => path.replace('\\', "/"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity_of(text: &str) -> String {
        identity(&normalise(text)).into_owned()
    }

    #[test]
    fn spellings_of_one_descriptor_share_an_identity() {
        let clean = identity_of("art/caf\u{e9}.png{Linear;Path=a/b,c}");
        for other in [
            "ART\\CAFE\u{301}.PNG{path=A\\B,C;linear}",
            "  ./art//x/../caf\u{e9}.png { Path = a/b/, ./c ; Linear ; Linear ; }\r\n",
            "/art / caf\u{e9}.png{Linear=;Path=a/b,c}",
        ] {
            assert_eq!(identity_of(other), clean, "{other}");
        }
    }

    #[test]
    fn flags_their_values_and_the_order_of_folders_tell_assets_apart() {
        let all =
            ["a", "a{X}", "a{X=b}", "a{X=B}", "a{Path=b,c}", "a{Path=c,b}", "a;b", "b;a", "a#b"];
        let identities: std::collections::HashSet<_> = all.into_iter().map(identity_of).collect();
        assert_eq!(identities.len(), all.len());
    }

    #[test]
    fn each_path_of_a_list_resolves_alone() {
        assert_eq!(normalise(r"a/x.png;a\..\b.png"), "a/x.png;b.png");
        for kept in ["v1;/a.txt", "a/;b", r"say:https://a.b/../c\d"] {
            assert_eq!(normalise(kept), kept);
        }
    }

    #[test]
    fn the_normal_spelling_of_any_text_is_its_own_normal_spelling() {
        let pieces = [
            "a", "B", "/", "\\", ".", "..", ";", "{", "}", "=", " ", "go:", "Path", ",", "\u{c9}",
            "\t",
        ];
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..100_000 {
            let text: String =
                (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let normal = normalise(&text);
            assert_eq!(normalise(&normal), normal, "{text:?}");
            // A leading space takes the long way round `is_plain_path`.
            assert_eq!(normalise(&format!(" {text}")), normal, "{text:?}");
        }
    }

    #[test]
    fn plain_flags_have_the_spelling_and_identity_that_parsing_gives() {
        let pieces = ["a", "B", "c", "Path", ";", ";", "=", "2..5", " ", "{", "\u{c9}"];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let list: String =
                (0..random.usize(..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let text = format!("Art/\u{c9}.png{{{list}}}");
            // A leading space takes the long way round `split_plain`.
            let normal = normalise(&text);
            assert_eq!(normalise(&format!(" {text}")), normal);
            assert_eq!(identity(&format!(" {normal}")).trim_start(), identity(&normal));
        }
    }
}
