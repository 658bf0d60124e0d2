//! Every sort of library, and the tree that merges them, on real files.

mod conformance;
mod cooked;
mod damage;
mod databases;
mod desk;
mod edits;
mod extraction;
mod merging;
mod mods;
mod packs;
mod protection;
mod views;
mod zips;
