//! Files with parts, such as a texture's levels, as a stream and an install get them.

use std::fs;
use std::ops::Range;

use sutler_update::{ErrorKind, Publisher, Remote};
use sutler_vfs::packing::{Part, PrecompressedEntry};
use sutler_vfs::{Compression, File, Packer, Transaction, Tree};

use crate::player::*;
use crate::server::Act;
use crate::studio::*;

const VARIANT: &str = "bitmap/bc";
const HEAD: usize = 700;
/// The sizes of a texture's parts.
const LARGE: &[usize] = &[400_000, 100_000, 25_000, 6000, 1500, HEAD];
const SMALL: &[usize] = &[9000, HEAD];

/// Each texture's parts. The last is its head.
struct World(Vec<Vec<Vec<u8>>>);

impl World {
    fn new(count: u64, sizes: &[usize]) -> Self {
        Self((0..count).map(|seed| Self::texture(seed, sizes)).collect())
    }

    fn texture(seed: u64, sizes: &[usize]) -> Vec<Vec<u8>> {
        sizes.iter().zip(0..).map(|(len, level)| noise(seed * 100 + level, *len)).collect()
    }

    fn publish(&self, studio: &Studio, publisher: Publisher<'_>) {
        self.publish_with(studio, publisher, |_, parts| parts);
    }

    /// `declare` is given each texture's index and parts, and says which parts its entry lists.
    fn publish_with(
        &self,
        studio: &Studio,
        publisher: Publisher<'_>,
        declare: impl Fn(usize, Vec<Part>) -> Vec<Part>,
    ) {
        let mut files = Transaction::new();
        for (index, levels) in self.0.iter().enumerate() {
            let part = |at| Part::new(self.range(index, at..at + 1), at + 1 == levels.len());
            let entry = PrecompressedEntry::new(Vec::new().into()).without_source();
            let entry = entry.variant(VARIANT, levels.concat());
            let entry = entry.parts(declare(index, (0..levels.len()).map(part).collect()));
            let file = studio.path(&format!("entry-{index}"));
            fs::write(&file, entry.encode(Compression::Lz4).unwrap()).unwrap();
            files.put_precompressed(&*format!("{index}.png"), file);
        }
        _ = Packer::new().write_in_order(&files, studio.path("game.pak")).unwrap();
        _ = publisher.publish(&[studio.path("game.pak")], &studio.key).unwrap();
    }

    fn published(count: u64, sizes: &[usize]) -> (Self, Studio) {
        let (world, studio) = (Self::new(count, sizes), Studio::new());
        world.publish(&studio, studio.publisher());
        (world, studio)
    }

    fn range(&self, index: usize, levels: Range<usize>) -> Range<u64> {
        let start = |level| self.0[index][..level].iter().map(|it| it.len() as u64).sum();
        start(levels.start)..start(levels.end)
    }

    fn file(&self, tree: &Tree, index: usize, levels: Range<usize>) -> File {
        let form = tree.file(&*format!("{index}.png")).unwrap().variant(VARIANT).unwrap().unwrap();
        form.slice(self.range(index, levels)).unwrap()
    }

    /// Asks for all of these at once, and checks them. Returns their bytes.
    fn read(&self, tree: &Tree, wanted: &[(usize, Range<usize>)], asked: impl FnOnce()) -> u64 {
        let begin = |(index, levels): &(usize, Range<usize>)| {
            Read::begin(self.file(tree, *index, levels.clone()), 0)
        };
        let reads: Vec<_> = wanted.iter().map(begin).collect();
        asked();
        let mut bytes = 0;
        for (read, (index, levels)) in reads.into_iter().zip(wanted) {
            let found = read.finish().unwrap();
            assert!(found[..] == self.0[*index][levels.clone()].concat(), "{index}: {levels:?}");
            bytes += found.len() as u64;
        }
        bytes
    }

    /// Every head, in no special order.
    fn heads(&self) -> Vec<(usize, Range<usize>)> {
        let head = |(index, levels): (_, &Vec<_>)| (index, levels.len() - 1..levels.len());
        let mut heads: Vec<_> = self.0.iter().enumerate().map(head).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut heads);
        heads
    }
}

