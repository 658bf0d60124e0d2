//! A scene's geometries, one after another. A streamed scene's objects share their buffers.

use std::collections::HashMap;
use std::sync::Arc;

use sutler::scene::{GeometryId, Mesh, Primitive};
use sutler::{Geometry, LoadResult, Manager, Scene, Upload, UploadLevels, Uploading, Written};

use crate::{GpuGeometry, Wgpu};

/// A [`Scene`] with its meshes on the GPU. Get a map's texture from the device as you draw it, or
/// from the [`StreamedScene`](sutler::StreamedScene).
#[derive(Debug)]
pub struct GpuScene {
    scene: Arc<Scene>,
    /// Primitives that share a geometry still do.
    geometries: HashMap<GeometryId, Arc<GpuGeometry>>,
    /// What is yet to be written, the last first, and the next piece of that one.
    waiting: Vec<(GeometryId, Geometry)>,
    piece: usize,
    bytes: u64,
}

impl GpuScene {
    /// The scene that it was made from. If that is streamed, this is its [outline](Scene::outline),
    /// whose geometries have no vertices.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The primitives of the mesh at this index in [`Scene::meshes`].
    pub fn primitives(&self, mesh: usize) -> impl Iterator<Item = (&Primitive, &GpuGeometry)> {
        self.level(mesh, 0)
    }

    /// Those of one of its [levels of detail](Mesh::level). If that level is not resident, this gives
    /// the finest that is.
    pub fn level(
        &self,
        mesh: usize,
        level: usize,
    ) -> impl Iterator<Item = (&Primitive, &GpuGeometry)> {
        let primitives = self.scene.meshes[mesh].level(level).iter();
        primitives.map(|own| (own, &*self.geometries[&self.scene.geometry_id(own)]))
    }

    /// An object for `scene` that shares what `old` has of its geometries.
    fn new(scene: Arc<Scene>, old: Option<&Self>) -> Self {
        let shared = |primitive| {
            let id = scene.geometry_id(primitive);
            Some((id, old?.geometries.get(&id)?.clone()))
        };
        let geometries: HashMap<_, _> = all_primitives(&scene).filter_map(shared).collect();
        let bytes = geometries.values().map(|geometry| geometry.bytes()).sum();
        Self { scene, geometries, waiting: Vec::new(), piece: 0, bytes }
    }

    /// Has it wait for those geometries of `loaded` that it lacks.
    fn waiting_for(mut self, loaded: &Scene) -> Self {
        let all = all_primitives(loaded).map(|own| (loaded.geometry_id(own), own.geometry.clone()));
        self.waiting = all.filter(|(id, _)| !self.geometries.contains_key(id)).collect();
        self
    }
}

fn all_primitives(scene: &Scene) -> impl Iterator<Item = &Primitive> {
    scene.meshes.iter().flat_map(Mesh::all_primitives)
}

impl AsRef<Scene> for GpuScene {
    fn as_ref(&self) -> &Scene {
        &self.scene
    }
}

impl Upload<Scene> for Wgpu {
    type Object = GpuScene;

    const KEEPS_ASSET: bool = true;

    fn configure(&self, manager: &Manager) -> sutler::Result<()> {
        self.report_formats(manager)
    }

    fn create(&mut self, scene: &Arc<Scene>, _: &Uploading<'_>) -> LoadResult<GpuScene> {
        let kept = scene.outline().map_or_else(|| scene.clone(), Arc::new);
        Ok(GpuScene::new(kept, None).waiting_for(scene))
    }

    /// Each call writes one piece of a geometry.
    fn write(
        &mut self,
        object: &mut GpuScene,
        _: &Scene,
        _: &Uploading<'_>,
    ) -> LoadResult<Written> {
        let Some((id, geometry)) = object.waiting.last() else { return Ok(Written::All) };
        let is_new = !object.geometries.contains_key(id);
        if is_new {
            let made = GpuGeometry::new(self, geometry)?;
            object.bytes += made.bytes();
            object.geometries.insert(*id, Arc::new(made));
        }
        let is_written = !is_new && object.piece == 0;
        if !is_written && object.geometries[id].write(self, geometry, object.piece)? {
            object.piece += 1;
        } else {
            object.piece = 0;
            object.waiting.pop();
        }
        Ok(Written::part_if(!object.waiting.is_empty()))
    }

    fn size(&self, object: &GpuScene) -> u64 {
        object.bytes
    }
}

impl UploadLevels<Scene> for Wgpu {
    fn size_from(&self, coarse: &Scene, first: u32) -> u64 {
        coarse.bytes_from(first, GpuGeometry::bytes_for)
    }

    fn can_copy_levels(&self, _: &GpuScene, _: u32) -> bool {
        true
    }

    fn grow(
        &mut self,
        old: &GpuScene,
        finer: &Arc<Scene>,
        _: &Uploading<'_>,
    ) -> LoadResult<GpuScene> {
        Ok(GpuScene::new(Arc::new(old.scene.outline_with(finer)), Some(old)).waiting_for(finer))
    }

    fn shrink(&mut self, old: &GpuScene, first: u32) -> LoadResult<GpuScene> {
        Ok(GpuScene::new(Arc::new(old.scene.outline_from(first)), Some(old)))
    }

    /// wgpu keeps a copy of what was written until the next submission.
    fn flush(&mut self) {
        self.queue.submit([]);
    }
}
