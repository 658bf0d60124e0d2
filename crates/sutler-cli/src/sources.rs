//! The flags that say how sources are opened, and the tree or manager that they give.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use etcetera::BaseStrategy;
use sutler::vfs::{
    self, EncryptionKey, Folder, Glob, Library, Mods, OpenOptions, Pool, PublicKey, SigningKey,
    Store, Tree,
};
use sutler::{Assets, Builder};
use sutler_update::{Channel, Remote, is_an_address};

use crate::failure::Failure;
use crate::output;
use crate::profile::Profile;

/// More conflicts than this are counted and not named.
const CONFLICTS_SHOWN: usize = 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Keys")]
pub(crate) struct Keys {
    /// Refuse whatever this key did not sign
    #[arg(long, value_name = "NAME.pub")]
    pub(crate) trust: Vec<PathBuf>,

    /// The key of encrypted packs
    #[arg(long, value_name = "KEYFILE")]
    pub(crate) decrypt: Option<PathBuf>,
}

impl Keys {
    pub(crate) fn options(&self) -> Result<OpenOptions, Failure> {
        let mut options = OpenOptions::new();
        for file in &self.trust {
            options = options.trust(PublicKey::read(file)?);
        }
        with_keys(options, None, self.decrypt.as_deref())
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.trust.iter().chain(&self.decrypt)
    }

    pub(crate) fn channel(&self, address: &str, name: Option<&str>) -> vfs::Result<Channel> {
        let mut channel = Channel::unchecked(address)?;
        if let Some(name) = name {
            channel = channel.name(name);
        }
        for file in &self.trust {
            channel = channel.trust(PublicKey::read(file)?);
        }
        if let Some(file) = &self.decrypt {
            channel = channel.encryption_key(EncryptionKey::read(file)?);
        }
        Ok(channel)
    }
}

pub(crate) fn with_keys(
    mut options: OpenOptions,
    sign: Option<&Path>,
    encryption: Option<&Path>,
) -> Result<OpenOptions, Failure> {
    if let Some(file) = sign {
        options = options.sign(SigningKey::read(file)?);
    }
    if let Some(file) = encryption {
        options = options.encryption_key(EncryptionKey::read(file)?);
    }
    Ok(options)
}

/// The flags of every command that writes a new pack.
#[derive(clap::Args)]
pub(crate) struct Writing {
    /// Keep mods and add-ons from changing these files
    #[arg(long, value_name = "GLOB", value_parser = checked_glob)]
    pub(crate) protect: Vec<String>,

    /// How many threads work [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub(crate) threads: Option<u16>,

    /// Sign it with this key
    #[arg(long, value_name = "NAME.key", help_heading = "Keys")]
    pub(crate) sign: Option<PathBuf>,

    /// Encrypt its names and content with the bytes of this file
    #[arg(long, value_name = "KEYFILE", help_heading = "Keys")]
    pub(crate) encrypt: Option<PathBuf>,
}

/// The flags of every command that reads sources.
#[derive(clap::Args)]
#[command(next_help_heading = "Sources")]
pub(crate) struct Reading {
    /// See the tree as of this version
    #[arg(long, value_name = "N")]
    pub(crate) max_version: Option<u64>,

    /// Mount each pack, database, zip and folder in DIR on top, in order of their names
    #[arg(long, value_name = "DIR")]
    pub(crate) mods: Vec<PathBuf>,

    /// The most that one file or decoded asset may take [default: 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = sutler::settings::parse_size)]
    size_limit: Option<u64>,

    /// The encoding of names in zips that are not UTF-8, such as shift_jis, gbk or cp866 [default: cp437]
    #[arg(long, value_name = "NAME", value_parser = checked_encoding)]
    zip_encoding: Option<String>,

    /// The channel of a release's URL [default: stable]
    #[arg(long, value_name = "NAME")]
    channel: Option<String>,

