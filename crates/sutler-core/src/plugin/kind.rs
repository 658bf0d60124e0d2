//! What makes a type an asset.

use std::any::TypeId;
use std::sync::Arc;

use crate::cache::{AnyShards, Head, Shards, Slot, Typed};
use crate::{AnyKey, Context, Error, ErrorKind, Facts, LoadResult, Picture};

/// A type of asset. Implementing this is all that it takes to load one.
///
/// ```
/// use sutler::{Asset, Assets, Bytes, Context, Kind, LoadResult, vfs::Memory};
///
/// /// A file that lists other files, one on each line.
/// struct Playlist(Vec<Asset<Bytes>>);
///
/// impl Kind for Playlist {
///     const NAME: &'static str = "playlist";
///
///     fn load(context: &mut Context<'_>) -> LoadResult<Self> {
///         let text = context.read()?;
///         let mut paths = Vec::new();
///         for line in str::from_utf8(&text)?.lines() {
///             let path = context.resolve(line)?;
///             context.start::<Bytes>(&path); // all of them load in parallel
///             paths.push(path);
///         }
///         Ok(Self(paths.iter().map(|path| context.hold(path)).collect::<Result<_, _>>()?))
///     }
/// }
///
/// let files = Memory::new("game");
/// files.insert("songs/all.list", "one.bin\ntwo.bin")?;
/// files.insert("songs/one.bin", "1")?;
/// files.insert("songs/two.bin", "2")?;
/// let assets = Assets::builder().mount(files).build()?;
/// assert_eq!(assets.load::<Playlist>("songs/all.list")?.read().0.len(), 2);
/// # Ok::<(), sutler::Error>(())
/// ```
pub trait Kind: Sized + Send + Sync + 'static {
    /// What messages, tools, packs and traces call this kind: one word in `snake_case`.
    const NAME: &'static str;

    /// Whether it is only a step on the way to a built-in kind, which no one asks for by name.
    #[doc(hidden)]
    const IS_INTERNAL: bool = false;

    /// The endings of its files, without the first dot. A glob loads such files as this kind,
    /// once it is [registered](crate::Registry::kind).
    const EXTENSIONS: &'static [&'static str] = &[];

    /// Makes the asset. This runs on any thread, and may be run again if it is
    /// [interrupted](ErrorKind::Interrupted), so it must have no side effects.
    ///
    /// Leave it out for a kind that is only [inserted](crate::Manager::insert), or made by loaders
    /// given to the [`Builder`](crate::Builder).
    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let _ = context;
        let cause = format!("no loader makes a {} from this, and none was inserted", Self::NAME);
        Err(Error::new(ErrorKind::Unsupported, cause).into())
    }

    /// The bytes of data that it holds, which count against the [budget](crate::Registry::budget).
    /// Leave out the assets that it [holds](Context::hold).
    fn memory_size(&self) -> usize {
        size_of::<Self>()
    }

    /// Adds what a tool should show about it.
    fn describe(&self, facts: &mut Facts) {
        let _ = facts;
    }

    /// A picture of it for a tool to show.
    fn preview(&self) -> Option<Picture> {
        None
    }
}

/// A [`Kind`] as a value, for tools and bindings.
#[derive(Clone, Copy, PartialEq)]
pub struct AnyKind(pub(crate) &'static Class);

impl AnyKind {
    /// The kind `T`.
    pub const fn of<T: Kind>() -> Self {
        Self(Class::of::<T>())
    }

    /// Its [name](Kind::NAME).
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The key of one of its assets.
    pub fn key(self, descriptor: &str) -> AnyKey {
        AnyKey { class: self.0, text: descriptor.to_owned().into() }
    }
}

impl std::fmt::Debug for AnyKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

/// A kind as a value.
pub(crate) struct Class {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
    pub(crate) is_internal: bool,
    pub(crate) extensions: &'static [&'static str],
    pub(crate) new_shards: fn() -> Box<dyn AnyShards>,
    pub(crate) new_slot: fn(Head) -> Arc<dyn Slot>,
}

impl Class {
    pub(crate) const fn of<T: Kind>() -> &'static Self {
        const {
            &Self {
                id: TypeId::of::<T>(),
                name: T::NAME,
                is_internal: T::IS_INTERNAL,
                extensions: T::EXTENSIONS,
                new_shards: || Box::new(Shards::<T>::new()),
                new_slot: |head| Arc::new(Typed::<T>::new(head)),
            }
        }
    }
}

impl PartialEq for Class {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}
