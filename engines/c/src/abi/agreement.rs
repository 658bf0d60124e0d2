//! Checks that the header and the library mean the same by every struct and number.

use std::io::Write;
use std::process::{Command, Stdio};

use sutler::Priority;

pub(super) struct Layout {
    pub(super) name: &'static str,
    pub(super) size: usize,
    /// Each one's name, offset and size.
    pub(super) fields: &'static [(&'static str, usize, usize)],
}

#[test]
fn the_header_has_the_same_layouts_and_numbers() {
    let mut claims = Vec::new();
    for Layout { name, size, fields } in super::LAYOUTS {
        claims.push(format!("sizeof({name}) == {size}"));
        let end = fields.last().map(|(_, offset, size)| offset + size);
        assert_eq!(end, Some(*size), "{name} ends in padding");
        for (field, offset, size) in *fields {
            let field = field.trim_start_matches("r#");
            claims.push(format!("offsetof({name}, {field}) == {offset}"));
            claims.push(format!("sizeof((({name} *)0)->{field}) == {size}"));
        }
    }
    let priorities = [
        ("PRIORITY_LOW", Priority::LOW),
        ("PRIORITY_NORMAL", Priority::NORMAL),
        ("PRIORITY_HIGH", Priority::HIGH),
        ("PRIORITY_URGENT", Priority::URGENT),
    ];
    let priorities = priorities.map(|(name, priority)| (name, priority.get().into()));
    let numbers = super::numbers::ALL.iter().chain(&priorities);
    claims.extend(numbers.map(|(name, value)| format!("SUTLER_{name} == {value}")));

    let mut compiler = Command::new("cc")
        .args(["-std=c11", "-fsyntax-only", "-include", "include/sutler.h", "-xc", "-"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let mut source = compiler.stdin.take().unwrap();
    for claim in claims {
        writeln!(source, "_Static_assert({claim}, \"{claim}\");").unwrap();
    }
    drop(source);
    assert!(compiler.wait().unwrap().success());
}
