//! `sutler serve`

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;
use sutler_inspector::Inspector;

use crate::failure::Failure;
use crate::{output, sources};

/// Reloads and evictions happen once a frame, and with no game this stands in for one.
const FRAME: Duration = Duration::from_millis(20);

/// Browse assets and change their settings in a browser, with no game
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sutler serve assets
  sutler serve assets --profile android
  sutler serve game.pak patch.pak --mods mods --port 8000")]
pub(crate) struct Serve {
    /// Folders, packs, databases, zips, installs or release URLs, which mount as one tree [default: an embedded sample]
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,

    /// The port on 127.0.0.1; with 0, any that is free
    #[arg(long, value_name = "N", default_value_t = Inspector::PORT)]
    port: u16,

    /// Keep what is loaded within this much memory
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = sutler::settings::parse_size)]
    budget: u64,

    #[command(flatten)]
    reading: sources::Reading,
}

impl Serve {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        // The page can show what any profile ships.
        let builder = self.reading.with_cooker(self.reading.manager(&self.sources)?);
        let assets = builder.budget(self.budget).watch(true).build()?;
        let mounts = assets.tree().mounts();
        let name = mounts.first().map(|mount| mount.name().trim_end_matches('/').to_owned());
        let inspector =
            Inspector::builder().port(self.port).name(name.unwrap_or_default()).start(&assets)?;
        let (url, port) = (inspector.url(), inspector.address().port());
        let text = format!("The inspector is at {url} until Ctrl+C.");
        output::summary(json, &json!({ "url": url, "port": port }), text)?;
        loop {
            assets.update();
            std::thread::sleep(FRAME);
        }
    }
}
