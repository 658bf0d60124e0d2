//! The parts that a game's own kind names, on their way through a build into its packs.

use std::ops::Range;

use sutler::vfs::packing::Part;
use sutler::vfs::{Library, OpenOptions, Path, Store};
use sutler::{Buffer, Builder, Context, Cook, Cooking, Kind, LoadResult};

use crate::studio::*;

/// Its source is the offsets that it gives for its parts. Its cooked forms are noise.
struct Starts(Vec<u64>);

fn noise(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

impl Kind for Starts {
    const NAME: &'static str = "starts";
    const EXTENSIONS: &'static [&'static str] = &["starts"];

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let text = context.read()?;
        let words = str::from_utf8(&text)?.split_whitespace();
        Ok(Self(words.map(str::parse).collect::<Result<_, _>>()?))
    }
}

impl Cook for Starts {
    const REPLACES_SOURCE: bool = true;

    fn cook(&self, cooking: &mut Cooking) -> LoadResult<Option<Vec<u8>>> {
        if !self.0.is_empty() {
            cooking.set_parts(self.0.iter().copied());
        }
        Ok(Some(noise(5000)))
    }

    fn cook_compactly(&self, cooking: &mut Cooking) -> LoadResult<Option<Vec<u8>>> {
        let is_compact = cooking.file().name().starts_with("compact");
        if is_compact && self.0.len() > 1 {
            cooking.set_parts([2500]);
        }
        Ok(is_compact.then(|| noise(3000)))
    }

    fn from_cooked(_: &mut Context<'_>, _: Buffer, _: u32) -> LoadResult<Self> {
        Ok(Self(Vec::new()))
    }
}

fn register(builder: Builder) -> Builder {
    builder.cooked::<Starts>().plugin(|registry| {
        registry.hints(Starts::NAME).source_parts = Some(|_| vec![Part::new(0..2, true)]);
    })
}

fn build(studio: &Studio) -> [usize; 3] {
    let project = studio.project().kinds(register);
    counts(&project.build(studio.at("game.pak")).cache(studio.at("cache")).run().unwrap())
}

#[test]
fn a_pack_has_the_sound_parts_of_the_form_that_it_stores() {
    // A variant ends with 8 bytes that are not the kind's.
    let cases: [(_, _, &[Range<u64>]); 6] = [
        ("none.starts", "", &[]),
        ("whole.starts", "0", &[Range { start: 0, end: 5008 }]),
        ("three.starts", "4000 4900", &[0..4000, 4000..4900, 4900..5008]),
        ("unsound.starts", "0 70 70 20 5000 99999", &[0..70, 70..5008]),
        ("compact.starts", "4000 4900", &[0..2500, 2500..3008]),
        ("compact-with-none.starts", "4000", &[]),
    ];
    let studio = Studio::new();
    for (path, text, _) in cases {
        studio.save(path, text);
    }
    for wanted_counts in [[6, 0, 0], [0, 6, 0]] {
        assert_eq!(build(&studio), wanted_counts);
        let assets = studio.shipped();
        for (path, _, parts) in cases {
            let variant = assets.tree().file(path).unwrap().variant("starts").unwrap().unwrap();
            assert_eq!(variant.parts(), parts, "{path}");
        }
    }
}

#[test]
fn a_source_that_ships_has_the_parts_that_its_kind_gives() {
    let studio = Studio::new();
    studio.save("a.starts", "4000");
    let cases =
        [("cook = false", "2h 2"), ("keep_source = true", "4000 1008h 2h 2"), ("", "4000 1008h")];
    for (rules, wanted) in cases {
        build(studio.rules(rules));
        let pack = Store::open(studio.at("game.pak"), &OpenOptions::new()).unwrap();
        let entry = pack.find(&Path::new("a.starts").unwrap()).unwrap().unwrap();
        let fields = pack.fields(&entry).unwrap();
        assert_eq!(fields["sutler.parts"], wanted, "{rules}");
    }
}
