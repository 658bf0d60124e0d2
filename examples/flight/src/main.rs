//! Flies through a generated world that is too large for its budget of video memory. Space changes
//! how much of the picture is coloured by resident level, and the up and down keys change the budget.

mod camera;
mod flight;
mod generate;
mod headless;
mod map;
mod overlay;
mod picture;
mod renderer;
mod world;

use std::path::{Path, PathBuf};

use clap::Parser;
use example_window::Result;
use sutler::Assets;
use sutler_update::{Channel, PublicKey, Remote};

use flight::Flight;
use map::Map;

const DEFAULT_WORLD: &str = "target/flight/world";
const DOWNLOADS: &str = "target/flight/downloads";

#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Options {
    /// A folder, a pack, or a release's URL. The default folder is generated if it is not there.
    #[arg(default_value = DEFAULT_WORLD)]
    source: String,
    /// The public key that a release is signed with
    #[arg(long)]
    trust: Option<PathBuf>,
    /// The budget of video memory, in MiB
    #[arg(long, default_value_t = 32.0)]
    budget: f64,
    #[command(flatten)]
    headless: headless::Options,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Writes a world's textures and models
    Generate(generate::Options),
}

fn main() {
    if let Err(error) = run(Options::parse()) {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

fn run(Options { source, trust, budget, headless, command }: Options) -> Result<()> {
    if let Some(Command::Generate(options)) = command {
        return generate::run(options);
    }
    if source == DEFAULT_WORLD && !Path::new(DEFAULT_WORLD).join(Map::FILE).exists() {
        generate::run(generate::Options::parse_from(["generate"]))?;
    }
    let (assets, budget) = (open(&source, trust)?, (budget * overlay::MIB) as u64);
    assets.set_project_setting("vertices", renderer::VERTICES)?;
    match headless.frames {
        Some(frames) => headless::run(&assets, budget, frames, &headless),
        None => example_window::run("Flight", |graphics| Flight::new(graphics, &assets, budget)),
    }
}

/// Nothing after this depends on where the files are.
fn open(source: &str, key: Option<PathBuf>) -> Result<Assets> {
    if !sutler_update::is_an_address(source) {
        return Ok(Assets::builder().source(source).watch(true).build()?);
    }
    let key = PublicKey::read(key.ok_or("give a release's public key with --trust")?)?;
    let channel = Channel::new(source, key)?;
    let cache = Path::new(DOWNLOADS).join(channel.cache_name());
    Ok(Assets::builder().mount(Remote::open(channel, cache, 1 << 30).wait()?).build()?)
}
