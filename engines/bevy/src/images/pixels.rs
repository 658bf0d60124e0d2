//! Pixels as the `Vec` that Bevy wants. Its page faults are most of what a cooked image costs.

use sutler::vfs::Buffer;

pub(super) fn concat(surfaces: &[Buffer]) -> Vec<u8> {
    let mut pixels = Vec::with_capacity(surfaces.iter().map(|surface| surface.len()).sum());
    #[cfg(target_os = "linux")]
    ask_for_huge_pages(pixels.spare_capacity_mut());
    for surface in surfaces {
        pixels.extend_from_slice(surface);
    }
    pixels
}

/// Huge pages save most page faults. Prefaulting small pages instead is slower, because it blocks
/// `malloc` on other threads.
#[cfg(target_os = "linux")]
#[expect(unsafe_code)]
fn ask_for_huge_pages(memory: &mut [std::mem::MaybeUninit<u8>]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = memory.as_ptr().align_offset(HUGE_PAGE).min(memory.len());
    let pages = &mut memory[skipped..];
    let len = pages.len() / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        // SAFETY: these pages lie within `memory`, and the advice does not change what they hold.
        unsafe { libc::madvise(pages.as_mut_ptr().cast(), len, libc::MADV_HUGEPAGE) };
    }
}
