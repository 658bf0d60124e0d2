//! Writes a texture of one layer as KTX2, with each level under zstd.

use ktx2::dfd::{Basic, Block};
use ktx2::{Format, Header, Index, LevelIndex, SupercompressionScheme};
use sutler::{PixelFormat, Texture};

pub fn encode(texture: &Texture, zstd_level: i32) -> Vec<u8> {
    let format = vulkan_format(texture.format());
    let (basic, type_size) = Basic::from_format(format).unwrap();
    let descriptor = Block::Basic(basic).to_vec();
    let dfd_byte_offset = Header::LENGTH as u32 + texture.levels() * LevelIndex::LENGTH as u32;
    let dfd_byte_length = 4 + descriptor.len() as u32;
    let header = Header {
        format: Some(format),
        type_size,
        pixel_width: texture.width(),
        pixel_height: texture.height(),
        pixel_depth: 0,
        layer_count: 0,
        face_count: 1,
        level_count: texture.levels(),
        supercompression_scheme: Some(SupercompressionScheme::Zstandard),
        index: Index {
            dfd_byte_offset,
            dfd_byte_length,
            kvd_byte_offset: 0,
            kvd_byte_length: 0,
            sgd_byte_offset: 0,
            sgd_byte_length: 0,
        },
    };

    // The index starts with the finest level, and the data with the coarsest.
    let (mut index, mut data) = (Vec::new(), Vec::new());
    for level in (0..texture.levels()).rev() {
        let surface = texture.surface(level, 0).unwrap();
        let frame = zstd::bulk::compress(surface.pixels(), zstd_level).unwrap();
        let row = LevelIndex {
            byte_offset: u64::from(dfd_byte_offset + dfd_byte_length) + data.len() as u64,
            byte_length: frame.len() as u64,
            uncompressed_byte_length: surface.pixels().len() as u64,
        };
        index.insert(0, row.as_bytes());
        data.extend(frame);
    }
    let length = dfd_byte_length.to_le_bytes();
    [&header.as_bytes()[..], index.as_flattened(), &length, &descriptor, &data].concat()
}

/// Bevy takes the colour space from its settings, so each is the linear one.
fn vulkan_format(format: PixelFormat) -> Format {
    match format {
        PixelFormat::Rgba8 => Format::R8G8B8A8_UNORM,
        PixelFormat::R16 => Format::R16_UNORM,
        PixelFormat::Rgba16 => Format::R16G16B16A16_UNORM,
        PixelFormat::Bc1 => Format::BC1_RGBA_UNORM_BLOCK,
        PixelFormat::Bc1Opaque => Format::BC1_RGB_UNORM_BLOCK,
        PixelFormat::Bc3 => Format::BC3_UNORM_BLOCK,
        PixelFormat::Bc4 => Format::BC4_UNORM_BLOCK,
        PixelFormat::Bc5 => Format::BC5_UNORM_BLOCK,
        PixelFormat::Bc7 => Format::BC7_UNORM_BLOCK,
        other => panic!("add the Vulkan format of {other:?}"),
    }
}
