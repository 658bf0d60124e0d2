//! `sutler init`, `check` and `constants`, and what they share with `build`.

use std::io::Write;
use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use serde_json::json;
use sutler::Builder;
use sutler_build::{Finding, Project, Severity};
use sutler_update::is_an_address;

use crate::failure::Failure;
use crate::{output, progress};

#[derive(clap::Args)]
pub(crate) struct Folder {
    /// The project's folder of assets
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,

    /// desktop, android, web, small, or one that sutler.toml defines
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,

    /// The most that one file or decoded asset may take [default: 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = sutler::settings::parse_size)]
    size_limit: Option<u64>,
}

impl Folder {
    pub(crate) fn open(&self) -> Result<Project, Failure> {
        // What loaders log comes back as findings.
        log::set_max_level(log::LevelFilter::Off);
        let project = limited(Project::open(&self.folder)?, self.size_limit);
        Ok(self.profile.iter().fold(project, Project::profile))
    }
}

/// With any `--size-limit`.
pub(crate) fn limited(project: Project, size_limit: Option<u64>) -> Project {
    project.kinds(move |builder| size_limit.into_iter().fold(builder, Builder::size_limit))
}

/// For the `--cache` of every command but `build`.
pub(crate) fn cache_parser() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|folder: PathBuf| {
        if folder.to_str().is_some_and(is_an_address) {
            return Err("only `sutler build` takes the address of a team's cache; name a folder");
        }
        Ok(folder)
    })
}

pub(crate) fn is_error(finding: &Finding) -> bool {
    finding.severity == Severity::Error
}

/// Write a commented sutler.toml, which holds a project's import settings
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sutler init assets
  sutler init assets --from project.xml")]
pub(crate) struct Init {
    /// The project's folder of assets
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,

    /// Take the settings of this Crossfire project
    #[arg(long, value_name = "project.xml")]
    from: Option<PathBuf>,
}

impl Init {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        let file = match &self.from {
            Some(file) => Project::init_with(&self.folder, &crate::crossfire::settings(file)?),
            None => Project::init(&self.folder),
        };
        let file = file?.display().to_string();
        output::summary(json, &json!({ "path": file }), format!("wrote {}", output::plain(&file)))
    }
}

/// Find unreadable files, broken references, wrong letter case, duplicates, unused assets and exceeded budgets
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sutler check assets
  sutler check assets --profile web --strict --json")]
pub(crate) struct Check {
    #[command(flatten)]
    project: Folder,

    /// Fail on warnings too
    #[arg(long)]
    strict: bool,

    /// The cache of `sutler build`, which a profile's budgeted groups are cooked through [default: a folder in the user's cache]
    #[arg(long, value_name = "DIR", value_parser = cache_parser())]
    cache: Option<PathBuf>,
}

impl Check {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        let (bar, project) = (progress::bar(), self.project.open()?);
        let check = self.cache.iter().fold(project.check(), sutler_build::Check::cache);
        let findings = check.on_progress(progress::mover(&bar)).run()?;
        bar.finish_and_clear();
        let errors = findings.iter().filter(|finding| is_error(finding)).count();
        let printed = print_findings(&findings, errors, json);
        let has_failed = errors > 0 || (self.strict && !findings.is_empty());
        if has_failed { Err(Failure::Told) } else { Ok(printed?) }
    }
}

fn print_findings(findings: &[Finding], errors: usize, json: bool) -> std::io::Result<()> {
    if json {
        return findings.iter().try_for_each(|finding| output::json(&json!(finding)));
    }
    for finding in findings {
        output::line(output::labelled(is_error(finding), finding))?;
    }
    let warnings = output::count((findings.len() - errors) as u64, "warning");
    output::line(format!("{}, {warnings}", output::count(errors as u64, "error")))
}

/// Generate a typed constant for every asset that ships
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sutler constants assets --lang rust -o src/art.rs
  sutler constants assets --lang c -o art.h")]
pub(crate) struct Constants {
    #[command(flatten)]
    project: Folder,

    /// The language to write
    #[arg(long, value_enum, ignore_case = true)]
    lang: Language,

    /// The file to write, which is left alone if it is up to date [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Replace a file that Sutler did not make
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    Rust,
    C,
}

impl Constants {
    pub(crate) fn run(self) -> Result<(), Failure> {
        let language = match self.lang {
            Language::Rust => sutler_build::Language::Rust,
            Language::C => sutler_build::Language::C,
        };
        let project = self.project.open()?;
        match self.output {
            Some(file) if self.force => Ok(project.force_constants(language, file)?),
            Some(file) => Ok(project.write_constants(language, file)?),
            None => Ok(std::io::stdout().write_all(project.constants(language)?.as_bytes())?),
        }
    }
}
