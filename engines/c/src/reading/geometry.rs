//! The arrays of meshes, and the poses of scenes.

use std::ptr;

use sutler::scene::Topology;
use sutler::{Geometry, Kind, Scene};

use crate::abi::{self, numbers::*};
use crate::arguments::{Count, OutArray, SizeOf, Versioned};
use crate::entry::AssetEntry;
use crate::error::{CallError, call};
use crate::handle::Handle;

fn start<T>(items: &[T]) -> *const T {
    if items.is_empty() { ptr::null() } else { items.as_ptr() }
}

fn describe(geometry: &Geometry, revision: u32) -> abi::Geometry {
    let uvs = |set: usize| geometry.uvs().get(set).map_or(ptr::null(), |uvs| start(uvs).cast());
    abi::Geometry {
        index_count: geometry.indices().len(),
        vertex_count: geometry.positions().len(),
        indices: start(geometry.indices()),
        positions: start(geometry.positions()).cast(),
        normals: start(geometry.normals()).cast(),
        uvs: uvs(0),
        second_uvs: uvs(1),
        tangents: start(geometry.tangents()).cast(),
        colors: start(geometry.colors()).cast(),
        weights: start(geometry.weights()).cast(),
        joints: start(geometry.joints()).cast(),
        topology: match geometry.topology() {
            Topology::Triangles => TRIANGLES,
            Topology::Lines => LINES,
            Topology::Points => POINTS,
            _ => 0,
        },
        revision,
    }
}

#[unsafe(no_mangle)]
extern "C" fn sutler_read_geometry(
    asset: Handle<AssetEntry>,
    mesh: usize,
    primitive: usize,
    out: Versioned<abi::Geometry>,
    size: SizeOf<abi::Geometry>,
) -> i32 {
    call(|| {
        out.fill(size, || {
            let found = asset.read(&[Geometry::NAME, Scene::NAME], |view| {
                let geometry = match view.of::<Scene>() {
                    Some(scene) => (scene.meshes.get(mesh))
                        .and_then(|mesh| Some(&mesh.primitives.get(primitive)?.geometry)),
                    None => Some(view.of::<Geometry>()?).filter(|_| (mesh, primitive) == (0, 0)),
                };
                Some(geometry.map(|geometry| describe(geometry, view.revision)))
            })?;
            found.ok_or_else(|| CallError::missing(format!("primitive {primitive} of mesh {mesh}")))
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_pose(
    asset: Handle<AssetEntry>,
    clip: i32,
    seconds: f32,
    matrices: OutArray<f32>,
    capacity: Count<f32>,
) -> i32 {
    const AT_REST: i32 = -1;
    call(|| {
        let scene = asset.share::<Scene>()?;
        let pose = match usize::try_from(clip).ok().and_then(|clip| scene.clips.get(clip)) {
            Some(clip) => scene.pose(clip, seconds),
            None if clip == AT_REST => scene.world_matrices(),
            None => return Err(CallError::missing(format!("clip {clip}"))),
        };
        matrices.write(capacity, "matrices", pose.as_flattened().as_flattened())
    })
}
