//! Memory by folder, two levels at a time.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::reply::{Reply, RouteResult};
use crate::routes::Call;

/// In a folder. The smaller rest share a node.
const MAX_NODES: usize = 100;
const LEVELS: u32 = 2;

#[derive(Clone, Copy)]
struct Item<'a> {
    descriptor: &'a str,
    /// What is left of it below the folder at hand.
    rest: &'a str,
    kind: &'static str,
    bytes: u64,
}

#[derive(Default, Serialize)]
struct Node<'a> {
    name: String,
    bytes: u64,
    count: usize,
    /// The one that has most of its bytes.
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    descriptor: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    folder: Option<&'a str>,
    children: Vec<Self>,
}

pub(crate) fn treemap(call: &Call<'_>) -> RouteResult {
    let folder = call.argument::<Option<String>>("folder")?.unwrap_or_default();
    let folder = folder.trim_matches('/');
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let assets = call.game.live_assets();
    let items = assets.iter().filter_map(|asset| {
        let (descriptor, kind, bytes) = (asset.descriptor(), asset.kind(), asset.memory_size());
        let rest = descriptor.strip_prefix(&prefix).filter(|_| bytes > 0)?;
        Some(Item { descriptor, rest, kind, bytes })
    });
    Reply::json(of_folder(folder, folder, &items.collect::<Vec<_>>(), LEVELS))
}

fn of_folder<'a>(name: &str, path: &'a str, items: &[Item<'a>], levels: u32) -> Node<'a> {
    let mut kinds = BTreeMap::<_, u64>::new();
    for item in items {
        *kinds.entry(item.kind).or_default() += item.bytes;
    }
    Node {
        name: name.into(),
        bytes: kinds.values().sum(),
        count: items.len(),
        kind: kinds.iter().max_by_key(|(_, bytes)| **bytes).map_or("", |(kind, _)| kind),
        descriptor: None,
        folder: Some(path),
        children: if levels == 0 { Vec::new() } else { children(items, levels - 1) },
    }
}

fn children<'a>(items: &[Item<'a>], levels: u32) -> Vec<Node<'a>> {
    let (mut nodes, mut folders) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for &item in items {
        let Item { descriptor, rest, kind, bytes } = item;
        // A slash after the first file's name is no folder of this asset.
        match rest.split_once('/').filter(|(name, _)| !name.contains(['#', '@', '{', ';'])) {
            Some((name, rest)) => {
                let path = &descriptor[..descriptor.len() - rest.len() - 1];
                folders.entry((name, path)).or_default().push(Item { rest, ..item });
            }
            None => {
                let (name, descriptor) = (rest.into(), Some(descriptor));
                nodes.push(Node { name, bytes, count: 1, kind, descriptor, ..Node::default() });
            }
        }
    }
    nodes.extend(folders.iter().map(|(&(name, path), items)| of_folder(name, path, items, levels)));
    nodes.sort_by(|a, b| (Reverse(a.bytes), &a.name).cmp(&(Reverse(b.bytes), &b.name)));
    if nodes.len() > MAX_NODES {
        let rest = nodes.split_off(MAX_NODES - 1);
        nodes.push(Node {
            name: format!("{} more", rest.len()),
            bytes: rest.iter().map(|node| node.bytes).sum(),
            count: rest.iter().map(|node| node.count).sum(),
            kind: rest[0].kind,
            ..Node::default()
        });
    }
    nodes
}
