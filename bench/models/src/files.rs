//! Which models a suite loads, and the processes that load them.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use harness::race::Entrant;

/// What a comparison is given.
#[derive(clap::Args)]
pub struct Folders {
    /// Folders of models, each of which has figures of its own
    #[arg(required = true)]
    pub folders: Vec<PathBuf>,
    #[arg(long, default_value_t = 11)]
    pub rounds: usize,
}

/// What a measurement is given: files by their paths in a folder or a pack.
#[derive(clap::Args)]
pub struct Files {
    pub root: PathBuf,
    pub names: Vec<String>,
}

impl Files {
    /// All the files below a folder that have an extension.
    pub fn find(root: &Path, extension: &str) -> Self {
        let names = (walkdir::WalkDir::new(root).sort_by_file_name().into_iter().flatten())
            .map(|entry| entry.into_path())
            .filter(|path| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension)))
            .map(|path| path.strip_prefix(root).unwrap().to_str().unwrap().to_owned());
        Self { root: root.to_owned(), names: names.collect() }
    }

    /// The same names in another folder or pack.
    pub fn in_root(&self, root: &Path) -> Self {
        Self { root: root.to_owned(), names: self.names.clone() }
    }

    pub fn filter(&self, is_kept: impl Fn(&str) -> bool) -> Self {
        let names = self.names.iter().filter(|name| is_kept(name)).cloned().collect();
        Self { root: self.root.clone(), names }
    }

    /// Those that the subcommand can measure with every one of the loaders. Some may be broken, so
    /// each is tried in a process of its own.
    pub fn loadable(&self, subcommand: &str, loaders: &[&str]) -> Self {
        self.filter(|name| {
            loaders.iter().all(|loader| {
                let mut command = Command::new(std::env::current_exe().unwrap());
                command.args([subcommand, loader]).arg(&self.root).arg(name);
                command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success()
            })
        })
    }

    pub fn size_of(&self, name: &str) -> u64 {
        self.root.join(name).metadata().unwrap().len()
    }

    /// A contestant that runs `SUBCOMMAND LOADER ROOT NAME...` of this program.
    pub fn entrant(&self, title: &str, subcommand: &str, loader: &str) -> Entrant {
        let mut arguments = vec![subcommand, loader, self.root.to_str().unwrap()];
        arguments.extend(self.names.iter().map(String::as_str));
        Entrant::new(title, &self.root, &std::env::current_exe().unwrap(), &arguments, None)
    }
}
