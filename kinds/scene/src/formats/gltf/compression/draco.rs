//! Primitives that Draco compressed. A few bytes can honestly describe any number of triangles, so
//! the decoder is given limits that keep its working memory within the size limit.

use draco_core::{
    DataType, DecodeLimits, DecoderBuffer, DracoError, GeometryMetadata, Mesh, MeshDecoder,
    PointAttribute, PointIndex,
};
use sutler_core::{Error, ErrorKind, Result};

use super::DracoMesh;
use crate::formats::gltf::elements::{Component, Elements};
use crate::formats::gltf::{Reader, json};
use crate::import::SceneBuilder;

/// How much of the size limit a point counts for, or a triangle in one table of corners. Real meshes
/// take about half of this, which leaves room for the attributes.
const BYTES_FOR_EACH: u64 = 128;
/// The same for a byte of attributes, which the decoder holds as integers, corrections and values.
const BYTES_FOR_A_BYTE: u64 = 16;

/// Decodes a primitive, if it is compressed.
pub(in crate::formats::gltf) fn decode_primitive(
    Reader { accessors, builder, .. }: &mut Reader<'_>,
    primitive: &json::Primitive,
) -> Result<Option<DracoMesh>> {
    let Some(extension) = &primitive.extensions.draco else { return Ok(None) };
    let view = extension.buffer_view;
    let view = view.ok_or_else(|| Error::invalid("a Draco primitive has no buffer view"))?;
    let error = |kind, cause: String| {
        Error::new(kind, format!("the Draco data in buffer view {view} {cause}"))
    };
    let mesh = decode(accessors.view(view)?, builder, error)?;
    let triangles = mesh.faces().as_flattened().iter().map(|point| point.0).collect();
    let mut own =
        DracoMesh { vertex_count: mesh.num_points(), triangles, attributes: Default::default() };
    for (name, &id) in &extension.attributes {
        let Some(&accessor) = primitive.attributes.get(name) else { continue };
        let attribute = u32::try_from(id).ok().and_then(|id| mesh.attribute_by_unique_id(id));
        let attribute = attribute.ok_or_else(|| {
            error(ErrorKind::Invalid, format!("has no attribute {id}, for {name}"))
        })?;
        // Many names can have one attribute.
        builder.spend(own.vertex_count, element_size(attribute))?;
        let is_normalized = accessors.get(accessor)?.normalized || attribute.normalized();
        let elements = elements(attribute, own.vertex_count, is_normalized)
            .ok_or_else(|| error(ErrorKind::Invalid, format!("has unusable values for {name}")))?;
        own.attributes.insert(name.clone(), elements);
        accessors.pass_over(accessor, own.vertex_count)?;
    }
    if let Some(indices) = primitive.indices {
        accessors.pass_over(indices, 0)?;
    }
    if mesh.metadata().is_some() || mesh.num_attributes() as usize > own.attributes.len() {
        builder.report.keep_source();
    }
    Ok(Some(own))
}

fn decode(
    bytes: &[u8],
    builder: &mut SceneBuilder,
    error: impl Fn(ErrorKind, String) -> Error,
) -> Result<Mesh> {
    let refusal = |cause: DracoError| match cause.kind() {
        draco_core::ErrorKind::LimitExceeded => {
            error(ErrorKind::TooLarge, format!("is past the size limit: {}", cause.message()))
        }
        _ => error(ErrorKind::Invalid, format!("is damaged or cut short: {}", cause.message())),
    };
    let (tables, limit) = (corner_tables(bytes).map_err(refusal)?, builder.pool.limit());
    let limits = DecodeLimits::default()
        .with_max_points(limit / BYTES_FOR_EACH)
        .with_max_faces(limit / BYTES_FOR_EACH / tables as u64)
        .with_max_decoded_bytes(limit / BYTES_FOR_A_BYTE);
    let (mut stream, mut mesh) = (DecoderBuffer::new(bytes).with_limits(limits), Mesh::new());
    MeshDecoder::new().decode(&mut stream, &mut mesh).map_err(refusal)?;
    // Many primitives can name the same bytes, so the work counts whether or not it is kept.
    builder.spend(bytes.len(), 1)?;
    builder.spend(mesh.num_faces(), size_of::<[u32; 3]>() * tables)?;
    builder.spend(mesh.num_points(), size_of::<u32>() * mesh.num_attributes().max(1) as usize)?;
    Ok(mesh)
}

/// How many tables of corners a stream's header asks for: one, and with the Edgebreaker method up
/// to 255 more for its attributes' seams. The library's limits do not count those.
fn corner_tables(bytes: &[u8]) -> Result<usize, DracoError> {
    const MESH: u8 = 1;
    const EDGEBREAKER: u8 = 1;
    const HAS_METADATA: u16 = 0x8000;
    let (mut header, mut start) = (DecoderBuffer::new(bytes), [0; 9]);
    header.decode_bytes(&mut start)?;
    let [b'D', b'R', b'A', b'C', b'O', major, minor, MESH, EDGEBREAKER] = start else {
        return Ok(1);
    };
    header.set_version(major, minor);
    if header.decode_u16()? & HAS_METADATA != 0 && (major, minor) >= (1, 3) {
        GeometryMetadata::decode(&mut header)?;
    }
    // The kind of traversal, and the counts of new vertices (before 2.2), vertices and faces.
    header.decode_u8()?;
    for _ in 0..if (major, minor) < (2, 2) { 3 } else { 2 } {
        match major {
            0 | 1 => header.try_advance(size_of::<u32>())?,
            _ => _ = header.decode_varint()?,
        }
    }
    Ok(1 + usize::from(header.decode_u8()?))
}

fn element_size(attribute: &PointAttribute) -> usize {
    usize::from(attribute.num_components()) * attribute.data_type().byte_length()
}

/// An attribute's value for each point. Draco stores each value once, however many points have it.
fn elements(
    attribute: &PointAttribute,
    points: usize,
    is_normalized: bool,
) -> Option<Elements<Vec<u8>>> {
    let component = match attribute.data_type() {
        DataType::Int8 => Component::I8,
        DataType::Uint8 | DataType::Bool => Component::U8,
        DataType::Int16 => Component::I16,
        DataType::Uint16 => Component::U16,
        DataType::Int32 => Component::I32,
        DataType::Uint32 => Component::U32,
        DataType::Float32 => Component::F32,
        _ => return None,
    };
    let (values, stride) = (attribute.buffer().data(), element_size(attribute));
    let mut bytes = Vec::with_capacity(points * stride);
    for point in 0..points {
        let value = attribute.mapped_index(PointIndex(point as u32)).0 as usize;
        bytes.extend_from_slice(values.get(value.checked_mul(stride)?..)?.get(..stride)?);
    }
    let width = attribute.num_components().into();
    Some(Elements { bytes, stride, width, component, is_normalized })
}
