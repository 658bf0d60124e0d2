//! The header's structs and numbers. A test has the C compiler compare the two.
//!
//! Both are promised for ever. A struct grows only at its end, so none ends in padding, which an
//! older caller or library need not have zeroed.

#[cfg(test)]
mod agreement;
pub(crate) mod numbers;
pub(crate) mod pixels;

use std::ffi::{c_char, c_void};

use crate::arguments::{Array, Count, Opaque, Text};
use crate::device::engine::{
    CopyFn, CreateFn, CreateSceneFn, DestroyFn, FlushFn, HasFormatFn, WriteFn,
};
use crate::entry::AssetEntry;
use crate::handle::Handle;

/// One of the header's structs. Any bits are a value of it.
pub(crate) trait Struct: Copy + Default {
    /// Its size in the first header that had it.
    const FIRST_SIZE: usize = size_of::<Self>();
    /// Its size without any padding.
    const FIELD_BYTES: usize;
}

/// `grown from` names the first field that a later version added.
macro_rules! structs {
    ($(
        $c_name:ident = $name:ident { $($field:ident: $type:ty),* $(,)? } $([grown from $added:ident])?
    )*) => {
        $(
            #[repr(C)]
            #[derive(Clone, Copy, Default)]
            pub(crate) struct $name { $(pub(crate) $field: $type),* }

            impl Struct for $name {
                $(const FIRST_SIZE: usize = std::mem::offset_of!($name, $added);)?
                const FIELD_BYTES: usize = 0 $(+ size_of::<$type>())*;
            }
        )*

        #[cfg(test)]
        const LAYOUTS: &[agreement::Layout] = &[$(agreement::Layout {
            name: stringify!($c_name),
            size: size_of::<$name>(),
            fields: &[$((stringify!($field), std::mem::offset_of!($name, $field), size_of::<$type>())),*],
        }),*];
    };
}

