//! A pair of fences, of which the one that runs often is free.
//!
//! On Linux, `membarrier` has every running thread of the process execute a full fence, so the
//! other side only has to keep the compiler from reordering. Elsewhere both sides fence.
#![allow(unsafe_code)]

use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, compiler_fence, fence};

static SYSTEM_FENCES: LazyLock<bool> = LazyLock::new(system::is_available);
/// A copy of `SYSTEM_FENCES` that is false until that is known, and cheaper to read.
static LIGHT_IS_FREE: AtomicBool = AtomicBool::new(false);
static HEAVY_BEGUN: AtomicU64 = AtomicU64::new(0);
static HEAVY_DONE: AtomicU64 = AtomicU64::new(0);

/// A point among the heavy fences, so that one of them can serve all that came before it.
#[derive(Clone, Copy)]
pub(super) struct Moment(u64);

pub(super) fn now() -> Moment {
    Moment(HEAVY_BEGUN.load(SeqCst))
}

/// Lets [`light`] be free, where it can be.
pub(super) fn prepare() {
    LIGHT_IS_FREE.store(*SYSTEM_FENCES, Relaxed);
}

/// Pays now for the first [`heavy`], which takes milliseconds once a process has several threads.
pub(in crate::runtime) fn prepare_replacing() {
    heavy(Moment(0));
}

#[inline]
pub(super) fn light() {
    if LIGHT_IS_FREE.load(Relaxed) { compiler_fence(SeqCst) } else { fence(SeqCst) }
}

/// Makes sure that a heavy fence has run since `moment`. False if the system refused.
pub(super) fn heavy(moment: Moment) -> bool {
    if HEAVY_DONE.load(SeqCst) <= moment.0 {
        let number = HEAVY_BEGUN.fetch_add(1, SeqCst) + 1;
        fence(SeqCst);
        if *SYSTEM_FENCES && !system::fence_all_threads() {
            return false;
        }
        HEAVY_DONE.fetch_max(number, SeqCst);
    }
    true
}

#[cfg(target_os = "linux")]
mod system {
    fn membarrier(command: libc::c_int) -> libc::c_long {
        // SAFETY: the call takes no pointers, and changes no memory.
        unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) }
    }

    pub(super) fn is_available() -> bool {
        let commands = membarrier(libc::MEMBARRIER_CMD_QUERY);
        commands > 0 && commands & libc::c_long::from(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0
    }

    /// The kernel refuses until the process has registered.
    pub(super) fn fence_all_threads() -> bool {
        let fence = || membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0;
        fence() || (membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) == 0 && fence())
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub(super) fn is_available() -> bool {
        false
    }

    pub(super) fn fence_all_threads() -> bool {
        false
    }
}
