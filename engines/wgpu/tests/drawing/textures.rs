use std::time::Duration;

use sutler::{Bitmap, ColorSpace, Font, PixelFormat, Priority, Status, Texture};
use sutler_wgpu::{TextRenderer, Wgpu};
use wgpu::Features;

use crate::harness::*;

fn gradient(x: u32, y: u32) -> Pixel {
    [x as u8 * 4, y as u8 * 4, 77, 255]
}

fn shown(stage: &Stage, key: &str, arguments: &str) -> Vec<Pixel> {
    stage.sample(stage.gpu.get::<Texture>(key).unwrap(), arguments)
}

#[test]
fn a_placeholder_gives_way_to_the_files_pixels_and_main_memory_is_let_go() {
    let mut stage = Stage::new(Features::empty(), &[("a.png", &png(64, 64, gradient))]);
    assert_eq!(shown(&stage, "a.png", "uv, 0")[0][3], 0);
    stage.frames_until(|stage| !stage.gpu.get::<Texture>("a.png").unwrap().is_placeholder());
    assert_near(&shown(&stage, "a.png", "uv, 0"), 1, gradient);
    assert_eq!(stage.gpu.stats().bytes, (0..7).map(|level| 4 << (2 * level)).sum::<u64>());
    let assets = stage.gpu.assets();
    assert_eq!(
        [assets.status::<Texture>("a.png"), assets.status::<Bitmap>("a.png")],
        [Status::Unloaded; 2]
    );
    stage.frames_until(|stage| shown(stage, "missing.png", "uv, 0")[0] == [255, 0, 255, 255]);
}

#[test]
fn a_large_texture_goes_up_in_pieces_that_join() {
    let stripes = |x: u32, y: u32| gradient(x / 16, y / 15);
    let mut stage = Stage::new(Features::empty(), &[("a.png", &png(1024, 960, stripes))]);
    stage.gpu.set_time_slice(Duration::ZERO);
    let (resident, mut partial) = (stage.gpu.request::<Texture>("a.png", Priority::NORMAL), 0);
    stage.frames_until(|stage| {
        partial += usize::from(stage.gpu.stats().bytes > 0);
        resident.is_ready()
    });
    assert!(partial > 15, "{partial}");
    assert_near(&shown(&stage, "a.png", "uv, 0"), 1, gradient);
}

#[test]
fn levels_layers_and_faces_each_get_their_own_file() {
    let [red, green, blue] = [RED, GREEN, BLUE].map(|color| png(4, 4, |_, _| color));
    let files = [
        ("r.png", &red[..]),
        ("g.png", &green),
        ("b.png", &blue),
        ("half.png", &png(2, 2, |_, _| BLUE)),
    ];
    let mut stage = Stage::new(Features::empty(), &files);
    let cube = "r.png;g.png;b.png;r.png;r.png;g.png{Cube}";
    for (key, arguments, color) in [
        ("r.png;half.png", "uv, 0", RED),
        ("r.png;half.png", "uv, 1", BLUE),
        ("r.png;g.png;b.png{Array}", "uv, 1, 0", GREEN),
        ("r.png;g.png;b.png{Array}", "uv, 2, 2", BLUE),
        (cube, "vec3(0, 1, 0.), 0", BLUE),
        (cube, "vec3(0, 0, -1.), 0", GREEN),
    ] {
        let _held = stage.gpu.load::<Texture>(key).unwrap();
        assert_near(&shown(&stage, key, arguments), 0, |_, _| color);
    }
}

#[test]
fn a_save_of_the_same_size_shows_through_an_old_bind_group_and_another_size_works_too() {
    let mut stage = Stage::new(Features::empty(), &[("a.png", &png(8, 8, |_, _| RED))]);
    let resident = stage.gpu.load::<Texture>("a.png").unwrap();
    let first = stage.gpu.get(&resident).unwrap().clone();
    stage.save("a.png", png(8, 8, |_, _| GREEN));
    stage.frames_until(|stage| stage.sample(&first, "uv, 0")[0] == GREEN);
    stage.save("a.png", png(64, 64, gradient));
    stage.frames_until(|stage| stage.gpu.get(&resident).unwrap().texture().width() == 64);
    assert_near(&shown(&stage, "a.png", "uv, 0"), 1, gradient);
}

