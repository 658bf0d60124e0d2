//! Loads a [`Scene`] from its file.

use sutler_core::vfs::Path;
use sutler_core::{Context, LoadResult};

use super::document::Document;
use super::meshes::MeshRequest;
use super::{Scene, posing, textures};

pub(super) fn scene(context: &mut Context<'_>) -> LoadResult<Scene> {
    let (file, part) = context.split('#');
    let path = context.locate(file)?;
    let request = MeshRequest::of_scene(context)?;
    let mut scene = unposed(&path, part, &request, context)?;
    posing::by_flags(&mut scene, context).map_err(|error| error.in_file(&path))?;
    Ok(scene)
}

fn unposed(
    path: &Path,
    part: Option<&str>,
    request: &MeshRequest,
    context: &mut Context<'_>,
) -> LoadResult<Scene> {
    #[cfg(feature = "model-xml")]
    if crate::formats::feature_of(path) == Some("model-xml") {
        let mut scene = crate::formats::model::load(context, path, part)?;
        request.apply(&mut scene, &Default::default(), Default::default(), context)?;
        return Ok(scene);
    }
    let in_file = |error: sutler_core::Error| error.in_file(path);
    let key = Document::key(path, context.flag("Path"));
    let document = context.consume(&key)?;
    let (mut scene, root) = document.part(part).map_err(in_file)?;
    let is_trimmed = root.is_some() || part.is_some() && request.levels.is_some();
    if is_trimmed {
        scene.empty_unused_meshes();
    }
    let are_materials_used = is_trimmed.then(|| scene.used_materials());
    let has_its_geometry = request
        .apply(&mut scene, &document.stored, document.stored_clips, context)
        .map_err(in_file)?;
    // To share the parse is to keep it, which for other meshes would be a second copy.
    if has_its_geometry && !is_trimmed && request.levels.is_none() {
        context.share(&key)?;
    }
    if scene.has_last_level() {
        let found =
            textures::find(&mut scene, &document, are_materials_used.as_deref(), path, context);
        textures::hold(&mut scene, &document, &found, context)?;
    } else {
        scene.clips.clear();
    }
    if let Some(root) = root {
        scene.reduce_to(root);
    }
    Ok(scene)
}
