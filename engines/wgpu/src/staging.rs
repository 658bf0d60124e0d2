//! Buffers that the processor fills and the GPU copies from, used again and again.
//!
//! wgpu's `StagingBelt` has no limit on its memory, and panics once the device is lost.

use std::sync::{Arc, Mutex};

use sutler::LoadResult;
use sutler::vfs::parallel::lock;

use crate::checked;

pub(crate) const CHUNK_BYTES: u64 = 2 << 20;
const MAX_IN_FLIGHT: usize = 16;
/// Direct3D copies once more from an offset that is not a multiple of this.
const ALIGNMENT: u64 = 512;

/// Hands out ranges of one *open* chunk, until that is submitted.
#[derive(Debug, Default)]
pub(crate) struct Staging {
    open: Option<wgpu::Buffer>,
    used: u64,
    pool: Arc<Mutex<Pool>>,
}

#[derive(Debug, Default)]
struct Pool {
    /// Mapped, and so ready to be filled.
    free: Vec<wgpu::Buffer>,
    in_flight: usize,
}

impl Staging {
    /// Whether the GPU has as many chunks as it may.
    pub(crate) fn is_exhausted(&self) -> bool {
        lock(&self.pool).in_flight >= MAX_IN_FLIGHT
    }

    /// If not, the open chunk must be submitted before these bytes are allocated.
    pub(crate) fn has_room(&self, len: u64) -> bool {
        self.open.as_ref().is_none_or(|chunk| self.used + len <= chunk.size())
    }

    pub(crate) fn allocate(
        &mut self,
        device: &wgpu::Device,
        len: u64,
    ) -> LoadResult<wgpu::BufferSlice<'_>> {
        let chunk = match self.open.take() {
            Some(chunk) => chunk,
            None => self.free_chunk(device, len)?,
        };
        let start = self.used;
        self.used = (start + len).next_multiple_of(ALIGNMENT);
        Ok(self.open.insert(chunk).slice(start..start + len))
    }

    /// Gives the open chunk to the GPU. It comes back when the encoder's commands have run.
    pub(crate) fn close(&mut self, encoder: &wgpu::CommandEncoder) {
        let Some(chunk) = self.open.take() else { return };
        self.used = 0;
        chunk.unmap();
        lock(&self.pool).in_flight += 1;
        let (pool, returned) = (self.pool.clone(), chunk.clone());
        encoder.map_buffer_on_submit(&chunk, wgpu::MapMode::Write, .., move |mapped| {
            let mut pool = lock(&pool);
            pool.in_flight -= 1;
            if mapped.is_ok() && returned.size() == CHUNK_BYTES {
                pool.free.push(returned);
            }
        });
    }

    fn free_chunk(&self, device: &wgpu::Device, len: u64) -> LoadResult<wgpu::Buffer> {
        if let Some(chunk) = lock(&self.pool).free.pop_if(|chunk| len <= chunk.size()) {
            return Ok(chunk);
        }
        let descriptor = wgpu::BufferDescriptor {
            label: Some("sutler staging"),
            size: len.max(CHUNK_BYTES),
            usage: wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: true,
        };
        checked(device, || device.create_buffer(&descriptor))
    }
}
