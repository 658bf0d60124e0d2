//! Meshes and the nodes that draw them. Those nodes share a mesh's geometry, and each has its own
//! materials.

use glam::Mat4;
use sutler_core::Result;

use super::extras;
use super::frames::Frames;
use super::geometry::{Polygons, topologies};
use super::materials::Materials;
use super::morphs::{Morphed, Shapes};
use super::nodes::{holder, index_of, name_of};
use super::skins::{self, BindPose, Rig};
use super::values::{inverse, mat4};
use crate::import::SceneBuilder;
use crate::import::influences::Influences;
use crate::scene::{Geometry, Mesh, Node, Primitive};

/// What the skins and morphs mean for the nodes and the clips.
pub(super) struct Deformed<'a> {
    pub(super) bind_pose: BindPose,
    pub(super) morphed: Vec<Morphed<'a>>,
}

/// A node that draws a mesh.
struct Instance<'a> {
    source: &'a ufbx::Node,
    index: usize,
    /// The material of each of the mesh's parts.
    materials: Vec<Option<usize>>,
}

pub(super) fn read<'a>(
    file: &'a ufbx::Scene,
    frames: &Frames,
    materials: &mut Materials<'_>,
    builder: &mut SceneBuilder,
) -> Result<Deformed<'a>> {
    let mut deformed = Deformed { bind_pose: BindPose::default(), morphed: Vec::new() };
    for mesh in &file.meshes {
        let instances = instances(mesh, materials, builder)?;
        if instances.is_empty() {
            builder.report.keep_source();
        } else if !mesh.faces.is_empty() {
            add(mesh, &instances, frames, &mut deformed, builder)?;
        }
    }
    Ok(deformed)
}

fn instances<'a>(
    mesh: &'a ufbx::Mesh,
    materials: &mut Materials<'_>,
    builder: &mut SceneBuilder,
) -> Result<Vec<Instance<'a>>> {
    let mut instances = Vec::new();
    for source in &mesh.element.instances {
        let Some(index) = index_of(source) else { continue };
        builder.spend(mesh.material_parts.len(), size_of::<Primitive>())?;
        let of_part = |part: &ufbx::MeshPart| {
            let slot = part.index as usize;
            let material = source.materials.get(slot).or(mesh.materials.get(slot));
            material.map(|material| materials.on_mesh(material, mesh, builder)).transpose()
        };
        let materials = mesh.material_parts.iter().map(of_part).collect::<Result<_>>()?;
        instances.push(Instance { source, index, materials });
    }
    Ok(instances)
}

fn add<'a>(
    mesh: &'a ufbx::Mesh,
    instances: &[Instance<'_>],
    frames: &Frames,
    deformed: &mut Deformed<'a>,
    builder: &mut SceneBuilder,
) -> Result<()> {
    let first = &instances[0];
    let skin = skins::deformer(mesh, &mut builder.report);
    // A skinned mesh goes into the scene's space, as its node does not place it.
    let wanted = match skin {
        Some(_) => frames.world().matrix() * mat4(&first.source.geometry_to_world),
        None => frames.of_contents(first.source),
    };
    let baked = if inverse(wanted).is_some() { wanted } else { frames.world().matrix() };
    let unbaked = baked.inverse();
    let rig = skin.map(|skin| Rig::new(skin, mesh, first.source, unbaked, frames, builder));
    let rig = rig.transpose()?;
    let shapes = Shapes::new(mesh, builder)?;
    let influences = rig.as_ref().map(|rig| &rig.influences[..]);
    let parts = parts(mesh, baked, influences, &shapes, builder)?;
    let mut skin = rig.map(|rig| rig.add(&mut deformed.bind_pose, builder)).transpose()?;
    if skin.is_some() && instances.len() > 1 {
        builder.report.ignore("a skin on a second instance of a mesh");
    }

    let template = Mesh {
        name: name_of(&mesh.element, first.source, builder)?,
        weights: shapes.weights().into(),
        extras: extras::of(&mesh.element, builder)?,
        ..Mesh::default()
    };
    let (mut by_materials, mut holders) = (foldhash::HashMap::default(), Vec::new());
    for Instance { source, index, materials } in instances {
        let added = match by_materials.get(materials) {
            Some(&added) => added,
            None => {
                let primitive = |(part, geometry): &(usize, Geometry)| {
                    Primitive::new(geometry.clone(), materials[*part])
                };
                let primitives = parts.iter().map(primitive).collect();
                builder.add_mesh(Mesh { primitives, ..template.clone() })?
            }
        };
        by_materials.insert(materials, added);
        let own = frames.of_contents(source);
        let node = if builder.document.scene.nodes[*index].mesh.is_some() {
            builder.add_node(Node::at("", own * unbaked), Some(*index))?
        } else if skin.is_some() || own == baked {
            *index
        } else {
            holder(*index, own * unbaked, builder)?
        };
        holders.push(node);
        let node = &mut builder.document.scene.nodes[node];
        (node.mesh, node.skin) = (Some(added), skin.take());
    }
    deformed.morphed.extend(shapes.on_nodes(holders));
    Ok(())
}

/// The mesh's geometries, each with the index of its part.
fn parts(
    mesh: &ufbx::Mesh,
    baked: Mat4,
    influences: Option<&[Influences]>,
    shapes: &Shapes<'_>,
    builder: &mut SceneBuilder,
) -> Result<Vec<(usize, Geometry)>> {
    let (mut polygons, mut parts) = (Polygons::new(mesh), Vec::new());
    for (index, part) in mesh.material_parts.iter().enumerate() {
        for topology in topologies(part) {
            let (mut raw, points) = polygons.part(part, topology, builder)?;
            if let Some(influences) = influences {
                Influences::store(points.iter().map(|&point| influences[point as usize]), &mut raw);
            }
            raw.morphs = shapes.gather(&points, builder)?;
            raw.transform(baked);
            parts.push((index, builder.geometry(raw)?));
        }
    }
    Ok(parts)
}
