//! A player who streams, and a gate in front of the host.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex};
use std::task::Poll;

use sutler_update::{Remote, Result};
use sutler_vfs::{Buffer, Demand, File, Pool, Tree, Waiter};

use crate::server::Act;
use crate::studio::Studio;

pub(crate) fn open(studio: &Studio, cache_size: u64) -> Arc<Remote> {
    Remote::open(studio.channel(), studio.path("cache"), cache_size).wait().unwrap().into()
}

pub(crate) fn tree(remote: &Arc<Remote>) -> Tree {
    let tree = Tree::new();
    tree.mount(remote.clone());
    tree
}

/// Holds up the server's answers.
#[derive(Clone, Default)]
pub(crate) struct Gate(Arc<(Mutex<(usize, usize)>, Condvar)>);

impl Gate {
    pub(crate) fn on(studio: &Studio) -> Self {
        Self::before(studio, Act::Serve)
    }

    pub(crate) fn before(studio: &Studio, act: Act) -> Self {
        let gate = Self::default();
        let own = gate.clone();
        studio.server.act(move |_, number| {
            let (counts, changed) = &*own.0;
            counts.lock().unwrap().0 += 1;
            changed.notify_all();
            drop(changed.wait_while(counts.lock().unwrap(), |(_, allowed)| *allowed <= number));
            act
        });
        gate
    }

    pub(crate) fn wait_for(&self, requests: usize) {
        drop(self.0.1.wait_while(self.0.0.lock().unwrap(), |(come, _)| *come < requests));
    }

    pub(crate) fn allow(&self, requests: usize) {
        self.0.0.lock().unwrap().1 = requests;
        self.0.1.notify_all();
    }
}

/// A read that has been begun, as a parked load has.
pub(crate) struct Read {
    file: File,
    state: Arc<ReadState>,
    answer: Poll<Result<Buffer>>,
}

struct ReadState {
    priority: i32,
    is_dropped: AtomicBool,
    is_woken: Mutex<bool>,
    woken: Condvar,
}

impl Waiter for ReadState {
    fn wake(&self) {
        *self.is_woken.lock().unwrap() = true;
        self.woken.notify_all();
    }

    fn priority(&self) -> i32 {
        self.priority
    }

    fn is_wanted(&self) -> bool {
        !self.is_dropped.load(SeqCst)
    }
}

impl ReadState {
    fn wait(&self) {
        *self.woken.wait_while(self.is_woken.lock().unwrap(), |is_woken| !*is_woken).unwrap() =
            false;
    }
}

impl Read {
    pub(crate) fn begin(file: File, priority: i32) -> Self {
        let (is_dropped, is_woken, woken) = Default::default();
        let state = Arc::new(ReadState { priority, is_dropped, is_woken, woken });
        let mut read = Self { file, state, answer: Poll::Pending };
        read.ask();
        read
    }

    fn ask(&mut self) {
        thread_local!(static POOL: Pool = Pool::new());
        let waiter = || self.state.clone() as Arc<dyn Waiter>;
        self.answer = match POOL.with(|pool| self.file.poll_read(&Demand::new(pool, &waiter))) {
            Ok(answer) => answer.map(Ok),
            Err(error) => Poll::Ready(Err(error)),
        };
    }

    pub(crate) fn finish(mut self) -> Result<Buffer> {
        loop {
            if let Poll::Ready(answer) = self.answer {
                return answer;
            }
            self.state.wait();
            self.ask();
        }
    }

    /// Withdraws them, and waits until the stream has let go of each.
    pub(crate) fn withdraw(reads: &[Self]) {
        for read in reads {
            read.state.is_dropped.store(true, SeqCst);
        }
        for read in reads {
            read.state.wait();
        }
    }
}