    /// Take a release that requires this
    #[arg(long, value_name = "NAME")]
    supports: Vec<String>,

    /// Where to keep what is fetched from a release's URL [default: in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    stream_cache: Option<PathBuf>,

    /// The most that is kept there of each channel
    #[arg(long, value_name = "SIZE", default_value = "4GiB", value_parser = sutler::settings::parse_size)]
    stream_cache_size: u64,

    #[command(flatten)]
    pub(crate) profile: Profile,

    #[command(flatten)]
    pub(crate) keys: Keys,
}

impl Reading {
    pub(crate) fn options(&self) -> Result<OpenOptions, Failure> {
        let options = self.keys.options()?;
        match &self.zip_encoding {
            Some(label) => Ok(options.zip_encoding(label)?),
            None => Ok(options),
        }
    }

    /// The libraries that a source stands for: with a profile, a folder's packs.
    pub(crate) fn open(
        &self,
        source: &Path,
        options: &OpenOptions,
    ) -> vfs::Result<Vec<Arc<dyn Library>>> {
        self.profile.shipped(self.open_as_it_is(source, options)?, self.size_limit)
    }

    /// A release's URL, or whatever `options` opens.
    fn open_as_it_is(&self, source: &Path, options: &OpenOptions) -> vfs::Result<Arc<dyn Library>> {
        // As a plain folder, a host would pass `verify` with none of its objects checked.
        let is_a_host = || {
            source.join("game").is_file()
                && ["channels", "objects"].iter().all(|name| source.join(name).is_dir())
        };
        let Some(address) = source.to_str().filter(|text| is_an_address(text) || is_a_host())
        else {
            let library = options.open(source)?;
            output::warnings(library.warnings());
            return Ok(library);
        };
        let channel =
            self.keys.channel(address, Some(self.channel.as_deref().unwrap_or("stable")))?;
        let channel = self.supports.iter().map(String::as_str).fold(channel, Channel::supports);
        let no_cache = |cause| {
            vfs::Error::new(vfs::ErrorKind::Io, format!("{cause}; pass --stream-cache DIR"))
        };
        let cache = match &self.stream_cache {
            Some(folder) => folder.clone(),
            None => etcetera::choose_base_strategy().map_err(no_cache)?.cache_dir().join("sutler"),
        };
        let cache = cache.join(channel.cache_name());
        let remote = Remote::open(channel, cache, self.stream_cache_size).wait()?;
        if let Some(cause) = remote.why_cached() {
            let number = remote.release().number;
            output::warning(format!("this is release {number} from the cache: {cause}"));
        }
        Ok(Arc::new(remote))
    }

    pub(crate) fn tree(&self, sources: &[PathBuf]) -> Result<Tree, Failure> {
        let options = self.options()?;
        let tree = self.without_mods(sources, &options)?;
        self.add_mods(&tree, &options).map(|()| tree)
    }

    /// A manager of the sources or, with none, of the sample. With a profile, it cooks the files of
    /// folders as it loads them.
    pub(crate) fn manager(&self, sources: &[PathBuf]) -> Result<Builder, Failure> {
        if self.profile.allow_converters {
            let cause = "this command runs no converter; build the folder, and give it the pack";
            return Err(Failure::Usage(cause.into()));
        }
        let (tree, options) = (self.empty_tree(), self.options()?);
        tree.set_max_version(self.max_version);
        for source in sources {
            tree.mount(self.open_as_it_is(source, &options)?);
        }
        self.add_mods(&tree, &options)?;
        if sources.is_empty() {
            tree.mount(sutler::embed!("$CARGO_MANIFEST_DIR/sample")?);
        }
        let builder = Assets::builder().tree(tree);
        Ok(if self.has_profile() { self.with_cooker(builder) } else { builder })
    }

    pub(crate) fn has_profile(&self) -> bool {
        self.profile.name.is_some()
    }

