//! The import settings of scenes.

use sutler_core::{Limit, Setting, SettingChoice, import_settings};
use sutler_data::settings::{InstanceLimits, XmlLimits};

import_settings! {
    /// How a game gets its meshes.
    pub struct VertexSettings {
        /// The layout of their vertices, unless a descriptor's `Vertices` flag gives one.
        pub vertices as VERTICES: Option<String> = Setting::text("vertices"),
    }

    /// How a scene's file is read.
    pub struct SceneImportSettings {
        /// Where names such as `Rock_LOD1` make levels of detail.
        pub lod_names: Option<LodNames> = Setting::choice("lod_names"),
    }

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

    /// Whether a build changes the order within meshes.
    pub struct MeshOrderSettings {
        /// Whether vertices are welded, and they and the triangles are ordered for the GPU.
        pub reorder_meshes: bool = Setting::switch("reorder_meshes", true).for_build(),
    }

    /// How closely cooked meshes follow their source. An error of 0 keeps that attribute exact.
    pub struct MeshPrecision {
        /// Whether their attributes are rounded, within the errors below.
        pub quantize: bool = Setting::switch("quantize", false).for_build(),
        /// How far a vertex may move along each axis, in metres.
        pub position_error: Option<f32> = Setting::decimal("position_error", 0.0..=1000.0).for_build(),
        /// How far a normal or a tangent may turn, in degrees.
        pub normal_error: Option<f32> = Setting::decimal("normal_error", 0.0..=10.0).for_build(),
        /// How far a texture coordinate may move, as a share of the texture.
        pub uv_error: Option<f32> = Setting::decimal("uv_error", 0.0..=1.0).for_build(),
        /// How much a vertex's colour may change, from 0 to 1 in sRGB.
        pub color_error: Option<f32> = Setting::decimal("color_error", 0.0..=1.0).for_build(),
        /// How much a joint's weight may change.
        pub weight_error: Option<f32> = Setting::decimal("weight_error", 0.0..=1.0).for_build(),
    }

    /// Which levels of detail a build makes for a mesh that has none.
    pub struct LodSettings {
        /// The most levels that are made, besides the mesh itself.
        pub lods: Option<u32> = Setting::integer("lods", 0..=8).for_build(),
        /// The share of its triangles that a level aims to keep of the one before.
        pub lod_ratio: Option<f32> = Setting::decimal("lod_ratio", 0.05..=0.75).for_build(),
    }

    /// How closely cooked clips follow their source.
    pub struct AnimationSettings {
        /// How far anything may stray, as a share of the size of what is animated.
        pub animation_error: Option<f32> =
            Setting::decimal("animation_error", 0.0..=0.1).for_build(),
    }
}

/// Where names such as `Rock_LOD1` make levels of detail.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LodNames {
    /// Where a level is in the place of level 0. One that is elsewhere may be scenery, and stays.
    #[default]
    InPlace,
    /// Also where nodes are laid out side by side, and are then moved onto level 0.
    Anywhere,
    /// Nowhere.
    None,
}

impl SettingChoice for LodNames {
    const CHOICES: &[(&str, Self)] =
        &[("in_place", Self::InPlace), ("anywhere", Self::Anywhere), ("none", Self::None)];
}
