//! Calls Arm's astcenc, and keeps its contexts, which are slow to make, for the next image.

use std::ffi::c_void;
use std::sync::{Mutex, PoisonError};

use ctt_astcenc::bindings::{astcenc_image, astcenc_type_ASTCENC_TYPE_U8};
use ctt_astcenc::{Context, Flags, Preset, Profile, Swizzle};

use super::Content;

/// The most contexts that are kept while no thread uses them.
const MAX_IDLE: usize = 64;

/// The idle contexts, with the one used longest ago first.
static IDLE: Mutex<Vec<(Key, Context)>> = Mutex::new(Vec::new());

type Key = ([usize; 2], Content, Purpose);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// Encodes, and decodes only its own blocks.
    Encode,
    /// Decodes any block.
    Decode,
}

/// A context, which becomes idle when this is dropped.
pub(super) struct Astcenc {
    key: Key,
    context: Option<Context>,
}

impl Astcenc {
    pub(super) fn new(block: [usize; 2], content: Content, purpose: Purpose) -> Self {
        let key = (block, content, purpose);
        let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
        let found = idle.iter().rposition(|(other, _)| *other == key);
        Self { key, context: found.map(|index| idle.remove(index).1) }
    }

    /// Normals must already be luminance and alpha.
    pub(super) fn encode(&mut self, pixels: &mut [[u8; 4]], width: usize, blocks: &mut [u8]) {
        let context = self.context();
        with_image(pixels, width, |image| context.compress(image, Swizzle::IDENTITY, blocks))
            .expect("the blocks cover the image");
    }

    pub(super) fn decode(&mut self, blocks: &[u8], width: usize, pixels: &mut [[u8; 4]]) {
        let context = self.context();
        with_image(pixels, width, |image| context.decompress(blocks, image, Swizzle::IDENTITY))
            .expect("the blocks cover the image");
    }

    fn context(&mut self) -> &mut Context {
        self.context.get_or_insert_with(|| make(self.key).expect("ASTC has this block size"))
    }
}

impl Drop for Astcenc {
    fn drop(&mut self) {
        if let Some(context) = self.context.take() {
            let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
            if idle.len() == MAX_IDLE {
                idle.remove(0);
            }
            idle.push((self.key, context));
        }
    }
}

fn make((block, content, purpose): Key) -> Result<Context, ctt_astcenc::Error> {
    let profile = if content == Content::Srgb { Profile::LdrSrgb } else { Profile::Ldr };
    let mut flags = match purpose {
        Purpose::Encode => Flags::SELF_DECOMPRESS_ONLY,
        Purpose::Decode => Flags::DECOMPRESS_ONLY,
    };
    flags.set(Flags::MAP_NORMAL, content == Content::Normal);
    let [x, y] = block.map(|side| side as u32);
    Context::new(&ctt_astcenc::config_init(profile, x, y, 1, Preset::Fast, flags)?)
}

/// Describes the pixels to astcenc for the length of one call.
fn with_image<R>(
    pixels: &mut [[u8; 4]],
    width: usize,
    call: impl FnOnce(&mut astcenc_image) -> R,
) -> R {
    let mut slice = pixels.as_mut_ptr().cast::<c_void>();
    call(&mut astcenc_image {
        dim_x: width as u32,
        dim_y: (pixels.len() / width) as u32,
        dim_z: 1,
        data_type: astcenc_type_ASTCENC_TYPE_U8,
        data: &raw mut slice,
    })
}
