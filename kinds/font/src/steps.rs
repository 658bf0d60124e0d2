//! The cook step of fonts, which draws distance fields ahead of their use.
//!
//! A game that reads its folder runs it too, so it needs only the `msdf` feature.

use sutler_core::{CookContext, CookStep, LoadResult, Registry};

use crate::formats::truetype::glyphs::Glyphs;

/// Printable Latin-1, the dashes, quotes and ellipsis, the euro, and Latin ligatures.
pub(crate) const DEFAULT_CHARS: &str = "20-7e,a0-ff,2013-2014,2018-201e,2026,20ac,fb00-fb04";

pub(crate) fn register(registry: &mut Registry) {
    registry.cooked::<Glyphs>().step(DistanceFields);
    // A BMFont can be XML, in any encoding.
    #[cfg(feature = "cook")]
    {
        registry.hints("font").implied_flags = &[("Role", "interface")];
        registry.hints("font").syntax = Some(|file, _| {
            let first = *file.read().ok()?.iter().find(|byte| byte.is_ascii_graphic())?;
            let is_xml = first == b'<' && file.path().folded().ends_with(".fnt");
            is_xml.then(|| sutler_data::hints::xml_syntax(file))
        });
    }
}

struct DistanceFields;

impl CookStep for DistanceFields {
    type Asset = Glyphs;
    type Settings = ();

    const NAME: &'static str = "distance_fields";
    const VERSION: u32 = 1;
    const IS_IN_EVERY_BUILD: bool = true;

    fn run(&self, glyphs: Glyphs, (): &(), context: &mut CookContext<'_>) -> LoadResult<Glyphs> {
        let chars = context.flag("Chars").unwrap_or(DEFAULT_CHARS).to_owned();
        glyphs.prepare(&chars, context.pool())?;
        Ok(glyphs)
    }
}
