//! The source formats, and which of them reads a file.

#[cfg(feature = "collada")]
mod collada;
#[cfg(feature = "directx")]
mod directx;
#[cfg(feature = "gltf")]
mod gltf;
#[cfg(feature = "model-xml")]
pub(crate) mod model;
#[cfg(feature = "obj")]
mod obj;

use sutler_core::vfs::Path;
use sutler_core::{Context, Error, LoadResult, Registry};

use crate::scene::document::Document;

/// Each extension, with the feature that reads it and whether that is on.
const FEATURES: [(&str, &str, bool); 6] = [
    ("gltf", "gltf", cfg!(feature = "gltf")),
    ("glb", "gltf", cfg!(feature = "gltf")),
    ("dae", "collada", cfg!(feature = "collada")),
    ("obj", "obj", cfg!(feature = "obj")),
    ("x", "directx", cfg!(feature = "directx")),
    ("model.xml", "model-xml", cfg!(feature = "model-xml")),
];

pub(crate) fn declare_missing(registry: &mut Registry) {
    for (extension, feature, _) in FEATURES.into_iter().filter(|&(.., is_on)| !is_on) {
        registry.declare_format("scene", &[extension], feature);
    }
}

/// The feature that reads a file, by its name.
pub(crate) fn feature_of(path: &Path) -> Option<&'static str> {
    let has = |end| path.folded().strip_suffix(end).is_some_and(|stem| stem.ends_with('.'));
    FEATURES.into_iter().find_map(|(extension, feature, _)| has(extension).then_some(feature))
}

/// Parses an exported file.
pub(crate) fn read(context: &mut Context<'_>) -> LoadResult<Document> {
    let path = context.locate(context.body())?;
    let cause = match feature_of(&path) {
        #[cfg(feature = "gltf")]
        Some("gltf") => return crate::import::run(gltf::read, path, context),
        #[cfg(feature = "collada")]
        Some("collada") => return crate::import::run(collada::read, path, context),
        #[cfg(feature = "obj")]
        Some("obj") => return crate::import::run(obj::read, path, context),
        #[cfg(feature = "directx")]
        Some("directx") => return crate::import::run(directx::read, path, context),
        Some(feature) => format!("it needs sutler's `{feature}` feature"),
        None => {
            format!("scenes are read from files that end in .{}", crate::EXTENSIONS.join(", ."))
        }
    };
    Err(Error::unsupported(cause).in_file(path).into())
}
