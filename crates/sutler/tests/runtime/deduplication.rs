//! A game's own kind, whose assets of equal content share one value.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use sutler::vfs::Memory;
use sutler::{
    Asset, Assets, ContentId, Context, Device, Kind, LoadResult, Priority, Shareable, Upload,
    Uploading, Written,
};

use crate::rig::{Runs, Script, memory};

const WORD_BYTES: u64 = 10_000;

/// Its file is any text, or a command: `beside:x` adds that file, `consume:x` adds that poem, `panic` panics, and
/// `shout` adds a setting.
#[derive(Clone, Debug)]
struct Poem(Arc<str>);

impl Kind for Poem {
    const NAME: &'static str = "poem";

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let file = context.read()?;
        context.deduplicate(&ContentId::new(&file), |context| {
            let source = str::from_utf8(&file)?;
            context.provided::<Arc<Runs>>()[0].enter(source);
            let mut text = source.to_owned();
            match source.split_once(':').unwrap_or((source, "")) {
                ("beside", name) => {
                    let path = context.resolve(name)?;
                    text += str::from_utf8(&context.read_file(path)?)?;
                }
                ("consume", name) => text += &context.consume::<Self>(name)?.0,
                ("shout", _) => text += &context.setting("custom.mark").unwrap_or_default(),
                ("panic", _) => panic!("as scripted"),
                _ => {}
            }
            Ok(Self(text.into()))
        })
    }

    fn memory_size(&self) -> usize {
        self.0.split(' ').count() * WORD_BYTES as usize
    }
}

impl Shareable for Poem {
    fn is_clone_of(&self, original: &Self) -> bool {
        Arc::ptr_eq(&self.0, &original.0)
    }
}

/// Writes a word at a time, and knows which of its objects are alive.
#[derive(Default)]
struct Engine {
    made: u32,
    alive: HashSet<u32>,
}

impl Upload<Poem> for Engine {
    type Object = (u32, Vec<String>);

    fn create(&mut self, poem: &Arc<Poem>, _: &Uploading<'_>) -> LoadResult<Self::Object> {
        self.made += 1;
        self.alive.insert(self.made);
        Ok((self.made, vec![String::new(); poem.0.split(' ').count()]))
    }

    fn write(
        &mut self,
        (_, words): &mut Self::Object,
        poem: &Poem,
        upload: &Uploading<'_>,
    ) -> LoadResult<Written> {
        words[upload.piece()] = poem.0.split(' ').nth(upload.piece()).unwrap().into();
        Ok(Written::part_if(upload.piece() + 1 < words.len()))
    }

    fn reuse(&mut self, (_, words): &mut Self::Object, poem: &Arc<Poem>) -> bool {
        words.len() == poem.0.split(' ').count()
    }

    fn size(&self, (_, words): &Self::Object) -> u64 {
        words.len() as u64
    }

    fn destroy(&mut self, (number, _): Self::Object) {
        assert!(self.alive.remove(&number));
    }
}

fn start(threads: usize, files: &[(&str, &str)]) -> (Assets, Memory, Arc<Runs>) {
    let (files, runs) = (memory(files), Arc::<Runs>::default());
    let builder = runs.builder(threads).mount(files.clone());
    let assets = builder.plugin(|registry| _ = registry.provide(runs.clone())).build().unwrap();
    (assets, files, runs)
}

fn are_one(a: &Asset<Poem>, b: &Asset<Poem>) -> bool {
    let is_same = Arc::ptr_eq(&a.snapshot(), &b.snapshot());
    assert_eq!(is_same, a.info().content_id().is_some_and(|id| Some(id) == b.info().content_id()));
    is_same
}

#[test]
fn loads_that_come_while_the_value_is_being_made_wait_for_it() {
    let (assets, _, runs) = start(3, &[("a", "rose"), ("b", "rose"), ("c", "rose"), ("d", "")]);
    runs.shut("rose");
    let requests = ["a", "b", "c"].map(|name| assets.request::<Poem>(name, Priority::NORMAL));
    runs.await_start("rose");
    assets.load::<Script>("d").unwrap();
    runs.open("rose");
    let [a, b, c] = requests.map(|request| request.wait().unwrap());
    assert!(are_one(&a, &b) && are_one(&a, &c) && a.id() != b.id());
    assert_eq!((runs.count("rose"), assets.stats().asset_bytes), (1, WORD_BYTES));
    let poems = assets.stats().kinds.into_iter().find(|kind| kind.name == Poem::NAME).unwrap();
    assert_eq!((poems.loads.count, poems.loads.bytes), (3, WORD_BYTES));
}