    /// Has a manager cook for whichever profile is chosen, now or later.
    pub(crate) fn with_cooker(&self, builder: Builder) -> Builder {
        self.profile.cook_on_demand(builder, self.size_limit)
    }

    pub(crate) fn empty_tree(&self) -> Tree {
        Tree::with_pool(self.size_limit.map_or_else(Pool::new, Pool::with_limit))
    }

    pub(crate) fn without_mods(
        &self,
        sources: &[PathBuf],
        options: &OpenOptions,
    ) -> Result<Tree, Failure> {
        let tree = self.empty_tree();
        tree.set_max_version(self.max_version);
        for source in sources {
            for library in self.open(source, options)? {
                tree.mount(library);
            }
        }
        Ok(tree)
    }

    pub(crate) fn add_mods(&self, tree: &Tree, options: &OpenOptions) -> Result<(), Failure> {
        for folder in &self.mods {
            warn_of(&mount_mods(tree, folder, options)?);
        }
        Ok(())
    }
}

/// A game does without a folder of mods, but one that is named here must be there.
pub(crate) fn mount_mods(
    tree: &Tree,
    folder: &Path,
    options: &OpenOptions,
) -> Result<Mods, Failure> {
    Folder::open(folder)?;
    let mods = tree.mount_mods(folder, options)?;
    output::warnings(&mods.warnings);
    Ok(mods)
}

/// What SQLite can hold.
pub(crate) fn version_parser() -> clap::builder::RangedU64ValueParser {
    clap::value_parser!(u64).range(..=i64::MAX as u64)
}

fn warn_of(mods: &Mods) {
    output::warnings(mods.skipped.iter().map(|error| format!("skipped the mod {error}")));
    let blocked = mods.blocked.iter().map(|file| {
        let (path, library) = (file.path(), file.mount().name());
        format!("\"{path}\" is protected, so the one in {library} is ignored")
    });
    let conflicts = mods.conflicts.iter().map(|conflict| {
        let hidden: Vec<_> = conflict.hidden.iter().map(|mount| mount.name()).collect();
        let (path, winner) = (&conflict.path, conflict.winner.name());
        format!("conflict: \"{path}\" in {winner} hides that in {}", hidden.join(", "))
    });
    output::warnings(blocked.chain(conflicts).take(CONFLICTS_SHOWN));
    if let more @ 1.. = (mods.blocked.len() + mods.conflicts.len()).saturating_sub(CONFLICTS_SHOWN)
    {
        output::warning(format!("and {more} more conflicts; `sutler ls --hidden` lists them all"));
    }
}

/// The pack or database that a command edits.
#[derive(clap::Args)]
pub(crate) struct Target {
    /// A pack or a database
    #[arg(value_name = "LIBRARY", index = 1)]
    pub(crate) library: PathBuf,

    /// Sign the result, with the key that signed it; `sutler meta LIBRARY --sign NAME.key` signs an unsigned one
    #[arg(long, value_name = "NAME.key", help_heading = "Keys")]
    pub(crate) sign: Option<PathBuf>,

    #[command(flatten)]
    keys: Keys,
}

impl Target {
    pub(crate) fn open(&self) -> Result<Store, Failure> {
        let options = with_keys(self.keys.options()?, self.sign.as_deref(), None)?;
        Ok(Store::open(&self.library, &options)?)
    }
}

pub(crate) fn checked_glob(text: &str) -> Result<String, String> {
    Glob::new(text).map(|_| text.to_owned()).map_err(|error| error.message().to_owned())
}

fn checked_encoding(label: &str) -> Result<String, String> {
    let options = OpenOptions::new().zip_encoding(label);
    options.map(|_| label.to_owned()).map_err(|error| error.message().to_owned())
}

/// The workers for `threads` threads in all: this one works too.
pub(crate) fn workers(threads: Option<u16>) -> usize {
    threads.map_or_else(vfs::parallel::cores, usize::from).saturating_sub(1)
}
