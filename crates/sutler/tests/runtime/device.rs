//! A device's objects, on an engine that copies text a word at a time.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use sutler::{
    Assets, Bytes, Context, Device, GpuFamily, Kind, LoadResult, Manager, PlaceholderReason,
    Priority, Status, Upload, Uploading, Written,
};

use crate::rig::{Rig, Script, in_memory, rig, update_until};

#[derive(Default)]
struct Engine {
    made: u32,
    alive: Rc<RefCell<HashSet<u32>>>,
    written: Vec<String>,
    placeholders: [Object; 2],
}

#[derive(Default)]
struct Object {
    number: u32,
    words: Vec<String>,
}

impl Upload<Script> for Engine {
    type Object = Object;

    fn create(&mut self, script: &Arc<Script>, _: &Uploading<'_>) -> LoadResult<Object> {
        self.made += 1;
        self.alive.borrow_mut().insert(self.made);
        Ok(Object { number: self.made, words: vec![String::new(); script.text.split(' ').count()] })
    }

    fn write(
        &mut self,
        object: &mut Object,
        script: &Script,
        upload: &Uploading<'_>,
    ) -> LoadResult<Written> {
        let word = script.text.split(' ').nth(upload.piece()).unwrap();
        if word == "refuse" {
            return Err("the engine refuses".into());
        }
        object.words[upload.piece()] = format!("{word}{}", script.consumed);
        self.written.push(word.into());
        Ok(Written::part_if(upload.piece() + 1 < object.words.len()))
    }

    fn reuse(&mut self, object: &mut Object, script: &Arc<Script>) -> bool {
        object.words.len() == script.text.split(' ').count()
    }

    fn size(&self, object: &Object) -> u64 {
        object.words.len() as u64
    }

    fn destroy(&mut self, object: Object) {
        assert!(self.alive.borrow_mut().remove(&object.number));
    }

    fn placeholder(&self, reason: PlaceholderReason) -> Option<&Object> {
        Some(&self.placeholders[usize::from(reason == PlaceholderReason::Failed)])
    }
}

/// It claims 100 MB, and takes six pieces.
struct Large;

impl Kind for Large {
    const NAME: &'static str = "large";

    fn load(_: &mut Context<'_>) -> LoadResult<Self> {
        Ok(Self)
    }

    fn memory_size(&self) -> usize {
        100_000_000
    }
}

impl Upload<Large> for Engine {
    type Object = ();

    fn create(&mut self, _: &Arc<Large>, _: &Uploading<'_>) -> LoadResult<()> {
        Ok(())
    }

    fn write(&mut self, (): &mut (), _: &Large, upload: &Uploading<'_>) -> LoadResult<Written> {
        Ok(Written::part_if(upload.piece() < 5))
    }

    fn size(&self, (): &()) -> u64 {
        0
    }
}

/// The object is its own size.
impl Upload<Bytes> for Engine {
    type Object = Cell<u64>;

    const KEEPS_ASSET: bool = true;

    fn create(&mut self, _: &Arc<Bytes>, _: &Uploading<'_>) -> LoadResult<Cell<u64>> {
        Ok(Cell::new(0))
    }

    fn size(&self, object: &Cell<u64>) -> u64 {
        object.get()
    }
}

fn engine() -> Engine {
    let placeholder = |word: &str| Object { number: 0, words: vec![word.into()] };
    Engine { placeholders: ["waiting", "failed"].map(placeholder), ..Engine::default() }
}

fn start(files: &[(&str, &str)]) -> (Rig, Device<Engine>) {
    let rig = rig(0, files);
    let mut device = Device::new(&rig.assets, engine());
    device.set_time_slice(Duration::MAX);
    (rig, device)
}

fn frame(device: &mut Device<Engine>) {
    device.assets().update();
    device.update();
}

fn frames(device: &mut Device<Engine>, count: usize) {
    for _ in 0..count {
        frame(device);
    }
}

fn shown(device: &Device<Engine>, name: &str) -> String {
    device.get::<Script>(name).unwrap().words.join(" ")
}

fn save(rig: &Rig, device: &mut Device<Engine>, name: &str, text: &str) {
    rig.files.insert(name, text).unwrap();
    rig.assets.reload_changed();
    frames(device, 3);
}

