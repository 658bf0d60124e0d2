//! Cells, which load by their distance from viewers.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fastrand::Rng;
use sutler::{
    Assets, Bounds, CellEvent, Cells, Context, ErrorKind, Key, Kind, Level, LevelTable, Levels,
    LoadResult, Priority, Selection, Status, Streamable, Viewer,
};

use crate::rig::{Rig, Script, rig};
use crate::viewer::{any_number, any_point};

/// Cell `n` spans x from `10 n` to `10 n + 10`, and has the file `n.script`.
fn row(threads: usize, count: u32, range: f32) -> (Rig, Cells<u32>) {
    let rig = rig(threads, &[]);
    let mut cells = Cells::new(&rig.assets, range);
    for id in 0..count {
        let (x, name) = (id as f32 * 10.0, format!("{id}.script"));
        rig.files.insert(&name, "text").unwrap();
        let bounds = Bounds { min: [x, 0.0, 0.0], max: [x + 10.0, 1.0, 1.0] };
        cells.insert(id, bounds, Key::<Script>::from(name));
    }
    (rig, cells)
}

fn at(x: f32) -> Viewer {
    Viewer::at([x, 0.0, 0.0])
}

fn held(cells: &Cells<u32>) -> Vec<u32> {
    BTreeSet::from_iter(cells.held().map(|(&id, _)| id)).into_iter().collect()
}

/// Starts, loads and reports, with no workers. `+` is ready, `!` failed and `-` dropped.
fn frame(assets: &Assets, cells: &mut Cells<u32>, viewers: &[Viewer]) -> String {
    let mut events = cells.update(viewers);
    assets.update();
    events.extend(cells.update(viewers));
    let words = events.iter().map(|event| match event {
        CellEvent::Ready(id) => format!("+{id}"),
        CellEvent::Failed(id, _) => format!("!{id}"),
        CellEvent::Dropped(id) => format!("-{id}"),
        other => panic!("{other:?}"),
    });
    words.collect::<Vec<_>>().join(" ")
}

#[test]
fn near_cells_load_first_and_are_released_when_the_viewer_leaves() {
    let (Rig { assets, runs, .. }, mut cells) = row(0, 20, 20.0);
    assert_eq!(frame(&assets, &mut cells, &[at(52.0)]), "+3 +4 +5 +6 +7");
    assert_eq!(runs.take(), [5, 4, 6, 3, 7].map(|id| format!("{id}.script")));
    assert_eq!((cells.status(&5), cells.status(&8)), (Status::Loaded, Status::Unloaded));
    assert_eq!(assets.clean_up(), 0);
    assert_eq!(frame(&assets, &mut cells, &[]), "-3 -4 -5 -6 -7");
    assert_eq!(assets.clean_up(), 5);
}

#[test]
fn priorities_follow_the_viewer() {
    let (Rig { assets, runs, .. }, mut cells) = row(0, 4, 100.0);
    cells.update(&[at(0.0)]);
    assert_eq!(cells.group(&0).unwrap().priority(), Priority::HIGH);
    frame(&assets, &mut cells, &[at(39.0)]);
    assert_eq!(runs.take(), [3, 2, 1, 0].map(|id| format!("{id}.script")));
}

#[test]
fn a_cell_that_is_left_before_it_loads_is_cancelled_and_never_reported() {
    let (Rig { assets, runs, .. }, mut cells) = row(0, 20, 1.0);
    assert!(cells.update(&[at(5.0)]).is_empty());
    assert_eq!(frame(&assets, &mut cells, &[at(155.0)]), "+15");
    assert_eq!(runs.take(), ["15.script"]);
}

#[test]
fn a_viewer_that_moves_to_and_fro_within_the_margin_drops_nothing() {
    let (Rig { assets, .. }, mut cells) = row(0, 20, 20.0);
    cells.set_margin(6.0);
    frame(&assets, &mut cells, &[at(49.0)]);
    assert_eq!(frame(&assets, &mut cells, &[at(51.0)]), "+7");
    for x in [44.5, 55.5, 44.5] {
        assert_eq!(frame(&assets, &mut cells, &[at(x)]), "");
    }
    assert_eq!(frame(&assets, &mut cells, &[at(43.5)]), "-7");
}

