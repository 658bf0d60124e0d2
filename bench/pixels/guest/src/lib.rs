//! What runs on each processor: the decoding of a sample of images, into memory that is used again.

/// An image, in both forms.
pub struct Image<'a> {
    pub width: u32,
    pub height: u32,
    pub tiles: &'a [u8],
    pub lz4: &'a [u8],
}

impl<'a> Image<'a> {
    pub fn append_to(&self, sample: &mut Vec<u8>) {
        let header = [self.width, self.height, self.tiles.len() as u32, self.lz4.len() as u32];
        sample.extend([header.map(u32::to_le_bytes).as_flattened(), self.tiles, self.lz4].concat());
    }

    fn take(sample: &mut &'a [u8]) -> Option<Self> {
        let header = sample.split_off(..16)?.as_chunks().0;
        let [width, height, tiles, lz4] = [0, 1, 2, 3].map(|at| u32::from_le_bytes(header[at]));
        let (tiles, lz4) = (sample.split_off(..tiles as usize)?, sample.split_off(..lz4 as usize)?);
        Some(Self { width, height, tiles, lz4 })
    }
}

/// The most bytes of pixels that an image of a sample has.
pub const MAX_LEN: usize = 16 << 20;

/// Returns a sum of some of each image's bytes, which is the same for both forms.
pub fn decode_all(mut sample: &[u8], is_lz4: bool, memory: &mut [u8]) -> u32 {
    let mut sum = 0u32;
    while let Some(image) = Image::take(&mut sample) {
        let pixels = &mut memory[..(image.width * image.height * 4) as usize];
        if is_lz4 {
            decode_lz4(image.lz4, pixels);
        } else {
            sutler_pixels::tiles::decode(image.tiles, image.width, pixels).unwrap();
        }
        let some = pixels.iter().step_by(pixels.len() / 16 + 1);
        sum = some.fold(sum, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
    }
    sum
}

#[cfg(not(target_family = "wasm"))]
fn decode_lz4(stored: &[u8], pixels: &mut [u8]) {
    lz4::block::decompress_to_buffer(stored, Some(pixels.len() as i32), pixels).unwrap();
}

#[cfg(target_family = "wasm")]
fn decode_lz4(stored: &[u8], pixels: &mut [u8]) {
    lz4_flex::block::decompress_into(stored, pixels).unwrap();
}

/// What `page.html` calls.
#[cfg(target_family = "wasm")]
mod exports {
    use std::sync::Mutex;

    /// The sample, and the memory to decode into.
    static STATE: Mutex<[Vec<u8>; 2]> = Mutex::new([Vec::new(), Vec::new()]);

    #[unsafe(no_mangle)]
    extern "C" fn make_room(len: usize) -> *mut u8 {
        let mut state = STATE.lock().unwrap();
        *state = [vec![0; len], vec![1; super::MAX_LEN]];
        state[0].as_mut_ptr()
    }

    #[unsafe(no_mangle)]
    extern "C" fn decode_all(is_lz4: u32) -> u32 {
        let [sample, memory] = &mut *STATE.lock().unwrap();
        super::decode_all(sample, is_lz4 != 0, memory)
    }
}
