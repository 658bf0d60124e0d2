//! Takes meshes out of a file's parse as a load asks for them: at some levels of detail or all, and in
//! its layout.

use sutler_core::{Context, Error, ErrorKind, Levels, Result};

use super::geometry::Replacements;
use super::levels::LoadedLevels;
use super::{Bounds, Geometry, Mesh, Primitive, Scene, VertexLayout};
use crate::cooked::{StoredClips, StoredGeometries};

pub(crate) const LOD_FLAG: &str = "Lod";

/// What a load asks of its meshes.
pub(crate) struct MeshRequest {
    pub(crate) layout: VertexLayout,
    /// The only level of detail that is wanted.
    pub(crate) level: Option<usize>,
    /// The levels that are wanted of a scene which keeps its list of them.
    pub(crate) levels: Option<Levels>,
}

impl MeshRequest {
    pub(crate) fn of(context: &mut Context<'_>) -> Result<Self> {
        let level = context.flag(LOD_FLAG).map(|text| {
            let cause = || format!("{LOD_FLAG} is a whole number from 0, and not \"{text}\"");
            text.parse().map_err(|_| Error::new(ErrorKind::BadDescriptor, cause()))
        });
        Ok(Self { layout: VertexLayout::of(context)?, level: level.transpose()?, levels: None })
    }

    pub(crate) fn of_scene(context: &mut Context<'_>) -> Result<Self> {
        Ok(Self { levels: context.levels()?, ..Self::of(context)? })
    }

    /// Loads the meshes of a scene that was copied from a document with these stored geometries,
    /// and the `clips` too unless the last level is left out.
    /// Returns whether the scene still has any geometry of the document's.
    pub(crate) fn apply(
        &self,
        scene: &mut Scene,
        stored: &StoredGeometries,
        clips: StoredClips,
        context: &mut Context<'_>,
    ) -> Result<bool> {
        let bounds = Vec::from_iter(scene.meshes.iter().map(Mesh::grid_bounds));
        if let Some(level) = self.level {
            for mesh in &mut scene.meshes {
                (mesh.primitives, mesh.lods) = (mesh.level(level).to_vec(), Vec::new());
            }
        }
        let Some(wanted) = &self.levels else {
            return self.load(scene, &bounds, stored, clips, |_| true, context);
        };
        let (levels, has_kept_any) = if stored.are_measured() {
            let measure = |own: &Geometry| stored.measure(own, &self.layout);
            let levels = LoadedLevels::choose(scene, wanted, measure);
            let clips = if levels.has_last() { clips } else { StoredClips::default() };
            let has_kept_any =
                self.load(scene, &bounds, stored, clips, |own| levels.include(own), context)?;
            (levels, has_kept_any)
        } else {
            let has_kept_any = self.load(scene, &bounds, stored, clips, |_| true, context)?;
            (LoadedLevels::choose(scene, wanted, Geometry::size_and_uv_lengths), has_kept_any)
        };
        levels.keep_in(scene);
        Ok(has_kept_any)
    }

    /// Loads some primitives' geometries, each mesh's on the grid of its `bounds`, and the clips.
    fn load(
        &self,
        scene: &mut Scene,
        bounds: &[Bounds],
        stored: &StoredGeometries,
        clips: StoredClips,
        is_wanted: impl Fn(&Primitive) -> bool,
        context: &mut Context<'_>,
    ) -> Result<bool> {
        let wanted =
            scene.meshes.iter().flat_map(Mesh::all_primitives).filter(|own| is_wanted(own));
        let mut bytes = stored.read(wanted.map(|primitive| &primitive.geometry), clips, context)?;
        let mut loaded = Replacements::with_capacity(scene.meshes.len());
        let mut size = 0;
        for (mesh, &bounds) in scene.meshes.iter_mut().zip(bounds) {
            for primitive in mesh.all_primitives_mut().filter(|own| is_wanted(own)) {
                loaded.replace(&mut primitive.geometry, (), |old| {
                    let new = bytes.load(old, &self.layout, bounds, context.pool())?;
                    // Compressed, a few bytes can stand for many large meshes.
                    size += sutler_core::Kind::memory_size(&new) as u64;
                    context.pool().check(size).map(|_| new)
                })?;
            }
        }
        // Only now can the joints of a cooked mesh be checked.
        if !stored.is_empty() {
            scene.check_skins()?;
        }
        bytes.add_clips_to(scene, context.pool())?;
        Ok(loaded.has_kept_any())
    }
}