#[test]
fn a_placeholder_shows_until_the_last_piece_and_each_frame_does_one_at_least() {
    let (_rig, mut device) = start(&[("a", "one two three")]);
    device.set_time_slice(Duration::ZERO);
    let seen = [(); 6].map(|()| (shown(&device, "a"), frame(&mut device)).0);
    assert_eq!(seen[..4], ["waiting"; 4]);
    assert_eq!(seen[4..], ["one two three"; 2]);
    assert_eq!((device.stats().objects, device.stats().bytes, device.stats().pending), (1, 3, 0));
}

#[test]
fn uploads_go_by_priority_and_an_urgent_one_interrupts_a_long_one() {
    let (_rig, mut device) = start(&[("a", "a1 a2 a3"), ("b", "b"), ("c", "c"), ("d", "d")]);
    device.set_time_slice(Duration::ZERO);
    let order = [
        ("d", Priority::LOW),
        ("c", Priority::LOW),
        ("a", Priority::HIGH),
        ("b", Priority::NORMAL),
    ];
    let held = order.map(|(name, priority)| device.request::<Script>(name, priority));
    frames(&mut device, 2);
    held[1].set_priority(Priority::URGENT);
    frames(&mut device, 5);
    assert_eq!(device.engine().written, ["a1", "c", "a2", "a3", "b", "d"]);
    assert!(held.iter().all(|resident| resident.is_ready()));
}

#[test]
fn main_memory_is_let_go_with_what_it_shares_unless_the_game_holds_or_inserted_it() {
    let (rig, mut device) = start(&[("a", "share:pixels"), ("pixels", "p"), ("held", "h")]);
    let _held = rig.assets.load::<Script>("held").unwrap();
    rig.assets.insert("made", Script::of("m")).unwrap();
    let _residents = ["a", "held", "made"].map(|name| device.load::<Script>(name).unwrap());
    let statuses = ["a", "pixels", "held", "made"].map(|name| rig.assets.status::<Script>(name));
    assert_eq!(statuses, [Status::Unloaded, Status::Unloaded, Status::Loaded, Status::Cached]);
    assert_eq!(shown(&device, "A"), "share:pixels[p]");

    rig.assets.insert("made", Script::of("again")).unwrap();
    frames(&mut device, 3);
    assert_eq!(shown(&device, "made"), "again");
}

#[test]
fn a_reload_of_what_was_let_go_loads_once_and_is_in_place_if_it_fits() {
    let (rig, mut device) = start(&[("a", "share:pixels x"), ("pixels", "1")]);
    let resident = device.load::<Script>("a").unwrap();
    let number = |device: &Device<Engine>| device.get(&resident).unwrap().number;
    rig.runs.take();
    save(&rig, &mut device, "pixels", "2");
    assert_eq!((&*shown(&device, "a"), number(&device)), ("share:pixels[2] x[2]", 1));
    assert_eq!(rig.runs.take(), ["a", "pixels"]);

    save(&rig, &mut device, "a", "of another length");
    assert_eq!(
        (&*shown(&device, "a"), number(&device), resident.revision()),
        ("of another length", 2, 3)
    );
    assert_eq!((device.stats().bytes, device.engine().alive.borrow().len()), (3, 1));
    assert_eq!(rig.assets.status::<Script>("a"), Status::Unloaded);
}

#[test]
fn a_reload_that_fails_to_load_or_upload_keeps_the_object_until_it_is_mended() {
    let (rig, mut device) = start(&[("a", "good")]);
    let resident = device.load::<Script>("a").unwrap();
    save(&rig, &mut device, "a", "fail");
    assert_eq!((&*shown(&device, "a"), resident.error().is_some()), ("good", true));
    save(&rig, &mut device, "a", "then refuse");
    assert_eq!((&*shown(&device, "a"), device.stats().bytes), ("good", 1));
    assert!(resident.error().unwrap().to_string().contains("the engine refuses"));
    save(&rig, &mut device, "a", "mended");
    assert_eq!((&*shown(&device, "a"), resident.error().is_none()), ("mended", true));
}

