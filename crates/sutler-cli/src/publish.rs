//! `sutler publish`, and the commands that look after what is published.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use sutler::ErrorKind;
use sutler_update::{EncryptionKey, Host, Published, Publisher, Release, SigningKey, folder_at};

use crate::failure::Failure;
use crate::output::{self, HEADING};
use crate::progress;

#[derive(clap::Args)]
struct Issue {
    /// A folder, or s3://BUCKET/PREFIX with the usual AWS_ variables
    #[arg(long, value_name = "DIR-or-s3-URL")]
    to: String,

    /// The channel that gets the release [default: stable, or the one that it is promoted from]
    #[arg(long, value_name = "NAME")]
    channel: Option<String>,

    /// What players see it called, such as 1.2.0
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,

    /// Keep it from the games that do not support this, such as levels-2. Later releases require it too
    #[arg(long, value_name = "NAME")]
    requires: Vec<String>,

    /// Drop a requirement that it would otherwise have
    #[arg(long, value_name = "NAME")]
    waives: Vec<String>,

    /// Have updaters refuse it after so long, such as 30d or never [default: as the last release]
    #[arg(long, value_name = "TIME", value_parser = lifetime)]
    expires_in: Option<Duration>,

    /// From how many of the channel's latest releases to make deltas
    #[arg(long, value_name = "N", default_value_t = 4)]
    deltas: u8,

    /// Sign it with this key
    #[arg(long, value_name = "NAME.key", help_heading = "Keys")]
    sign: PathBuf,

    /// Retire this key, which has signed the channel so far, in favour of --sign's
    #[arg(long, value_name = "OLD.key", help_heading = "Keys")]
    rotate_from: Option<PathBuf>,

    /// The key of encrypted packs, which stay encrypted on the host
    #[arg(long, value_name = "KEYFILE", help_heading = "Keys")]
    decrypt: Option<PathBuf>,
}

fn lifetime(text: &str) -> Result<Duration, humantime::DurationError> {
    let is_never = text.trim().eq_ignore_ascii_case("never");
    if is_never { Ok(Duration::MAX) } else { humantime::parse_duration(text) }
}

impl Issue {
    fn publisher<'a>(&self, usual_channel: &str) -> Result<(Publisher<'a>, SigningKey), Failure> {
        self.refuse_keys_in_the_host()?;
        let mut publisher = Publisher::new(&self.to)?
            .channel(self.channel.as_deref().unwrap_or(usual_channel))
            .deltas(self.deltas.into());
        if let Some(label) = &self.label {
            publisher = publisher.label(label);
        }
        publisher = self.requires.iter().map(String::as_str).fold(publisher, Publisher::requires);
        publisher = self.waives.iter().map(String::as_str).fold(publisher, Publisher::waives);
        if let Some(lifetime) = self.expires_in {
            publisher = publisher.expires_in(lifetime);
        }
        if let Some(file) = &self.rotate_from {
            publisher = publisher.rotate_from(SigningKey::read(file)?);
        }
        if let Some(file) = &self.decrypt {
            publisher = publisher.encryption_key(EncryptionKey::read(file)?);
        }
        Ok((publisher, SigningKey::read(&self.sign)?))
    }

    /// All that is in a host's folder gets served, or copied to a server.
    fn refuse_keys_in_the_host(&self) -> Result<(), Failure> {
        let Some(Ok(host)) = folder_at(&self.to).map(|folder| folder.canonicalize()) else {
            return Ok(());
        };
        for key in [&self.sign].into_iter().chain(&self.rotate_from).chain(&self.decrypt) {
            if key.canonicalize().is_ok_and(|key| key.starts_with(&host)) {
                let cause = "this secret key is in the folder that players download from; \
                    move it, or publish to a folder of its own";
                return Err(Failure::about(key, cause));
            }
        }
        Ok(())
    }
}

/// Add a release to a channel, uploading only what is new
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sutler publish game.pak --to site/game --sign studio.key
  sutler publish game.pak --optional game-hd.pak --to s3://games/lantern --channel beta --sign studio.key")]
pub(crate) struct Publish {
    /// The game's pack, and any others that every player gets
    #[arg(value_name = "PACK", required = true)]
    packs: Vec<PathBuf>,

    /// A pack that players install on request
    #[arg(long, value_name = "PACK")]
    optional: Vec<PathBuf>,

    /// Name the game, which the first release decides for good [default: random]
    #[arg(long, value_name = "NAME")]
    game: Option<String>,

    #[command(flatten)]
    issue: Issue,
}

impl Publish {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        let bar = progress::bar();
        let (publisher, key) = self.issue.publisher("stable")?;
        let mut publisher = self.optional.iter().fold(publisher, Publisher::optional);
        if let Some(game) = &self.game {
            publisher = publisher.game(game);
        }
        let publisher = publisher.on_progress(progress::mover(&bar));
        let published = publisher.publish(&self.packs, &key)?;
        bar.finish_and_clear();
        tell(&published, json)
    }
}

