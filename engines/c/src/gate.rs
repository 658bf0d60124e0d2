//! Ends a callback for good, so that C can free what it points to.

use std::cell::Cell;
use std::sync::{Condvar, Mutex, PoisonError};

use sutler::vfs::parallel::lock;

/// Callbacks pass through it until it is closed.
#[derive(Default)]
pub(crate) struct Gate {
    state: Mutex<State>,
    emptied: Condvar,
}

#[derive(Default)]
struct State {
    is_closed: bool,
    inside: usize,
}

thread_local! {
    /// How many callbacks this thread is inside, of any gate.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

struct Running<'a>(&'a Gate);

impl Gate {
    /// Runs `callback`, unless the gate is closed.
    pub(crate) fn pass<R>(&self, callback: impl FnOnce() -> R) -> Option<R> {
        let _visit = Running::begin(self)?;
        Some(callback())
    }

    /// Waits for the callbacks that are running, except from inside one, which they may wait for.
    pub(crate) fn close(&self) {
        let mut state = lock(&self.state);
        state.is_closed = true;
        let must_wait = |state: &mut State| state.inside > 0 && DEPTH.get() == 0;
        drop(self.emptied.wait_while(state, must_wait).unwrap_or_else(PoisonError::into_inner));
    }
}

impl<'a> Running<'a> {
    fn begin(gate: &'a Gate) -> Option<Self> {
        Some(lock(&gate.state)).filter(|state| !state.is_closed)?.inside += 1;
        DEPTH.set(DEPTH.get() + 1);
        Some(Self(gate))
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        DEPTH.set(DEPTH.get() - 1);
        let mut state = lock(&self.0.state);
        state.inside -= 1;
        if state.is_closed {
            self.0.emptied.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    use super::*;

    #[test]
    fn closing_waits_for_another_threads_callback_and_lets_no_more_in() {
        let (gate, entered, has_left) = (Gate::default(), Barrier::new(2), AtomicBool::new(false));
        let linger = || {
            entered.wait();
            while gate.pass(std::thread::yield_now).is_some() {}
            has_left.store(true, SeqCst);
        };
        std::thread::scope(|scope| {
            scope.spawn(|| gate.pass(linger));
            entered.wait();
            gate.close();
            assert!(has_left.load(SeqCst));
        });
    }

    #[test]
    fn a_callback_can_close_its_own_gate() {
        let gate = Gate::default();
        assert_eq!([gate.pass(|| gate.close()), gate.pass(|| ())], [Some(()), None]);
    }
}
