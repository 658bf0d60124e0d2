//! `sutler build`

use std::collections::HashSet;
use std::io;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;
use sutler::vfs::{EncryptionKey, SigningKey};
use sutler_build::{BuiltPack, LeftOut, Report, Sizes, TargetSizes};
use sutler_update::is_an_address;

use crate::failure::Failure;
use crate::output::{self, HEADING};
use crate::project::{self, Folder};
use crate::sources::{Writing, version_parser};
use crate::{images, models, progress};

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

    /// Keep unchanged files where this earlier pack has them, so that Steam's updates are small
    #[arg(long, value_name = "FILE")]
    previous: Option<PathBuf>,

    /// With --previous, leave the bytes of deleted and replaced files in the pack, for a still smaller update
    #[arg(long, requires = "previous")]
    keep_removed: bool,

    /// Fail on a reference that cannot be found, and on text that is not well-formed
    #[arg(long)]
    strict: bool,

    /// Run the programs that sutler.toml names; only for a project that you trust
    #[arg(long)]
    allow_converters: bool,

    /// List every image's role, format, error and bytes
    #[arg(long)]
    images: bool,

    #[command(flatten)]
    writing: Writing,
}

fn shard(text: &str) -> Result<(u32, u32), &'static str> {
    let number = |text: &str| text.trim().parse().ok();
    match text.split_once('/').and_then(|(index, count)| number(index).zip(number(count))) {
        Some((index, count)) if (1..=count).contains(&index) => Ok((index, count)),
        _ => Err("it is a share and a count, from 1/N to N/N"),
    }
}

impl Build {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        let (started, bar, project) = (Instant::now(), progress::bar(), self.project.open()?);
        let Writing { protect, threads, sign, encrypt } = &self.writing;
        let mut build = project.build(&self.output).strict(self.strict).force(self.force);
        build = build.allow_converters(self.allow_converters);
        let (addresses, folders): (Vec<_>, Vec<_>) =
            self.cache.iter().partition(|cache| cache.to_str().is_some_and(is_an_address));
        if addresses.len() > 1 || folders.len() > 1 {
            return Err(Failure::Usage("--cache takes one folder and one address at most".into()));
        }
        if let Some(folder) = folders.first() {
            build = build.cache(folder);
        }
        if let Some(address) = addresses.first().and_then(|it| it.to_str()) {
            build = build.shared_cache(address);
        }
        if let Some((index, count)) = self.shard {
            build = build.shard(index, count);
        }
        if let Some(version) = self.version {
            build = build.version(version);
        }
        if let Some(previous) = &self.previous {
            build = build.previous(previous).keep_removed(self.keep_removed);
        }
        if let Some(threads) = *threads {
            build = build.threads(threads.into());
        }
        if let Some(file) = sign {
            build = build.input(file).sign(SigningKey::read(file)?);
        }
        if let Some(file) = encrypt {
            build = build.input(file).encryption_key(EncryptionKey::read(file)?);
        }
        build = protect.iter().fold(build, sutler_build::Build::protect);
        // The system takes the memory back faster than it could be freed piece by piece.
        let report = ManuallyDrop::new(build.on_progress(progress::mover(&bar)).run()?);
        bar.finish_and_clear();

        tell_findings(&report);
        let elapsed = started.elapsed();
        let printed =
            if json { print_json(&report, elapsed) } else { print(&report, self.images, elapsed) };
        if !report.has_failed() {
            return Ok(printed?);
        }
        let errors = output::count(errors(&report) as u64, "error");
        Err(Failure::about(&self.output, &format!("it was not written, for {errors} above")))
    }
}

/// Prints a build's errors and warnings, and what it has left out.
pub(crate) fn tell_findings(report: &Report) {
    for finding in &report.findings {
        if project::is_error(finding) { output::error(finding) } else { output::warning(finding) }
    }
    tell_left_out(report);
}

