//! Tells a shader's code from its comments, so that a directive that is commented out does nothing.

/// A line with a space in place of each comment. `depth` counts the block comments that are open,
/// which can nest in WGSL and cannot in C.
pub(crate) fn strip(mut line: &str, depth: &mut usize, can_nest: bool) -> String {
    let (mut code, mut is_quoted) = (String::with_capacity(line.len()), false);
    while let Some(at) = line.bytes().position(|byte| matches!(byte, b'/' | b'*' | b'"')) {
        if *depth == 0 {
            code.push_str(&line[..at]);
        }
        line = &line[at..];
        let mut len = 2;
        match line.get(..2).filter(|_| !is_quoted) {
            Some("//") if *depth == 0 => return code,
            Some("/*") if *depth == 0 || can_nest => *depth += 1,
            Some("*/") if *depth > 0 => {
                *depth -= 1;
                code.push(' ');
            }
            _ if *depth > 0 => len = 1,
            _ => {
                (len, is_quoted) = (1, is_quoted ^ line.starts_with('"'));
                code.push_str(&line[..1]);
            }
        }
        line = &line[len..];
    }
    if *depth == 0 {
        code.push_str(line);
    }
    code
}

/// The name and the rest of the directive on a line of code, if it has one.
pub(crate) fn directive(code: &str) -> Option<(&str, &str)> {
    let rest = code.trim_start().strip_prefix('#')?.trim_start();
    let (name, rest) =
        rest.split_at(rest.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(rest.len()));
    Some((name, rest.trim()))
}
