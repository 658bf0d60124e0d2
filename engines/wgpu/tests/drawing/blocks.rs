//! Compressed textures, on devices that take their blocks and on devices that do not.

use sutler::{
    Assets, Bitmap, Buffer, ColorSpace, Device, GpuFamily, PixelFormat, Sampling, Shape, Surface,
    Texture,
};
use sutler_wgpu::{GpuTexture, Wgpu};
use wgpu::{Features, TextureFormat, TextureViewDimension as Dimension};

use crate::harness::*;

pub(crate) const BC: Features = Features::TEXTURE_COMPRESSION_BC;
const SWIZZLE: Features = Features::TEXTURE_COMPONENT_SWIZZLE;

/// Random blocks. Most such ASTC blocks would be illegal, so those each have one random colour.
fn random_blocks(format: PixelFormat, [width, height]: [u32; 2], seed: u64) -> Buffer {
    const ONE_COLOR: [u8; 8] = [0xfc, 0xfd, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff];
    let is_astc = format.to_string().starts_with("Astc");
    let byte = |at: u64| match ONE_COLOR.get(at as usize % 16) {
        Some(&byte) if is_astc => byte,
        _ => noise(at + (seed << 24)),
    };
    Vec::from_iter((0..format.image_len(width, height)).map(byte)).into()
}

/// With every mip level.
fn random_bitmap(format: PixelFormat, size: [u32; 2]) -> Bitmap {
    let level =
        |level: u32| random_blocks(format, size.map(|it| (it >> level).max(1)), level.into());
    let levels = (0..=size[0].max(size[1]).ilog2()).map(level);
    let bitmap = Bitmap::from_surfaces(size[0], size[1], format, Shape::Single, levels).unwrap();
    bitmap.with_color_space(ColorSpace::Linear)
}

/// The texture on the device, and the bytes that the device counts for it.
fn upload(stage: &mut Stage, bitmap: &Bitmap) -> (GpuTexture, u64) {
    let before = stage.gpu.stats();
    let key = before.objects.to_string();
    let asset = stage.gpu.assets().insert(key, Texture::from(bitmap.clone())).unwrap();
    let resident = stage.gpu.load(&asset).unwrap();
    (stage.gpu.get(&resident).unwrap().clone(), stage.gpu.stats().bytes - before.bytes)
}

/// Checks the bottom right of a surface, where blocks overhang, against the processor's decoding.
#[track_caller]
pub(crate) fn assert_shows(stage: &Stage, texture: &GpuTexture, surface: &Surface<'_>) {
    const FACES: [&str; 6] = [
        "1, -s.y, -s.x",
        "-1, -s.y, s.x",
        "s.x, 1, s.y",
        "s.x, -1, -s.y",
        "s.x, -s.y, 1",
        "-s, -1",
    ];
    let (width, height, layer) = (surface.width(), surface.height(), surface.layer());
    let level = surface.level() - texture.first_level();
    let (left, top) = (width.saturating_sub(SIDE), height.saturating_sub(SIDE));
    let depth = (texture.texture().depth_or_array_layers() >> level).max(1);
    let place = match texture.dimension() {
        Dimension::D2Array => format!("place, {layer}"),
        Dimension::Cube => format!("vec3({})", FACES[layer as usize]),
        Dimension::D3 => format!("vec3(place, {layer}.5 / {depth})"),
        _ => "place".into(),
    };
    // RGBA8 spreads the channels of a signed format over its range.
    let spread = match surface.format() {
        PixelFormat::EacR11Signed => "vec4(0.5, 0, 0, 0)",
        PixelFormat::EacRg11Signed => "vec4(0.5, 0.5, 0, 0)",
        _ => "vec4f()",
    };
    let has_curve = texture.texture().format().has_srgb_suffix();
    let body = format!(
        "let place = fract((at.xy + vec2({left}, {top})) / vec2({width}, {height}));
        let s = place * 2 - 1;
        let texel = textureSampleLevel(image, own_sampler, {place}, {level});
        let value = mix(sutler_unpack(texel, {}u), vec4(1), {spread});
        // Undoes the target's sRGB curve, unless the texture has it too.
        let curved = pow((value.rgb + 0.055) / 1.055, vec3(2.4));
        let linear = select(curved, value.rgb / 12.92, value.rgb < vec3(0.04045));
        return vec4(select(linear, value.rgb, {has_curve}), value.a);",
        texture.sampling_index()
    );
    let decoded = surface.try_to_rgba8().unwrap();
    assert_near(&stage.shade(texture, &body), 3, |x, y| {
        decoded.as_chunks().0[((y + top) % height * width + (x + left) % width) as usize]
    });
}

