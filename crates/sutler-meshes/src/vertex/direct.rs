//! The conversions that most loads of cooked meshes make, each as one loop that the compiler
//! vectorises. They give the same bits as the general route.

use bytemuck::{Pod, try_cast_slice, try_cast_slice_mut};

use super::scalar::rounded_bits;
use super::{Column, Scaling, VertexFormat, octahedral};

/// Gives none, and writes nothing, unless both columns have aligned buffers to themselves and this is
/// one of those conversions.
pub(super) fn convert(to: &Column, buffer: &mut [u8], from: &Column, source: &[u8]) -> Option<()> {
    use VertexFormat::*;
    if to.stride != to.size()
        || from.stride != from.size()
        || buffer.len() / to.stride != source.len() / from.stride
    {
        return None;
    }
    if (to.format, to.scaling) == (from.format, from.scaling) {
        buffer.copy_from_slice(source);
        return Some(());
    }
    if to.scaling != Scaling::NONE {
        return None;
    }
    let (step, bias) =
        (from.scaling.scale.map(|scale| scale / from.format.one()), from.scaling.bias);
    let number = move |stored: f32, at: usize| stored * step[at] + bias[at];
    // The numbers of an `Oct8` are the bytes of one word, which vectorises where an array does not.
    let byte =
        move |word: u32, at: usize| number(((word << (24 - 8 * at)) as i32 >> 24) as f32, at);
    let unit = move |word: u32| octahedral::unit_vector(byte(word, 0), byte(word, 1));
    let snorm = |value: f32, at: usize| (rounded_bits(value * 127.0) & 0xff) << (8 * at);
    match (from.format, to.format, to.components) {
        (Unorm16, Float32, 2) => {
            map(source, buffer, |[u, v]: [u16; 2]| [number(u.into(), 0), number(v.into(), 1)])
        }
        (Unorm16, Float32, 3) => map(source, buffer, |own: [u16; 4]| {
            let [x, y, z, _] = std::array::from_fn(|at| number(own[at].into(), at));
            [x, y, z]
        }),
        (Oct8, Float32, 3) => map(source, buffer, unit),
        (Oct8, Float32, 4) => map(source, buffer, |word| {
            let [x, y, z] = unit(word);
            [x, y, z, byte(word, 2)]
        }),
        (Oct8, Snorm8, components) => {
            let sign_mask = if components == 4 { 0xff00_0000 } else { 0 };
            map(source, buffer, |word| {
                let [x, y, z] = unit(word);
                snorm(x, 0) | snorm(y, 1) | snorm(z, 2) | word << 8 & sign_mask
            })
        }
        (Uint8, Uint16, 4) => map::<u8, u16>(source, buffer, u16::from),
        (Unorm8, Float32, 4) => map(source, buffer, |own: [u8; 4]| -> [f32; 4] {
            std::array::from_fn(|at| number(own[at].into(), at))
        }),
        _ => None,
    }
}

#[inline(always)]
fn map<S: Pod, T: Pod>(source: &[u8], buffer: &mut [u8], convert: impl Fn(S) -> T) -> Option<()> {
    let source: &[S] = try_cast_slice(source).ok()?;
    for (own, &other) in try_cast_slice_mut(buffer).ok()?.iter_mut().zip(source) {
        *own = convert(other);
    }
    Some(())
}
