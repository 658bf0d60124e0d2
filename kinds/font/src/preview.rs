//! A font's facts, and a sheet of its glyphs drawn as a renderer would draw them.

use sutler_core::{Facts, Picture};
use sutler_image::Rect;
use sutler_image::canvas::{Canvas, picture_of, pixel};

use crate::font::{AtlasCursor, Font, Ink, Quad};

const SAMPLE: &str = "AVATAR Wavy. To fix the jug, Quiz 120!";
const BACKGROUND: [u8; 4] = [36, 40, 52, 255];
/// The sheet has as many cells as fit a square of this side, up to `MAX_CELLS` each way.
const SHEET_SIDE: f32 = 2048.0;
const MAX_CELLS: usize = 20;

pub(crate) fn describe(font: &Font, facts: &mut Facts) {
    facts.add("family", font.family());
    facts.add("size", font.metrics.size);
    facts.add("ascent", font.metrics.ascent);
    facts.add("descent", font.metrics.descent);
    facts.add("line_height", font.metrics.line_height);
    font.source.describe(facts);
    let updates = font.changes(&mut AtlasCursor::default());
    facts.add("pages", font.textures.len() + updates.iter().filter(|it| it.starts_page()).count());
    if let Some(range) = font.distance_range() {
        facts.add("distance_range", range);
    }
}

pub(crate) fn preview(font: &Font) -> Picture {
    // Drawing a preview must not fill the game's atlas.
    let Some(source) = font.source.with_empty_atlas() else { return sheet(font) };
    sheet(&Font { family: String::new(), textures: Vec::new(), source, ..*font })
}

/// A line of text, above a grid of the font's first characters.
fn sheet(font: &Font) -> Picture {
    let cell = font.metrics.line_height.max(font.metrics.size * 1.25).ceil().max(4.0);
    let columns = ((SHEET_SIDE / cell) as usize).clamp(1, MAX_CELLS);
    let sample = SAMPLE.chars().filter(|&character| font.has(character)).take(2 * columns);
    let listed =
        ('!'..=char::MAX).filter(|&it| !it.is_control() && !it.is_whitespace() && font.has(it));
    let mut texts = vec![([0.0; 2], sample.collect::<String>())];
    texts.extend(listed.take(columns * columns).enumerate().map(|(at, character)| {
        ([(at % columns) as f32 * cell, (at / columns + 1) as f32 * cell], character.into())
    }));
    let layouts: Vec<_> = texts.iter().map(|(corner, text)| (corner, font.layout(text))).collect();

    let margin = (cell / 2.0).round();
    let width = layouts[0].1.size()[0].max(columns as f32 * cell);
    let height = texts[texts.len() - 1].0[1] + cell;
    let mut canvas =
        Canvas::new([width, height].map(|side| (side + 2.0 * margin) as u64), BACKGROUND);
    let (pages, range) = (pages(font), font.distance_range().unwrap_or_default());
    for (corner, layout) in layouts {
        for quad in layout.quads() {
            let position = [0, 1].map(|axis| margin + corner[axis] + quad.position[axis]);
            draw(&mut canvas, &Quad { position, ..*quad }, &pages[quad.page], range);
        }
    }
    canvas.finish()
}

fn pages(font: &Font) -> Vec<Picture> {
    let mut drawn: Vec<(u32, Vec<u8>)> = Vec::new();
    for update in font.changes(&mut AtlasCursor::default()) {
        let (side, area) = (update.page_side as usize, update.rect);
        if update.starts_page() {
            drawn.push((update.page_side, vec![0; side * side * 4]));
        }
        for (row, y) in update.to_rgba8().chunks(area.width as usize * 4).zip(area.y as usize..) {
            drawn[update.page].1[(y * side + area.x as usize) * 4..][..row.len()]
                .copy_from_slice(row);
        }
    }
    let drawn = drawn.into_iter().map(|(side, texels)| Picture::new(side, side, texels));
    font.textures().iter().map(|texture| picture_of(&texture.read())).chain(drawn).collect()
}

fn draw(canvas: &mut Canvas, quad: &Quad, page: &Picture, range: f32) {
    // The pixels whose centres are in the quad.
    let [(x, width), (y, height)] = [0, 1].map(|axis| {
        let start = quad.position[axis].round();
        (start, (quad.position[axis] + quad.size[axis]).round() - start)
    });
    let area = Rect { x: x as i32, y: y as i32, width: width as u32, height: height as u32 };
    let scale = quad.size[0] / quad.rect.width as f32;
    canvas.paint(area, 1.0, |across, down| {
        let texel = filtered(
            page,
            quad.rect.x as f32 + (x + across as f32 + 0.5 - quad.position[0]) / scale,
            quad.rect.y as f32 + (y + down as f32 + 0.5 - quad.position[1]) / scale,
        );
        let [red, green, blue, _] = texel;
        let alpha = match quad.ink {
            Ink::Color => return texel.map(|value| value.round() as u8),
            Ink::Channel(channel) => texel[usize::from(channel)],
            Ink::Distance => {
                let median = red.min(green).max(red.max(green).min(blue));
                (median - 127.5) * (range * scale).max(1.0) + 127.5
            }
        };
        [255, 255, 255, alpha.round() as u8]
    });
}

fn filtered(page: &Picture, x: f32, y: f32) -> [f32; 4] {
    let (left, top) = ((x - 0.5).floor(), (y - 0.5).floor());
    let (across, down) = (x - 0.5 - left, y - 0.5 - top);
    let [a, b, c, d] = [(0, 0), (1, 0), (0, 1), (1, 1)]
        .map(|(x, y)| pixel(page, left as i64 + x, top as i64 + y).map(f32::from));
    let mix = |from: f32, to: f32, share: f32| from + (to - from) * share;
    [0, 1, 2, 3].map(|at| mix(mix(a[at], b[at], across), mix(c[at], d[at], across), down))
}
