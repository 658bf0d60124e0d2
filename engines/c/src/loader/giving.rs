//! How a loader hands over what it has made.

use sutler::{Bitmap, Buffer, Bytes, Context, Sound};

use super::Custom;
use super::run::ContextHandle;
use crate::arguments::{Array, Count, Opaque, Text};
use crate::fault::Result;
use crate::reading::pixel_format;

fn copy(context: &Context<'_>, bytes: &[u8]) -> Result<Buffer> {
    let mut copy = context.pool().allocate(bytes.len() as u64)?;
    copy.copy_from_slice(bytes);
    Ok(copy.freeze())
}

#[unsafe(no_mangle)]
extern "C" fn sutler_give_custom(
    context: ContextHandle,
    r#type: Text,
    value: Opaque,
    bytes: usize,
    destroy: Option<extern "C" fn(Opaque)>,
) -> i32 {
    context.call(|run| {
        run.give(|context| {
            let r#type = r#type.required("type")?.to_owned();
            context.pool().check(bytes as u64)?;
            Ok(Custom { r#type, value, bytes, destroy, held: Vec::new() })
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_give_bitmap(
    context: ContextHandle,
    width: u32,
    height: u32,
    format: u32,
    pixels: Array<u8>,
    bytes: Count<u8>,
) -> i32 {
    context.call(|run| {
        run.give(|context| {
            let pixels = copy(context, pixels.items(bytes, "pixels")?)?;
            Ok(Bitmap::new(width, height, pixel_format(format)?, pixels)?)
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_give_sound(
    context: ContextHandle,
    sample_rate: u32,
    channels: u16,
    samples: Array<i16>,
    count: Count<i16>,
) -> i32 {
    context.call(|run| {
        run.give(|context| {
            let samples = samples.items(count, "samples")?;
            context.pool().check(size_of_val(samples) as u64)?;
            Ok(Sound::new(sample_rate, channels, samples)?)
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_give_bytes(context: ContextHandle, data: Array<u8>, count: Count<u8>) -> i32 {
    context
        .call(|run| run.give(|context| Ok(Bytes::new(copy(context, data.items(count, "data")?)?))))
}
