//! A streamable kind whose files script their levels, and an engine that checks what it is given.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use sutler::vfs::Memory;
use sutler::{
    Assets, ContentId, Context, Device, Error, ErrorKind, Kind, Level, LevelTable, LoadResult,
    ManualClock, Shareable, Streamable, Streamed, Upload, UploadLevels, Uploading, Written,
};

use crate::rig::memory;

/// Its file is its side and then a word to paint its levels with. It has a byte to the pixel.
#[derive(Clone)]
pub(super) struct Image {
    side: u32,
    loaded: Range<u32>,
    paint: Arc<str>,
}

/// What the loads have read, and what stands in their way.
#[derive(Default)]
pub(super) struct Disk {
    pub(super) reads: Vec<Range<u32>>,
    pub(super) damaged_level: Option<u32>,
    pub(super) is_away: bool,
    /// Each failure of a host that is away takes half a minute of this.
    pub(super) slow_clock: Option<ManualClock>,
}

impl Kind for Image {
    const NAME: &'static str = "image";

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let text = String::from_utf8(context.read()?.to_vec())?;
        let (side, paint) = text.split_once(' ').ok_or("it has no paint")?;
        let side: u32 = side.parse()?;
        let (count, coarse) = (side.ilog2() + 1, side.ilog2().saturating_sub(5));
        let coarse = if paint == "whole" { 0 } else { coarse };
        let loaded = context.levels()?.map_or(0..count, |levels| levels.among(count, coarse));
        let mut disk = context.provided::<Arc<Mutex<Disk>>>()[0].lock().unwrap();
        disk.reads.push(loaded.clone());
        if disk.is_away {
            disk.slow_clock.iter().for_each(|clock| clock.advance(Duration::from_secs(30)));
            return Err(Error::new(ErrorKind::Network, "the host is away").into());
        }
        if let Some(level) = disk.damaged_level.filter(|level| loaded.contains(level)) {
            return Err(Error::new(ErrorKind::Damaged, format!("level {level} is damaged")).into());
        }
        drop(disk);
        let image = Self { side, loaded, paint: paint.into() };
        match paint.starts_with("shared") {
            true => context.deduplicate(&ContentId::of_parts([&text]), |_| Ok(image)),
            false => Ok(image),
        }
    }

    fn memory_size(&self) -> usize {
        self.loaded.clone().map(|level| (self.side >> level).pow(2) as usize).sum()
    }
}

impl Shareable for Image {
    fn is_clone_of(&self, original: &Self) -> bool {
        Arc::ptr_eq(&self.paint, &original.paint)
    }
}

impl Streamable for Image {
    fn level_table(&self) -> LevelTable {
        let sides = (0..=self.side.ilog2()).map(|level| self.side >> level);
        let levels = sides.map(|side| Level::new(side.pow(2).into(), side as f32)).collect();
        LevelTable::new(levels, self.loaded.clone())
    }
}

pub(super) struct Object {
    pub(super) side: u32,
    /// Each level's, which is empty until that is written.
    paints: Vec<Arc<str>>,
    whole_side: u32,
}

impl Object {
    /// That of all its levels, which must have the same.
    pub(super) fn paint(&self) -> &str {
        assert!(self.paints.iter().all(|it| !it.is_empty() && *it == self.paints[0]), "it is torn");
        &self.paints[0]
    }
}

pub(super) fn bytes_of(side: u32) -> u64 {
    (0..=side.ilog2()).map(|level| u64::from(side >> level).pow(2)).sum()
}

#[derive(Default)]
pub(super) struct Engine {
    pub(super) can_copy: bool,
    pub(super) bytes: Rc<Cell<u64>>,
    pub(super) peak_bytes: u64,
    pub(super) is_out_of_memory: bool,
}

impl Engine {
    fn make(&mut self, whole_side: u32, first: u32, old: Option<&Object>) -> LoadResult<Object> {
        if self.is_out_of_memory {
            return Err(Error::new(ErrorKind::Io, "there is no memory").into());
        }
        let side = whole_side >> first;
        self.bytes.update(|bytes| bytes + bytes_of(side));
        self.peak_bytes = self.peak_bytes.max(self.bytes.get());
        let mut paints = vec![Arc::from(""); side.ilog2() as usize + 1];
        for (new, old) in
            paints.iter_mut().rev().zip(old.iter().flat_map(|it| it.paints.iter().rev()))
        {
            *new = old.clone();
        }
        Ok(Object { side, paints, whole_side })
    }
}

impl Upload<Image> for Engine {
    type Object = Object;

    fn create(&mut self, image: &Arc<Image>, _: &Uploading<'_>) -> LoadResult<Object> {
        self.make(image.side, image.loaded.start, None)
    }

    fn write(&mut self, to: &mut Object, image: &Image, at: &Uploading<'_>) -> LoadResult<Written> {
        to.paints[at.piece()] = image.paint.clone();
        Ok(Written::part_if(at.piece() + 1 < image.loaded.len()))
    }

    fn size(&self, object: &Object) -> u64 {
        bytes_of(object.side)
    }

    fn destroy(&mut self, object: Object) {
        self.bytes.update(|bytes| bytes - bytes_of(object.side));
    }
}

impl UploadLevels<Image> for Engine {
    fn can_copy_levels(&self, _: &Object, _: u32) -> bool {
        self.can_copy
    }

    fn grow(&mut self, old: &Object, finer: &Arc<Image>, _: &Uploading<'_>) -> LoadResult<Object> {
        self.make(finer.side, finer.loaded.start, Some(old))
    }

    fn shrink(&mut self, old: &Object, first: u32) -> LoadResult<Object> {
        self.make(old.whole_side, first, Some(old))
    }
}

pub(super) struct World {
    pub(super) assets: Assets,
    pub(super) device: Device<Engine>,
    pub(super) files: Memory,
    pub(super) disk: Arc<Mutex<Disk>>,
    pub(super) clock: ManualClock,
}

impl World {
    /// Its engine can copy, and an update does all that there is.
    pub(super) fn new(threads: usize, files: &[(&str, &str)]) -> Self {
        let (files, disk, clock) =
            (memory(files), Arc::<Mutex<Disk>>::default(), ManualClock::new());
        let builder = Assets::builder().threads(threads).time_slice(Duration::MAX);
        let builder = builder.plugin(|registry| _ = registry.provide(disk.clone()));
        let assets = builder.clock(clock.clone()).mount(files.clone()).build().unwrap();
        let mut device = Device::new(&assets, Engine { can_copy: true, ..Engine::default() });
        device.set_time_slice(Duration::MAX);
        Self { assets, device, files, disk, clock }
    }

    pub(super) fn frame(&mut self, wants: &[(&Streamed<Image>, f32)]) {
        for (image, pixels) in wants {
            self.device.want(image, *pixels);
        }
        self.assets.update();
        self.device.update();
    }

    /// Enough frames for earlier reports to be forgotten and, with no workers, for all loads to end.
    pub(super) fn look(&mut self, wants: &[(&Streamed<Image>, f32)]) {
        for _ in 0..30 {
            self.frame(wants);
        }
    }

    pub(super) fn side(&self, image: &Streamed<Image>) -> u32 {
        self.device.object(image).map_or(0, |object| object.side)
    }

    pub(super) fn paint(&self, image: &Streamed<Image>) -> &str {
        self.device.object(image).unwrap().paint()
    }

    /// Those since the last call.
    pub(super) fn reads(&self) -> Vec<(u32, u32)> {
        self.disk.lock().unwrap().reads.drain(..).map(|it| (it.start, it.end)).collect()
    }
}
