//! Buffers and their pool.

use sutler_vfs::{Buffer, ErrorKind, Pool};

#[test]
fn buffers_keep_their_bytes_while_others_come_and_go() {
    let pool = Pool::new();
    let churn = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut live: Vec<(Buffer, u8)> = Vec::new();
        for _ in 0..1500 {
            let most = 1 << random.u32(..22);
            let mut buffer = pool.allocate(random.u64(..most)).unwrap();
            assert_eq!(buffer.as_ptr().addr() % 16, 0);
            let mark = random.u8(1..);
            buffer.fill(mark);
            buffer.truncate(random.usize(..=2 * buffer.len()));
            live.push((buffer.freeze(), mark));
            if random.u8(..100) == 0 {
                pool.trim();
            }
            while live.len() > random.usize(..400) {
                let (buffer, mark) = live.swap_remove(random.usize(..live.len()));
                assert!(*buffer == *vec![mark; buffer.len()], "seed {seed}");
            }
        }
    };
    std::thread::scope(|scope| {
        for seed in 0..3 {
            scope.spawn(move || churn(seed));
        }
    });
    pool.trim();
    assert_eq!(pool.slack(), 0);
}

#[test]
fn a_zeroed_buffer_is_zero_in_recycled_memory() {
    let pool = Pool::new();
    pool.allocate(100_000).unwrap().fill(7);
    assert!(pool.zeroed(100_000).unwrap().iter().all(|&byte| byte == 0));
}

#[test]
fn a_slice_outlives_its_buffer_and_its_pool() {
    let mut buffer = Pool::new().zeroed(10_000).unwrap();
    buffer[9_998..].copy_from_slice(b"hi");
    let end = buffer.freeze().slice(9_990..).slice(8..);
    assert_eq!(&*end, b"hi");
}

#[test]
fn sizes_past_the_limit_or_the_machine_are_errors() {
    assert_eq!(Pool::with_limit(10).allocate(10).unwrap().len(), 10);
    assert_eq!(Pool::with_limit(10).allocate(11).unwrap_err().kind(), ErrorKind::TooLarge);
    assert_eq!(
        Pool::with_limit(u64::MAX).allocate(1 << 60).unwrap_err().kind(),
        ErrorKind::TooLarge
    );
}

#[test]
fn retained_memory_is_kept_until_it_is_trimmed_or_no_longer_retained() {
    let pool = Pool::new();
    let free_40_mib = || drop([(); 10].map(|()| pool.allocate(4 << 20).unwrap()));
    let retentions = [pool.retain(20 << 20), pool.retain(20 << 20)];
    assert_eq!(pool.retained(), 40 << 20);
    free_40_mib();
    assert_eq!(pool.slack(), 40 << 20);
    pool.trim_to(30 << 20);
    assert!((28 << 20..=30 << 20).contains(&pool.slack()), "{}", pool.slack());
    pool.trim();
    assert_eq!(pool.slack(), 0);

    free_40_mib();
    drop((retentions, pool.retain(u64::MAX), pool.retain(u64::MAX)));
    assert_eq!(pool.retained(), 0);
    assert!(pool.slack() <= 16 << 20, "{}", pool.slack());
}

/// The share of a stream's bytes that go into memory which was never used or was given back, and so
/// holds zeros. Its buffers are as textures' levels are, with up to 32 MiB in flight.
fn share_of_fresh_memory(pool: &Pool) -> f64 {
    let (mut random, mut in_flight) = (fastrand::Rng::with_seed(1), Vec::<Buffer>::new());
    let (mut fresh, mut all) = (0_u32, 0_u32);
    for round in 0..3000 {
        let level = 4096 << random.u32(..=10);
        let len = [level, level / 3 * 4, random.usize(level / 4..level)][random.usize(..3)];
        while in_flight.iter().map(|buffer| buffer.len()).sum::<usize>() + len > 32 << 20 {
            in_flight.remove(random.usize(..in_flight.len().min(4)));
        }
        let mut buffer = pool.allocate(len as u64).unwrap();
        // One byte of each page, wherever the buffer starts.
        let first = buffer.as_ptr().align_offset(4096).min(len);
        for byte in buffer[first..].iter_mut().step_by(4096) {
            let is_steady = round >= 1000;
            fresh += u32::from(is_steady && *byte == 0);
            all += u32::from(is_steady);
            *byte = 1;
        }
        in_flight.push(buffer.freeze());
        // A frame uploads all that has arrived.
        if random.u8(..40) == 0 {
            in_flight.clear();
        }
    }
    f64::from(fresh) / f64::from(all)
}

#[test]
fn a_steady_stream_touches_next_to_no_fresh_memory_while_some_is_retained() {
    let pool = Pool::new();
    let before = share_of_fresh_memory(&pool);
    let _retention = pool.retain(32 << 20);
    let after = share_of_fresh_memory(&pool);
    println!("{before} of the memory was fresh, and {after} with retention");
    assert!(after < 0.03, "{after}");
    assert!(pool.slack() <= 48 << 20);
}
