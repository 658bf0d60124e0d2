//! Takes one geometry out of a scene, joining primitives where several are asked for.

use glam::Mat4;

use super::super::{Matrix, Scene, Transform, invalid, place_of};
use super::{Geometry, RawGeometry, Topology};
use crate::vfs::Path;
use crate::{Error, ErrorKind, Kind, Pool, Result};

pub(super) fn pick(
    scene: &Scene,
    part: Option<&str>,
    primitive: Option<&str>,
    pool: &Pool,
) -> Result<Geometry> {
    let Some(part) = part.or(primitive.map(|_| "mesh0")) else {
        pool.check(scene.sum(Kind::memory_size))?;
        let instances = scene
            .instances(scene.world_matrices())
            .map(|(primitive, world)| (&primitive.geometry, world));
        return join(instances.collect(), pool);
    };
    let of_node = |error| {
        let mut named =
            scene.nodes.iter().filter(|node| Path::fold(&node.name) == Path::fold(part));
        named.find_map(|node| node.mesh).ok_or(error)
    };
    let mesh =
        place_of(part, "mesh", scene.meshes.iter().map(|mesh| &*mesh.name)).or_else(of_node)?;
    let primitives = &scene.meshes[mesh].primitives;
    if let Some(number) = primitive {
        let found = number.parse().ok().and_then(|number: usize| primitives.get(number));
        let cause =
            format!("the mesh has no primitive \"{number}\": it has {}, from 0", primitives.len());
        return Ok(found.ok_or(Error::new(ErrorKind::BadDescriptor, cause))?.geometry.clone());
    }
    pool.check(primitives.iter().map(|primitive| primitive.geometry.memory_size() as u64).sum())?;
    join(
        primitives.iter().map(|part| (&part.geometry, Transform::IDENTITY.matrix())).collect(),
        pool,
    )
}

/// The triangles among `parts` or, with none, the lines or else the points. Joints are kept only
/// if no part is moved, and morphs only if there is just one part too.
fn join(mut parts: Vec<(&Geometry, Matrix)>, pool: &Pool) -> Result<Geometry> {
    let has = |topology: &Topology| parts.iter().any(|(part, _)| part.topology() == *topology);
    let topology = [Topology::Triangles, Topology::Lines, Topology::Points].into_iter().find(has);
    let topology = topology.ok_or_else(|| invalid("it draws nothing"))?;
    parts.retain(|(part, _)| part.topology() == topology);
    let is_unmoved = parts.iter().all(|(_, matrix)| *matrix == Transform::IDENTITY.matrix());
    if let ([(only, _)], true) = (&parts[..], is_unmoved) {
        return Ok((*only).clone());
    }
    let sets = parts.iter().map(|(part, _)| part.uvs().len()).max().unwrap_or(0);
    let vertices: u64 = parts.iter().map(|(part, _)| part.positions().len() as u64).sum();
    pool.check(vertices * 8 * sets as u64)?;
    let is_skinned = is_unmoved && parts.iter().all(|(part, _)| !part.joints().is_empty());
    let mut whole = RawGeometry { topology, uvs: vec![Vec::new(); sets], ..RawGeometry::default() };
    for (part, matrix) in parts {
        let mut moved = RawGeometry {
            topology,
            indices: part.indices().to_vec(),
            positions: part.positions().to_vec(),
            normals: part.normals().to_vec(),
            tangents: part.tangents().to_vec(),
            ..RawGeometry::default()
        };
        moved.transform(Mat4::from_cols_array_2d(&matrix));
        let (start, end) = (whole.positions.len(), whole.positions.len() + moved.positions.len());
        whole.indices.extend(moved.indices.iter().map(|index| index + start as u32));
        whole.positions.extend(moved.positions);
        append(&mut whole.normals, &moved.normals, start..end, [0.0; 3]);
        append(&mut whole.tangents, &moved.tangents, start..end, [0.0; 4]);
        append(&mut whole.colors, part.colors(), start..end, [1.0; 4]);
        for (set, uvs) in whole.uvs.iter_mut().enumerate() {
            append(uvs, part.uvs().get(set).map_or(&[], |uvs| uvs), start..end, [0.0; 2]);
        }
        if is_skinned {
            whole.joints.extend(part.joints().iter());
            whole.weights.extend(part.weights().iter());
        }
    }
    Geometry::new(whole, pool)
}

/// Once any part has an array, the others' vertices have `absent` in it.
fn append<T: Copy>(whole: &mut Vec<T>, part: &[T], place: std::ops::Range<usize>, absent: T) {
    if !(whole.is_empty() && part.is_empty()) {
        whole.resize(place.start, absent);
        whole.extend(part);
        whole.resize(place.end, absent);
    }
}
