//! The geometries of a cooked scene, in [chunks](sutler_meshes::packed).
//!
//! Small geometries share a chunk, as they are often alike and each would pay for Zstandard's tables.
//! A chunk's arrays are its attributes, and then each morph's positions, normals and tangents.

use std::sync::Arc;

use bytemuck::cast_slice_mut;
use sutler_core::vfs::decompress_zstd;
use sutler_core::wire::{Reader, Wire, malformed, wire_as, wire_structs};
use sutler_core::{Buffer, BufferMut, Pool, Result};
use sutler_meshes::packed::{Chunk, Mesh};
use sutler_meshes::vertex::{Column, Scaling};

use crate::scene::geometry::Measures;
use crate::scene::{
    Attribute, Bounds, Element, Geometry, GeometrySize, Indices, Morph, Topology, Values,
    VertexBuffer, VertexFormat, VertexLayout,
};

/// A load of one geometry decodes all of its chunk, so one that is shared stays within these.
const MAX_SHARED_VERTICES: usize = 16_384;
const MAX_GEOMETRIES: usize = 256;

const MORPH_COLUMN: Column = Column::alone(VertexFormat::Float32, 3);

/// What a cooked scene's table says of a chunk.
pub(super) struct ChunkEntry {
    pub(super) len: usize,
    arrays: Arrays,
    pub(super) geometries: Vec<(Topology, Bounds)>,
}

/// What all the geometries of a chunk have.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Arrays {
    attributes: Vec<(Attribute, VertexFormat)>,
    /// Each one's name, and whether it has positions, normals and tangents.
    morphs: Vec<(Arc<str>, [bool; 3])>,
}

const FORMATS: [VertexFormat; 9] = {
    use VertexFormat::*;
    [Float32, Unorm16, Snorm16, Unorm8, Snorm8, Uint16, Uint8, Oct16, Oct8]
};
/// Sets of texture coordinates follow these.
const ATTRIBUTES: [Attribute; 6] = {
    use Attribute::*;
    [Position, Normal, Tangent, Color, Joints, Weights]
};

/// An attribute's number in two bytes, and its format's in one.
struct StoredElement(Attribute, VertexFormat);

wire_structs! { ChunkEntry { len, arrays, geometries } }
wire_as! {
    StoredElement as [u8; 3]:
        |&StoredElement(attribute, format)| {
            let number = match attribute {
                Attribute::Uv(set) => Some(ATTRIBUTES.len() + set),
                _ => ATTRIBUTES.iter().position(|&own| own == attribute),
            };
            let [low, high] = (number.unwrap_or_default() as u16).to_le_bytes();
            [low, high, FORMATS.iter().position(|&own| own == format).unwrap_or_default() as u8]
        },
        |[low, high, format]| {
            let number = usize::from(u16::from_le_bytes([low, high]));
            let set = || Attribute::Uv(number - ATTRIBUTES.len());
            let attribute = ATTRIBUTES.get(number).copied().unwrap_or_else(set);
            let format = FORMATS.get(usize::from(format)).filter(|own| attribute.formats().contains(own));
            Some(StoredElement(attribute, *format?))
        };
}

impl Wire for Arrays {
    fn put(&self, out: &mut Vec<u8>) {
        let elements = self.attributes.iter().map(|own| StoredElement(own.0, own.1));
        (Vec::from_iter(elements), self.morphs.clone()).put(out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        let (elements, morphs): (Vec<StoredElement>, _) = Wire::take(from)?;
        let own = Self { attributes: elements.iter().map(|own| (own.0, own.1)).collect(), morphs };
        let count = |attribute| own.attributes.iter().filter(|own| own.0 == attribute).count();
        let is_valid = ATTRIBUTES.iter().all(|&attribute| count(attribute) <= 1)
            && count(Attribute::Joints) == count(Attribute::Weights);
        is_valid.then_some(own)
    }
}

impl ChunkEntry {
    /// The size in a layout of its geometry at an index.
    pub(super) fn size(
        &self,
        index: usize,
        measures: Measures,
        layout: &VertexLayout,
    ) -> GeometrySize {
        let attributes = self.arrays.attributes.iter().map(|own| own.0).collect();
        let morph_arrays = self.arrays.morphs.iter().flat_map(|own| own.1).filter(|&has| has);
        let topology = self.geometries[index].0;
        GeometrySize::of_stored(measures, topology, attributes, morph_arrays.count(), layout)
    }

