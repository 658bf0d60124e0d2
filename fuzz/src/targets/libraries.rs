//! Does with a library all that a game or a tool would.

use std::io::{Read, Seek, SeekFrom};

use sutler::Pool;
use sutler::vfs::{File, Library, Result, Tree};

use super::assets;

/// Says whether it has files, and all of them could be read.
pub(super) fn exercise(library: impl Library) -> bool {
    _ = (library.counts(), library.protection(), library.verify());
    let tree = Tree::with_pool(Pool::with_limit(1 << 20));
    tree.mount(library);
    let outcomes: Vec<_> = tree.files().take(64).map(|file| read(&tree, &file?)).collect();
    _ = (tree.file("a/gone.txt").map_err(|error| error.to_string()), tree.unserved().count());
    // This reads the settings that are baked into it.
    _ = assets::builder().tree(tree).build().map(|assets| assets.settings());
    !outcomes.is_empty() && outcomes.iter().all(Result::is_ok)
}

fn read(tree: &Tree, file: &File) -> Result<()> {
    _ = (file.fields(), file.size(), file.digest(), file.modified(), tree.offers(file.path()));
    let mut parts = Vec::from_iter(file.has_source().then(|| file.clone()));
    for name in file.variants()?.iter().take(4) {
        parts.extend(file.variant(name)?);
    }
    for part in parts {
        let streamed = part.open().and_then(|mut stream| {
            for place in [SeekFrom::Start(stream.size() / 2), SeekFrom::End(0), SeekFrom::Start(0)]
            {
                stream.seek(place)?;
                _ = stream.read(&mut [0; 100])?;
            }
            Ok(())
        });
        part.read().and(streamed)?;
    }
    Ok(())
}