/// With no requests counted yet.
fn stream(studio: &Studio) -> Tree {
    let tree = tree(&open(studio, 1 << 30));
    studio.server.take_counts();
    tree
}

#[test]
fn the_heads_of_a_world_come_in_a_few_requests_and_take_a_few_files() {
    let (world, studio) = World::published(1000, SMALL);
    let (tree, gate) = (stream(&studio), Gate::on(&studio));
    let wanted = world.read(&tree, &world.heads(), || gate.allow(usize::MAX));
    let (requests, sent) = studio.server.take_counts();
    assert!(requests <= 16 && sent <= wanted * 9 / 8, "{requests} requests, {sent} for {wanted}");
    assert!(on_disk(&studio.path("cache")).len() <= 3);
}

#[test]
fn what_one_range_has_cached_serves_every_later_one_and_works_offline() {
    let (world, studio) = World::published(2, LARGE);
    let tree = stream(&studio);
    for (levels, requests, bytes) in [(2..4, 1, 31_000), (3..5, 1, 1500), (0..6, 2, 500_700)] {
        world.read(&tree, &[(1, levels)], || ());
        assert_eq!(studio.server.take_counts(), (requests, bytes));
    }
    studio.server.always(Act::Hangup);
    world.read(&stream(&studio), &[(1, 1..3), (1, 0..6)], || ());
    assert_eq!(studio.server.take_counts(), (0, 0));
}

#[test]
fn a_whole_load_takes_two_requests_side_by_side() {
    let (world, studio) = World::published(3, LARGE);
    let (tree, gate) = (stream(&studio), Gate::on(&studio));
    let wanted = world.read(&tree, &[(1, 0..6)], || {
        gate.wait_for(2);
        gate.allow(usize::MAX);
    });
    assert_eq!(studio.server.take_counts(), (2, wanted));
}

#[test]
fn any_reads_give_their_bytes_and_download_little_more_and_none_twice() {
    let (world, studio) = World::published(60, &[70_000, 5000, 1500, 900, HEAD]);
    let mut random = fastrand::Rng::with_seed(1);
    for cache_size in [1 << 30, 1 << 30, 1 << 30, 400_000] {
        _ = fs::remove_dir_all(studio.path("cache"));
        let mut had = std::collections::HashSet::new();
        for _ in 0..4 {
            let tree = tree(&open(&studio, cache_size));
            studio.server.take_counts();
            let count = random.usize(1..80);
            let any = |_| {
                let first = random.usize(..5);
                (random.usize(..60), first..random.usize(first + 1..=5))
            };
            let wanted: Vec<_> = (0..count).map(any).collect();
            // Each has a thread, as a small cache has room for more only once some are read.
            std::thread::scope(|scope| {
                for one in wanted.chunks(1) {
                    scope.spawn(|| world.read(&tree, one, || ()));
                }
            });
            let parts = wanted.into_iter().flat_map(|(index, it)| it.map(move |at| (index, at)));
            let new = parts.filter(|part| had.insert(*part));
            let new: usize = new.map(|(index, level)| world.0[index][level].len()).sum();
            let sent = studio.server.take_counts().1;
            assert!(cache_size < 1 << 30 || sent <= new as u64 * 9 / 8, "{sent} for {new}");
            assert!(size_on_disk(&studio.path("cache")) <= cache_size);
        }
    }
}

#[test]
fn a_changed_texture_costs_a_stream_no_other_head_and_an_install_only_its_changed_parts() {
    let (mut world, studio) = World::published(100, SMALL);
    world.read(&stream(&studio), &world.heads(), || ());
    run(&studio.updater()).unwrap();
    world.0[7][1] = noise(u64::MAX, HEAD);
    world.publish(&studio, studio.publisher().deltas(0));

    world.read(&stream(&studio), &world.heads(), || ());
    assert_eq!(studio.server.take_counts(), (1, HEAD as u64));
    let update = studio.updater().check().wait().unwrap();
    assert_eq!(update.download_size(), HEAD as u64);
    update.start().wait().unwrap();
    world.read(&studio.open("install"), &[(7, 0..2), (8, 0..2)], || ());
}

