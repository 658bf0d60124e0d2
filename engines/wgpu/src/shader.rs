//! Shader modules, whose errors name the file that the line came from.

use std::sync::Arc;

use sutler::{Error, ErrorKind, LoadResult, Shader, ShaderLanguage, Upload, Uploading};

use crate::{Wgpu, poll_once};

impl Upload<Shader> for Wgpu {
    type Object = wgpu::ShaderModule;

    fn create(
        &mut self,
        shader: &Arc<Shader>,
        _: &Uploading<'_>,
    ) -> LoadResult<wgpu::ShaderModule> {
        let descriptor = wgpu::ShaderModuleDescriptor { label: None, source: source(shader)? };
        let mut first = None;
        let module = self.checked(|| {
            let module = self.device.create_shader_module(descriptor);
            let mut messages =
                poll_once(module.get_compilation_info()).into_iter().flat_map(|info| info.messages);
            first = messages
                .find(|message| message.message_type == wgpu::CompilationMessageType::Error);
            module
        });
        module.map_err(|error| {
            // The error itself says only that there is a message.
            let Some(wgpu::CompilationMessage { message, location, .. }) = first else {
                return error;
            };
            match location.and_then(|at| shader.origin(at.line_number)) {
                Some((file, line)) => {
                    Error::new(ErrorKind::Invalid, format!("line {line}: {}", message.trim()))
                        .in_file(file)
                        .into()
                }
                None => message.trim().into(),
            }
        })
    }

    /// wgpu does not report a module's size.
    fn size(&self, _: &wgpu::ShaderModule) -> u64 {
        0
    }
}

fn source(shader: &Shader) -> Result<wgpu::ShaderSource<'_>, Error> {
    let text = shader.source().unwrap_or_default().into();
    let unsupported = |cause| Error::new(ErrorKind::Unsupported, cause);
    match shader.language() {
        ShaderLanguage::Wgsl => Ok(wgpu::ShaderSource::Wgsl(text)),
        #[cfg(feature = "glsl")]
        ShaderLanguage::Glsl => {
            let stage = match shader.stage() {
                Some(sutler::ShaderStage::Vertex) => wgpu::naga::ShaderStage::Vertex,
                Some(sutler::ShaderStage::Fragment) => wgpu::naga::ShaderStage::Fragment,
                Some(sutler::ShaderStage::Compute) => wgpu::naga::ShaderStage::Compute,
                _ => {
                    return Err(unsupported(
                        "wgpu needs GLSL to be a vertex, fragment or compute stage",
                    ));
                }
            };
            Ok(wgpu::ShaderSource::Glsl { shader: text, stage, defines: &[] })
        }
        #[cfg(feature = "spirv")]
        ShaderLanguage::SpirV => {
            Ok(wgpu::ShaderSource::SpirV(shader.spirv().unwrap_or_default().into()))
        }
        _ => Err(unsupported(
            "wgpu takes WGSL and, with sutler-wgpu's features glsl and spirv, those",
        )),
    }
}
