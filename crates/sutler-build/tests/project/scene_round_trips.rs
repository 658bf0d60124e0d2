//! How often a load of a cooked scene waits for a slow library.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use sutler::vfs::{self, Demand, Entry, Fields, Library, OpenOptions, Path, Stream, Ticket};
use sutler::{Assets, Buffer, Kind, Priority, Scene};

use crate::lods::model::scene;
use crate::scene_levels::town;

/// A pack in which each range of the model is pending until it is delivered.
struct SlowPack {
    pack: Arc<dyn Library>,
    arrived: Mutex<Vec<Range<u64>>>,
    tickets: Mutex<Vec<(Range<u64>, Ticket)>>,
}

impl SlowPack {
    /// Delivers all that was asked for, and says how many ranges that is.
    fn deliver(&self) -> usize {
        let asked = std::mem::take(&mut *self.tickets.lock().unwrap());
        let count = asked.len();
        for (range, ticket) in asked {
            self.arrived.lock().unwrap().push(range);
            ticket.wake();
        }
        count
    }
}

impl Library for SlowPack {
    fn name(&self) -> &str {
        "slow"
    }

    fn find(&self, path: &Path) -> vfs::Result<Option<Entry>> {
        self.pack.find(path)
    }

    fn list(&self, folder: &Path) -> vfs::Result<Vec<Entry>> {
        self.pack.list(folder)
    }

    fn size(&self, file: &Entry) -> vfs::Result<u64> {
        self.pack.size(file)
    }

    fn digest(&self, file: &Entry) -> Option<[u8; 32]> {
        self.pack.digest(file)
    }

    fn fields(&self, file: &Entry) -> vfs::Result<Fields> {
        self.pack.fields(file)
    }

    fn packs(&self) -> Vec<Fields> {
        self.pack.packs()
    }

    fn open(&self, file: &Entry, demand: &Demand<'_>) -> vfs::Result<Poll<Stream>> {
        self.pack.open(file, demand)
    }

    fn read_part(
        &self,
        file: &Entry,
        part: Range<u64>,
        demand: &Demand<'_>,
    ) -> vfs::Result<Poll<Buffer>> {
        if file.path().as_str() != "town.glb" || self.arrived.lock().unwrap().contains(&part) {
            return self.pack.read_part(file, part, demand);
        }
        self.tickets.lock().unwrap().push((part, demand.ticket()));
        Ok(Poll::Pending)
    }
}

#[test]
fn a_load_waits_once_for_the_table_and_once_for_all_else() {
    let studio = town(120);
    _ = studio.build();
    let cases = [("", 2), ("#Tower", 2), ("#Hut", 2), ("{Lod=1}", 2), ("{Levels=0..1}", 1)];
    for (part, fewest_ranges) in cases {
        let descriptor = format!("town.glb{part}");
        let pack = OpenOptions::new().open(studio.at("game.pak")).unwrap();
        let slow =
            Arc::new(SlowPack { pack, arrived: Mutex::default(), tickets: Mutex::default() });
        let builder = Assets::builder().threads(0).time_slice(std::time::Duration::MAX);
        let assets = builder.mount(slow.clone()).build().unwrap();
        let request = assets.request::<Scene>(&descriptor, Priority::NORMAL);
        let round_trip = || {
            assets.update();
            Some(slow.deliver()).filter(|&count| count > 0)
        };
        let asked = Vec::from_iter(std::iter::from_fn(round_trip).take(40));
        assert!(matches!(asked[..], [1, count] if count >= fewest_ranges), "{part}: {asked:?}");
        let (loaded, local) =
            (request.ready().unwrap().read(), scene(&studio.shipped(), &descriptor));
        assert_eq!(
            (loaded.clips.len(), loaded.memory_size()),
            (local.clips.len(), local.memory_size())
        );
    }
}
