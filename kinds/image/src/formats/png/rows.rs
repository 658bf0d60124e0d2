//! Replaces the filtered rows at the end of a buffer with pixels from its start.
//!
//! Each row passes through a line of scratch memory, which stays in cache. The pixels never
//! overtake the rows still unread: the buffer is as long as the larger of the two forms.

use sutler_core::Error;

use super::color::Color;
use super::filter::Filter;

/// The lines in a band, which vector code unfilters together.
pub(super) const BAND: usize = 8;

/// The bytes on each side of a line that vector code may run over. Those on the left stay zero.
pub(super) const MARGIN: usize = 64;

/// Longer lines are not worth a band's scratch memory, which would no longer fit in cache.
const MAX_BAND_LINE: usize = 1 << 17;

/// Unfilters lines of 4-byte pixels, given the line above them. All include their margins.
pub(super) type UndoBand =
    fn(filters: &[Filter; BAND], above: &[u8], lines: &mut [&mut [u8]; BAND]);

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
    let undo_band = undo_band().filter(|_| step == 4 && line_len <= MAX_BAND_LINE);

    let inside = MARGIN..MARGIN + line_len;
    let stride = line_len.next_multiple_of(MARGIN) + 2 * MARGIN;
    let mut scratch = vec![0; stride * if undo_band.is_some() { BAND + 1 } else { 2 }];
    let (mut above, rest) = scratch.split_at_mut(stride);
    let mut rest = rest.chunks_exact_mut(stride);
    let mut lines: [&mut [u8]; BAND] = std::array::from_fn(|_| rest.next().unwrap_or_default());

    let mut y = 0;
    while y < height {
        let rows = &buffer[start + y * row_len..];
        // A band costs about as much as one Average or Paeth line alone, and far more than the others.
        let undo_band = undo_band.filter(|_| rows[0] >= Filter::Average as u8);
        let count = if undo_band.is_some() { BAND.min(height - y) } else { 1 };
        let mut filters = [Filter::None; BAND];
        for ((row, line), filter) in
            rows.chunks_exact(row_len).zip(&mut lines[..count]).zip(&mut filters)
        {
            *filter = Filter::from_byte(row[0])?;
            color.row_to_line(&row[1..], &mut line[inside.clone()]);
        }
        match undo_band {
            Some(undo_band) => undo_band(&filters, above, &mut lines),
            None => filters[0].undo(step, &above[inside.clone()], &mut lines[0][inside.clone()]),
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

fn undo_band() -> Option<UndoBand> {
    #[cfg(target_arch = "x86_64")]
    return super::avx2::detect();
    #[cfg(not(target_arch = "x86_64"))]
    None
}
