//! A mesh's levels of detail, and which of them suits a size on screen.

use std::sync::Arc;

use super::{Bounds, Mesh, Primitive};

/// A coarser form of a [`Mesh`], with vertices of its own. It has the mesh's space, joints and morphs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Lod {
    /// How far it is from the full mesh at rest, in metres of the mesh's own space: a node's scale
    /// applies to it as to the positions. It is never less than the level before has.
    pub error: f32,
    /// A draw call each. There are none where an artist's level leaves the mesh out.
    pub primitives: Vec<Primitive>,
    /// The folded names of the meshes and nodes that an artist made it of, each with the start and
    /// the end of its primitives here.
    pub(crate) sources: Vec<(Arc<str>, [usize; 2])>,
}

impl Lod {
    /// For a loader or a build step that makes levels of its own.
    pub fn new(primitives: Vec<Primitive>, error: f32) -> Self {
        Self { error, primitives, sources: Vec::new() }
    }
}

impl Mesh {
    /// The primitives of a level of detail. Level 0 is the full mesh, and a level past the last
    /// gives the last.
    pub fn level(&self, level: usize) -> &[Primitive] {
        match level.min(self.lods.len()) {
            0 => &self.primitives,
            level => &self.lods[level - 1].primitives,
        }
    }

    /// The box around the full mesh, in its own space.
    pub fn bounds(&self) -> Bounds {
        self.drawn_bounds().unwrap_or_default()
    }

    /// The same, unless it has no primitives.
    pub(crate) fn drawn_bounds(&self) -> Option<Bounds> {
        let boxes = self.primitives.iter().map(|primitive| primitive.geometry.bounds());
        self.full_bounds.or_else(|| boxes.reduce(Bounds::union))
    }

    /// The primitives of every level, each with its level.
    pub(crate) fn primitives_by_level(&self) -> impl Iterator<Item = (usize, &Primitive)> {
        (0..=self.lods.len())
            .flat_map(|level| self.level(level).iter().map(move |own| (level, own)))
    }

    /// The box around every level. Positions are quantized on its grid, so that a primitive is the
    /// same whether or not it is loaded alone.
    pub(crate) fn grid_bounds(&self) -> Bounds {
        let boxes = self.all_primitives().map(|primitive| primitive.geometry.bounds());
        boxes.reduce(Bounds::union).unwrap_or_default()
    }

    /// The coarsest [level](Self::level) whose error is at most `error`, in the mesh's own space.
    pub fn level_for_error(&self, error: f32) -> usize {
        self.lods.iter().take_while(|lod| lod.error <= error).count()
    }

    /// The coarsest [level](Self::level) that is within `error_pixels` of the full mesh, when the
    /// [diagonal](Bounds::diagonal) of its [bounds](Self::bounds) is `pixels` long on the screen.
    ///
    /// ```
    /// # use sutler::scene::{Camera, Mesh};
    /// # let (mesh, camera) = (Mesh::default(), Camera::default());
    /// # let (node_scale, distance, window_height) = (1.0, 20.0, 1080.0);
    /// let size = mesh.bounds().diagonal() * node_scale;
    /// let pixels = camera.projection.size_on_screen(size, distance, window_height);
    /// let primitives = mesh.level(mesh.level_for_size(pixels, 1.0));
    /// ```
    pub fn level_for_size(&self, pixels: f32, error_pixels: f32) -> usize {
        self.level_for_error(self.bounds().diagonal() * error_pixels / pixels.max(0.0))
    }
}

#[cfg(any(feature = "cook", feature = "inspect"))]
impl super::Scene {
    /// For each level from 0, the triangles that it draws and their largest error in its metres.
    /// There are none if no mesh that it draws has levels.
    pub(crate) fn lod_totals(&self) -> Option<(Vec<u64>, Vec<f32>)> {
        // How often each mesh is drawn, and at what largest scale.
        let mut uses = vec![(0u64, 0f32); self.meshes.len()];
        for (node, matrix) in self.shown_nodes() {
            let Some((count, scale)) = node.mesh.map(|mesh| &mut uses[mesh]) else { continue };
            (*count, *scale) = (*count + 1, scale.max(super::node::largest_scale(&matrix)));
        }
        let drawn = || self.meshes.iter().zip(&uses).filter(|(_, (count, _))| *count > 0);
        let last = drawn().map(|(mesh, _)| mesh.lods.len()).max().filter(|&last| last > 0)?;
        let total = |level: usize| {
            let (mut triangles, mut error) = (0u64, 0f32);
            for (mesh, &(count, scale)) in drawn() {
                let own = mesh.level(level).iter().map(|own| own.geometry.triangle_count() as u64);
                triangles = triangles.saturating_add(count.saturating_mul(own.sum()));
                let lod = mesh.lods[..level.min(mesh.lods.len())].last();
                error = error.max(lod.map_or(0.0, |lod| lod.error * scale));
            }
            (triangles, error)
        };
        Some((0..=last).map(total).unzip())
    }
}
