//! Buffer views that meshoptimizer compressed. The library trusts its arguments, so they are first
//! checked against the rules of `KHR_meshopt_compression`, which include those of the `EXT` one.

use bytemuck::cast_slice_mut;
use optimesh::indexcodec::{decode_index_buffer, decode_index_sequence};
use optimesh::vertexcodec::decode_vertex_buffer;
use optimesh::vertexfilter as filters;
use sutler_core::{Error, Result};

use crate::formats::gltf::views::past_the_end;
use crate::formats::gltf::{Reader, json};

/// Decodes a stream into bytes that are aligned for any number, and says whether it was whole.
type Decoder = fn(&mut [u8], &[u8], usize) -> bool;
type Filter = fn(&mut [u8]);

/// Gives each compressed view its decoded bytes.
pub(in crate::formats::gltf) fn decode_views(
    Reader { root, accessors, builder }: &mut Reader<'_>,
) -> Result<()> {
    for (number, view) in root.buffer_views.iter().enumerate() {
        let Some(stream) = &view.extensions.meshopt else { continue };
        let error = |cause: &str| Error::invalid(format!("buffer view {number} {cause}"));
        let json::Meshopt { count, byte_stride: stride, mode, .. } = stream;
        let decode = decoder(stream).ok_or_else(|| {
            error(&format!("cannot have {count} elements of {stride} bytes in mode \"{mode}\""))
        })?;
        let filter = filter(stream).ok_or_else(|| {
            let name = &stream.filter;
            error(&format!("cannot have filter \"{name}\" in mode \"{mode}\" with {stride} bytes"))
        })?;
        let rest = accessors.views.stored_from(number, stream.buffer, stream.byte_offset)?;
        let encoded = rest.get(..stream.byte_length).ok_or_else(|| past_the_end(number))?;
        // Many views can name the same bytes, so the work of reading those counts too.
        builder.spend(encoded.len(), 1)?;
        builder.spend(*count, *stride)?;
        let mut bytes = builder.pool.allocate((count * stride) as u64)?;
        if !decode(&mut bytes, encoded, *stride) {
            return Err(error("has meshopt data that is damaged or cut short"));
        }
        filter(&mut bytes);
        accessors.views.set_decoded(number, bytes.freeze());
    }
    Ok(())
}

fn decoder(stream: &json::Meshopt) -> Option<Decoder> {
    let is_triangles = stream.count.is_multiple_of(3);
    Some(match (&*stream.mode, stream.byte_stride) {
        ("ATTRIBUTES", stride @ 4..=256) if stride.is_multiple_of(4) => {
            |out, from, stride| decode_vertex_buffer(out, out.len() / stride, stride, from).is_ok()
        }
        ("TRIANGLES", 2) if is_triangles => {
            |out, from, _| decode_index_buffer::<u16>(cast_slice_mut(out), from).is_ok()
        }
        ("TRIANGLES", 4) if is_triangles => {
            |out, from, _| decode_index_buffer::<u32>(cast_slice_mut(out), from).is_ok()
        }
        ("INDICES", 2) => {
            |out, from, _| decode_index_sequence::<u16>(cast_slice_mut(out), from).is_ok()
        }
        ("INDICES", 4) => {
            |out, from, _| decode_index_sequence::<u32>(cast_slice_mut(out), from).is_ok()
        }
        _ => return None,
    })
}

fn filter(stream: &json::Meshopt) -> Option<Filter> {
    Some(match (&*stream.filter, stream.byte_stride) {
        ("NONE" | "", _) => |_| {},
        _ if stream.mode != "ATTRIBUTES" => return None,
        ("OCTAHEDRAL", 4) => |bytes| filters::decode_filter_oct8(cast_slice_mut(bytes)),
        ("OCTAHEDRAL", 8) => |bytes| filters::decode_filter_oct16(cast_slice_mut(bytes)),
        ("QUATERNION", 8) => |bytes| filters::decode_filter_quat(cast_slice_mut(bytes)),
        ("EXPONENTIAL", _) => |bytes| filters::decode_filter_exp(cast_slice_mut(bytes)),
        ("COLOR", 4) => filters::decode_filter_color8,
        ("COLOR", 8) => |bytes| filters::decode_filter_color16(cast_slice_mut(bytes)),
        _ => return None,
    })
}
