//! `sutler verify`

use std::path::PathBuf;

use serde_json::json;
use sutler::vfs::Report;

use crate::failure::Failure;
use crate::sources::{Reading, mount_mods};
use crate::{output, progress};

/// Check every stored byte, and name the damaged files
#[derive(clap::Args)]
#[command(after_help = "Example:
  sutler verify game.pak patch-2.pak --trust game.pub")]
pub(crate) struct Verify {
    /// Folders, packs, databases, zips, installs or release URLs. Each is checked whole, with the files that others or --max-version hide
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,

    #[command(flatten)]
    reading: Reading,
}

impl Verify {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        let (tree, options) = (self.reading.empty_tree(), self.reading.options()?);
        let mut total = Report::default();
        for source in &self.sources {
            match self.reading.open(source, &options) {
                Ok(libraries) => {
                    for library in libraries {
                        tree.mount(library);
                    }
                }
                Err(error) => total.problems.push(error),
            }
        }
        for folder in &self.reading.mods {
            total.problems.extend(mount_mods(&tree, folder, &options)?.skipped);
        }
        for mount in tree.mounts() {
            let doing = format!("verifying {}", output::plain(mount.name()));
            let report = progress::spin(doing, || mount.verify());
            (total.files, total.bytes) = (total.files + report.files, total.bytes + report.bytes);
            total.problems.extend(report.problems);
        }

        let outcome = Failure::of_problems(&total.problems, json);
        let problems = total.problems.len() as u64;
        let object = json!({ "files": total.files, "bytes": total.bytes, "failed": problems });
        let (files, bytes) = (output::count(total.files, "file"), output::bytes(total.bytes));
        let text = format!("{files} intact, {}: {bytes}", output::count(problems, "problem"));
        outcome.and(output::summary(json, &object, text))
    }
}
