use super::*;

#[test]
fn freeing_everything_in_any_order_unmaps_every_slab() {
    let mut random = fastrand::Rng::with_seed(1);
    let slabs = Slabs::default();
    let mut blocks = Vec::new();
    for _ in 0..600 {
        let most = 2 << random.u32(5..16);
        let len = GRAIN * random.usize(1..most);
        blocks.push((slabs.take(len).unwrap().addr().get(), len));
        if random.u8(..3) == 0 {
            let (start, len) = blocks.swap_remove(random.usize(..blocks.len()));
            // SAFETY: it was taken above, and is no longer listed.
            unsafe { slabs.give_back(start, len, 0) };
        }
    }
    assert!(lock(&slabs.free).mappings.len() > 1);
    blocks.sort_unstable();
    assert!(blocks.windows(2).all(|pair| pair[0].0 + pair[0].1 <= pair[1].0), "blocks overlap");

    random.shuffle(&mut blocks);
    for (start, len) in blocks {
        // SAFETY: each was taken above, and is given back once.
        unsafe { slabs.give_back(start, len, 0) };
    }
    slabs.trim();
    let free = lock(&slabs.free);
    assert_eq!((free.mappings.len(), free.warm.total(), free.cold.total()), (0, 0, 0));
}

#[test]
fn a_thread_that_warms_while_another_does_gets_a_slab_of_its_own() {
    let slabs = Slabs::default();
    let first = slabs.take(WARM_STEP).unwrap().addr().get();
    let being_warmed = lock(&slabs.free).cold.take(GRAIN, usize::MAX).unwrap();
    assert_eq!(being_warmed, first + WARM_STEP..first + SLAB);
    let second = slabs.take(WARM_STEP).unwrap().addr().get();
    assert!(second.abs_diff(first) > SLAB);
}

#[cfg(target_os = "linux")]
mod on_linux {
    use super::*;

    fn resident_bytes(start: NonNull<u8>, len: usize) -> usize {
        let mut flags = vec![0; len / pages::page_size()];
        // SAFETY: there is a byte for each page.
        assert_eq!(unsafe { libc::mincore(start.as_ptr().cast(), len, flags.as_mut_ptr()) }, 0);
        flags.iter().filter(|&&flag| flag & 1 == 1).count() * pages::page_size()
    }

    #[test]
    fn only_the_start_of_a_huge_block_is_prefaulted() {
        let slabs = Slabs::default();
        let block = slabs.take(16 * MARGIN).unwrap();
        let last_page = block.addr().get() + 16 * MARGIN - pages::page_size();
        let is_supported = pages::prefault(last_page..last_page);
        let resident = resident_bytes(block, 16 * MARGIN);
        assert!(resident <= MARGIN && (resident >= WARM_STEP) == is_supported, "{resident}");
    }

    #[test]
    fn trimming_leaves_only_the_pages_of_blocks_in_memory() {
        let (slabs, len) = (Slabs::default(), pages::page_size());
        let block = slabs.take(len).unwrap();
        // SAFETY: the block has these bytes.
        unsafe { block.write_bytes(1, len) };
        slabs.trim();
        assert_eq!(resident_bytes(block, SLAB), len);
    }
}
