//! Levels that come and go by need, on an engine that checks for torn objects and counts its bytes.

mod faults;
mod rig;

use std::time::Duration;

use sutler::vfs::{Layer, Placement};
use sutler::{Levels, Streamed};

use crate::rig::memory;
use rig::{Engine, Image, World, bytes_of};

const FILES: [(&str, &str); 3] = [("a", "1024 red"), ("b", "1024 green"), ("c", "1024 blue")];

fn stream_all(world: &World) -> [Streamed<Image>; 3] {
    FILES.map(|(name, _)| world.device.stream(name))
}

#[test]
fn each_level_is_read_once_and_none_stays_in_main_memory() {
    let mut world = World::new(0, &FILES);
    let a = world.device.stream::<Image>("a");
    assert!(world.device.object(&a).is_none() && !world.device.is_settled());
    for (pixels, side) in [(0.0, 32), (100.0, 128), (128.0, 128), (5000.0, 1024)] {
        world.look(&[(&a, pixels)]);
        assert_eq!((world.side(&a), world.paint(&a)), (side, "red"));
        assert!(world.device.is_settled());
    }
    assert_eq!(world.reads(), [(5, 11), (3, 5), (0, 3)]);
    assert!(world.assets.list().iter().all(|asset| asset.kind() != "image"));
    let it = world.device.residency(&a);
    assert_eq!((it.levels, it.coarse, it.wanted, it.resident), (11, 5, 0, Some(0)));
    assert_eq!([it.bytes, world.device.stats().bytes], [bytes_of(1024); 2]);

    drop(a);
    world.frame(&[]);
    assert_eq!((world.device.engine().bytes.get(), world.assets.list().len()), (0, 0));
}

#[test]
fn under_pressure_the_least_needed_levels_go_first() {
    for can_copy in [true, false] {
        let mut world = World::new(0, &FILES);
        world.device.engine_mut().can_copy = can_copy;
        world.device.set_budget(2_200_000);
        let [a, b, c] = &stream_all(&world);
        world.look(&[(a, 1024.0), (b, 700.0), (c, 200.0)]);
        assert_eq!([a, b, c].map(|it| world.side(it)), [1024, 512, 256]);
        world.look(&[(a, 600.0), (b, 1024.0), (c, 200.0)]);
        assert_eq!([a, b, c].map(|it| world.side(it)), [512, 1024, 256]);
        assert!(world.device.engine().peak_bytes <= 2_200_000);
        assert!(world.device.stats().wanted_bytes > 2_200_000);
    }
}

#[test]
fn a_pin_holds_past_the_budget_and_a_bias_blurs_the_rest() {
    let mut world = World::new(0, &FILES);
    let [a, b, _] = &stream_all(&world);
    world.device.pin(a, 1);
    world.device.set_bias(2.0);
    world.look(&[(a, 1024.0), (b, 1024.0)]);
    assert_eq!([a, b].map(|it| world.side(it)), [512, 256]);
    world.device.set_budget(0);
    world.look(&[(b, 1024.0)]);
    assert_eq!([a, b].map(|it| world.side(it)), [512, 32]);
    world.device.pin(a, None);
    world.frame(&[]);
    assert_eq!(world.side(a), 32);
}

#[test]
fn settling_goes_by_the_latest_view_alone() {
    for threads in [0, 2] {
        let mut world = World::new(threads, &FILES);
        world.device.set_time_slice(Duration::ZERO);
        world.device.set_budget(2_000_000);
        let [a, b, c] = &stream_all(&world);
        world.frame(&[(a, 4000.0)]);
        world.device.settle();
        assert_eq!([a, b, c].map(|it| world.side(it)), [1024, 32, 32]);
        world.device.want(b, 1024.0);
        world.device.settle();
        assert_eq!([a, b, c].map(|it| world.side(it)), [32, 1024, 32]);
        assert!(world.device.is_settled());
        world.device.set_bias(-1.0);
        world.device.want(c, 64.0);
        world.device.settle();
        world.device.set_bias(-2.0);
        world.device.settle();
        assert_eq!(world.side(c), 256);
    }
}

#[test]
fn other_objects_share_the_budget() {
    let mut world = World::new(0, &FILES);
    world.device.set_budget(2_000_000);
    let a = &world.device.stream("a");
    world.look(&[(a, 1024.0)]);
    let held = world.device.load::<Image>("b").unwrap();
    world.look(&[(a, 1024.0)]);
    assert_eq!(world.side(a), 512);
    drop(held);
    world.look(&[(a, 1024.0)]);
    assert_eq!((world.side(a), world.device.stats().objects), (1024, 1));
}

#[test]
fn a_save_or_a_mod_swaps_in_whole_at_the_same_sharpness() {
    let mut world = World::new(0, &FILES);
    let a = &world.device.stream("a");
    world.look(&[(a, 256.0)]);
    world.device.set_time_slice(Duration::ZERO);
    let follow = |world: &mut World, paint: &str| {
        world.assets.reload_changed();
        for _ in 0..40 {
            world.frame(&[(a, 256.0)]);
            assert!(world.side(a) == 256 && !world.paint(a).is_empty());
        }
        assert_eq!(world.paint(a), paint);
        assert_eq!(world.device.engine().bytes.get(), bytes_of(256));
    };
    world.files.insert("a", "2048 pink").unwrap();
    follow(&mut world, "pink");
    world.files.insert("a", "half-saved").unwrap();
    follow(&mut world, "pink");
    assert!(world.device.residency(a).error.is_some());
    let as_mod = Placement::new().layer(Layer::Mod);
    world.assets.tree().mount_with(memory(&[("a", "512 gold")]), as_mod).unwrap();
    follow(&mut world, "gold");
    assert!(world.device.residency(a).error.is_none());
}

