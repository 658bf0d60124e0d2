//! What a pipeline must be told of the buffers that a mesh binds.

use sutler::scene::{Attribute, VertexFormat, VertexLayout};

/// A vertex buffer's attributes, in order.
pub(crate) type Contents = Vec<(Attribute, VertexFormat)>;

/// The buffers that [`GpuGeometry::draw`](crate::GpuGeometry::draw) binds, from slot 0 on. Meshes
/// that have equal ones can share a pipeline.
///
/// Where each attribute has a buffer of its own, those are the positions, the normals and the first
/// texture coordinates. Otherwise they are all of the mesh's buffers. The shader's locations are:
///
/// | 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 on |
/// |---|---|---|---|---|---|---|---|
/// | Position | Normal | Texture coordinates | Tangent | Colour | Joints | Weights | Further texture coordinates |
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BufferLayouts(Vec<Vec<wgpu::VertexAttribute>>);

impl BufferLayouts {
    /// Those of every mesh that is loaded in a layout. The exception is `interleaved` with no list of
    /// attributes, where each mesh has [its own](crate::GpuGeometry::layouts).
    pub fn of(layout: &VertexLayout) -> Self {
        let usual = USUAL.map(|attribute| vec![(attribute, layout.default_format(attribute))]);
        Self::new(&bound(if layout.buffers().is_empty() { &usual } else { layout.buffers() }))
    }

    /// For `wgpu::VertexState::buffers`.
    pub fn buffers(&self) -> Vec<Option<wgpu::VertexBufferLayout<'_>>> {
        let layouts = self.0.iter().map(|attributes| wgpu::VertexBufferLayout {
            array_stride: attributes.iter().map(|attribute| attribute.format.size()).sum(),
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes,
        });
        layouts.map(Some).collect()
    }

    pub(crate) fn new(bound: &[Contents]) -> Self {
        let attributes = |contents: &Contents| {
            let mut end = 0;
            let place = |&(attribute, format): &(Attribute, VertexFormat)| {
                let (format, offset) = (vertex_format(attribute, format), end);
                end += format.size();
                wgpu::VertexAttribute { format, offset, shader_location: location(attribute) }
            };
            contents.iter().map(place).collect()
        };
        Self(bound.iter().map(attributes).collect())
    }
}

/// What nearly every shader reads.
const USUAL: [Attribute; 3] = [Attribute::Position, Attribute::Normal, Attribute::Uv(0)];

/// The buffers to bind for a mesh that has these. One that it lacks is quantized if its positions are.
pub(crate) fn bound(buffers: &[Contents]) -> Vec<Contents> {
    if buffers.iter().any(|contents| contents.len() > 1) {
        return buffers.to_vec();
    }
    let format_of = |attribute| buffers.iter().flatten().find(|own| own.0 == attribute).copied();
    let is_quantized =
        format_of(Attribute::Position).is_some_and(|own| own.1 != VertexFormat::Float32);
    let absent = |attribute: Attribute| (attribute, attribute.formats()[usize::from(is_quantized)]);
    USUAL.map(|attribute| vec![format_of(attribute).unwrap_or_else(|| absent(attribute))]).into()
}

fn location(attribute: Attribute) -> u32 {
    match attribute {
        Attribute::Position => 0,
        Attribute::Normal => 1,
        Attribute::Uv(0) => 2,
        Attribute::Tangent => 3,
        Attribute::Color => 4,
        Attribute::Joints => 5,
        Attribute::Weights => 6,
        Attribute::Uv(set) => 6 + set as u32,
        _ => unreachable!("this crate is released with the attributes that it knows"),
    }
}

fn vertex_format(attribute: Attribute, format: VertexFormat) -> wgpu::VertexFormat {
    use wgpu::VertexFormat::*;
    match (format, format.lanes(attribute.components())) {
        (VertexFormat::Float32, 2) => Float32x2,
        (VertexFormat::Float32, 3) => Float32x3,
        (VertexFormat::Float32, _) => Float32x4,
        (VertexFormat::Unorm16, 2) => Unorm16x2,
        (VertexFormat::Unorm16, _) => Unorm16x4,
        (VertexFormat::Snorm16 | VertexFormat::Oct16, 2) => Snorm16x2,
        (VertexFormat::Snorm16 | VertexFormat::Oct16, _) => Snorm16x4,
        (VertexFormat::Unorm8, _) => Unorm8x4,
        (VertexFormat::Snorm8 | VertexFormat::Oct8, _) => Snorm8x4,
        (VertexFormat::Uint16, _) => Uint16x4,
        (VertexFormat::Uint8, _) => Uint8x4,
        _ => unreachable!("this crate is released with the formats that it knows"),
    }
}
