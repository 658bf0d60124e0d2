//! The import settings of scenes.

use sutler_core::{Limit, Setting, import_settings};
use sutler_data::settings::{InstanceLimits, XmlLimits};

import_settings! {
    /// What one scene may come to.
    pub struct SceneLimits {
        /// How deep its nodes may nest.
        pub depth: Limit = XmlLimits::DEPTH,
        /// How many nodes it may have, with its instances.
        pub nodes: Limit = InstanceLimits::NODES,
        // Triangulating a polygon that crosses itself takes far more than linear time.
        /// How many corners a concave polygon may have.
        pub corners: Limit = Setting::limit("limit_corners", 16_384, Limit::MAX),
    }
}
