//! The import settings of XML and shaders.

use sutler_core::{Limit, Setting, import_settings};

import_settings! {
    /// What one XML document may come to.
    pub struct XmlLimits {
        // Loaders recurse this deep, so it cannot be raised far.
        /// How deep elements may nest.
        pub depth as DEPTH: Limit = Setting::limit("limit_depth", 256, 1024),
        /// How many nodes an XML document may have.
        pub nodes: Limit = Setting::limit("limit_xml_nodes", 20_000_000, Limit::MAX),
    }

    /// What a scene or a component may come to, as a few small files that each place the next
    /// several times could come to any size.
    pub struct InstanceLimits {
        /// How many nodes a scene or a component may have, with its instances.
        pub nodes as NODES: Limit = Setting::limit("limit_nodes", 1 << 20, Limit::MAX),
    }

    /// What one shader may come to.
    pub struct ShaderLimits {
        /// How many bytes a shader may have, with its includes.
        pub bytes: Limit = Setting::limit("limit_shader_bytes", 16 << 20, Limit::MAX),
    }
}
