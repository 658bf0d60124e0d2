//! A pair of fences, of which the one that runs often is free.
//!
//! `membarrier` on Linux and `FlushProcessWriteBuffers` on Windows have every running thread of the
//! process execute a full fence, so the other side only has to keep the compiler from reordering.
//! Elsewhere both sides fence.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, compiler_fence, fence};
use std::time::{Duration, Instant};

/// Far longer than a processor keeps a store to itself.
const MAX_STORE_DELAY: Duration = Duration::from_millis(100);

pub(super) struct Fences {
    light_is_free: ReadMostly,
    fence_all_threads: fn() -> bool,
    /// Once the system has refused, as a sandbox may at any time, light fences are real ones. This
    /// is when the free ones before that can no longer hide a store.
    safe_from: OnceLock<Instant>,
    heavy_begun: AtomicU64,
    heavy_done: AtomicU64,
}

#[repr(align(128))]
struct ReadMostly(AtomicBool);

/// A point among the heavy fences, so that one of them can serve all that came before it.
#[derive(Clone, Copy)]
pub(super) struct Epoch(u64);

impl Fences {
    /// Pays now for the system's first fence, which takes milliseconds once there are several threads.
    pub(super) fn new() -> Self {
        Self::with(system::fence_all_threads)
    }

    fn with(fence_all_threads: fn() -> bool) -> Self {
        Self {
            light_is_free: ReadMostly(fence_all_threads().into()),
            fence_all_threads,
            safe_from: OnceLock::new(),
            heavy_begun: 0.into(),
            heavy_done: 0.into(),
        }
    }

    pub(super) fn now(&self) -> Epoch {
        Epoch(self.heavy_begun.load(SeqCst))
    }

    #[inline]
    pub(super) fn light(&self) {
        compiler_fence(SeqCst);
        if !self.light_is_free.0.load(Relaxed) {
            fence(SeqCst);
        }
        compiler_fence(SeqCst);
    }

    /// Makes sure that a heavy fence has run since `epoch`. If it says false, ask again later.
    pub(super) fn heavy(&self, epoch: Epoch) -> bool {
        if self.heavy_done.load(SeqCst) > epoch.0 {
            return true;
        }
        let number = self.heavy_begun.fetch_add(1, SeqCst) + 1;
        fence(SeqCst);
        if self.light_is_free.0.load(SeqCst) && !(self.fence_all_threads)() {
            // First, so that whoever sees that light fences are real also sees since when.
            self.safe_from.get_or_init(|| Instant::now() + MAX_STORE_DELAY);
            self.light_is_free.0.store(false, SeqCst);
            return false;
        }
        let is_safe = self.safe_from.get().is_none_or(|&from| Instant::now() >= from);
        if is_safe {
            self.heavy_done.fetch_max(number, SeqCst);
        }
        is_safe
    }
}

#[cfg(target_os = "linux")]
mod system {
    fn membarrier(command: libc::c_int) -> bool {
        // SAFETY: the call takes no pointers, and changes no memory.
        unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
    }

    /// The kernel refuses until the process has registered.
    pub(super) fn fence_all_threads() -> bool {
        let fence = || membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED);
        fence() || (membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) && fence())
    }
}

#[cfg(windows)]
mod system {
    use std::sync::LazyLock;

    use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleA, GetProcAddress};
    use windows_sys::Win32::System::Threading::FlushProcessWriteBuffers;

    /// In many versions of Wine, and so of Proton, the call does nothing and cannot say so.
    pub(super) fn fence_all_threads() -> bool {
        static IS_WINE: LazyLock<bool> = LazyLock::new(is_wine);
        // SAFETY: the call takes no pointers, and changes no memory.
        unsafe { FlushProcessWriteBuffers() };
        !*IS_WINE
    }

    fn is_wine() -> bool {
        // SAFETY: both names end in a zero, and every process has that library for all its life.
        unsafe {
            let library = GetModuleHandleA(c"ntdll.dll".as_ptr().cast());
            GetProcAddress(library, c"wine_get_version".as_ptr().cast()).is_some()
        }
    }

    #[test]
    fn the_system_is_trusted_to_fence_unless_it_is_wine() {
        // Wine sets this in every process.
        assert_eq!(fence_all_threads(), std::env::var_os("WINECONFIGDIR").is_none());
    }
}

#[cfg(not(any(target_os = "linux", windows)))]
mod system {
    pub(super) fn fence_all_threads() -> bool {
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_can_be_freed_again_after_the_system_stops_fencing() {
        static IS_ALLOWED: AtomicBool = AtomicBool::new(true);
        let mut fences = Fences::with(|| IS_ALLOWED.load(SeqCst));
        assert!(fences.heavy(fences.now()) && fences.light_is_free.0.load(SeqCst));

        IS_ALLOWED.store(false, SeqCst);
        let epoch = fences.now();
        assert!(!fences.heavy(epoch) && !fences.light_is_free.0.load(SeqCst));
        *fences.safe_from.get_mut().unwrap() += Duration::from_secs(3600);
        assert!(!fences.heavy(epoch));
        fences.safe_from = Instant::now().into();
        assert!(fences.heavy(epoch));
    }
}