#[test]
fn the_formats_of_phones_go_up_as_they_are_or_in_the_narrowest_fallback() {
    use PixelFormat::*;
    let (mut phone, mut other) = (Stage::new(PHONE, &[]), Stage::new(Features::empty(), &[]));
    let colors = [
        Etc2Rgb, Etc2RgbA1, Etc2Rgba, Astc4x4, Astc5x4, Astc5x5, Astc6x5, Astc6x6, Astc8x5,
        Astc8x6, Astc8x8, Astc10x5, Astc10x6, Astc10x8, Astc10x10, Astc12x10, Astc12x12,
    ];
    let data = [(EacR11, 1), (EacR11Signed, 1), (EacRg11, 2), (EacRg11Signed, 2)];
    for (format, pixel_len) in colors.map(|format| (format, 4)).into_iter().chain(data) {
        let bitmap = random_bitmap(format, format.block_size().map(|side| side * 5));
        let stored: u64 = bitmap.surfaces().map(|it| it.pixels().len() as u64).sum();
        let decoded = bitmap.surfaces().map(|it| u64::from(it.width() * it.height()) * pixel_len);
        for (stage, wanted) in [(&mut phone, stored), (&mut other, decoded.sum())] {
            let (texture, bytes) = upload(stage, &bitmap);
            assert_eq!(bytes, wanted, "{format}");
            assert_shows(stage, &texture, &bitmap.surface(1, 0).unwrap());
        }
    }
}

#[test]
fn sides_that_are_not_whole_blocks_keep_their_size_and_every_level() {
    let bitmap = random_bitmap(PixelFormat::Bc1, [403, 333]);
    for (features, format) in
        [(BC, TextureFormat::Bc1RgbaUnorm), (Features::empty(), TextureFormat::Rgba8Unorm)]
    {
        let mut stage = Stage::new(features, &[]);
        let (texture, _) = upload(&mut stage, &bitmap);
        let made = texture.texture();
        assert_eq!((made.width(), made.height(), made.format()), (403, 333, format));
        for surface in bitmap.surfaces() {
            assert_shows(&stage, &texture, &surface);
        }
    }
}

#[test]
fn a_backend_without_partial_blocks_gets_them_decoded() {
    let (mut stage, bitmap) =
        (Stage::new(PHONE, &[]), random_bitmap(PixelFormat::Astc6x6, [64; 2]));
    let (texture, _) = upload(&mut stage, &bitmap);
    assert_eq!(texture.texture().format(), TextureFormat::Rgba8Unorm);
    assert_shows(&stage, &texture, &bitmap.surface(0, 0).unwrap());
}

#[test]
fn partial_blocks_past_the_devices_limit_are_an_error() {
    let mut stage = Stage::new(BC, &[]);
    let wide = Texture::from(random_bitmap(PixelFormat::Bc1, [9001, 3]));
    let asset = stage.gpu.assets().insert("wide", wide).unwrap();
    let error = stage.gpu.load(&asset).unwrap_err().to_string();
    assert!(error.contains("8192"), "{error}");
}

