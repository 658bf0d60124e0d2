//! `sutler build`

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;
use sutler::vfs::{EncryptionKey, SigningKey};
use sutler_build::{BuiltPack, LeftOut, Report, Severity, Sizes};
use sutler_update::is_an_address;

use crate::failure::Failure;
use crate::output::{self, HEADING};
use crate::progress;
use crate::project::{self, Folder};
use crate::sources::{checked_glob, version_parser};

const LARGEST_SHOWN: usize = 5;
const LEFT_OUT_SHOWN: usize = 20;

/// Cook a project and pack it, doing again only what has changed
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sutler build assets -o game.pak
  sutler build assets -o web/game.pak --profile web --strict --sign game.key
  sutler build assets --cache s3://studio/cooked --shard 2/8")]
pub(crate) struct Build {
    #[command(flatten)]
    project: Folder,

    /// The pack to write, or a database if it ends in .db. --shard needs none
    #[arg(
        short,
        long,
        value_name = "FILE",
        required = false,
        required_unless_present = "shard",
        default_value_if("shard", clap::builder::ArgPredicate::IsPresent, "shard.pak")
    )]
    output: PathBuf,

    /// Replace a file that Sutler did not make
    #[arg(long)]
    force: bool,

    /// Where to keep what was cooked: a folder, or a team's s3:// address [default: a folder in the user's cache]
    #[arg(long, value_name = "DIR-or-URL")]
    cache: Vec<PathBuf>,

    /// Cook only this share into the cache, such as 2/8, and write no pack
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(u32, u32)>,

    /// The version of its files [default: 1]
    #[arg(long, value_name = "N", value_parser = version_parser())]
    version: Option<u64>,

    /// Fail on a reference that cannot be found, and on text that is not well-formed
    #[arg(long)]
    strict: bool,

    /// Keep mods and add-ons from changing these files
    #[arg(long, value_name = "GLOB", value_parser = checked_glob)]
    protect: Vec<String>,

    /// Run the programs that sutler.toml names; only for a project that you trust
    #[arg(long)]
    allow_converters: bool,

    /// How many threads cook [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,

    /// Sign it with this key
    #[arg(long, value_name = "NAME.key", help_heading = "Keys")]
    sign: Option<PathBuf>,

    /// Encrypt its names and content with the bytes of this file
    #[arg(long, value_name = "KEYFILE", help_heading = "Keys")]
    encrypt: Option<PathBuf>,
}

fn shard(text: &str) -> Result<(u32, u32), &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(index, count)| Some((index.trim().parse().ok()?, count.trim().parse().ok()?)));
    numbers
        .filter(|(index, count)| (1..=*count).contains(index))
        .ok_or("it is a share and a count, from 1/N to N/N")
}

impl Build {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        let (started, bar, project) = (Instant::now(), progress::bar(), self.project.open()?);
        let mut build =
            project.build(&self.output).strict(self.strict).allow_converters(self.allow_converters);
        build = self.sign.iter().chain(&self.encrypt).fold(build, sutler_build::Build::input);
        build = build.force(self.force);
        let (addresses, folders): (Vec<_>, Vec<_>) =
            self.cache.iter().partition(|cache| cache.to_str().is_some_and(is_an_address));
        if addresses.len() > 1 || folders.len() > 1 {
            return Err(Failure::Usage("--cache takes one folder and one address at most".into()));
        }
        build = folders.into_iter().fold(build, sutler_build::Build::cache);
        build = addresses
            .iter()
            .flat_map(|cache| cache.to_str())
            .fold(build, sutler_build::Build::shared_cache);
        build =
            self.shard.into_iter().fold(build, |build, (index, count)| build.shard(index, count));
        build = self.protect.iter().fold(build, sutler_build::Build::protect);
        build = self.version.into_iter().fold(build, sutler_build::Build::version);
        build = self.threads.into_iter().map(usize::from).fold(build, sutler_build::Build::threads);
        build = self
            .sign
            .iter()
            .try_fold(build, |build, file| SigningKey::read(file).map(|key| build.sign(key)))?;
        build = self.encrypt.iter().try_fold(build, |build, file| {
            EncryptionKey::read(file).map(|key| build.encryption_key(key))
        })?;
        let report = build.on_progress(progress::mover(&bar)).run()?;
        bar.finish_and_clear();

        project::tell(&report.findings);
        tell_left_out(&report);
        let printed = if json {
            print_json(&report, started.elapsed())
        } else {
            print(&report, started.elapsed())
        };
        if !report.has_failed() {
            return Ok(printed?);
        }
        let errors = output::count(errors(&report) as u64, "error");
        Err(Failure::about(&self.output, &format!("it was not written, for {errors} above")))
    }
}

/// Secrets have been told of already, as findings.
fn tell_left_out(report: &Report) {
    let told: HashSet<_> = report.findings.iter().map(|finding| &finding.path).collect();
    let others: Vec<_> = report.left_out.iter().filter(|it| !told.contains(&it.path)).collect();
    for LeftOut { path, reason, .. } in others.iter().take(LEFT_OUT_SHOWN) {
        output::note(format!("\"{path}\": left out: {reason}"));
    }
    if others.len() > LEFT_OUT_SHOWN {
        output::note(format!(
            "{} more are left out; --json lists all",
            others.len() - LEFT_OUT_SHOWN
        ));
    }
}

fn errors(report: &Report) -> usize {
    report.findings.iter().filter(|finding| finding.severity == Severity::Error).count()
}

fn print(report: &Report, elapsed: Duration) -> io::Result<()> {
    if report.has_failed() {
        return Ok(());
    }
    let sizes = |share: &Sizes| {
        format!(
            "{:>12} {:>12}",
            output::bytes(share.source_bytes),
            output::bytes(share.stored_bytes)
        )
    };
    output::line(format!(
        "{HEADING}{:>12} {:>12} {:>8}  kind{HEADING:#}",
        "source", "stored", "files"
    ))?;
    report.kinds.iter().try_for_each(|kind| {
        output::line(format!("{} {:>8}  {}", sizes(kind), kind.files, kind.name))
    })?;
    output::line(format!("\n{HEADING}{:>12} {:>12}  largest{HEADING:#}", "source", "stored"))?;
    for file in report.largest.iter().take(LARGEST_SHOWN) {
        output::line(format!("{}  {}", sizes(file), output::plain(&file.name)))?;
    }
    output::line("")?;
    for BuiltPack { path, bytes, .. } in &report.packs {
        output::line(format!(
            "{:>12}  {}",
            output::bytes(*bytes),
            output::plain(&path.display().to_string())
        ))?;
    }
    let Report { cooked, reused, copied, .. } = report;
    output::line(format!(
        "{HEADING}{cooked} cooked{HEADING:#}, {reused} reused, {copied} copied in {}",
        output::time(elapsed)
    ))
}

fn print_json(report: &Report, elapsed: Duration) -> io::Result<()> {
    report.findings.iter().try_for_each(|finding| output::json(&json!(finding)))?;
    let packs = report
        .packs
        .iter()
        .map(|pack| json!({ "path": pack.path.display().to_string(), "bytes": pack.bytes }));
    output::json(&json!({
        "cooked": report.cooked,
        "reused": report.reused,
        "copied": report.copied,
        "errors": errors(report),
        "bytes": report.bytes(),
        "seconds": elapsed.as_secs_f64(),
        "packs": packs.collect::<Vec<_>>(),
        "left_out": report.left_out,
        "kinds": report.kinds,
        "largest": report.largest,
    }))
}