/// Publish anew what a channel has or had: to promote it, or to withdraw a bad release
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sutler promote beta --channel stable --to s3://games/lantern --sign studio.key
  sutler promote stable --release 41 --to s3://games/lantern --sign studio.key")]
pub(crate) struct Promote {
    /// The channel that has it
    #[arg(value_name = "CHANNEL")]
    from: String,

    /// Which of that channel's releases [default: its current one]
    #[arg(long, value_name = "N")]
    release: Option<u64>,

    #[command(flatten)]
    issue: Issue,
}

impl Promote {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        let (publisher, key) = self.issue.publisher(&self.from)?;
        let promote = || publisher.promote(&self.from, self.release, &key);
        tell(&progress::spin("making deltas", promote)?, json)
    }
}

fn tell(Published { release, uploaded_bytes, .. }: &Published, json: bool) -> Result<(), Failure> {
    let mut object = as_json(release);
    object["uploaded_bytes"] = (*uploaded_bytes).into();
    let name = output::release(release.number, &release.label, &release.channel);
    let uploaded = output::bytes(*uploaded_bytes);
    output::summary(json, &object, format!("published {name}: {uploaded} uploaded"))
}

fn date(time: SystemTime) -> String {
    humantime::format_rfc3339_seconds(time).to_string()
}

fn as_json(release: &Release) -> Value {
    let packs = release.packs.iter().map(|pack| {
        json!({ "name": pack.name, "is_optional": pack.is_optional, "download_size": pack.download_size })
    });
    json!({
        "release": release.number,
        "channel": release.channel,
        "game": release.game,
        "label": release.label,
        "requires": release.requires,
        "published": date(release.published),
        "expires": release.expires.map(date),
        "packs": packs.collect::<Vec<_>>(),
    })
}

/// List the releases on a host, newest first
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sutler releases s3://games/lantern
  sutler releases https://cdn.example.com/lantern --channel beta")]
pub(crate) struct Releases {
    /// A folder, or an s3://, https:// or http:// address
    #[arg(value_name = "DIR-or-URL")]
    host: String,

    /// Only this channel [default: all, or stable at a web address]
    #[arg(long, value_name = "NAME")]
    channel: Option<String>,
}

impl Releases {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        let host = Host::new(&self.host)?;
        let channels = match self.channel.map_or_else(|| host.channels(), |name| Ok(vec![name])) {
            Err(error) if error.kind() == ErrorKind::Refused => vec!["stable".into()],
            channels => channels?,
        };
        let mut all = Vec::new();
        for channel in channels {
            all.extend(host.releases(&channel)?);
        }
        if all.is_empty() {
            return Err(Failure::Message("no release is published there".into()));
        }
        if json {
            return Ok(all.iter().try_for_each(|release| output::json(&as_json(release)))?);
        }
        let width = all.iter().map(|release| release.channel.len()).fold(7, usize::max);
        output::line(format!(
            "{HEADING}{:width$}  release  {:20} {:>12}  label{HEADING:#}",
            "channel", "published", "download"
        ))?;
        for Release { channel, number, published, packs, label, expires, .. } in &all {
            let size = output::bytes(packs.iter().map(|pack| pack.download_size).sum());
            let expiry =
                expires.map(|time| format!(" (expires {})", date(time))).unwrap_or_default();
            let (channel, label) = (output::plain(channel), output::plain(label));
            let date = date(*published);
            let row = format!("{channel:width$}  {number:>7}  {date} {size:>12}  {label}{expiry}");
            output::line(row.trim_end())?;
        }
        Ok(())
    }
}

/// Delete the objects on a host that no recent release uses
#[derive(clap::Args)]
#[command(after_help = "Example:
  sutler collect s3://games/lantern --keep 10")]
pub(crate) struct Collect {
    /// A folder, or s3://BUCKET/PREFIX
    #[arg(value_name = "DIR-or-s3-URL")]
    host: String,

    /// How many releases of each channel to keep
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    keep: u32,

    /// Spare what was uploaded or current this recently, for publishers and players who are at work
    #[arg(long, value_name = "TIME", default_value = "24h", value_parser = humantime::parse_duration)]
    grace: Duration,
}

impl Collect {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        let collected = Host::new(&self.host)?.collect(self.keep as usize, self.grace)?;
        let object = json!({ "deleted": collected.objects, "bytes": collected.bytes });
        let objects = output::count(collected.objects, "object");
        output::summary(
            json,
            &object,
            format!("{objects} deleted: {}", output::bytes(collected.bytes)),
        )
    }
}
