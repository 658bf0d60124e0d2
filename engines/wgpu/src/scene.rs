//! A scene's meshes, one after another.

use std::sync::Arc;

use sutler::scene::Primitive;
use sutler::{LoadResult, Manager, Scene, Upload, Uploading, Written};

use crate::{GpuGeometry, Wgpu};

/// A [`Scene`] with its meshes on the GPU. Get a map's texture from the device as you draw it.
#[derive(Debug)]
pub struct GpuScene {
    scene: Arc<Scene>,
    meshes: Vec<Vec<GpuGeometry>>,
    /// The next piece of the last primitive, unless that is whole.
    piece: Option<usize>,
    bytes: u64,
}

impl GpuScene {
    /// The scene that it was made from.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The primitives of the mesh at this index in [`Scene::meshes`].
    pub fn primitives(&self, mesh: usize) -> impl Iterator<Item = (&Primitive, &GpuGeometry)> {
        self.scene.meshes[mesh].primitives.iter().zip(&self.meshes[mesh])
    }
}

impl Upload<Scene> for Wgpu {
    type Object = GpuScene;

    const KEEPS_ASSET: bool = true;

    fn configure(&self, manager: &Manager) -> sutler::Result<()> {
        self.report_formats(manager)
    }

    fn create(&mut self, scene: &Arc<Scene>, _: &Uploading<'_>) -> LoadResult<GpuScene> {
        Ok(GpuScene { scene: scene.clone(), meshes: Vec::new(), piece: None, bytes: 0 })
    }

    /// Each call takes one step: it writes a piece, or starts a primitive or a mesh.
    fn write(
        &mut self,
        object: &mut GpuScene,
        scene: &Scene,
        _: &Uploading<'_>,
    ) -> LoadResult<Written> {
        let started = object.meshes.len();
        if let Some(uploaded) = object.meshes.last_mut() {
            let primitives = &scene.meshes[started - 1].primitives;
            if let (Some(piece), Some(mesh)) = (object.piece, uploaded.last()) {
                object.piece = mesh
                    .write(self, &primitives[uploaded.len() - 1].geometry, piece)?
                    .then_some(piece + 1);
                return Ok(Written::Part);
            }
            if let Some(primitive) = primitives.get(uploaded.len()) {
                let mesh = GpuGeometry::new(self, &primitive.geometry)?;
                (object.bytes, object.piece) = (object.bytes + mesh.bytes(), Some(0));
                uploaded.push(mesh);
                return Ok(Written::Part);
            }
        }
        if started < scene.meshes.len() {
            object.meshes.push(Vec::new());
        }
        Ok(Written::part_if(started < scene.meshes.len()))
    }

    fn size(&self, object: &GpuScene) -> u64 {
        object.bytes
    }
}
