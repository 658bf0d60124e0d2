//! The two ways to write a store: anew, or by adding to it. Both hold its lock throughout.

use std::fs;

use super::codec::Compression;
use super::encoding::Encoder;
use super::following::Previous;
use super::format::{Header, Root};
use super::pack_sink::PackSink;
use super::plan::Plan;
use super::snapshot::Snapshot;
use super::storage::Sink;
use super::writer::Writer;
use crate::disk::format::Format;
use crate::disk::tracked::BackingFile;
use crate::packing::filter::ShipFilter;
use crate::{Action, Error, ErrorKind, InFile, OpenOptions, Result, Transaction};

/// A store to be.
pub(crate) struct Creation<'a> {
    pub(crate) backing: &'a BackingFile,
    pub(crate) options: &'a OpenOptions,
    pub(crate) compression: Compression,
    pub(crate) may_replace: bool,
    pub(crate) previous: Option<Previous<'a>>,
    /// Told the bytes of each block.
    pub(crate) progress: &'a dyn Fn(u64),
}

impl Creation<'_> {
    pub(crate) fn write(&self, transaction: &Transaction) -> Result<()> {
        let Self { backing, options, .. } = *self;
        check_signer(options, None)?;
        if let Some(previous) = self.previous {
            previous.check(backing, options)?;
        }
        let plan = Plan::new(None, &backing.name, transaction)?;
        let lock = backing.lock()?;
        if lock.target.is_dir() {
            return Err(Error::refused("this is a folder"));
        }
        let is_replaceable =
            |old: fs::Metadata| old.is_file() && (self.may_replace || old.len() == 0);
        if !fs::metadata(&lock.target).map_or(true, is_replaceable) {
            return Err(Error::refused("it exists already"));
        }
        let (sink, compression): (Box<dyn Sink>, _) = match Format::by_extension(&backing.path) {
            Some(Format::Zip) => {
                return Err(Error::unsupported("zips are read-only; write a .pak or a .db"));
            }
            Some(Format::Database) if options.cipher.is_some() => {
                let cause = "a database is for querying, and cannot be encrypted; write a .pak";
                return Err(Error::unsupported(cause));
            }
            #[cfg(feature = "database")]
            Some(Format::Database) => (super::sqlite::create(backing, &lock)?, Compression::None),
            #[cfg(not(feature = "database"))]
            Some(Format::Database) => return Err(Format::Database.not_built()),
            _ => (Box::new(PackSink::create(backing, &lock)?), self.compression),
        };
        write(sink, None, plan, options, compression, self.progress)?;
        if let Some(previous) = self.previous {
            previous.rearrange(&BackingFile { path: lock.draft(), ..backing.clone() }, options)?;
        }
        #[cfg(feature = "database")]
        if Format::by_extension(&backing.path) == Some(Format::Database) {
            super::sqlite::clear_journal(backing, &lock)?;
        }
        lock.replace().map_err(|cause| backing.failed("replace", &cause))
    }
}

/// Returns the headers before and after.
pub(super) fn edit(known: &Snapshot, transaction: &Transaction) -> Result<[Header; 2]> {
    let lock = known.chunks.backing.lock()?;
    // Strict, so that a new signature never vouches for what was tampered with.
    let base = known.reload_strictly()?;
    check_signer(&base.options, Some(&base.root))?;
    check_is_not_signed_in_passing(&base, transaction)?;
    let plan = Plan::new(Some(&base), &base.chunks.backing.name, transaction)?;
    check_for_keys(&base.options, transaction)?;
    let sink = base.chunks.storage.append(&lock, &base.header)?;
    let header = write(sink, Some(&base), plan, &base.options, base.root.compression, &|_| {})?;
    Ok([base.header, header])
}

pub(super) fn compact(known: &Snapshot) -> Result<()> {
    let lock = known.chunks.backing.lock()?;
    let base = known.reload_strictly()?;
    base.chunks.storage.compact(&lock, &base)
}

fn write(
    sink: Box<dyn Sink>,
    base: Option<&Snapshot>,
    mut plan: Plan<'_>,
    options: &OpenOptions,
    compression: Compression,
    progress: &dyn Fn(u64),
) -> Result<Header> {
    let cipher = base.map_or(&options.cipher, |base| &base.chunks.cipher).as_ref();
    let encoder = Encoder { codec: compression, cipher, threads: options.thread_count() };
    let mut writer = Writer::new(sink, base, cipher, &plan)?;
    writer.encode(&mut plan, encoder, progress)?;
    writer.finish(&plan, |root| {
        root.compression = compression;
        root.signature = options
            .signer
            .as_ref()
            .map(|key| (key.public_key().to_bytes(), key.sign(&root.digest())));
        Ok(())
    })
}

/// Whoever tampers with a library can take its signature off, and the next edit must not put a new
/// one on. Only a transaction that does nothing else signs what is there.
fn check_is_not_signed_in_passing(base: &Snapshot, transaction: &Transaction) -> Result<()> {
    let has_changes = !transaction.steps.is_empty() || !transaction.configuration.is_empty();
    let has_entries = base.root.counts.files > 0 || base.root.counts.deletions > 0;
    if base.options.signer.is_some() && base.root.signature.is_none() && has_changes && has_entries
    {
        let cause = "it is not signed, and signing this edit would vouch for all that is in it; \
            if nobody can have changed it, sign it as it is first";
        return Err(Error::new(ErrorKind::Untrusted, cause));
    }
    Ok(())
}

/// Refuses an edit that would store one of Sutler's secret keys.
fn check_for_keys(options: &OpenOptions, transaction: &Transaction) -> Result<()> {
    let filter = ShipFilter::new().with_keys(options);
    let refusal = || Error::refused("it holds a secret key, which must never ship");
    for step in transaction.steps()? {
        let holds_a_key = match &step.action {
            Action::Put(content) => filter.stores_own_secret(content),
            Action::SetField(_, value) => Ok(filter.holds_own_secret(value.as_bytes())?),
            _ => Ok(false),
        };
        if holds_a_key.in_file(&step.path)? {
            return Err(refusal().in_file(&step.path));
        }
    }
    for (key, value) in &transaction.configuration {
        if filter.holds_own_secret(value.as_bytes())? {
            return Err(refusal().in_file(key));
        }
    }
    Ok(())
}

/// Refuses a write that would drop or change a signature, or that its own options would not open.
fn check_signer(options: &OpenOptions, base: Option<&Root>) -> Result<()> {
    let ours = options.signer.as_ref().map(|key| key.public_key().to_bytes());
    let is_trusted = options.trusted.iter().any(|key| Some(key.to_bytes()) == ours);
    let cause = match (base.and_then(|root| root.signature), ours) {
        (Some(_), None) => "it is signed, so editing it needs the key that signed it",
        (Some((theirs, _)), Some(ours)) if theirs != ours => "it is signed by another key",
        _ if !options.trusted.is_empty() && !is_trusted => {
            "it would not be signed by a trusted key"
        }
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::Untrusted, cause))
}
