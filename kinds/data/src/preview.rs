//! The facts of shaders and of structured data.

#[cfg(feature = "shader")]
pub(crate) fn describe_shader(shader: &crate::Shader, facts: &mut sutler_core::Facts) {
    use crate::shader::{STAGES, ShaderLanguage};

    let language = match shader.language {
        ShaderLanguage::Wgsl => "wgsl",
        ShaderLanguage::Glsl => "glsl",
        ShaderLanguage::Hlsl => "hlsl",
        ShaderLanguage::SpirV => "spirv",
    };
    facts.add("language", language);
    if let Some((_, names)) = STAGES.iter().find(|(stage, _)| Some(*stage) == shader.stage) {
        facts.add("stage", names[0]);
    }
    let Some(source) = shader.source() else { return facts.add("words", shader.words.len()) };
    facts.add("lines", source.lines().count());
    let includes = shader.text.files[1..].iter().map(|file| file.as_str());
    facts.add("includes", includes.collect::<Vec<_>>());
}

#[cfg(feature = "data")]
pub(crate) fn describe_data<T: 'static>(value: &T, facts: &mut sutler_core::Facts) {
    use serde_json::Value;
    match (value as &dyn std::any::Any).downcast_ref() {
        Some(Value::Object(fields)) => {
            facts.add("fields", fields.keys().cloned().collect::<Vec<_>>())
        }
        Some(Value::Array(items)) => facts.add("items", items.len()),
        Some(other) => facts.add("value", other.to_string()),
        None => facts.add("type", std::any::type_name::<T>()),
    }
}