#[test]
fn other_flags_other_settings_and_other_files_keep_values_apart() {
    let files = [("a/p", "beside:x"), ("a/x", "1"), ("b/p", "beside:x"), ("b/x", "2")];
    let (assets, files, _) = start(0, &files);
    for name in ["c", "d", "e"] {
        files.insert(name, "shout").unwrap();
    }
    assets.set_setting("e", "custom.mark", "!").unwrap();
    let [a, b, c, d, e, flagged] =
        ["a/p", "b/p", "c", "d", "e", "c{Loud}"].map(|name| assets.load::<Poem>(name).unwrap());
    assert_eq!(
        [&a, &b, &e].map(|it| it.read().0.to_string()),
        ["beside:x1", "beside:x2", "shout!"]
    );
    assert!(are_one(&c, &d) && !are_one(&c, &e) && !are_one(&c, &flagged));

    assets.set_setting("d", "custom.mark", "!").unwrap();
    assets.reload_changed();
    assert!(are_one(&d, &e) && &*c.read().0 == "shout");

    // `d` took its value from `e`, and must still know what the setting was.
    assets.set_setting("d", "custom.mark", "").unwrap();
    assets.reload_changed();
    assert_eq!(&*d.read().0, "shout");
}

#[test]
fn a_panic_or_a_cycle_while_a_value_is_made_leaves_no_one_waiting() {
    let files = [("a", "panic"), ("b", "panic"), ("c", "consume:d"), ("d", "consume:d")];
    for threads in [0, 2] {
        let (assets, ..) = start(threads, &files);
        let requests = files.map(|(name, _)| assets.request::<Poem>(name, Priority::NORMAL));
        for (request, (name, _)) in requests.iter().zip(files) {
            assert!(request.wait().unwrap_err().to_string().contains(&format!("\"{name}\"")));
        }
    }
}

#[test]
fn a_kinds_budget_counts_a_value_once() {
    let (assets, ..) = start(0, &[("a", "rose"), ("b", "rose"), ("c", "rose")]);
    assets.set_kind_budget::<Poem>(WORD_BYTES);
    for name in ["a", "b", "c"] {
        drop(assets.load::<Poem>(name).unwrap());
        assets.update();
    }
    let stats = assets.stats();
    let poems = stats.kinds.iter().find(|kind| kind.name == "poem").unwrap();
    assert_eq!((stats.evictions, poems.cached.count, poems.cached.bytes), (0, 3, WORD_BYTES));
}

#[test]
fn a_value_counts_as_held_while_any_of_its_assets_is_and_once_against_a_strategys_limit() {
    let (assets, ..) = start(0, &[("a", "rose"), ("b", "rose"), ("c", "rose")]);
    assets.set_strategy(sutler::Lru::new().max_bytes(2 * WORD_BYTES));
    let [a, b, c] = ["a", "b", "c"].map(|name| assets.load::<Poem>(name).unwrap());
    let held_and_cached = || {
        assets.update();
        let stats = assets.stats();
        let poems = stats.kinds.iter().find(|kind| kind.name == "poem").unwrap();
        assert_eq!(stats.evictions, 0);
        [poems.held, poems.cached].map(|usage| (usage.count, usage.bytes))
    };
    drop((a, b));
    assert_eq!(held_and_cached(), [(1, WORD_BYTES), (2, 0)]);
    drop(c);
    assert_eq!(held_and_cached(), [(0, 0), (3, WORD_BYTES)]);
}

#[test]
fn after_any_saves_requests_and_lost_devices_each_content_is_there_once() {
    const TEXTS: [&str; 4] = ["a rose", "a lily", "is a rose", "fin"];
    let names = ["a", "b", "c", "d", "e", "f"];
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut texts = HashMap::from(names.map(|name| (name, TEXTS[0])));
        let (assets, files, _) = start(0, &names.map(|name| (name, TEXTS[0])));
        let mut device = Device::new(&assets, Engine::default());
        device.set_time_slice(std::time::Duration::ZERO);
        device.set_budget(0);
        let (mut held, mut residents) = (HashMap::new(), HashMap::new());
        for _ in 0..60 {
            let name = random.choice(names).unwrap();
            match random.u8(..16) {
                0..=2 => {
                    texts.insert(name, random.choice(TEXTS).unwrap());
                    files.insert(name, texts[name]).unwrap();
                    assets.reload_changed();
                }
                3..=4 => _ = held.insert(name, assets.load::<Poem>(name).unwrap()),
                5 => _ = held.remove(name),
                6..=8 => {
                    let priority = Priority::new(random.i16(..));
                    residents.insert(name, device.request::<Poem>(name, priority));
                }
                9 => _ = residents.remove(name),
                10 => assert!(device.restore(Engine::default()).alive.is_empty()),
                _ => {
                    assets.update();
                    device.update();
                }
            }
        }
        for _ in 0..100 {
            assets.update();
            device.update();
        }
        let words = |names: Vec<&str>| -> u64 {
            let distinct = HashSet::<_>::from_iter(names.into_iter().map(|name| texts[name]));
            distinct.into_iter().map(|text| text.split(' ').count() as u64).sum()
        };
        for (name, resident) in &residents {
            assert_eq!(device.get(resident).unwrap().1.join(" "), texts[name], "seed {seed}");
        }
        let stats = device.stats();
        assert_eq!(stats.bytes, words(residents.keys().copied().collect()), "seed {seed}");
        assert_eq!(stats.objects, device.engine().alive.len(), "seed {seed}");

        drop((residents, device));
        assets.clean_up();
        assert!(held.iter().all(|(name, poem)| *poem.read().0 == *texts[name]), "seed {seed}");
        let expected = words(held.keys().copied().collect()) * WORD_BYTES;
        assert_eq!(assets.stats().asset_bytes, expected, "seed {seed}");
    }
}
