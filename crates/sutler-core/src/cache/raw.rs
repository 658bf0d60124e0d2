//! All of the cache's `unsafe` code, behind an interface that no safe code can misuse.
//!
//! It keeps two invariants. The fields and functions that could break them are private to it.
//!
//! 1. **A value outlives its readers.** A reader of a [`Cell`] publishes the value's address in a
//!    hazard slot, fences, and checks that the value is still current. A writer swaps the value out,
//!    fences, and frees it only when no hazard slot has its address. A cell keeps the [`Hazards`]
//!    that it was made with, so both sides always look in the same place.
//! 2. **A [`Counted`] outlives its handles.** While its state word counts any [`Handle`], the handles
//!    together own one count of its `Arc`. Only making and dropping a handle changes that part of
//!    the word.
//!
//! `raw/model.rs` checks both under shuttle.
#![allow(unsafe_code)]

mod cell;
mod fence;
mod handle;
mod hazards;
#[cfg(all(test, sutler_shuttle))]
mod model;
mod state;
pub(super) mod sync;

pub(crate) use cell::{AnyCell, Cell, Guard};
pub(crate) use handle::{Counted, Handle, Release};
pub(crate) use hazards::{Hazards, Retired};
pub(crate) use state::{Flag, State};
