//! Loads a [`Geometry`] from a scene's file.

use sutler_core::{Context, Key, Kind, LoadResult, Result};

use super::{Geometry, merge};
use crate::cooked::StoredClips;
use crate::scene::document::Document;
use crate::scene::meshes::MeshRequest;
use crate::scene::parts::Piece;
use crate::scene::{Primitive, Scene, VertexLayout, layout};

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
    let MeshRequest { layout, level, .. } = MeshRequest::of(context)?;
    // The game draws it with a material of its own, which may have a normal map.
    let (layout, level) = (layout.with_tangents(), level.unwrap_or(0));
    // Pieces are moved and joined as floats.
    let floats = match layout.has_tangents() {
        true => VertexLayout::default().with_tangents(),
        false => VertexLayout::default(),
    };
    let (primitive, pool) = (context.flag("Primitive"), context.pool());
    let Some(part) = part.or(primitive.map(|_| "mesh0")) else {
        let mut scene = document.subscene(None);
        let request = MeshRequest { layout: floats, level: Some(level), levels: None };
        request.apply(&mut scene, &document.stored, StoredClips::default(), context)?;
        return merge::whole(&scene, pool)?.with_layout(&layout, pool);
    };
    let part = document.parts().find(&document.scene, part, level)?;
    // The primitives of a mesh share the grid of its box, so that no cracks open between them.
    let (mut pieces, of_mesh) = match primitive {
        Some(number) => part.primitive(number).map(|(pieces, bounds)| (pieces, Some(bounds)))?,
        None => (part.pieces, None),
    };
    let wanted = pieces.iter().map(|own| &own.primitive.geometry);
    let mut bytes = document.stored.read(wanted, StoredClips::default(), context)?;
    if let [only] = &pieces[..]
        && only.is_unmoved()
    {
        let geometry = &only.primitive.geometry;
        return bytes.load(geometry, &layout, of_mesh.unwrap_or(geometry.bounds()), pool);
    }
    let mut size = 0;
    for Piece { primitive: Primitive { geometry, .. }, .. } in &mut pieces {
        *geometry = bytes.load(geometry, &floats, geometry.bounds(), pool)?;
        size += geometry.memory_size() as u64;
        pool.check(size)?;
    }
    let joined = merge::join(pieces, &document.scene, pool)?;
    joined.with_layout_within(&layout, of_mesh.unwrap_or(joined.bounds()), pool)
}
