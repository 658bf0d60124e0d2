//! How a slow library says "pending", and later wakes whoever asked.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::thread::{self, Thread};

use crate::{Error, Pool, Result};

/// Whoever is waiting for a pending file. An asset runtime implements this; a library sees a
/// [`Ticket`].
pub trait Waiter: Send + Sync {
    /// The file is worth asking for again. Called once, from any thread.
    fn wake(&self);

    /// How much the file is wanted now: higher is sooner, and 0 is normal.
    fn priority(&self) -> i32 {
        0
    }

    /// Whether the file is still wanted.
    fn is_wanted(&self) -> bool {
        true
    }
}

/// What a library is told with one read.
#[doc(alias = "ReadContext")]
pub struct Demand<'a> {
    pool: &'a Pool,
    waiter: &'a dyn Fn() -> Arc<dyn Waiter>,
    ticket_taken: Cell<bool>,
}

impl<'a> Demand<'a> {
    /// A demand that reads into `pool`, and calls `waiter` only if a library takes a ticket.
    pub fn new(pool: &'a Pool, waiter: &'a dyn Fn() -> Arc<dyn Waiter>) -> Self {
        Self { pool, waiter, ticket_taken: Cell::new(false) }
    }

    /// Where the bytes should go.
    pub fn pool(&self) -> &Pool {
        self.pool
    }

    /// The ticket that a library keeps while it answers [`Poll::Pending`].
    pub fn ticket(&self) -> Ticket {
        self.ticket_taken.set(true);
        Ticket((self.waiter)())
    }

    /// Lets an answer that has been [checked](Self::check) pass the check of an outer library too.
    pub(crate) fn pass_on<T>(&self, answer: Poll<T>) -> Poll<T> {
        self.ticket_taken.set(answer.is_pending());
        answer
    }

    /// Turns "pending" with no ticket, which would wait for ever, into an error.
    pub(crate) fn check<T>(&self, answer: Poll<T>) -> Result<Poll<T>> {
        if answer.is_pending() && !self.ticket_taken.take() {
            let cause = "the library answered \"pending\" without taking a ticket";
            return Err(Error::io(cause));
        }
        Ok(answer)
    }
}

impl_debug!(Demand<'_>);

/// A library's promise to wake a reader. Dropping it wakes the reader too, so none waits for ever.
#[doc(alias = "Waker")]
pub struct Ticket(Arc<dyn Waiter>);

impl Ticket {
    /// Has the reader ask again, once the bytes or an error are at hand.
    pub fn wake(self) {}

    /// How much the file is wanted now: higher is sooner, and 0 is normal. It can change.
    pub fn priority(&self) -> i32 {
        self.0.priority()
    }

    /// Whether the file is still wanted. If not, the fetch can be given up.
    pub fn is_wanted(&self) -> bool {
        self.0.is_wanted()
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.0.wake();
    }
}

impl_debug!(Ticket);

/// Asks until the answer is ready, with this thread asleep in between.
pub(crate) fn block_on<T>(pool: &Pool, ask: impl Fn(&Demand<'_>) -> Result<Poll<T>>) -> Result<T> {
    struct Sleeper {
        thread: Thread,
        woken: AtomicBool,
    }

    impl Waiter for Sleeper {
        fn wake(&self) {
            self.woken.store(true, Ordering::Release);
            self.thread.unpark();
        }

        fn priority(&self) -> i32 {
            i32::MAX
        }
    }

    let sleeper = std::cell::LazyCell::new(|| {
        Arc::new(Sleeper { thread: thread::current(), woken: AtomicBool::new(false) })
    });
    loop {
        if let Poll::Ready(answer) = ask(&Demand::new(pool, &|| Arc::<Sleeper>::clone(&sleeper)))? {
            return Ok(answer);
        }
        while !sleeper.woken.swap(false, Ordering::Acquire) {
            if cfg!(target_family = "wasm") {
                return Err(Error::io("it has not arrived, and a browser cannot wait"));
            }
            thread::park();
        }
    }
}
