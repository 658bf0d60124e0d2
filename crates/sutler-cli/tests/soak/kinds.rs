//! A kind for each way to come by a value: reading, consuming and holding.

use fastrand::Rng;
use sutler::{Asset, Buffer, Context, Kind, LoadResult};

use crate::content::{AREAS, FILES_IN_AN_AREA, Stamp, is_rough, path};

pub(crate) trait Stamped: Kind {
    const COUNT: usize;

    fn descriptor(number: usize) -> String;

    fn made_from(&self) -> Vec<Stamp>;

    fn all() -> impl Iterator<Item = String> {
        (0..Self::COUNT).map(Self::descriptor)
    }

    fn any(rng: &mut Rng) -> String {
        Self::descriptor(rng.usize(..Self::COUNT))
    }

    /// Panics unless this is whole, and made from the files that were asked for.
    fn stamps(&self, descriptor: &str) -> Vec<Stamp> {
        let stamps = self.made_from();
        let paths: Vec<_> = stamps.iter().map(|stamp| &*stamp.path).collect();
        assert_eq!(paths.join(";"), descriptor.split('{').next().unwrap());
        stamps
    }
}

fn some_leaves(count: usize, seed: usize) -> String {
    let mut rng = Rng::with_seed(seed as u64);
    (0..count).map(|_| Leaf::any(&mut rng)).collect::<Vec<_>>().join(";")
}

/// It keeps the library's own buffer, so that memory which is used again too soon shows.
pub(crate) struct Leaf(Buffer);

impl Kind for Leaf {
    const NAME: &'static str = "leaf";
    const EXTENSIONS: &'static [&'static str] = &["leaf"];

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        _ = context.flag("Copy");
        let bytes = context.read()?;
        if is_rough(context.body()) && Stamp::of(&bytes).is_none() {
            return Err("it is half written".into());
        }
        Ok(Self(bytes))
    }

    fn memory_size(&self) -> usize {
        self.0.len()
    }
}

impl Stamped for Leaf {
    const COUNT: usize = AREAS.len() * FILES_IN_AN_AREA;

    fn descriptor(number: usize) -> String {
        path(AREAS[number % AREAS.len()], number / AREAS.len())
    }

    fn made_from(&self) -> Vec<Stamp> {
        vec![Stamp::of(&self.0).expect("the bytes are torn")]
    }
}

/// It consumes two leaves.
pub(crate) struct Digest(Vec<Option<Stamp>>);

impl Kind for Digest {
    const NAME: &'static str = "digest";

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let leaves = context.body().split(';');
        for leaf in leaves.clone() {
            context.start::<Leaf>(leaf);
        }
        let stamp = |leaf| context.consume::<Leaf>(leaf).map(|leaf| Stamp::of(&leaf.0));
        Ok(Self(leaves.map(stamp).collect::<Result<_, _>>()?))
    }
}

impl Stamped for Digest {
    const COUNT: usize = 48;

    fn descriptor(number: usize) -> String {
        some_leaves(2, number)
    }

    fn made_from(&self) -> Vec<Stamp> {
        self.0.iter().map(|stamp| stamp.clone().expect("the bytes were torn")).collect()
    }
}

/// It holds a digest and a leaf.
pub(crate) struct Bundle(Asset<Digest>, Asset<Leaf>);

impl Kind for Bundle {
    const NAME: &'static str = "bundle";

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let (digest, leaf) = context.body().rsplit_once(';').ok_or("it names no leaf")?;
        context.start::<Leaf>(leaf);
        Ok(Self(context.hold(digest)?, context.hold(leaf)?))
    }
}

impl Stamped for Bundle {
    const COUNT: usize = Digest::COUNT;

    fn descriptor(number: usize) -> String {
        some_leaves(3, number)
    }

    fn made_from(&self) -> Vec<Stamp> {
        [self.0.read().made_from(), self.1.read().made_from()].concat()
    }
}
