//! `sutler extract`

use std::path::PathBuf;

use serde_json::json;
use sutler::vfs::{self, Extractor, File, Glob, Report};

use crate::failure::Failure;
use crate::sources::{Reading, checked_glob};
use crate::{output, progress};

/// Write the merged tree to disk; from a damaged source, the files that are intact
#[derive(clap::Args)]
#[command(after_help = "Example:
  sutler extract game.pak patch-2.pak -o out --only 'levels/**'")]
pub(crate) struct Extract {
    /// Folders, packs, databases, zips, installs or release URLs, which mount as one tree
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,

    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// Extract only these files; '*.png' matches at any depth
    #[arg(long, value_name = "GLOB", value_parser = checked_glob)]
    only: Vec<String>,

    /// Replace the files in DIR that differ; without it they are kept and named
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    reading: Reading,
}

impl Extract {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        let tree = self.reading.tree(&self.sources)?;
        let globs =
            self.only.iter().map(|glob| Glob::new(glob)).collect::<vfs::Result<Vec<_>>>()?;
        let mut unused: Vec<_> = globs.iter().zip(&self.only).collect();
        let mut is_selected = |file: &File| {
            unused.retain(|(glob, _)| !glob.matches(file.path()));
            globs.is_empty() || globs.iter().any(|glob| glob.matches(file.path()))
        };
        let files = tree.files().filter(|file| file.as_ref().map_or(true, &mut is_selected));
        let mut inputs: Vec<_> = self.reading.keys.files().cloned().collect();
        inputs.extend(self.sources.iter().filter(|source| source.is_dir()).cloned());
        inputs.extend(tree.mounts().iter().filter_map(|mount| mount.location().map(PathBuf::from)));
        let extractor = Extractor::new().force(self.force).inputs(inputs);
        let Report { files, bytes, warnings, problems, .. } =
            progress::spin("extracting", || extractor.write(files, &self.output))?;

        for (_, glob) in &unused {
            output::warning(format!("the glob \"{glob}\" selects no file"));
        }
        for file in warnings.iter().map(|skipped| skipped.file().unwrap_or_default()) {
            output::warning(format!("skipped \"{file}\": it is cooked only"));
        }
        let outcome = Failure::of_problems(&problems, json);
        let (failed, skipped) = (problems.len(), warnings.len());
        let object =
            json!({ "files": files, "bytes": bytes, "failed": failed, "skipped": skipped });
        let (files, bytes) = (output::count(files, "file"), output::bytes(bytes));
        let skipped = if skipped > 0 { format!(", {skipped} cooked only") } else { String::new() };
        let text = format!("{files} extracted, {failed} failed{skipped}: {bytes}");
        outcome.and(output::summary(json, &object, text))
    }
}