#[test]
fn a_changed_filter_applies_to_the_texture_that_is_there() {
    let mut stage =
        Stage::new(Features::empty(), &[("a.png", &png(2, 1, |x, _| [RED, BLUE][x as usize]))]);
    let resident = stage.gpu.load::<Texture>("a.png").unwrap();
    let texture = stage.gpu.get(&resident).unwrap().texture().clone();
    assert!(shown(&stage, "a.png", "uv, 0")[31][2] > 100);
    stage.save("sutler.toml", "filter = 'pixel'");
    stage.frames_until(|_| resident.revision() == 2);
    assert_near(&shown(&stage, "a.png", "uv, 0"), 0, |x, _| [RED, BLUE][x as usize / 32]);
    assert_eq!(*stage.gpu.get(&resident).unwrap().texture(), texture);
}

#[test]
fn every_format_looks_the_same_with_and_without_the_devices_help() {
    use PixelFormat::*;
    let mut stages = [DESKTOP, Features::empty()].map(|features| Stage::new(features, &[]));
    for format in [
        R16,
        Rg16,
        Rgba16,
        R32Float,
        Rg32Float,
        Rgba32Float,
        Bc1,
        Bc2,
        Bc3,
        Bc4,
        Bc4Signed,
        Bc5,
        Bc5Signed,
        Bc7,
    ] {
        let len = format.image_len(64, 64);
        let bytes: Vec<u8> = match format {
            R32Float | Rg32Float | Rgba32Float => {
                (0..len / 4).flat_map(|at| (f32::from(noise(at)) / 255.0).to_le_bytes()).collect()
            }
            _ => (0..len)
                .map(|at| noise(at) | u8::from(format == Bc7 && at % 16 == 0) << 7)
                .collect(),
        };
        let bitmap =
            Bitmap::new(64, 64, format, bytes).unwrap().with_color_space(ColorSpace::Linear);
        let key = format.to_string();
        let [(own, drawn), (other, converted)] = stages.each_mut().map(|stage| {
            stage.gpu.assets().insert(&key, Texture::from(bitmap.clone())).unwrap();
            let resident = stage.gpu.load::<Texture>(&key).unwrap();
            (stage.gpu.get(&resident).unwrap().texture().format(), shown(stage, &key, "uv, 0"))
        });
        assert!(own != other && drawn.windows(2).any(|pair| pair[0] != pair[1]), "{format}");
        // The target's curve stretches a step near black to 13, and decoders may differ by two.
        assert_near(&converted, 28, |x, y| drawn[(y * SIDE + x) as usize]);
    }
}

#[test]
fn a_texture_past_the_devices_limit_is_an_error() {
    let mut stage = Stage::new(Features::empty(), &[("wide.png", &png(9000, 1, |_, _| RED))]);
    let error = stage.gpu.load::<Texture>("wide.png").unwrap_err().to_string();
    assert!(error.contains("wide.png") && error.contains("8192"), "{error}");
}

#[test]
fn everything_comes_back_after_a_lost_device() {
    let mut stage = Stage::new(Features::empty(), &[("a.png", &png(64, 64, gradient))]);
    let resident = stage.gpu.load::<Texture>("a.png").unwrap();
    let mut text = TextRenderer::new(stage.gpu.engine(), wgpu::TextureFormat::Rgba8Unorm);
    let font = stage.gpu.load::<Font>("default").unwrap();
    text.add(&stage.gpu, &font, "a", [0.0; 2], [1.0; 4]).unwrap();
    let target = stage.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d::default(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    let view = &target.create_view(&Default::default());
    stage.device.destroy();

    // A game finishes its frame before it hears of the loss.
    stage.gpu.assets().update();
    stage.gpu.update();
    text.add(&stage.gpu, &font, "a lost", [0.0; 2], [1.0; 4]).unwrap();
    let mut encoder = stage.device.create_command_encoder(&Default::default());
    let attachment = wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: Default::default(),
    };
    let pass =
        wgpu::RenderPassDescriptor { color_attachments: &[Some(attachment)], ..Default::default() };
    text.draw(&mut encoder.begin_render_pass(&pass), [1, 1]);

    (stage.device, stage.queue) = open_device(Features::empty());
    stage.gpu.restore(Wgpu::new(&stage.device, &stage.queue));
    stage.frames_until(|_| resident.is_ready());
    assert_near(&shown(&stage, "a.png", "uv, 0"), 1, gradient);
}
