//! Values under small indexes that something else gives out.

use std::ops::{Index, IndexMut};

const IS_IN_USE: &str = "the index is in use";

pub(super) struct SparseVec<T>(Vec<Option<T>>);

impl<T> SparseVec<T> {
    pub(super) fn insert(&mut self, index: usize, value: T) {
        if self.0.len() <= index {
            self.0.resize_with(index + 1, || None);
        }
        self.0[index] = Some(value);
    }

    pub(super) fn remove(&mut self, index: usize) -> T {
        self.0[index].take().expect(IS_IN_USE)
    }

    pub(super) fn get(&self, index: usize) -> Option<&T> {
        self.0.get(index)?.as_ref()
    }

    pub(super) fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.0.get_mut(index)?.as_mut()
    }

    pub(super) fn indexes(&self) -> impl Iterator<Item = usize> {
        (0..self.0.len()).filter(|&index| self.0[index].is_some())
    }
}

impl<T> Default for SparseVec<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Index<usize> for SparseVec<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        self.get(index).expect(IS_IN_USE)
    }
}

impl<T> IndexMut<usize> for SparseVec<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        self.get_mut(index).expect(IS_IN_USE)
    }
}
