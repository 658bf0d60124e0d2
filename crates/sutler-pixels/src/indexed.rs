//! An image of at most 256 colours, as its palette and a byte for each pixel.

const MAX_COLORS: usize = 256;

type Color = [u8; 4];

/// Whether an image has few enough colours.
pub fn fits(pixels: &[u8]) -> bool {
    let mut palette = Palette::new();
    runs(pixels).all(|run| palette.index_of(run[0]).is_some())
}

/// None if the image has too many colours, or no pixels.
pub fn encode(pixels: &[u8]) -> Option<Vec<u8>> {
    let (mut palette, mut indices) = (Palette::new(), Vec::with_capacity(pixels.len() / 4));
    for run in runs(pixels) {
        indices.resize(indices.len() + run.len(), palette.index_of(run[0])?);
    }
    let last = palette.colors.len().checked_sub(1)? as u8;
    Some([&[last], palette.colors.as_flattened(), &indices].concat())
}

/// Fills `pixels`. An index past the palette gives transparent black.
pub fn decode(stored: &[u8], pixels: &mut [u8]) -> Option<()> {
    let (&last, rest) = stored.split_first()?;
    let (colors, indices) = rest.split_at_checked(4 * (usize::from(last) + 1))?;
    if indices.len().checked_mul(4)? != pixels.len() {
        return None;
    }
    let mut palette = [[0; 4]; MAX_COLORS];
    palette.as_flattened_mut()[..colors.len()].copy_from_slice(colors);
    for (pixel, &index) in pixels.as_chunks_mut().0.iter_mut().zip(indices) {
        *pixel = palette[usize::from(index)];
    }
    Some(())
}

fn runs(pixels: &[u8]) -> impl Iterator<Item = &[Color]> {
    pixels.as_chunks().0.chunk_by(|left, right| left == right)
}

/// Colours in the order in which they first appear.
struct Palette {
    colors: Vec<Color>,
    /// A hash table of their indices, with linear probing.
    slots: [Option<u8>; 1 << Self::SLOT_BITS],
}

impl Palette {
    const SLOT_BITS: u32 = 11;

    fn new() -> Self {
        Self { colors: Vec::with_capacity(MAX_COLORS), slots: [None; _] }
    }

    /// Adds a new colour, if there is room.
    fn index_of(&mut self, color: Color) -> Option<u8> {
        let hash = u32::from_le_bytes(color).wrapping_mul(0x9e37_79b1);
        let mut slot = (hash >> (u32::BITS - Self::SLOT_BITS)) as usize;
        while let Some(index) = self.slots[slot] {
            if self.colors[usize::from(index)] == color {
                return Some(index);
            }
            slot = (slot + 1) % self.slots.len();
        }
        let index = u8::try_from(self.colors.len()).ok()?;
        self.colors.push(color);
        self.slots[slot] = Some(index);
        Some(index)
    }
}
