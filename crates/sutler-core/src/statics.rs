//! The statics and thread-locals that a manager uses.
//!
//! A game that loads its code as a dynamic library has a copy of this crate, and so of each static,
//! in the library and in the program. A manager carries those of the copy that made it, so the code
//! of every copy uses the same ones. For that reason too, a map that outlives a call is one of
//! [`vfs::hash`](crate::vfs::hash), and nothing is compared by a static's address.

use std::cell::{Cell, RefCell};
use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;

use super::cache::Hazards;
use super::scheduler::Frame;
use super::sync::thread::LocalKey;
use super::sync::thread_local;

#[repr(align(128))] // Every read of an asset looks here, so it is apart from all that changes.
pub(crate) struct Statics {
    pub(crate) hazards: &'static Hazards,
    /// The last [`AssetId`](crate::AssetId).
    pub(crate) last_id: &'static AtomicU64,
    /// The loaders on a thread's stack.
    pub(crate) frames: &'static LocalKey<RefCell<Vec<Frame>>>,
    /// Set under the keeper's lock, so that a strategy that calls the manager does not hang.
    pub(crate) is_keeping: &'static LocalKey<Cell<bool>>,
    /// The address of the manager that started a thread. Each copy numbers threads by itself, so
    /// their ids cannot tell.
    pub(crate) started_by: &'static LocalKey<Cell<usize>>,
}

impl Statics {
    pub(crate) fn of_this_copy() -> Self {
        static HAZARDS: LazyLock<&Hazards> = LazyLock::new(Hazards::leak);
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        thread_local! {
            static FRAMES: RefCell<Vec<Frame>> = const { RefCell::new(Vec::new()) };
            static IS_KEEPING: Cell<bool> = const { Cell::new(false) };
            static STARTED_BY: Cell<usize> = const { Cell::new(0) };
        }
        Self {
            hazards: *HAZARDS,
            last_id: &LAST_ID,
            frames: &FRAMES,
            is_keeping: &IS_KEEPING,
            started_by: &STARTED_BY,
        }
    }
}