#[test]
fn a_missing_file_shows_as_failed_and_arrives_when_it_is_saved() {
    let (rig, mut device) = start(&[("refused", "refuse")]);
    assert!(device.load::<Script>("refused").is_err() && device.load::<Script>("nowhere").is_err());
    let resident = device.request::<Script>("late", Priority::NORMAL);
    frames(&mut device, 2);
    assert_eq!(
        (&*shown(&device, "late"), resident.is_done(), resident.is_ready()),
        ("failed", true, false)
    );
    save(&rig, &mut device, "late", "here");
    assert_eq!(shown(&device, "late"), "here");
}

#[test]
fn a_budget_evicts_the_least_recently_used_and_never_what_is_held_or_drawn() {
    let names = ["held", "drawn", "old", "new", "last"];
    let (_rig, mut device) = start(&names.map(|name| (name, name)));
    let _held = device.load::<Script>("held").unwrap();
    for name in ["drawn", "old", "new"] {
        drop(device.load::<Script>(name).unwrap());
        frame(&mut device);
    }
    device.set_budget(4);
    shown(&device, "drawn");
    drop(device.load::<Script>("last").unwrap());
    frame(&mut device);
    assert_eq!(*device.engine().alive.borrow(), [1, 2, 4, 5].into());
    device.set_budget(0);
    frame(&mut device);
    assert_eq!(*device.engine().alive.borrow(), [1, 2].into());
    frames(&mut device, 8);
    assert_eq!(*device.engine().alive.borrow(), [1].into());
}

#[test]
fn dropping_the_last_resident_cancels_its_load_or_its_upload() {
    let (rig, mut device) = start(&[("a", "a1 a2 a3"), ("b", "b")]);
    device.set_time_slice(Duration::ZERO);
    drop(device.request::<Script>("b", Priority::NORMAL));
    let resident = device.request::<Script>("a", Priority::NORMAL);
    frames(&mut device, 2);
    drop(resident);
    frames(&mut device, 3);
    assert_eq!(
        (rig.runs.all(), &device.engine().written),
        (vec!["a".into()], &vec!["a1".to_owned()])
    );
    assert_eq!((device.stats(), device.engine().alive.borrow().len()), (Default::default(), 0));
}

#[test]
fn loads_wait_while_much_waits_for_upload_but_a_more_urgent_one_does_not() {
    let (rig, mut device) =
        start(&[("large", "size:100000000 2 3 4 5 6"), ("next", "n"), ("urgent", "u")]);
    device.set_time_slice(Duration::ZERO);
    let _large = device.request::<Script>("large", Priority::NORMAL);
    frames(&mut device, 2);
    let _others = [("next", Priority::NORMAL), ("urgent", Priority::HIGH)]
        .map(|(name, priority)| device.request::<Script>(name, priority));
    frames(&mut device, 3);
    assert_eq!(rig.runs.all(), ["large", "urgent"]);
    frames(&mut device, 6);
    assert_eq!(shown(&device, "next"), "n");
}

#[test]
fn loads_that_have_not_begun_are_taken_back_while_uploads_lag() {
    let names = ["a", "b", "c", "d"];
    let assets = Assets::builder().threads(0).time_slice(Duration::ZERO).build().unwrap();
    let mut device = Device::new(&assets, Engine::default());
    device.set_time_slice(Duration::ZERO);
    let held = names.map(|name| device.request::<Large>(name, Priority::NORMAL));
    for _ in 0..40 {
        frame(&mut device);
        let is_in_memory = |name: &&str| assets.status::<Large>(*name) == Status::Loaded;
        assert!(names.into_iter().filter(is_in_memory).count() <= 1);
    }
    assert!(held.iter().all(|resident| resident.is_ready()));
}

#[test]
fn an_object_that_grows_as_it_is_drawn_counts_as_it_is_now() {
    let (_rig, mut device) = start(&[("a", "")]);
    let resident = device.load::<Bytes>("a").unwrap();
    device.get(&resident).unwrap().set(500);
    frame(&mut device);
    assert_eq!(device.stats().bytes, 500);
}

