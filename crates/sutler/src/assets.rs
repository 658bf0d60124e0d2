//! The manager as a game starts it: with the built-in kinds.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::settings::GpuFamily;
use crate::vfs::Tree;
use crate::{
    AnyKey, AsKey, Asset, Builder, CancelHandle, Event, Group, Info, Key, Kind, Manager, Priority,
    Reason, Request, Result, Selection, Settings, Stats, Status, Strategy, Trace, Warming,
};

static GLOBAL: OnceLock<Assets> = OnceLock::new();

/// A [`Manager`] that knows the built-in kinds. It finds, loads and shares assets, and one
/// descriptor gives one object.
///
/// | To load | Call |
/// |---|---|
/// | now, blocking | [`load`](Self::load) |
/// | in the background | [`request`](Self::request), [`group`](Self::group) |
/// | in async code | `request(…).await` |
/// | by asking every frame | [`get`](Self::get) |
///
/// Clones share the manager, and any thread can use one. It dereferences to the [`Manager`], which
/// also has the calls that only tools need.
#[derive(Clone, Debug)]
pub struct Assets(Manager);

impl Assets {
    /// A manager with the default settings, on one folder, pack, database, zip or install.
    pub fn open(source: impl Into<PathBuf>) -> Result<Self> {
        Self::builder().source(source).build()
    }

    /// Starts setting up a manager, which knows the built-in kinds.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Makes this the process's global manager, for good. Fails, and gives it back, if there
    /// is one already. Nothing in Sutler needs one.
    pub fn into_global(self) -> Result<&'static Self, Self> {
        GLOBAL.set(self).map(|()| GLOBAL.wait())
    }

    /// The [global](Self::into_global) manager, if there is one.
    pub fn global() -> Option<&'static Self> {
        GLOBAL.get()
    }

    /// Says which block formats the GPU takes, in the setting `device_formats`. It chooses among
    /// the forms that a build has cooked, and reloads only the images that have such a choice.
    pub fn set_device_formats(&self, families: &[GpuFamily]) -> Result<()> {
        GpuFamily::set_for(self, families)
    }

    /// The block formats that the GPU takes, if they are known.
    pub fn device_formats(&self) -> Option<Vec<GpuFamily>> {
        GpuFamily::of_manager(self)
    }
}

