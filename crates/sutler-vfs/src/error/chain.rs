//! The assets that an error has passed through. Each one's error shares the rest with the next's.

use std::sync::Arc;

/// The longest chain of assets that can load. What lies past it is left out.
const MAX_LEN: usize = 257;

#[derive(Clone, Default)]
pub(super) struct Chain {
    first: Option<Arc<Node>>,
    len: usize,
}

struct Node {
    descriptor: Box<str>,
    next: Option<Arc<Node>>,
}

impl Chain {
    pub(super) fn push_front(&mut self, descriptor: &str) {
        let node = Node { descriptor: descriptor.into(), next: self.first.take() };
        *self = Self { first: Some(node.into()), len: (self.len + 1).min(MAX_LEN) };
    }

    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        let mut next = self.first.as_deref();
        (0..self.len).map(move |_| {
            let node = next.expect("it has at least that many");
            next = node.next.as_deref();
            &*node.descriptor
        })
    }
}

/// In a loop, as a long chain would overflow the stack.
impl Drop for Node {
    fn drop(&mut self) {
        while let Some(mut next) = self.next.take().and_then(Arc::into_inner) {
            self.next = next.next.take();
        }
    }
}
