//! Reads a store's lists and errors. Elements go by their local names, as Amazon, Google and others
//! put them in different namespaces or in none.

use percent_encoding::percent_decode_str;
use roxmltree::{Document, Node};

use crate::host::writing::Listed;

/// One page of a list.
pub(super) struct Page {
    /// By their whole keys.
    pub(super) objects: Vec<Listed>,
    pub(super) next: Option<String>,
}

/// A store's reason for an error. What it does not give is empty.
#[derive(Default)]
pub(super) struct Reason {
    pub(super) code: String,
    pub(super) message: String,
}

fn text<'a>(parent: Node<'a, '_>, name: &str) -> Option<&'a str> {
    parent.children().find(|child| child.has_tag_name(name))?.text()
}

impl Page {
    pub(super) fn parse(xml: &str) -> Result<Self, String> {
        let document = Document::parse(xml).map_err(|cause| cause.to_string())?;
        let root = document.root_element();
        if !root.has_tag_name("ListBucketResult") {
            return Err("the reply is not a list".into());
        }
        let is_encoded = text(root, "EncodingType") == Some("url");
        let mut objects = Vec::new();
        for object in root.children().filter(|child| child.has_tag_name("Contents")) {
            let mut name = text(object, "Key").ok_or("an object has no key")?.to_owned();
            if is_encoded {
                name = percent_decode_str(&name.replace('+', " ")).decode_utf8_lossy().into_owned();
            }
            let modified = text(object, "LastModified").and_then(|time| time.parse().ok());
            objects.push(Listed {
                name,
                size: text(object, "Size").and_then(|size| size.parse().ok()).unwrap_or(0),
                modified: modified.and_then(|time: jiff::Timestamp| time.try_into().ok()),
            });
        }
        let next = match (text(root, "IsTruncated"), text(root, "NextContinuationToken")) {
            (Some("false"), _) => None,
            (Some("true"), None) => return Err("it is cut short, and names no next page".into()),
            (_, token) => token.map(str::to_owned),
        };
        Ok(Self { objects, next })
    }
}

impl Reason {
    pub(super) fn parse(xml: &str) -> Self {
        let Ok(document) = Document::parse(xml) else { return Self::default() };
        // It goes into a message, so it is kept to one short line.
        let line = |name| {
            let words = text(document.root_element(), name).unwrap_or_default().split_whitespace();
            let line = words.collect::<Vec<_>>().join(" ");
            line.chars().filter(|letter| !letter.is_control()).take(300).collect()
        };
        Self { code: line("Code"), message: line("Message") }
    }
}
