//! Where the prepared files are.

use std::path::{Path, PathBuf};

pub struct Data {
    /// nginx serves its folder `site`.
    pub root: PathBuf,
    pub pack: PathBuf,
    pub catalog: PathBuf,
    /// The peers' files.
    pub ktx2: PathBuf,
    pub public_key: PathBuf,
}

impl Data {
    pub fn at(root: &Path) -> Self {
        let root = std::path::absolute(root).unwrap();
        let [pack, catalog, ktx2, public_key] =
            ["game.pak", "catalog.json", "ktx2", "studio.pub"].map(|name| root.join(name));
        Self { root, pack, catalog, ktx2, public_key }
    }
}
