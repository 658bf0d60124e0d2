//! Draws in a real window, and reads the pixels back.

use std::path::Path;
use std::time::{Duration, Instant};

use macroquad::prelude::{
    BLACK, Conf, DrawTextureParams, WHITE, clear_background, draw_texture_ex, get_screen_data,
    next_frame, vec2,
};
use sutler::{Animation, Assets, Bitmap, Device, Font, PixelFormat, Sampling, Sprite, Texture};
use sutler_macroquad::{Draw, Macroquad};

const SIDE: usize = 64;
type Pixel = [u8; 4];
type Screen = Vec<Vec<Pixel>>;
const RED: Pixel = [255, 0, 0, 255];
const GREEN: Pixel = [0, 255, 0, 255];
const BLUE: Pixel = [0, 0, 255, 255];
const NOTHING: Pixel = [0, 0, 0, 255];

fn window() -> Conf {
    Conf { window_width: SIDE as i32, window_height: SIDE as i32, ..Conf::default() }
}

macro_rules! run {
    ($($test:ident),*) => {$(
        $test(tempfile::tempdir().unwrap().path()).await;
        println!("test {} ... ok", stringify!($test));
    )*};
}

#[macroquad::main(window)]
async fn main() {
    run!(
        a_texture_of_many_pieces_draws_and_follows_saves_of_any_size,
        a_changed_filter_applies,
        a_streamed_texture_is_blurred_when_far_and_sharp_when_near,
        blocks_are_decoded_with_the_channels_that_were_left_out,
        a_sprite_draws_the_same_from_a_folder_and_an_atlas,
        an_animation_draws_the_frame_of_its_time,
        plain_glyphs_and_distance_fields_draw_one_shape,
        a_bmfont_draws_the_channel_of_each_glyph,
        what_failed_is_magenta,
        a_device_can_be_dropped_in_the_frame_that_draws_its_text
    );
}

fn save_png(path: &Path, [width, height]: [usize; 2], pixel: impl Fn(usize, usize) -> Pixel) {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgba);
    let pixels: Vec<_> = (0..width * height).flat_map(|at| pixel(at % width, at / width)).collect();
    encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
    std::fs::write(path, file).unwrap();
}

fn open(source: &Path) -> Device<Macroquad> {
    Device::new(&Assets::builder().source(source).watch(true).build().unwrap(), Macroquad::new())
}

fn filling() -> DrawTextureParams {
    DrawTextureParams { dest_size: Some(vec2(SIDE as f32, SIDE as f32)), ..Default::default() }
}

fn picture(pixel: impl Fn(usize, usize) -> Pixel) -> Screen {
    (0..SIDE).map(|y| (0..SIDE).map(|x| pixel(x, y)).collect()).collect()
}

/// Draws frames until one passes the test, and returns that.
async fn until(
    device: &mut Device<Macroquad>,
    draw: impl Fn(&Device<Macroquad>),
    test: impl Fn(&Screen) -> bool,
) -> Screen {
    let started = Instant::now();
    loop {
        device.assets().update();
        device.update();
        clear_background(BLACK);
        draw(device);
        let bottom_up = get_screen_data();
        let screen = picture(|x, y| {
            let [red, green, blue, _] = bottom_up.get_image_data()[(SIDE - 1 - y) * SIDE + x];
            [red, green, blue, 255]
        });
        next_frame().await;
        if test(&screen) {
            return screen;
        }
        assert!(
            started.elapsed() < Duration::from_secs(20),
            "it never came about; the first row is {:?}",
            screen[0]
        );
    }
}

async fn until_it_shows(
    device: &mut Device<Macroquad>,
    draw: impl Fn(&Device<Macroquad>),
    pixel: impl Fn(usize, usize) -> Pixel,
) {
    let expected = picture(pixel);
    until(device, draw, |screen| *screen == expected).await;
}

