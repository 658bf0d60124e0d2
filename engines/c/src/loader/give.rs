//! How a loader hands over what it has made.

use std::ops::Range;

use sutler::{Bitmap, Buffer, Bytes, ColorSpace, Context, Sound};

use super::Custom;
use super::run::ContextHandle;
use crate::abi::numbers::{IMAGE_SRGB, UNSUPPORTED};
use crate::abi::pixels::{FORMATS, SAMPLINGS};
use crate::abi::{GivenAudio, GivenImage};
use crate::arguments::{Array, Count, Opaque, SizeOf, Text, Versioned};
use crate::error::{CallError, Result};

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
    image: Versioned<GivenImage>,
    size: SizeOf<GivenImage>,
) -> i32 {
    context.call(|run| {
        run.give(|context| {
            let image = image.read(size)?;
            CallError::unless_zero("reserved", image.reserved)?;
            CallError::unless_zero("flags", image.flags & !IMAGE_SRGB)?;
            if image.levels > 1 || image.layers > 1 || image.depth > 1 {
                return Err(CallError::new(UNSUPPORTED, "a loader gives one level of one layer"));
            }
            let pixels = copy(context, image.pixels.items(image.bytes, "pixels")?)?;
            let bitmap =
                Bitmap::new(image.width, image.height, FORMATS.value(image.format)?, pixels)?
                    .with_sampling(SAMPLINGS.value(image.sampling)?);
            if bitmap.surfaces().any(|it| ![0, it.bytes_per_row()].contains(&image.bytes_per_row)) {
                return Err(CallError::new(UNSUPPORTED, "a loader gives rows with no padding"));
            }
            let is_srgb = image.flags & IMAGE_SRGB != 0;
            Ok(if is_srgb { bitmap.with_color_space(ColorSpace::Srgb) } else { bitmap })
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_give_sound(
    context: ContextHandle,
    sound: Versioned<GivenAudio>,
    size: SizeOf<GivenAudio>,
) -> i32 {
    context.call(|run| {
        run.give(|context| {
            let given = sound.read(size)?;
            CallError::unless_zero("reserved", given.reserved)?;
            let channels = u16::try_from(given.channels)
                .map_err(|_| CallError::unknown("channels", given.channels))?;
            let bytes =
                context.pool().check(given.frames.saturating_mul(2 * u64::from(channels)))?;
            let samples = given.samples.items(Count::trusted(bytes / 2), "samples")?;
            let sound = Sound::new(given.sample_rate, channels, samples)?;
            Ok(match given.loop_start..given.loop_end {
                Range { start: 0, end: 0 } => sound,
                points => sound.with_loop_points(points)?,
            })
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_give_bytes(context: ContextHandle, data: Array<u8>, count: Count<u8>) -> i32 {
    context
        .call(|run| run.give(|context| Ok(Bytes::new(copy(context, data.items(count, "data")?)?))))
}
