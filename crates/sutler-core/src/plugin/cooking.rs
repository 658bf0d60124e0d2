//! Cooked forms: what a build stores in place of parsing, and how a load finds and trusts one.
//!
//! A variant is its payload, the other files that it was made from, that list's length and its
//! format's version. The payload is first so that it starts aligned, and needs no copy.

mod loading;

pub(crate) use loading::try_cooked;

use std::collections::BTreeMap;

use sutler_vfs::hash::HashSet;
use sutler_vfs::{Buffer, Path};

use crate::cache::{KindVtable, Value, descriptor};
use crate::error::{Error, ErrorKind, LoadResult, Result};
use crate::plugin::Context;
use crate::plugin::kind::{Kind, vtable};
use crate::settings::{SettingKey, Settings};

/// How the name of a [`Variant::of_folder`] starts. No kind has such a name.
pub(crate) const FOLDER_VARIANT: &str = "/folder ";

/// A kind that a build can store ready made. [Register](crate::Registry::cooked) it with both the
/// build's manager and the game's. Packs know its cooked forms by its [name](Kind::NAME).
///
/// ```
/// use sutler::{Buffer, Context, Cook, Cooking, Kind, LoadResult};
///
/// /// Heights as text, which are slow to parse.
/// struct Heights(Vec<u8>);
///
/// impl Kind for Heights {
///     const NAME: &'static str = "heights";
///     const EXTENSIONS: &'static [&'static str] = &["heights"];
///
///     fn load(context: &mut Context<'_>) -> LoadResult<Self> {
///         let text = context.read()?;
///         Ok(Self(str::from_utf8(&text)?.split_whitespace().map(str::parse).collect::<Result<_, _>>()?))
///     }
/// }
///
/// impl Cook for Heights {
///     const REPLACES_SOURCE: bool = true;
///
///     fn cook(&self, _: &mut Cooking) -> LoadResult<Option<Vec<u8>>> {
///         Ok(Some(self.0.clone()))
///     }
///
///     fn from_cooked(_: &mut Context<'_>, bytes: Buffer, _format: u32) -> LoadResult<Self> {
///         Ok(Self(bytes.to_vec()))
///     }
/// }
///
/// let builder = sutler::Assets::builder().cooked::<Heights>();
/// ```
pub trait Cook: Kind {
    /// The version of what [`cook`](Self::cook) gives. Raise it when that changes, and builds cook
    /// again.
    const FORMAT: u32 = 1;

    /// The earliest that [`from_cooked`](Self::from_cooked) still reads. What was cooked before it
    /// or after `FORMAT` is made from its source, and fails if that was not kept.
    const OLDEST_FORMAT: u32 = Self::FORMAT;

    /// Whether every descriptor of a file can be made from this, so that its source need not ship.
    const REPLACES_SOURCE: bool = false;

    /// The bytes to store, or none if it is as quick from its source. The same asset must always
    /// give the same bytes.
    fn cook(&self, cooking: &mut Cooking) -> LoadResult<Option<Vec<u8>>>;

    /// Another form of the same, which is small with no help from the pack and so quicker to load.
    /// A build stores it, uncompressed, unless that takes over half as much room again.
    #[doc(hidden)]
    fn cook_compactly(&self) -> LoadResult<Option<Vec<u8>>> {
        Ok(None)
    }

    /// Makes the asset from what [`cook`](Self::cook) gave in that `format`. The bytes may come
    /// from a mod, so check them. Assets that it holds are asked for here again.
    fn from_cooked(context: &mut Context<'_>, bytes: Buffer, format: u32) -> LoadResult<Self>;
}

/// What a build tells a kind that it [cooks](Cook::cook).
#[derive(Debug, Default)]
pub struct Cooking {
    custom: BTreeMap<String, String>,
}

impl Cooking {
    /// One of the file's `custom.` settings, as the build's profile has it. When that changes, the
    /// file is cooked again.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.custom.get(&SettingKey::normalize(key)).map(String::as_str)
    }

    fn of(file: &Path, settings: &Settings) -> Self {
        let custom = settings.all(file).into_iter().filter(|(key, _)| key.starts_with("custom."));
        Self { custom: custom.map(|(key, value)| (key.into(), value.into())).collect() }
    }
}

/// A [`Cook`] as a value.
#[derive(Clone, Copy)]
pub(crate) struct Cooker {
    pub(crate) kind: &'static KindVtable,
    pub(crate) format: u32,
    pub(crate) cook: fn(Value, &str, &Path, &Settings) -> Result<Option<Variant>>,
}

