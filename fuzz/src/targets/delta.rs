//! Patches and listings. A bundle has a `patch` or a `table`, its one `page`, and the object that
//! has all of the page's `pieces`. Their hashes and checks are worked out again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::bundle;
use super::studio::{RELEASES, Stage};

// As in `docs/release-format.md`.
type Hash = [u8; 32];
type Id = [u8; 16];
type Table = (BTreeMap<String, String>, u8, Vec<(Id, Piece)>);
type Record = (String, u8, Option<u64>, u64, Hash, Vec<u8>);
type Recipe = (bool, Option<Hash>, Vec<Part>);
type Page = (Vec<(Record, Option<Recipe>)>, Vec<u128>);

#[derive(Serialize, Deserialize)]
enum Part {
    Chunk(Id, Piece),
    Copy(u64, u64),
    Delta(u64, u32, Piece),
}

#[derive(Clone, Serialize, Deserialize)]
struct Piece {
    object: Hash,
    offset: u32,
    len: u32,
    size: u32,
    check: Id,
}

impl Part {
    fn size(&self) -> u64 {
        match self {
            Self::Chunk(_, piece) | Self::Delta(_, _, piece) => piece.size.into(),
            Self::Copy(_, size) => *size,
        }
    }
}

impl Piece {
    fn stored<'a>(&self, object: &'a [u8]) -> Option<&'a [u8]> {
        object.get(self.offset as usize..)?.get(..self.len as usize)
    }

    /// Adds an object that is one piece, uncompressed.
    fn whole(bytes: &[u8], stage: &Stage) -> Self {
        let (object, len) = (stage.add_object(bytes), bytes.len() as u32);
        Self { object, offset: 0, len, size: len, check: id(bytes) }
    }
}

fn id(bytes: &[u8]) -> Id {
    *blake3::hash(bytes).as_bytes().first_chunk().unwrap()
}

fn pieces(page: &mut Page) -> impl Iterator<Item = &mut Piece> {
    let parts = page.0.iter_mut().flat_map(|(_, recipe)| recipe).flat_map(|recipe| &mut recipe.2);
    parts.filter_map(|part| match part {
        Part::Chunk(_, piece) | Part::Delta(_, _, piece) => Some(piece),
        Part::Copy(..) => None,
    })
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).unwrap()
}

pub(super) fn seeds(_: &[Vec<u8>]) -> Vec<Vec<u8>> {
    [published(), vec![endless_copy()]].concat()
}

fn published() -> Vec<Vec<u8>> {
    let pack = &serde_json::from_str::<Value>(&RELEASES.manifest).unwrap()["packs"][0];
    let plain = |stored: &[u8]| zstd::decode_all(stored).unwrap_or_else(|_| stored.into());
    let stored = |piece: &Piece| piece.stored(RELEASES.object(&hex::encode(piece.object))).unwrap();
    let seed = |(name, whole): (&str, &Value)| {
        let table = plain(RELEASES.object(whole[0].as_str().unwrap()));
        let mut table: Table = postcard::from_bytes(&table).unwrap();
        let (mut page, mut object) = (Page::default(), Vec::<u8>::new());
        for (_, piece) in &table.2 {
            let (entries, removed): Page = postcard::from_bytes(&plain(stored(piece))).unwrap();
            page.0.extend(entries);
            page.1.extend(removed);
        }
        table.2.truncate(1);
        for piece in pieces(&mut page) {
            object.extend(stored(piece));
            piece.offset = object.len() as u32 - piece.len;
        }
        bundle::join(&[(name, encode(&table)), ("page", encode(&page)), ("pieces", object)])
    };
    [("patch", &pack["patches"][0][1]), ("table", &pack["table"])].map(seed).into()
}

/// A patch whose one copy claims to make a file of half a petabyte.
pub(crate) fn endless_copy() -> Vec<u8> {
    let mut files = bundle::split(&published()[0]);
    let mut page: Page = postcard::from_bytes(&files[1].1).unwrap();
    let (_, recipe) = page.0.iter_mut().find(|(record, _)| record.0 == "long").unwrap();
    recipe.as_mut().unwrap().2 = vec![Part::Copy(0, 1 << 49)];
    files[1].1 = encode(&page);
    bundle::join(&files)
}

pub(crate) fn run(input: &[u8]) -> bool {
    let [(sort, table), (_, page), (_, object)] = &bundle::split(input)[..] else { return false };
    let (Ok(mut table), Ok(mut page)) =
        (postcard::from_bytes::<Table>(table), postcard::from_bytes::<Page>(page))
    else {
        return false;
    };
    let stage = Stage::new(&RELEASES.installs[0]);
    let hash = stage.add_object(object);
    for piece in pieces(&mut page) {
        (piece.object, piece.check) = (hash, piece.stored(object).map_or(piece.check, id));
    }
    // A mutation seldom changes a file's size and its parts' alike.
    for (record, recipe) in page.0.iter_mut().filter(|(record, _)| record.3 % 4 != 1) {
        let sizes = recipe.iter().flat_map(|recipe| &recipe.2).map(Part::size);
        record.3 = sizes.reduce(u64::wrapping_add).unwrap_or(record.3);
    }
    let page = Piece::whole(&encode(&page), &stage);
    table.2.iter_mut().for_each(|(_, piece)| *piece = page.clone());
    let table = Piece::whole(&encode(&table), &stage);

    let mut manifest: Value = serde_json::from_str(&RELEASES.manifest).unwrap();
    let whole = json!([hex::encode(table.object), table.len, table.size]);
    let (pack, is_patch) = (&mut manifest["packs"][0], sort == "patch");
    if is_patch {
        pack["patches"][0][1] = whole;
    } else {
        (pack["table"], pack["patches"]) = (whole, json!([]));
    }
    stage.publish(&manifest.to_string());
    stage.update(false) & (is_patch || stage.stream())
}
