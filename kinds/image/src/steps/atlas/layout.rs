//! Where sprites go on an atlas's pages, and drawing them there.

use crate::{Bitmap, Rect};

/// Each sprite's edge is repeated this far out, so that filtering does not reach its neighbour.
const BORDER: u32 = 1;

pub(super) struct Page {
    pub(super) size: [u32; 2],
    /// Each one's index and rectangle.
    pub(super) sprites: Vec<(usize, Rect)>,
}

/// The room that a sprite of this size takes: whole blocks, so that none has two sprites in it.
pub(super) fn cell(size: [u32; 2], block: [u32; 2]) -> [u32; 2] {
    [0, 1].map(|axis| (size[axis] + 2 * BORDER).next_multiple_of(block[axis]))
}

/// Puts sprites, each with its index and size, in rows, tallest first.
pub(super) fn arrange(
    mut sprites: Vec<(usize, [u32; 2])>,
    side: u32,
    block: [u32; 2],
) -> Vec<Page> {
    sprites.sort_by_key(|&(_, [width, height])| std::cmp::Reverse((height, width)));
    // A small atlas is about square.
    let cells = || sprites.iter().map(|&(_, size)| cell(size, block));
    let area: u64 = cells().map(|[width, height]| u64::from(width) * u64::from(height)).sum();
    let row_len = cells()
        .map(|[width, _]| width)
        .fold(((area + area / 4).isqrt()).min(side.into()) as u32, u32::max);

    let (mut pages, mut x, mut y) = (Vec::<Page>::new(), 0, 0);
    for (index, size) in sprites {
        let [width, height] = cell(size, block);
        if x + width > row_len {
            (x, y) = (0, pages.last().map_or(0, |page| page.size[1]));
        }
        if pages.is_empty() || y + height > side {
            (x, y) = (0, 0);
            pages.push(Page { size: [0; 2], sprites: Vec::new() });
        }
        let rect = Rect {
            x: (x + BORDER) as i32,
            y: (y + BORDER) as i32,
            width: size[0],
            height: size[1],
        };
        x += width;
        let last = pages.len() - 1;
        let page = &mut pages[last];
        page.sprites.push((index, rect));
        page.size = [page.size[0].max(x), page.size[1].max(y + height)];
    }
    pages
}

/// Fills a sprite's whole cell, so that a block has no colours but the sprite's.
pub(super) fn draw(
    sprite: &Bitmap,
    rect: Rect,
    block: [u32; 2],
    page: &mut [[u8; 4]],
    page_width: u32,
) {
    let (own, border) = (sprite.pixels().as_chunks::<4>().0, BORDER as i32);
    let [across, down] = cell([rect.width, rect.height], block).map(|side| side as i32 - border);
    for y in -border..down {
        let row = &own[y.clamp(0, rect.height as i32 - 1) as usize * rect.width as usize..];
        for x in -border..across {
            page[(rect.y + y) as usize * page_width as usize + (rect.x + x) as usize] =
                row[x.clamp(0, rect.width as i32 - 1) as usize];
        }
    }
}
