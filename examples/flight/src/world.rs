//! All of the example's streaming: which tiles are loaded, and how large each is on screen.

use std::collections::BTreeMap;
use std::sync::Arc;

use sutler::{Bounds, CellEvent, Cells, Data, Device, Scene, Selection, StreamedScene, Viewer};
use sutler_wgpu::Wgpu;

use crate::map::Map;

/// Tiles load within this many metres. Haze hides those that are further.
pub(crate) const RANGE: f32 = 2200.0;

pub(crate) struct World {
    map: Arc<Data<Map>>,
    /// A cell's id is its tile's index in the map.
    cells: Cells<usize>,
    shown: BTreeMap<usize, StreamedScene>,
}

impl World {
    pub(crate) fn open(gpu: &Device<Wgpu>) -> sutler::Result<Self> {
        // A cell can load textures before the device has asked for one, and so said what it takes.
        sutler::GpuFamily::set_for(gpu.assets(), &gpu.engine().gpu_families())?;
        let map = gpu.assets().load::<Data<Map>>(Map::FILE)?.snapshot();
        let mut cells = Cells::new(gpu.assets(), RANGE);
        for (index, tile) in map.tiles.iter().enumerate() {
            // A cell loads only the coarse levels. The device adds the others as they are needed.
            let selection = Selection::new().key(tile.model.clone()).coarse::<Scene>();
            cells.insert(index, tile.bounds(), selection);
        }
        Ok(Self { map, cells, shown: BTreeMap::new() })
    }

    pub(crate) fn map(&self) -> &Map {
        &self.map
    }

    /// Each tile that has loaded.
    pub(crate) fn tiles(&self) -> impl Iterator<Item = (&StreamedScene, Bounds)> {
        self.shown.iter().map(|(&index, model)| (model, self.map.tiles[index].bounds()))
    }

    /// Call it once a frame, before the device's update.
    pub(crate) fn follow(&mut self, gpu: &Device<Wgpu>, viewer: Viewer) {
        for event in self.cells.update(&[viewer]) {
            match event {
                CellEvent::Ready(index) => {
                    let model = StreamedScene::new(gpu, &self.map.tiles[index].model);
                    self.shown.insert(index, model);
                }
                CellEvent::Dropped(index) => _ = self.shown.remove(&index),
                CellEvent::Failed(_, error) => eprintln!("{error}"),
                _ => {}
            }
        }
        for (&index, model) in &mut self.shown {
            model.want(gpu, viewer.size_on_screen(self.map.tiles[index].bounds()));
        }
    }

    /// Blocks until the view is as sharp as the budget allows, as a loading screen would.
    pub(crate) fn settle(&mut self, gpu: &mut Device<Wgpu>, viewer: Viewer) -> sutler::Result<()> {
        self.cells.wait(&[viewer], RANGE)?;
        gpu.settle_with(|gpu| self.follow(gpu, viewer));
        Ok(())
    }
}