/// Secrets have been told of already, as findings.
fn tell_left_out(report: &Report) {
    let told: HashSet<_> = report.findings.iter().map(|finding| &finding.path).collect();
    let others: Vec<_> = report.left_out.iter().filter(|it| !told.contains(&it.path)).collect();
    for LeftOut { path, reason, .. } in others.iter().take(LEFT_OUT_SHOWN) {
        output::note(format!("\"{path}\": left out: {reason}"));
    }
    if let more @ 1.. = others.len().saturating_sub(LEFT_OUT_SHOWN) {
        output::note(format!("{more} more are left out; --json lists all"));
    }
}

fn errors(report: &Report) -> usize {
    report.findings.iter().filter(|finding| project::is_error(finding)).count()
}

fn print(report: &Report, lists_images: bool, elapsed: Duration) -> io::Result<()> {
    if report.has_failed() {
        return Ok(());
    }
    let sizes = |share: &Sizes| {
        let [source, stored] = [share.source_bytes, share.stored_bytes].map(output::bytes);
        format!("{source:>12} {stored:>12}")
    };
    output::line(format!("{HEADING}      source       stored    files  kind{HEADING:#}"))?;
    for kind in &report.kinds {
        output::line(format!("{} {:>8}  {}", sizes(kind), kind.files, kind.name))?;
    }
    output::line(format!("\n{HEADING}      source       stored  largest{HEADING:#}"))?;
    for file in report.largest.iter().take(LARGEST_SHOWN) {
        output::line(format!("{}  {}", sizes(file), output::plain(&file.name)))?;
    }
    images::print(report, lists_images)?;
    models::print(report)?;
    output::line("")?;
    print_totals(report)?;
    let Report { cooked, reused, copied, .. } = report;
    output::line(format!(
        "{HEADING}{cooked} cooked{HEADING:#}, {reused} reused, {copied} copied in {}",
        output::time(elapsed)
    ))
}

fn print_totals(report: &Report) -> io::Result<()> {
    let line = |bytes, text: &str| output::line(format!("{:>12}  {text}", output::bytes(bytes)));
    let name = |pack: &BuiltPack| output::plain(&pack.path.to_string_lossy());
    let of_targets = report.targets.iter().flat_map(|target| &target.packs);
    let copies = of_targets.filter(|pack| !report.packs.contains(pack));
    for pack in report.packs.iter().chain(copies) {
        line(pack.bytes, &name(pack))?;
    }
    for TargetSizes { name, packs, download_bytes, video_bytes, .. } in &report.targets {
        // A shard writes none.
        if !packs.is_empty() {
            let files = packs.iter().filter_map(|pack| pack.path.file_name());
            let files = Vec::from_iter(files.map(|file| output::plain(&file.to_string_lossy())));
            line(*download_bytes, &format!("to download for {name}: {}", files.join(", ")))?;
        }
        line(*video_bytes, &format!("of video memory for {name}"))?;
    }
    if report.targets.is_empty() && report.packs.len() > 1 {
        line(report.bytes(), "to download")?;
    }
    if report.targets.is_empty() && report.video_bytes() > 0 {
        line(report.video_bytes(), "of video memory")?;
    }
    Ok(())
}

fn print_json(report: &Report, elapsed: Duration) -> io::Result<()> {
    for finding in &report.findings {
        output::json(&json!(finding))?;
    }
    let pack =
        |pack: &BuiltPack| json!({ "path": pack.path.to_string_lossy(), "bytes": pack.bytes });
    let packs = |packs: &[BuiltPack]| Vec::from_iter(packs.iter().map(pack));
    let target = |target: &TargetSizes| {
        json!({
            "name": target.name,
            "download_bytes": target.download_bytes,
            "video_bytes": target.video_bytes,
            "packs": packs(&target.packs),
        })
    };
    output::json(&json!({
        "cooked": report.cooked,
        "reused": report.reused,
        "copied": report.copied,
        "errors": errors(report),
        "bytes": report.bytes(),
        "seconds": elapsed.as_secs_f64(),
        "packs": packs(&report.packs),
        "left_out": report.left_out,
        "kinds": report.kinds,
        "largest": report.largest,
        "video_bytes": report.video_bytes(),
        "targets": Vec::from_iter(report.targets.iter().map(target)),
        "forms": report.forms,
    }))
}
