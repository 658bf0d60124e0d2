//! Real project folders, built into real packs, which are then loaded as a game would.

mod allowing;
mod atlases;
mod basis;
mod blocks;
mod checking;
mod compression_auto;
mod compression_rules;
mod constants;
mod containers;
#[cfg(unix)]
mod converters;
mod cooking;
mod downloads;
mod duplicates;
mod embedded;
mod entry_parts;
mod equivalence;
mod families;
mod foreign_formats;
mod format_3;
mod format_4;
mod format_5;
mod image_formats;
mod images;
mod incremental;
mod init;
mod layered_textures;
mod layers;
mod leaks;
mod lods;
mod materials;
mod mesh_precision;
mod mishaps;
mod on_demand;
mod outputs;
mod pack_size;
mod packs;
mod photos;
mod plugins;
mod rebuilds;
mod reports;
mod roles;
mod scene_format_3;
mod scene_format_4;
mod scene_levels;
mod scene_parts;
mod scene_round_trips;
mod scene_sources;
mod scene_streaming;
mod scenes;
mod shared_files;
#[cfg(all(unix, feature = "shared-cache"))]
mod sharing;
#[cfg(feature = "shared-cache")]
mod streamed_levels;
#[cfg(feature = "shared-cache")]
mod streaming;
mod studio;
mod texture_levels;
mod video_memory;
mod volumes;