    /// What its geometries take besides their numbers, which a short table can make a great deal.
    pub(super) fn overhead(&self) -> u64 {
        let of_buffer = size_of::<VertexBuffer>() + size_of::<Element>();
        let of_each = self.arrays.attributes.len() as u64 * of_buffer as u64
            + self.arrays.morphs.len() as u64 * size_of::<Morph>() as u64;
        of_each.saturating_mul(self.geometries.len() as u64)
    }
}

impl Arrays {
    fn of(geometry: &Geometry) -> Self {
        let morph = |own: &Morph| (own.name.clone(), own.arrays().map(|array| !array.is_empty()));
        Self {
            attributes: geometry.elements().map(|own| (own.attribute, own.format)).collect(),
            morphs: geometry.morphs().iter().map(morph).collect(),
        }
    }

    fn has(&self, attribute: Attribute) -> bool {
        self.attributes.iter().any(|own| own.0 == attribute)
    }

    /// The bytes of one vertex in each, with attributes in these formats.
    fn sizes(
        &self,
        format: impl Fn(Attribute, VertexFormat) -> VertexFormat,
    ) -> impl Iterator<Item = usize> {
        let size =
            move |&(own, stored): &(Attribute, _)| format(own, stored).size(own.components());
        let of_morphs = self.morphs.iter().flat_map(|own| own.1).filter(|&has| has);
        self.attributes.iter().map(size).chain(of_morphs.map(|_| MORPH_COLUMN.stride))
    }
}

/// Shares geometries out among chunks.
pub(super) fn into_chunks(geometries: impl Iterator<Item = Geometry>) -> Vec<Vec<Geometry>> {
    let mut chunks = Vec::<Vec<Geometry>>::new();
    // The chunk that is being filled with each sort, and its vertices.
    let mut open = foldhash::HashMap::<Arrays, (usize, usize)>::default();
    for geometry in geometries {
        let (arrays, count) = (Arrays::of(&geometry), geometry.vertex_count());
        match open.get_mut(&arrays) {
            Some((index, vertices))
                if *vertices + count <= MAX_SHARED_VERTICES
                    && chunks[*index].len() < MAX_GEOMETRIES =>
            {
                *vertices += count;
                chunks[*index].push(geometry);
            }
            _ => {
                open.insert(arrays, (chunks.len(), count));
                chunks.push(vec![geometry]);
            }
        }
    }
    chunks
}

/// Appends one of the [chunks](into_chunks), and returns its entry. That needs the `cook` feature.
pub(super) fn encode(geometries: &[Geometry], out: &mut Vec<u8>) -> Option<ChunkEntry> {
    let indices =
        Vec::from_iter(geometries.iter().map(|own| Vec::from_iter(own.index_buffer().iter())));
    let mut meshes = Vec::new();
    for (geometry, indices) in geometries.iter().zip(&indices) {
        let attributes = geometry.vertex_buffers().iter().flat_map(|buffer| {
            buffer.elements.iter().map(|element| (buffer.column(element), &buffer.bytes[..]))
        });
        let morphs = geometry.morphs().iter().flat_map(Morph::arrays).filter(|own| !own.is_empty());
        meshes.push(Mesh {
            has_triangles: geometry.topology() == Topology::Triangles,
            indices,
            vertex_count: geometry.vertex_count(),
            columns: attributes.chain(morphs.map(|own| (MORPH_COLUMN, &own.bytes()[..]))).collect(),
        });
    }
    let bytes = pack(&meshes)?;
    out.extend(&bytes);
    Some(ChunkEntry {
        len: bytes.len(),
        arrays: Arrays::of(&geometries[0]),
        geometries: geometries.iter().map(|own| (own.topology(), own.bounds())).collect(),
    })
}

fn pack(_meshes: &[Mesh<'_>]) -> Option<Vec<u8>> {
    cfg_select! {
        feature = "cook" => { Some(sutler_meshes::packed::pack(_meshes)) }
        _ => { None }
    }
}

/// A chunk's geometries, checked. The caller converts what is not yet in `layout`.
pub(super) fn decode(
    bytes: &[u8],
    ChunkEntry { arrays, geometries, .. }: &ChunkEntry,
    layout: &VertexLayout,
    pool: &Pool,
) -> Result<Vec<Geometry>> {
    let chunk = Chunk::new(bytes, geometries.len()).ok_or_else(malformed)?;
    // Tangents are generated from the attributes as they are stored.
    let gains_tangents =
        layout.has_tangents() && !arrays.has(Attribute::Tangent) && arrays.has(Attribute::Uv(0));
    let format = |attribute, stored| {
        let wanted = layout.planar_format(attribute).filter(|_| !gains_tangents);
        // A grid depends on the other geometries of a mesh.
        let needs_grid = |own| own == VertexFormat::Unorm16 && attribute.can_have_scaling();
        wanted.filter(|&own| !needs_grid(own)).unwrap_or(stored)
    };
    let (vertex_size, mut size) = (arrays.sizes(format).sum::<usize>() as u64, 0_u64);
    for (counts, (topology, _)) in chunk.counts().iter().zip(geometries) {
        let has_positions = arrays.has(Attribute::Position) || counts.vertices == 0;
        if !has_positions || !counts.indices.is_multiple_of(topology.corners()) {
            return Err(malformed());
        }
        size = size.saturating_add(vertex_size.saturating_mul(counts.vertices as u64));
        size = size.saturating_add(2 * counts.indices as u64);
    }
    pool.check(size)?;
    let largest = arrays.sizes(|_, stored| stored).max().unwrap_or(0);
    let mut scratch = pool.allocate(chunk.scratch_len(largest))?;
    let mut unpacker = chunk.unpacker(&mut scratch, decompress_zstd)?;

    // A geometry's attributes and then its indices lie in one buffer, as most geometries are small.
    let formats = || arrays.attributes.iter().map(|&(own, stored)| (own, format(own, stored)));
    let stride: usize = formats().map(|(own, format)| format.size(own.components())).sum();
    let mut parts = Vec::with_capacity(geometries.len());
    for (counts, &(topology, _)) in chunk.counts().iter().zip(geometries) {
        let is_short = layout.has_short_indices(counts.vertices);
        let index_size = if is_short { size_of::<u16>() } else { size_of::<u32>() };
        let start = stride * counts.vertices;
        let mut bytes = pool.allocate(start as u64 + index_size as u64 * counts.indices as u64)?;
        let (indices, are_triangles) = (&mut bytes[start..], topology == Topology::Triangles);
        let read = match is_short {
            true => unpacker.indices::<u16>(are_triangles, cast_slice_mut(indices)),
            false => unpacker.indices::<u32>(are_triangles, cast_slice_mut(indices)),
        };
        read.ok_or_else(malformed)?;
        let (buffers, morphs) = (Vec::with_capacity(arrays.attributes.len()), Vec::new());
        parts.push(Part { bytes, filled: 0, is_short, buffers, morphs });
    }
    for &(attribute, stored) in &arrays.attributes {
        let columns = unpacker.array(stored, attribute.components()).ok_or_else(malformed)?;
        let mut last = None;
        for (part, column) in parts.iter_mut().zip(columns) {
            part.add(attribute, format(attribute, stored), column, &mut last)?;
        }
    }
    for (name, has_arrays) in &arrays.morphs {
        let mut morphs = vec![[Values::empty(), Values::empty(), Values::empty()]; parts.len()];
        for index in (0..3).filter(|&index| has_arrays[index]) {
            let columns = unpacker.array(MORPH_COLUMN.format, 3).ok_or_else(malformed)?;
            for (morph, (_, bytes)) in morphs.iter_mut().zip(columns) {
                morph[index] = Values::new(bytemuck::cast_slice(bytes), pool)?;
            }
        }
        for (part, [positions, normals, tangents]) in parts.iter_mut().zip(morphs) {
            part.morphs.push(Morph { name: name.clone(), positions, normals, tangents });
        }
    }
    unpacker.finish().ok_or_else(malformed)?;
    let (mut decoded, counts) = (Vec::with_capacity(parts.len()), chunk.counts());
    for ((part, counts), &(topology, bounds)) in parts.into_iter().zip(counts).zip(geometries) {
        decoded.push(part.finish(counts.vertices, topology, bounds).ok_or_else(malformed)?);
    }
    Ok(decoded)
}

/// A geometry while its chunk is being decoded.
struct Part {
    bytes: BufferMut,
    /// How many of them the attributes so far take.
    filled: usize,
    is_short: bool,
    /// They get their bytes at the end.
    buffers: Vec<VertexBuffer>,
    morphs: Vec<Morph>,
}

impl Part {
    /// `last` is the same attribute's buffer in the geometry before, whose elements this may share.
    fn add(
        &mut self,
        attribute: Attribute,
        format: VertexFormat,
        (from, source): (Column, &[u8]),
        last: &mut Option<VertexBuffer>,
    ) -> Result<()> {
        let Scaling { scale, bias } = from.scaling;
        let is_valid = if attribute.can_have_scaling() && from.format != VertexFormat::Float32 {
            let one = from.format.one();
            (0..4).all(|axis| (scale[axis] / one * one + bias[axis]).is_finite())
        } else {
            from.scaling == Scaling::NONE
                && (attribute != Attribute::Position || are_finite(source))
        };
        if !is_valid {
            return Err(malformed());
        }
        let scaling = if format == from.format { from.scaling } else { Scaling::NONE };
        let to = Column { scaling, ..Column::alone(format, from.components) };
        let bytes = &mut self.bytes[self.filled..][..source.len() / from.stride * to.stride];
        match attribute {
            Attribute::Weights => to.convert_weights_from(bytes, &from, source),
            _ => to.convert_from(bytes, &from, source),
        }
        self.filled += bytes.len();
        last.take_if(|last| last.elements[0].scaling != scaling);
        let new = || VertexBuffer::alone(attribute, format, scaling, Buffer::default());
        self.buffers.push(last.get_or_insert_with(new).clone());
        Ok(())
    }

    fn finish(mut self, vertices: usize, topology: Topology, bounds: Bounds) -> Option<Geometry> {
        let (bytes, mut start) = (self.bytes.freeze(), 0);
        for buffer in &mut self.buffers {
            buffer.bytes = bytes.slice(start..start + vertices * buffer.stride);
            start += buffer.bytes.len();
        }
        let indices = match self.is_short {
            true => Indices::U16(Values::sharing(&bytes.slice(start..))?),
            false => Indices::U32(Values::sharing(&bytes.slice(start..))?),
        };
        Some(Geometry::from_buffers(topology, bounds, indices, self.buffers, self.morphs))
    }
}

fn are_finite(floats: &[u8]) -> bool {
    // With no early exit, this vectorises.
    let floats = floats.as_chunks().0.iter().map(|&bytes| f32::from_ne_bytes(bytes));
    floats.fold(true, |all, float| all & float.is_finite())
}
