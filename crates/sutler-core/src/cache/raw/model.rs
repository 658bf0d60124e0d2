//! Runs both protocols under every schedule that shuttle can find, and shows that the same checks
//! fail when a step of a protocol is left out.
//!
//! Shuttle treats every atomic as sequentially consistent, so this checks the order of the steps and
//! not the fences between them.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Weak};

use shuttle::{Config, FailurePersistence, Runner, scheduler::RandomScheduler, thread};

use super::{AnyCell, Cell, Counted, Handle, Hazards, Release, State};

fn explore(scenario: impl Fn() + Send + Sync + 'static) {
    let mut config = Config::new();
    (config.silence_warnings, config.failure_persistence) = (true, FailurePersistence::None);
    Runner::new(RandomScheduler::new_from_seed(1, 20_000), config).run(scenario);
}

/// Runs `read` while a writer replaces the value twice. It is given a check that the value at an
/// address is alive. The `Weak`s keep the memory, so a freed value is found and is never touched.
fn read_while_replacing(read: fn(&Cell<u8>, &'static Hazards, &dyn Fn(usize))) {
    explore(move || {
        let hazards = Hazards::leak();
        let (cell, values) = (Arc::new(Cell::new(hazards)), [1u8, 2, 3].map(Arc::new));
        let all = values.each_ref().map(Arc::downgrade);
        let [first, later @ ..] = values;
        cell.swap(Some(first));
        let written = cell.clone();
        let writer = thread::spawn(move || {
            for value in later {
                drop(written.swap(Some(value)));
                hazards.sweep();
            }
        });
        read(&cell, hazards, &|address| {
            thread::yield_now();
            let value = all.iter().find(|value| value.as_ptr().addr() == address).unwrap();
            assert!(value.strong_count() > 0, "a value was freed while it was read");
        });
        writer.join().unwrap();
        hazards.sweep();
        assert_eq!(all.each_ref().map(Weak::strong_count), [0, 0, 1], "a value was leaked");
    });
}

#[test]
fn a_value_is_freed_after_its_readers_and_not_before() {
    read_while_replacing(|cell, _, assert_alive| {
        // There is one hazard slot here, so the second read takes a count.
        let hint = 0.into();
        let guards = [cell.read(&hint).unwrap(), cell.read(&hint).unwrap()];
        for guard in guards {
            assert_alive(std::ptr::from_ref::<u8>(&guard).addr());
        }
    });
}

/// Shuttle cannot interrupt a snapshot while it is in the spare slot, so this takes its steps.
#[test]
fn the_spare_slot_protects_a_value_too() {
    read_while_replacing(|cell, hazards, assert_alive| {
        let (address, slot) = (cell.address(), &hazards.reader().spare);
        slot.store(address, SeqCst);
        if cell.address() == address {
            assert_alive(address);
        }
        slot.store(0, SeqCst);
    });
}

#[test]
#[should_panic = "a value was freed while it was read"]
fn a_reader_that_does_not_check_the_value_again_is_caught() {
    read_while_replacing(|cell, hazards, assert_alive| {
        let (address, slot) = (cell.address(), &hazards.reader().slots[0]);
        slot.store(address, SeqCst);
        assert_alive(address);
        slot.store(0, SeqCst);
    });
}

#[test]
#[should_panic = "a value was freed while it was read"]
fn a_reader_that_publishes_where_the_writer_does_not_look_is_caught() {
    read_while_replacing(|cell, _, assert_alive| {
        let (address, slot) = (cell.address(), &Hazards::leak().reader().slots[0]);
        slot.store(address, SeqCst);
        if cell.address() == address {
            assert_alive(address);
        }
    });
}

impl Release for Counted<(), ()> {
    fn hears_every_release(&self) -> bool {
        false
    }

    fn released(self: Arc<Self>, _: State) {}
}

#[test]
fn the_handles_of_a_target_keep_it_alive_and_then_free_it() {
    explore(|| {
        let target = Arc::new(Counted::from(((), ())));
        let weak = Arc::downgrade(&target);
        let threads = [target.clone(), target].map(|target| {
            let weak = weak.clone();
            thread::spawn(move || {
                drop(Handle::new(&target));
                let handle = Handle::new(&target).0;
                drop(target);
                drop(handle.clone());
                assert!(weak.strong_count() > 0, "the target was freed under a handle");
            })
        });
        for thread in threads {
            thread.join().unwrap();
        }
        assert_eq!(weak.strong_count(), 0, "the target was leaked");
    });
}
