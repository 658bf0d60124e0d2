//! The same work, written for each library as its own docs would have it.

mod assets_manager;
#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "bevy")]
mod bevy_game;
pub mod lz4_pixels;
mod sutler;

use std::path::Path;

use crate::measure::Figures;
use crate::suites::Suite;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Contestant {
    Sutler,
    /// With a budget and watching on.
    SutlerHot,
    AssetsManager,
    AssetsManagerHot,
    #[cfg(feature = "bevy")]
    Bevy,
}

impl Contestant {
    pub fn measure(self, suite: Suite, root: &Path, count: usize) -> Figures {
        let hot = matches!(self, Self::AssetsManagerHot | Self::SutlerHot);
        match (self, suite) {
            (Self::Sutler | Self::SutlerHot, Suite::Urgent) => sutler::urgent(root, count, hot),
            (Self::Sutler | Self::SutlerHot, Suite::Access) => sutler::access(root, count, hot),
            (Self::Sutler | Self::SutlerHot, Suite::Many) => sutler::many(root, count, hot),
            #[cfg(feature = "bevy")]
            (Self::Bevy, Suite::Bevy) => bevy_game::images(root),
            #[cfg(feature = "bevy")]
            (Self::Bevy, Suite::Urgent) => bevy::urgent(root, count),
            #[cfg(feature = "bevy")]
            (Self::Bevy, Suite::Access) => bevy::access(root, count),
            #[cfg(feature = "bevy")]
            (Self::Bevy, Suite::Many) => bevy::many(root, count),
            (_, Suite::Urgent) => panic!("assets_manager has no queue"),
            (_, Suite::Access) => assets_manager::access(root, count, hot),
            (_, Suite::Many) => assets_manager::many(root, count, hot),
            _ => panic!("no peer does this"),
        }
    }
}

/// A way to load all of a game's images as RGBA8, on all cores.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ImageLoader {
    Sutler,
    AssetsManager,
    /// assets_manager, from pixels under LZ4.
    Lz4,
    #[cfg(feature = "bevy")]
    Bevy,
}

impl ImageLoader {
    pub fn measure(self, root: &Path, pngs: usize) -> Figures {
        match self {
            Self::Sutler => sutler::images(root),
            Self::AssetsManager => assets_manager::images(root),
            Self::Lz4 => lz4_pixels::images(root, pngs),
            #[cfg(feature = "bevy")]
            Self::Bevy => bevy::images(root),
        }
    }
}
