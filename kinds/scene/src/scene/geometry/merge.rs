//! Takes one geometry out of a scene, joining primitives where several are asked for.

use glam::Mat4;
use sutler_core::{Error, Kind, Pool, Result};

use super::{Geometry, RawGeometry, Topology};
use crate::scene::parts::Piece;
use crate::scene::{Node, Primitive, Scene};

/// All that a scene draws, where it is at rest.
pub(crate) fn whole(scene: &Scene, pool: &Pool) -> Result<Geometry> {
    pool.check(scene.sum(Kind::memory_size))?;
    let piece = |(primitive, node, matrix): (&Primitive, &Node, _)| Piece {
        primitive: primitive.clone(),
        matrix,
        skin: node.skin,
    };
    join(scene.instances().map(piece).collect(), scene, pool)
}

/// The triangles among `pieces` or, with none, the lines or else the points. Joints are kept if
/// they are the same joints in every piece, and morphs if there is only one piece.
pub(super) fn join(mut pieces: Vec<Piece>, scene: &Scene, pool: &Pool) -> Result<Geometry> {
    let is_of = |piece: &Piece, topology| piece.primitive.geometry.topology() == topology;
    let has = |topology: &Topology| pieces.iter().any(|piece| is_of(piece, *topology));
    let topology = [Topology::Triangles, Topology::Lines, Topology::Points].into_iter().find(has);
    let topology = topology.ok_or_else(|| Error::invalid("it draws nothing"))?;
    pieces.retain(|piece| is_of(piece, topology));
    if let [only] = &pieces[..] {
        if only.is_unmoved() {
            return Ok(only.primitive.geometry.clone());
        }
        return finish(moved(only), pool);
    }
    let geometries = || pieces.iter().map(|piece| &piece.primitive.geometry);
    let sets = geometries().map(|part| part.uv_sets().len()).max().unwrap_or(0);
    let vertices: u64 = geometries().map(|part| part.vertex_count() as u64).sum();
    pool.check(vertices * 8 * sets as u64)?;
    let joints = |piece: &Piece| piece.skin.map(|skin| &scene.skins[skin].joints);
    let is_skinned = geometries().all(|part| !part.joints().is_empty())
        && pieces.iter().all(|piece| joints(piece) == joints(&pieces[0]));
    let mut whole = RawGeometry { topology, uvs: vec![Vec::new(); sets], ..RawGeometry::default() };
    for piece in &pieces {
        let part = moved(piece);
        let (start, end) = (whole.positions.len(), whole.positions.len() + part.positions.len());
        whole.indices.extend(part.indices.iter().map(|index| index + start as u32));
        whole.positions.extend(part.positions);
        append(&mut whole.normals, &part.normals, start..end, [0.0; 3]);
        append(&mut whole.tangents, &part.tangents, start..end, [0.0; 4]);
        append(&mut whole.colors, &part.colors, start..end, [1.0; 4]);
        for (set, uvs) in whole.uvs.iter_mut().enumerate() {
            append(uvs, part.uvs.get(set).map_or(&[], |uvs| uvs), start..end, [0.0; 2]);
        }
        if is_skinned {
            whole.joints.extend(part.joints);
            whole.weights.extend(part.weights);
        }
    }
    whole.fill_tangent_gaps();
    finish(whole, pool)
}

/// A matrix can take a position past what a float holds, or a normal to nothing.
fn finish(mut raw: RawGeometry, pool: &Pool) -> Result<Geometry> {
    Geometry::repair(&mut raw, pool)?;
    Geometry::from_valid(raw, pool)
}

/// A copy of a piece's arrays, at its matrix.
fn moved(piece: &Piece) -> RawGeometry {
    let mut raw = piece.primitive.geometry.to_raw();
    raw.transform(Mat4::from_cols_array_2d(&piece.matrix));
    if let Some(quantization) = &piece.primitive.quantization {
        quantization.restore_uvs(&mut raw.uvs);
    }
    raw.fill_tangent_gaps();
    raw
}

/// Once any part has an array, the others' vertices have `absent` in it.
fn append<T: Copy>(whole: &mut Vec<T>, part: &[T], range: std::ops::Range<usize>, absent: T) {
    if !(whole.is_empty() && part.is_empty()) {
        whole.resize(range.start, absent);
        whole.extend(part);
        whole.resize(range.end, absent);
    }
}
