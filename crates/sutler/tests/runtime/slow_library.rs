//! Libraries that answer "pending".

use std::collections::HashSet;
use std::sync::{Arc, Condvar, Mutex};
use std::task::Poll;

use sutler::vfs::{self, Demand, Entry, Library, Memory, Path, Stream, Ticket};
use sutler::{Assets, Bytes, ErrorKind, Priority, Status};

use crate::rig::{Runs, Script, memory};

/// Each read is pending until the test delivers it. Two folders cannot be listed.
struct Slow {
    files: Memory,
    arrived: Mutex<HashSet<Path>>,
    tickets: Mutex<Vec<(Path, Ticket)>>,
    asked: Condvar,
}

impl Slow {
    fn ticket(&self, path: &str) -> Ticket {
        let index = |tickets: &[(Path, Ticket)]| {
            tickets.iter().position(|(asked, _)| asked.as_str() == path)
        };
        let mut tickets = self
            .asked
            .wait_while(self.tickets.lock().unwrap(), |tickets| index(tickets).is_none())
            .unwrap();
        let index = index(&tickets).unwrap();
        tickets.remove(index).1
    }

    fn deliver(&self, path: &str) {
        let ticket = self.ticket(path);
        self.arrived.lock().unwrap().insert(Path::new(path).unwrap());
        ticket.wake();
    }
}

impl Library for Slow {
    fn name(&self) -> &str {
        "slow"
    }

    fn find(&self, path: &Path) -> vfs::Result<Option<Entry>> {
        self.files.find(path)
    }

    fn list(&self, folder: &Path) -> vfs::Result<Vec<Entry>> {
        assert_ne!(folder.as_str(), "panics");
        if folder.as_str() == "locked" {
            return Err(vfs::Error::new(vfs::ErrorKind::Io, "cannot list locked"));
        }
        self.files.list(folder)
    }

    fn size(&self, file: &Entry) -> vfs::Result<u64> {
        self.files.size(file)
    }

    fn open(&self, file: &Entry, demand: &Demand<'_>) -> vfs::Result<Poll<Stream>> {
        let path = file.path();
        if self.arrived.lock().unwrap().remove(path) {
            return self.files.open(file, demand);
        }
        if path.as_str() != "forgetful" {
            self.tickets.lock().unwrap().push((path.clone(), demand.ticket()));
            self.asked.notify_all();
        }
        Ok(Poll::Pending)
    }
}

fn slow_rig(
    threads: usize,
    local: &[(&str, &str)],
    remote: &[(&str, &str)],
) -> (Assets, Arc<Slow>, Arc<Runs>) {
    let slow = Arc::new(Slow {
        files: memory(remote),
        arrived: Mutex::default(),
        tickets: Mutex::default(),
        asked: Condvar::new(),
    });
    let runs = Arc::<Runs>::default();
    (runs.builder(threads).mount(memory(local)).mount(slow.clone()).build().unwrap(), slow, runs)
}

#[test]
fn no_worker_waits_for_a_pending_file() {
    let (assets, slow, _) = slow_rig(1, &[("top", "hold:far"), ("near", "")], &[("far", "text")]);
    let top = assets.request::<Script>("top", Priority::URGENT);
    pollster::block_on(assets.request::<Script>("near", Priority::LOW)).unwrap();
    assert_eq!(top.status(), Status::Loading);
    slow.deliver("far");
    assert_eq!(pollster::block_on(top).unwrap().read().held[0].read().text, "text");
}

#[test]
fn a_run_that_swallowed_pending_is_discarded() {
    let (assets, slow, _) = slow_rig(0, &[("top", "try:far")], &[("far", "")]);
    let top = assets.request::<Script>("top", Priority::NORMAL);
    assets.update();
    assert!(!top.is_done());
    slow.deliver("far");
    assets.update();
    assert_eq!(top.ready().unwrap().read().held.len(), 1);
}

