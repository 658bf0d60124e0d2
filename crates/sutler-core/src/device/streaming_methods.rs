//! The methods of a [`Device`] for assets whose levels come and go by need.

use super::{Device, Residency, Streamed, Upload, UploadLevels};
use crate::manager::Manager;
use crate::plugin::{AsKey, Streamable};

impl<E: 'static, M: AsRef<Manager> + Clone> Device<E, M> {
    /// Holds an asset whose levels of detail come and go by need. This does no I/O.
    ///
    /// Its coarse levels come first, and stay while any clone of the handle lives. Finer ones
    /// follow what [`want`](Self::want) reports, within the [budget](Self::set_budget).
    pub fn stream<T: Streamable>(&self, key: impl AsKey<T>) -> Streamed<T>
    where
        E: UploadLevels<T>,
    {
        self.configure_once::<T>();
        self.streamer.register(key.descriptor())
    }

    /// Says how many pixels across a streamed asset is on the screen, in this frame. The largest
    /// report counts. An asset that goes without one for 6 updates is no longer wanted.
    ///
    /// # Panics
    ///
    /// If the handle is another device's, as for every method that takes one.
    #[inline]
    pub fn want<T: Streamable>(&self, asset: &Streamed<T>, pixels: f32) {
        self.streamer.report(asset, pixels);
    }

    /// Says that this frame's reports leave out assets that are not known yet, such as the textures
    /// of a model that has not arrived. The device is not [settled](Self::is_settled) until it has
    /// taken in a frame's reports without this. `StreamedScene` calls it by itself.
    pub fn expect_more(&self) {
        self.streamer.expect_more();
    }

    /// A streamed asset's object or, until its coarse levels are there, the engine's
    /// [placeholder](Upload::placeholder). An update can put another object in its place.
    pub fn object<T: Streamable>(&self, asset: &Streamed<T>) -> Option<&E::Object>
    where
        E: Upload<T>,
    {
        match self.streamer.object(asset) {
            Ok(object) => object.downcast_ref(),
            Err(reason) => self.engine.placeholder(reason),
        }
    }

    /// Keeps a streamed asset's levels from this one to the coarsest, whatever is wanted and even
    /// past the budget. `None` ends that. Level 0 is the finest.
    pub fn pin<T: Streamable>(&self, asset: &Streamed<T>, level: impl Into<Option<u32>>) {
        self.streamer.pin(asset, level.into());
    }

    /// Makes every streamed asset coarser by halving its reported size this many times. It can be a
    /// fraction, or negative for finer levels.
    pub fn set_bias(&mut self, levels: f32) {
        self.streamer.set_bias(levels);
    }

    /// Which of a streamed asset's levels are wanted, and which the device has.
    pub fn residency<T: Streamable>(&self, asset: &Streamed<T>) -> Residency {
        self.streamer.residency(asset)
    }

    /// Whether streaming had nothing left to do at the end of the last update: each asset has the
    /// levels that are wanted, or those that the budget allows, or has failed.
    pub fn is_settled(&self) -> bool {
        self.streamer.is_settled()
    }

    /// Streams until it [is settled](Self::is_settled), whatever the time slice, and helps with the
    /// loads. It goes by the latest frame's reports alone, so call it after moving the camera far.
    /// A browser cannot wait, so there it does only what needs no waiting. For a view that has
    /// models, use [`settle_with`](Self::settle_with).
    pub fn settle(&mut self) {
        self.restart_stale();
        while self.evict_one() {}
        let budget = self.streaming_budget();
        self.streamer.settle(&mut self.engine, budget);
    }

    /// [Settles](Self::settle) a view that has models, whose textures are known only once they have
    /// arrived. `report` makes all of a frame's [reports](Self::want), and is called twice.
    pub fn settle_with(&mut self, mut report: impl FnMut(&Self)) {
        for _ in 0..2 {
            report(self);
            self.settle();
        }
    }
}
