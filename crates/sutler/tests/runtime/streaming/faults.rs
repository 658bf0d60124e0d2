//! Damaged levels, a host that goes away, and a budget that is too small.

use std::time::Duration;

use sutler::ErrorKind;

use super::rig::{Image, World, bytes_of};
use super::{FILES, stream_all};
use crate::rig::start_logging;

#[test]
fn a_damaged_level_leaves_the_coarser_ones_and_is_reported_once() {
    let (log, mut world) = (start_logging(), World::new(0, &[("cracked", "1024 red")]));
    world.disk.lock().unwrap().damaged_level = Some(1);
    let image = &world.device.stream::<Image>("cracked");
    for _ in 0..3 {
        world.look(&[(image, 1024.0)]);
        world.clock.advance(Duration::from_secs(60));
    }
    assert_eq!((world.side(image), world.device.is_settled()), (256, true));
    assert_eq!(world.reads(), [(5, 11), (0, 5), (4, 5), (3, 4), (2, 3), (1, 2)]);
    assert_eq!(world.device.residency(image).error.unwrap().kind(), ErrorKind::Damaged);
    assert_eq!(log.lock().unwrap().iter().filter(|line| line.contains("cracked")).count(), 1);

    world.disk.lock().unwrap().damaged_level = None;
    world.files.insert("cracked", "1024 mended").unwrap();
    world.assets.reload_changed();
    world.look(&[(image, 1024.0)]);
    assert_eq!((world.side(image), world.device.residency(image).error.is_none()), (1024, true));
}

#[test]
fn a_host_that_is_away_is_asked_less_and_less_often_until_it_is_back() {
    let mut world = World::new(0, &FILES);
    let a = &world.device.stream::<Image>("a");
    world.look(&[(a, 128.0)]);
    world.disk.lock().unwrap().is_away = true;
    let b = &world.device.stream::<Image>("b");
    world.reads();
    let pass = |world: &mut World, seconds| {
        for _ in 0..seconds {
            world.look(&[(a, 1024.0), (b, 256.0)]);
            world.clock.advance(Duration::from_secs(1));
        }
    };
    pass(&mut world, 30);
    // Each was tried after 0, 1, 3, 7 and 15 seconds.
    assert_eq!((world.side(a), world.side(b), world.reads().len()), (128, 0, 10));
    assert!([a, b].iter().all(|it| world.device.residency(it).error.is_some()));

    world.disk.lock().unwrap().is_away = false;
    pass(&mut world, 2);
    assert_eq!((world.side(a), world.side(b)), (1024, 256));
    assert!([a, b].iter().all(|it| world.device.residency(it).error.is_none()));
}

#[test]
fn a_missing_file_appears_when_it_is_saved() {
    let mut world = World::new(0, &[]);
    let image = &world.device.stream::<Image>("late");
    world.device.settle();
    assert_eq!(world.device.residency(image).error.unwrap().kind(), ErrorKind::NotFound);
    world.files.insert("late", "256 red").unwrap();
    world.assets.reload_changed();
    world.look(&[(image, 256.0)]);
    assert_eq!(world.side(image), 256);
}

#[test]
fn a_budget_below_the_coarse_levels_keeps_those_and_reads_no_others() {
    let mut world = World::new(0, &FILES);
    world.device.set_budget(100);
    let [a, b, c] = &stream_all(&world);
    world.look(&[(a, 1024.0), (b, 64.0)]);
    assert_eq!([a, b, c].map(|it| world.side(it)), [32; 3]);
    assert_eq!((world.reads().len(), world.device.stats().bytes), (3, 3 * bytes_of(32)));
    assert!(world.device.is_settled());
}

#[test]
fn levels_that_cannot_be_matched_with_the_coarse_ones_are_reported() {
    let mut world = World::new(0, &FILES);
    let _old = world.assets.load::<Image>("a{Levels=coarse}").unwrap();
    world.files.insert("a", "1024 pink").unwrap();
    let a = &world.device.stream::<Image>("a");
    for _ in 0..2 {
        world.look(&[(a, 1024.0)]);
        world.clock.advance(Duration::from_secs(1));
    }
    assert_eq!((world.side(a), world.paint(a)), (32, "red"));
    assert!(world.device.residency(a).error.unwrap().to_string().contains("has changed"));
}

#[test]
fn large_assets_that_have_no_finer_levels_do_not_all_load_at_once() {
    let mut world = World::new(0, &[]);
    world.device.set_time_slice(Duration::ZERO);
    let stream = |name: u32| {
        world.files.insert(&name.to_string(), "2048 whole").unwrap();
        world.device.stream::<Image>(name.to_string())
    };
    let _images: Vec<_> = (0..200).map(stream).collect();
    for _ in 0..60 {
        world.frame(&[]);
    }
    let loaded = world.reads().len() as u64 - world.device.stats().objects as u64;
    assert!(loaded * bytes_of(2048) < 256 << 20, "{loaded} wait for upload");
}

#[test]
fn a_host_that_is_slow_to_fail_still_lets_the_view_settle() {
    let mut world = World::new(0, &[]);
    let stream = |name: u32| {
        world.files.insert(&name.to_string(), "4096 red").unwrap();
        world.device.stream::<Image>(name.to_string())
    };
    let images: Vec<_> = (0..8).map(stream).collect();
    world.device.settle();
    let mut disk = world.disk.lock().unwrap();
    (disk.is_away, disk.slow_clock) = (true, Some(world.clock.clone()));
    drop(disk);
    let wants: Vec<_> = images.iter().map(|image| (image, 4096.0)).collect();
    assert!((0..20).any(|_| {
        world.frame(&wants);
        world.device.is_settled()
    }));
    world.reads();
    world.device.settle();
    assert!(world.reads().len() <= images.len());
}

#[test]
fn what_the_engine_had_no_memory_for_is_tried_again() {
    let mut world = World::new(0, &FILES);
    let [a, b] = &["a", "b"].map(|name| world.device.stream::<Image>(name));
    world.look(&[(a, 1024.0)]);
    world.device.engine_mut().is_out_of_memory = true;
    world.device.set_budget(1_000_000);
    let c = &world.device.stream::<Image>("c");
    world.look(&[(a, 100.0), (b, 128.0)]);
    assert_eq!([a, b, c].map(|it| world.side(it)), [1024, 32, 0]);
    world.device.engine_mut().is_out_of_memory = false;
    world.clock.advance(Duration::from_secs(1));
    world.look(&[(a, 100.0), (b, 128.0)]);
    assert_eq!([a, b, c].map(|it| world.side(it)), [128, 128, 32]);
}
