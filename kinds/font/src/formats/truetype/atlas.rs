//! Pages that glyphs are added to and never leave.
//!
//! The pages themselves exist only in renderers. The atlas is the list of updates that fills them,
//! so what has changed is the end of that list. Its one lock is never held while drawing.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use sutler_core::vfs::hash::HashMap;
use sutler_image::Rect;

use crate::font::source::{GlyphEntry, Sprite};
use crate::font::{AtlasCursor, AtlasUpdate, Ink};

/// The largest texture that every device takes.
const MAX_PAGE_SIDE: u32 = 2048;
pub(crate) const MAX_PAGES: usize = 16;
pub(crate) const MAX_TEXELS: u64 = MAX_PAGES as u64 * (MAX_PAGE_SIDE as u64).pow(2);
/// What is left of a page inside a border.
pub(crate) const MAX_GLYPH_SIDE: u32 = MAX_PAGE_SIDE - 2;

/// A glyph's picture, before it is packed into a page.
pub(crate) struct Image {
    /// From the glyph's origin. No side is 0 or more than `MAX_GLYPH_SIDE`.
    pub(crate) bounds: Rect,
    /// Four bytes for each texel of distances, and otherwise one.
    pub(crate) texels: Vec<u8>,
    pub(crate) ink: Ink,
}

/// A glyph's picture, or why it has none.
pub(crate) type Drawn = Result<Image, GlyphEntry>;

pub(crate) struct Atlas {
    /// Never 0, which a new cursor has.
    id: u64,
    first_side: u32,
    content: RwLock<Content>,
}

#[derive(Default)]
struct Content {
    entries: HashMap<u32, GlyphEntry>,
    updates: Vec<AtlasUpdate>,
    /// The glyph that each update holds, and its image's bounds.
    bounds: Vec<(u32, Rect)>,
    pages: Vec<Page>,
    has_overflowed: bool,
}

struct Page {
    side: u32,
    /// The part that is still free of each row of glyphs, from the top.
    shelves: Vec<Rect>,
}

