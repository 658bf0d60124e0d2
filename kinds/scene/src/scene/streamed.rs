//! Streams a scene to a device together with its textures.

use sutler_core::{
    AsKey, AssetId, Device, Manager, PlaceholderReason, Streamed, Upload, UploadLevels,
};
use sutler_image::Texture;

use super::{Map, Scene};

/// A scene and its textures, [streamed](Device::stream) by one size on screen. Dropping it frees
/// whichever of them nothing else streams.
///
/// The engine's object for a scene must give that scene, or its [outline](Scene::outline), through
/// `AsRef`. The textures are found there, so they are always those of the object that is drawn.
#[derive(Clone, Debug)]
pub struct StreamedScene {
    scene: Streamed<Scene>,
    /// That of the object which the textures were found in.
    revision: Option<u64>,
    /// By the id of each map's coarse texture.
    textures: foldhash::HashMap<AssetId, MapTexture>,
}

#[derive(Clone, Debug)]
struct MapTexture {
    streamed: Streamed<Texture>,
    /// Its size on screen, as a share of the scene's.
    share: f32,
}

impl StreamedScene {
    /// Starts to stream a scene, such as `castle.glb` or the node `city.glb#Tower`. This does no I/O.
    pub fn new<E, M>(device: &Device<E, M>, key: impl AsKey<Scene>) -> Self
    where
        E: UploadLevels<Scene>,
        M: AsRef<Manager> + Clone,
    {
        Self { scene: device.stream(key), revision: None, textures: Default::default() }
    }

    /// Its meshes, for [`Device::object`], [`Device::pin`] and [`Device::residency`].
    pub fn scene(&self) -> &Streamed<Scene> {
        &self.scene
    }

    /// Each of its textures, once [`want`](Self::want) has found them.
    pub fn textures(&self) -> impl Iterator<Item = &Streamed<Texture>> {
        self.textures.values().map(|texture| &texture.streamed)
    }

    /// Says how many pixels the diagonal of its [bounds](Scene::bounds) covers, and so how large
    /// each of its textures is. Call it each frame, before drawing. The largest report counts.
    ///
    /// Its textures start to stream at the first call after the scene has arrived or been reloaded.
    /// [`Device::is_settled`] waits for those of a new scene, and [`Device::settle_with`] blocks
    /// for the scene and its textures.
    pub fn want<E, M>(&mut self, device: &Device<E, M>, pixels: f32)
    where
        E: UploadLevels<Scene, Object: AsRef<Scene>> + UploadLevels<Texture>,
        M: AsRef<Manager> + Clone,
    {
        device.want(&self.scene, pixels);
        let residency = device.residency(&self.scene);
        if residency.resident.is_none() && residency.error.is_none() {
            device.expect_more();
        }
        let revision = Some(residency.revision);
        if revision != self.revision
            && let Some(object) = device.object(&self.scene)
        {
            self.textures = textures_of(object.as_ref(), device);
            self.revision = revision;
        }
        for texture in self.textures.values() {
            device.want(&texture.streamed, pixels * texture.share);
        }
    }

    /// The object to draw one of its maps with, or the engine's placeholder until there is one.
    pub fn texture<'a, E, M>(
        &self,
        device: &'a Device<E, M>,
        map: &Map,
    ) -> Option<&'a <E as Upload<Texture>>::Object>
    where
        E: UploadLevels<Texture>,
        M: AsRef<Manager> + Clone,
    {
        match self.textures.get(&map.texture.id()) {
            Some(texture) => device.object(&texture.streamed),
            None => device.engine().placeholder(PlaceholderReason::Pending),
        }
    }
}

fn textures_of<E, M>(scene: &Scene, device: &Device<E, M>) -> foldhash::HashMap<AssetId, MapTexture>
where
    E: UploadLevels<Texture>,
    M: AsRef<Manager> + Clone,
{
    let (division, mut textures) = (scene.division(), foldhash::HashMap::default());
    for (index, material) in scene.materials.iter().enumerate() {
        for map in &material.maps {
            let new = || MapTexture { streamed: device.stream(&map.texture), share: 0.0 };
            let texture = textures.entry(map.texture.id()).or_insert_with(new);
            texture.share = texture.share.max(division.share_of(index, map));
        }
    }
    textures
}
