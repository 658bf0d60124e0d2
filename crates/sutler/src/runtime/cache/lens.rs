//! A claim through which a value is read.
#![allow(unsafe_code)]

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use super::{Claim, Guard, Typed};
use crate::Kind;

pub(in crate::runtime) struct Lens<T: Kind> {
    claim: Claim<Typed<T>>,
    /// Where the value was at the last read.
    hint: AtomicUsize,
}

impl<T: Kind> Lens<T> {
    pub(in crate::runtime) fn new(claim: Claim<Typed<T>>) -> Self {
        Self { claim, hint: AtomicUsize::new(0) }
    }

    #[inline]
    pub(in crate::runtime) fn read(&self) -> Option<Guard<'_, T>> {
        // SAFETY: the claim never changes, and keeps the cell in place. A slot that clears its cell
        // either counts this handle, or is unloaded; and no lens is read until it has seen it loaded.
        unsafe { self.claim.cell.read(&self.hint) }
    }

    pub(in crate::runtime) fn snapshot(&self) -> Option<Arc<T>> {
        self.claim.cell.snapshot()
    }
}

impl<T: Kind> Deref for Lens<T> {
    type Target = Claim<Typed<T>>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.claim
    }
}
