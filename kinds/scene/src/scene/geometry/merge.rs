//! Takes one geometry out of a scene, joining primitives where several are asked for.

use glam::Mat4;
use sutler_core::{Error, ErrorKind, Kind, Pool, Result};

use super::{Geometry, Morph, RawGeometry, RawMorph, Topology};
use crate::scene::parts::{Parts, Piece};
use crate::scene::{Node, Scene, Transform};

/// All that a scene draws, where it is at rest.
pub(crate) fn whole(scene: &Scene, pool: &Pool) -> Result<Geometry> {
    pool.check(scene.sum(Kind::memory_size))?;
    let piece =
        |(primitive, node, matrix): (_, &Node, _)| Piece { primitive, matrix, skin: node.skin };
    join(scene.instances().map(piece).collect(), scene, pool)
}

/// A mesh, or the one of its primitives that has this number.
pub(crate) fn part(
    scene: &Scene,
    parts: &Parts,
    (part, primitive): (&str, Option<&str>),
    pool: &Pool,
) -> Result<Geometry> {
    let mut pieces = parts.find(scene, part)?;
    if let Some(number) = primitive {
        let found = number.parse().ok().and_then(|number: usize| pieces.get(number));
        let cause =
            format!("the mesh has no primitive \"{number}\": it has {}, from 0", pieces.len());
        pieces = vec![*found.ok_or(Error::new(ErrorKind::BadDescriptor, cause))?];
    }
    pool.check(pieces.iter().map(|piece| piece.primitive.geometry.memory_size() as u64).sum())?;
    join(pieces, scene, pool)
}

/// The triangles among `pieces` or, with none, the lines or else the points. Joints are kept if
/// they are the same joints in every piece, and morphs if there is only one piece.
fn join(mut pieces: Vec<Piece<'_>>, scene: &Scene, pool: &Pool) -> Result<Geometry> {
    let is_of = |piece: &Piece<'_>, topology| piece.primitive.geometry.topology() == topology;
    let has = |topology: &Topology| pieces.iter().any(|piece| is_of(piece, *topology));
    let topology = [Topology::Triangles, Topology::Lines, Topology::Points].into_iter().find(has);
    let topology = topology.ok_or_else(|| Error::invalid("it draws nothing"))?;
    pieces.retain(|piece| is_of(piece, topology));
    if let [only] = &pieces[..] {
        let (primitive, is_unmoved) = (only.primitive, only.matrix == Transform::IDENTITY.matrix());
        if is_unmoved && primitive.quantization.as_ref().is_none_or(|own| own.uvs.is_empty()) {
            return Ok(primitive.geometry.clone());
        }
        return Geometry::new(moved(only, primitive.geometry.morphs()), pool);
    }
    let geometries = || pieces.iter().map(|piece| &piece.primitive.geometry);
    let sets = geometries().map(|part| part.uvs().len()).max().unwrap_or(0);
    let vertices: u64 = geometries().map(|part| part.positions().len() as u64).sum();
    pool.check(vertices * 8 * sets as u64)?;
    let joints = |piece: &Piece<'_>| piece.skin.map(|skin| &scene.skins[skin].joints);
    let is_skinned = geometries().all(|part| !part.joints().is_empty())
        && pieces.iter().all(|piece| joints(piece) == joints(&pieces[0]));
    let mut whole = RawGeometry { topology, uvs: vec![Vec::new(); sets], ..RawGeometry::default() };
    for piece in &pieces {
        let part = moved(piece, &[]);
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
    Geometry::new(whole, pool)
}

/// A copy of a piece's arrays and of `morphs`, at its matrix.
fn moved(piece: &Piece<'_>, morphs: &[Morph]) -> RawGeometry {
    let geometry = &piece.primitive.geometry;
    let morph = |morph: &Morph| RawMorph {
        name: morph.name.clone(),
        positions: morph.positions.to_vec(),
        normals: morph.normals.to_vec(),
        tangents: morph.tangents.to_vec(),
    };
    let mut raw = RawGeometry {
        topology: geometry.topology(),
        indices: geometry.indices().to_vec(),
        positions: geometry.positions().to_vec(),
        normals: geometry.normals().to_vec(),
        tangents: geometry.tangents().to_vec(),
        uvs: geometry.uvs().iter().map(|uvs| uvs.to_vec()).collect(),
        colors: geometry.colors().to_vec(),
        joints: geometry.joints().to_vec(),
        weights: geometry.weights().to_vec(),
        morphs: morphs.iter().map(morph).collect(),
        ..RawGeometry::default()
    };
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
