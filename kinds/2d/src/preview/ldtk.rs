//! What tools show of a project and of a level.

use sutler_core::{Facts, Picture};
use sutler_image::Rect;
use sutler_image::canvas::{Canvas, picture_of, pixel};

use crate::ldtk::{Background, Layer, Ldtk, Level, LevelSummary, Tileset};

pub(crate) fn describe_project(project: &Ldtk, facts: &mut Facts) {
    let level = |summary: &LevelSummary| {
        let (mut facts, level) =
            (Facts::new(), summary.held.as_ref().map(|level| level.snapshot()));
        describe_level(&summary.name, summary.size, level.as_deref(), &mut facts);
        facts
    };
    facts.add("worlds", Vec::from_iter(project.worlds.iter().map(|world| &*world.name)));
    facts.add("tilesets", Vec::from_iter(project.tilesets.iter().map(|tileset| &*tileset.name)));
    facts.add("levels", Vec::from_iter(project.levels().map(level)));
}

pub(crate) fn describe_level(name: &str, size: [u32; 2], level: Option<&Level>, facts: &mut Facts) {
    facts.add("name", name);
    facts.add("width", size[0]);
    facts.add("height", size[1]);
    if let Some(Level { layers, .. }) = level {
        facts.add("layers", layers.len());
        facts.add("entities", layers.iter().map(|layer| layer.entities.len()).sum::<usize>());
        facts.add("tiles", layers.iter().map(|layer| layer.tiles.len()).sum::<usize>());
    }
}

pub(crate) fn draw(level: &Level) -> Picture {
    let [red, green, blue] = level.color;
    let mut canvas = Canvas::new(level.size.map(u64::from), [red, green, blue, 255]);
    if let Some(Background { texture, crop, position, scale }) = &level.background {
        let image = picture_of(&texture.snapshot());
        let [width, height] = [0, 1].map(|axis| (crop[axis + 2] * scale[axis]) as u32);
        let source = |at: i64, axis: usize| (crop[axis] + at as f32 / scale[axis]) as i64;
        let area = Rect { x: position[0] as i32, y: position[1] as i32, width, height };
        canvas.paint(area, 1.0, |x, y| pixel(&image, source(x, 0), source(y, 1)));
    }
    for layer in level.layers.iter().filter(|layer| layer.is_visible) {
        draw_layer(layer, &mut canvas);
    }
    canvas.finish()
}

fn draw_layer(layer: &Layer, canvas: &mut Canvas) {
    let area = |[x, y]: [i32; 2], [width, height]: [u32; 2]| Rect {
        x: x.saturating_add(layer.offset[0]),
        y: y.saturating_add(layer.offset[1]),
        width,
        height,
    };
    let image_of = |tileset: &Tileset| {
        Some((picture_of(&tileset.texture.as_ref()?.snapshot()), tileset.tile_size))
    };
    if let Some((image, side)) = layer.tileset.as_deref().and_then(image_of) {
        for tile in &layer.tiles {
            let source = |at: i64, axis: usize| {
                i64::from(tile.source[axis])
                    + if [tile.flip_x, tile.flip_y][axis] { i64::from(side) - 1 - at } else { at }
            };
            canvas.paint(area(tile.position, [side; 2]), layer.opacity * tile.opacity, |x, y| {
                pixel(&image, source(x, 0), source(y, 1))
            });
        }
    } else if !layer.values.is_empty() {
        let cell = |at: i64| (at / i64::from(layer.cell_size)) as u32;
        let size = layer.cells.map(|count| count.saturating_mul(layer.cell_size));
        canvas.paint(area([0; 2], size), layer.opacity, |x, y| {
            match layer.value(cell(x), cell(y)).unwrap_or(0) as u8 {
                0 => [0; 4],
                value => {
                    [value.wrapping_mul(97), value.wrapping_mul(157), value.wrapping_mul(211), 255]
                }
            }
        });
    }
    for entity in &layer.entities {
        let corner = [0, 1].map(|axis| {
            (entity.position[axis] as f32 - entity.pivot[axis] * entity.size[axis] as f32) as i32
        });
        let is_edge = |at: i64, axis: usize| at == 0 || at + 1 == i64::from(entity.size[axis]);
        canvas.paint(area(corner, entity.size), 1.0, |x, y| {
            [255, 210, 0, if is_edge(x, 0) || is_edge(y, 1) { 255 } else { 70 }]
        });
    }
}