/// Makes calls of the manager's into methods of `Assets`, which a game can name by their paths.
macro_rules! forward {
    ($($(#[$doc:meta])* fn $name:ident$(<$kind:ident>)?($($arg:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        impl Assets {$(
            $(#[$doc])*
            #[doc = concat!("[`Manager::", stringify!($name), "`] has the details.")]
            #[inline]
            #[track_caller]
            pub fn $name$(<$kind: Kind>)?(&self, $($arg: $type),*) $(-> $result)? {
                self.0.$name$(::<$kind>)?($($arg),*)
            }
        )*}
    };
}

forward! {
    /// Loads an asset and blocks until it is ready.
    fn load<T>(key: impl AsKey<T>) -> Result<Asset<T>>;
    /// Starts loading an asset in the background.
    fn request<T>(key: impl AsKey<T>, priority: Priority) -> Request<T>;
    /// The asset if it is ready, for calling every frame.
    fn get<T>(key: impl AsKey<T>) -> Option<Asset<T>>;
    /// Starts loading a glob's files, a list of keys or any `Selection`.
    fn group(selection: impl Into<Selection>) -> Group;
    /// Puts an asset made in code under a descriptor, where anything can then ask for it.
    fn insert<T>(key: impl AsKey<T>, value: T) -> Result<Asset<T>>;
    /// Swaps reloads in, evicts, runs observers and callbacks and, with no workers, loads.
    fn update();
    /// Calls `observer` in `update` with every `Event` from now on, in order.
    fn observe(observer: impl FnMut(&Event) + Send + 'static) -> CancelHandle;
    /// Where an asset stands, without loading it.
    fn status<T>(key: impl AsKey<T>) -> Status;
    /// All about an asset, without loading it.
    fn info<T>(key: impl AsKey<T>) -> Option<Info>;
    /// Every asset that is in memory, in flight or failed, oldest first.
    fn list() -> Vec<Info>;
    /// Forgets an asset's failure, and those of the dependencies that caused it.
    fn retry<T>(key: impl AsKey<T>) -> bool;
    /// Retries every failed asset, and returns how many there were.
    fn retry_all() -> usize;
    /// The merged tree of files that it loads from.
    fn tree() -> &Tree;
    /// The names of the registered kinds.
    fn kinds() -> impl Iterator<Item = &'static str>;
    /// A key for a tool that has only strings: of the named kind or, with none, of the kind that a
    /// rule or the descriptor's extension says.
    fn any_key(descriptor: &str, kind: Option<&str>) -> Option<AnyKey>;
    /// Changes the budget, or lifts it, and evicts what no longer fits.
    fn set_budget(bytes: impl Into<Option<u64>>);
    /// Changes one kind's budget, or lifts it.
    fn set_kind_budget<T>(bytes: impl Into<Option<u64>>);
    /// Changes the strategy.
    fn set_strategy(strategy: impl Strategy);
    /// Has the strategy rate every cached asset again: for one that goes by what changes, such as
    /// the player's place.
    fn rate_again();
    /// Holds an asset until it is unpinned, and starts its load if need be.
    fn pin<T>(key: impl AsKey<T>);
    /// Undoes any number of pins, and says whether there was one.
    fn unpin<T>(key: impl AsKey<T>) -> bool;
    /// Frees one asset, or forgets its failure, and says whether it did.
    fn unload<T>(key: impl AsKey<T>) -> bool;
    /// Frees every cached asset, then those that only they held, and returns how many.
    fn clean_up() -> usize;
    /// Call this on the system's low-memory warning.
    fn low_memory() -> usize;
    /// What the manager holds and has done.
    fn stats() -> Stats;
    /// All that keeps an asset in memory: nothing if it is not there.
    fn why<T>(key: impl AsKey<T>) -> Vec<Reason>;
    /// Loads a key, a glob's files or any `Selection` at `Priority::LOW`, without holding them.
    fn warm(selection: impl Into<Selection>) -> Warming;
    /// Starts writing down what the game holds, asks for and releases, in place of any recording so
    /// far.
    fn start_recording();
    /// Ends the recording, and returns it as one playthrough.
    fn stop_recording() -> Trace;
    /// From now on, loads what usually comes next in `trace`, and what the assets in use name.
    fn prefetch(trace: &Trace) -> Result<()>;
    /// Loads an asset again for every holder, with all that is made from it, and blocks until they
    /// are swapped in.
    fn reload<T>(key: impl AsKey<T>) -> Result<Asset<T>>;
    /// Reads every file that the assets in memory depend on, reloads what has changed, and returns
    /// how many files had.
    fn reload_changed() -> usize;
    /// The import settings: those of the tree's `sutler.toml`, with the game's own on top.
    fn settings() -> Arc<Settings>;
    /// Sets an import setting for the files that a glob selects, over any rule.
    fn set_setting(files: &str, key: &str, value: &str) -> Result<()>;
    /// Sets it for every file that has none of its own.
    fn set_project_setting(key: &str, value: &str) -> Result<()>;
    /// The files that ship and load as a `T`, in order of their paths: for an editor's picker.
    fn keys<T>() -> Result<Vec<Key<T>>>;
}

impl Deref for Assets {
    type Target = Manager;

    #[inline]
    fn deref(&self) -> &Manager {
        &self.0
    }
}

impl AsRef<Manager> for Assets {
    #[inline]
    fn as_ref(&self) -> &Manager {
        &self.0
    }
}

impl From<Manager> for Assets {
    fn from(manager: Manager) -> Self {
        Self(manager)
    }
}
