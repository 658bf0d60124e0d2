//! Where a player's releases come from, and which of them are believed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use sutler_vfs::install::Endorsement;

use crate::client::Client;
use crate::control::Control;
use crate::release::manifest::{Hex, Manifest, Signed, hex_endorsements, time};
use crate::release::{DEFAULT_CHANNEL, channel_key, channel_name};
use crate::{EncryptionKey, Error, ErrorKind, PublicKey, Result};

/// A line of releases on a host, such as `stable` or `beta`, with the keys that check them.
#[derive(Clone, Debug)]
#[must_use]
pub struct Channel {
    pub(crate) client: Client,
    name: Option<String>,
    game: Option<String>,
    pub(crate) trusted: Vec<PublicKey>,
    supported: BTreeSet<String>,
}

/// What an install or a stream's cache remembers, so that it cannot be led back or aside.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TrustState {
    game: Option<String>,
    channel: Option<String>,
    /// For each channel, the highest release that it has had, and that manifest's hash.
    seen: BTreeMap<String, (u64, Hex<32>)>,
    #[serde(with = "hex_endorsements")]
    pub(crate) endorsements: Vec<Endorsement>,
    #[serde(flatten)]
    newer: Newer,
}

/// What a host has given for a channel.
pub(crate) enum Fetched {
    Current(Box<Signed>),
    /// One of the studio's releases that is older than one seen before, as a CDN's edge may have.
    Stale(Error),
}

/// What a newer Sutler has noted, which is kept: a launcher and a game may not be of one version.
pub(crate) type Newer = serde_json::Map<String, serde_json::Value>;

impl Channel {
    /// The releases that `key` has signed, at an `https://`, `http://` or `s3://` address or in a
    /// folder. Nothing is fetched yet.
    pub fn new(address: &str, key: PublicKey) -> Result<Self> {
        Ok(Self::unchecked(address)?.trust(key))
    }

    /// The releases there, whoever signed them: for a tool to [stream](crate::Remote). Downloads are
    /// checked against accidents and not forgeries, so it cannot be installed.
    pub fn unchecked(address: &str) -> Result<Self> {
        let (client, supported) = (Client::new(address)?, BTreeSet::new());
        Ok(Self { client, name: None, game: None, trusted: Vec::new(), supported })
    }

    /// Which channel. The default is the one that was followed last, and at first `stable`.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Refuses any other game. Without this, the game is the one that was first installed.
    pub fn game(self, game: impl Into<String>) -> Self {
        Self { game: Some(game.into().trim().into()), ..self }
    }

    /// Also believes what this key, or a successor that it has named, has signed.
    pub fn trust(mut self, key: PublicKey) -> Self {
        self.trusted.push(key);
        self
    }

    /// The key of a release whose packs are encrypted.
    pub fn encryption_key(mut self, key: EncryptionKey) -> Self {
        self.client.key = Some(key);
        self
    }

    /// Says that this game has what a release may require, such as `levels-2`. One that requires
    /// anything else is [`Unsupported`](ErrorKind::Unsupported), before any of it is downloaded.
    pub fn supports(mut self, requirement: &str) -> Self {
        self.supported.insert(requirement.trim().to_lowercase());
        self
    }

    /// A name for a cache of its own, which is the same for the same address, channel and keys.
    pub fn cache_name(&self) -> String {
        let keys: BTreeSet<_> = self.trusted.iter().map(ToString::to_string).collect();
        let mut host = self.client.host.name_of("");
        if let (false, Ok(folder)) = (crate::host::is_an_address(&host), std::path::absolute(&host))
        {
            host = folder.display().to_string();
        }
        let parts = serde_json::json!([host.trim_end_matches('/'), self.name, keys]).to_string();
        hex::encode(crate::release::id(parts.as_bytes()))
    }

