//! The order of loads, and cancelling them.

use sutler::{Priority, Status};

use crate::rig::{Rig, Script, rig};

const FOUR: &[(&str, &str)] = &[("a", ""), ("b", ""), ("c", ""), ("d", "")];

#[test]
fn loads_run_by_priority_and_then_in_order() {
    let Rig { assets, runs, .. } = rig(0, FOUR);
    let asked = [
        ("a", Priority::LOW),
        ("b", Priority::NORMAL),
        ("c", Priority::URGENT),
        ("d", Priority::NORMAL),
    ];
    let _requests = asked.map(|(name, priority)| assets.request::<Script>(name, priority));
    assets.update();
    assert_eq!(runs.all(), ["c", "b", "d", "a"]);
}

#[test]
fn a_priority_can_rise_and_fall_while_its_load_waits() {
    let Rig { assets, runs, .. } = rig(0, FOUR);
    let [a, _b, _c, d] =
        ["a", "b", "c", "d"].map(|name| assets.request::<Script>(name, Priority::NORMAL));
    a.set_priority(Priority::LOW);
    d.set_priority(Priority::HIGH);
    assets.update();
    assert_eq!(runs.all(), ["d", "b", "c", "a"]);
}

#[test]
fn the_highest_living_request_sets_the_priority() {
    let Rig { assets, runs, .. } = rig(0, FOUR);
    let _normal = assets.request::<Script>("a", Priority::NORMAL);
    let _low = ["b", "c"].map(|name| assets.request::<Script>(name, Priority::LOW));
    let _kept = assets.request::<Script>("c", Priority::HIGH);
    drop(assets.request::<Script>("b", Priority::URGENT));
    assets.update();
    assert_eq!(runs.all(), ["c", "a", "b"]);
}

#[test]
fn dependencies_follow_a_change_of_priority() {
    for (priority, expected) in [(Priority::HIGH, ["b", "other"]), (Priority::LOW, ["other", "b"])]
    {
        let Rig { assets, runs, .. } = rig(
            1,
            &[
                ("top", "hold:mid"),
                ("mid", "start:b hold:a hold:b"),
                ("a", ""),
                ("b", ""),
                ("other", ""),
            ],
        );
        runs.shut("a");
        let top = assets.request::<Script>("top", Priority::NORMAL);
        runs.await_start("a");
        let other = assets.request::<Script>("other", Priority::NORMAL);
        top.set_priority(priority);
        runs.open("a");
        // Awaited, because a blocking wait would change the order.
        pollster::block_on(async { (top.await.unwrap(), other.await.unwrap()) });
        assert_eq!(runs.all()[3..], expected);
    }
}

#[test]
fn a_blocking_load_runs_its_own_tree_and_nothing_else() {
    let Rig { assets, runs, .. } = rig(0, &[("a", "hold:b"), ("b", ""), ("urgent", "")]);
    let _urgent = assets.request::<Script>("urgent", Priority::new(i16::MAX));
    let _queued = assets.request::<Script>("b", Priority::LOW);
    assets.load::<Script>("a").unwrap();
    assert_eq!(runs.all(), ["a", "b"]);
}

#[test]
fn a_blocking_load_does_not_wait_for_a_busy_worker() {
    let Rig { assets, runs, .. } = rig(1, FOUR);
    runs.shut("a");
    let slow = assets.request::<Script>("a", Priority::URGENT);
    runs.await_start("a");
    assets.load::<Script>("b").unwrap();
    assert_eq!(slow.status(), Status::Loading);
    runs.open("a");
}

#[test]
fn dropping_the_last_request_cancels_the_load() {
    let Rig { assets, runs, .. } = rig(0, FOUR);
    let (a, b) = (
        assets.request::<Script>("a", Priority::NORMAL),
        assets.request::<Script>("b", Priority::NORMAL),
    );
    let _b_again = b.clone();
    drop((a, b));
    assert_eq!(assets.status::<Script>("a"), Status::Unloaded);
    assets.update();
    assert_eq!(runs.all(), ["b"]);
    assert_eq!(assets.list().len(), 1);
}

#[test]
fn cancelling_a_running_load_cancels_the_dependencies_that_only_it_wants() {
    let files = [
        ("top", "start:b start:c hold:a hold:b hold:c"),
        ("a", ""),
        ("b", ""),
        ("c", ""),
        ("last", ""),
    ];
    let Rig { assets, runs, .. } = rig(1, &files);
    runs.shut("a");
    let top = assets.request::<Script>("top", Priority::NORMAL);
    runs.await_start("a");
    let _shared = assets.request::<Script>("c", Priority::LOW);
    drop(top);
    runs.open("a");
    pollster::block_on(assets.request::<Script>("last", Priority::LOW)).unwrap();
    assert_eq!(runs.all(), ["top", "a", "c", "last"]);
    assert_eq!(["top", "b"].map(|name| assets.status::<Script>(name)), [Status::Unloaded; 2]);
}

#[test]
fn an_urgent_load_that_needs_the_one_it_interrupted_finishes_on_one_worker() {
    let Rig { assets, runs, .. } =
        rig(1, &[("low", "hold:a hold:b"), ("a", ""), ("b", ""), ("urgent", "hold:low")]);
    runs.shut("a");
    let _low = assets.request::<Script>("low", Priority::LOW);
    runs.await_start("a");
    let urgent = assets.request::<Script>("urgent", Priority::URGENT);
    runs.open("a");
    assert_eq!(pollster::block_on(urgent).unwrap().read().held[0].read().held.len(), 2);
    assert_eq!(runs.count("low"), 1);
}

#[test]
fn a_retried_load_keeps_its_priority() {
    let Rig { assets, files, runs } = rig(0, FOUR);
    let _urgent = assets.request::<Script>("late", Priority::URGENT);
    assets.update();
    files.insert("late", "").unwrap();
    let _high = assets.request::<Script>("a", Priority::HIGH);
    assets.retry_all();
    assets.update();
    assert_eq!(runs.all(), ["late", "late", "a"]);
}

#[test]
fn after_any_changes_and_cancellations_loads_run_in_order_of_priority() {
    let mut random = fastrand::Rng::with_seed(3);
    let Rig { assets, runs, .. } = rig(0, &[]);
    let mut requests: Vec<_> =
        (0..300).map(|name| assets.request::<Script>(name.to_string(), Priority::NORMAL)).collect();
    for step in 0..10_000 {
        let index = random.usize(..requests.len());
        requests[index].set_priority(Priority::new(random.i16(-20..20)));
        if step % 100 == 0 {
            drop(requests.swap_remove(index));
        }
    }
    assets.update();
    let priority = |name: &String| {
        requests.iter().find(|request| request.info().descriptor() == name).unwrap().priority()
    };
    assert_eq!(runs.all().len(), requests.len());
    assert!(runs.all().iter().rev().map(priority).is_sorted());
}
