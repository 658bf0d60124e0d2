//! The source formats, and which of them reads a file.

#[cfg(feature = "collada")]
mod collada;
#[cfg(feature = "directx")]
mod directx;
#[cfg(feature = "fbx")]
mod fbx;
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
const FEATURES: [(&str, &str, bool); 7] = [
    ("gltf", "gltf", cfg!(feature = "gltf")),
    ("glb", "gltf", cfg!(feature = "gltf")),
    ("fbx", "fbx", cfg!(feature = "fbx")),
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
        Some("gltf") => return import(gltf::read, path, context),
        #[cfg(feature = "fbx")]
        Some("fbx") => return import(fbx::read, path, context),
        #[cfg(feature = "collada")]
        Some("collada") => return import(collada::read, path, context),
        #[cfg(feature = "obj")]
        Some("obj") => return import(obj::read, path, context),
        #[cfg(feature = "directx")]
        Some("directx") => return import(directx::read, path, context),
        Some(feature) => format!("it needs sutler's `{feature}` feature"),
        None => {
            format!("scenes are read from files that end in .{}", crate::EXTENSIONS.join(", ."))
        }
    };
    Err(Error::unsupported(cause).in_file(path).into())
}

/// Parses the file at `path` with a format's `read`.
#[cfg(feature = "import")]
fn import(
    read: fn(&mut Context<'_>, &mut crate::import::SceneBuilder) -> sutler_core::Result<()>,
    path: Path,
    context: &mut Context<'_>,
) -> LoadResult<Document> {
    use crate::import::{SceneBuilder, text};
    use crate::scene::document::Image;

    sutler_core::lfs::refuse_pointer(&context.read()?)?;
    let mut builder = SceneBuilder::new(context);
    let document = read(context, &mut builder).and_then(|()| builder.finish(context));
    let mut document = document.map_err(|error| error.in_file(&path))?;
    for (index, image) in document.images.iter_mut().enumerate() {
        match image {
            // So that a build also cooks those that no material uses.
            Image::Embedded(_) => {
                context.refer_to::<sutler_image::Bitmap>(format!("{path}#image{index}"))
            }
            // A name's code page is settled here, as a game that reads only cooked scenes has no
            // decoder for it.
            Image::File { reference, referrer } if !reference.is_ascii() => {
                let referrers: Vec<_> = referrer.iter().chain([&path]).collect();
                if let Ok((_, found)) = text::resolve(reference, &referrers, context) {
                    *reference = found;
                }
            }
            Image::File { .. } => {}
        }
    }
    Ok(Document { path, ..document })
}
