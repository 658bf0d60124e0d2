//! Has naga check a shader, and says where in the shader's own files an error is.

use std::error::Error as _;

use naga::SourceLocation;
use naga::front::{glsl, wgsl};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use sutler_core::{Error, Result};

use super::{Shader, ShaderLanguage, ShaderStage};
use crate::formats::preprocessor::comments::directive;

pub(crate) fn validate(shader: &Shader) -> Result<()> {
    let source = &*shader.text.source;
    let origin = |at: SourceLocation| shader.origin(at.line_number);
    let error_at = |at: Option<SourceLocation>, cause: String| match at.and_then(origin) {
        Some((file, line)) => Error::invalid(format!("line {line}: {cause}")).in_file(file),
        None => Error::invalid(cause).in_file(&shader.text.files[0]),
    };
    let module = match (shader.language, glsl_stage(shader)) {
        (ShaderLanguage::Wgsl, _) => wgsl::parse_str(source)
            .map_err(|error| error_at(error.location(source), error.message().into()))?,
        (ShaderLanguage::Glsl, Some(stage)) => {
            match glsl::Frontend::default().parse(&stage.into(), source) {
                Ok(module) => module,
                Err(all) => {
                    let first =
                        all.errors.first().ok_or_else(|| error_at(None, all.to_string()))?;
                    // naga cannot judge some valid GLSL, such as a `sampler2D`.
                    if matches!(first.kind, glsl::ErrorKind::NotImplemented(_)) {
                        return Ok(());
                    }
                    return Err(error_at(first.location(source), first.kind.to_string()));
                }
            }
        }
        _ => return Ok(()),
    };
    // What the device can do is for the engine to check.
    let checked = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
    checked.map(drop).map_err(|error| {
        let causes = std::iter::successors(error.as_inner().source(), |&cause| cause.source());
        let cause =
            causes.fold(error.as_inner().to_string(), |all, cause| format!("{all}: {cause}"));
        // The spans go from the function inwards.
        error_at(error.spans().last().map(|(span, _)| span.location(source)), cause)
    })
}

/// The stage of a GLSL shader that naga can read.
fn glsl_stage(shader: &Shader) -> Option<naga::ShaderStage> {
    let (_, version) =
        shader.text.source.lines().filter_map(directive).find(|(name, _)| *name == "version")?;
    ["440", "450", "460"].iter().find(|known| version.starts_with(**known))?;
    match shader.stage? {
        ShaderStage::Vertex => Some(naga::ShaderStage::Vertex),
        ShaderStage::Fragment => Some(naga::ShaderStage::Fragment),
        ShaderStage::Compute => Some(naga::ShaderStage::Compute),
        _ => None,
    }
}
