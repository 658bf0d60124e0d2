//! `sutler pack`

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Instant;

use serde_json::json;
use sutler::cook::Cooker;
use sutler::vfs::disk::{Output, OutputFormat};
use sutler::vfs::packing::Part;
use sutler::vfs::{self, OpenOptions, Packer, SigningKey, Store, Tree};
use sutler::{Assets, Settings};

use crate::failure::Failure;
use crate::sources::{Reading, Writing, checked_glob, version_parser, with_keys};
use crate::{output, progress};

/// Store files unchanged in a pack or a database, or make a patch
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sutler pack assets -o game.pak --sign game.key --protect 'scripts/rules/**'
  sutler pack assets -o patch-2.pak --base game.pak --version 2")]
pub(crate) struct Pack {
    /// A folder, pack, database, zip, install or release URL
    #[arg(value_name = "SOURCE")]
    source: PathBuf,

    /// The file to write: a database if it ends in .db, and a pack if not
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// The version of its files [default: 1, or the one after the base's]
    #[arg(long, value_name = "N", value_parser = version_parser())]
    version: Option<u64>,

    /// The author of its files
    #[arg(long, value_name = "NAME")]
    author: Option<String>,

    /// Store only the changes and deletions since these sources
    #[arg(long, value_name = "SOURCE")]
    base: Vec<PathBuf>,

    /// Keep unchanged files where this earlier pack has them, so that Steam's updates are small
    #[arg(long, value_name = "FILE")]
    previous: Option<PathBuf>,

    /// With --previous, leave the bytes of deleted and replaced files in the pack, for a still smaller update
    #[arg(long, requires = "previous")]
    keep_removed: bool,

    /// Leave these files out, such as '*.psd'
    #[arg(long, value_name = "GLOB", value_parser = checked_glob)]
    exclude: Vec<String>,

    /// Ship these files, though they look like credentials or belong to version control
    #[arg(long, value_name = "GLOB", value_parser = checked_glob)]
    ship: Vec<String>,

    /// Replace FILE even if it is not a pack or database of Sutler's
    #[arg(long)]
    force: bool,

    /// How a pack stores what is not compressed already
    #[arg(long, value_enum, default_value_t = Compression::Lz4, ignore_case = true)]
    compression: Compression,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Compression {
    None,
    /// Fastest to load
    Lz4,
    /// Smallest
    Zstd,
}

impl Pack {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        if self.reading.has_profile() && !self.ship.is_empty() {
            let cause = "--ship cannot be used with --profile; name the files in a rule with \
                         ship = true";
            return Err(Failure::Usage(cause.into()));
        }
        let (started, bar) = (Instant::now(), progress::bar());
        let (source, base) = self.trees()?;
        self.reading.profile.tell_findings();
        self.check_keys()?;
        let Writing { protect, threads, sign, encrypt } = &self.writing;
        let mut options = with_keys(OpenOptions::new(), sign.as_deref(), encrypt.as_deref())?;
        if let Some(threads) = *threads {
            options = options.threads(threads.into());
        }
        let previous =
            self.previous.as_ref().map(|file| Store::open(file, &options)).transpose()?;
        let (settings, kinds) =
            (OnceLock::new(), Assets::builder().tree(Tree::new()).threads(0).build()?);
        let mut packer = Packer::new().options(options).compression(match self.compression {
            Compression::None => vfs::Compression::None,
            Compression::Lz4 => vfs::Compression::Lz4,
            Compression::Zstd => vfs::Compression::Zstd,
        });
        packer = packer
            .reading(self.options()?)
            .force(self.force)
            .keep_removed(self.keep_removed)
            .settings_file(vfs::Path::new(Settings::FILE)?)
            .source_parts(|file| source_parts(&kinds, file))
            .ship_where(|path| is_ruled(&settings, &source, path));
        packer = self.ship.iter().fold(packer, Packer::ship);
        packer = previous.iter().fold(packer, Packer::previous);
        if let Some(base) = &base {
            packer = packer.base(base);
        }
        if let Some(version) = self.version {
            packer = packer.version(version);
        }
        if let Some(author) = &self.author {
            packer = packer.author(author);
        }
        packer = protect.iter().fold(packer, Packer::protect);
        packer = self.exclude.iter().fold(packer, Packer::exclude);
        if !bar.is_hidden() {
            packer = packer.on_progress(progress::mover(&bar));
        }
        let report = packer.write(&source, &self.output)?;
        bar.finish_and_clear();

