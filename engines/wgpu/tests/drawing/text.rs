use sutler::Font;
use sutler::font::AtlasCursor;
use sutler_wgpu::TextRenderer;
use wgpu::Features;

use crate::harness::*;

fn write(stage: &Stage, font: &str, text: &str) -> Vec<Pixel> {
    let mut renderer = TextRenderer::new(stage.gpu.engine(), FORMAT);
    // Only a distance field's baseline can fall between pixels.
    let ascent = stage.gpu.get::<Font>(font).map_or(0.0, |font| font.font().metrics().ascent);
    renderer.add(&stage.gpu, font, text, [2.0, 1.0 + ascent.ceil() - ascent], [1.0; 4]);
    stage.draw(|pass| renderer.draw(pass, [SIDE; 2]))
}

/// From the target's curve back to how much of each pixel is covered.
fn coverage(drawn: &[Pixel]) -> Vec<f32> {
    let linear = |value: f32| {
        if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
    };
    drawn.iter().map(|pixel| linear(f32::from(pixel[0]) / 255.0)).collect()
}

#[test]
fn a_scalable_font_draws_its_own_coverage_and_gains_glyphs() {
    let mut stage = Stage::new(Features::empty(), &[]);
    let resident = stage.gpu.load::<Font>("default@40").unwrap();
    for letter in ["R", "é"] {
        let drawn = coverage(&write(&stage, "default@40", letter));
        let font = stage.gpu.get(&resident).unwrap().font();
        let (quad, patch) = (
            font.layout(letter).quads()[0],
            font.changes(&mut AtlasCursor::default()).pop().unwrap(),
        );
        let mut expected = vec![0.0; drawn.len()];
        // The patch has a border of one texel.
        let (left, top, width) =
            (quad.position[0] as usize + 1, quad.position[1] as usize, patch.rect().width as usize);
        for (at, &alpha) in patch.coverage().unwrap().iter().enumerate() {
            expected[(top + at / width) * SIDE as usize + left + at % width] =
                f32::from(alpha) / 255.0;
        }
        assert!(drawn.iter().sum::<f32>() > 100.0);
        assert!(drawn.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.02), "{letter}");
    }
}

#[test]
fn distance_fields_draw_the_same_shape() {
    let mut stage = Stage::new(Features::empty(), &[]);
    let [plain, fields] = ["default@44", "default@44{Msdf;Chars=52}"].map(|font| {
        let _held = stage.gpu.load::<Font>(font).unwrap();
        coverage(&write(&stage, font, "R"))
    });
    let ink: f32 = plain.iter().sum();
    let differing: f32 = plain.iter().zip(&fields).map(|(a, b)| (a - b).abs()).sum();
    assert!(
        (fields.iter().sum::<f32>() - ink).abs() < ink * 0.05 && differing < ink * 0.2,
        "{differing} of {ink}"
    );
}

#[test]
fn a_bmfont_draws_its_page_and_follows_a_save_of_it() {
    let description = "info face=blocks size=8\ncommon lineHeight=8 base=8 scaleW=16 scaleH=8 pages=1\n\
        page id=0 file=page.png\nchar id=65 x=8 y=0 width=8 height=8 xadvance=8 page=0 chnl=15";
    let page = |color| png(16, 8, |x, _| if x < 8 { RED } else { color });
    let mut stage = Stage::new(
        Features::empty(),
        &[("a.fnt", description.as_bytes()), ("page.png", &page(GREEN))],
    );
    for color in [GREEN, BLUE] {
        stage.save("page.png", page(color));
        stage.frames_until(|stage| write(stage, "a.fnt", "AA").contains(&color));
        let is_in_the_text = |x, y| (2..18).contains(&x) && (1..9).contains(&y);
        assert_near(&write(&stage, "a.fnt", "AA"), 0, |x, y| {
            if is_in_the_text(x, y) { color } else { BLACK }
        });
    }
}
