//! `--profile` on the commands that read sources, which shows a folder as a build ships it.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sutler::vfs::{Library, OpenOptions};
use sutler::{Builder, Error, ErrorKind, Result};
use sutler_build::{FolderCooker, Project, Report};
use tempfile::TempDir;

use crate::{output, progress, project};

#[derive(clap::Args)]
pub(crate) struct Profile {
    /// See each folder as this profile ships it: desktop, android, web, small, or one that sutler.toml defines
    #[arg(long = "profile", id = "profile", value_name = "NAME")]
    pub(crate) name: Option<String>,

    /// The cache of `sutler build`, which a profile cooks through [default: a folder in the user's cache]
    #[arg(long, value_name = "DIR", value_parser = project::cache_parser())]
    cache: Option<PathBuf>,

    /// With --profile, run the programs that sutler.toml names; only for a project that you trust. Not for load, inspect or serve
    #[arg(long, requires = "profile")]
    pub(crate) allow_converters: bool,

    /// The packs that stand in for folders, until the command ends, and the reports of their builds.
    #[arg(skip)]
    built: RefCell<Vec<(TempDir, Report)>>,
}

impl Profile {
    /// Has a manager choose the profile, and cook what it loads from folders.
    pub(crate) fn cook_on_demand(&self, builder: Builder, size_limit: Option<u64>) -> Builder {
        let cooker = FolderCooker::new().project(move |it| project::limited(it, size_limit));
        let cooker = self.cache.iter().fold(cooker, FolderCooker::cache);
        self.name.iter().fold(builder.cook_on_demand(cooker), Builder::profile)
    }

    /// What stands in for a source in a command that reads files and loads no asset: a folder's
    /// packs if there is a profile, and else the source itself.
    pub(crate) fn shipped(
        &self,
        source: Arc<dyn Library>,
        size_limit: Option<u64>,
    ) -> Result<Vec<Arc<dyn Library>>> {
        match (&self.name, source.as_folder().and(source.location())) {
            (Some(profile), Some(folder)) => self.build(folder, profile, size_limit),
            _ => Ok(vec![source]),
        }
    }

    /// Prints what the builds of the folders have warned of and left out.
    pub(crate) fn tell_findings(&self) {
        for (_, report) in self.built.borrow().iter() {
            crate::build::tell_findings(report);
        }
    }

    fn build(
        &self,
        folder: &Path,
        profile: &str,
        size_limit: Option<u64>,
    ) -> Result<Vec<Arc<dyn Library>>> {
        let project = project::limited(Project::open(folder)?, size_limit).profile(profile);
        let (packs, bar) = (tempfile::tempdir()?, progress::bar());
        let build = project.build(packs.path().join("built.pak"));
        let build = build.allow_converters(self.allow_converters);
        let build = self.cache.iter().fold(build, sutler_build::Build::cache);
        let report = build.on_progress(progress::mover(&bar)).run()?;
        bar.finish_and_clear();
        if report.has_failed() {
            for finding in report.findings.iter().filter(|finding| project::is_error(finding)) {
                output::error(finding);
            }
            let error = Error::new(ErrorKind::Invalid, "it does not build, for the errors above");
            return Err(error.in_file(folder.display()));
        }
        let opened = report.packs.iter().map(|pack| OpenOptions::new().open(&pack.path)).collect();
        self.built.borrow_mut().push((packs, report));
        opened
    }
}
