//! Descriptors, paths and globs. The first byte chooses the kind.

use std::sync::LazyLock;

use sutler::vfs::{Glob, Memory, Path};
use sutler::{Bytes, Key};

use super::{assets, project};

const EXAMPLES: [(&str, &str); 12] = [
    ("bytes", r" art\..\ART/./sheet.png "),
    ("bitmap", "art/sheet.png"),
    ("bitmap", "icon@2x.png"),
    ("texture", "art/sheet.png{Linear;NoMips;Filter=pixel;Wrap=repeat}"),
    ("texture", "icon@2x.png;icon@2x.png{Array}"),
    ("sprite", "art/sheet.png{Srgb}"),
    ("text", "Cafe\u{301} #1.txt"),
    ("font", "default@14{Hinted;Chars=41-44;wght=700}"),
    ("font", "default{Msdf=16;Chars=41}"),
    ("shader", "glow.wgsl{Soft=1;Path=art;Stage=fragment;Unchecked}"),
    ("scene", "rock.obj{Path=art}"),
    ("geometry", "rock.obj#top{Primitive=0}"),
];

static FILES: LazyLock<Memory> = LazyLock::new(|| {
    assets::library(&vec![
        ("icon@2x.png".into(), project::read("examples/game/assets/sprites/thorns.png")),
        ("Caf\u{e9} #1.txt".into(), "tea".into()),
        ("glow.wgsl".into(), "#if SOFT > 0\nconst a = SOFT;\n#endif\n".into()),
        ("rock.obj".into(), "o top\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n".into()),
    ])
});

pub(super) fn seeds(_: &[Vec<u8>]) -> Vec<Vec<u8>> {
    EXAMPLES.iter().zip(0..).map(|((_, text), kind)| [&[kind], text.as_bytes()].concat()).collect()
}

pub(super) fn run(input: &[u8]) -> bool {
    let Some((&kind, text)) = input.split_first() else { return false };
    let text = &*String::from_utf8_lossy(text);
    if let Ok(path) = Path::new(text) {
        // Packs refuse a stored path that does not resolve to itself.
        assert_eq!(Path::new(path.as_str()).unwrap().as_str(), path.as_str());
        _ = (path.folded(), path.extension(), path.parent(), path.join(text));
        _ = Glob::new(text).map(|glob| glob.matches(&path));
    }
    let key = Key::<Bytes>::from(text);
    _ = (key == key.with_flag("Linear", text), key.with_flag(text, ""));

    let assets = assets::builder().mount(FILES.clone()).build().unwrap();
    if text.contains('*') {
        _ = assets.group(text).wait();
    }
    let (kind, _) = EXAMPLES[usize::from(kind) % EXAMPLES.len()];
    assets::exercise(&assets, text, Some(kind), false)
}
