//! A device with no GPU. It copies every byte into a staging ring, and counts its objects' bytes.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use harness::staging::StagingRing;
use harness::usage::{Usage, with_uploads};
use harness::{Figures, figures};
use sutler::{LoadResult, Streamable, Texture, Upload, UploadLevels, Uploading, Written};

use crate::backend::Backend;
use crate::game::mebibytes;

/// A texture of at most so many pixels is written in one piece, and a larger one by strips.
const ONE_PIECE_PIXELS: u32 = 128 * 128;

#[derive(Clone)]
pub struct Null(Rc<Driver>);

struct Driver {
    staging: RefCell<StagingRing>,
    live_bytes: Cell<u64>,
    peak_bytes: Cell<u64>,
    objects_made: Cell<u64>,
}

/// Its bytes count as live from its creation until it is dropped.
pub struct NullTexture {
    first: u32,
    level_bytes: Vec<u64>,
    driver: Rc<Driver>,
}

impl Null {
    pub fn new() -> Self {
        Self(Rc::new(Driver {
            staging: RefCell::new(StagingRing::touched()),
            live_bytes: Cell::new(0),
            peak_bytes: Cell::new(0),
            objects_made: Cell::new(0),
        }))
    }

    fn allocate(&self, first: u32, level_bytes: Vec<u64>) -> NullTexture {
        let driver = self.0.clone();
        driver.live_bytes.update(|live| live + level_bytes.iter().sum::<u64>());
        driver.peak_bytes.update(|peak| peak.max(driver.live_bytes.get()));
        driver.objects_made.update(|count| count + 1);
        NullTexture { first, level_bytes, driver }
    }
}

impl Drop for NullTexture {
    fn drop(&mut self) {
        self.driver.live_bytes.update(|live| live - self.level_bytes.iter().sum::<u64>());
    }
}

/// For a texture of one layer, as all of the game's are.
pub fn level_bytes(texture: &Texture) -> impl Iterator<Item = u64> {
    texture.surfaces().map(|surface| surface.pixels().len() as u64)
}

impl Upload<Texture> for Null {
    type Object = NullTexture;

    fn create(&mut self, texture: &Arc<Texture>, _: &Uploading<'_>) -> LoadResult<NullTexture> {
        Ok(self.allocate(texture.level_table().loaded().start, level_bytes(texture).collect()))
    }

    fn write(
        &mut self,
        _: &mut NullTexture,
        texture: &Texture,
        upload: &Uploading<'_>,
    ) -> LoadResult<Written> {
        let mut staging = self.0.staging.borrow_mut();
        if texture.width() * texture.height() <= ONE_PIECE_PIXELS {
            texture.surfaces().for_each(|surface| staging.write(surface.pixels()));
            return Ok(Written::All);
        }
        let Some(strip) = texture.strip(upload.piece()) else { return Ok(Written::All) };
        staging.write(strip.pixels());
        Ok(Written::Part)
    }

    fn size(&self, object: &NullTexture) -> u64 {
        object.level_bytes.iter().sum()
    }
}

/// A GPU copies between textures by itself, so that costs nothing here.
impl UploadLevels<Texture> for Null {
    fn can_copy_levels(&self, _: &NullTexture, _: u32) -> bool {
        true
    }

    fn grow(
        &mut self,
        old: &NullTexture,
        finer: &Arc<Texture>,
        _: &Uploading<'_>,
    ) -> LoadResult<NullTexture> {
        let added = finer.level_table().loaded();
        assert_eq!(added.end, old.first);
        let levels = level_bytes(finer).chain(old.level_bytes.iter().copied());
        Ok(self.allocate(added.start, levels.collect()))
    }

    fn shrink(&mut self, old: &NullTexture, first: u32) -> LoadResult<NullTexture> {
        Ok(self.allocate(first, old.level_bytes[(first - old.first) as usize..].to_vec()))
    }
}

impl Backend for Null {
    type Engine = Self;

    fn engine(&self) -> Self {
        self.clone()
    }

    fn levels(object: &NullTexture) -> u32 {
        object.level_bytes.len() as u32
    }

    fn finish(&self, usage: Usage) -> Figures {
        let used = usage.stop(StagingRing::SIZE);
        let mut used = with_uploads(used, self.0.staging.borrow().written());
        used.extend(figures([
            ("device peak MiB", mebibytes(self.0.peak_bytes.get())),
            ("objects made", self.0.objects_made.get() as f64),
        ]));
        used
    }
}
