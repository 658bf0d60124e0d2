//! A library placed in a tree.

use std::fmt;
use std::sync::Arc;

use crate::{Library, Pool};

/// A library placed in a [`Tree`](crate::Tree). Clones stand for the same mount.
#[derive(Clone)]
pub struct Mount(Arc<Placed>);

#[repr(align(128))] // Apart from the reference count, which every load changes.
struct Placed {
    library: Box<dyn Library>,
    pool: Pool,
}

impl Mount {
    pub(crate) fn new(library: Box<dyn Library>, pool: Pool) -> Self {
        Self(Arc::new(Placed { library, pool }))
    }

    /// The library's name.
    pub fn name(&self) -> &str {
        self.0.library.name()
    }

    pub(crate) fn library(&self) -> &dyn Library {
        &*self.0.library
    }

    pub(crate) fn pool(&self) -> &Pool {
        &self.0.pool
    }
}

impl fmt::Debug for Mount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Mount").field(&self.name()).finish()
    }
}