#[test]
fn a_shader_gets_the_channels_that_were_left_out_on_any_device() {
    use Sampling::*;
    // Near the edge of the unit circle, z would magnify the difference between two decoders.
    let gentle = |format: PixelFormat, sampling| {
        let byte = |at: u64| match noise(at) {
            value if format.is_compressed() && at.is_multiple_of(8) => 128 + value / 4,
            index if format.is_compressed() && at % 8 >= 2 => index,
            value if format.is_compressed() => 64 + value / 4,
            value => 64 + value / 2,
        };
        let bytes = Vec::from_iter((0..format.image_len(64, 64)).map(byte));
        let bitmap = Bitmap::new(64, 64, format, bytes).unwrap();
        bitmap.with_color_space(ColorSpace::Linear).with_sampling(sampling)
    };
    let bitmaps = [
        gentle(PixelFormat::Bc4, Grey),
        gentle(PixelFormat::Bc5, NormalRg),
        gentle(PixelFormat::Rgba8, NormalGa),
    ];
    for (features, left) in [
        (BC | SWIZZLE, [Direct, NormalRg, NormalRg]),
        (SWIZZLE, [Direct, NormalRg, NormalRg]),
        (BC, [Grey, NormalRg, NormalGa]),
    ] {
        let mut stage = Stage::new(features, &[]);
        for (bitmap, left) in bitmaps.iter().zip(left) {
            let (texture, _) = upload(&mut stage, bitmap);
            assert_eq!(texture.sampling(), left);
            assert_shows(&stage, &texture, &bitmap.surface(0, 0).unwrap());
        }
    }
}

#[test]
fn a_volume_has_every_slice_of_every_level() {
    let format = PixelFormat::Bc1;
    let sides = [8, 8, 8, 8, 4, 4, 2, 1];
    let slices = sides.into_iter().zip(0..).map(|(side, at)| random_blocks(format, [side; 2], at));
    let bitmap = Bitmap::from_surfaces(8, 8, format, Shape::Volume(4), slices).unwrap();
    for (features, is_compressed) in [(DESKTOP, true), (BC, false)] {
        let mut stage = Stage::new(features, &[]);
        let (texture, bytes) = upload(&mut stage, &bitmap);
        let decoded: u64 = sides.map(|side| u64::from(side * side * 4)).iter().sum();
        assert_eq!(bytes, if is_compressed { (16 + 4) * 8 } else { decoded });
        for surface in bitmap.surfaces() {
            assert_shows(&stage, &texture, &surface);
        }
    }
}

#[test]
fn each_device_gets_its_own_form_from_one_pack_with_no_code_in_the_game() {
    let folder = tempfile::tempdir().unwrap();
    let (assets, pack) = (folder.path().join("assets"), folder.path().join("game.pak"));
    std::fs::create_dir(&assets).unwrap();
    let slope = |x: u32, y: u32| [90 + x as u8, 140 - y as u8, 60, 255];
    std::fs::write(assets.join("wall.png"), png(SIDE, SIDE, slope)).unwrap();
    std::fs::write(assets.join("sutler.toml"), "role = 'color'").unwrap();
    let project = sutler_build::Project::open(assets).unwrap().profile("web");
    assert!(!project.build(&pack).run().unwrap().has_failed());

    let assets = Assets::builder().source(pack).build().unwrap();
    let mut stage = Stage::new(BC, &[]);
    stage.gpu = Device::new(&assets, Wgpu::new(&stage.device, &stage.queue));
    let wall = stage.gpu.load::<Texture>("wall.png").unwrap();
    let format = |stage: &Stage| stage.gpu.get(&wall).unwrap().texture().format();
    let assert_looks_right = |stage: &Stage| {
        assert_near(&stage.sample(stage.gpu.get(&wall).unwrap(), "uv, 0"), 8, slope);
    };
    assert!(format(&stage).is_bcn());
    assert_looks_right(&stage);

    (stage.device, stage.queue) = open_device(PHONE);
    stage.gpu.restore(Wgpu::new(&stage.device, &stage.queue));
    assert_eq!(assets.device_formats(), Some(vec![GpuFamily::Astc, GpuFamily::Etc2]));
    stage.frames_until(|stage| format(stage).is_astc());
    assert_looks_right(&stage);

    (stage.device, stage.queue) = open_device(Features::empty());
    stage.gpu.restore(Wgpu::new(&stage.device, &stage.queue));
    assert_eq!(assets.device_formats(), Some(vec![]));
    stage.frames_until(|_| wall.is_ready());
    assert_looks_right(&stage);
}
