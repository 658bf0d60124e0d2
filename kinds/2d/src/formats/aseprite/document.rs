//! An Aseprite file as it is parsed. Every index in it is in range.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::blend::Rgba;
use crate::animation::{ClipSpec, Slice};

#[derive(Default)]
pub(super) struct Document {
    pub(super) size: [usize; 2],
    /// 4 for RGBA, 2 for grey and alpha, and 1 for a palette's index.
    pub(super) pixel_bytes: usize,
    pub(super) transparent_index: u8,
    /// Whether a group is drawn on its own and then blended, or its layers are each blended.
    pub(super) composes_groups: bool,
    /// From the bottom up, each group before what is in it.
    pub(super) layers: Vec<Layer>,
    /// Never empty.
    pub(super) frames: Vec<Frame>,
    pub(super) tilesets: BTreeMap<u32, Tileset>,
    pub(super) tags: Vec<ClipSpec>,
    pub(super) slices: Vec<Slice>,
    /// The memory that its pixels take.
    pub(super) bytes: usize,
}

pub(super) struct Layer {
    pub(super) name: String,
    /// The group that it is in.
    pub(super) parent: Option<usize>,
    pub(super) is_visible: bool,
    pub(super) is_background: bool,
    pub(super) is_reference: bool,
    pub(super) blend_mode: u16,
    pub(super) opacity: u8,
    pub(super) tileset: Option<u32>,
}

pub(super) struct Frame {
    pub(super) duration: Duration,
    pub(super) palette: Arc<[Rgba; 256]>,
    /// By layer.
    pub(super) cels: BTreeMap<usize, Cel>,
    pub(super) events: Vec<String>,
}

pub(super) struct Cel {
    pub(super) corner: [i32; 2],
    pub(super) opacity: u8,
    /// How many layers further up it is drawn.
    pub(super) z_index: i16,
    pub(super) image: Arc<Image>,
    /// Its user data, which linked cels share.
    pub(super) text: Arc<str>,
}

pub(super) struct Image {
    /// In pixels, or in tiles.
    pub(super) size: [usize; 2],
    pub(super) bytes: Vec<u8>,
    /// For tiles of 32 bits: those of the number, and of the flips across, down and diagonally.
    pub(super) tile_masks: Option<[u32; 4]>,
}

pub(super) struct Tileset {
    pub(super) tile_size: [usize; 2],
    /// The tiles one below the other. It is empty if they are in another file.
    pub(super) bytes: Vec<u8>,
}
