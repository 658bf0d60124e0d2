//! Geometry, as a buffer of indices and a buffer with its other arrays end to end. WebGL does not
//! let one buffer be both.

use std::ops::Range;
use std::sync::Arc;

use sutler::scene::{Bounds, Topology};
use sutler::{Geometry, LoadResult, Upload, Uploading, Written};

use crate::Wgpu;

/// The most bytes that one step of an upload writes.
const PIECE_BYTES: u64 = 256 << 10;

/// One of a [`Geometry`]'s arrays, in the form that it has there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attribute {
    /// `Uint32`
    Index,
    /// `Float32x3`
    Position,
    /// `Float32x3`, and zeros if it has none
    Normal,
    /// `Float32x2`, by its set. The first is zeros if it has none.
    Uv(usize),
    /// `Float32x4`
    Tangent,
    /// `Float32x4`
    Color,
    /// `Uint16x4`
    Joints,
    /// `Float32x4`
    Weights,
}

/// A [`Geometry`] on the GPU, without its morphs.
#[derive(Clone, Debug)]
pub struct GpuGeometry {
    index_buffer: wgpu::Buffer,
    vertex_buffer: wgpu::Buffer,
    /// Where each array would be if the vertex buffer followed the index buffer.
    ranges: Vec<(Attribute, Range<u64>)>,
    indices: u32,
    topology: wgpu::PrimitiveTopology,
    bounds: Bounds,
}

macro_rules! slot {
    ($location:literal, $format:ident) => {
        Some(wgpu::VertexBufferLayout {
            array_stride: wgpu::VertexFormat::$format.size(),
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![$location => $format],
        })
    };
}

impl GpuGeometry {
    /// What [`draw`](Self::draw) binds: position, normal and texture coordinates, in slots and at
    /// locations 0, 1 and 2.
    pub const LAYOUT: &[Option<wgpu::VertexBufferLayout<'static>>] =
        &[slot!(0, Float32x3), slot!(1, Float32x3), slot!(2, Float32x2)];

    /// Binds its buffers and draws it. Bind any further [attribute](Self::attribute) first.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, instances: Range<u32>) {
        let Some(indices) = self.attribute(Attribute::Index) else { return };
        pass.set_index_buffer(indices, wgpu::IndexFormat::Uint32);
        for (slot, attribute) in
            (0..).zip([Attribute::Position, Attribute::Normal, Attribute::Uv(0)])
        {
            pass.set_vertex_buffer(slot, self.attribute(attribute));
        }
        pass.draw_indexed(0..self.indices, 0, instances);
    }

    /// One of its arrays, if it has that.
    pub fn attribute(&self, attribute: Attribute) -> Option<wgpu::BufferSlice<'_>> {
        let (_, range) =
            self.ranges.iter().find(|(other, range)| *other == attribute && !range.is_empty())?;
        let (buffer, start) = self.locate(attribute, range.start);
        Some(buffer.slice(start..start + (range.end - range.start)))
    }

    /// How many indices it has.
    pub fn index_count(&self) -> u32 {
        self.indices
    }

    /// What its indices make.
    pub fn topology(&self) -> wgpu::PrimitiveTopology {
        self.topology
    }

    /// The box around it.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    pub(crate) fn new(engine: &Wgpu, geometry: &Geometry) -> LoadResult<Self> {
        let mut size = 0;
        let allocate = |(attribute, bytes): (Attribute, &[u8])| {
            // `draw` binds these even if the geometry has none, so they get room for zeros.
            let min_stride = match attribute {
                Attribute::Normal => 12,
                Attribute::Uv(0) => 8,
                _ => 0,
            };
            let start = size;
            size += bytes.len().max(min_stride * geometry.positions().len()) as u64;
            (attribute, start..size)
        };
        let ranges = arrays(geometry).map(allocate).collect();
        let create = |size, usage: wgpu::BufferUsages| {
            let usage = usage | wgpu::BufferUsages::COPY_DST;
            let descriptor =
                wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
            engine.checked(|| engine.device.create_buffer(&descriptor))
        };
        let index_size = geometry.indices().bytes().len() as u64;
        Ok(Self {
            index_buffer: create(index_size, wgpu::BufferUsages::INDEX)?,
            vertex_buffer: create(size - index_size, wgpu::BufferUsages::VERTEX)?,
            ranges,
            indices: geometry.indices().len().try_into()?,
            topology: match geometry.topology() {
                Topology::Lines => wgpu::PrimitiveTopology::LineList,
                Topology::Points => wgpu::PrimitiveTopology::PointList,
                _ => wgpu::PrimitiveTopology::TriangleList,
            },
            bounds: geometry.bounds(),
        })
    }

    pub(crate) fn write(
        &self,
        engine: &Wgpu,
        geometry: &Geometry,
        piece: usize,
    ) -> LoadResult<bool> {
        let piece = piece as u64 * PIECE_BYTES..(piece as u64 + 1) * PIECE_BYTES;
        for ((attribute, bytes), (_, range)) in arrays(geometry).zip(&self.ranges) {
            let (start, end) =
                (piece.start.max(range.start), piece.end.min(range.start + bytes.len() as u64));
            if start < end {
                let part = &bytes[(start - range.start) as usize..(end - range.start) as usize];
                let (buffer, offset) = self.locate(attribute, start);
                engine.checked(|| engine.queue.write_buffer(buffer, offset, part))?;
            }
        }
        Ok(piece.end < self.bytes())
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.index_buffer.size() + self.vertex_buffer.size()
    }

    /// Turns an offset from `ranges` into the attribute's buffer and an offset within that buffer.
    fn locate(&self, attribute: Attribute, offset: u64) -> (&wgpu::Buffer, u64) {
        match attribute {
            Attribute::Index => (&self.index_buffer, offset),
            _ => (&self.vertex_buffer, offset - self.index_buffer.size()),
        }
    }
}

/// Each attribute with its bytes, in upload order. The indices come first.
fn arrays(geometry: &Geometry) -> impl Iterator<Item = (Attribute, &[u8])> {
    let uvs =
        |set| (Attribute::Uv(set), geometry.uvs().get(set).map_or(&[][..], |uvs| uvs.bytes()));
    let fixed = [
        (Attribute::Index, geometry.indices().bytes()),
        (Attribute::Position, geometry.positions().bytes()),
        (Attribute::Normal, geometry.normals().bytes()),
        (Attribute::Tangent, geometry.tangents().bytes()),
        (Attribute::Color, geometry.colors().bytes()),
        (Attribute::Joints, geometry.joints().bytes()),
        (Attribute::Weights, geometry.weights().bytes()),
    ];
    fixed
        .map(|(attribute, bytes)| (attribute, &bytes[..]))
        .into_iter()
        .chain((0..geometry.uvs().len().max(1)).map(uvs))
}

impl Upload<Geometry> for Wgpu {
    type Object = GpuGeometry;

    fn create(&mut self, geometry: &Arc<Geometry>, _: &Uploading<'_>) -> LoadResult<GpuGeometry> {
        GpuGeometry::new(self, geometry)
    }

    fn write(
        &mut self,
        mesh: &mut GpuGeometry,
        geometry: &Geometry,
        upload: &Uploading<'_>,
    ) -> LoadResult<Written> {
        mesh.write(self, geometry, upload.piece()).map(Written::part_if)
    }

    fn size(&self, mesh: &GpuGeometry) -> u64 {
        mesh.bytes()
    }
}
