//! Whether a scene holds all that its glTF file does. A key that no struct of [`json`](super::json)
//! declares counts as content, unless it is listed here as saying nothing.

use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer};
use serde_ignored::Path;

use super::super::document::{Document, Stage};
use super::accessors::Accessors;
use super::json::Root;

/// Keys that repeat what the data says, or only label how it is stored, by the list that they are in.
const NOT_CONTENT: [(&str, &[&str]); 9] = [
    ("accessors", &["min", "max", "name"]),
    ("asset", &["generator"]),
    ("bufferViews", &["target", "name"]),
    ("buffers", &["name"]),
    ("cameras", &["type"]),
    ("images", &["mimeType", "name"]),
    ("samplers", &["name"]),
    ("skins", &["skeleton", "name"]),
    ("textures", &["name"]),
];

/// A file's JSON, and what was passed over in it.
pub(super) struct Parsed {
    pub(super) root: Root,
    pub(super) unread_extensions: BTreeSet<String>,
    has_unread_keys: bool,
}

impl<'de> Deserialize<'de> for Parsed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (mut unread_extensions, mut has_unread_keys) = (BTreeSet::new(), false);
        let root = serde_ignored::deserialize(deserializer, |path| {
            let Path::Map { parent, key } = &path else { return };
            let holder = holder(parent);
            if holder == "extensions" {
                unread_extensions.insert(key.clone());
            }
            let mut lists = NOT_CONTENT.iter();
            has_unread_keys |= !lists.any(|(list, keys)| *list == holder && keys.contains(&&**key));
        })?;
        Ok(Self { root, unread_extensions, has_unread_keys })
    }
}

/// The key of the object at `path`, or of the list that it is in.
fn holder<'a>(path: &'a Path<'_>) -> &'a str {
    match path {
        Path::Map { key, .. } => key,
        Path::Seq { parent, .. } | Path::Some { parent } => holder(parent),
        _ => "",
    }
}

pub(super) fn is_all_read(parsed: &Parsed, accessors: &Accessors<'_>, document: &Document) -> bool {
    let (root, scene) = (&parsed.root, &document.scene);
    let is_only_names = |extras: &serde_json::Value| {
        extras
            .as_object()
            .map_or(extras.is_null(), |own| own.keys().all(|key| key == "targetNames"))
    };
    let primitives = scene.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let maps = root.materials.iter().flat_map(|material| material.maps()).flat_map(|(_, map)| map);
    let is_in_the_scene = |stage: &Stage| {
        let children = (0..scene.nodes.len()).filter(|&node| scene.nodes[node].parent.is_some());
        are_all_used(scene.nodes.len(), children.chain(stage.roots.iter().copied()))
    };
    !parsed.has_unread_keys
        && root.nodes.iter().all(|node| node.extras.is_none())
        && root.meshes.iter().all(|mesh| is_only_names(&mesh.extras))
        && root.scenes.len() <= 1
        && document.stages.iter().all(is_in_the_scene)
        && are_all_used(scene.meshes.len(), scene.nodes.iter().filter_map(|node| node.mesh))
        && are_all_used(scene.materials.len(), primitives.filter_map(|part| part.material))
        && are_all_used(root.textures.len(), maps.filter_map(|map| map.index))
        && are_all_used(document.images.len(), document.maps.iter().map(|map| map.image))
        && accessors.is_all_read()
}

fn are_all_used(count: usize, places: impl Iterator<Item = usize>) -> bool {
    let mut is_used = vec![false; count];
    for place in places.filter(|&place| place < count) {
        is_used[place] = true;
    }
    !is_used.contains(&false)
}
