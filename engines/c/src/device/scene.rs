//! Has a C engine make scenes' meshes. It reads them with the calls that any scene is read with.

use std::sync::Arc;

use sutler::{Error, Kind, LoadResult, Scene, Streamable, Upload, UploadLevels, Uploading};

use super::engine::Engine;
use crate::arguments::c_string;
use crate::entry::BorrowedHandle;
use crate::source::Source;

pub(crate) struct SceneObject {
    /// The engine's name for it.
    pub(super) id: u64,
    bytes: u64,
}

impl Upload<Scene> for Engine {
    type Object = SceneObject;

    fn create(&mut self, scene: &Arc<Scene>, upload: &Uploading<'_>) -> LoadResult<SceneObject> {
        let snapshot = Source::Snapshot { kind: Scene::NAME, revision: 0, value: scene.clone() };
        let lent =
            BorrowedHandle::new(snapshot).map_err(|_| Error::unsupported("no handle is left"))?;
        let table = scene.level_table();
        let first = table.loaded().start;
        let id = self.create_scene(&c_string(upload.descriptor()), lent.handle(), first)?;
        Ok(SceneObject { id, bytes: table.bytes_from(first) })
    }

    fn size(&self, object: &SceneObject) -> u64 {
        object.bytes
    }

    fn destroy(&mut self, object: SceneObject) {
        self.destroy_scene(object.id);
    }
}

impl UploadLevels<Scene> for Engine {
    fn flush(&mut self) {
        self.submit();
    }
}
