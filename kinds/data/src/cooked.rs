//! A cooked shader: its source with the includes resolved and one set of defines.

use sutler_core::wire::{self, malformed, wire_enums, wire_structs};
use sutler_core::{Buffer, Context, Cook, Cooking, LoadResult, Result};

use crate::formats::preprocessor::Assembled;
use crate::shader::{Shader, ShaderLanguage, ShaderStage};

struct Cooked {
    language: ShaderLanguage,
    stage: Option<ShaderStage>,
    source: String,
    files: Vec<String>,
    origins: Vec<Option<(u32, u32)>>,
}

wire_structs! { Cooked { language, stage, source, files, origins } }
wire_enums! {
    ShaderLanguage { Wgsl, Glsl, Hlsl, SpirV }
    ShaderStage { Vertex, TessellationControl, TessellationEvaluation, Geometry, Fragment, Compute }
}

impl Cook for Shader {
    fn cook(&self, _: &mut Cooking) -> LoadResult<Option<Vec<u8>>> {
        let Assembled { source, files, origins } = self.text.clone();
        let Some(own) = files.first().filter(|_| files.len() > 1) else { return Ok(None) };
        let files = files.iter().map(|file| wire::relative(file, own)).collect();
        let Self { language, stage, .. } = *self;
        Ok(Some(wire::encode(&Cooked { language, stage, source, files, origins })))
    }

    fn from_cooked(context: &mut Context<'_>, bytes: Buffer, _: u32) -> LoadResult<Self> {
        let Cooked { language, stage, source, files, origins } =
            wire::decode(&bytes, context.pool())?;
        if files.is_empty()
            || origins.iter().flatten().any(|&(file, _)| file as usize >= files.len())
        {
            return Err(malformed().into());
        }
        let files =
            files.iter().map(|file| wire::absolute(file, context)).collect::<Result<_>>()?;
        Ok(Self { language, stage, text: Assembled { source, files, origins }, words: Vec::new() })
    }
}
