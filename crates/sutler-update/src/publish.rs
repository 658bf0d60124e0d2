//! Adds releases to a host.
//!
//! Objects go up first and never change, and the manifest is replaced last, only if no one else has
//! replaced it meanwhile. So a player sees one whole release or another.

mod bundler;
mod collect;
mod delta;
mod history;
mod lineage;
mod patch;
mod shelf;
mod upload;

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use sutler_vfs::__update::{Pack, sign};
use sutler_vfs::{OpenOptions, Store};

pub use collect::Collected;
pub use shelf::Shelf;

use crate::channel::keyed;
use crate::host::Condition;
use crate::link::Link;
use crate::release::manifest::{Hex, Manifest, PackEntry, Signed};
use crate::release::{DEFAULT_CHANNEL, channel_key, channel_name};
use crate::{EncryptionKey, Error, ErrorKind, Release, Result, SigningKey};
use bundler::Bundler;
use history::{Archive, Listing};
use lineage::Lineage;

/// Of the first pack, whatever its file is called.
const MAIN: &str = "main";
/// Each lost race is another publisher's release, so this many can run at once.
const MOST_RACES: usize = 64;

/// Puts releases in a folder or an S3 bucket, and looks after them there.
///
/// ```no_run
/// use sutler_update::{Publisher, SigningKey};
///
/// let key = SigningKey::read("studio.key")?;
/// let published = Publisher::new("s3://games/lantern")?.channel("beta").publish(&["game.pak"], &key)?;
/// println!("release {}", published.release.number);
/// # Ok::<(), sutler_update::Error>(())
/// ```
#[must_use]
pub struct Publisher<'a> {
    link: Link,
    channel: String,
    game: Option<String>,
    label: Option<String>,
    lifetime: Option<Duration>,
    old_key: Option<SigningKey>,
    deltas: usize,
    optional: Vec<PathBuf>,
    progress: Box<dyn Fn(u64, u64) + Sync + 'a>,
}

/// What publishing did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Published {
    /// The new release.
    pub release: Release,
    /// The bytes that the host did not have.
    pub uploaded_bytes: u64,
}

/// A pack of the release that is being made.
struct Draft {
    name: String,
    optional: bool,
    listing: Listing,
    /// Spares downloading it to make deltas.
    local: Option<upload::Local>,
}

impl<'a> Publisher<'a> {
    /// For a folder, or `s3://BUCKET/PREFIX` with the usual `AWS_` variables. A web address will do
    /// for [listing](Self::releases).
    pub fn new(address: &str) -> Result<Self> {
        Ok(Self {
            link: Link::new(address)?,
            channel: DEFAULT_CHANNEL.into(),
            game: None,
            label: None,
            lifetime: None,
            old_key: None,
            deltas: 4,
            optional: Vec::new(),
            progress: Box::new(|_, _| {}),
        })
    }

    /// The channel to publish on, or to list. The default is `stable`.
    pub fn channel(self, channel: impl Into<String>) -> Self {
        Self { channel: channel.into(), ..self }
    }

    /// Names the game, which the first release decides for good. The default is random.
    pub fn game(self, game: impl Into<String>) -> Self {
        Self { game: Some(game.into().trim().into()), ..self }
    }

    /// What players see the release called, such as `1.2.0`.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// Has updaters refuse the release after so long, so that no host can hold them at it for ever.
    /// [Reissue](Self::reissue) it before then. What is installed goes on working.
    pub fn expires_in(self, lifetime: Duration) -> Self {
        Self { lifetime: Some(lifetime), ..self }
    }

    /// Retires the key that has signed the channel so far, in favour of the one that signs now.
    pub fn rotate_from(self, old_key: SigningKey) -> Self {
        Self { old_key: Some(old_key), ..self }
    }

    /// The key of encrypted packs. All that is uploaded of them is encrypted with it too.
    pub fn decrypt(mut self, key: EncryptionKey) -> Self {
        self.link.key = Some(key);
        self
    }

    /// From how many of the channel's latest releases to make deltas. The default is 4.
    pub fn deltas(self, releases: usize) -> Self {
        Self { deltas: releases, ..self }
    }

    /// Adds a pack that players install only on request.
    pub fn optional(mut self, pack: impl Into<PathBuf>) -> Self {
        self.optional.push(pack.into());
        self
    }

