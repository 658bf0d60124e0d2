//! Sizes as people type them.

/// `64MiB` and `64m` count in 1024s, and `64MB` in 1000s.
pub(crate) fn parse(text: &str) -> Result<u64, String> {
    let text = text.trim();
    let units = if text.ends_with(['b', 'B']) {
        parse_size::Config::new()
    } else {
        parse_size::Config::new().with_binary()
    };
    units.parse_size(text).map_err(|_| "write a size such as 64MiB, 64MB, 64m or 65536".into())
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn sizes_are_read_in_any_letter_case() {
        for (text, bytes) in [
            ("64MiB", 64 << 20),
            ("64mib", 64 << 20),
            ("64m", 64 << 20),
            ("64MB", 64_000_000),
            (" 1.5 GiB ", 3 << 29),
            ("2k", 2048),
            ("123", 123),
            ("0", 0),
        ] {
            assert_eq!(parse(text), Ok(bytes), "{text}");
        }
        for text in ["", "MiB", "-1", "64 lemons", "99999999999999999999999"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
