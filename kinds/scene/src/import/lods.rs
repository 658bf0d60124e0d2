//! Turns the levels of detail that an artist made into [`Mesh::lods`].
//!
//! A *group* has some nodes for each level. The meshes under the first level's nodes are its
//! *bases*. Each mesh of a later level moves into the base that is most like it, and its node then
//! draws nothing.

mod errors;
mod names;
mod placement;

use std::sync::Arc;

use glam::{Mat4, Vec3};
use sutler_core::Result;
use sutler_core::vfs::Path;

use super::SceneBuilder;
use crate::scene::node::largest_scale;
use crate::scene::{Bounds, Lod, Matrix, Mesh, Scene};
use placement::{Placement, matrix};

/// Later levels of a group are left out, and no exporter writes so many.
const MAX_LEVELS: usize = 16;

pub(crate) struct LodGroup {
    /// Each level's nodes, the finest first. Each level has some.
    levels: Vec<Vec<usize>>,
    /// The share of the screen under which each level gives way to the next, where that is known.
    coverages: Vec<f32>,
    /// Whether only the names of their meshes say that the nodes are levels. They may then be two
    /// things in different places.
    is_by_meshes: bool,
}

/// A mesh in a group.
#[derive(Clone, Copy)]
struct Member {
    mesh: usize,
    node: Option<usize>,
    skin: Option<usize>,
    /// Into its group's space, at rest. That is the space of the first level's parent, with its
    /// origin at the first level, so that floats keep levels in line far from the scene's origin.
    matrix: Mat4,
}

impl SceneBuilder {
    /// Says that nodes, each with all that is in it, are levels of detail of the first.
    #[cfg(any(feature = "gltf", feature = "fbx"))]
    pub(crate) fn add_lod_group(&mut self, nodes: Vec<usize>, coverages: Vec<f32>) {
        let levels = nodes.into_iter().map(|node| vec![node]).collect();
        self.lod_groups.push(LodGroup { levels, coverages, is_by_meshes: false });
    }

    /// The nodes of the groups that have been added.
    pub(crate) fn lod_nodes(&self) -> impl Iterator<Item = usize> {
        self.lod_groups.iter().flat_map(|group| group.levels.iter().flatten().copied())
    }

    /// Merges the groups that the format has added, and those that names such as `Rock_LOD1` make.
    pub(super) fn merge_lods(&mut self) -> Result<()> {
        let mut groups = names::node_groups(&self.document, &self.lod_nodes().collect());
        groups.append(&mut self.lod_groups);
        let unplaced = names::mesh_groups(&self.document.scene);
        if groups.is_empty() && unplaced.is_empty() {
            return Ok(());
        }
        // A group within another goes first, so that the outer one meets only its finest level.
        groups.sort_by_key(|group| std::cmp::Reverse(group.levels.first().cloned()));
        let mut merger = Merger::new(self);
        for group in groups {
            merger.merge_nodes(&group)?;
        }
        for meshes in unplaced {
            let member = |mesh| Member { mesh, node: None, skin: None, matrix: Mat4::IDENTITY };
            if merger.builder.document.scene.meshes[meshes[0]].lods.is_empty() {
                let levels = meshes.into_iter().take(MAX_LEVELS).map(|mesh| vec![member(mesh)]);
                merger.merge(&Vec::from_iter(levels), &[])?;
            }
        }
        merger.finish();
        Ok(())
    }
}

/// A base's mesh and skin, and for each level each mesh that it takes with its skin and matrix.
type Recipe = (usize, Option<usize>, Vec<Vec<(usize, Option<usize>, [u32; 16])>>);

struct Merger<'a> {
    builder: &'a mut SceneBuilder,
    worlds: Vec<Matrix>,
    /// The mesh that each recipe gave, which all instances share.
    made: foldhash::HashMap<Recipe, usize>,
    /// For each of the file's meshes, whether nodes with different skins draw it.
    has_many_skins: Vec<bool>,
    moved: Vec<usize>,
}

impl<'a> Merger<'a> {
    fn new(builder: &'a mut SceneBuilder) -> Self {
        let scene = &builder.document.scene;
        let mut skins = vec![None; scene.meshes.len()];
        let mut has_many_skins = vec![false; scene.meshes.len()];
        for node in &scene.nodes {
            let Some(mesh) = node.mesh else { continue };
            has_many_skins[mesh] |= *skins[mesh].get_or_insert(node.skin) != node.skin;
        }
        let worlds = scene.world_matrices();
        Self { builder, worlds, made: Default::default(), has_many_skins, moved: Vec::new() }
    }