#[test]
fn a_file_that_changes_unwatched_is_never_mixed_with_its_old_levels() {
    let mut world = World::new(0, &FILES);
    let a = &world.device.stream("a");
    world.look(&[(a, 100.0)]);
    world.files.insert("a", "1024 pink").unwrap();
    for _ in 0..20 {
        world.frame(&[(a, 1024.0)]);
        assert!([(128, "red"), (1024, "pink")].contains(&(world.side(a), world.paint(a))));
    }
    assert_eq!(world.paint(a), "pink");
}

#[test]
fn a_lost_device_gets_back_what_it_had() {
    let mut world = World::new(0, &FILES);
    let [a, b, _] = &stream_all(&world);
    world.device.pin(b, 2);
    world.look(&[(a, 128.0)]);
    world.frame(&[(a, 1024.0)]);
    let lost = world.device.restore(Engine::default());
    assert_eq!((lost.bytes.get(), world.side(a)), (0, 0));
    world.device.settle();
    assert_eq!([a, b].map(|it| world.side(it)), [1024, 256]);
}

#[test]
fn equal_content_has_one_object_for_the_greatest_need() {
    let mut world = World::new(0, &[("a", "1024 shared"), ("b", "1024 shared")]);
    let [a, b] = ["a", "b"].map(|name| world.device.stream::<Image>(name));
    world.look(&[(&a, 64.0), (&b, 256.0)]);
    assert_eq!((world.side(&a), world.device.stats().bytes), (256, bytes_of(256)));
    world.files.insert("a", "1024 red").unwrap();
    world.assets.reload_changed();
    world.look(&[(&a, 64.0), (&b, 512.0)]);
    assert_eq!(
        [&a, &b].map(|it| (world.side(it), world.paint(it))),
        [(64, "red"), (512, "shared")]
    );
}

#[test]
fn one_asset_has_one_handle_however_it_is_named() {
    let mut world = World::new(0, &FILES);
    let first = world.device.stream::<Image>("a");
    assert_eq!(first, world.device.stream(Levels::Coarse.of(&"A".into())));
    world.look(&[(&first, 256.0)]);
    drop(first);
    let again = world.device.stream::<Image>("a");
    world.frame(&[]);
    assert_eq!((world.side(&again), world.device.stats().streamed), (256, 1));
}

/// The camera jumps, assets come and go and files are saved, with a piece or two in each frame.
#[test]
fn whatever_happens_no_object_is_missing_torn_or_over_the_budget() {
    for seed in 0..40 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut world = World::new(random.usize(..3), &[]);
        let budget = random.u64(100_000..3_000_000);
        world.device.set_budget(budget);
        world.device.set_time_slice(Duration::from_micros(random.u64(..200)));
        world.device.engine_mut().can_copy = random.bool();
        let save = |world: &World, name: usize, random: &mut fastrand::Rng| {
            let text = format!("{} {}", 8 << random.u32(..8), random.u32(..));
            world.files.insert(&name.to_string(), text.into_bytes()).unwrap();
        };
        (0..20).for_each(|name| save(&world, name, random));
        let mut images: Vec<Streamed<Image>> =
            (0..20).map(|name| world.device.stream(name.to_string())).collect();
        let mut was_there = [false; 20];
        for _ in 0..150 {
            let name = random.usize(..20);
            match random.u8(..20) {
                0 => save(&world, name, random),
                1 => _ = world.assets.reload_changed(),
                2 => {
                    drop(images.remove(name));
                    world.frame(&[]);
                    images.insert(name, world.device.stream(name.to_string()));
                    was_there[name] = false;
                }
                3 => world.device.settle(),
                _ => {}
            }
            world.frame(&[(&images[name], (random.f32() * 11.0).exp2())]);
            for (image, was_there) in images.iter().zip(&mut was_there) {
                let object = world.device.object(image);
                assert!(
                    object.is_some_and(|it| !it.paint().is_empty()) >= *was_there,
                    "seed {seed}"
                );
                *was_there = object.is_some();
            }
            assert_eq!(
                world.device.stats().bytes,
                world.device.engine().bytes.get(),
                "seed {seed}"
            );
            // Coarse levels do not wait for levels that are still being dropped by loading again.
            let early = if world.device.engine().can_copy { 0 } else { 20 * bytes_of(32) };
            assert!(world.device.engine().peak_bytes <= budget + early, "seed {seed}");
        }
        let bytes = world.device.engine().bytes.clone();
        drop(world.device);
        assert_eq!(bytes.get(), 0, "seed {seed}");
        crate::rig::update_until(&world.assets, || world.assets.stats().asset_bytes == 0);
    }
}

#[test]
fn a_shared_object_never_takes_levels_from_a_file_that_has_left_it() {
    let mut world = World::new(0, &[("a", "1024 shared"), ("b", "1024 shared")]);
    let [a, b] = &["a", "b"].map(|name| world.device.stream::<Image>(name));
    world.look(&[]);
    world.device.want(b, 1024.0);
    world.device.update();
    world.files.insert("a", "1024 red").unwrap();
    world.assets.reload_changed();
    for _ in 0..10 {
        world.device.want(b, 1024.0);
        world.device.update();
        world.assets.update();
        assert_eq!(world.paint(b), "shared");
    }
    assert_eq!((world.paint(a), world.side(b)), ("red", 1024));
}
