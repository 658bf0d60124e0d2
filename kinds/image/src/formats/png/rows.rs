//! Replaces the filtered rows at the end of a buffer with pixels from its start.
//!
//! Each row passes through a line of scratch memory, which stays in cache. The pixels never
//! overtake the rows still unread: the buffer is as long as the larger of the two forms.

use fearless_simd::Level;
use sutler_core::Error;

use super::band::{self, BAND, MARGIN};
use super::color::Color;
use super::filter::Filter;

/// Longer lines are not worth a band's scratch memory, which would no longer fit in cache.
const MAX_BAND_LINE: usize = 1 << 16;

/// Decodes the filtered rows in `buffer[start..]`.
pub(super) fn reconstruct(
    color: &Color,
    width: u32,
    buffer: &mut [u8],
    start: usize,
) -> Result<(), Error> {
    let (step, line_len) = (color.filter_step(), color.line_len(width));
    let row_len = color.filtered_len(width, 1) as usize;
    let pixels_len = color.format().image_len(width, 1) as usize;
    let height = (buffer.len() - start) / row_len;
    let level = Level::new();
    let has_bands = step == 4 && line_len <= MAX_BAND_LINE && !level.is_fallback();

    let inside = MARGIN..MARGIN + line_len;
    let stride = line_len.next_multiple_of(64) + 2 * MARGIN;
    let mut scratch = vec![0; stride * if has_bands { BAND + 1 } else { 2 }];
    let (mut above, rest) = scratch.split_at_mut(stride);
    let mut rest = rest.chunks_exact_mut(stride);
    let mut lines: [&mut [u8]; BAND] = std::array::from_fn(|_| rest.next().unwrap_or_default());

    let mut y = 0;
    while y < height {
        let rows = &buffer[start + y * row_len..];
        let is_band = has_bands && is_worth_a_band(rows.iter().step_by(row_len).take(BAND));
        let count = if is_band { BAND.min(height - y) } else { 1 };
        let mut filters = [Filter::None; BAND];
        for ((row, line), filter) in
            rows.chunks_exact(row_len).zip(&mut lines[..count]).zip(&mut filters)
        {
            *filter = Filter::from_byte(row[0])?;
            color.row_to_line(&row[1..], &mut line[inside.clone()]);
        }
        if is_band {
            band::undo(level, &filters, above, &mut lines);
        } else {
            filters[0].undo(step, &above[inside.clone()], &mut lines[0][inside.clone()]);
        }
        for (line, pixels) in
            lines[..count].iter().zip(buffer[y * pixels_len..].chunks_exact_mut(pixels_len))
        {
            color.line_to_pixels(&line[inside.clone()], pixels);
        }
        std::mem::swap(&mut above, &mut lines[count - 1]);
        y += count;
    }
    Ok(())
}

/// Whether rows with these filter bytes are undone sooner together than one by one.
fn is_worth_a_band<'a>(filters: impl Iterator<Item = &'a u8>) -> bool {
    /// The rough time that each filter takes alone. A whole band takes about as long as Paeth.
    const COSTS: [usize; 5] = [0, 1, 0, 4, 12];
    let mut costs = filters.map(|&byte| COSTS.get(usize::from(byte)).copied().unwrap_or(0));
    match costs.next() {
        None | Some(0) => false,
        Some(first) => first + costs.sum::<usize>() >= COSTS[Filter::Paeth as usize],
    }
}