    fn merge_nodes(&mut self, group: &LodGroup) -> Result<()> {
        let roots = foldhash::HashSet::from_iter(group.levels.iter().flatten().copied());
        let mut levels = Vec::new();
        for nodes in &group.levels {
            levels.push(self.members(nodes, group.levels[0][0], &roots)?);
        }
        levels.retain(|members| !members.is_empty());
        let Some((bases, later @ [_, ..])) = levels.split_first_mut() else { return Ok(()) };
        let scene = &mut self.builder.document.scene;
        let is_apart = |level: &Vec<Member>| !placement::overlap(scene, bases, level);
        if group.is_by_meshes && later.iter().any(is_apart) {
            return Ok(());
        }
        for level in later.iter_mut() {
            placement::line_up(scene, bases, level);
        }
        // An editor shows one level at a time, which need not have been the first.
        let is_visible = roots.iter().any(|&root| scene.nodes[root].is_visible);
        for &root in &group.levels[0] {
            scene.nodes[root].is_visible = is_visible;
        }
        self.merge(&levels[..levels.len().min(MAX_LEVELS)], &group.coverages)?;
        for node in levels[1..].iter().flatten().filter_map(|member| member.node) {
            let node = &mut self.builder.document.scene.nodes[node];
            (node.mesh, node.skin) = (None, None);
        }
        Ok(())
    }

    /// The meshes in some nodes, less those in the group's other `roots`. `first` is its first node.
    fn members(
        &mut self,
        nodes: &[usize],
        first: usize,
        roots: &foldhash::HashSet<usize>,
    ) -> Result<Vec<Member>> {
        let all = &self.builder.document.scene.nodes;
        let world =
            |node: Option<usize>| node.map_or(Mat4::IDENTITY, |own| matrix(&self.worlds[own]));
        let from_parent = Mat4::from_translation(-Vec3::from_slice(&all[first].matrix[3]));
        let from_scene = from_parent * world(all[first].parent).inverse();
        // A level that is outside the tree stands in for the first, as in `MSFT_lod`.
        let space =
            |node: usize| match all[node].parent.filter(|&own| Some(own) != all[first].parent) {
                None => from_parent,
                parent => from_scene * world(parent),
            };
        let mut open = Vec::from_iter(nodes.iter().rev().map(|&node| (node, space(node))));
        let mut members = Vec::new();
        while let Some((index, space)) = open.pop() {
            let scene = &self.builder.document.scene;
            let node = &scene.nodes[index];
            let own = space * matrix(&node.matrix);
            let children = node.children.iter().rev().filter(|child| !roots.contains(child));
            open.extend(children.map(|&child| (child, own)));
            let primitives = node.mesh.map_or(0, |mesh| scene.meshes[mesh].primitives.len());
            if let Some(mesh) = node.mesh.filter(|_| primitives > 0) {
                let of_skin =
                    node.skin.and_then(|skin| scene.skins[skin].rest_matrix(&self.worlds));
                let matrix = of_skin.map_or(own, |rest| from_scene * matrix(&rest));
                members.push(Member { mesh, node: Some(index), skin: node.skin, matrix });
            }
            self.builder.spend(1 + primitives, size_of::<Member>())?;
        }
        Ok(members)
    }

    fn merge(&mut self, levels: &[Vec<Member>], coverages: &[f32]) -> Result<()> {
        let mut errors = None;
        for (base, plan) in levels[0].iter().zip(self.plans(levels)?) {
            let placed = |level: &Vec<Placement>| level.iter().map(Placement::key).collect();
            let recipe = (base.mesh, base.skin, plan.iter().map(placed).collect());
            let mesh = match self.made.get(&recipe) {
                Some(&mesh) => mesh,
                None => {
                    if errors.is_none() {
                        errors = Some(errors::of_levels(self.builder, levels, coverages)?);
                    }
                    self.make(base, &plan, errors.as_deref().unwrap_or_default())?
                }
            };
            self.made.insert(recipe, mesh);
            if let Some(node) = base.node {
                self.builder.document.scene.nodes[node].mesh = Some(mesh);
            }
        }
        Ok(())
    }