async fn a_texture_of_many_pieces_draws_and_follows_saves_of_any_size(folder: &Path) {
    let (file, gradient) = (folder.join("a.png"), |x, y| [x as u8 * 4, y as u8 * 4, 9, 255]);
    save_png(&file, [512, 512], |x, y| gradient(x / 8, y / 8));
    let mut device = open(folder);
    let draw = |device: &Device<_>| device.draw_texture("a.png", 0.0, 0.0, WHITE, filling());
    until_it_shows(&mut device, draw, gradient).await;

    let first = device.get::<Texture>("a.png").unwrap().clone();
    save_png(&file, [512, 512], |_, _| GREEN);
    until_it_shows(&mut device, draw, |_, _| GREEN).await;
    assert_eq!(device.get::<Texture>("a.png"), Some(&first));
    save_png(&file, [3, 5], |_, _| BLUE);
    until_it_shows(&mut device, draw, |_, _| BLUE).await;
    until_it_shows(
        &mut device,
        |device| device.draw_texture("no.png", 0.0, 0.0, WHITE, filling()),
        |_, _| [255, 0, 255, 255],
    )
    .await;
}

async fn a_changed_filter_applies(folder: &Path) {
    save_png(&folder.join("a.png"), [2, 1], |x, _| [RED, BLUE][x]);
    let mut device = open(folder);
    let draw = |device: &Device<_>| device.draw_texture("a.png", 0.0, 0.0, WHITE, filling());
    until(&mut device, draw, |screen| screen[0][31][0] > 100 && screen[0][31][2] > 100).await;
    device.assets().set_setting("a.png", "filter", "pixel").unwrap();
    until_it_shows(&mut device, draw, |x, _| [RED, BLUE][x / 32]).await;
}

async fn a_streamed_texture_is_blurred_when_far_and_sharp_when_near(folder: &Path) {
    let stripes = |x: usize, _| [RED, BLUE][x % 2];
    save_png(&folder.join("a.png"), [SIDE; 2], stripes);
    let mut device = open(folder);
    let streamed = device.stream::<Texture>("a.png");
    let draw = |device: &Device<Macroquad>, pixels| {
        device.want(&streamed, pixels);
        draw_texture_ex(device.object(&streamed).unwrap(), 0.0, 0.0, WHITE, filling());
    };
    let is_purple = |pixel: &Pixel| pixel[0] > 100 && pixel[2] > 100;
    let is_blurred = |screen: &Screen| screen.concat().iter().all(is_purple);
    until(&mut device, |device| draw(device, 8.0), is_blurred).await;
    until_it_shows(&mut device, |device| draw(device, SIDE as f32), stripes).await;
    assert_eq!(device.stats().bytes, device.stats().wanted_bytes);
}

async fn a_sprite_draws_the_same_from_a_folder_and_an_atlas(folder: &Path) {
    let (project, pack) = (folder.join("assets"), folder.join("game.pak"));
    std::fs::create_dir(&project).unwrap();
    std::fs::write(project.join("sutler.toml"), "atlas = 'all'\nfilter = 'pixel'").unwrap();
    save_png(&project.join("a.png"), [8, 8], |_, _| GREEN);
    save_png(&project.join("b.png"), [2, 2], |x, y| [RED, BLUE][x ^ y]);
    assert!(
        !sutler_build::Project::open(&project).unwrap().build(&pack).run().unwrap().has_failed()
    );
    for (source, is_shared) in [(project, false), (pack, true)] {
        let mut device = open(&source);
        let draw = |device: &Device<_>| device.draw_sprite("b.png", 0.0, 0.0, WHITE, filling());
        until_it_shows(&mut device, draw, |x, y| [RED, BLUE][(x ^ y) / 32]).await;
        let [a, b] =
            ["a.png", "b.png"].map(|name| device.assets().load::<Sprite>(name).unwrap().snapshot());
        assert_eq!(a.texture() == b.texture(), is_shared);
    }
}

async fn an_animation_draws_the_frame_of_its_time(folder: &Path) {
    save_png(&folder.join("sheet.png"), [8, 4], |x, _| [RED, GREEN][x / 4]);
    let clips = r#"<animations texture="sheet.png" columns="2"><animation name="blink" fps="10"/></animations>"#;
    std::fs::write(folder.join("a.anim.xml"), clips).unwrap();
    let mut device = open(folder);
    let animation = device.assets().load::<Animation>("a.anim.xml").unwrap().snapshot();
    for (time, color) in [(50, RED), (150, GREEN)] {
        let frame = animation.autoplay().frame_at(Duration::from_millis(time));
        let draw =
            |device: &Device<_>| device.draw_frame(frame, 0.0, 0.0, WHITE, Default::default());
        until_it_shows(&mut device, draw, |x, y| if x < 4 && y < 4 { color } else { NOTHING })
            .await;
    }
}

