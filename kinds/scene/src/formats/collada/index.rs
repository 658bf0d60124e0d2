//! Finds the element that a URL means.

use std::cell::RefCell;

use percent_encoding::percent_decode_str;
use sutler_core::{Error, Result};

use super::{Tag, address};

pub(super) struct Index<'a> {
    /// By id and then by the element's name, as exporters give a material and its effect one id.
    by_id: foldhash::HashMap<(&'a str, String), Tag<'a>>,
    /// The elements that have been found.
    used: RefCell<foldhash::HashSet<usize>>,
}

impl<'a> Index<'a> {
    pub(super) fn new(root: Tag<'a>) -> Self {
        let (mut by_id, mut stack) = (foldhash::HashMap::default(), vec![root]);
        while let Some(tag) = stack.pop() {
            if let Some(id) = tag.text("id") {
                by_id.entry((id, tag.0.name().to_ascii_lowercase())).or_insert(tag);
            }
            stack.extend(tag.0.children().iter().rev().map(Tag));
        }
        Self { by_id, used: RefCell::default() }
    }

    /// The first that has this id, with or without a `#`, and is one of `names`.
    pub(super) fn find(&self, url: &str, names: &[&str]) -> Option<Tag<'a>> {
        let id = url.strip_prefix('#').unwrap_or(url);
        let decoded = percent_decode_str(id).decode_utf8_lossy();
        let by_id: &foldhash::HashMap<(&str, String), Tag<'a>> = &self.by_id;
        let tag = names.iter().find_map(|name| {
            [id, &decoded].into_iter().find_map(|id| by_id.get(&(id, (*name).into())).copied())
        })?;
        self.used.borrow_mut().insert(address(tag));
        Some(tag)
    }

    pub(super) fn is_used(&self, tag: Tag<'_>) -> bool {
        self.used.borrow().contains(&address(tag))
    }

    /// What an attribute refers to, which the file cannot do without.
    pub(super) fn need(&self, tag: Tag<'a>, attribute: &str, names: &[&str]) -> Result<Tag<'a>> {
        let url = tag.text(attribute).unwrap_or_default();
        self.find(url, names).ok_or_else(|| match url.split_once('#') {
            Some((file, _)) if !file.is_empty() => {
                let cause =
                    format!("line {}: it refers into another file, \"{file}\"", tag.0.line());
                Error::unsupported(cause).with_remedy("place both files with a *.model.xml")
            }
            _ => tag.error(format!("there is no <{}> \"{url}\"", names[0])),
        })
    }
}
