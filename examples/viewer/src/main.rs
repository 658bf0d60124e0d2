//! Shows a 3D file, and follows saves of it and its textures. Drag to turn it, and scroll to zoom.

mod orbit;
mod renderer;
mod viewer;

use std::path::PathBuf;

use clap::Parser;
use example_window::Result;
use sutler::Assets;

use viewer::Viewer;

#[derive(Parser)]
struct Options {
    /// A folder or a pack
    source: PathBuf,
    /// A glTF, FBX, COLLADA, OBJ, DirectX or model XML file in it
    scene: String,
}

fn main() {
    if let Err(error) = run(Options::parse()) {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

fn run(Options { source, scene }: Options) -> Result<()> {
    let assets = Assets::builder().source(source).watch(true).build()?;
    assets.set_project_setting("vertices", renderer::VERTICES)?;
    example_window::run(&scene, |graphics| Ok(Viewer::new(graphics, &assets, &scene)))
}
