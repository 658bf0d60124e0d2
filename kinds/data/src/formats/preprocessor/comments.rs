//! Tells a shader's code from its comments, so that a directive that is commented out does nothing.

pub(crate) struct Comments {
    /// WGSL's block comments nest, and C's do not.
    can_nest: bool,
    depth: usize,
}

impl Comments {
    pub(crate) fn new(can_nest: bool) -> Self {
        Self { can_nest, depth: 0 }
    }

    pub(crate) fn is_open(&self) -> bool {
        self.depth > 0
    }

    /// The next line, with a space in place of each comment.
    pub(crate) fn strip(&mut self, mut line: &str) -> String {
        let (mut code, mut is_quoted) = (String::with_capacity(line.len()), false);
        while let Some(next) = line.chars().next() {
            let mut len = 2;
            match line.get(..2).filter(|_| !is_quoted) {
                Some("//") if !self.is_open() => break,
                Some("/*") if !self.is_open() || self.can_nest => self.depth += 1,
                Some("*/") if self.is_open() => {
                    self.depth -= 1;
                    code.push(' ');
                }
                _ if self.is_open() => len = next.len_utf8(),
                _ => {
                    (len, is_quoted) = (next.len_utf8(), is_quoted ^ (next == '"'));
                    code.push(next);
                }
            }
            line = &line[len..];
        }
        code
    }
}

/// The name and the rest of the directive on a line of code, if it has one.
pub(crate) fn directive(code: &str) -> Option<(&str, &str)> {
    let rest = code.trim_start().strip_prefix('#')?.trim_start();
    let (name, rest) =
        rest.split_at(rest.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(rest.len()));
    Some((name, rest.trim()))
}
