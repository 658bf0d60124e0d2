//! The calls that reload now, without [watching](crate::Registry::watch).

use crate::{AsKey, Asset, Kind, Manager, Result};

impl Manager {
    /// Loads an asset again for every holder, with all that is made from it, and blocks until
    /// they are swapped in. If it fails, it keeps its old value. To reload for one holder, see
    /// [`Asset::reload_alone`].
    #[track_caller]
    pub fn reload<T: Kind>(&self, key: impl AsKey<T>) -> Result<Asset<T>> {
        let (claim, _) = self.runtime().claim(key.descriptor());
        self.runtime().reload(&claim.slot())?;
        Ok(Asset::new(claim))
    }

    /// Reads every file that the assets in memory depend on, reloads what has changed, and
    /// returns how many files had. It blocks until the new values are swapped in.
    #[track_caller]
    pub fn reload_changed(&self) -> usize {
        self.runtime().reload_changed()
    }
}