impl Atlas {
    /// Its first page has room for a few hundred glyphs of `em` texels.
    pub(crate) fn new(em: f32) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Self {
            // A game's dynamic library has a counter of its own, at another address.
            id: (((&raw const NEXT_ID).addr() as u64) << 16)
                .wrapping_add(NEXT_ID.fetch_add(1, Ordering::Relaxed)),
            first_side: (em as u32 * 16).next_power_of_two().clamp(256, MAX_PAGE_SIDE),
            content: RwLock::default(),
        }
    }

    pub(crate) fn get(&self, glyph: u32) -> Option<GlyphEntry> {
        self.read().entries.get(&glyph).copied()
    }

    /// Adds a glyph, unless another thread has just done so.
    pub(crate) fn insert(&self, glyph: u32, drawn: Drawn) -> GlyphEntry {
        let mut content = self.content.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(&entry) = content.entries.get(&glyph) {
            return entry;
        }
        let entry = match drawn {
            Ok(image) => content.add(glyph, &image, self.first_side),
            Err(entry) => entry,
        };
        content.entries.insert(glyph, entry);
        entry
    }

    pub(crate) fn changes(&self, cursor: &mut AtlasCursor) -> Vec<AtlasUpdate> {
        let content = self.read();
        let seen = if cursor.atlas == self.id { cursor.updates } else { 0 };
        *cursor = AtlasCursor { atlas: self.id, updates: content.updates.len() };
        content.updates[seen..].to_vec()
    }

    /// Each glyph that has a picture, in the order that they were added.
    #[cfg(feature = "msdf")]
    pub(crate) fn images(&self) -> Vec<(u32, (Rect, sutler_core::Buffer))> {
        let content = self.read();
        let image = |(&(glyph, bounds), update): (&(u32, Rect), &AtlasUpdate)| {
            let stride = update.texels.len() / update.rect.height as usize;
            let texel = stride / update.rect.width as usize;
            let rows = update.texels.chunks_exact(stride).skip(1).take(bounds.height as usize);
            let texels: Vec<_> =
                rows.flat_map(|row| &row[texel..stride - texel]).copied().collect();
            (glyph, (bounds, texels.into()))
        };
        content.bounds.iter().zip(&content.updates).map(image).collect()
    }

    pub(crate) fn has_overflowed(&self) -> bool {
        self.read().has_overflowed
    }

    pub(crate) fn memory_size(&self) -> usize {
        let content = self.read();
        let texels: usize = content.updates.iter().map(|update| update.texels.len()).sum();
        texels
            + size_of_val(&*content.updates)
            + size_of_val(&*content.bounds)
            + content.entries.len() * size_of::<(u32, GlyphEntry)>()
    }

    fn read(&self) -> RwLockReadGuard<'_, Content> {
        self.content.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Content {
    fn add(&mut self, glyph: u32, image: &Image, first_side: u32) -> GlyphEntry {
        let Rect { x, y, width, height } = image.bounds;
        let Some((page, area)) = self.allocate(width + 2, height + 2, first_side) else {
            self.has_overflowed = true;
            return GlyphEntry::Undrawn;
        };
        let page_side = self.pages[page].side;
        let texels = bordered(image).into();
        self.updates.push(AtlasUpdate { page, page_side, rect: area, texels });
        self.bounds.push((glyph, image.bounds));
        GlyphEntry::Sprite(Sprite {
            page,
            page_size: [page_side; 2],
            rect: Rect { x: area.x + 1, y: area.y + 1, width, height },
            offset: [x as f32, y as f32],
            ink: image.ink,
        })
    }

    fn allocate(&mut self, width: u32, height: u32, first_side: u32) -> Option<(usize, Rect)> {
        for (index, page) in self.pages.iter_mut().enumerate() {
            if let Some(area) = page.allocate(width, height) {
                return Some((index, area));
            }
        }
        if self.pages.len() == MAX_PAGES {
            return None;
        }
        // Doubling keeps the pages, and so a renderer's draw calls, few.
        let side = self.pages.last().map_or(first_side, |page| page.side * 2);
        let side = side.max(width.max(height).next_power_of_two()).min(MAX_PAGE_SIDE);
        let mut page = Page { side, shelves: Vec::new() };
        let area = page.allocate(width, height)?;
        self.pages.push(page);
        Some((self.pages.len() - 1, area))
    }
}

impl Page {
    fn allocate(&mut self, width: u32, height: u32) -> Option<Rect> {
        let bottom = self.shelves.last().map_or(0, |last| last.y as u32 + last.height);
        let can_add = bottom + height <= self.side && width <= self.side;
        let tallest = if can_add { height + height / 3 + 3 } else { self.side };
        let fits =
            |free: &&mut Rect| width <= free.width && (height..=tallest).contains(&free.height);
        let free = match self.shelves.iter_mut().filter(fits).min_by_key(|free| free.height) {
            Some(free) => free,
            None if can_add => {
                let height = height.next_multiple_of(4).min(self.side - bottom);
                self.shelves.push(Rect { x: 0, y: bottom as i32, width: self.side, height });
                self.shelves.last_mut()?
            }
            None => return None,
        };
        let area = Rect { width, height, ..*free };
        free.x += width as i32;
        free.width -= width;
        Some(area)
    }
}

fn bordered(image: &Image) -> Vec<u8> {
    let (width, height) = (image.bounds.width as usize, image.bounds.height as usize);
    let texel = image.texels.len() / (width * height);
    let stride = (width + 2) * texel;
    let mut texels = vec![0; stride * (height + 2)];
    let rows = image.texels.chunks_exact(width * texel);
    for (row, out) in rows.zip(texels.chunks_exact_mut(stride).skip(1)) {
        out[texel..][..row.len()].copy_from_slice(row);
    }
    texels
}
