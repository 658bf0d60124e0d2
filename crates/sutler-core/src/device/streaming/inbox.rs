//! What other threads tell a streamer. No other lock is taken under this one.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex};
use std::task::{Wake, Waker};
use std::time::Duration;

use crate::sync::unpoisoned;

/// Something to look at again. An index may have been given out again since, which does no harm.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Notice {
    /// The last handle on an asset has been dropped.
    Released(usize),
    /// The load of an asset's coarse levels.
    Asset(usize),
    /// The load of some of an object's levels.
    Object(usize),
}

#[derive(Default)]
pub(super) struct Inbox {
    state: Mutex<State>,
    arrived: Condvar,
}

#[derive(Default)]
struct State {
    notices: VecDeque<Notice>,
    /// A signal is a call to the system, even with no one to hear it.
    is_awaited: bool,
}

struct Sender(Arc<Inbox>, Notice);

impl Wake for Sender {
    fn wake(self: Arc<Self>) {
        self.0.push(self.1);
    }
}

impl Inbox {
    pub(super) fn push(&self, notice: Notice) {
        let mut state = unpoisoned(self.state.lock());
        state.notices.push_back(notice);
        if std::mem::take(&mut state.is_awaited) {
            self.arrived.notify_one();
        }
    }

    pub(super) fn pop(&self) -> Option<Notice> {
        unpoisoned(self.state.lock()).notices.pop_front()
    }

    pub(super) fn waker(self: &Arc<Self>, notice: Notice) -> Waker {
        Arc::new(Sender(self.clone(), notice)).into()
    }

    /// Sleeps until there is a notice, for this long at most.
    pub(super) fn wait(&self, time: Duration) {
        let mut state = unpoisoned(self.state.lock());
        if state.notices.is_empty() {
            state.is_awaited = true;
            unpoisoned(self.arrived.wait_timeout(state, time)).0.is_awaited = false;
        }
    }
}
