//! Bounds how deep a TOML document nests, which must be known before it is parsed. The `toml` crate
//! allows 80 brackets and 80 parts in a dotted key, but the two multiply: a file of 12 kB nests 6,000
//! deep, and overflows the stack.

use toml_parser::lexer::TokenKind;

/// The error's message for a document that is [`too_deep`].
pub const TOO_DEEP: &str = "it nests more than 128 deep";

/// The offset at which a document nests too deep, if it does.
pub fn too_deep(text: &str) -> Option<usize> {
    let (mut depths, mut dots) = (vec![0], 0);
    for token in toml_parser::Source::new(text).lex() {
        let depth = depths.last().unwrap_or(&0) + dots;
        match token.kind() {
            _ if depth > 128 => return Some(token.span().start()),
            TokenKind::Dot => dots += 1,
            TokenKind::Comma | TokenKind::Newline => dots = 0,
            TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket => {
                depths.push(depth + 1);
                dots = 0;
            }
            TokenKind::RightCurlyBracket | TokenKind::RightSquareBracket => {
                depths.pop();
                dots = 0;
            }
            _ => {}
        }
    }
    None
}
