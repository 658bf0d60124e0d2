//! Loads a [`Geometry`] from a scene's file.

use sutler_core::{Context, Error, ErrorKind, Key, Kind, LoadResult, Result};

use super::{Geometry, merge};
use crate::scene::document::Document;
use crate::scene::meshes::MeshLoader;
use crate::scene::parts::{Parts, Piece};
use crate::scene::{Scene, VertexLayout, layout};

impl Kind for Geometry {
    const NAME: &'static str = "geometry";
    const EXTENSIONS: &'static [&'static str] = Scene::EXTENSIONS;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let (file, part) = context.split('#');
        let path = context.locate(file)?;
        let key = Document::key(&path, context.flag("Path"));
        let geometry = if crate::formats::feature_of(&path) == Some("model-xml") {
            let key = Key::<Scene>::from(key.as_str()).with_flag(layout::FLAG, "floats");
            let scene = context.consume(key)?;
            take(&Document::of(Scene::clone(&scene)), part, context)
        } else {
            take(&*context.consume(key)?, part, context)
        };
        Ok(geometry.map_err(|error| error.in_file(path))?)
    }

    fn memory_size(&self) -> usize {
        self.size()
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        crate::preview::describe_geometry(self, facts);
    }

    #[cfg(feature = "inspect")]
    fn preview(&self) -> Option<sutler_core::Picture> {
        crate::preview::render::geometry(self)
    }
}

/// A part of the document, or all that it draws.
fn take(document: &Document, part: Option<&str>, context: &mut Context<'_>) -> Result<Geometry> {
    let mut loader = MeshLoader::new(Some(document), context)?;
    // The game draws it with a material of its own, which may have a normal map.
    let layout = std::mem::take(&mut loader.layout).with_tangents();
    let (level, primitive) = (*loader.level.get_or_insert(0), context.flag("Primitive"));
    // Pieces are moved and joined as floats, and so is their texture's direction.
    if layout.has_tangents() {
        loader.layout = VertexLayout::default().with_tangents();
    }
    let pool = context.pool();
    let Some(part) = part.or(primitive.map(|_| "mesh0")) else {
        let mut scene = document.subscene(None)?;
        loader.load_scene(&mut scene, context)?;
        return merge::whole(&scene, pool)?.with_layout(&layout, pool);
    };
    let mut pieces = pieces(&document.scene, document.parts(), (part, primitive), level)?;
    if let [only] = &pieces[..]
        && only.is_unmoved()
    {
        let geometry = &only.primitive.geometry;
        return loader.load(geometry, &layout, geometry.bounds(), context);
    }
    let mut size = 0;
    for Piece { primitive, .. } in &mut pieces {
        let geometry = &primitive.geometry;
        primitive.geometry = loader.load(geometry, &loader.layout, geometry.bounds(), context)?;
        size += primitive.geometry.memory_size() as u64;
        pool.check(size)?;
    }
    merge::join(pieces, &document.scene, pool)?.with_layout(&layout, pool)
}

/// A mesh's primitives, or the one of them that has this number.
fn pieces(
    scene: &Scene,
    parts: &Parts,
    (part, primitive): (&str, Option<&str>),
    level: usize,
) -> Result<Vec<Piece>> {
    let pieces = parts.find(scene, part, level)?;
    let Some(number) = primitive else { return Ok(pieces) };
    let found = number.parse().ok().and_then(|number: usize| pieces.get(number));
    let cause = format!("the mesh has no primitive \"{number}\": it has {}, from 0", pieces.len());
    Ok(vec![found.ok_or(Error::new(ErrorKind::BadDescriptor, cause))?.clone()])
}
