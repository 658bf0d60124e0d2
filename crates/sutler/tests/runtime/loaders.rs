//! Loaders that compose, make parts, need no file or wrap another.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use sutler::{Assets, Bytes, Context, ErrorKind, Kind, LoadResult, Priority, Relation};

use crate::rig::{Rig, Script, memory, rig};

#[test]
fn the_parts_of_a_file_share_one_parse_and_do_not_hold_it() {
    static PARSES: AtomicUsize = AtomicUsize::new(0);
    struct Table(Vec<String>);
    impl Kind for Table {
        const NAME: &'static str = "table";
        fn load(context: &mut Context<'_>) -> LoadResult<Self> {
            PARSES.fetch_add(1, Ordering::Relaxed);
            Ok(Self(str::from_utf8(&context.read()?)?.split(',').map(str::to_owned).collect()))
        }
    }
    let files =
        memory(&[("a.csv", "zero,one"), ("b#1.csv", "whole,name"), ("c.csv#1.bin", "no table")]);
    let builder = Assets::builder().threads(0).mount(files).format(&[".CSV"], |context| {
        let (file, part) = context.split('#');
        let table = context.consume::<Table>(file)?;
        Ok(Bytes::new(table.0.get(part.map_or(Ok(0), str::parse)?).ok_or("no such cell")?.as_str()))
    });
    let assets = builder.build().unwrap();
    let cells = ["a.csv#1", "a.csv#0", "b#1.csv", "b#1.csv#1", "c.csv#1.bin"]
        .map(|key| assets.load::<Bytes>(key).unwrap());
    assert!(
        cells
            .iter()
            .map(|cell| cell.read().to_vec())
            .eq(["one", "zero", "whole", "name", "no table"].map(Vec::from))
    );
    assert_eq!(cells[0].info().path().unwrap().as_str(), "a.csv");
    assert_eq!((PARSES.load(Ordering::Relaxed), assets.clean_up()), (2, 2));
    assert_eq!(
        assets.load::<Bytes>("a.csv#2").unwrap_err().to_string(),
        "cannot load \"a.csv#2\": no such cell"
    );
}

#[test]
fn a_procedural_loader_needs_no_file_and_wrappers_apply_to_it_in_order() {
    let suffix = |suffix: &'static str| {
        move |context: &mut Context<'_>, next: sutler::Next<'_, Bytes>| {
            Ok(Bytes::new([&next.load(context)?[..], suffix.as_bytes()].concat()))
        }
    };
    let builder =
        Assets::builder().procedural("dots", |_, count| Ok(Bytes::new(".".repeat(count.parse()?))));
    let assets = builder.wrap(suffix("a")).wrap(suffix("b")).build().unwrap();
    let dots = assets.load::<Bytes>("Dots:3").unwrap();
    assert_eq!((&dots.read()[..], dots.info().path()), (&b"...ab"[..], None));
    assert_eq!(assets.load::<Bytes>("dots:x").unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn an_asset_lists_its_dependencies_once_each() {
    let Rig { assets, .. } =
        rig(0, &[("a", "hold:b hold:B consume:c name:d"), ("b", ""), ("c", "")]);
    let dependencies = assets.load::<Script>("a").unwrap().info().dependencies();
    let listed = dependencies.iter().map(|edge| (edge.relation(), edge.key().as_str()));
    assert!(listed.eq([
        (Relation::Holds, "b"),
        (Relation::Consumes, "c"),
        (Relation::Refers, "d")
    ]));
}

#[test]
fn started_dependencies_load_in_parallel() {
    let Rig { assets, runs, .. } =
        rig(2, &[("top", "start:a start:b hold:a hold:b"), ("a", ""), ("b", "")]);
    for name in ["a", "b"] {
        runs.shut(name);
    }
    let top = assets.request::<Script>("top", Priority::NORMAL);
    for name in ["a", "b"] {
        runs.await_start(name);
    }
    for name in ["a", "b"] {
        runs.open(name);
    }
    assert_eq!(top.wait().unwrap().read().held.len(), 2);
}

#[test]
fn a_loader_that_goes_round_its_context_still_finishes_or_finds_its_cycle() {
    let manager = Arc::new(std::sync::OnceLock::<Assets>::new());
    let inner = Arc::downgrade(&manager);
    let builder = Assets::builder().threads(1).mount(memory(&[("a", "text")])).procedural(
        "via",
        move |_, other| {
            let other = if other == "self" { "via:self" } else { other };
            Ok(Bytes::clone(&inner.upgrade().unwrap().wait().load(other)?.read()))
        },
    );
    let assets = manager.get_or_init(|| builder.build().unwrap());
    let load = |key| pollster::block_on(assets.request::<Bytes>(key, Priority::NORMAL));
    assert_eq!(&load("via:via:a").unwrap().read()[..], b"text");
    assert_eq!(load("via:self").unwrap_err().kind(), ErrorKind::Cycle);
}

#[test]
fn random_graphs_share_each_asset_and_fail_exactly_what_needs_a_failure() {
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let Rig { assets, files, .. } = rig(random.usize(..4), &[]);
        let mut fails = [false; 14];
        for node in (0..fails.len()).rev() {
            let needs: Vec<_> = (node + 1..fails.len()).filter(|_| random.u8(..4) == 0).collect();
            let broken = random.u8(..12) == 0;
            fails[node] = broken || needs.iter().any(|&other| fails[other]);
            let starts = needs.iter().map(|other| format!("start:{other} "));
            let holds = needs.iter().map(|other| format!("hold:{other} "));
            files
                .insert(
                    &node.to_string(),
                    starts.chain(holds).chain(broken.then(|| "fail".into())).collect::<String>(),
                )
                .unwrap();
        }
        let requests: Vec<_> = (0..fails.len())
            .map(|node| assets.request::<Script>(node.to_string(), Priority::NORMAL))
            .collect();
        for (node, request) in requests.iter().enumerate() {
            assert_eq!(request.wait().is_err(), fails[node], "seed {seed}, node {node}");
        }
        let values: Vec<_> = requests
            .iter()
            .filter_map(|request| request.ready())
            .flat_map(|asset| asset.read().held.clone())
            .collect();
        assert!(
            values.iter().all(|held| requests.iter().any(|request| request.ready() == Some(held))),
            "seed {seed}"
        );
    }
}
