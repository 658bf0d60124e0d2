//! Frames with no window, for tests and measurements.

use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use crate::graphics::choose_adapter;
use crate::{Frame, Graphics, Result};

/// A device, and a picture to draw into.
pub struct Offscreen {
    graphics: Graphics,
    color: wgpu::Texture,
    depth: wgpu::Texture,
}

impl Offscreen {
    /// Opens a device for frames of this width and height.
    pub fn open(size: [u32; 2]) -> Result<Self> {
        let adapter = choose_adapter(&wgpu::Instance::default(), None)?;
        let graphics = Graphics::open(&adapter, TextureFormat::Rgba8UnormSrgb)?;
        let color = graphics.target(size, graphics.format, TextureUsages::COPY_SRC);
        Ok(Self { color, depth: graphics.depth_buffer(size), graphics })
    }

    /// Its device.
    pub fn graphics(&self) -> &Graphics {
        &self.graphics
    }

    /// Draws a frame, and waits until the GPU has finished it.
    pub fn draw(&self, draw: impl FnOnce(&mut Frame)) -> Result<()> {
        Frame::draw(&self.graphics, [&self.color, &self.depth], draw);
        self.wait()
    }

    /// The last frame, as rows of RGBA8 from the top.
    pub fn pixels(&self) -> Result<Vec<u8>> {
        let Graphics { device, queue, .. } = &self.graphics;
        let row_len = self.color.width() * 4;
        let pitch = row_len.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(pitch * self.color.height()),
            usage: BufferUsages::COPY_DST | BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(pitch), ..Default::default() };
        let target = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(self.color.as_image_copy(), target, self.color.size());
        queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        self.wait()?;
        let rows = buffer.get_mapped_range(..)?;
        Ok(rows.chunks(pitch as usize).flat_map(|row| &row[..row_len as usize]).copied().collect())
    }

    fn wait(&self) -> Result<()> {
        self.graphics.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }
}
