//! Turns the levels of detail that an artist made into [`Mesh::lods`].
//!
//! A *group* has some nodes for each level. The meshes under the first level's nodes are its
//! *bases*. Each mesh of a later level moves into the base that is most like it, and its node then
//! draws nothing.

mod errors;
mod members;
mod names;
mod placement;

use std::collections::hash_map::Entry;

use glam::Vec3;
use sutler_core::Result;

use super::SceneBuilder;
use crate::scene::node::largest_scale;
use crate::scene::{Bounds, Lod, Matrix, Mesh, Property};
use crate::settings::LodNames;
use members::Member;
use placement::{Placement, set_bases};

/// Later levels of a group are left out, and no exporter writes so many.
const MAX_LEVELS: usize = 16;

pub(crate) struct LodGroup {
    /// Each level's nodes, the finest first. Each level has some.
    levels: Vec<Vec<usize>>,
    /// The share of the screen under which each level gives way to the next, where that is known.
    coverages: Vec<f32>,
    /// Whether a level that lies elsewhere is moved onto the first. If not, it is taken for another
    /// thing, and stays as it is.
    can_move: bool,
}

impl SceneBuilder {
    /// Says that nodes, each with all that is in it, are levels of detail of the first.
    #[cfg(any(feature = "gltf", feature = "fbx"))]
    pub(crate) fn add_lod_group(&mut self, nodes: Vec<usize>, coverages: Vec<f32>) {
        let levels = nodes.into_iter().map(|node| vec![node]).collect();
        self.lod_groups.push(LodGroup { levels, coverages, can_move: true });
    }

    /// The nodes of the groups that have been added.
    pub(crate) fn lod_nodes(&self) -> impl Iterator<Item = usize> {
        self.lod_groups.iter().flat_map(|group| group.levels.iter().flatten().copied())
    }

    /// Merges the groups that the format has added, and those that names such as `Rock_LOD1` make.
    pub(super) fn merge_lods(&mut self, rule: LodNames) -> Result<()> {
        let (mut groups, mut unplaced) = (Vec::new(), Vec::new());
        if rule != LodNames::None {
            groups = names::node_groups(&self.document, &self.lod_nodes().collect(), rule);
            unplaced = names::mesh_groups(&self.document.scene);
        }
        groups.append(&mut self.lod_groups);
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
            if merger.builder.document.scene.meshes[meshes[0]].lods.is_empty() {
                let levels =
                    meshes.into_iter().take(MAX_LEVELS).map(|mesh| vec![Member::unplaced(mesh)]);
                merger.merge(&Vec::from_iter(levels), &[])?;
            }
        }
        merger.finish()
    }
}

/// A base's mesh and skin, and for each level each mesh that it takes with its skin and matrix.
type Recipe = (usize, Option<usize>, Vec<Vec<(usize, Option<usize>, [u32; 16])>>);

struct Merger<'a> {
    builder: &'a mut SceneBuilder,
    worlds: Vec<Matrix>,
    /// The mesh that each recipe gave, which all instances share.
    made: foldhash::HashMap<Recipe, usize>,
    /// The nodes whose morph weights a clip changes.
    morphing: foldhash::HashSet<usize>,
    /// The nodes that have been given a mesh with levels.
    bases: foldhash::HashSet<usize>,
    /// The nodes whose meshes have moved, each with its level's node. Other groups can share that.
    merged: foldhash::HashMap<usize, usize>,
    /// The file's own meshes that have gained levels for some node.
    changed: foldhash::HashSet<usize>,
    /// The meshes that have become levels.
    moved: Vec<usize>,
}

impl<'a> Merger<'a> {
    fn new(builder: &'a mut SceneBuilder) -> Self {
        let scene = &builder.document.scene;
        let channels = scene.clips.iter().flat_map(|clip| &clip.channels);
        let of_weights = channels.filter(|channel| channel.property == Property::Weights);
        Self {
            morphing: of_weights.map(|channel| channel.node).collect(),
            worlds: scene.world_matrices(),
            builder,
            made: Default::default(),
            bases: Default::default(),
            merged: Default::default(),
            changed: Default::default(),
            moved: Vec::new(),
        }
    }

