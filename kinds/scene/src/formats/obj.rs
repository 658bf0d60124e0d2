//! Wavefront OBJ. Each object or group is a node and a mesh, with a primitive for each material.

mod mtl;
mod parse;
mod statements;

use sutler_core::{Context, Result};

use crate::import::corners::Welded;
use crate::import::triangulation::Triangulator;
use crate::import::{SceneBuilder, text};
use crate::scene::{Mesh, Node, Primitive, RawGeometry, Topology, Transform};
use parse::{Batch, Obj};

pub(super) fn read(context: &mut Context<'_>, builder: &mut SceneBuilder) -> Result<()> {
    let file = context.read()?;
    let text = text::decode(&file, context.body(), &mut builder.report)?;
    let mut obj = parse::parse(&text, builder.max_nodes, &mut builder.report)?;
    let mut materials = mtl::Materials::load(&obj.libraries, context, builder)?;
    for group in std::mem::take(&mut obj.groups) {
        let mut primitives = Vec::new();
        for batch in group.batches {
            let material =
                batch.material.map(|name| materials.index(&obj.materials[name], builder));
            let raw = raw(&obj, batch, &mut builder.triangulator)?;
            primitives.push(Primitive::new(builder.geometry(raw)?, material));
        }
        let node = Node::new(&group.name, Transform::IDENTITY);
        let mesh =
            builder.add_mesh(Mesh { name: node.name.clone(), primitives, ..Mesh::default() })?;
        builder.add_node(Node { mesh: Some(mesh), ..node }, None)?;
    }
    Ok(())
}

fn raw(obj: &Obj, batch: Batch, triangulator: &mut Triangulator) -> Result<RawGeometry> {
    let welded = Welded::new(&batch.corners, 3, 0);
    let uvs = welded.gather(1, &obj.uvs, [0.0; 2]);
    let mut raw = RawGeometry {
        topology: batch.topology,
        positions: welded.gather(0, &obj.positions, [0.0; 3]),
        colors: welded.gather(0, &obj.colors, [1.0; 4]),
        normals: welded.gather(2, &obj.normals, [0.0; 3]),
        uvs: Vec::from_iter((!uvs.is_empty()).then_some(uvs)),
        indices: welded.indices,
        ..RawGeometry::default()
    };
    if batch.topology != Topology::Triangles {
        return Ok(raw);
    }
    raw.indices = triangulator.triangulate(&raw.positions, raw.indices, &batch.sizes)?;
    if obj.has_smoothing && raw.normals.is_empty() {
        let faces = batch.smoothing.iter().zip(&batch.sizes);
        let groups =
            faces.flat_map(|(&group, &size)| std::iter::repeat_n(group, size as usize - 2));
        raw.smoothing_groups = Some(groups.collect());
    }
    Ok(raw)
}
