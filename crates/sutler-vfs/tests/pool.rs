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
