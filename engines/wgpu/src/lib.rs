//! Takes Sutler's textures, meshes, scenes, shaders and fonts to a GPU through wgpu.
//!
//! Make a [`Device`](sutler::Device) of a [`Wgpu`], and ask it for objects. Each frame, update the
//! manager and then the device.

mod copies;
mod font;
mod formats;
mod mesh;
mod partial_blocks;
mod sampling;
mod scene;
mod shader;
mod staging;
mod text;
mod texture;
mod vertex_layouts;

use std::task::{Context, Poll, Waker};

use sutler::{Filter, GpuFamily, LoadResult, Manager, Wrap};

use copies::Copies;
pub use font::GpuFont;
pub use mesh::{Attribute, GpuGeometry};
pub use scene::GpuScene;
pub use text::TextRenderer;
pub use texture::GpuTexture;
use texture::Textures;
pub use vertex_layouts::BufferLayouts;

/// The engine of a [`sutler::Device`] that makes wgpu's objects.
#[derive(Debug)]
pub struct Wgpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    textures: Textures,
    copies: Copies,
    /// For a texture that is on its way, and for one that failed.
    placeholders: [GpuTexture; 2],
}

impl Wgpu {
    /// The features that spare textures a conversion. Ask for those of them that the adapter has.
    pub const FEATURES: wgpu::Features = wgpu::Features::TEXTURE_COMPRESSION_BC
        .union(wgpu::Features::TEXTURE_COMPRESSION_BC_SLICED_3D)
        .union(wgpu::Features::TEXTURE_COMPRESSION_ASTC)
        .union(wgpu::Features::TEXTURE_COMPRESSION_ASTC_SLICED_3D)
        .union(wgpu::Features::TEXTURE_COMPRESSION_ETC2)
        .union(wgpu::Features::TEXTURE_COMPONENT_SWIZZLE)
        .union(wgpu::Features::TEXTURE_FORMAT_16BIT_NORM)
        .union(wgpu::Features::FLOAT32_FILTERABLE);

    /// WGSL to put before a shader's own. It defines `sutler_unpack(texel, sampling)`, which gives
    /// the image's value for a sample and a [`GpuTexture::sampling_index`].
    pub const SAMPLING_WGSL: &str = include_str!("sampling.wgsl");

    /// Uploads go through `queue`, and reach the GPU with the game's next submission.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let textures = Textures::new(device);
        let placeholders = [[128, 128, 128, 0], [255, 0, 255, 255]]
            .map(|color| textures.placeholder(queue, color));
        let copies = Copies::new(device, queue);
        Self { device: device.clone(), queue: queue.clone(), textures, copies, placeholders }
    }

    /// The families of block formats that its device takes. A [`sutler::Device`] tells its manager
    /// when it is first asked for a texture, a scene or a font.
    pub fn gpu_families(&self) -> Vec<GpuFamily> {
        formats::families(self.device.features())
    }

    /// The layout of the [bind group](GpuTexture::bind_group) of each texture of this dimension:
    /// the texture at 0, and its sampler at 1.
    pub fn texture_layout(&self, dimension: wgpu::TextureViewDimension) -> wgpu::BindGroupLayout {
        self.textures.layout(dimension)
    }

    /// A shared sampler, with a way to wrap across and one to wrap down.
    pub fn sampler(&self, filter: Filter, wrap: [Wrap; 2]) -> wgpu::Sampler {
        self.textures.sampler(filter, wrap)
    }

    /// A texture's bind group with another sampler, such as a material's own.
    pub fn bind(&self, texture: &GpuTexture, sampler: &wgpu::Sampler) -> wgpu::BindGroup {
        self.textures.bind_group(texture.view(), texture.dimension(), sampler)
    }

    /// The placeholder of a texture that is on its way, to bind where a material has no map.
    pub fn blank(&self) -> &GpuTexture {
        &self.placeholders[0]
    }

    fn report_formats(&self, manager: &Manager) -> sutler::Result<()> {
        GpuFamily::set_for(manager, &self.gpu_families())
    }

    fn checked<T>(&self, make: impl FnOnce() -> T) -> LoadResult<T> {
        checked(&self.device, make)
    }
}

/// Turns what wgpu would panic for into an error. Browsers answer too late for that.
fn checked<T>(device: &wgpu::Device, make: impl FnOnce() -> T) -> LoadResult<T> {
    let filters = [wgpu::ErrorFilter::OutOfMemory, wgpu::ErrorFilter::Validation];
    let [outer, inner] = filters.map(|filter| device.push_error_scope(filter));
    let made = make();
    match [inner, outer].map(|scope| poll_once(scope.pop()).flatten()).into_iter().flatten().next()
    {
        // Of this kind, a streamed level is tried again.
        Some(wgpu::Error::OutOfMemory { .. }) => {
            Err(sutler::Error::new(sutler::ErrorKind::Io, "the GPU is out of memory").into())
        }
        Some(error) => Err(error.to_string().trim().into()),
        None => Ok(made),
    }
}

/// The future's value if it is ready at once, as wgpu's are outside a browser.
fn poll_once<T>(future: impl Future<Output = T>) -> Option<T> {
    match std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => Some(value),
        Poll::Pending => None,
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/wgpu.md")]
struct Manual;
