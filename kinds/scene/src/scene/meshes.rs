//! Takes meshes out of a [`Document`] as a load asks for them: at one level of detail or all, and in
//! its layout.

use std::collections::hash_map::Entry;

use sutler_core::{Context, Error, ErrorKind, Result};

use super::document::Document;
use super::{Bounds, Geometry, Mesh, Scene, VertexLayout};

pub(crate) const LOD_FLAG: &str = "Lod";

pub(crate) struct MeshLoader<'a> {
    /// None if the meshes are of no file, and so none of them is stored.
    document: Option<&'a Document>,
    pub(crate) layout: VertexLayout,
    /// The only level of detail that is wanted.
    pub(crate) level: Option<usize>,
}

impl<'a> MeshLoader<'a> {
    pub(crate) fn new(document: Option<&'a Document>, context: &mut Context<'_>) -> Result<Self> {
        let level = context.flag(LOD_FLAG).map(|text| {
            let cause = || format!("{LOD_FLAG} is a whole number from 0, and not \"{text}\"");
            text.parse().map_err(|_| Error::new(ErrorKind::BadDescriptor, cause()))
        });
        Ok(Self { document, layout: VertexLayout::of(context)?, level: level.transpose()? })
    }

    /// Loads the meshes of a scene that was copied from the document.
    pub(crate) fn load_scene(&self, scene: &mut Scene, context: &mut Context<'_>) -> Result<()> {
        // It keeps each old geometry, so that no other can come to have its address.
        let mut loaded = foldhash::HashMap::<_, [Geometry; 2]>::default();
        for mesh in &mut scene.meshes {
            if let Some(level) = self.level {
                (mesh.primitives, mesh.lods) = (mesh.level(level).to_vec(), Vec::new());
            }
            let bounds = mesh.all_primitives().map(|own| own.geometry.bounds());
            let bounds = bounds.reduce(Bounds::union).unwrap_or_default();
            for primitive in Mesh::all_primitives_mut(mesh) {
                let old = &primitive.geometry;
                let [_, new] = match loaded.entry(old.address()) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => {
                        entry.insert([old.clone(), self.load(old, &self.layout, bounds, context)?])
                    }
                };
                primitive.geometry = new.clone();
            }
        }
        // Only now can the joints of a cooked mesh be checked.
        if self.document.is_some_and(|document| !document.stored.is_empty()) {
            scene.check_skins()?;
        }
        Ok(())
    }

    /// One of the document's geometries, in a layout and on the grid of `bounds`.
    pub(crate) fn load(
        &self,
        geometry: &Geometry,
        layout: &VertexLayout,
        bounds: Bounds,
        context: &mut Context<'_>,
    ) -> Result<Geometry> {
        let stored = self.document.map(|document| document.stored.load(geometry, layout, context));
        let stored = stored.transpose()?.flatten();
        stored.as_ref().unwrap_or(geometry).with_layout_within(layout, bounds, context.pool())
    }
}