async fn plain_glyphs_and_distance_fields_draw_one_shape(folder: &Path) {
    let (mut device, mut drawn) = (open(folder), Vec::new());
    for font in ["default@44", "default@44{Msdf;Chars=52}"] {
        let held = device.load::<Font>(font).unwrap();
        // Only a distance field's baseline can fall between pixels.
        let top = 49.0 - device.get(&held).unwrap().font().metrics().ascent;
        let screen =
            until(&mut device, |device| _ = device.draw_text(font, "R", 2.0, top, WHITE), |_| true)
                .await;
        drawn.push(screen.concat().iter().map(|pixel| i32::from(pixel[0])).collect::<Vec<_>>());
    }
    let patches = device.get::<Font>("default@44").unwrap().font().changes(&mut Default::default());
    let ink: i32 = patches[0].coverage().unwrap().iter().map(|&alpha| i32::from(alpha)).sum();
    let totals: Vec<i32> = drawn.iter().map(|pixels| pixels.iter().sum()).collect();
    let differing: i32 = drawn[0].iter().zip(&drawn[1]).map(|(a, b)| (a - b).abs()).sum();
    assert!(
        totals.iter().all(|total| (total - ink).abs() < ink / 20) && differing < ink / 5,
        "{totals:?}, {differing} of {ink}"
    );
}

async fn a_bmfont_draws_the_channel_of_each_glyph(folder: &Path) {
    save_png(&folder.join("page.png"), [8, 8], |_, y| [RED, GREEN][y / 4]);
    let glyph = |id, channel| {
        format!("char id={id} x=0 y=0 width=8 height=8 xadvance=8 page=0 chnl={channel}\n")
    };
    let header = "info face=blocks size=8\ncommon lineHeight=8 base=8 scaleW=8 scaleH=8 pages=1 packed=1\npage id=0 file=page.png\n";
    std::fs::write(folder.join("a.fnt"), [header, &glyph(65, 4), &glyph(66, 2)].concat()).unwrap();
    let is_inked = |x, y| x < 16 && x / 8 == y / 4;
    let draw = |device: &Device<_>| _ = device.draw_text("a.fnt", "AB", 0.0, 0.0, WHITE);
    until_it_shows(&mut open(folder), draw, |x, y| if is_inked(x, y) { [255; 4] } else { NOTHING })
        .await;
}

async fn what_failed_is_magenta(folder: &Path) {
    let draw = |device: &Device<_>| {
        device.draw_texture("typo.png", 0.0, 0.0, WHITE, Default::default());
        device.draw_sprite("typo.png", 16.0, 0.0, WHITE, Default::default());
    };
    let pixel = |x, y| if x < 32 && y < 16 { [255, 0, 255, 255] } else { NOTHING };
    until_it_shows(&mut open(folder), draw, pixel).await;
}

async fn a_device_can_be_dropped_in_the_frame_that_draws_its_text(folder: &Path) {
    let mut device = open(folder);
    let font = device.load::<Font>("default@32{Msdf}").unwrap();
    assert!(device.draw_text(&font, "bye", 0.0, 0.0, WHITE).is_some());
    drop(device);
    next_frame().await;
}

async fn blocks_are_decoded_with_the_channels_that_were_left_out(folder: &Path) {
    let bc4 = [90, 90, 0, 0, 0, 0, 0, 0].to_vec();
    let astc = [[0xfc, 0xfd, 255, 255, 255, 255, 255, 255], [204, 204, 204, 204, 0, 0, 128, 128]];
    let mut device = open(folder);
    for (format, sampling, block, color) in [
        (PixelFormat::Bc4, Sampling::Grey, bc4, [90, 90, 90, 255]),
        (PixelFormat::Astc6x6, Sampling::NormalGa, astc.concat(), [204, 128, 229, 255]),
    ] {
        let bitmap = Bitmap::new(3, 3, format, block).unwrap().with_sampling(sampling);
        let texture = device.assets().insert(format.to_string(), Texture::from(bitmap)).unwrap();
        let draw = |device: &Device<_>| device.draw_texture(&texture, 0.0, 0.0, WHITE, filling());
        until_it_shows(&mut device, draw, |_, _| color).await;
    }
}
