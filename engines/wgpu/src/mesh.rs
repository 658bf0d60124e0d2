//! Geometry, as a buffer of indices and a buffer with its vertex buffers end to end. WebGL does not
//! let one buffer be both.

use std::ops::Range;
use std::sync::Arc;

use sutler::scene::{self, Bounds, Element, GeometrySize, Indices, Matrix, Scaling, Topology};
use sutler::{Geometry, LoadResult, Upload, Uploading, Written};

use crate::vertex_layouts::{self, Contents};
use crate::{BufferLayouts, Wgpu};

/// The most bytes that one step of an upload writes.
const PIECE_BYTES: u64 = 256 << 10;

/// One of a [`Geometry`]'s arrays. The formats are those of the default layout.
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

/// A [`Geometry`] on the GPU, in the layout that it was loaded in and without its morphs.
#[derive(Clone, Debug)]
pub struct GpuGeometry {
    index_buffer: wgpu::Buffer,
    vertex_buffer: wgpu::Buffer,
    /// Where each of the geometry's buffers is in `vertex_buffer`, and then each of zeros.
    ranges: Vec<(Contents, Range<u64>)>,
    /// The range that `draw` binds at each slot.
    slots: Vec<Range<u64>>,
    layouts: BufferLayouts,
    elements: Vec<Element>,
    position_matrix: Matrix,
    indices: u32,
    index_format: wgpu::IndexFormat,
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
    /// What [`draw`](Self::draw) binds in the default layout: position, normal and texture
    /// coordinates, in slots and at locations 0, 1 and 2. Other layouts have [`BufferLayouts`].
    pub const LAYOUT: &[Option<wgpu::VertexBufferLayout<'static>>] =
        &[slot!(0, Float32x3), slot!(1, Float32x3), slot!(2, Float32x2)];

    /// Binds its buffers and draws it. Bind any further [attribute](Self::attribute) first.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, instances: Range<u32>) {
        let Some(indices) = self.attribute(Attribute::Index) else { return };
        pass.set_index_buffer(indices, self.index_format);
        for (slot, range) in (0..).zip(&self.slots) {
            pass.set_vertex_buffer(slot, self.vertex_buffer.slice(range.clone()));
        }
        pass.draw_indexed(0..self.indices, 0, instances);
    }

    /// What [`draw`](Self::draw) binds.
    pub fn layouts(&self) -> &BufferLayouts {
        &self.layouts
    }

