//! The assets that an error has passed through. Each one's error shares the rest with the next's.

use std::sync::Arc;

use crate::scheduler::MAX_DEPTH;

#[derive(Clone, Default)]
pub(super) struct Chain {
    first: Option<Arc<Link>>,
    len: usize,
}

struct Link {
    descriptor: Box<str>,
    next: Option<Arc<Link>>,
}

impl Chain {
    /// What lies past the longest chain that can load is left out.
    pub(super) fn push_front(&mut self, descriptor: &str) {
        let link = Link { descriptor: descriptor.into(), next: self.first.take() };
        *self = Self { first: Some(link.into()), len: (self.len + 1).min(MAX_DEPTH as usize + 1) };
    }

    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        let mut next = self.first.as_deref();
        (0..self.len).map(move |_| {
            let link = next.expect("it has at least that many");
            next = link.next.as_deref();
            &*link.descriptor
        })
    }
}

/// In a loop, as a long chain would overflow the stack.
impl Drop for Link {
    fn drop(&mut self) {
        while let Some(mut next) = self.next.take().and_then(Arc::into_inner) {
            self.next = next.next.take();
        }
    }
}