#[test]
fn cells_load_ahead_of_a_moving_viewer_and_stay_when_it_stops_or_turns() {
    let (Rig { assets, runs, .. }, mut cells) = row(0, 30, 20.0);
    cells.set_lead(Duration::from_secs(2));
    let moving = |speed| [at(105.0).with_velocity([speed, 0.0, 0.0])];
    frame(&assets, &mut cells, &moving(5.0));
    assert_eq!(runs.take(), [10, 11, 9, 12, 8, 13].map(|id| format!("{id}.script")));
    assert_eq!(frame(&assets, &mut cells, &moving(1e9)), "+14", "a lead is at most the range");
    assert_eq!(frame(&assets, &mut cells, &moving(0.0)), "");
    assert_eq!(frame(&assets, &mut cells, &moving(-5.0)), "+7");
}

#[test]
fn each_viewer_keeps_its_own_cells_and_one_with_no_position_stays_where_it_was() {
    let (Rig { assets, .. }, mut cells) = row(0, 20, 1.0);
    assert_eq!(frame(&assets, &mut cells, &[at(5.0), at(155.0), at(6.0)]), "+0 +15");
    assert_eq!(frame(&assets, &mut cells, &[at(f32::NAN), at(f32::INFINITY)]), "");
    assert_eq!(frame(&assets, &mut cells, &[at(5.0)]), "-15");
}

#[test]
fn a_failure_is_reported_once_and_can_be_retried() {
    let (Rig { assets, files, .. }, mut cells) = row(0, 2, 50.0);
    let keys = ["0.script", "late.script"].map(Key::<Script>::new);
    cells.insert(0, Bounds::default(), keys.clone());
    assert_eq!(cells.wait(&[at(0.0)], 50.0).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(frame(&assets, &mut cells, &[at(0.0)]), "!0 +1");
    assert_eq!(frame(&assets, &mut cells, &[at(0.0)]), "");
    assert_eq!(cells.group(&0).unwrap().keys::<Script>(), keys[..1]);
    assert_eq!((cells.status(&0), cells.progress(&[at(0.0)], 50.0).failed), (Status::Failed, 1));
    files.insert("late.script", "").unwrap();
    assert_eq!(cells.retry(), 1);
    assert_eq!(frame(&assets, &mut cells, &[at(0.0)]), "+0");
}

#[test]
fn a_loading_screen_waits_for_the_near_cells_alone() {
    for threads in [0, 2] {
        let (_rig, mut cells) = row(threads, 100, 900.0);
        let progress = cells.progress(&[at(5.0)], 300.0);
        assert_eq!((progress.total, progress.loaded, progress.is_done), (31, 0, false));
        cells.wait(&[at(5.0)], 300.0).unwrap();
        assert_eq!(held(&cells), Vec::from_iter(0..31));
        assert_eq!(cells.progress(&[at(5.0)], 300.0).fraction(), 1.0);
        assert_eq!(cells.progress(&[at(5.0)], f32::INFINITY).total, 91);
    }
}

#[test]
fn a_viewer_that_jumps_every_frame_gives_bounded_work() {
    let (Rig { assets, runs, .. }, mut cells) = row(0, 2000, 300.0);
    let mut rng = Rng::with_seed(3);
    for _ in 0..100 {
        cells.update(&[at(rng.f32() * 20_000.0)]);
        assets.update();
        assert!(runs.take().len() <= 16 && cells.held().len() <= 80);
    }
}

/// It has two levels, and says which were asked for.
struct Mipped(Option<Levels>);

impl Kind for Mipped {
    const NAME: &'static str = "mipped";

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        context.read()?;
        Ok(Self(context.levels()?))
    }
}

impl Streamable for Mipped {
    fn level_table(&self) -> LevelTable {
        let loaded = self.0.as_ref().map_or(0..2, |levels| levels.among(2, 1));
        LevelTable::new(vec![Level::new(4, 2.0), Level::new(1, 1.0)], loaded)
    }
}

#[test]
fn a_selection_can_load_only_the_coarse_levels_of_a_kind() {
    let Rig { assets, .. } = rig(0, &[("a/1.mip", ""), ("b.mip", ""), ("c.script", "")]);
    let selection = Selection::new().glob_as::<Mipped>("a/*").coarse::<Mipped>().glob("c.script");
    let selection = selection.key(Key::<Mipped>::new("b.mip{Levels=0..1}"));
    let group = assets.group(selection.clone());
    group.wait().unwrap();
    let keys = group.keys::<Mipped>();
    assert_eq!(keys, ["b.mip{Levels=coarse}", "a/1.mip{Levels=coarse}"].map(Key::new));
    assert_eq!(assets.get(&keys[1]).unwrap().read().level_table().loaded(), 1..2);
    assert_eq!(group.keys::<Script>(), [Key::new("c.script")]);

    let _next = assets.group(selection);
    drop(group);
    assert_eq!(assets.clean_up(), 0, "a group that is yet to be listed keeps its members");
}