impl Cooker {
    pub(crate) fn of<T: Cook>() -> Self {
        let cook = |value: Value, descriptor: &str, file: &Path, settings: &Settings| {
            Variant::cook(
                &*value.typed::<T>(),
                suffix_of(descriptor, file),
                Cooking::of(file, settings),
            )
        };
        Self { kind: vtable::<T>(), format: T::FORMAT, cook }
    }

    /// Two kinds of one name would read each other's cooked forms.
    pub(crate) fn check_names(cookers: &[Self]) -> Result<()> {
        let mut seen = HashSet::default();
        let mut names = cookers.iter().map(|cooker| cooker.kind.name);
        names.find(|name| !seen.insert(*name)).map_or(Ok(()), |name| {
            let cause = format!("two cooked kinds are named \"{name}\"");
            Err(Error::new(ErrorKind::Refused, cause).with_remedy("give one another NAME"))
        })
    }
}

/// What follows the file in a descriptor: its part and its flags.
fn suffix_of<'a>(descriptor: &'a str, file: &Path) -> &'a str {
    let mut splits = descriptor::file_ends(descriptor).map(|end| descriptor.split_at(end));
    splits
        .find(|(name, _)| Path::new(name).is_ok_and(|name| name == *file))
        .map_or("", |(_, suffix)| suffix)
}

fn variant_name(kind: &str, suffix: &str) -> String {
    if suffix.is_empty() {
        return kind.to_owned();
    }
    format!("{kind} {}", &descriptor::identity(&descriptor::normalise(&format!("_{suffix}")))[1..])
}

/// One cooked form of a file, for a build to store in a parcel.
#[derive(Clone, Debug)]
pub struct Variant {
    name: String,
    payload: Vec<u8>,
    compact: Option<Vec<u8>>,
    format: u32,
    replaces_source: bool,
}

/// What another file must be like for a [`Variant`] to be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Condition {
    /// There is none.
    Absent,
    /// There is one.
    Present,
    /// It has this BLAKE3 hash.
    Content([u8; 32]),
}

impl Variant {
    /// Cooks a value, to stand for the descriptor that is a file's path and then `suffix`.
    pub fn of<T: Cook>(value: &T, suffix: &str) -> Result<Option<Self>> {
        Self::cook(value, suffix, Cooking::default())
    }

    fn cook<T: Cook>(value: &T, suffix: &str, mut cooking: Cooking) -> Result<Option<Self>> {
        let payload = value.cook(&mut cooking).map_err(Error::from_boxed)?;
        let Some(payload) = payload else { return Ok(None) };
        let compact = value.cook_compactly().map_err(Error::from_boxed)?;
        Ok(Some(Self { compact, ..Self::new::<T>(payload, suffix) }))
    }

    /// One whose payload is made already.
    pub fn new<T: Cook>(payload: Vec<u8>, suffix: &str) -> Self {
        Self {
            name: variant_name(T::NAME, suffix),
            payload,
            compact: None,
            format: T::FORMAT,
            replaces_source: T::REPLACES_SOURCE,
        }
    }

    /// An empty one, which says that the project had a folder that the file [names](crate::Info::folders).
    pub fn of_folder(folder: &Path) -> Self {
        let name = format!("{FOLDER_VARIANT}{}", folder.folded());
        Self { name, payload: Vec::new(), compact: None, format: 1, replaces_source: false }
    }

    /// Takes out its [compact form](Cook::cook_compactly), as a variant to store in its place.
    pub fn take_compact(&mut self) -> Option<Self> {
        Some(Self {
            payload: self.compact.take()?,
            compact: None,
            name: self.name.clone(),
            ..*self
        })
    }

    /// What a load looks it up by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// See [`Cook::REPLACES_SOURCE`].
    pub fn replaces_source(&self) -> bool {
        self.replaces_source
    }

    /// The bytes to store. It is used only while the other files that it was made from, by their
    /// paths in its library, meet these conditions.
    pub fn into_bytes(self, conditions: &[(Path, Condition)]) -> Vec<u8> {
        let (start, mut bytes) = (self.payload.len(), self.payload);
        for (path, condition) in conditions {
            bytes.extend((path.as_str().len() as u16).to_le_bytes());
            bytes.extend(path.as_str().as_bytes());
            match condition {
                Condition::Absent => bytes.push(0),
                Condition::Present => bytes.push(1),
                Condition::Content(hash) => bytes.extend([2].iter().chain(hash)),
            }
        }
        let len = (bytes.len() - start) as u32;
        bytes.extend([len, self.format].map(u32::to_le_bytes).as_flattened());
        bytes
    }
}
