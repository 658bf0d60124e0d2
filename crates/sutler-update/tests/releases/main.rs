//! Releases through the public API, on real files and a web server that fails on demand. The
//! command's tests have nginx, SeaweedFS, kills and full disks.

mod caching;
mod edges;
mod faults;
mod installing;
mod parts;
mod player;
mod publishing;
mod refusals;
mod repairing;
mod server;
mod streaming;
mod studio;
