//! Turns a run of text into glyphs and their positions, by a font's own tables.

use std::sync::{Arc, Mutex};

use harfrust::{Buffer, Feature, Script, ShapeOptions, ShapePlan, ShaperFont, Tag};
use sutler_core::vfs::parallel::lock;

use crate::font::source::PositionedGlyph;

type ScriptPlan = (Option<Script>, Arc<ShapePlan>);

#[derive(Clone)]
pub(crate) struct Shaper {
    pub(crate) font: skrifa::Font,
    /// Pixels to a font unit.
    scale: f32,
    /// A plan takes longer to make than a line does to shape.
    plans: Arc<Mutex<Vec<ScriptPlan>>>,
}

impl Shaper {
    pub(crate) fn new(font: skrifa::Font, size: f32) -> Self {
        Self { scale: size / f32::from(font.units_per_em()), font, plans: Arc::default() }
    }

    /// Positions the glyphs of text that has no line breaks or tabs, and returns its advance.
    pub(crate) fn shape(&self, text: &str, emit: &mut dyn FnMut(PositionedGlyph)) -> f32 {
        let font = ShaperFont::new(&self.font);
        let mut buffer = Buffer::new();
        let (mut start, mut pen) = (0, 0i64);
        while start < text.len() {
            let end = start + script_len(&text[start..]);
            buffer.clear();
            buffer.push_str(&text[start..end]);
            buffer.guess_segment_properties();
            let plan = self.plan(&buffer);
            if harfrust::shape(&font, &mut buffer, ShapeOptions::new().plan(Some(&plan))).is_ok() {
                for (info, at) in buffer.glyph_infos().iter().zip(buffer.glyph_positions()) {
                    let units = [(pen + i64::from(at.x_offset)) as f32, -(at.y_offset as f32)];
                    let origin = units.map(|units| units * self.scale);
                    let index = start + info.cluster as usize;
                    emit(PositionedGlyph { glyph: info.glyph_id, origin, index });
                    pen += i64::from(at.x_advance);
                }
            }
            start = end;
        }
        pen as f32 * self.scale
    }

    pub(crate) fn kerning(&self, left: char, right: char) -> f32 {
        let font = ShaperFont::new(&self.font);
        let advance = |kern| {
            let features = [(b"kern", kern), (b"liga", 0), (b"clig", 0), (b"calt", 0)]
                .map(|(tag, value)| Feature::new(Tag::new(tag), value, ..));
            let mut buffer = Buffer::new();
            buffer.push_codepoints(&[left.into(), right.into()]);
            buffer.guess_segment_properties();
            harfrust::shape(&font, &mut buffer, ShapeOptions::new().features(&features)).ok()?;
            Some(buffer.glyph_positions().iter().map(|at| at.x_advance as f32).sum::<f32>())
        };
        advance(1).zip(advance(0)).map_or(0.0, |(with, without)| (with - without) * self.scale)
    }

    fn plan(&self, buffer: &Buffer) -> Arc<ShapePlan> {
        let script = buffer.script();
        let mut plans = lock(&self.plans);
        if let Some((_, plan)) = plans.iter().find(|(other, _)| *other == script) {
            return plan.clone();
        }
        let plan = Arc::new(ShapePlan::new(&self.font, buffer.direction(), script, None, &[]));
        plans.push((script, plan.clone()));
        plan
    }
}

/// How many bytes at the start are in one script. Spaces, digits and marks go with any.
fn script_len(text: &str) -> usize {
    let mut scripts = text
        .char_indices()
        .map(|(at, character)| (at, harfrust::unicode::script(character.into())))
        .filter(|(_, script)| {
            ![Script::COMMON, Script::INHERITED, Script::UNKNOWN].contains(script)
        });
    let first = scripts.next().map(|(_, script)| script);
    scripts.find(|&(_, script)| Some(script) != first).map_or(text.len(), |(at, _)| at)
}
