//! Writes a chunk.

use zstd_safe::CCtx;
use zstd_safe::CParameter::{CompressionLevel, MinMatch};

use super::arrays::Split;
use super::values::Neighbours;
use super::{Mesh, choice, indices};
use crate::bits::{BitReader, BitWriter};
use crate::vertex::{Column, Scaling};

/// A shorter stream shares a frame with the next, as its own tables would be slow to build.
const MIN_FRAME_LEN: usize = 4096;
/// Frames that save fewer bytes than this are not worth the time to start on them.
const MIN_SAVING: usize = 64;

/// Packs meshes whose columns have the same formats and components, as one chunk.
///
/// # Panics
/// If the meshes are not as this and their fields say.
pub fn pack(meshes: &[Mesh<'_>]) -> Vec<u8> {
    let (mut fields, mut streams) = (BitWriter::default(), vec![Vec::new()]);
    for mesh in meshes {
        streams[0].extend(indices::encode(mesh.indices, mesh.has_triangles, &mut fields));
    }
    let mut neighbours = neighbours(meshes, &streams[0], fields.bytes());
    for (index, (first, _)) in meshes.iter().take(1).flat_map(|own| &own.columns).enumerate() {
        let column = Column::alone(first.format, first.components);
        let (mut vertices, mut scaling) = (Vec::new(), Scaling::NONE);
        for (own, buffer) in meshes.iter().map(|mesh| mesh.columns[index]) {
            assert_eq!((own.format, own.components), (column.format, column.components));
            put_scaling(own.scaling, std::mem::replace(&mut scaling, own.scaling), &mut fields);
            for vertex in buffer.chunks_exact(own.stride) {
                vertices.extend(&vertex[own.offset..][..column.stride]);
            }
        }
        assert_eq!(vertices.len(), neighbours.len() * column.stride);
        let split = Split::write(column, &vertices, &mut fields);
        for channel in split.channels() {
            let values = split.values(channel, &vertices);
            streams.push(choice::encode(&values, channel.lanes, &mut neighbours, &mut fields));
        }
    }
    let (frames, codes) = (compress(&streams), streams.concat());
    let stored = if frames.len() + MIN_SAVING <= codes.len() { &frames } else { &codes };
    let mut header = BitWriter::default();
    let counts = meshes.iter().flat_map(|mesh| [mesh.vertex_count, mesh.indices.len()]);
    for number in [codes.len(), stored.len()].into_iter().chain(counts) {
        header.put_number(number);
    }
    [header.bytes(), fields.bytes(), stored].concat()
}

/// Decodes the indices, which is the one way to find what a reader will.
fn neighbours(meshes: &[Mesh<'_>], mut codes: &[u8], fields: &[u8]) -> Vec<Neighbours> {
    let (mut fields, mut neighbours) = (BitReader::new(fields), Vec::new());
    for mesh in meshes {
        let vertices = neighbours.len()..neighbours.len() + mesh.vertex_count;
        neighbours.resize(vertices.end, [0; 4]);
        let (from, mut own) = ((&mut codes, &mut fields), vec![0_u32; mesh.indices.len()]);
        indices::decode(from, mesh.has_triangles, &mut own, vertices, &mut neighbours)
            .expect("each index is that of a vertex");
    }
    neighbours
}

fn put_scaling(own: Scaling, last: Scaling, fields: &mut BitWriter) {
    let bits = |scaling: Scaling| [scaling.scale, scaling.bias].map(|own| own.map(f32::to_bits));
    let is_new = bits(own) != bits(last);
    fields.put(is_new.into(), 1);
    let mut previous = 0;
    for &number in bits(own).as_flattened().iter().filter(|_| is_new) {
        fields.put((number != previous).into(), 1);
        if number != previous {
            fields.put(number.into(), 32);
        }
        previous = number;
    }
}

/// Zstandard frames that decode to the streams, end to end.
fn compress(streams: &[Vec<u8>]) -> Vec<u8> {
    let (mut context, mut frames, mut input) = (CCtx::default(), Vec::new(), Vec::new());
    // Short matches save next to nothing, and are slow to decode.
    for parameter in [CompressionLevel(13), MinMatch(6)] {
        context.set_parameter(parameter).expect("the parameters are valid");
    }
    for (index, stream) in streams.iter().enumerate() {
        input.extend(stream);
        if input.len() >= MIN_FRAME_LEN || index + 1 == streams.len() {
            let mut frame = Vec::with_capacity(zstd_safe::compress_bound(input.len()));
            context.compress2(&mut frame, &input).expect("there is room for any frame");
            frames.extend(frame);
            input.clear();
        }
    }
    frames
}
