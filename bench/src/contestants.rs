//! The same work, written for each library as its own docs would have it.

mod assets_manager;
mod bevy;
mod bevy_game;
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
    Bevy,
}

impl Contestant {
    pub fn measure(self, suite: Suite, root: &Path, count: usize) -> Figures {
        let hot = matches!(self, Self::AssetsManagerHot | Self::SutlerHot);
        match (self, suite) {
            (Self::Sutler | Self::SutlerHot, Suite::Images) => sutler::images(root, hot),
            (Self::Sutler | Self::SutlerHot, Suite::Urgent) => sutler::urgent(root, count, hot),
            (Self::Sutler | Self::SutlerHot, Suite::Access) => sutler::access(root, count, hot),
            (Self::Sutler | Self::SutlerHot, Suite::Many) => sutler::many(root, count, hot),
            (Self::Bevy, Suite::Images) => bevy::images(root),
            (Self::Bevy, Suite::Bevy) => bevy_game::images(root),
            (Self::Bevy, Suite::Urgent) => bevy::urgent(root, count),
            (Self::Bevy, Suite::Access) => bevy::access(root, count),
            (Self::Bevy, Suite::Many) => bevy::many(root, count),
            (_, Suite::Images) => assets_manager::images(root),
            (_, Suite::Urgent) => panic!("assets_manager has no queue"),
            (_, Suite::Access) => assets_manager::access(root, count, hot),
            (_, Suite::Many) => assets_manager::many(root, count, hot),
            _ => panic!("no peer does this"),
        }
    }
}
