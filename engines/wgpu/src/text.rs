//! Draws text from any sort of font.

use std::ops::Range;

use sutler::font::{Ink, MSDF_WGSL};
use sutler::{AsKey, Device, Font};

use crate::Wgpu;

/// Edges in pixels, edges in the page, colour, and ink with two numbers to spare.
type Glyph = [[f32; 4]; 4];

/// Collects text, and draws it in a pass that has one sample and no depth.
#[derive(Debug)]
pub struct TextRenderer {
    device: wgpu::Device,
    pipeline: wgpu::RenderPipeline,
    glyphs: Vec<Glyph>,
    batches: Vec<(wgpu::BindGroup, Range<u32>)>,
}

impl TextRenderer {
    /// For targets of this format. After a lost device, make another.
    pub fn new(engine: &Wgpu, format: wgpu::TextureFormat) -> Self {
        let device = engine.device.clone();
        let source =
            wgpu::ShaderSource::Wgsl([MSDF_WGSL, include_str!("text.wgsl")].concat().into());
        let module =
            &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&engine.texture_layout(wgpu::TextureViewDimension::D2))],
            ..Default::default()
        });
        let glyphs = wgpu::VertexBufferLayout {
            array_stride: size_of::<Glyph>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Float32x4, 3 => Float32x2],
        };
        let target = wgpu::ColorTargetState {
            blend: Some(wgpu::BlendState::ALPHA_BLENDING),
            ..format.into()
        };
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("text"),
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some("glyph_vertex"),
                compilation_options: Default::default(),
                buffers: &[Some(glyphs)],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some("glyph_fragment"),
                compilation_options: Default::default(),
                targets: &[Some(target)],
            }),
            primitive: wgpu::PrimitiveState {
                topology: wgpu::PrimitiveTopology::TriangleStrip,
                ..Default::default()
            },
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        Self { device, pipeline, glyphs: Vec::new(), batches: Vec::new() }
    }

    /// Adds text with its top left corner at a pixel, in a linear colour, and returns its size.
    /// Until the font is there, this adds nothing.
    pub fn add(
        &mut self,
        device: &Device<Wgpu>,
        font: impl AsKey<Font>,
        text: &str,
        at: [f32; 2],
        color: [f32; 4],
    ) -> Option<[f32; 2]> {
        let font = device.get(font)?;
        let layout = font.font().layout(text);
        for quads in layout.quads().chunk_by(|a, b| a.page == b.page) {
            let Some(page) = font.page(device, quads[0].page) else { continue };
            let start = self.glyphs.len() as u32;
            self.glyphs.extend(quads.iter().map(|quad| {
                let (x, y) = (at[0] + quad.position[0], at[1] + quad.position[1]);
                let (channel, range) = match quad.ink {
                    Ink::Channel(channel) => (channel.into(), 0.0),
                    Ink::Distance => (-1.0, font.font().distance_range().unwrap_or(1.0)),
                    _ => (-1.0, 0.0),
                };
                [
                    [x, y, x + quad.size[0], y + quad.size[1]],
                    quad.uv,
                    color,
                    [channel, range, 0.0, 0.0],
                ]
            }));
            let end = self.glyphs.len() as u32;
            match self.batches.last_mut() {
                Some((last, range)) if last == page.bind_group() => range.end = end,
                _ => self.batches.push((page.bind_group().clone(), start..end)),
            }
        }
        Some(layout.size())
    }

    /// Draws what has been added, and forgets it. `size` is the target's, in pixels.
    pub fn draw(&mut self, pass: &mut wgpu::RenderPass<'_>, size: [u32; 2]) {
        if self.glyphs.is_empty() {
            return;
        }
        for [x, y] in self.glyphs.iter_mut().flat_map(|[edges, ..]| edges.as_chunks_mut().0) {
            (*x, *y) = (*x * 2.0 / size[0] as f32 - 1.0, 1.0 - *y * 2.0 / size[1] as f32);
        }
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size_of_val(&*self.glyphs) as u64,
            usage: wgpu::BufferUsages::VERTEX,
            mapped_at_creation: true,
        });
        match buffer.get_mapped_range_mut(..) {
            Ok(mut bytes) => bytes.copy_from_slice(bytemuck::cast_slice(&self.glyphs)),
            // The device is lost, for which `create_buffer_init` would panic.
            Err(_) => return self.clear(),
        }
        buffer.unmap();
        pass.set_pipeline(&self.pipeline);
        pass.set_vertex_buffer(0, buffer.slice(..));
        for (page, glyphs) in &self.batches {
            pass.set_bind_group(0, page, &[]);
            pass.draw(0..4, glyphs.clone());
        }
        self.clear();
    }

    fn clear(&mut self) {
        self.glyphs.clear();
        self.batches.clear();
    }
}
