//! Turns a game's folder of assets into packs that load at close to the speed of memory, checks
//! it, and generates a typed constant for each asset. The `sutler` command is a thin shell on this.
//! Building and checking need the `cook` feature.
//!
//! ```no_run
//! // build.rs
//! fn main() -> sutler_build::Result<()> {
//!     sutler_build::Project::open("assets")?.write_constants_for_cargo()
//! }
//! ```
//!
//! The game then has `mod art { include!(concat!(env!("OUT_DIR"), "/assets.rs")); }`.

#[cfg(feature = "cook")]
mod allow;
#[cfg(feature = "cook")]
mod building;
#[cfg(feature = "cook")]
mod checking;
mod constants;
#[cfg(feature = "cook")]
mod finding;
mod init;
mod inventory;
mod parallel;
mod project;
#[cfg(feature = "cook")]
mod scan;
#[cfg(feature = "cook")]
mod suggestions;

#[cfg(feature = "cook")]
pub use building::{Build, BuiltPack, FolderCooker, Form, LeftOut, Report, Sizes, TargetSizes};
#[cfg(feature = "cook")]
pub use checking::Check;
pub use constants::Language;
#[cfg(feature = "cook")]
pub use finding::{Finding, FindingKind, Severity};
pub use project::Project;
pub use sutler::{Error, ErrorKind, Result};

/// An error of the system, with the file that it is about.
fn io_error(doing: &str, file: &std::path::Path) -> impl FnOnce(std::io::Error) -> Error {
    move |cause| {
        Error::new(ErrorKind::Io, format!("cannot {doing} it: {cause}")).in_file(file.display())
    }
}

/// Has the manual's examples compiled as tests.
#[cfg(all(doctest, feature = "cook"))]
#[doc = include_str!("../../../docs/building.md")]
#[doc = include_str!("../../../docs/previewing.md")]
struct Manual;
