//! The passes of one frame.

use crate::Graphics;

/// A picture that is being drawn.
pub struct Frame {
    encoder: wgpu::CommandEncoder,
    color: wgpu::TextureView,
    depth: wgpu::TextureView,
}

impl Frame {
    /// Has `draw` fill a frame, and submits that.
    pub(crate) fn draw(
        graphics: &Graphics,
        [color, depth]: [&wgpu::Texture; 2],
        draw: impl FnOnce(&mut Self),
    ) {
        let mut frame = Self {
            encoder: graphics.device.create_command_encoder(&Default::default()),
            color: color.create_view(&Default::default()),
            depth: depth.create_view(&Default::default()),
        };
        draw(&mut frame);
        graphics.queue.submit([frame.encoder.finish()]);
    }

    /// Its width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        [self.color.texture().width(), self.color.texture().height()]
    }

    /// Clears it to a linear colour, and begins a pass that has a depth buffer.
    pub fn scene_pass(&mut self, [r, g, b]: [f64; 3]) -> wgpu::RenderPass<'_> {
        let clear = wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a: 1.0 });
        let depth_ops =
            wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Discard };
        self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment(&self.color, clear))],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(depth_ops),
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }

    /// Begins a pass over what has been drawn, with no depth buffer, as text needs.
    pub fn text_pass(&mut self) -> wgpu::RenderPass<'_> {
        self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment(&self.color, wgpu::LoadOp::Load))],
            ..Default::default()
        })
    }
}

fn attachment(
    view: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> wgpu::RenderPassColorAttachment<'_> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops }
}
