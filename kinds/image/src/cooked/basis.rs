//! A cooked bitmap that is a KTX2 file of Basis Universal, for each device to transcode.
//!
//! Such a file starts with its header and its coarse levels, and a form's head is at its end. So
//! from format 4 on, that start of the file is stored after the rest, and then its length.

use std::ops::Range;

use sutler_core::cook::CookedParts;
use sutler_core::wire::malformed;
use sutler_core::{Buffer, Context, Result};

use crate::Bitmap;

#[cfg(feature = "cook")]
pub(super) fn write(file: &Buffer, cooking: &mut sutler_core::Cooking) -> Vec<u8> {
    let mut starts = fine_level_starts(file);
    starts.sort_unstable();
    let moved = starts.first().copied().unwrap_or(0);
    if moved > 0 {
        cooking.set_parts(starts.into_iter().chain([file.len() as u64]).map(|start| start - moved));
    }
    let (start, rest) = file.split_at(moved as usize);
    [rest, start, &moved.to_le_bytes()].concat()
}

#[cfg(feature = "cook")]
#[cfg_attr(not(feature = "ktx2"), expect(unused_variables))]
fn fine_level_starts(file: &Buffer) -> Vec<u64> {
    #[cfg(feature = "ktx2")]
    if let Some(parts) = crate::formats::container::KTX2.parts(file.clone(), file.len() as u64) {
        return parts.iter().filter(|part| !part.is_head).map(|part| part.range.start).collect();
    }
    Vec::new()
}

/// Transcodes the wanted levels of the file in a form's first `len` bytes.
pub(super) fn read(
    form: &CookedParts,
    mut len: u64,
    version: u32,
    context: &mut Context<'_>,
) -> Result<Bitmap> {
    let mut moved = 0;
    if version >= 4 {
        moved = sutler_core::vfs::ByteReader::new(&super::take_last(form, &mut len, 8, context)?)
            .u64()?;
    }
    let file = StoredFile { form, moved, rest_len: len.checked_sub(moved).ok_or_else(malformed)? };
    #[cfg(feature = "ktx2")]
    if crate::bitmap::LevelRead::is_asked_for(context) {
        return crate::formats::container::KTX2.load(context, len, &|ranges, context| {
            ranges.iter().map(|range| file.read(range, context)).collect()
        });
    }
    let whole = file.read(&(0..len), context)?;
    Bitmap::decode_in(context, &whole, "")
}

struct StoredFile<'a> {
    form: &'a CookedParts,
    /// How many bytes of its start are stored after the rest.
    moved: u64,
    rest_len: u64,
}

impl StoredFile<'_> {
    fn read(
        &self,
        &Range { start, end }: &Range<u64>,
        context: &mut Context<'_>,
    ) -> Result<Buffer> {
        let Self { form, moved, rest_len } = *self;
        let in_start = rest_len + start.min(moved)..rest_len + end.min(moved);
        let in_rest = start.saturating_sub(moved)..end.saturating_sub(moved);
        if in_start.is_empty() || in_rest.is_empty() {
            return form.read(if in_rest.is_empty() { in_start } else { in_rest }, context);
        }
        let (first, second) = (form.read(in_start, context)?, form.read(in_rest, context)?);
        let mut joined = context.pool().allocate(end - start)?;
        joined[..first.len()].copy_from_slice(&first);
        joined[first.len()..].copy_from_slice(&second);
        Ok(joined.freeze())
    }
}
