//! The handle on a load whose kind is known only at run time.

use std::fmt;

use crate::cache::StrongRef;
use crate::error::Result;
use crate::plugin::any_asset::AnyAsset;
use crate::plugin::info::Info;
use crate::priority::Priority;
use crate::runtime::Runtime;
use crate::scheduler::{RequestedPriority, Target};

/// A [`Request`](crate::Request) of any kind, for tools and bindings.
///
/// ```
/// # use sutler::{Assets, Bytes, Priority, vfs::Memory};
/// # let files = Memory::new("game");
/// # files.insert("intro.bin", "Once")?;
/// # let assets = Assets::builder().mount(files).build()?;
/// let key = assets.any_key("intro.bin", Some("bytes")).expect("that kind is built in");
/// let asset = assets.request_any(&key, Priority::NORMAL).wait()?;
/// assert_eq!(asset.info().kind(), "bytes");
/// assert_eq!(asset.downcast::<Bytes>().unwrap().read().len(), 4);
/// # Ok::<(), sutler::Error>(())
/// ```
#[must_use = "dropping the last request cancels the load"]
pub struct AnyRequest {
    /// Lent out only once it is loaded.
    asset: AnyAsset,
    priority: RequestedPriority,
}

impl AnyRequest {
    pub(crate) fn new(slot: StrongRef, priority: Priority) -> Self {
        let request = Self { asset: AnyAsset(slot), priority: RequestedPriority::new(priority) };
        if !request.asset.0.state.get().is_done() {
            request.set_priority(priority);
        }
        request
    }

    /// The asset, if it has loaded.
    pub fn ready(&self) -> Option<&AnyAsset> {
        self.asset.0.state.get().is_loaded().then_some(&self.asset)
    }

    /// Blocks as [`Manager::load`](crate::Manager::load) does.
    #[track_caller]
    pub fn wait(&self) -> Result<AnyAsset> {
        let slot = &self.asset.0;
        match slot.outcome() {
            Some(outcome) => outcome?,
            None => Runtime::of(slot).block_on(Target::Slot(slot))?,
        }
        Ok(self.asset.clone())
    }

    /// As [`Request::set_priority`](crate::Request::set_priority).
    pub fn set_priority(&self, priority: Priority) {
        let slot = &self.asset.0;
        Runtime::of(slot).prioritise(Target::Slot(slot), &self.priority, priority);
    }

    /// The asset's status and, if it has failed, its error.
    pub fn info(&self) -> Info {
        self.asset.info()
    }
}

/// A further request, whose priority starts the same and changes on its own.
impl Clone for AnyRequest {
    fn clone(&self) -> Self {
        Self::new(self.asset.0.clone(), self.priority.get())
    }
}

impl Drop for AnyRequest {
    fn drop(&mut self) {
        Runtime::withdraw(&self.asset.0, &mut self.priority);
    }
}

impl fmt::Debug for AnyRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AnyRequest").field(&self.info()).finish()
    }
}
