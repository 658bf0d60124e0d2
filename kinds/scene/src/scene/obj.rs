//! Wavefront OBJ. Each object or group is a node and a mesh, with a primitive for each material.

mod mtl;
mod parse;
mod statements;

use super::corners::Welded;
use super::draft::Draft;
use super::geometry::Smoothing;
use super::{Mesh, Node, Primitive, RawGeometry, Topology, Transform, polygons, text};
use parse::{Batch, Obj};
use sutler_core::{Context, LoadResult, Result};

pub(super) fn read(context: &mut Context<'_>, draft: &mut Draft<'_>) -> LoadResult<()> {
    let file = context.read()?;
    let text = text::decode(&file, context.body(), &mut draft.remarks)?;
    let mut obj = parse::parse(&text, draft.most_nodes, &mut draft.remarks)?;
    let mut materials = mtl::Materials::load(&obj.libraries, context, draft)?;
    for group in std::mem::take(&mut obj.groups) {
        let mut primitives = Vec::new();
        for batch in group.batches {
            let material = batch.material.map(|name| materials.place(&obj.materials[name], draft));
            primitives.push(Primitive::new(
                draft.geometry(raw(&obj, batch, &draft.untangling)?)?,
                material,
            ));
        }
        let node = Node::new(&group.name, Transform::IDENTITY);
        let mesh =
            draft.add_mesh(Mesh { name: node.name.clone(), primitives, ..Mesh::default() })?;
        draft.add_node(Node { mesh: Some(mesh), ..node }, None)?;
    }
    Ok(())
}

fn raw(obj: &Obj, batch: Batch, untangling: &polygons::Untangling) -> Result<RawGeometry> {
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
    raw.indices = polygons::triangulate(&raw.positions, raw.indices, &batch.sizes, untangling)?;
    if obj.has_smoothing && raw.normals.is_empty() {
        let faces = batch.smoothing.iter().zip(&batch.sizes);
        let groups: Vec<_> = faces
            .flat_map(|(&group, &size)| std::iter::repeat_n(group, size as usize - 2))
            .collect();
        raw.smoothing = if groups.iter().all(|&group| group == 0) {
            Smoothing::Flat
        } else {
            Smoothing::Groups(groups)
        };
    }
    Ok(raw)
}
