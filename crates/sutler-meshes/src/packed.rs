//! The compact form of meshes, which gives back every index and every bit of every attribute.
//!
//! A *chunk* holds one mesh, or several small ones that have the same attributes. Its vertices are
//! theirs, end to end. Each step of the indices and each value of a vertex is one byte of *code*,
//! which says how to make it from earlier ones, and some *fields*, which hold the rest. Only the
//! codes are compressed, as the fields are close to noise.
//!
//! | Part | Holds |
//! |---|---|
//! | Header | Numbers: the length of the codes, their stored length, and each mesh's counts of vertices and indices |
//! | Fields | Those of each mesh's indices. Then for each array, each mesh's scaling and the channels' fields. |
//! | Codes | In the same order. They are Zstandard frames, unless their two lengths are equal. |
//!
//! Each part starts at a whole byte. A scaling is a bit that says whether it differs from the last
//! mesh's, or for the first from [`Scaling::NONE`]. If so, each of its eight floats is a bit that says
//! whether it differs from the one before, or from 0, and then if so its 32 bits.
//!
//! The modules `bits`, `indices`, `arrays`, `values` and `codes` define the rest. All of it is a stored
//! format.

mod arrays;
#[cfg(feature = "encode")]
mod choice;
mod codes;
mod indices;
#[cfg(feature = "encode")]
mod pack;
mod values;

use arrays::Split;
use bytemuck::cast_slice_mut;
pub use indices::Index;
#[cfg(feature = "encode")]
pub use indices::rotate_triangles;
#[cfg(feature = "encode")]
pub use pack::pack;
use values::Neighbours;

use crate::bits::BitReader;
use crate::vertex::{Column, Scaling, VertexFormat};

/// One mesh to pack.
#[derive(Clone, Debug)]
pub struct Mesh<'a> {
    /// Whether its indices make triangles.
    pub has_triangles: bool,
    /// Each is that of a vertex.
    pub indices: &'a [u32],
    /// How many vertices it has.
    pub vertex_count: usize,
    /// Each attribute, and the buffer that it is in.
    pub columns: Vec<(Column, &'a [u8])>,
}

/// How large a mesh is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counts {
    /// Its vertices.
    pub vertices: usize,
    /// Its indices.
    pub indices: usize,
}

/// A chunk whose header has been read. Nothing that it gives from malformed bytes is out of range.
#[derive(Debug)]
pub struct Chunk<'a> {
    counts: Vec<Counts>,
    vertex_count: usize,
    codes_len: usize,
    /// The fields, and then the stored codes.
    rest: &'a [u8],
    fields_len: usize,
}

impl<'a> Chunk<'a> {
    /// Reads the header of a chunk of so many meshes, unless it is malformed.
    pub fn new(bytes: &'a [u8], meshes: usize) -> Option<Self> {
        let mut header = BitReader::new(bytes);
        let (codes_len, stored_len) = (header.take_number(), header.take_number());
        let (mut counts, mut vertex_count) = (Vec::with_capacity(meshes.min(bytes.len())), 0_usize);
        for _ in 0..meshes {
            let own = Counts { vertices: header.take_number(), indices: header.take_number() };
            vertex_count = vertex_count.checked_add(own.vertices)?;
            // Each vertex and each triangle has a code.
            header.len_read().filter(|_| vertex_count.max(own.indices / 3) <= codes_len)?;
            counts.push(own);
        }
        let rest = &bytes[header.len_read()?..];
        let fields_len = rest.len().checked_sub(stored_len)?;
        Some(Self { counts, vertex_count, codes_len, rest, fields_len })
    }

    /// Each mesh's.
    pub fn counts(&self) -> &[Counts] {
        &self.counts
    }

    /// The bytes that unpacking works in, if no attribute of a vertex takes more than `largest`.
    pub fn scratch_len(&self, largest: usize) -> u64 {
        let of_vertex = size_of::<u64>() + size_of::<Neighbours>() + largest;
        self.vertex_count as u64 * of_vertex as u64 + self.codes_len as u64
    }