    /// Calls `progress` with the bytes of the packs that are done, and of them all.
    pub fn on_progress(self, progress: impl Fn(u64, u64) + Sync + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Adds a release of these packs or databases. The first is named `main`. The others are named
    /// for their files, so that beside `game.pak`, `game-forest.pak` is `forest`.
    pub fn publish(&self, packs: &[impl AsRef<Path>], key: &SigningKey) -> Result<Published> {
        let (packs, link) = self.open(packs)?;
        let mut archive = Archive::new(&link)?;
        let lineage = Lineage::read(self, key)?;
        let mut bundler = Bundler::new(&link, archive.objects.clone());
        let drafts = upload::run(packs, &lineage, &mut archive, &mut bundler, self)?;
        self.issue(&drafts, self.label.clone().unwrap_or_default(), key, &mut archive, bundler)
    }

    /// Publishes anew what a channel has, or had as an earlier release. That promotes it from
    /// another channel, withdraws a bad one in its favour, or renews its expiry.
    pub fn reissue(
        &self,
        channel: &str,
        release: Option<u64>,
        key: &SigningKey,
    ) -> Result<Published> {
        let (channel, lineage) = (channel_name(channel)?, Lineage::read(self, key)?);
        let place = self.link.host.name_of(&channel_key(&channel));
        let refusal = |kind, cause: String| Error::new(kind, cause).in_file(&place);
        let head = history::head(&channel, &self.link)?;
        let head = head
            .ok_or_else(|| refusal(ErrorKind::NotFound, "no release is published here".into()))?;
        if !lineage.believes(&head) {
            return Err(refusal(ErrorKind::Untrusted, "it is signed by another key".into()));
        }
        let number = release.unwrap_or(head.manifest.release);
        let is_due = |signed: &Result<Signed>| {
            signed.as_ref().map_or(true, |signed| signed.manifest.release == number)
        };
        let found = history::back_from(head, &self.link).find(is_due).transpose()?;
        let cause = || format!("it has no release {number}, or that has been collected");
        let old = found.ok_or_else(|| refusal(ErrorKind::NotFound, cause()))?.manifest;

        let link = keyed(&self.link, old.key_check.map(|check| check.0))
            .map_err(|error| error.in_file(&place))?;
        let (mut archive, order) = (Archive::new(&link)?, old.fetch_objects(&link)?);
        let draft = |pack: &PackEntry| {
            let listing = Listing { order: order.clone(), ..archive.listing(pack)? };
            Ok(Draft { name: pack.name.clone(), optional: pack.optional, listing, local: None })
        };
        let drafts = old.packs.iter().map(draft).collect::<Result<Vec<_>>>()?;
        let bundler = Bundler::new(&link, archive.objects.clone());
        self.issue(&drafts, self.label.clone().unwrap_or(old.label), key, &mut archive, bundler)
    }

    /// The names of the host's channels. A web server cannot say.
    pub fn channels(&self) -> Result<Vec<String>> {
        history::channels(&self.link)
    }

    /// The channel's releases that have not been collected, newest first. No key is asked about them.
    pub fn releases(&self) -> Result<Vec<Release>> {
        let head = history::head(&channel_name(&self.channel)?, &self.link)?;
        let all = head.into_iter().flat_map(|head| history::back_from(head, &self.link));
        all.map(|signed| Ok(signed?.manifest.summary())).collect()
    }

    /// Deletes the objects that no channel's latest `keep` releases use. It spares what was uploaded
    /// or was current within `grace`, which a publisher or a player may be in the middle of.
    pub fn collect(&self, keep: usize, grace: Duration) -> Result<Collected> {
        collect::run(&self.link, keep, grace)
    }

    /// Each with its name and whether it is optional, and the link for their key.
    fn open(&self, files: &[impl AsRef<Path>]) -> Result<(Vec<(String, bool, Pack)>, Link)> {
        let stem = |file: &Path| {
            file.file_stem().unwrap_or_default().to_string_lossy().trim().to_lowercase()
        };
        let first = files
            .first()
            .ok_or_else(|| Error::new(ErrorKind::BadValue, "a release needs a pack"))?;
        let (prefix, mut names) = (format!("{}-", stem(first.as_ref())), HashSet::new());
        let options =
            self.link.key.iter().cloned().fold(OpenOptions::new(), OpenOptions::encryption);
        // A shell's `game*.pak` lists the optional ones too.
        let is_optional = |file: &&Path| self.optional.iter().any(|optional| optional == file);
        let others = files.iter().skip(1).map(AsRef::as_ref).filter(|file| !is_optional(file));
        let required = [first.as_ref()].into_iter().chain(others).map(|file| (file, false));
        let mut packs: Vec<(String, bool, Pack)> = Vec::new();
        for (file, optional) in
            required.chain(self.optional.iter().map(|file| (file.as_path(), true)))
        {
            let refuse =
                |cause: String| Err(Error::new(ErrorKind::BadValue, cause).in_file(file.display()));
            if file.is_dir() {
                return refuse("this is a folder; build it or pack it first".into());
            }
            let pack = Pack::of(&Store::open(file, &options)?)
                .map_err(|error| error.in_file(file.display()))?;
            let name = stem(file);
            let name =
                if packs.is_empty() { MAIN } else { name.strip_prefix(&prefix).unwrap_or(&name) };
            if !names.insert(name.to_owned()) {
                return refuse(format!("another pack of the release is named {name:?} too"));
            }
            if packs.first().is_some_and(|(.., main)| main.key_check() != pack.key_check()) {
                return refuse("a release's packs must all be encrypted, or none".into());
            }
            packs.push((name.into(), optional, pack));
        }
        let link = keyed(&self.link, packs[0].2.key_check())?;
        Ok((packs, link))
    }

    /// Makes the patches and switches the channel, again for as long as another publisher is quicker.
    fn issue(
        &self,
        drafts: &[Draft],
        label: String,
        key: &SigningKey,
        archive: &mut Archive,
        mut bundler: Bundler,
    ) -> Result<Published> {
        bundler.start_afresh()?;
        for _ in 0..MOST_RACES {
            let lineage = Lineage::read(self, key)?;
            let recent = lineage.recent(self.deltas, &archive.link)?;
            let (mut objects, mut packs) = (Vec::new(), Vec::new());
            for draft in drafts {
                let Listing { digest, whole, .. } = draft.listing;
                objects.extend(draft.listing.objects());
                let patches = patch::all(draft, &recent, archive, &mut bundler, &mut objects)?;
                packs.push(PackEntry {
                    name: draft.name.clone(),
                    optional: draft.optional,
                    bytes: draft.listing.download_size(),
                    digest: Hex(digest),
                    signature: Hex(sign(key, &digest)),
                    table: whole,
                    patches,
                });
            }
            let mut seen = HashSet::new();
            objects.retain(|object| seen.insert(*object));
            let head = lineage.head.as_ref();
            let manifest = Manifest {
                game: lineage.game.clone(),
                channel: lineage.channel.clone(),
                release: head.map_or(1, |(head, _)| head.manifest.release.saturating_add(1)),
                label: label.clone(),
                published: now(),
                expires: self.lifetime.map(|lifetime| now().saturating_add(lifetime.as_secs())),
                previous: head
                    .map(|(head, _)| bundler.object(head.line.clone().into()))
                    .transpose()?
                    .map(|whole| whole.0),
                key_check: archive
                    .link
                    .key
                    .as_ref()
                    .map(|key| Hex(sutler_vfs::__update::key_check(key))),
                endorsements: lineage.endorsements.clone(),
                objects: bundler.object(objects.as_flattened().to_vec())?,
                packs,
            };
            let signed = manifest.sign(key)?;
            bundler.flush()?;
            history::check_all_are_there(&objects, &self.link)?;
            if self.switch(&signed, &lineage)? {
                let uploaded_bytes = bundler.uploaded + signed.line.len() as u64;
                return Ok(Published { release: signed.manifest.summary(), uploaded_bytes });
            }
        }
        let cause = "other publishers kept replacing it; publish again";
        Err(Error::new(ErrorKind::Io, cause)
            .in_file(self.link.host.name_of(&channel_key(&self.channel))))
    }

    /// Says whether the channel has the release now.
    fn switch(&self, signed: &Signed, lineage: &Lineage) -> Result<bool> {
        let (key, mut tries) = (channel_key(&lineage.channel), 0);
        let condition = Condition::Replacing(lineage.head.as_ref().map(|(_, version)| version));
        let has_won = self.link.retry(&key, || {
            tries += 1;
            self.link.host.put(&key, signed.line.as_bytes(), condition)
        })?;
        if has_won || tries == 1 {
            return Ok(has_won);
        }
        // The first try may have won, and only its answer have been lost.
        let all = history::head(&lineage.channel, &self.link)?
            .into_iter()
            .flat_map(|head| history::back_from(head, &self.link));
        let mut since = all
            .map_while(Result::ok)
            .take_while(|other| other.manifest.release >= signed.manifest.release);
        Ok(since.any(|other| other.line == signed.line))
    }
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
}

impl fmt::Debug for Publisher<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Publisher")
            .field("host", &self.link.host)
            .field("channel", &self.channel)
            .finish_non_exhaustive()
    }
}
