//! Bytes, text, XML, structured data and shaders.
//!
//! A game uses these through the `sutler` crate.

#[cfg(feature = "xml")]
pub mod attributes;
mod bytes;
#[cfg(feature = "shader")]
mod cooked;
#[cfg(feature = "data")]
mod data;
mod formats;
#[cfg(feature = "cook")]
pub mod hints;
#[cfg(feature = "inspect")]
mod preview;
pub mod settings;
#[cfg(feature = "shader")]
mod shader;
#[cfg(feature = "text")]
pub mod text;
#[cfg(feature = "xml")]
mod xml;

pub use bytes::Bytes;
#[cfg(feature = "data")]
pub use data::Data;
#[cfg(feature = "json")]
pub use formats::json;
#[cfg(feature = "xml")]
pub use formats::xml::declared_code_page;
#[cfg(feature = "shader")]
pub use shader::{Shader, ShaderLanguage, ShaderStage};
use sutler_core::{Registry, register_kind};
#[cfg(feature = "text")]
pub use text::Text;
#[cfg(feature = "xml")]
pub use xml::{Element, Xml};

const SHADER_EXTENSIONS: &[&str] =
    &["wgsl", "glsl", "vert", "tesc", "tese", "geom", "frag", "comp", "hlsl", "spv"];

/// Adds this crate's kinds. Where two read one extension, the later is its default.
pub fn register(registry: &mut Registry) {
    registry.settings::<settings::XmlLimits>();
    registry.settings::<settings::InstanceLimits>();
    registry.settings::<settings::ShaderLimits>();
    registry.kind::<Bytes>();
    register_kind!(registry, Text, "text", &["txt"], feature = "text");
    register_kind!(registry, Xml, "xml", &["xml"], feature = "xml");
    register_kind!(registry, Data, "data", &["json", "ron", "toml"], feature = "data");
    #[cfg(not(feature = "json"))]
    registry.declare_format("data", &["json"], "json");
    #[cfg(not(feature = "ron"))]
    registry.declare_format("data", &["ron"], "ron");
    #[cfg(not(feature = "toml"))]
    registry.declare_format("data", &["toml"], "toml");
    register_kind!(registry, Shader, "shader", SHADER_EXTENSIONS, feature = "shader");
    #[cfg(feature = "shader")]
    registry.cooked::<Shader>();
    let bytes = registry.hints("bytes");
    (bytes.is_raw, bytes.rust_type) = (true, Some("::sutler::Bytes"));
    for kind in ["bytes", "text", "xml", "data"] {
        registry.hints(kind).may_be_secret = true;
    }
    registry.hints("data").double_extensions = &["data.json"];
    #[cfg(feature = "cook")]
    hints::register(registry);
}
