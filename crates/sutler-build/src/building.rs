//! `build` and its options. It converts, hashes, cooks what the cache lacks, and packs.

mod absorbed;
mod batch;
mod cache;
mod convert;
mod cooking;
mod default_cache;
mod embedded;
mod entry;
mod forms;
mod job;
mod last_build;
mod memory;
mod new_pack;
mod on_demand;
mod outputs;
mod packing;
mod pipeline;
mod report;
mod run;
mod shard;
#[cfg(feature = "shared-cache")]
mod shared;
mod sources;
mod stages;
mod workers;

use std::fmt;
use std::path::{Path as OsPath, PathBuf};

use sutler::settings::ProjectSettings;
use sutler::vfs::{EncryptionKey, OpenOptions, Progress, SigningKey, Store};
use sutler::{Error, ErrorKind, Result};

pub use forms::{Form, TargetSizes};
pub use on_demand::FolderCooker;
pub use report::{BuiltPack, LeftOut, Report, Sizes};
pub(crate) use sources::hash;

use crate::{Project, io_error, parallel};
use shard::Shard;

/// One build of a [`Project`], to set up and then [run](Self::run).
#[must_use]
pub struct Build<'a> {
    project: &'a Project,
    output: PathBuf,
    cache: Option<PathBuf>,
    shared_cache: Option<String>,
    shard: Option<Shard>,
    version: Option<u64>,
    previous: Option<PathBuf>,
    keeps_removed: bool,
    signer: Option<SigningKey>,
    cipher: Option<EncryptionKey>,
    protected: Vec<String>,
    inputs: Vec<PathBuf>,
    is_forced: bool,
    threads: usize,
    is_strict: bool,
    allows_converters: bool,
    progress: Box<dyn Fn(Progress) + Send + Sync + 'a>,
}

impl Project {
    /// Starts setting up a build into `output`, which is a pack, or a database if it ends in `.db`.
    pub fn build(&self, output: impl Into<PathBuf>) -> Build<'_> {
        Build {
            project: self,
            output: output.into(),
            cache: None,
            shared_cache: None,
            shard: None,
            version: None,
            previous: None,
            keeps_removed: false,
            signer: None,
            cipher: None,
            protected: Vec::new(),
            inputs: Vec::new(),
            is_forced: false,
            threads: parallel::cores(),
            is_strict: false,
            allows_converters: false,
            progress: Box::new(drop),
        }
    }
}

impl<'a> Build<'a> {
    /// The folder that keeps what was cooked. Projects can share one. It is not encrypted, so keep
    /// it out of what you upload. The default is one for this project in the user's cache folder.
    pub fn cache(self, folder: impl Into<PathBuf>) -> Self {
        Self { cache: Some(folder.into()), ..self }
    }

    /// A team's cache behind the folder: `s3://BUCKET/PREFIX` with the usual `AWS_` variables or, to
    /// read only, its web address. If it cannot be reached, the build warns and goes on.
    #[cfg(feature = "shared-cache")]
    pub fn shared_cache(self, address: impl Into<String>) -> Self {
        Self { shared_cache: Some(address.into()), ..self }
    }

    /// Cooks only the `index`th of `count` shares, counting from 1, and writes no pack. Once all
    /// have filled one cache, a whole build cooks nothing.
    pub fn shard(self, index: u32, count: u32) -> Self {
        Self { shard: Some(Shard { index, count }), ..self }
    }

    /// The version of the packs and their files.
    pub fn version(self, version: u64) -> Self {
        Self { version: Some(version), ..self }
    }

    /// The main pack that players have, which can be the output. Each pack [keeps what is unchanged
    /// where it was](sutler::vfs::Packer::previous) in that one or in its like beside it, so that
    /// Steam's updates are small.
    pub fn previous(self, pack: impl Into<PathBuf>) -> Self {
        Self { previous: Some(pack.into()), ..self }
    }

    /// Whether the bytes of deleted and replaced files [may stay](sutler::vfs::Packer::keep_removed)
    /// where the [previous](Self::previous) packs have them.
    pub fn keep_removed(self, keeps_removed: bool) -> Self {
        Self { keeps_removed, ..self }
    }

    /// Signs the packs.
    pub fn sign(self, key: SigningKey) -> Self {
        Self { signer: Some(key), ..self }
    }

    /// Encrypts the packs. The cache is not encrypted.
    pub fn encryption_key(self, key: EncryptionKey) -> Self {
        Self { cipher: Some(key), ..self }
    }

    /// Keeps mods and add-ons from replacing, deleting or adding the files that a glob selects.
    pub fn protect(mut self, glob: impl Into<String>) -> Self {
        self.protected.push(glob.into());
        self
    }

    /// Whether the packs may replace files that Sutler did not make. They never replace a file of
    /// the project, an [input](Self::input) or a secret key.
    pub fn force(self, is_forced: bool) -> Self {
        Self { is_forced, ..self }
    }

    /// Names another file that the build goes by, such as a key's, so that no pack replaces it.
    pub fn input(mut self, file: impl Into<PathBuf>) -> Self {
        self.inputs.push(file.into());
        self
    }

    /// How many threads work, as far as the setting `build_memory` allows. The default is one for
    /// each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: threads.max(1), ..self }
    }

    /// Whether a reference that cannot be found, and text that is not well-formed, are errors and
    /// not warnings.
    pub fn strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    /// Whether to run the programs that the rules' `convert` names. Allow it only for a project
    /// that you trust.
    pub fn allow_converters(self, allows_converters: bool) -> Self {
        Self { allows_converters, ..self }
    }

    /// Calls `progress` on any thread, as files are cooked.
    pub fn on_progress(self, progress: impl Fn(Progress) + Send + Sync + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Builds. If any file fails, the report [says so](Report::has_failed) and names them all. Then,
    /// as on an error, the packs that were there are untouched.
    pub fn run(mut self) -> Result<Report> {
        if let Some(Shard { index, count }) =
            self.shard.filter(|shard| !(1..=shard.count).contains(&shard.index))
        {
            let cause = format!("there is no shard {index} of {count}; they count from 1");
            return Err(Error::new(ErrorKind::Refused, cause));
        }
        self.output = absolute(&self.output)?;
        if let Some(previous) = &self.previous {
            Store::open(previous, &self.options())?;
            self.previous = Some(absolute(previous)?);
        }
        let assets = self.project.manager()?;
        if let Some(trace) = assets.settings().of_project::<ProjectSettings>().trace {
            self.inputs.push(self.project.resolve(&trace));
        }
        run::run(&self, &assets)
    }

    /// With its keys.
    fn options(&self) -> OpenOptions {
        let options = self.signer.iter().cloned().fold(OpenOptions::new(), OpenOptions::sign);
        self.cipher.iter().cloned().fold(options, OpenOptions::encryption_key)
    }
}

/// With its folder made and its links resolved, so that it can be told among the project's files.
fn absolute(file: &OsPath) -> Result<PathBuf> {
    let name = file.file_name().filter(|_| !file.is_dir());
    let name = name.ok_or_else(|| {
        Error::new(ErrorKind::Refused, "this is a folder; name a .pak").in_file(file.display())
    })?;
    let folder =
        file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    let made = std::fs::create_dir_all(folder).and_then(|()| std::fs::canonicalize(folder));
    Ok(made.map_err(io_error("make", folder))?.join(name))
}

impl fmt::Debug for Build<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Build").field("output", &self.output).finish_non_exhaustive()
    }
}
