//! A scene's geometries, one after another.

use std::collections::HashMap;
use std::sync::Arc;

use sutler::scene::{Mesh, Primitive};
use sutler::{Geometry, LoadResult, Manager, Scene, Upload, Uploading, Written};

use crate::{GpuGeometry, Wgpu};

/// A [`Scene`] with its meshes on the GPU. Get a map's texture from the device as you draw it.
#[derive(Debug)]
pub struct GpuScene {
    scene: Arc<Scene>,
    /// By the [address](Geometry::address) of each, so that primitives which share one still do.
    geometries: HashMap<usize, GpuGeometry>,
    /// What is yet to be written, the last first, and the next piece of that one.
    waiting: Vec<Geometry>,
    piece: usize,
    bytes: u64,
}

impl GpuScene {
    /// The scene that it was made from.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The primitives of the mesh at this index in [`Scene::meshes`].
    pub fn primitives(&self, mesh: usize) -> impl Iterator<Item = (&Primitive, &GpuGeometry)> {
        self.level(mesh, 0)
    }

    /// Those of one of its [levels of detail](Mesh::level).
    pub fn level(
        &self,
        mesh: usize,
        level: usize,
    ) -> impl Iterator<Item = (&Primitive, &GpuGeometry)> {
        let primitives = self.scene.meshes[mesh].level(level).iter();
        primitives.map(|primitive| (primitive, &self.geometries[&primitive.geometry.address()]))
    }
}

impl Upload<Scene> for Wgpu {
    type Object = GpuScene;

    const KEEPS_ASSET: bool = true;

    fn configure(&self, manager: &Manager) -> sutler::Result<()> {
        self.report_formats(manager)
    }

    fn create(&mut self, scene: &Arc<Scene>, _: &Uploading<'_>) -> LoadResult<GpuScene> {
        let primitives = scene.meshes.iter().flat_map(Mesh::all_primitives);
        let waiting = primitives.map(|primitive| primitive.geometry.clone()).collect();
        Ok(GpuScene {
            scene: scene.clone(),
            geometries: HashMap::new(),
            waiting,
            piece: 0,
            bytes: 0,
        })
    }

    /// Each call writes one piece of a geometry.
    fn write(
        &mut self,
        object: &mut GpuScene,
        _: &Scene,
        _: &Uploading<'_>,
    ) -> LoadResult<Written> {
        let Some(geometry) = object.waiting.last() else { return Ok(Written::part_if(false)) };
        let address = geometry.address();
        let is_new = !object.geometries.contains_key(&address);
        if is_new {
            let made = GpuGeometry::new(self, geometry)?;
            object.bytes += made.bytes();
            object.geometries.insert(address, made);
        }
        let is_written = !is_new && object.piece == 0;
        if !is_written && object.geometries[&address].write(self, geometry, object.piece)? {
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
