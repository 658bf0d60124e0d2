//! A tree of values, laid flat so that C can name a node by a number and borrow its strings.

use std::collections::VecDeque;
use std::ops::Range;

use serde_json::Value;

use crate::abi::{self, numbers::*};
use crate::error::{CallError, Result};

pub(crate) struct ValueTree {
    /// Breadth first, so that each node's children lie together. A map's are in order of name.
    nodes: Vec<Node>,
    /// Each node's number, apart, so that a list's are an array.
    numbers: Vec<f64>,
    /// Names and strings, each with a final zero. The first is empty.
    texts: String,
}

struct Node {
    r#type: u32,
    has_only_numbers: bool,
    integer: i64,
    name: Range<usize>,
    string: Range<usize>,
    children: Range<usize>,
}

impl ValueTree {
    pub(super) fn new(root: &Value) -> Self {
        let mut value_tree =
            Self { nodes: Vec::new(), numbers: Vec::new(), texts: "\0".to_owned() };
        let mut waiting = VecDeque::from([("", root)]);
        while let Some((name, value)) = waiting.pop_front() {
            let next_index = |waiting: &VecDeque<_>| value_tree.nodes.len() + 1 + waiting.len();
            let first_child = next_index(&waiting);
            waiting.extend(value.as_array().into_iter().flatten().map(|item| ("", item)));
            let fields = value.as_object().into_iter().flatten();
            let mut fields = Vec::from_iter(fields.map(|(name, it)| (&**name, it)));
            // They are not in order if any crate of the program has asked `serde_json` otherwise.
            fields.sort_unstable_by_key(|&(name, _)| name);
            waiting.extend(fields);
            let children = first_child..next_index(&waiting);
            value_tree.push(name, value, children);
        }
        value_tree
    }

    fn push(&mut self, name: &str, value: &Value, children: Range<usize>) {
        let number = value.as_f64().or(value.as_bool().map(f64::from)).unwrap_or(0.0);
        let node = Node {
            r#type: match value {
                Value::Null => NULL,
                Value::Bool(_) => BOOL,
                Value::Number(_) => NUMBER,
                Value::String(_) => STRING,
                Value::Array(_) => LIST,
                Value::Object(_) => MAP,
            },
            has_only_numbers: (value.as_array())
                .is_some_and(|items| !items.is_empty() && items.iter().all(Value::is_number)),
            integer: value.as_i64().unwrap_or(number as i64),
            name: self.store(name),
            string: self.store(value.as_str().unwrap_or("")),
            children,
        };
        self.nodes.push(node);
        self.numbers.push(number);
    }

    fn store(&mut self, text: &str) -> Range<usize> {
        if text.is_empty() {
            return 0..0;
        }
        let start = self.texts.len();
        self.texts.extend([text, "\0"]);
        start..start + text.len()
    }

    fn node(&self, index: usize) -> Result<&Node> {
        self.nodes.get(index).ok_or_else(|| CallError::unknown("node", index))
    }

    pub(super) fn child(&self, parent: usize, index: usize) -> Result<usize> {
        let child = self.node(parent)?.children.clone().nth(index);
        child.ok_or_else(|| CallError::missing(format!("child {index}")))
    }

    pub(super) fn find(&self, from: usize, path: &str) -> Result<usize> {
        path.split('/').filter(|step| !step.is_empty()).try_fold(from, |parent, step| {
            let parent = self.node(parent)?;
            let mut children = parent.children.clone();
            let child = match parent.r#type {
                LIST => step.parse().ok().and_then(|index| children.nth(index)),
                _ => (self.nodes[children.clone()])
                    .binary_search_by_key(&step, |child| &self.texts[child.name.clone()])
                    .ok()
                    .map(|index| children.start + index),
            };
            child.ok_or_else(|| CallError::missing(format!("value at \"{step}\" in \"{path}\"")))
        })
    }

    pub(super) fn describe(&self, index: usize, revision: u32) -> Result<abi::Value> {
        let node = self.node(index)?;
        let numbers = node.has_only_numbers.then(|| self.numbers[node.children.clone()].as_ptr());
        Ok(abi::Value {
            name: self.texts[node.name.start..].as_ptr().cast(),
            string: self.texts[node.string.start..].as_ptr().cast(),
            numbers: numbers.unwrap_or_default(),
            count: node.children.len() + node.string.len(),
            node: index,
            number: self.numbers[index],
            integer: node.integer,
            r#type: node.r#type,
            revision,
        })
    }
}
