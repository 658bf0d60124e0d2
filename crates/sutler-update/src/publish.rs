//! Adds releases to a host.
//!
//! Objects go up first and never change, and the manifest is replaced last, only if no one else has
//! replaced it meanwhile. So a player sees one whole release or another.

mod bundler;
mod channel_state;
mod claim;
mod collect;
mod delta;
mod history;
mod hosting;
mod issue;
mod object_store;
mod packs;
mod patch;
mod probe;
mod secrets;
mod upload;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use collect::Collected;
pub use hosting::Host;
pub use object_store::ObjectStore;

use crate::client::Client;
use crate::release::manifest::{PackEntry, Signed};
use crate::release::{DEFAULT_CHANNEL, channel_key, channel_name};
use crate::{EncryptionKey, Error, ErrorKind, Progress, Release, Result, SigningKey};
use bundler::Bundler;
use channel_state::ChannelState;
use history::Listing;
use issue::NewRelease;

/// Puts releases in a folder or an S3 bucket.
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
    client: Client,
    channel: String,
    game: Option<String>,
    label: Option<String>,
    lifetime: Option<Duration>,
    old_key: Option<SigningKey>,
    deltas: usize,
    optional: Vec<PathBuf>,
    requires: BTreeSet<String>,
    waived: BTreeSet<String>,
    progress: Box<dyn Fn(Progress) + Send + Sync + 'a>,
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
struct NewPack {
    name: String,
    optional: bool,
    listing: Listing,
    /// Spares downloading it to make deltas.
    local: Option<upload::Local>,
}

impl<'a> Publisher<'a> {
    /// For a folder, or `s3://BUCKET/PREFIX` with the usual `AWS_` variables.
    pub fn new(address: &str) -> Result<Self> {
        Ok(Self {
            client: Client::new(address)?,
            channel: DEFAULT_CHANNEL.into(),
            game: None,
            label: None,
            lifetime: None,
            old_key: None,
            deltas: 4,
            optional: Vec::new(),
            requires: BTreeSet::new(),
            waived: BTreeSet::new(),
            progress: Box::new(drop),
        })
    }

    /// The channel to publish on. The default is `stable`.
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

    /// Keeps the release from the games that do not [support](crate::Channel::supports) this, as
    /// when its files need new code. The channel's later releases require it too, and what is
    /// promoted keeps its own requirements.
    pub fn requires(mut self, requirement: &str) -> Self {
        self.requires.insert(requirement.trim().to_lowercase());
        self
    }

    /// Drops a [requirement](Self::requires) that the release would otherwise have.
    pub fn waives(mut self, requirement: &str) -> Self {
        self.waived.insert(requirement.trim().to_lowercase());
        self
    }

    /// Has updaters refuse the release after so long, so that no host can hold them at it for ever.
    /// [Promote](Self::promote) it before then. What is installed goes on working. The default is
    /// what the channel's last release had, and `Duration::MAX` is never.
    pub fn expires_in(self, lifetime: Duration) -> Self {
        Self { lifetime: Some(lifetime), ..self }
    }

    /// Retires the key that has signed the channel so far, in favour of the one that signs now.
    pub fn rotate_from(self, old_key: SigningKey) -> Self {
        Self { old_key: Some(old_key), ..self }
    }

    /// The key of encrypted packs. All that is uploaded of them is encrypted with it too.
    pub fn encryption_key(mut self, key: EncryptionKey) -> Self {
        self.client.key = Some(key);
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

    /// Calls `progress` on any thread, as the packs are read.
    pub fn on_progress(self, progress: impl Fn(Progress) + Send + Sync + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Adds a release of these packs or databases. The first is named `main`. The others are named
    /// for their files, so that beside `game.pak`, `game-forest.pak` is `forest`.
    ///
    /// Nothing is uploaded if a pack holds one of Sutler's secret keys, or if the store does not
    /// check conditional writes.
    pub fn publish(&self, packs: &[impl AsRef<Path>], key: &SigningKey) -> Result<Published> {
        let files = packs.iter().map(AsRef::as_ref).collect();
        let packs = packs::open(files, &self.optional, self.client.key.as_ref())?;
        let client = self.client.clone().with_key_for(packs[0].2.key_fingerprint())?;
        let state = ChannelState::read(self, key)?;
        let dialect = probe::find_dialect(&client)?;
        let mut bundler = Bundler::new(client.with_format(state.format))?;
        let packs = upload::run(packs, &state, &mut bundler, self, key)?;
        let label = self.label.clone().unwrap_or_default();
        let release = NewRelease { packs, label, requires: None, renews: None };
        Ok(self.issue(release, key, bundler, dialect)?.expect("only a renewal gives way"))
    }

    /// Publishes anew what a channel has, or had as an earlier release. That promotes it from
    /// another channel, withdraws a bad one in its favour, or renews its expiry.
    pub fn promote(
        &self,
        channel: &str,
        release: Option<u64>,
        key: &SigningKey,
    ) -> Result<Published> {
        loop {
            if let Some(published) = self.promote_once(channel, release, key)? {
                return Ok(published);
            }
        }
    }

    /// None if what it would renew has been replaced, which renewing it would undo.
    fn promote_once(
        &self,
        channel: &str,
        release: Option<u64>,
        key: &SigningKey,
    ) -> Result<Option<Published>> {
        let (channel, state) = (channel_name(channel)?, ChannelState::read(self, key)?);
        let name = self.client.host.name_of(&channel_key(&channel));
        let not_found = |cause: String| Error::new(ErrorKind::NotFound, cause).in_file(&name);
        let Some(head) = history::head(&channel, &self.client)? else {
            let channels = history::channels(&self.client)?;
            return Err(not_found(format!("there is no such channel; the host has {channels:?}")));
        };
        state.check(&head).map_err(|error| error.in_file(&name))?;
        let number = release.unwrap_or(head.manifest.release);
        let is_due = |signed: &Result<Signed>| {
            signed.as_ref().map_or(true, |signed| signed.manifest.release == number)
        };
        let found = history::back_from(Some(head), &self.client).find(is_due).transpose()?;
        let cause = || format!("it has no release {number}, or that has been collected");
        let old = found.ok_or_else(|| not_found(cause()))?.manifest;

        let client = old.client(&self.client).map_err(|error| error.in_file(&name))?;
        let mut bundler = Bundler::new(client.with_format(state.format))?;
        let order = old.fetch_objects(&client)?;
        let new_pack = |pack: &PackEntry| {
            let listing = Listing { order: order.clone(), ..bundler.fetch_listing(pack)? };
            Ok(NewPack { name: pack.name.clone(), optional: pack.optional, listing, local: None })
        };
        let release = NewRelease {
            packs: old.packs.iter().map(new_pack).collect::<Result<_>>()?,
            label: self.label.clone().unwrap_or(old.label),
            requires: Some(old.requires),
            renews: (release.is_none() && channel == state.channel).then_some(number),
        };
        self.issue(release, key, bundler, probe::find_dialect(&client)?)
    }
}

impl fmt::Debug for Publisher<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Publisher")
            .field("host", &self.client.host)
            .field("channel", &self.channel)
            .finish_non_exhaustive()
    }
}