    /// The buffer that one of its attributes is in, if it has that.
    pub fn attribute(&self, attribute: Attribute) -> Option<wgpu::BufferSlice<'_>> {
        let wanted = match attribute {
            Attribute::Index => return (self.indices > 0).then(|| self.index_buffer.slice(..)),
            Attribute::Position => scene::Attribute::Position,
            Attribute::Normal => scene::Attribute::Normal,
            Attribute::Uv(set) => scene::Attribute::Uv(set),
            Attribute::Tangent => scene::Attribute::Tangent,
            Attribute::Color => scene::Attribute::Color,
            Attribute::Joints => scene::Attribute::Joints,
            Attribute::Weights => scene::Attribute::Weights,
        };
        let has_it = |contents: &Contents| contents.iter().any(|own| own.0 == wanted);
        let (_, range) =
            self.ranges.iter().find(|(own, range)| has_it(own) && !range.is_empty())?;
        Some(self.vertex_buffer.slice(range.clone()))
    }

    /// What takes the positions that a shader reads to metres. Multiply the model's matrix by it.
    pub fn position_matrix(&self) -> Matrix {
        self.position_matrix
    }

    /// What gives a set of texture coordinates its true values: `uv * transform.xy + transform.zw`.
    pub fn uv_transform(&self, set: usize) -> [f32; 4] {
        let element = self.elements.iter().find(|own| own.attribute == scene::Attribute::Uv(set));
        let Scaling { scale, bias } = element.map_or(Scaling::NONE, |own| own.scaling);
        [scale[0], scale[1], bias[0], bias[1]]
    }

    /// How many indices it has.
    pub fn index_count(&self) -> u32 {
        self.indices
    }

    /// The size of its indices.
    pub fn index_format(&self) -> wgpu::IndexFormat {
        self.index_format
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
        let elements = || geometry.vertex_buffers().iter().map(|buffer| &*buffer.elements);
        let size = GeometrySize::from(geometry);
        let (ranges, bound) = (vertex_ranges(&size), vertex_layouts::bound(&size.buffers));
        let [index_bytes, vertex_bytes] = buffer_sizes(&size, &ranges);
        let range_of = |wanted| Some(ranges.iter().find(|(own, _)| own == wanted)?.1.clone());
        let create = |size: u64, usage: wgpu::BufferUsages| {
            let usage = usage | wgpu::BufferUsages::COPY_DST;
            let descriptor =
                wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
            engine.checked(|| engine.device.create_buffer(&descriptor))
        };
        let indices = geometry.index_buffer();
        Ok(Self {
            index_buffer: create(index_bytes, wgpu::BufferUsages::INDEX)?,
            vertex_buffer: create(vertex_bytes, wgpu::BufferUsages::VERTEX)?,
            slots: bound.iter().filter_map(range_of).collect(),
            ranges,
            layouts: BufferLayouts::new(&bound),
            elements: elements().flatten().copied().collect(),
            position_matrix: geometry.position_matrix(),
            indices: indices.len().try_into()?,
            index_format: match indices {
                Indices::U16(_) => wgpu::IndexFormat::Uint16,
                Indices::U32(_) => wgpu::IndexFormat::Uint32,
            },
            topology: match geometry.topology() {
                Topology::Lines => wgpu::PrimitiveTopology::LineList,
                Topology::Points => wgpu::PrimitiveTopology::PointList,
                _ => wgpu::PrimitiveTopology::TriangleList,
            },
            bounds: geometry.bounds(),
        })
    }

    /// Writes one piece, counting through the indices and then the vertices. Returns whether there
    /// are more.
    pub(crate) fn write(
        &self,
        engine: &Wgpu,
        geometry: &Geometry,
        piece: usize,
    ) -> LoadResult<bool> {
        let piece = piece as u64 * PIECE_BYTES..(piece as u64 + 1) * PIECE_BYTES;
        let write = |buffer, first: u64, offset: u64, bytes: &[u8]| {
            let (from, to) = (first + offset, first + offset + bytes.len() as u64);
            let (start, end) = (piece.start.max(from), piece.end.min(to));
            if start >= end {
                return Ok(());
            }
            let part = &bytes[(start - from) as usize..(end - from) as usize];
            engine.checked(|| write_padded(&engine.queue, buffer, start - first, part))
        };
        write(&self.index_buffer, 0, 0, geometry.index_buffer().bytes())?;
        for (buffer, (_, range)) in geometry.vertex_buffers().iter().zip(&self.ranges) {
            write(&self.vertex_buffer, self.index_buffer.size(), range.start, &buffer.bytes)?;
        }
        Ok(piece.end < self.bytes())
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.index_buffer.size() + self.vertex_buffer.size()
    }

    /// The [bytes](Self::bytes) that a geometry of this size will take.
    pub(crate) fn bytes_for(size: &GeometrySize) -> u64 {
        buffer_sizes(size, &vertex_ranges(size)).iter().sum()
    }
}

/// Where each of a geometry's buffers goes, and then each that is bound and that it lacks. A new
/// buffer is zeros, so those need only room.
fn vertex_ranges(size: &GeometrySize) -> Vec<(Contents, Range<u64>)> {
    let lacking = vertex_layouts::bound(&size.buffers).into_iter();
    let lacking = lacking.filter(|own| !size.buffers.contains(own));
    let mut end = 0;
    let allocate = |contents: Contents| {
        let sizes = contents.iter().map(|(attribute, format)| format.size(attribute.components()));
        let start = end;
        end += sizes.sum::<usize>() as u64 * size.vertex_count as u64;
        (contents, start..end)
    };
    size.buffers.iter().cloned().chain(lacking).map(allocate).collect()
}

/// Those of the index buffer and of the vertex buffer.
fn buffer_sizes(size: &GeometrySize, ranges: &[(Contents, Range<u64>)]) -> [u64; 2] {
    let vertex_bytes = ranges.last().map_or(0, |(_, range)| range.end);
    [size.index_bytes, vertex_bytes].map(|own| own.next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT))
}

/// A write must be whole words, which an odd number of 16-bit indices is not.
fn write_padded(queue: &wgpu::Queue, buffer: &wgpu::Buffer, offset: u64, bytes: &[u8]) {
    let (words, rest) = bytes.as_chunks::<4>();
    queue.write_buffer(buffer, offset, words.as_flattened());
    if let &[low, high] = rest {
        queue.write_buffer(buffer, offset + size_of_val(words) as u64, &[low, high, 0, 0]);
    }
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
