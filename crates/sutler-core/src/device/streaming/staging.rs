//! Has the pool keep the memory that levels are read into, while streaming goes on. The first touch
//! of a fresh page costs more than decoding into it.

use sutler_vfs::Retention;

use super::MAX_BYTES_IN_FLIGHT;
use crate::runtime::Runtime;

/// The levels in flight, and room for their stored bytes and for gaps between them.
const RETAINED_BYTES: u64 = MAX_BYTES_IN_FLIGHT * 3 / 2;
/// The memory goes back to the system after so many frames with nothing to load.
const IDLE_FRAMES: u32 = 300;

#[derive(Default)]
pub(super) struct Staging {
    retention: Option<Retention>,
    idle_frames: u32,
}

impl Staging {
    pub(super) fn begin_load(&mut self, runtime: &Runtime) {
        self.idle_frames = 0;
        self.retention.get_or_insert_with(|| runtime.env.tree.pool().retain(RETAINED_BYTES));
    }

    pub(super) fn begin_frame(&mut self, runtime: &Runtime) {
        self.idle_frames = self.idle_frames.saturating_add(1);
        if let Some(retention) = self.retention.take_if(|_| self.idle_frames > IDLE_FRAMES) {
            runtime.lock().deferred.discard(retention);
        }
    }
}