    /// For each base and each later level, the meshes that it takes. A mesh goes to a base of its
    /// name or, failing that, to the one whose box is nearest to its own.
    fn plans(&mut self, levels: &[Vec<Member>]) -> Result<Vec<Vec<Vec<Placement>>>> {
        let (bases, later) = (&levels[0], &levels[1..]);
        self.builder.spend(bases.len(), 8 * later.iter().map(Vec::len).sum::<usize>())?;
        let scene = &self.builder.document.scene;
        let describe = |own: &Member| (names::stem(&own.name(scene)), own.bounds(scene));
        let described = Vec::from_iter(bases.iter().map(describe));
        let mut plans = vec![vec![Vec::new(); later.len()]; bases.len()];
        for (level, members) in later.iter().enumerate() {
            for member in members {
                let (name, Bounds { min, max }) = describe(member);
                let unlikeness = |&base: &usize| {
                    let (own_name, own) = &described[base];
                    let gap = |a: [f32; 3], b: [f32; 3]| Vec3::from(a).distance(b.into());
                    (*own_name != name, (gap(min, own.min) + gap(max, own.max)).to_bits())
                };
                let base = (0..bases.len()).min_by_key(unlikeness).unwrap_or(0);
                plans[base][level].push(Placement::new(scene, &bases[base], *member));
            }
        }
        Ok(plans)
    }

    /// Gives a base's mesh its levels, or a copy of the mesh if other nodes need it as it is.
    fn make(&mut self, base: &Member, plan: &[Vec<Placement>], errors: &[f32]) -> Result<usize> {
        let scale = largest_scale(&base.matrix.to_cols_array_2d());
        let mut lods = Vec::new();
        for (placements, error) in plan.iter().zip(errors) {
            let mut lod = Lod::new(Vec::new(), (error / scale).min(f32::MAX));
            for placement in placements {
                let (start, member) = (lod.primitives.len(), placement.member);
                lod.primitives.extend(placement.primitives(self.builder, base)?);
                let names = member.part_names(&self.builder.document.scene);
                lod.sources.extend(names.map(|name| (name, [start, lod.primitives.len()])));
                self.moved.push(member.mesh);
            }
            set_bases(&mut lod, &self.builder.document.scene.meshes[base.mesh]);
            lods.push(lod);
        }
        let mesh = &mut self.builder.document.scene.meshes[base.mesh];
        if mesh.lods.is_empty() && self.has_many_skins.get(base.mesh) != Some(&true) {
            mesh.lods = lods;
            return Ok(base.mesh);
        }
        let copy = Mesh { lods, ..mesh.clone() };
        self.builder.add_mesh(copy)
    }

    /// Empties the meshes that have moved, unless something still draws them. They keep their places,
    /// and with those the other meshes' numbers.
    fn finish(self) {
        let scene = &mut self.builder.document.scene;
        let drawn = foldhash::HashSet::from_iter(scene.nodes.iter().filter_map(|node| node.mesh));
        for mesh in self.moved.into_iter().filter(|mesh| !drawn.contains(mesh)) {
            if scene.meshes[mesh].lods.is_empty() {
                scene.meshes[mesh].primitives.clear();
            }
        }
    }
}

/// Each primitive of an artist's level stands for one of the mesh's that has its material. Where
/// several have it, they pair up in order, and the last takes any that are left.
fn set_bases(lod: &mut Lod, mesh: &Mesh) {
    let mut by_material = foldhash::HashMap::<_, Vec<usize>>::default();
    for (index, primitive) in mesh.primitives.iter().enumerate().rev() {
        by_material.entry(primitive.material).or_default().push(index);
    }
    for primitive in &mut lod.primitives {
        let left = by_material.get_mut(&primitive.material);
        primitive.base =
            left.and_then(|left| if left.len() > 1 { left.pop() } else { left.first().copied() });
    }
}

impl Member {
    /// In its group's space.
    fn bounds(&self, scene: &Scene) -> Bounds {
        scene.meshes[self.mesh].bounds().moved(&self.matrix.to_cols_array_2d())
    }

    fn name(&self, scene: &Scene) -> Arc<str> {
        let of_node = self.node.map(|node| &scene.nodes[node].name).filter(|own| !own.is_empty());
        of_node.unwrap_or(&scene.meshes[self.mesh].name).clone()
    }

    /// What a descriptor's part can call it.
    fn part_names(&self, scene: &Scene) -> impl Iterator<Item = Arc<str>> + use<> {
        // Optimizers move a node's mesh to a child with no name.
        let node = self.node.map(|node| &scene.nodes[node]);
        let parent = node.filter(|own| own.name.is_empty()).and_then(|own| own.parent);
        let of_node = parent.map(|parent| &scene.nodes[parent]).or(node).map(|own| &*own.name);
        let number = format!("mesh{}", self.mesh);
        let names = [&*scene.meshes[self.mesh].name, of_node.unwrap_or_default(), &number];
        let mut names = Vec::from(names.map(|name| Arc::<str>::from(Path::fold(name))));
        names.dedup();
        names.into_iter().filter(|name| !name.is_empty())
    }
}