    fn merge_nodes(&mut self, group: &LodGroup) -> Result<()> {
        let roots = foldhash::HashSet::from_iter(group.levels.iter().flatten().copied());
        let mut levels = Vec::new();
        for nodes in &group.levels {
            levels.push(self.members(nodes, group.levels[0][0], &roots)?);
        }
        levels.retain(|members| !members.is_empty());
        let Some(bases) = levels.first().cloned() else { return Ok(()) };
        let scene = &mut self.builder.document.scene;
        if group.can_move {
            levels[1..].iter_mut().for_each(|level| placement::line_up(scene, &bases, level));
        } else {
            levels.retain(|level| placement::is_in_place(scene, &bases, level));
        }
        if levels.len() < 2 {
            return Ok(());
        }
        // An editor shows one level at a time, which need not have been the first.
        if levels.iter().flatten().filter_map(|own| own.root).any(|own| scene.nodes[own].is_visible)
        {
            for root in bases.iter().filter_map(|base| base.root) {
                scene.nodes[root].is_visible = true;
            }
        }
        if levels.len() > MAX_LEVELS {
            self.builder.report.ignore(format!("a level of detail after the {MAX_LEVELS}th"));
        }
        self.merge(&levels[..levels.len().min(MAX_LEVELS)], &group.coverages)?;
        self.merged.extend(levels[1..].iter().flatten().filter_map(|own| own.node.zip(own.root)));
        Ok(())
    }

    fn merge(&mut self, levels: &[Vec<Member>], coverages: &[f32]) -> Result<()> {
        let mut errors = None;
        for (base, plan) in levels[0].iter().zip(self.plans(levels)?) {
            let is_morphing =
                |own: &Member| own.node.is_some_and(|own| self.morphing.contains(&own));
            if !is_morphing(base) && plan.iter().flatten().any(|own| is_morphing(&own.member)) {
                self.builder
                    .report
                    .ignore("animated morphs in a level of detail and not in level 0");
            }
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
                self.bases.insert(node);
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

    /// Gives a base's mesh its levels, or a copy of the mesh if it has others already.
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
        if mesh.lods.is_empty() {
            mesh.lods = lods;
            self.changed.extend(base.node.map(|_| base.mesh));
            return Ok(base.mesh);
        }
        let copy = Mesh { lods, ..mesh.clone() };
        self.builder.add_mesh(copy)
    }

    /// Clears the nodes of the later levels, and gives nodes that are in no group their meshes as
    /// they were. Then empties the meshes that have moved, unless something still draws them. They
    /// keep their places, and with those the other meshes' numbers.
    fn finish(self) -> Result<()> {
        let mut copies = foldhash::HashMap::default();
        for index in 0..self.builder.document.scene.nodes.len() {
            let scene = &mut self.builder.document.scene;
            let node = &mut scene.nodes[index];
            if self.merged.contains_key(&index) {
                (node.mesh, node.skin) = (None, None);
            }
            let is_outside = !self.bases.contains(&index);
            let Some(mesh) = node.mesh.filter(|own| is_outside && self.changed.contains(own))
            else {
                continue;
            };
            let copy = match copies.entry(mesh) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(entry) => {
                    let plain = Mesh { lods: Vec::new(), ..scene.meshes[mesh].clone() };
                    *entry.insert(self.builder.add_mesh(plain)?)
                }
            };
            self.builder.document.scene.nodes[index].mesh = Some(copy);
        }
        let scene = &mut self.builder.document.scene;
        let drawn = foldhash::HashSet::from_iter(scene.nodes.iter().filter_map(|node| node.mesh));
        for mesh in self.moved.into_iter().filter(|mesh| !drawn.contains(mesh)) {
            if scene.meshes[mesh].lods.is_empty() {
                scene.meshes[mesh].primitives.clear();
            }
        }
        Ok(())
    }
}
