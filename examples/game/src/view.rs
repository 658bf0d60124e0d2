//! Draws the loading screen and the road.

use std::time::Duration;

use macroquad::prelude::{
    Camera2D, Color, DrawTextureParams, Rect, Vec2, WHITE, clear_background, draw_rectangle,
    set_camera, set_default_camera, vec2,
};
use sutler::ldtk::Level;
use sutler::{Device, Font, Key};
use sutler_macroquad::{Draw, Macroquad};

use crate::art;
use crate::pedlar::STEP;
use crate::road::{Road, area, entities};

/// How much of a level shows, in its own pixels.
pub(crate) const SIZE: Vec2 = vec2(320.0, 192.0);
pub(crate) const ZOOM: f32 = 3.0;
const TITLE: Key<Font> = Key::new("default@56");
const TEXT: Key<Font> = Key::new("default@26");
const NIGHT: Color = Color::from_hex(0x2b1d2e);
const GOLD: Color = Color::from_hex(0xffd23f);

pub(crate) fn draw_loading(device: &Device<Macroquad>, fraction: f32) {
    clear_background(NIGHT);
    write_centred(device, TITLE, "Lantern Road", 190.0);
    draw_rectangle(280.0, 310.0, 400.0, 12.0, WHITE.with_alpha(0.2));
    draw_rectangle(280.0, 310.0, 400.0 * fraction, 12.0, GOLD);
}

pub(crate) fn draw_road(device: &Device<Macroquad>, road: &Road) {
    let (level, seconds) = (road.level.read(), road.steps as f32 * STEP);
    let left =
        snap((road.pedlar.feet.x - SIZE.x / 2.0).min(level.size[0] as f32 - SIZE.x).max(0.0));
    clear_background(Color::from_rgba(level.color[0], level.color[1], level.color[2], 255));
    set_camera(&Camera2D {
        target: vec2(left, 0.0) + SIZE / 2.0,
        zoom: 2.0 / SIZE,
        ..Camera2D::default()
    });
    draw_level(device, &level, left);
    for entity in entities(&level).filter(|entity| !road.coins.contains(&entity.iid)) {
        let Rect { x, y, .. } = area(entity);
        let (sprite, y) = match &*entity.name {
            "Coin" => (art::SPRITE_COIN, y + snap((seconds * 4.0 + x).sin() * 1.5)),
            "Thorns" => (art::SPRITE_THORNS, y),
            "Lantern" => (art::SPRITE_LANTERN, y),
            _ => continue,
        };
        device.draw_sprite(sprite, x, y, WHITE, DrawTextureParams::default());
    }
    let (animation, pedlar) = (road.animation.read(), &road.pedlar);
    let frame = animation
        .clip(pedlar.clip())
        .unwrap_or(animation.autoplay())
        .frame_at(Duration::from_secs_f32(seconds));
    let params = DrawTextureParams { flip_x: pedlar.faces_left, ..Default::default() };
    device.draw_frame(frame, snap(pedlar.feet.x - 8.0), snap(pedlar.feet.y - 16.0), WHITE, params);

    set_default_camera();
    write(
        device,
        TEXT,
        &format!("{}    Coins: {}    {seconds:.1} s", level.name, road.coins.len()),
        vec2(20.0, 12.0),
    );
    if road.is_won {
        write_centred(device, TITLE, "The lantern is lit", 130.0);
        write_centred(device, TEXT, "Enter sets out again", 210.0);
    } else if seconds < 4.0 {
        write_centred(device, TITLE, "Lantern Road", 130.0);
        write_centred(device, TEXT, "Arrows run, and Space jumps", 210.0);
    }
}

fn draw_level(device: &Device<Macroquad>, level: &Level, left: f32) {
    if let Some(sky) = &level.background {
        // It moves at half of the ground's speed.
        for x in [0.0, SIZE.x].map(|x| x + left - snap(left / 2.0) % SIZE.x) {
            device.draw_texture(&sky.texture, x, 0.0, WHITE, DrawTextureParams::default());
        }
    }
    for layer in &level.layers {
        let Some(tileset) = &layer.tileset else { continue };
        let (Some(texture), side) = (&tileset.texture, tileset.tile_size as f32) else { continue };
        for tile in &layer.tiles {
            let ([x, y], [flip_x, flip_y]) =
                (tile.position.map(|at| at as f32), [tile.flip_x, tile.flip_y]);
            let source = Some(Rect::new(tile.source[0] as f32, tile.source[1] as f32, side, side));
            device.draw_texture(
                texture,
                x,
                y,
                WHITE,
                DrawTextureParams { source, flip_x, flip_y, ..Default::default() },
            );
        }
    }
}

/// To a whole pixel of the screen.
fn snap(position: f32) -> f32 {
    (position * ZOOM).round() / ZOOM
}

fn write(device: &Device<Macroquad>, font: Key<Font>, text: &str, at: Vec2) {
    device.draw_text(&font, text, at.x + 2.0, at.y + 2.0, NIGHT);
    device.draw_text(&font, text, at.x, at.y, WHITE);
}

fn write_centred(device: &Device<Macroquad>, font: Key<Font>, text: &str, y: f32) {
    if let Some([width, _]) = device.get(&font).map(|atlas| atlas.font().measure(text)) {
        write(device, font, text, vec2(((SIZE.x * ZOOM - width) / 2.0).round(), y));
    }
}
