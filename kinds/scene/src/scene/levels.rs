//! A scene with only some of its levels of detail.
//!
//! Such a scene has every mesh, level, error and box of the whole. Levels that are finer than its
//! first repeat that one, and a geometry that belongs to a level past its last has no vertices.

mod division;

use std::borrow::Cow;
use std::convert::Infallible;
use std::ops::Range;
use std::sync::Arc;

use sutler_core::{LevelTable, Levels, Streamable};

use super::geometry::Replacements;
use super::{Geometry, GeometrySize, Mesh, Primitive, Scene};
use division::Division;

/// The levels that a scene has, out of those of the whole.
#[derive(Clone, Debug)]
pub(crate) struct LoadedLevels {
    division: Arc<Division>,
    range: Range<u32>,
}

/// What tells a geometry from the others of its scene. See [`Scene::geometry_id`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GeometryId(Identity);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Identity {
    Number(usize),
    Address(usize),
}

impl LoadedLevels {
    /// Divides a scene that has all its levels, and gives each primitive its geometry's number.
    /// `measure` is as [`Division::new`] takes it.
    pub(crate) fn choose(
        scene: &mut Scene,
        wanted: &Levels,
        measure: impl Fn(&Geometry) -> (GeometrySize, [f32; 2]),
    ) -> Self {
        let (division, numbers) = Division::new(scene, measure);
        for primitive in scene.meshes.iter_mut().flat_map(Mesh::all_primitives_mut) {
            primitive.number = Some(numbers[&primitive.geometry.address()]);
        }
        let count = division.levels().len() as u32;
        Self { range: wanted.among(count, count - 1), division: Arc::new(division) }
    }

    /// Whether a primitive's geometry belongs to one of these levels.
    pub(crate) fn include(&self, primitive: &Primitive) -> bool {
        primitive.number.is_some_and(|own| self.range.contains(&self.division.level_of(own)))
    }

    pub(crate) fn has_last(&self) -> bool {
        self.range.end as usize == self.division.levels().len()
    }

    /// Takes all other levels out of the scene that they were chosen from.
    pub(crate) fn keep_in(self, scene: &mut Scene) {
        for mesh in &mut scene.meshes {
            mesh.start_at(self.range.start as usize);
        }
        scene.remove_vertices(|primitive| !self.include(primitive));
        scene.levels = Some(self);
    }

    pub(crate) fn retain_materials(&mut self, is_kept: &[bool]) {
        Arc::make_mut(&mut self.division).retain_materials(is_kept);
    }

    pub(crate) fn memory_size(&self) -> usize {
        self.division.memory_size()
    }
}

/// Level N of a scene is [level](Mesh::level) N of each mesh. A geometry belongs to the coarsest
/// level that draws it, so each mesh's last level is in the scene's last, which is its coarse one.
/// A size on screen is that of the diagonal of the scene's [bounds](Scene::bounds).
impl Streamable for Scene {
    fn level_table(&self) -> LevelTable {
        let levels = self.division().levels().to_vec();
        let all = 0..levels.len() as u32;
        LevelTable::new(levels, self.levels.as_ref().map_or(all, |own| own.range.clone()))
    }
}

/// For an engine that [streams](sutler_core::UploadLevels) scenes. It keeps an *outline* of the
/// levels that it has, and its own copy of each of their geometries by that one's id.
impl Scene {
    /// The id of a primitive's geometry. It is the same in every load of the scene's
    /// [levels](Levels), and in their outlines.
    pub fn geometry_id(&self, primitive: &Primitive) -> GeometryId {
        GeometryId(match primitive.number.filter(|_| self.levels.is_some()) {
            Some(number) => Identity::Number(number),
            None => Identity::Address(primitive.geometry.address()),
        })
    }

    /// The sum of `bytes` over the geometries of a level and of all coarser ones, loaded or not.
    pub fn bytes_from(&self, first: u32, bytes: impl Fn(&GeometrySize) -> u64) -> u64 {
        self.division().sizes_from(first).map(bytes).fold(0, u64::saturating_add)
    }

    /// The same scene, whose geometries have their topology and bounds but no vertices. One that
    /// was loaded without the flag `Levels` has no outline.
    pub fn outline(&self) -> Option<Self> {
        Some(self.outline_from(self.levels.as_ref()?.range.start))
    }

    /// Its [outline](Self::outline) without the levels that are finer than `first`.
    #[must_use]
    pub fn outline_from(&self, first: u32) -> Self {
        let mut outline = self.clone();
        let Some(LoadedLevels { range, .. }) = &mut outline.levels else { return outline };
        range.start = first.clamp(range.start, range.end - 1);
        for mesh in &mut outline.meshes {
            mesh.start_at(range.start as usize);
        }
        outline.remove_vertices(|primitive| primitive.number.is_some());
        outline
    }

    /// Its [outline](Self::outline) with the levels of `finer` too, which end where its own start.
    #[must_use]
    pub fn outline_with(&self, finer: &Self) -> Self {
        let mut outline = self.clone();
        let (Some(own), Some(added)) = (&mut outline.levels, &finer.levels) else { return outline };
        own.range.start = own.range.start.min(added.range.start);
        for (mesh, finer) in outline.meshes.iter_mut().zip(&finer.meshes) {
            for level in 0..mesh.lods.len().min(added.range.end as usize) {
                *mesh.level_mut(level) = finer.level(level).to_vec();
            }
        }
        outline.remove_vertices(|primitive| primitive.number.is_some());
        outline
    }

    /// A scene that was loaded whole, or made by a game, is measured now.
    pub(crate) fn division(&self) -> Cow<'_, Division> {
        match &self.levels {
            Some(levels) => Cow::Borrowed(&levels.division),
            None => Cow::Owned(Division::new(self, Geometry::size_and_uv_lengths).0),
        }
    }

    /// Whether it has the coarsest level. If not, it only adds to a scene that does.
    pub(crate) fn has_last_level(&self) -> bool {
        self.levels.as_ref().is_none_or(LoadedLevels::has_last)
    }

    fn remove_vertices(&mut self, is_chosen: impl Fn(&Primitive) -> bool) {
        let mut emptied = Replacements::default();
        for primitive in self.meshes.iter_mut().flat_map(Mesh::all_primitives_mut) {
            if primitive.geometry.vertex_count() > 0 && is_chosen(primitive) {
                let Ok(()) = emptied.replace(&mut primitive.geometry, (), |old| {
                    Ok::<_, Infallible>(Geometry::stand_in(old.topology(), old.bounds()))
                });
            }
        }
    }
}

impl Mesh {
    /// Has the levels before `first` repeat that one.
    fn start_at(&mut self, first: usize) {
        let first = first.min(self.lods.len());
        if first > 0 {
            self.full_bounds = self.drawn_bounds();
        }
        for level in 0..first {
            let primitives = self.level(first).to_vec();
            *self.level_mut(level) = primitives;
        }
    }

    fn level_mut(&mut self, level: usize) -> &mut Vec<Primitive> {
        match level {
            0 => &mut self.primitives,
            level => &mut self.lods[level - 1].primitives,
        }
    }
}
