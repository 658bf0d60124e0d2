//! Numbers as exporters print them.

/// The number that `text` starts with, and its length. With `decimal_comma`, one that has no point
/// can have a comma in its place.
#[inline]
pub(crate) fn leading_real(text: &[u8], decimal_comma: bool) -> Option<(f32, usize)> {
    let (number, len) = fast_float2::parse_partial::<f32, _>(text).ok()?;
    match text[len..] {
        [b',', b'0'..=b'9', ..] if decimal_comma && !text[..len].contains(&b'.') => {
            let mut dotted = [b' '; 64];
            let copied = text.len().min(dotted.len());
            dotted[..copied].copy_from_slice(&text[..copied]);
            *dotted.get_mut(len)? = b'.';
            fast_float2::parse_partial(dotted).ok()
        }
        // Microsoft's C library prints `1.#QNAN`, `-1.#IND00` and `-nan(ind)`.
        [mark @ (b'#' | b'('), ref rest @ ..]
            if text[len - 1] == b'.' || (mark == b'(' && number.is_nan()) =>
        {
            let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b')';
            Some((f32::NAN, len + 1 + rest.iter().take_while(is_part).count()))
        }
        _ => Some((number, len)),
    }
}

/// The whole number that `text` starts with, and its length. Those past 32 bits stay past them.
#[inline]
pub(crate) fn leading_integer(text: &[u8]) -> Option<(i64, usize)> {
    let start = usize::from(matches!(text.first(), Some(b'-' | b'+')));
    let (mut number, mut len) = (0, start);
    while let Some(digit @ b'0'..=b'9') = text.get(len) {
        number = (number * 10 + i64::from(digit - b'0')).min(1 << 40);
        len += 1;
    }
    (len > start).then(|| (if text[0] == b'-' { -number } else { number }, len))
}

/// The start of a wrong word, in quotes, for a message.
pub(crate) fn quote(text: &[u8]) -> String {
    let word = text.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    format!("\"{}\"", String::from_utf8_lossy(&word[..word.len().min(24)]))
}