/// What the game knows from the events, and from its own calls.
#[derive(Default)]
struct Model {
    bounds: BTreeMap<u32, Bounds>,
    shown: BTreeSet<u32>,
}

impl Model {
    fn update(&mut self, cells: &mut Cells<u32>, viewers: &[Viewer]) {
        let before = held(cells);
        for event in cells.update(viewers) {
            match event {
                CellEvent::Ready(id) => {
                    assert!(self.shown.insert(id) && cells.group(&id).is_some())
                }
                CellEvent::Dropped(id) => assert!(self.shown.remove(&id)),
                other => panic!("{other:?}"),
            }
        }
        let after = held(cells);
        assert!(after.iter().filter(|id| !before.contains(id)).count() <= 16);
        assert!(before.iter().filter(|id| !after.contains(id)).count() <= 32);
    }

    fn within(&self, viewers: &[Viewer], distance: f32) -> BTreeSet<u32> {
        let is_near = |bounds| viewers.iter().any(|viewer| viewer.distance_to(bounds) <= distance);
        self.bounds.iter().filter(|&(_, &bounds)| is_near(bounds)).map(|(&id, _)| id).collect()
    }
}

#[test]
fn after_any_moves_and_edits_the_cells_in_range_are_loaded_and_the_far_ones_are_not() {
    for seed in 0..12 {
        let (rng, Rig { assets, .. }) = (&mut Rng::with_seed(seed), rig(0, &[("a.script", "")]));
        let point = |rng: &mut Rng| [(); 3].map(|()| rng.f32() * 400.0 - 200.0);
        let (mut range, mut model) = (60.0, Model::default());
        let mut cells = Cells::new(&assets, range);
        for _ in 0..12 {
            for _ in 0..40 {
                let (id, min) = (rng.u32(..300), point(rng));
                let max = min.map(|at| at + [0.0, 5.0, 70.0, 900.0, f32::INFINITY][rng.usize(..5)]);
                if rng.u8(..5) == 0 {
                    assert_eq!(cells.remove(&id), model.bounds.remove(&id).is_some());
                } else {
                    cells.insert(id, Bounds { min, max }, Key::<Script>::new("a.script"));
                    model.bounds.insert(id, Bounds { min, max });
                }
            }
            if rng.u8(..3) == 0 {
                range = rng.f32() * rng.f32() * 300.0;
                cells.set_range(range);
            }
            let viewers: Vec<_> = (0..rng.u8(..4)).map(|_| Viewer::at(point(rng))).collect();
            let is_settled = rng.bool();
            for _ in 0..if is_settled { 21 } else { rng.u8(1..3) } {
                model.update(&mut cells, &viewers);
                assets.update();
            }
            if is_settled {
                assert!(model.shown.iter().eq(&held(&cells)), "seed {seed}");
                assert!(model.shown.is_superset(&model.within(&viewers, range)), "seed {seed}");
                assert!(
                    model.shown.is_subset(&model.within(&viewers, range * 1.251)),
                    "seed {seed}"
                );
            }
        }
    }
}

#[test]
fn any_numbers_are_harmless() {
    let (rng, Rig { assets, .. }) = (&mut Rng::with_seed(4), rig(0, &[]));
    for _ in 0..60 {
        let mut cells = Cells::new(&assets, any_number(rng));
        cells.set_margin(any_number(rng));
        cells.set_lead([Duration::ZERO, Duration::from_secs(1), Duration::MAX][rng.usize(..3)]);
        for id in 0..12 {
            cells.insert(
                id % 9,
                Bounds { min: any_point(rng), max: any_point(rng) },
                Selection::new(),
            );
            let viewers = [Viewer::at(any_point(rng)).with_velocity(any_point(rng))];
            let distance = any_number(rng);
            cells.update(&viewers);
            cells.wait(&viewers, distance).unwrap();
            assert!(cells.progress(&viewers, distance).is_done);
            cells.set_range(any_number(rng));
        }
        cells.update(&[]);
        assert_eq!(cells.held().len(), 0);
    }
}
