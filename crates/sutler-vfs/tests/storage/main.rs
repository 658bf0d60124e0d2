//! Every sort of library, and the tree that merges them, on real files.

mod conformance;
mod cooked;
mod damage;
mod databases;
mod desk;
mod edits;
mod extraction;
mod links;
mod merging;
mod mods;
mod outputs;
mod packs;
mod parts;
mod protection;
mod repacking;
mod secrets;
mod targets;
mod toolkit;
mod views;
mod zips;