    /// How long the host may be silent. The default is 15 seconds, and the pauses between tries
    /// start at a 64th of it.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.client.policy.timeout =
            timeout.clamp(Duration::from_millis(1), Duration::from_secs(86_400));
        self
    }

    /// How often a request is made again while it brings nothing. The default is 5. With so many or
    /// more, one last try waits until a CDN has forgotten an error that it may have cached.
    pub fn retries(mut self, retries: u32) -> Self {
        self.client.policy.retries = retries;
        self
    }

    /// For how long the host's CDN repeats an error. The default is CloudFront's ten seconds.
    pub fn cached_error_lifetime(mut self, lifetime: Duration) -> Self {
        self.client.policy.error_lifetime = lifetime;
        self
    }

    pub(crate) fn with_control(mut self, control: Arc<Control>) -> Self {
        self.client.control = control;
        self
    }

    fn followed(&self, trust: &TrustState) -> Result<String> {
        channel_name(self.name.as_deref().or(trust.channel.as_deref()).unwrap_or(DEFAULT_CHANNEL))
    }

    /// The channel's release, if it is to be believed.
    pub(crate) fn fetch(&self, trust: &mut TrustState) -> Result<Fetched> {
        let followed = self.followed(trust)?;
        let key = channel_key(&followed);
        let name = self.client.host.name_of(&key);
        let none = |detail: &str| {
            let cause =
                format!("no release is published here{detail}; check the address and the channel");
            Error::new(ErrorKind::NotFound, cause).in_file(&name)
        };
        let signed = match Signed::fetch(&key, &self.client) {
            Ok(found) => found.ok_or_else(|| none(""))?.0,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Err(none(&format!(", or it may not be read: {}", error.message())));
            }
            Err(error) => return Err(error),
        };
        let Manifest { game, channel, release, .. } = &signed.manifest;
        // It may be from before a rotation, or have expired since.
        if let Some((highest, _)) = trust.seen.get(channel)
            && highest > release
            && (channel, Some(game)) == (&followed, trust.game.as_ref())
            && self.has_trusted(&signed.signer, trust)
        {
            return Ok(Fetched::Stale(older(*release, *highest).in_file(name)));
        }
        self.accept(&signed, trust, true).map_err(|error| error.in_file(name))?;
        Ok(Fetched::Current(Box::new(signed)))
    }

    /// Whether a key is trusted, or was until it was retired.
    fn has_trusted(&self, signer: &[u8; 32], trust: &TrustState) -> bool {
        self.trusted.iter().any(|key| key.to_bytes() == *signer)
            || trust.endorsements.iter().any(|step| [step.from, step.to].contains(signer))
    }

    /// Checks a manifest, and remembers it.
    pub(crate) fn accept(
        &self,
        signed: &Signed,
        trust: &mut TrustState,
        must_be_fresh: bool,
    ) -> Result<()> {
        let refuse = |cause: String| Err(Error::new(ErrorKind::Untrusted, cause));
        let Manifest { game, channel, release, expires, .. } = &signed.manifest;
        let mut keys = self.trusted.clone();
        Endorsement::follow(&mut keys, &trust.endorsements);
        let mut new = Endorsement::follow(&mut keys, &signed.manifest.endorsements);
        new.retain(|new| !trust.endorsements.contains(new));
        if trust.endorsements.iter().any(|old| old.from == signed.signer) {
            return refuse("it is signed by a key that the studio has retired".into());
        }
        if !keys.is_empty() && !keys.iter().any(|key| key.to_bytes() == signed.signer) {
            return refuse("it is signed by a key that is not trusted".into());
        }
        if let Some(ours) = self.game.iter().chain(&trust.game).find(|ours| *ours != game) {
            return refuse(format!("it is a release of another game: {game:?}, and not {ours:?}"));
        }
        let followed = self.followed(trust)?;
        if *channel != followed {
            return refuse(format!(
                "it is from another channel: {channel:?}, and not {followed:?}"
            ));
        }
        let seen = (*release, Hex(signed.hash()));
        match trust.seen.get(channel) {
            Some((highest, _)) if highest > release => return Err(older(*release, *highest)),
            Some(before) if before.0 == *release && *before != seen => {
                return refuse(format!(
                    "it is not the release {release} that was seen here before"
                ));
            }
            _ => {}
        }
        if let Some(end) =
            expires.map(time).filter(|end| must_be_fresh && *end <= SystemTime::now())
        {
            let end = jiff::Timestamp::try_from(end).unwrap_or_default();
            return refuse(format!(
                "it expired at {end}; if that is wrong, set this computer's clock"
            ));
        }
        if let Some(lacking) = signed.manifest.requires.difference(&self.supported).next() {
            let cause = format!("release {release} requires {lacking:?}, which needs a newer game");
            return Err(Error::unsupported(cause));
        }
        signed.manifest.client(&self.client)?;
        (trust.game, trust.channel) = (Some(game.clone()), Some(followed));
        trust.seen.insert(channel.clone(), seen);
        trust.endorsements.extend(new);
        Ok(())
    }
}

fn older(release: u64, highest: u64) -> Error {
    let cause = format!(
        "it is release {release}, which is older than {highest}, seen here before; \
        a cache on the way may be out of date"
    );
    Error::new(ErrorKind::Untrusted, cause)
}