#[test]
fn an_install_fetches_each_object_once() {
    let (world, studio) = World::published(12, LARGE);
    for act in [Act::Serve, Act::IgnoreRanges] {
        _ = fs::remove_dir_all(studio.path("install"));
        studio.server.always(act);
        run(&studio.updater()).unwrap();
        let (requests, sent) = studio.server.take_counts();
        let site = studio.path("site");
        assert!(
            requests <= on_disk(&site).len() && sent <= size_on_disk(&site),
            "{requests} {sent}"
        );
        world.read(&studio.open("install"), &[(0, 0..6), (11, 0..6)], || ());
    }
}

#[test]
fn an_install_fetches_no_more_when_some_files_have_their_head_first_and_some_have_none() {
    let (world, studio) = (World::new(90, &[HEAD, 20_000, HEAD]), Studio::new());
    world.publish_with(&studio, studio.publisher(), |index, mut parts| {
        (parts[0].is_head, parts[2].is_head) = (index % 3 == 1, index % 3 == 2);
        parts
    });
    run(&studio.updater()).unwrap();
    let ((requests, sent), site) = (studio.server.take_counts(), studio.path("site"));
    assert!(requests <= on_disk(&site).len() && sent <= size_on_disk(&site), "{requests} {sent}");
}

#[test]
fn a_cooked_form_with_no_parts_comes_whole_at_its_first_read() {
    let (world, studio) = (World::new(1, LARGE), Studio::new());
    world.publish_with(&studio, studio.publisher(), |_, _| Vec::new());
    let tree = stream(&studio);
    for levels in [5..6, 0..1, 1..5] {
        world.read(&tree, &[(0, levels)], || ());
    }
    assert_eq!(studio.server.take_counts().0, 1);
}

#[test]
fn bytes_that_were_published_with_no_parts_are_cut_again_once_they_have_some() {
    let (world, studio) = (World::new(1, LARGE), Studio::new());
    world.publish_with(&studio, studio.publisher(), |_, _| Vec::new());
    run(&studio.updater()).unwrap();
    world.publish(&studio, studio.publisher());
    world.read(&stream(&studio), &world.heads(), || ());
    assert_eq!(studio.server.take_counts(), (1, HEAD as u64));

    let update = studio.updater().check().wait().unwrap();
    assert_eq!(update.download_size(), 0);
    update.start().wait().unwrap();
    world.read(&studio.open("install"), &[(0, 0..6)], || ());
}

#[test]
fn priorities_below_normal_use_every_connection() {
    let (world, studio) = World::published(6, LARGE);
    let (tree, gate) = (stream(&studio), Gate::on(&studio));
    let begin = |index| Read::begin(world.file(&tree, index, 1..2), -1 - index as i32);
    let reads: Vec<_> = (0..6).map(begin).collect();
    gate.wait_for(6);
    gate.allow(usize::MAX);
    assert!(reads.into_iter().all(|read| read.finish().is_ok()));
    assert_eq!(studio.server.take_counts(), (6, 600_000));
}

#[test]
fn a_level_that_is_withdrawn_while_it_waits_is_not_fetched() {
    let (world, studio) = World::published(8, LARGE);
    let (tree, gate) = (stream(&studio), Gate::on(&studio));
    let begin = |index, priority| Read::begin(world.file(&tree, index, 1..2), priority);
    // The lower ones wait for this, though connections are free.
    let needed = begin(0, 0);
    Read::withdraw(&Vec::from_iter((1..8).map(|index| begin(index, -1))));
    gate.allow(usize::MAX);
    assert!(needed.finish().is_ok() && begin(7, -1).finish().is_ok());
    assert_eq!(studio.server.take_counts(), (2, 200_000));
}