        output::warnings(&report.warnings);
        let stored = std::fs::metadata(&self.output).map_or(0, |file| file.len());
        let object = json!({
            "files": report.files,
            "deletions": report.deletions,
            "source_bytes": report.bytes,
            "bytes": stored,
            "seconds": started.elapsed().as_secs_f64(),
        });
        let mut packed = output::count(report.files, "file");
        if report.deletions > 0 {
            packed += &format!(" and {}", output::count(report.deletions, "deletion"));
        }
        let [before, after] = [report.bytes, stored].map(output::bytes);
        let time = output::time(started.elapsed());
        output::summary(
            json,
            &object,
            format!("{packed} packed: {before} became {after} in {time}"),
        )
    }

    /// Refuses to write over a key, and warns where protection would be lost.
    fn check_keys(&self) -> Result<(), Failure> {
        let (keys, Writing { sign, encrypt, .. }) = (&self.reading.keys, &self.writing);
        // The packer knows its sources, but not a folder whose packs stand in for it.
        let folders = self.base.iter().chain([&self.source]).filter(|_| self.reading.has_profile());
        let files = sign.iter().chain(encrypt).chain(keys.files()).chain(folders);
        Output::new(&self.output, OutputFormat::STORE).inputs(files).force(true).check()?;
        if encrypt.as_ref().is_some_and(|file| SigningKey::read(file).is_ok()) {
            output::warning(
                "a game must hold the --encrypt key, and this one signs too; `sutler keygen NAME --encryption` makes one that does not",
            );
        }
        if keys.decrypt.is_some() & encrypt.is_none() {
            output::warning("the result is not encrypted; pass --encrypt if it should be");
        }
        let options = self.options()?;
        let is_signed =
            |file| Store::open(file, &options).is_ok_and(|store| store.signer().is_some());
        if sign.is_none() && self.base.iter().chain([&self.source]).any(is_signed) {
            output::warning("the result is not signed, though its source or base is; pass --sign");
        }
        Ok(())
    }

    /// For reading. The base of an encrypted patch most likely has the same key.
    fn options(&self) -> Result<OpenOptions, Failure> {
        let key = self.writing.encrypt.as_deref().filter(|_| self.reading.keys.decrypt.is_none());
        with_keys(self.reading.options()?, None, key)
    }

    fn trees(&self) -> Result<(Tree, Option<Tree>), Failure> {
        let options = self.options()?;
        let base = (!self.base.is_empty()).then(|| self.reading.without_mods(&self.base, &options));
        // No folder is signed, so beside a base it is the base that is to be trusted.
        let own =
            if base.is_some() && self.source.is_dir() { &OpenOptions::new() } else { &options };
        let source = self.reading.without_mods(std::slice::from_ref(&self.source), own)?;
        self.reading.add_mods(&source, &options)?;
        Ok((source, base.transpose()?))
    }
}

/// Whether a rule in the source's own settings ships a file. They are read only once something
/// would be left out, as packing has no other use for them.
fn is_ruled(settings: &OnceLock<Option<Settings>>, source: &Tree, file: &vfs::Path) -> bool {
    let read = || -> sutler::Result<Option<Settings>> {
        let offers = source.offers(Settings::FILE)?;
        let mut own = offers.iter().filter(|offer| offer.mount().layer() != vfs::Layer::Mod);
        let found = own.next().and_then(vfs::Offer::file);
        found.map(|file| Settings::parse(&file.read()?, &sutler::settings::schema())).transpose()
    };
    let settings = settings.get_or_init(|| {
        read().unwrap_or_else(|error| {
            output::warning(format!("no rule in {} ships anything: {error}", Settings::FILE));
            None
        })
    });
    settings.as_ref().is_some_and(|settings| settings.asks_to_ship(file))
}

/// The ranges of a file that the kind of its extension reads separately.
fn source_parts(kinds: &Assets, file: &vfs::File) -> Vec<Part> {
    let kind = kinds.kind_of(file.path(), &kinds.settings());
    let parts = kind.and_then(|kind| Cooker::new(kinds).hints(kind.name()).source_parts);
    parts.map(|parts| parts(file)).unwrap_or_default()
}
