//! Copies into textures, from main memory and from other textures.
//!
//! They run in the order that they were recorded. The queue's own writes run before all that is
//! submitted with them, so one object is never written in both ways.

use std::time::{Duration, Instant};

use sutler::LoadResult;

use crate::checked;
use crate::staging::{CHUNK_BYTES, Staging};

/// wgpu does most of a command's work as the encoder is finished. Small batches keep that work
/// within the device's time slice.
const MAX_COMMANDS: usize = 256;
const PAUSE: Duration = Duration::from_micros(100);
/// A lost device may never return its staging memory.
const MAX_STALL: Duration = Duration::from_secs(2);

/// Rows of pixels or blocks with no padding, and where they go.
pub(crate) struct Rows<'a> {
    pub(crate) target: wgpu::TexelCopyTextureInfo<'a>,
    /// In whole blocks.
    pub(crate) size: wgpu::Extent3d,
    pub(crate) bytes: &'a [u8],
}

impl Rows<'_> {
    /// Writes them through the queue, which makes a staging buffer for each call.
    pub(crate) fn write(&self, queue: &wgpu::Queue) {
        let bytes_per_row = Some(self.row_len() as u32);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
        queue.write_texture(self.target, self.bytes, layout, self.size);
    }

    fn count(&self) -> usize {
        (self.size.height / self.target.texture.format().block_dimensions().1) as usize
    }

    fn row_len(&self) -> usize {
        self.bytes.len() / self.count()
    }
}

/// Records copies, and submits them in batches.
#[derive(Debug)]
pub(crate) struct Copies {
    device: wgpu::Device,
    queue: wgpu::Queue,
    can_record: bool,
    encoder: Option<wgpu::CommandEncoder>,
    commands: usize,
    staging: Staging,
    /// What has been written through the queue since the last submission from here.
    queued_bytes: u64,
    stalled_since: Option<Instant>,
}

impl Copies {
    pub(crate) fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        use wgpu::Backend::{Dx12, Metal, Vulkan};
        Self {
            device: device.clone(),
            queue: queue.clone(),
            can_record: matches!(device.adapter_info().backend, Vulkan | Metal | Dx12),
            encoder: None,
            commands: 0,
            staging: Staging::default(),
            queued_bytes: 0,
            stalled_since: None,
        }
    }

    /// Whether to [stage](Self::stage) and [copy](Self::copy_level) on this backend.
    ///
    /// On OpenGL, wgpu copies a texture through a framebuffer, which cannot hold blocks, and it
    /// misreads rows of blocks that have a buffer's padding. A browser may be running on OpenGL.
    pub(crate) fn can_record(&self) -> bool {
        self.can_record
    }

    /// Whether there is staging memory for another piece. If not, this waits a moment for the GPU.
    pub(crate) fn wait_for_staging(&mut self) -> bool {
        if !self.staging.is_exhausted() {
            self.stalled_since = None;
            return true;
        }
        if self.stalled_since.get_or_insert_with(Instant::now).elapsed() > MAX_STALL {
            self.flush();
            self.staging = Staging::default();
        }
        std::thread::sleep(PAUSE);
        // This collects finished work as `Device::poll` does, which panics if the device is lost.
        self.queue.submit([]);
        false
    }

    /// Writes rows through the queue, so they need no [`flush`](Self::flush).
    pub(crate) fn write(&mut self, rows: &Rows<'_>) -> LoadResult<()> {
        checked(&self.device, || rows.write(&self.queue))?;
        self.queued_bytes += rows.bytes.len() as u64;
        // The queue keeps its staging buffers until a submission, and the game may be making none.
        if self.queued_bytes >= 4 * CHUNK_BYTES {
            self.submit();
        }
        Ok(())
    }

    /// Puts rows in staging memory, and records their copy.
    pub(crate) fn stage(&mut self, rows: &Rows<'_>) -> LoadResult<()> {
        let row_len = rows.row_len();
        let pitch = row_len.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
        let len = (pitch * rows.count()) as u64;
        if !self.staging.has_room(len) {
            self.submit();
        }
        let range = self.staging.allocate(&self.device, len)?;
        let Ok(mut mapped) = range.get_mapped_range_mut() else {
            // The device is lost, so its objects will be made again.
            self.staging = Staging::default();
            return Ok(());
        };
        if pitch == row_len {
            mapped.copy_from_slice(rows.bytes);
        } else {
            for (index, row) in rows.bytes.chunks_exact(row_len).enumerate() {
                mapped.slice(index * pitch..index * pitch + row_len).copy_from_slice(row);
            }
        }
        drop(mapped);
        let layout = wgpu::TexelCopyBufferLayout {
            offset: range.offset(),
            bytes_per_row: Some(pitch as u32),
            rows_per_image: None,
        };
        let source = wgpu::TexelCopyBufferInfo { buffer: &range.buffer().clone(), layout };
        self.record(|encoder| encoder.copy_buffer_to_texture(source, rows.target, rows.size));
        Ok(())
    }

    /// Records a copy of all the layers of one level.
    pub(crate) fn copy_level(
        &mut self,
        source: wgpu::TexelCopyTextureInfo<'_>,
        target: wgpu::TexelCopyTextureInfo<'_>,
        size: wgpu::Extent3d,
    ) {
        self.record(|encoder| encoder.copy_texture_to_texture(source, target, size));
    }

    /// Submits what has been recorded.
    pub(crate) fn flush(&mut self) {
        if self.encoder.is_some() {
            self.submit();
        }
    }

    fn record(&mut self, command: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let begin = || self.device.create_command_encoder(&Default::default());
        command(self.encoder.get_or_insert_with(begin));
        self.commands += 1;
        if self.commands == MAX_COMMANDS {
            self.submit();
        }
    }

    fn submit(&mut self) {
        (self.commands, self.queued_bytes) = (0, 0);
        let encoder = self.encoder.take();
        // A batch is refused if the device was lost while it was recorded. The game hears of that.
        _ = checked(&self.device, || {
            if let Some(encoder) = &encoder {
                self.staging.close(encoder);
            }
            self.queue.submit(encoder.map(wgpu::CommandEncoder::finish))
        });
    }
}
