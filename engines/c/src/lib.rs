//! Sutler's C API. `include/sutler.h` is its reference, and states what a caller must uphold.
//!
//! `abi` mirrors the header's types, `arguments` is where C's pointers are trusted, `handle` checks
//! handles, `memo` spares a repeated read its handle's lock, and `error` turns errors and panics
//! into results. The other modules are the header's sections.

// To export a symbol is unsafe in itself. Each name starts with `sutler_`, so none clashes.
#![allow(unsafe_code)]

mod abi;
mod arguments;
mod asset;
mod budget;
mod cells;
mod device;
mod entry;
mod error;
mod event;
mod gate;
mod group;
mod handle;
mod kinds;
mod loader;
mod logging;
mod manager;
mod memo;
mod mount;
mod reading;
mod source;
mod stream;
mod viewer;
