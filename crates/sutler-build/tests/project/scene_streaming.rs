//! A scene and its textures stream to an engine that copies nothing.

use std::sync::Arc;

use glam::Vec3;
use serde_json::json;
use sutler::{
    Device, LoadResult, Scene, Streamable, StreamedScene, Texture, Upload, UploadLevels, Uploading,
};

use crate::lods::model::*;
use crate::scene_levels::{textured, town};
use crate::studio::*;

struct Engine;

impl Upload<Texture> for Engine {
    /// Its width.
    type Object = u32;

    fn create(&mut self, texture: &Arc<Texture>, _: &Uploading<'_>) -> LoadResult<u32> {
        Ok(texture.width())
    }

    fn size(&self, width: &u32) -> u64 {
        u64::from(width * width)
    }
}

impl Upload<Scene> for Engine {
    type Object = Arc<Scene>;

    fn create(&mut self, scene: &Arc<Scene>, _: &Uploading<'_>) -> LoadResult<Arc<Scene>> {
        Ok(Arc::new(scene.outline().unwrap()))
    }

    fn size(&self, scene: &Arc<Scene>) -> u64 {
        let table = scene.level_table();
        table.bytes_from(table.loaded().start)
    }
}

impl UploadLevels<Texture> for Engine {}
impl UploadLevels<Scene> for Engine {}

/// Settles a scene at a size, and gives the width of each material's texture.
fn widths(device: &mut Device<Engine>, scene: &mut StreamedScene, pixels: f32) -> Vec<u32> {
    device.settle_with(|device| scene.want(device, pixels));
    assert!(device.is_settled());
    let materials = &device.object(scene.scene()).unwrap().materials;
    materials.iter().map(|own| *scene.texture(device, &own.maps[0]).unwrap()).collect()
}

/// A wall of 3 by 4 metres, so with a diagonal of 5. Each of its layers has a texture of its own,
/// which covers so many metres before its transform repeats it.
fn wall(layers: &[(&str, f32, f32)]) -> Vec<u8> {
    let mut glb = Glb::new();
    for &(file, metres, repeats) in layers {
        let mut shape = Shape::grid(1, |u, v| Vec3::new(1.5 * u, 2.0 * v, 0.0));
        shape.uvs =
            shape.positions.iter().map(|[x, y, _]| [x, y].map(|it| 2.0 * it / metres)).collect();
        let mut primitive = glb.smooth(&shape);
        primitive["material"] = textured(&mut glb, file, repeats);
        glb.node(primitive, json!({"scale": [2, 2, 2]}));
    }
    glb.bytes()
}

#[test]
fn each_texture_is_as_sharp_as_its_density_on_screen_needs() {
    let studio = Studio::new();
    for (name, seed) in ["a.png", "b.png", "c.png"].into_iter().zip(1..) {
        studio.save(name, png(512, 512, seed));
    }
    let layers = [("a.png", 5.0, 1.0), ("b.png", 2.5, 1.0), ("c.png", 5.0, 4.0)];
    _ = studio.save("wall.glb", wall(&layers)).build();
    for assets in [studio.open(&["assets"]), studio.shipped()] {
        let mut device = Device::new(&assets, Engine);
        let mut wall = StreamedScene::new(&device, "wall.glb");
        assert_eq!(widths(&mut device, &mut wall, 10.0), [32, 32, 32]);
        assert_eq!(widths(&mut device, &mut wall, 250.0), [256, 128, 64]);
        assert_eq!(widths(&mut device, &mut wall, f32::INFINITY), [512, 512, 512]);
        drop(wall);
        device.settle();
        assert_eq!(device.stats().streamed, 0);
    }
}

#[test]
fn a_node_streams_alone_and_leaves_nothing_fine_in_main_memory() {
    let studio = town(96);
    _ = studio.build();
    let assets = studio.shipped();
    let mut device = Device::new(&assets, Engine);
    let mut tower = StreamedScene::new(&device, "town.glb#Tower");
    assert_eq!(widths(&mut device, &mut tower, 1.0), [32]);
    let residency = device.residency(tower.scene());
    assert!(residency.coarse > 0 && residency.resident == Some(residency.coarse));
    assert_eq!(widths(&mut device, &mut tower, 1e5), [256]);
    assert_eq!(device.residency(tower.scene()).resident, Some(0));
    assert_eq!(device.stats().streamed, 2);
    let (in_memory, on_device) = (assets.stats().asset_bytes, device.stats().streamed_bytes);
    assert!(in_memory < on_device / 4, "{in_memory} of {on_device}");
}

#[test]
fn a_scene_from_a_folder_keeps_neither_its_parse_nor_its_images() {
    let studio = town(64);
    let assets = studio.open(&["assets"]);
    let mut device = Device::new(&assets, Engine);
    let mut town = StreamedScene::new(&device, "town.glb");
    assert_eq!(widths(&mut device, &mut town, 1e5), [128, 256]);
    assets.clean_up();
    let (in_memory, of_coarse_textures) = (assets.stats().asset_bytes, 2 * 32 * 32 * 4);
    assert!(in_memory < 3 * of_coarse_textures, "{in_memory}");
}

#[test]
fn a_device_is_not_settled_between_a_scene_and_its_textures() {
    let studio = town(8);
    let assets = studio.open(&["assets"]);
    let frames: [fn(&mut Device<Engine>); 2] = [Device::settle, |device| {
        device.assets().update();
        device.update();
    }];
    for end_frame in frames {
        let mut device = Device::new(&assets, Engine);
        let mut scenes = ["town.glb", "missing.glb"].map(|key| StreamedScene::new(&device, key));
        let has_settled = (0..1000).any(|_| {
            scenes.iter_mut().for_each(|scene| scene.want(&device, 1e5));
            end_frame(&mut device);
            device.is_settled()
        });
        let levels = scenes[0].textures().map(|texture| device.residency(texture).resident);
        assert_eq!((has_settled, Vec::from_iter(levels)), (true, vec![Some(0); 2]));
    }
}

#[test]
fn a_scene_that_is_dropped_before_it_arrives_is_not_waited_for() {
    let studio = town(8);
    let mut device = Device::new(&studio.open(&["assets"]), Engine);
    StreamedScene::new(&device, "town.glb").want(&device, 1e5);
    device.settle_with(|_| ());
    device.update();
    assert!(device.is_settled());
}

#[test]
fn a_reload_brings_its_new_textures_and_frees_the_old() {
    let studio = Studio::new();
    studio.save("a.png", png(64, 64, 1)).save("b.png", png(128, 128, 2));
    let assets = studio.save("wall.glb", wall(&[("a.png", 5.0, 1.0)])).open(&["assets"]);
    let mut device = Device::new(&assets, Engine);
    let mut streamed = StreamedScene::new(&device, "wall.glb");
    assert_eq!(widths(&mut device, &mut streamed, 1000.0), [64]);
    studio.save("wall.glb", wall(&[("b.png", 5.0, 1.0)]));
    assets.reload_changed();
    assert_eq!(widths(&mut device, &mut streamed, 1000.0), [128]);
    assert_eq!(device.stats().streamed, 2);
}
