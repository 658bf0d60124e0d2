//! Knows secrets by their content.
//!
//! Every marker in a text has the word "key", so one quick search finds the few places that need a
//! closer look. A marker with no key after it, as in a manual or a parser, is no secret.

use memchr::memmem;

use super::ExclusionReason;

/// How many characters are looked at on each side of the word.
const BEFORE: usize = 48;
const AFTER: usize = 400;
/// The most bytes that those take, in UTF-16.
pub(super) const REACH: usize = 2 * (BEFORE + AFTER);

/// The gravest secret whose marker is in `bytes`.
pub(super) fn find(bytes: &[u8]) -> Option<ExclusionReason> {
    let mut found = None;
    for at in memchr::memchr2_iter(b'y', b'Y', bytes) {
        let width = match bytes[..at] {
            [.., b'k' | b'K', b'e' | b'E'] => 1,
            [.., b'k' | b'K', 0, b'e' | b'E', 0] => 2,
            _ => continue,
        };
        // This passes over most of the words and JSON members that are named "key".
        if at.checked_sub(3 * width).is_none_or(|before| !b"-_ ".contains(&bytes[before])) {
            continue;
        }
        let lower = u8::to_ascii_lowercase;
        let mut before: Vec<_> =
            bytes[..=at].iter().rev().step_by(width).take(BEFORE).map(lower).collect();
        before.reverse();
        let after = || bytes[at..].iter().step_by(width).skip(1).take(AFTER).map(lower).collect();
        found = found.max(judge(&before, after));
    }
    found
}

/// `before` ends with the word. Both sides are in lower case.
fn judge(before: &[u8], after: impl Fn() -> Vec<u8>) -> Option<ExclusionReason> {
    let is_after = |words: &str| before.ends_with(words.as_bytes());
    if is_after("sutler-secret-key") || is_after("sutler-encryption-key") {
        return starts_with_digits(&after()).then_some(ExclusionReason::OwnSecret);
    }
    let is_secret = if is_after(" private key") || is_after("pgp secret key") {
        let has = |words: &[u8]| memmem::find(before, words).is_some();
        (has(b"--begin ") || has(b"-- begin ")) && has_armoured_body(&after())
    } else if is_after("putty-user-key") {
        matches!(after().strip_prefix(b"-file-"), Some([b'1'..=b'9', b':', ..]))
    } else if is_after("age-secret-key") || is_after("aws_secret_access_key") {
        after().split(|&byte| byte == b'\n').next().is_some_and(has_base64)
    } else {
        false
    };
    is_secret.then_some(ExclusionReason::Secret)
}

/// Whether the first word is a key's digits. It passes over the version, and escapes such as `%20`.
fn starts_with_digits(after: &[u8]) -> bool {
    let word = after.split(|byte| !byte.is_ascii_alphanumeric()).find(|word| word.len() > 4);
    let digits = word.and_then(<[u8]>::last_chunk::<16>);
    digits.is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
}

/// Whether the header of a PEM, OpenSSH or PGP block has a key after it, also within a string.
fn has_armoured_body(after: &[u8]) -> bool {
    let rest = after.strip_prefix(b" block").unwrap_or(after).trim_ascii_start();
    let dashes = rest.iter().take_while(|&&byte| byte == b'-').count();
    let (mut rest, mut has_break) = (&rest[dashes..], false);
    while let [b'\r' | b'\n', next @ ..] | [b'\\', b'r' | b'n', next @ ..] = rest {
        (rest, has_break) = (next.trim_ascii_start(), true);
    }
    let has_next_line = has_break && rest.first().is_none_or(u8::is_ascii_alphanumeric);
    dashes > 0 && (has_next_line || has_base64(rest))
}

fn has_base64(text: &[u8]) -> bool {
    let ends_it = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"+/".contains(byte);
    text.split(ends_it).any(|run| run.len() >= 40)
}

/// Whether a file is a binary private key, or a store of keys or passwords.
pub(super) fn is_key_store(content: &[u8]) -> bool {
    let (len, sequence) = match content {
        // Java's JKS and JCEKS, and KeePass.
        [0xfe, 0xed, 0xfe, 0xed, 0, 0, 0, 1 | 2, ..]
        | [0xce, 0xce, 0xce, 0xce, 0, 0, 0, 1 | 2, ..]
        | [0x03, 0xd9, 0xa2, 0x9a, ..] => return true,
        [0x30, 0x82, high, low, rest @ ..] => (u16::from_be_bytes([*high, *low]), rest),
        [0x30, 0x81, len, rest @ ..] | [0x30, len, rest @ ..] => (u16::from(*len), rest),
        _ => return false,
    };
    // In DER, PKCS #1, #8 and #12 and SEC 1 start with a version. Certificates and public keys do not.
    usize::from(len) == sequence.len() && matches!(sequence, [2, 1, 0 | 1 | 3, 2 | 4 | 0x30, ..])
}

/// Whether text in lower case starts with `name=`, as one of variables does and an environment map does not.
pub(super) fn sets_variables(content: &[u8]) -> bool {
    let mut lines = content.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let line = lines.find(|line| !matches!(line, [] | [b'#', ..])).unwrap_or_default();
    let line = line.strip_prefix(b"export ").unwrap_or(line);
    let is_of_a_name = |byte: &&u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
    let name = line.iter().take_while(is_of_a_name).count();
    name > 0 && line[name..].trim_ascii_start().starts_with(b"=")
}