structs! {
    sutler_options = Options {
        profile: Text, size_limit: u64, threads: i32, time_slice_us: u32, watch: u32, poll_ms: u32,
    }
    sutler_stats = Stats {
        bytes: u64, held: u64, cached: u64, queued: u64, loading: u64, failed: u64,
        hits: u64, misses: u64, evictions: u64, reloads: u64,
    }
    sutler_mount_options = MountOptions {
        label: Text, prefix: Text, protect: Text, public_key: Text,
        encryption_key: Array<u8>, encryption_key_size: Count<u8>, layer: u32, reserved: u32,
    }
    sutler_info = Info { kind: *const c_char, asset_id: u64, bytes: u64, status: u32, revision: u32 }
    sutler_file_info = FileInfo {
        path: *const c_char, label: *const c_char, bytes: u64, modified: i64, version: u64,
        has_source: u32, reserved: u32,
    }
    sutler_selector = Selector { by: u32, kind: Text, text: Text }
    sutler_progress = Progress {
        total: u64, loaded: u64, failed: u64, total_bytes: u64, done_bytes: u64,
        fraction: f32, is_done: u32,
    }
    sutler_event = Event {
        r#type: u32, status: u32, asset_id: u64,
        kind: *const c_char, descriptor: *const c_char, message: *const c_char, error: i32,
        reserved: u32,
    }
    sutler_image = Image {
        pixels: *const c_void, bytes: usize, bytes_per_row: usize,
        width: u32, height: u32, format: u32, levels: u32, layers: u32, flags: u32, revision: u32,
        reserved: u32, depth: u32, sampling: u32, role: u32,
        block_width: u32, block_height: u32, block_bytes: u32,
    } [grown from depth]
    sutler_image = GivenImage {
        pixels: Array<u8>, bytes: Count<u8>, bytes_per_row: usize,
        width: u32, height: u32, format: u32, levels: u32, layers: u32, flags: u32, revision: u32,
        reserved: u32, depth: u32, sampling: u32, role: u32,
        block_width: u32, block_height: u32, block_bytes: u32,
    } [grown from depth]
    sutler_audio = GivenAudio {
        samples: Array<i16>, frames: u64, loop_start: u64, loop_end: u64,
        sample_rate: u32, channels: u32, revision: u32, reserved: u32,
    }
    sutler_rect = Rect { x: i32, y: i32, width: u32, height: u32 }
    sutler_sprite = Sprite { texture: Handle<AssetEntry>, rect: Rect, frame: u32, revision: u32 }
    sutler_audio = Audio {
        samples: *const i16, frames: u64, loop_start: u64, loop_end: u64,
        sample_rate: u32, channels: u32, revision: u32, reserved: u32,
    }
    sutler_text_size = TextSize {
        width: f32, height: f32, ascent: f32, descent: f32, line_height: f32, distance_range: f32,
    }
    sutler_patch = Patch {
        pixels: *const c_void, rect: Rect,
        page: u32, page_width: u32, page_height: u32, starts_page: u32,
    }
    sutler_quad = Quad {
        x: f32, y: f32, width: f32, height: f32, rect: Rect, page: u32, ink: u32, channel: u32,
    }
    sutler_geometry = Geometry {
        index_count: usize, vertex_count: usize, indices: *const u32,
        positions: *const f32, normals: *const f32, uvs: *const f32, second_uvs: *const f32,
        tangents: *const f32, colors: *const f32, weights: *const f32, joints: *const u16,
        topology: u32, revision: u32,
    }
    sutler_attribute = Attribute {
        buffer: *const c_void, count: usize, stride: usize, offset: usize,
        scale: [f32; 4], bias: [f32; 4], format: u32, lanes: u32, topology: u32, revision: u32,
    }
    sutler_value = Value {
        name: *const c_char, string: *const c_char, numbers: *const f64, count: usize, node: usize,
        number: f64, integer: i64, r#type: u32, revision: u32,
    }
    sutler_upload = Upload {
        pixels: *const c_void, bytes: usize, bytes_per_row: usize, rect: Rect, level: u32, layer: u32,
    }
    sutler_engine = Engine {
        user: Opaque, create: Option<CreateFn>, write: Option<WriteFn>, destroy: Option<DestroyFn>,
        copy: Option<CopyFn>, flush: Option<FlushFn>, has_format: Option<HasFormatFn>,
        create_scene: Option<CreateSceneFn>, destroy_scene: Option<DestroyFn>,
    }
    sutler_device_stats = DeviceStats {
        streamed: u64, bytes: u64, wanted_bytes: u64, budget: u64, is_settled: u32, reserved: u32,
    }
    sutler_residency = Residency {
        bytes: u64, revision: u64, levels: u32, coarse: u32, wanted: u32, resident: u32, error: i32,
        reserved: u32,
    }
    sutler_bounds = Bounds { min: [f32; 3], max: [f32; 3] }
    sutler_viewer = Viewer {
        position: [f32; 3], direction: [f32; 3], velocity: [f32; 3], field_of_view: f32,
        orthographic_height: f32, view_width: f32, view_height: f32, near_distance: f32,
        reserved: [u32; 2],
    }
    sutler_cell_event = CellEvent { cell: u64, message: *const c_char, r#type: u32, error: i32 }
}

impl From<Bounds> for sutler::Bounds {
    fn from(Bounds { min, max }: Bounds) -> Self {
        Self { min, max }
    }
}

impl From<sutler::Progress> for Progress {
    fn from(progress: sutler::Progress) -> Self {
        Self {
            total: progress.total as u64,
            loaded: progress.loaded as u64,
            failed: progress.failed as u64,
            total_bytes: progress.total_bytes,
            done_bytes: progress.done_bytes,
            fraction: progress.fraction(),
            is_done: progress.is_done.into(),
        }
    }
}

impl From<sutler::Rect> for Rect {
    fn from(sutler::Rect { x, y, width, height }: sutler::Rect) -> Self {
        Self { x, y, width, height }
    }
}