#[test]
fn a_range_of_a_file_with_no_parts_fetches_only_the_chunks_that_cover_it() {
    let (studio, files) = (Studio::new(), game(0, 3_000_000));
    studio.publish(&files);
    let range = stream(&studio).file("world.bin").unwrap().slice(2_000_000..2_000_100).unwrap();
    assert_eq!(range.read().unwrap()[..], files["world.bin"][2_000_000..2_000_100]);
    let (requests, sent) = studio.server.take_counts();
    assert!(requests == 1 && sent <= 256 << 10, "{requests} requests for {sent}");
}

#[test]
fn a_damaged_part_fails_only_the_reads_that_want_it() {
    let (world, studio) = World::published(1, LARGE);
    flip(&largest(&studio.path("site")), |_| 450_000);
    let tree = stream(&studio);
    let [above, whole, below] =
        [0..1, 0..6, 2..6].map(|it| Read::begin(world.file(&tree, 0, it), 0));
    assert_fails(whole.finish(), ErrorKind::Untrusted, "fails its hash");
    assert!(above.finish().is_ok() && below.finish().is_ok());
}

#[test]
fn a_damaged_head_gets_one_more_try_past_any_cache_and_fails_no_other() {
    let (world, studio) = World::published(20, SMALL);
    let channel = studio.channel().retries(5);
    let tree = tree(&Remote::open(channel, studio.path("cache"), 1 << 30).wait().unwrap().into());
    studio.server.always(Act::Stale { is_miss: false });
    world.read(&tree, &[(19, 1..2)], || ());
    assert_eq!(studio.server.take_counts().0, 2);

    studio.server.always(Act::Serve);
    for (object, bytes) in on_disk(&studio.path("site")) {
        if let Some(offset) = bytes.windows(HEAD).position(|head| head == world.0[5][1]) {
            flip(&object, |_| offset);
        }
    }
    assert_fails(world.file(&tree, 5, 1..2).read(), ErrorKind::Untrusted, "fails its hash");
    assert_eq!(studio.server.take_counts().0, 2);
    let reads = Vec::from_iter((0..20).map(|index| Read::begin(world.file(&tree, index, 1..2), 0)));
    for (index, read) in reads.into_iter().enumerate() {
        assert_eq!(read.finish().is_err(), index == 5);
    }
}

#[test]
fn only_an_install_with_parts_says_that_it_needs_version_2() {
    let (world, studio) = (World::new(2, SMALL), Studio::new());
    let versions = || {
        let files = on_disk(&studio.path("install")).into_iter();
        let generations = files.filter(|(file, _)| file.extension() == Some("generation".as_ref()));
        generations.map(|(_, bytes)| bytes[8]).collect::<std::collections::BTreeSet<_>>()
    };
    studio.publish(&game(2, 600_000));
    run(&studio.updater()).unwrap();
    assert_eq!(versions(), [1].into());
    world.publish(&studio, studio.publisher());
    run(&studio.updater()).unwrap();
    assert_eq!(versions(), [1, 2].into());
    world.read(&studio.open("install"), &[(1, 0..2)], || ());
}

#[test]
fn a_host_that_goes_away_fails_all_reads_after_a_few_requests_and_is_used_when_it_is_back() {
    let (world, studio) = World::published(600, &[15_000, 2000, HEAD]);
    // No two lie together.
    let wanted: Vec<_> = (0..600).map(|index| (index, 1..2)).collect();
    for act in [Act::Hangup, Act::Status(503), Act::Status(404), Act::Drop(10), Act::WebPage] {
        _ = fs::remove_dir_all(studio.path("cache"));
        studio.server.always(Act::Serve);
        let tree = stream(&studio);
        for _ in 0..2 {
            let gate = Gate::before(&studio, act);
            let begin = |index| Read::begin(world.file(&tree, index, 1..2), -1);
            let reads: Vec<_> = (0..600).map(begin).collect();
            gate.allow(usize::MAX);
            for read in reads {
                assert_fails(read.finish(), ErrorKind::Network, "cannot download");
            }
            let requests = studio.server.take_counts().0;
            assert!(requests <= 40, "{requests} requests for {act:?}");
        }
        studio.server.always(Act::Serve);
        world.read(&tree, &wanted[..50], || ());
    }
}
