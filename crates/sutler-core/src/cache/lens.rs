//! A claim through which a value is read, and every use of a slot's cell.
#![allow(unsafe_code)]

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use super::{Claim, Guard, Hazards, Retired, Slot, Typed};
use crate::Kind;

pub(crate) struct Lens<T: Kind> {
    claim: Claim<Typed<T>>,
    /// Where the value was at the last read.
    hint: AtomicUsize,
}

impl<T: Kind> Lens<T> {
    pub(crate) fn new(claim: Claim<Typed<T>>) -> Self {
        Self { claim, hint: AtomicUsize::new(0) }
    }

    #[inline]
    pub(crate) fn read(&self) -> Option<Guard<'_, T>> {
        // SAFETY: a slot's hazards never change.
        unsafe { self.claim.cell.read(self.claim.hazards(), &self.hint) }
    }
}

impl<T: Kind> Typed<T> {
    pub(crate) fn snapshot(&self) -> Option<Arc<T>> {
        // SAFETY: a slot's hazards never change.
        unsafe { self.cell.snapshot(self.hazards()) }
    }

    pub(super) fn replace_value(&self, value: Option<Arc<T>>) -> Option<Retired> {
        // SAFETY: a slot's hazards never change.
        unsafe { self.cell.replace(self.hazards(), value) }
    }

    #[inline]
    fn hazards(&self) -> &'static Hazards {
        self.head().runtime.statics.hazards
    }
}

impl<T: Kind> Deref for Lens<T> {
    type Target = Claim<Typed<T>>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.claim
    }
}
