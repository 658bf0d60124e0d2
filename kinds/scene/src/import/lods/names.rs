//! Finds levels of detail by their names, such as `Rock_LOD0` and `Rock_LOD1`.

use std::collections::BTreeMap;

use super::LodGroup;
use crate::scene::Scene;
use crate::scene::document::Document;
use crate::settings::LodNames;

/// Each level's number and its nodes.
type Levels = BTreeMap<u32, Vec<usize>>;

/// A name in lower case without its level, and the level. That comes last, or before the number
/// that Blender gives a copy, as in `Rock_LOD1.001`.
fn split(name: &str) -> Option<(String, u32)> {
    let start = name.as_bytes().windows(3).rposition(|own| own.eq_ignore_ascii_case(b"lod"))?;
    let (stem, rest) = (&name[..start], &name[start + 3..]);
    let rest = rest.strip_prefix('_').unwrap_or(rest);
    let (digits, copy) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
    let are_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let bare = stem.trim_end_matches(['_', '-', '.', ' ']);
    let is_word = bare.is_empty() || bare.len() < stem.len() || name[start..].starts_with("LOD");
    let is_level = is_word && digits.len() <= 2 && are_digits(digits);
    let level = digits.parse().ok().filter(|_| is_level && copy.get(1..).is_none_or(are_digits))?;
    Some((format!("{bare}{copy}").to_lowercase(), level))
}

pub(super) fn stem(name: &str) -> String {
    split(name).map_or_else(|| name.to_lowercase(), |(stem, _)| stem)
}

/// What nodes must have in common to be in one group.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Family {
    parent: Option<usize>,
    /// That of a root, as each of a file's scenes may show another level.
    subscene: Option<usize>,
    stem: String,
}

/// The groups among siblings, less the nodes that are `taken`. With no level 0, the
/// sibling or the parent that has the bare name is the first.
pub(super) fn node_groups(
    document: &Document,
    taken: &foldhash::HashSet<usize>,
    rule: LodNames,
) -> Vec<LodGroup> {
    let Scene { nodes, meshes, .. } = &document.scene;
    let mut subscenes = foldhash::HashMap::default();
    for (index, subscene) in document.subscenes.iter().enumerate().rev() {
        let is_default = index == document.default_subscene;
        subscenes.extend(subscene.roots.iter().map(|&root| (root, (!is_default).then_some(index))));
    }
    let family = |node: usize, stem| {
        let subscene = subscenes.get(&node).copied().flatten();
        Family { parent: nodes[node].parent, subscene, stem }
    };
    let mesh_name = |node: usize| nodes[node].mesh.map_or("", |mesh| &meshes[mesh].name);
    let (mut families, mut others) = (BTreeMap::<_, Levels>::new(), Vec::new());
    for node in (0..nodes.len()).filter(|node| !taken.contains(node)) {
        match split(&nodes[node].name).or_else(|| split(mesh_name(node))) {
            Some((stem, level)) => {
                families
                    .entry(family(node, stem))
                    .or_default()
                    .entry(level)
                    .or_default()
                    .push(node);
            }
            None => others.push(node),
        }
    }
    if families.is_empty() {
        return Vec::new();
    }
    families.retain(|_, levels| levels.keys().any(|&level| level > 0));
    let unfinished = families.iter().filter(|(_, levels)| !levels.contains_key(&0));
    let mut firsts = BTreeMap::from_iter(unfinished.map(|(family, _)| (family, Vec::new())));
    for node in others {
        let named =
            |name: &&str| !name.is_empty() && firsts.contains_key(&family(node, stem(name)));
        let Some(name) = [&*nodes[node].name, mesh_name(node)].into_iter().find(named) else {
            continue;
        };
        if let Some(first) = firsts.get_mut(&family(node, stem(name))) {
            first.push(node);
        }
    }
    let mut groups = Vec::new();
    for (family, levels) in &families {
        let mut levels = levels.clone();
        if let Some(siblings) = firsts.get(family) {
            let is_first = |&node: &usize| {
                nodes[node].mesh.is_some() && stem(&nodes[node].name) == family.stem
            };
            let parent = Vec::from_iter(family.parent.filter(is_first));
            levels.insert(0, if siblings.is_empty() { parent } else { siblings.clone() });
        }
        // A node that only its mesh's name makes a level may well be another thing.
        let is_named = |&node: &usize| {
            let name = &nodes[node].name;
            !name.is_empty() && stem(name) == family.stem
        };
        let can_move = rule == LodNames::Anywhere && levels.values().flatten().all(is_named);
        for levels in by_place(levels, &document.scene) {
            let levels = levels.into_values().filter(|nodes| !nodes.is_empty()).collect();
            groups.push(LodGroup { levels, coverages: Vec::new(), can_move });
        }
    }
    groups
}

/// Where a level has several nodes, they are instances, and each place has a group.
fn by_place(levels: Levels, scene: &Scene) -> Vec<Levels> {
    if levels.values().all(|nodes| nodes.len() <= 1) {
        return vec![levels];
    }
    let mut places = BTreeMap::<_, Levels>::new();
    for (level, nodes) in levels {
        for node in nodes {
            let place = crate::scene::geometry::raw::bits(scene.nodes[node].matrix[3]);
            places.entry(place).or_default().entry(level).or_default().push(node);
        }
    }
    places.into_values().collect()
}

/// Meshes, the finest first, whose later levels no node draws.
pub(super) fn mesh_groups(scene: &Scene) -> Vec<Vec<usize>> {
    let meshes = || scene.meshes.iter().enumerate().filter(|(_, own)| !own.primitives.is_empty());
    let mut families = BTreeMap::<String, BTreeMap<u32, usize>>::new();
    let mut drawn = None;
    for (index, mesh) in meshes() {
        let Some((stem, level @ 1..)) = split(&mesh.name) else { continue };
        let all = || foldhash::HashSet::from_iter(scene.nodes.iter().filter_map(|node| node.mesh));
        if !drawn.get_or_insert_with(all).contains(&index) {
            families.entry(stem).or_default().entry(level).or_insert(index);
        }
    }
    for (index, mesh) in meshes().filter(|_| drawn.is_some()) {
        if split(&mesh.name).is_none_or(|(_, level)| level == 0)
            && let Some(levels) = families.get_mut(&stem(&mesh.name))
        {
            levels.entry(0).or_insert(index);
        }
    }
    let whole = families.into_values().filter(|levels| levels.contains_key(&0));
    whole.map(|levels| levels.into_values().collect()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_level_is_the_last_word_of_a_name() {
        let cases = [
            ("Rock_LOD1", Some(("rock", 1))),
            ("rock.lod02", Some(("rock", 2))),
            ("RockLOD_3", Some(("rock", 3))),
            ("LOD0", Some(("", 0))),
            ("Rock_Lod1.001", Some(("rock.001", 1))),
            ("Clod1", None),
            ("Rock_LOD", None),
            ("Rock_LOD1_collider", None),
            ("Rock_LOD+1", None),
        ];
        for (name, expected) in cases {
            let expected = expected.map(|(stem, level)| (stem.to_owned(), level));
            assert_eq!(super::split(name), expected, "{name}");
        }
    }
}