    /// Starts to unpack it. `scratch` has [its length](Self::scratch_len), and starts at a multiple of
    /// eight. `decompress` decodes Zstandard frames that must fill its buffer exactly.
    ///
    /// # Errors
    /// If `decompress` fails.
    pub fn unpacker<'b, E>(
        &'b self,
        scratch: &'b mut [u8],
        decompress: impl FnOnce(&[u8], &mut [u8]) -> Result<(), E>,
    ) -> Result<Unpacker<'b>, E> {
        let (values, rest) = scratch.split_at_mut(self.vertex_count * size_of::<u64>());
        let (neighbours, rest) = rest.split_at_mut(self.vertex_count * size_of::<Neighbours>());
        let (vertices, plain) = rest.split_at_mut(rest.len() - self.codes_len);
        let mut codes = &self.rest[self.fields_len..];
        if codes.len() != self.codes_len {
            decompress(codes, plain)?;
            codes = plain;
        }
        Ok(Unpacker {
            chunk: self,
            codes,
            fields: BitReader::new(self.rest),
            meshes_read: 0,
            vertices_read: 0,
            scalings: Vec::with_capacity(self.counts.len()),
            neighbours: cast_slice_mut(neighbours),
            values: cast_slice_mut(values),
            vertices,
        })
    }
}

/// Gives each mesh's indices in turn, and then each array. Its methods give none if the chunk is
/// malformed.
#[derive(Debug)]
pub struct Unpacker<'a> {
    chunk: &'a Chunk<'a>,
    codes: &'a [u8],
    fields: BitReader<'a>,
    meshes_read: usize,
    vertices_read: usize,
    scalings: Vec<Scaling>,
    neighbours: &'a mut [Neighbours],
    values: &'a mut [u64],
    vertices: &'a mut [u8],
}

impl Unpacker<'_> {
    /// Fills the indices of the next mesh, which are as many as its [`Counts`] say.
    pub fn indices<T: Index>(&mut self, are_triangles: bool, indices: &mut [T]) -> Option<()> {
        let count = self.chunk.counts.get(self.meshes_read)?.vertices;
        let vertices = self.vertices_read..self.vertices_read + count;
        (self.meshes_read, self.vertices_read) = (self.meshes_read + 1, vertices.end);
        let from = (&mut self.codes, &mut self.fields);
        indices::decode(from, are_triangles, indices, vertices, self.neighbours)
    }

    /// The next array: each mesh's column, and a buffer of it alone. Any padding is zeros.
    pub fn array(
        &mut self,
        format: VertexFormat,
        components: usize,
    ) -> Option<impl Iterator<Item = (Column, &[u8])>> {
        let column = Column::alone(format, components);
        self.read_scalings();
        let split = Split::read(column, &mut self.fields);
        let joined = &mut self.vertices[..self.values.len() * column.stride];
        for channel in split.channels() {
            let codes = self.codes.split_off(..self.values.len())?;
            let decode = if channel.lanes == 2 { values::decode::<2> } else { values::decode::<3> };
            decode(codes, &mut self.fields, self.neighbours, self.values);
            if !split.is_in_place() {
                split.join(channel, self.values, joined);
            }
        }
        split.finish(joined);
        let mut rest: &[u8] =
            if split.is_in_place() { cast_slice_mut(self.values) } else { joined };
        Some(self.chunk.counts.iter().zip(&self.scalings).map(move |(counts, &scaling)| {
            let own = rest.split_off(..counts.vertices * column.stride).unwrap_or_default();
            (Column { scaling, ..column }, own)
        }))
    }

    /// Checks that all of the chunk has been read, and no more.
    pub fn finish(self) -> Option<()> {
        (self.codes.is_empty() && self.fields.len_read()? == self.chunk.fields_len).then_some(())
    }

    fn read_scalings(&mut self) {
        let mut scaling = Scaling::NONE;
        self.scalings.clear();
        for _ in &self.chunk.counts {
            if self.fields.take(1) == 1 {
                let mut previous = 0.0;
                for number in scaling.scale.iter_mut().chain(&mut scaling.bias) {
                    if self.fields.take(1) == 1 {
                        previous = f32::from_bits(self.fields.take(32) as u32);
                    }
                    *number = previous;
                }
            }
            self.scalings.push(scaling);
        }
    }
}
