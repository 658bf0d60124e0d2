//! `sutler update` and `sutler rollback`

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;
use sutler_update::{Channel, Updated, Updater};

use crate::failure::Failure;
use crate::sources::Keys;
use crate::{output, progress};

/// Install a channel's release in a folder, or bring the one there up to date
#[derive(clap::Args)]
#[command(mut_arg("trust", |trust| trust.required(true)))]
#[command(after_help = "Examples:
  sutler update game --from https://cdn.example.com/lantern --trust studio.pub
  sutler update game --from https://cdn.example.com/lantern --trust studio.pub --add hd --repair")]
pub(crate) struct Update {
    /// An install, or a new or empty folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// An https://, http:// or s3:// address, or a folder
    #[arg(long, value_name = "URL")]
    from: String,

    /// The channel to follow [default: the install's, or stable]
    #[arg(long, value_name = "NAME")]
    channel: Option<String>,

    /// Refuse any other game [default: the one that was first installed]
    #[arg(long, value_name = "NAME")]
    game: Option<String>,

    /// Take a release that requires this
    #[arg(long, value_name = "NAME")]
    supports: Vec<String>,

    /// Install this optional pack too, now and from now on
    #[arg(long, value_name = "PACK")]
    add: Vec<String>,

    /// Take this optional pack off the disk
    #[arg(long, value_name = "PACK")]
    remove: Vec<String>,

    /// Read every installed byte, and fetch again what is damaged
    #[arg(long)]
    repair: bool,

    /// Only say how much there is to download
    #[arg(long)]
    dry_run: bool,

    /// Download at most this much a second
    #[arg(long, value_name = "SIZE", value_parser = rate)]
    rate_limit: Option<u64>,

    /// How long the host may be silent
    #[arg(long, value_name = "TIME", default_value = "15s", value_parser = humantime::parse_duration)]
    timeout: Duration,

    #[command(flatten)]
    keys: Keys,
}

fn rate(text: &str) -> Result<u64, String> {
    match sutler::settings::parse_size(text.trim().trim_end_matches("/s")) {
        Ok(0) => Err("nothing would ever arrive".into()),
        size => size.map_err(|error| error.to_string()),
    }
}

impl Update {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        let channel = self.keys.channel(&self.from, self.channel.as_deref())?.timeout(self.timeout);
        let mut channel = self.supports.iter().map(String::as_str).fold(channel, Channel::supports);
        if let Some(game) = &self.game {
            channel = channel.game(game);
        }
        let updater = Updater::new(&self.folder, channel).repair(self.repair);
        let updater = self.add.iter().map(String::as_str).fold(updater, Updater::add_pack);
        let updater = self.remove.iter().map(String::as_str).fold(updater, Updater::remove_pack);
        let mut update = progress::spin("checking", || updater.check().wait())?;
        let why_cached = update.why_cached().map(ToString::to_string);
        if let Some(cause) = &why_cached {
            output::warning(format!("the install keeps its release: {cause}"));
        }
        let (release, is_needed) = (update.release(), update.is_needed());
        if self.dry_run {
            let name = output::release(release.number, &release.label, &release.channel);
            let size = update.download_size();
            let object = json!({
                "release": release.number,
                "channel": release.channel,
                "is_needed": is_needed,
                "download_size": size,
                "why_cached": why_cached,
            });
            let text = match is_needed {
                true => format!("{name} is available: {} to download", output::bytes(size)),
                false => format!("up to date at {name}"),
            };
            return output::summary(json, &object, text);
        }
        if let Some(rate) = self.rate_limit {
            update = update.rate_limit(rate);
        }
        let Updated { release, downloaded_bytes, written_bytes, repaired_files, .. } =
            progress::follow(update.start())?;
        let object = json!({
            "release": release.number,
            "channel": release.channel,
            "label": release.label,
            "downloaded_bytes": downloaded_bytes,
            "written_bytes": written_bytes,
            "repaired": repaired_files,
            "why_cached": why_cached,
        });
        let name = output::release(release.number, &release.label, &release.channel);
        let [downloaded, written] = [downloaded_bytes, written_bytes].map(output::bytes);
        let mut text = format!("installed {name}: {downloaded} downloaded, {written} written");
        if repaired_files > 0 {
            text += &format!(", {} repaired", output::count(repaired_files, "file"));
        }
        output::summary(
            json,
            &object,
            if is_needed { text } else { format!("up to date at {name}") },
        )
    }
}

/// Switch an install to its previous release, with no network
#[derive(clap::Args)]
#[command(after_help = "Example:
  sutler rollback game")]
pub(crate) struct Rollback {
    /// An install
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Rollback {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        let now = sutler_update::roll_back(&self.folder)?;
        let object = json!({ "release": now.number, "channel": now.channel, "label": now.label });
        let name = output::release(now.number, &now.label, &now.channel);
        output::summary(json, &object, format!("rolled back to {name}"))
    }
}
