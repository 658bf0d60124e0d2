//! Compressed textures whose sides are not whole blocks, such as 512×512 in ASTC's 6×6.
//!
//! Vulkan and Metal take them, but wgpu refuses them because some versions of Direct3D do not. So
//! they are made in wgpu's backend and then handed to wgpu, which already copies partial blocks for
//! the lower mip levels. Padding them instead would move every texture coordinate.

use sutler::LoadResult;

/// wgpu keeps track of at most 16 mip levels.
const MAX_SIDE: u32 = u16::MAX as u32;

type Create = fn(&wgpu::Device, &wgpu::TextureDescriptor<'_>) -> LoadResult<wgpu::Texture>;

/// Whether the device takes such a texture of this width, height and number of layers.
pub(crate) fn are_supported(device: &wgpu::Device, size: [u32; 3]) -> bool {
    creator(device, size).is_some()
}

/// Makes any texture. The caller must write all of it before anything reads it.
pub(crate) fn create_texture(
    device: &wgpu::Device,
    descriptor: &wgpu::TextureDescriptor<'_>,
) -> LoadResult<wgpu::Texture> {
    let (size, format) = (descriptor.size, descriptor.format);
    let is_partial = size != size.physical_size(format)
        && descriptor.dimension == wgpu::TextureDimension::D2
        && device.features().contains(format.required_features());
    if is_partial
        && let Some(create) = creator(device, [size.width, size.height, size.depth_or_array_layers])
    {
        return create(device, descriptor);
    }
    Ok(device.create_texture(descriptor))
}

/// None past the device's limits too, which the backend does not check.
fn creator(device: &wgpu::Device, [width, height, layers]: [u32; 3]) -> Option<Create> {
    let limits = device.limits();
    let fits = width.max(height) <= limits.max_texture_dimension_2d.min(MAX_SIDE)
        && layers <= limits.max_texture_array_layers;
    native::creator(device).filter(|_| fits)
}

#[cfg(not(any(
    all(feature = "vulkan", any(windows, target_os = "linux", target_os = "android")),
    all(feature = "metal", target_vendor = "apple")
)))]
mod native {
    pub(super) fn creator(_: &wgpu::Device) -> Option<super::Create> {
        None
    }
}

#[cfg(any(
    all(feature = "vulkan", any(windows, target_os = "linux", target_os = "android")),
    all(feature = "metal", target_vendor = "apple")
))]
mod native {
    use sutler::LoadResult;
    #[cfg(target_vendor = "apple")]
    use wgpu::hal::api::Metal as Backend;
    #[cfg(not(target_vendor = "apple"))]
    use wgpu::hal::api::Vulkan as Backend;
    use wgpu::hal::{self, Api, Device};
    use wgpu::{TextureUsages, TextureUses};

    pub(super) fn creator(device: &wgpu::Device) -> Option<super::Create> {
        (device.adapter_info().backend == Backend::VARIANT).then_some(create)
    }

    #[expect(unsafe_code)]
    fn create(
        device: &wgpu::Device,
        descriptor: &wgpu::TextureDescriptor<'_>,
    ) -> LoadResult<wgpu::Texture> {
        let copies = TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        assert_eq!(descriptor.usage, TextureUsages::TEXTURE_BINDING | copies);
        let own = hal::TextureDescriptor {
            label: descriptor.label,
            size: descriptor.size,
            mip_level_count: descriptor.mip_level_count,
            sample_count: descriptor.sample_count,
            dimension: descriptor.dimension,
            format: descriptor.format,
            usage: TextureUses::RESOURCE | TextureUses::COPY_SRC | TextureUses::COPY_DST,
            memory_flags: hal::MemoryFlags::empty(),
            texture_binding_view_dimension: descriptor.texture_binding_view_dimension,
            view_formats: Vec::new(),
        };
        // SAFETY: the backend's device is only borrowed. The format is enabled and the size is
        // within the limits, and a `Texture` is never empty and has no more levels than its size
        // allows. wgpu gets the same descriptor on the same device. It cannot clear such a texture,
        // so it is told that there is no need: the game sees it only once all of it is written.
        unsafe {
            let backend = device.as_hal::<Backend>().ok_or("the device has no backend")?;
            let texture = backend.create_texture(&own)?;
            drop(backend);
            let state = TextureUses::UNINITIALIZED;
            Ok(device.create_texture_from_hal::<Backend>(texture, descriptor, state, true))
        }
    }
}
