//! What is fuzzed. libFuzzer drives these, and so does a quick test in `sutler-cli`.
//!
//! They use what the crates export, and mend checksums and signatures themselves, so the code that is
//! fuzzed is the code that ships.

mod assets;
mod blocks;
mod bundle;
mod cooked;
pub(crate) mod delta;
mod descriptor;
mod install;
mod libraries;
mod manifest;
mod media;
mod meshes;
mod pack;
pub(crate) mod panics;
mod project;
mod settings;
mod studio;
mod trace;
mod zip;

pub(crate) struct Target {
    pub(crate) name: &'static str,
    /// Is given the [bundles](bundle) that the tests have loaded, if they were kept.
    pub(crate) seeds: fn(&[Vec<u8>]) -> Vec<Vec<u8>>,
    /// Says whether the input was accepted, and panics at a finding.
    pub(crate) run: fn(&[u8]) -> bool,
}

macro_rules! targets {
    ($($module:ident)*; $($name:literal $extensions:tt)*) => {&[
        $(Target { name: stringify!($module), seeds: $module::seeds, run: $module::run },)*
        $(Target {
            name: $name,
            seeds: |tested| assets::seeds(tested, &$extensions),
            run: |input| assets::run(input, &$extensions),
        },)*
    ]};
}

pub(crate) const ALL: &[Target] = targets! {
    descriptor pack manifest delta trace cooked blocks meshes settings zip install;
    "collada" ["dae"]
    "directx" ["x"]
    "fbx" ["fbx"]
    "xml" ["xml"]
    "image" ["png", "bmp", "tga", "dds", "ktx2", "hdr", "exr"]
    "wav" ["wav"]
    "ogg" ["ogg"]
    "aseprite" ["ase", "aseprite"]
    "obj" ["obj"]
    "gltf" ["gltf", "glb"]
    "bmfont" ["fnt"]
    "ldtk" ["ldtk"]
    "shader" ["wgsl", "glsl", "vert", "frag", "hlsl", "spv"]
};
