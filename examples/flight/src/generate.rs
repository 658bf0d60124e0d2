//! Makes the world's files, as an artist would: a PNG and a glTF model for each tile, and a map.
//! Nothing here is about streaming.

mod glb;
mod landscape;
mod mesh;
mod noise;
mod painting;

use std::path::{Path, PathBuf};

use example_window::Result;
use glam::Vec2;
use rayon::prelude::*;

use crate::map::{Map, Tile};
use crate::picture;
use landscape::{Landscape, TILE_SIDE};
use mesh::Mesh;

const SETTINGS: &str = "\
# Tiles must meet exactly, and they have levels of detail already.
position_error = 0
lods = 0
";

#[derive(clap::Parser)]
pub(crate) struct Options {
    /// Where to write the world
    #[arg(default_value = crate::DEFAULT_WORLD)]
    folder: PathBuf,
    /// The tiles along each side of the world
    #[arg(long, default_value_t = 12, value_parser = 1..=64)]
    tiles: i64,
    /// The pixels along each side of a tile's texture
    #[arg(long, default_value_t = 1024, value_parser = 4..=8192)]
    pixels: i64,
    /// Also cook the world into this pack, for desktop GPUs
    #[arg(long)]
    pack: Option<PathBuf>,
}

pub(crate) fn run(Options { folder, tiles, pixels, pack }: Options) -> Result<()> {
    println!("Generating {} tiles in {}", tiles * tiles, folder.display());
    std::fs::create_dir_all(folder.join("tiles"))?;
    let valley_radius = tiles as f32 * TILE_SIDE * 0.27;
    let landscape = Landscape::new(valley_radius);
    let write = |index: i64| {
        let (column, row) = (index % tiles, index / tiles);
        let corner = (Vec2::new(column as f32, row as f32) - tiles as f32 / 2.0) * TILE_SIDE;
        write_tile(&landscape, corner, pixels as u32, &folder, &format!("{column}_{row}"))
    };
    let tiles = (0..tiles * tiles).into_par_iter().map(write).collect::<std::io::Result<_>>()?;
    std::fs::write(folder.join("sutler.toml"), SETTINGS)?;
    // The map comes last, so a world that has one is whole.
    std::fs::write(folder.join(Map::FILE), serde_json::to_vec(&Map { valley_radius, tiles })?)?;
    pack.map_or(Ok(()), |pack| cook(&folder, &pack))
}

fn write_tile(
    landscape: &Landscape,
    corner: Vec2,
    pixels: u32,
    folder: &Path,
    name: &str,
) -> std::io::Result<Tile> {
    let (image, model) = (format!("{name}.png"), format!("tiles/{name}.glb"));
    let trees = landscape.trees(corner);
    let colors = painting::paint(landscape, corner, &trees, pixels as usize);
    picture::save(&folder.join("tiles").join(&image), [pixels; 2], &colors)?;
    let levels = [0, 1, 2, 3].map(|level| Mesh::of_tile(landscape, corner, &trees, level));
    std::fs::write(folder.join(&model), glb::encode(&levels, &image))?;
    let [min, max] = levels[0].bounds();
    Ok(Tile { model: model.into(), min, max })
}

fn cook(folder: &Path, pack: &Path) -> Result<()> {
    println!("Cooking {}", pack.display());
    let report = sutler_build::Project::open(folder)?.profile("desktop").build(pack).run()?;
    for finding in &report.findings {
        eprintln!("{}: {finding}", finding.severity);
    }
    if report.has_failed() { Err("the build failed".into()) } else { Ok(()) }
}
