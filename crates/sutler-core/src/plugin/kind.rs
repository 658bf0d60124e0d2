//! What makes a type an asset.

use std::any::TypeId;
use std::cell::Cell;
use std::sync::Arc;

use super::Context;
use crate::cache::{AnyKey, KindVtable, Value};
use crate::error::{Error, LoadResult};
use crate::facts::{Facts, Picture};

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

    /// Whether it is only something that other kinds are made from, such as a parsed file whose parts
    /// are assets. Tools do not list such a kind, and cannot ask for it by name.
    const IS_INTERNAL: bool = false;

    /// The endings of its files, without the first dot. A glob loads such files as this kind,
    /// once it is [registered](crate::Registry::kind).
    const EXTENSIONS: &'static [&'static str] = &[];

    /// Makes the asset. This runs on any thread, and may be run again if it is
    /// [interrupted](crate::ErrorKind::Interrupted), so it must have no side effects.
    ///
    /// Leave it out for a kind that is only [inserted](crate::Manager::insert), or made by loaders
    /// given to the [`Registry`](crate::Registry).
    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let _ = context;
        let cause = format!("no loader makes a {} from this, and none was inserted", Self::NAME);
        Err(Error::unsupported(cause).into())
    }

    /// The bytes of data that it holds, which count against the [budget](crate::Config::budget).
    /// Leave out the assets that it [holds](Context::hold).
    ///
    /// The default suits a type that owns no other memory. For one that may, such as one with a
    /// `Vec`, the manager counts at least the bytes that the load read or consumed, and warns once.
    fn memory_size(&self) -> usize {
        LAST_WITH_DEFAULT_SIZE.set(Some(TypeId::of::<Self>()));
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
pub struct AnyKind(pub(crate) &'static KindVtable);

impl AnyKind {
    /// The kind `T`.
    pub const fn of<T: Kind>() -> Self {
        Self(vtable::<T>())
    }

    /// Its [name](Kind::NAME).
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The key of one of its assets.
    pub fn key(self, descriptor: &str) -> AnyKey {
        AnyKey { vtable: self.0, text: descriptor.to_owned().into() }
    }
}

impl std::fmt::Debug for AnyKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

/// Those functions of a kind that the cache's vtable cannot name.
pub(super) struct Functions {
    /// Gives what [`measure`] does.
    pub(super) load: fn(&mut Context<'_>) -> LoadResult<(Value, bool)>,
    pub(super) describe: fn(Value, &mut Facts),
    pub(super) preview: fn(Value) -> Option<Picture>,
}

pub(crate) const fn vtable<T: Kind>() -> &'static KindVtable {
    const {
        &KindVtable::new::<T>(
            T::NAME,
            T::IS_INTERNAL,
            T::EXTENSIONS,
            const {
                &Functions {
                    load: |context| context.env.registry.chain::<T>().load(context).map(measure),
                    describe: |value, facts| value.typed::<T>().describe(facts),
                    preview: |value| value.typed::<T>().preview(),
                }
            },
        )
    }
}

pub(super) fn functions(kind: &KindVtable) -> &'static Functions {
    kind.functions.downcast_ref().expect("every kind's vtable is made by `vtable`")
}

/// Erases a value's type, and says whether its size can be trusted. It cannot if the type may own
/// memory and the default [`Kind::memory_size`] answered.
pub(crate) fn measure<T: Kind>(value: T) -> (Value, bool) {
    // Far past any real size, and far from overflowing a sum of them.
    let size = (value.memory_size() as u64).min(1 << 40) as usize;
    let is_default = LAST_WITH_DEFAULT_SIZE.get() == Some(TypeId::of::<T>());
    (Value { size, data: Arc::new(value) }, !(is_default && std::mem::needs_drop::<T>()))
}

thread_local! {
    /// The last kind on this thread for which the default [`Kind::memory_size`] answered.
    static LAST_WITH_DEFAULT_SIZE: Cell<Option<TypeId>> = const { Cell::new(None) };
}
