//! Compiles a folder into the binary.

use include_dir::{Dir, DirEntry};

use crate::{Buffer, Error, Library, Memory, Path, Result};

/// Compiles a folder into the binary, as a [`Memory`] library whose files are never copied.
///
/// The path is a literal, and may start with `$CARGO_MANIFEST_DIR`. The result is an error if two
/// of the files differ only in letter case.
///
/// Cargo rebuilds when an embedded file changes. For it to notice a *new* file, print
/// `cargo::rerun-if-changed=assets` from `build.rs`.
///
/// ```
/// let tree = sutler_vfs::Tree::new();
/// tree.mount(sutler_vfs::embed!("$CARGO_MANIFEST_DIR/src")?);
/// assert!(tree.file("bytes/pool.rs")?.size()? > 0);
/// # Ok::<(), sutler_vfs::Error>(())
/// ```
#[macro_export]
macro_rules! embed {
    ($folder:tt) => {{
        use $crate::__embed::include_dir;
        static FOLDER: include_dir::Dir<'static> = include_dir::include_dir!($folder);
        $crate::__embed::library(&FOLDER)
    }};
}

/// The library of an embedded folder's files.
pub fn library(root: &'static Dir<'static>) -> Result<Memory> {
    let library = Memory::new("the embedded files");
    let mut folders = vec![root];
    while let Some(folder) = folders.pop() {
        for entry in folder.entries() {
            match entry {
                DirEntry::Dir(inner) => folders.push(inner),
                DirEntry::File(file) => {
                    let path = file.path().to_string_lossy();
                    if let Some(other) = library.find(&Path::new(&path)?)? {
                        return Err(Error::ambiguous(&path, other.path().as_str()));
                    }
                    library.insert(&path, Buffer::from_static(file.contents()))?;
                }
            }
        }
    }
    Ok(library)
}
