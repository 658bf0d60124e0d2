//! The arrays of meshes, and the poses of scenes.

use std::ptr;

use sutler::scene::{Attribute, Indices, Topology, VertexFormat};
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
        vertex_count: geometry.vertex_count(),
        indices: start(geometry.indices()),
        positions: start(geometry.positions()).cast(),
        normals: start(geometry.normals()).cast(),
        uvs: uvs(0),
        second_uvs: uvs(1),
        tangents: start(geometry.tangents()).cast(),
        colors: start(geometry.colors()).cast(),
        weights: start(geometry.weights()).cast(),
        joints: start(geometry.joints()).cast(),
        topology: topology(geometry),
        revision,
    }
}

fn topology(geometry: &Geometry) -> u32 {
    match geometry.topology() {
        Topology::Triangles => TRIANGLES,
        Topology::Lines => LINES,
        Topology::Points => POINTS,
        _ => 0,
    }
}

fn describe_indices(geometry: &Geometry) -> abi::Attribute {
    let indices = geometry.index_buffer();
    let (format, stride) = if let Indices::U16(_) = indices { (UINT16, 2) } else { (UINT32, 4) };
    let (buffer, count) = (start(indices.bytes()).cast(), indices.len());
    abi::Attribute {
        buffer,
        count,
        stride,
        scale: [1.0; 4],
        format,
        lanes: 1,
        ..Default::default()
    }
}

fn describe_attribute(geometry: &Geometry, number: u32) -> Option<abi::Attribute> {
    let attribute = match number {
        INDEX => return Some(describe_indices(geometry)),
        POSITION => Attribute::Position,
        NORMAL => Attribute::Normal,
        TANGENT => Attribute::Tangent,
        COLOR => Attribute::Color,
        JOINTS => Attribute::Joints,
        WEIGHTS => Attribute::Weights,
        UV.. => Attribute::Uv((number - UV) as usize),
    };
    let element = geometry.element(attribute)?;
    let buffer = geometry.vertex_buffers().iter().find(|own| own.elements.contains(element))?;
    Some(abi::Attribute {
        buffer: start(&buffer.bytes).cast(),
        count: geometry.vertex_count(),
        stride: buffer.stride,
        offset: element.offset,
        scale: element.scaling.scale,
        bias: element.scaling.bias,
        format: match element.format {
            VertexFormat::Float32 => FLOAT32,
            VertexFormat::Unorm16 => UNORM16,
            VertexFormat::Snorm16 => SNORM16,
            VertexFormat::Unorm8 => UNORM8,
            VertexFormat::Snorm8 => SNORM8,
            VertexFormat::Uint16 => UINT16,
            VertexFormat::Uint8 => UINT8,
            VertexFormat::Oct16 => OCT16,
            VertexFormat::Oct8 => OCT8,
            _ => 0,
        },
        lanes: element.format.lanes(attribute.components()) as u32,
        ..Default::default()
    })
}

/// Gives `look` one primitive of a scene, or a geometry as the only one, and the asset's revision.
fn read_primitive<T>(
    asset: Handle<AssetEntry>,
    [mesh, level, primitive]: [usize; 3],
    look: impl Fn(&Geometry, u32) -> T,
) -> Result<T, CallError> {
    let found = asset.read(&[Geometry::NAME, Scene::NAME], |view| {
        let geometry = match view.of::<Scene>() {
            Some(scene) => (scene.meshes.get(mesh))
                .and_then(|mesh| Some(&mesh.level(level).get(primitive)?.geometry)),
            None => Some(view.of::<Geometry>()?).filter(|_| (mesh, primitive) == (0, 0)),
        };
        Some(geometry.map(|geometry| look(geometry, view.revision)))
    })?;
    found.ok_or_else(|| CallError::missing(format!("primitive {primitive} of mesh {mesh}")))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_read_geometry(
    asset: Handle<AssetEntry>,
    mesh: usize,
    primitive: usize,
    out: Versioned<abi::Geometry>,
    size: SizeOf<abi::Geometry>,
) -> i32 {
    call(|| out.fill(size, || read_primitive(asset, [mesh, 0, primitive], describe)))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_read_attribute(
    asset: Handle<AssetEntry>,
    mesh: usize,
    level: usize,
    primitive: usize,
    attribute: u32,
    out: Versioned<abi::Attribute>,
    size: SizeOf<abi::Attribute>,
) -> i32 {
    let describe = |geometry: &Geometry, revision| {
        let own = describe_attribute(geometry, attribute)?;
        Some(abi::Attribute { topology: topology(geometry), revision, ..own })
    };
    call(|| {
        out.fill(size, || {
            let found = read_primitive(asset, [mesh, level, primitive], describe)?;
            found.ok_or_else(|| CallError::missing(format!("attribute {attribute}")))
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
