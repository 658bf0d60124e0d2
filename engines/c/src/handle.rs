//! Handles: numbers that are checked on every use, and never given out twice.
//!
//! An id is a table's tag, a slot's generation and that slot's index. A slot's lock is held only
//! for a few instructions: never across a wait, a callback or the drop of its value. The only two
//! that are held together are an asset's and then that of a handle which it is making to lend.

use std::marker::PhantomData;

use spin::Yield;
use spin::mutex::SpinMutex;

use crate::abi::numbers::{BAD_HANDLE, TOO_LARGE};
use crate::error::{CallError, Result};

const MAX_SLOTS: u64 = 1 << 28;
const TAG_SHIFT: u32 = 56;

/// What a handle stands for.
#[derive(Clone, Copy)]
pub(crate) enum Tag {
    Manager = 1,
    Asset,
    Group,
    Stream,
    Context,
    Device,
    Streamed,
    Cells,
}

impl Tag {
    const NOUNS: [&str; 8] = [
        "a manager",
        "an asset",
        "a group",
        "a stream",
        "a context",
        "a device",
        "a streamed asset",
        "cells",
    ];

    pub(crate) const fn first_id(self) -> u64 {
        (self as u64) << TAG_SHIFT
    }

    /// Why `id` is not a live handle with this tag.
    #[cold]
    pub(crate) fn reject(self, id: u64) -> CallError {
        let noun = |tag: u64| Self::NOUNS.get((tag as usize).wrapping_sub(1));
        let wanted = Self::NOUNS[self as usize - 1];
        let problem = match (noun(id >> TAG_SHIFT), self) {
            _ if id == 0 => "is null".to_owned(),
            (None, _) => "is not one of Sutler's".to_owned(),
            (Some(&other), _) if other != wanted => format!("is that of {other}"),
            (_, Self::Context) => "is stale, or not that of the loader on this thread".to_owned(),
            _ => "is stale: it has been released".to_owned(),
        };
        CallError::new(BAD_HANDLE, format!("the handle for {wanted} {problem}"))
    }
}

/// A type that C has handles on.
pub(crate) trait HandleTarget: Sized + 'static {
    const TAG: Tag;

    fn table() -> &'static Table<Self>;
}

pub(crate) struct Table<T> {
    /// A spin lock costs one atomic write where a mutex costs two, which is most of a read.
    slots: boxcar::Vec<SpinMutex<Slot<T>, Yield>>,
    /// The next id of each empty slot.
    free: SpinMutex<Vec<u64>, Yield>,
}

struct Slot<T> {
    id: u64,
    value: Option<T>,
}

impl<T> Table<T> {
    pub(crate) const fn new() -> Self {
        Self { slots: boxcar::Vec::new(), free: SpinMutex::new(Vec::new()) }
    }
}

#[repr(C)]
pub(crate) struct Handle<T> {
    id: u64,
    to: PhantomData<fn() -> T>,
}

impl<T: HandleTarget> Handle<T> {
    pub(crate) fn new(value: T) -> Result<Self> {
        let table = T::table();
        let reused = table.free.lock().pop();
        let id = match reused {
            Some(id) => id,
            None if table.slots.count() as u64 >= MAX_SLOTS / 2 => {
                return Err(CallError::new(TOO_LARGE, "there are too many handles"));
            }
            None => {
                let index = table.slots.push(SpinMutex::new(Slot { id: 0, value: None }));
                T::TAG.first_id() + index as u64
            }
        };
        let handle = Self { id, to: PhantomData };
        *table.slots[handle.index()].lock() = Slot { id, value: Some(value) };
        Ok(handle)
    }

    #[inline]
    pub(crate) fn id(self) -> u64 {
        self.id
    }

    /// Of its slot, if it is live. No two live handles of a type have the same.
    #[inline]
    pub(crate) fn index(self) -> usize {
        (self.id % MAX_SLOTS) as usize
    }

    /// Runs `work` under the slot's lock.
    #[inline]
    pub(crate) fn with<R>(self, work: impl FnOnce(&mut T) -> R) -> Result<R> {
        self.with_slot(|value| value.as_mut().map(work))
    }

    pub(crate) fn get(self) -> Result<T>
    where
        T: Clone,
    {
        self.with(|value| value.clone())
    }

    /// Makes the handle stale, and gives its value to be dropped.
    pub(crate) fn take(self) -> Result<T> {
        self.take_after(|_| Ok(()))
    }

    /// As [`take`](Self::take), unless `prepare` fails. That runs under the same hold of the lock.
    pub(crate) fn take_after(self, prepare: impl FnOnce(&T) -> Result<()>) -> Result<T> {
        let value = self.with_slot(|value| match prepare(value.as_ref()?) {
            Ok(()) => value.take().map(Ok),
            Err(error) => Some(Err(error)),
        })??;
        let next = self.id + MAX_SLOTS;
        // A slot that has run out of generations is not used again.
        if next >> TAG_SHIFT == T::TAG as u64 {
            T::table().free.lock().push(next);
        }
        Ok(value)
    }

    /// As [`with`](Self::with), for a caller that has another way to find out what went wrong.
    #[inline]
    pub(crate) fn try_with<R>(self, work: impl FnOnce(&mut T) -> Option<R>) -> Option<R> {
        self.try_with_slot(|value| work(value.as_mut()?))
    }

    #[inline]
    fn with_slot<R>(self, work: impl FnOnce(&mut Option<T>) -> Option<R>) -> Result<R> {
        self.try_with_slot(work).ok_or_else(|| T::TAG.reject(self.id))
    }

    #[inline]
    fn try_with_slot<R>(self, work: impl FnOnce(&mut Option<T>) -> Option<R>) -> Option<R> {
        let mut slot = T::table().slots.get(self.index())?.lock();
        if slot.id == self.id { work(&mut slot.value) } else { None }
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<T> Default for Handle<T> {
    fn default() -> Self {
        Self { id: 0, to: PhantomData }
    }
}

/// Gives a type its table.
macro_rules! handle_target {
    ($type:ty, $tag:ident) => {
        impl $crate::handle::HandleTarget for $type {
            const TAG: $crate::handle::Tag = $crate::handle::Tag::$tag;

            #[inline]
            fn table() -> &'static $crate::handle::Table<Self> {
                static TABLE: $crate::handle::Table<$type> = $crate::handle::Table::new();
                &TABLE
            }
        }
    };
}
pub(crate) use handle_target;