#[test]
fn a_parked_load_runs_again_only_when_all_that_it_started_has_come() {
    let (assets, slow, runs) =
        slow_rig(0, &[("top", "start:a start:b hold:a hold:b")], &[("a", ""), ("b", "")]);
    let top = assets.request::<Script>("top", Priority::NORMAL);
    assets.update();
    for name in ["a", "b"] {
        slow.deliver(name);
        assets.update();
    }
    assert_eq!((top.status(), runs.count("top")), (Status::Loaded, 2));
}

#[test]
fn a_blocking_load_and_a_future_sleep_until_the_file_comes() {
    for (threads, block) in [(0, true), (0, false), (1, true), (1, false)] {
        let (assets, slow, _) = slow_rig(threads, &[("top", "hold:far")], &[("far", "")]);
        let deliverer = std::thread::spawn(move || slow.deliver("far"));
        let top = assets.request::<Script>("top", Priority::LOW);
        assert!(if block { top.wait() } else { pollster::block_on(top) }.is_ok());
        deliverer.join().unwrap();
    }
}

#[test]
fn a_ticket_shows_the_live_priority_and_a_cancellation() {
    let (assets, slow, _) = slow_rig(0, &[("top", "hold:far")], &[("far", "")]);
    let top = assets.request::<Script>("top", Priority::LOW);
    assets.update();
    let ticket = slow.ticket("far");
    assert_eq!((ticket.priority(), ticket.is_wanted()), (-1000, true));
    top.set_priority(Priority::HIGH);
    assert_eq!(ticket.priority(), 1000);
    drop(top);
    assert!(!ticket.is_wanted() && assets.list().is_empty());
}

#[test]
fn pending_without_a_ticket_is_an_error_and_not_a_hang() {
    let (assets, _, _) = slow_rig(0, &[], &[("forgetful", "")]);
    assert_eq!(assets.load::<Script>("forgetful").unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn a_plain_read_waits_for_a_pending_file() {
    let (assets, slow, _) = slow_rig(0, &[], &[("far", "text")]);
    let deliverer = std::thread::spawn(move || slow.deliver("far"));
    assert_eq!(&*assets.tree().file("far").unwrap().read().unwrap(), b"text");
    deliverer.join().unwrap();
}

#[test]
fn a_library_need_deliver_each_file_of_a_load_only_once() {
    let (_, slow, runs) = slow_rig(0, &[], &[("a", "1"), ("b", "2"), ("c", "3")]);
    let builder = runs.builder(0).mount(slow.clone()).procedural("join", |context, names| {
        let files = names.split('+').map(|name| context.read_file(name).map(|file| file.to_vec()));
        Ok(Bytes::new(files.collect::<Result<Vec<_>, _>>()?.concat()))
    });
    let assets = builder.build().unwrap();
    let joined = assets.request::<Bytes>("join:a+b+c", Priority::NORMAL);
    for name in ["a", "b", "c"] {
        assets.update();
        assert!(slow.tickets.lock().unwrap().iter().map(|(path, _)| path.as_str()).eq([name]));
        slow.deliver(name);
    }
    assets.update();
    assert_eq!(&joined.ready().unwrap().read()[..], b"123");
}

#[test]
fn a_library_that_panics_while_near_names_are_sought_spares_the_request() {
    let (assets, _, _) = slow_rig(0, &[], &[]);
    assert_eq!(assets.load::<Script>("panics/a").unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_folder_that_cannot_be_listed_does_not_stop_a_group() {
    let (assets, _, _) = slow_rig(0, &[("locked/a.script", ""), ("open/b.script", "")], &[]);
    let group = assets.group("*.script");
    assert_eq!(
        group.wait().unwrap_err().to_string(),
        "cannot load \"*.script\": cannot list locked"
    );
    assert_eq!(
        (group.progress().loaded, group.progress().failed, group.progress().total),
        (2, 1, 3),
        "the other library's file in that folder loads too"
    );
}
