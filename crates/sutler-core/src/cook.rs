//! What a build asks of a manager.

use sutler_vfs::Path;

use crate::cache::AnyKey;
use crate::error::Result;
use crate::manager::Manager;
use crate::plugin::cooking::Variant;

impl Manager {
    /// Loads an asset that is made from `file` and cooks it, if its kind is
    /// [cooked](crate::Registry::cooked). This is for builds.
    #[doc(hidden)]
    pub fn cook(&self, key: &AnyKey, file: &Path) -> Result<Option<Variant>> {
        let cooker =
            self.runtime().env.registry.cookers.iter().find(|cooker| cooker.kind == key.vtable);
        let Some(cooker) = cooker else { return Ok(None) };
        let value = self.load_any(key)?.0.value().expect("a held asset keeps its value");
        (cooker.cook)(value, key.as_str(), file, &self.settings())
    }

    /// The name and [format](Cook::FORMAT) of each kind that is cooked.
    #[doc(hidden)]
    pub fn cookers(&self) -> impl Iterator<Item = (&'static str, u32)> {
        self.runtime().env.registry.cookers.iter().map(|cooker| (cooker.kind.name, cooker.format))
    }
}