#[test]
fn after_a_lost_device_what_is_wanted_comes_back_on_the_new_one() {
    let (rig, mut device) = start(&[("held", "h"), ("cached", "c")]);
    let held = device.load::<Script>("held").unwrap();
    drop(device.load::<Script>("cached").unwrap());
    let old = device.restore(engine());
    assert_eq!(
        (old.alive.borrow().len(), &*shown(&device, "held"), held.is_ready()),
        (0, "waiting", false)
    );
    frames(&mut device, 2);
    assert_eq!(device.engine().written, ["h"]);
    save(&rig, &mut device, "held", "edited");
    assert_eq!(shown(&device, "held"), "edited");
}

#[test]
fn two_devices_on_one_manager_both_follow_a_reload() {
    let (rig, mut first) = start(&[("a", "1")]);
    let mut second = Device::new(&rig.assets, engine());
    let _held = [first.load::<Script>("a").unwrap(), second.load("a").unwrap()];
    save(&rig, &mut first, "a", "2");
    frames(&mut second, 3);
    assert_eq!([shown(&first, "a"), shown(&second, "a")], ["2", "2"]);
}

#[test]
fn any_mix_of_calls_ends_with_the_newest_content_and_leaks_nothing() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let names = ["a", "b", "c", "d", "e"];
        let rig = rig(seed as usize % 3, &names.map(|name| (name, name)));
        let (mut device, mut texts) = (Device::new(&rig.assets, engine()), names.map(String::from));
        device.set_time_slice(Duration::ZERO);
        let mut held = Vec::new();
        for step in 0..300 {
            let (at, priority) = (random.usize(..5), Priority::new(random.i16(..)));
            match random.u8(..16) {
                0 | 1 => held.push(device.request::<Script>(names[at], priority)),
                2 | 3 if at < held.len() => drop(held.swap_remove(at)),
                4 => {
                    for resident in held.iter().take(at) {
                        resident.set_priority(priority);
                    }
                }
                5 => _ = shown(&device, names[at]),
                6 => drop(device.load::<Script>(names[at]).unwrap()),
                7 => device.set_budget(random.u64(..12)),
                8 if at == 0 => assert!(device.restore(engine()).alive.borrow().is_empty()),
                9 => {
                    texts[at] = vec![step.to_string(); random.usize(1..4)].join(" ");
                    rig.files.insert(names[at], texts[at].clone()).unwrap();
                    rig.assets.reload_changed();
                }
                _ => frame(&mut device),
            }
        }
        update_until(&rig.assets, || {
            frame(&mut device);
            names.map(|name| shown(&device, name)) == texts && device.stats().pending == 0
        });
        let words = texts.iter().map(|text| text.split(' ').count() as u64).sum::<u64>();
        assert_eq!(
            (device.stats().bytes, device.engine().alive.borrow().len()),
            (words, 5),
            "seed {seed}"
        );
        let alive = device.engine().alive.clone();
        drop(device);
        assert!(alive.borrow().is_empty());
        update_until(&rig.assets, || {
            rig.assets.clean_up();
            in_memory(&rig.assets).is_empty()
        });
    }
}

/// It takes one family of block formats, and counts how often it has said so.
struct Gpu(GpuFamily, Cell<u32>);

impl Upload<Bytes> for Gpu {
    type Object = ();

    fn configure(&self, manager: &Manager) -> sutler::Result<()> {
        self.1.set(self.1.get() + 1);
        GpuFamily::set_for(manager, &[self.0])
    }

    fn create(&mut self, _: &Arc<Bytes>, _: &Uploading<'_>) -> LoadResult<()> {
        Ok(())
    }

    fn size(&self, (): &()) -> u64 {
        0
    }
}

#[test]
fn each_engine_configures_the_manager_once_before_its_first_load() {
    let assets = Assets::builder().threads(0).build().unwrap();
    let mut device = Device::new(&assets, Gpu(GpuFamily::Astc, Cell::new(0)));
    let _held = ["a.bin", "b.bin"].map(|key| device.request::<Bytes>(key, Priority::NORMAL));
    assert_eq!(assets.device_formats(), Some(vec![GpuFamily::Astc]));
    assert_eq!(device.restore(Gpu(GpuFamily::Bc, Cell::new(0))).1.get(), 1);
    assert_eq!(assets.device_formats(), Some(vec![GpuFamily::Bc]));
}
