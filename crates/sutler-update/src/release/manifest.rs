//! The one file of a channel that changes: a line of signed JSON.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use sutler_vfs::PublicKey;
use sutler_vfs::install::Endorsement;

use super::{Format, Hash, PackInfo, Piece, Release, half, malformed, too_new};
use crate::client::Client;
use crate::host::{Fault, Try, Version};
use crate::{ErrorKind, Result};

/// The number of its format follows.
const START: &str = "sutler-release-";
/// That is 200 packs with 4 patches each.
pub(crate) const MAX_LEN: usize = 256 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    /// It is in the line's first word.
    #[serde(skip)]
    pub(crate) format: Format,
    pub(crate) game: String,
    pub(crate) channel: String,
    pub(crate) release: u64,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) label: String,
    /// What a game must support. It is how a later release turns away an updater that has shipped.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) requires: BTreeSet<String>,
    /// In seconds since 1970.
    pub(crate) published: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) expires: Option<u64>,
    /// The object that holds the channel's manifest before this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) previous: Option<Hex<32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) key_check: Option<Hex<16>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "hex_endorsements")]
    pub(crate) endorsements: Vec<Endorsement>,
    /// Lists every object that the release uses, in the order of its packs' content.
    pub(crate) objects: Whole,
    pub(crate) packs: Vec<PackEntry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PackEntry {
    pub(crate) name: String,
    pub(crate) optional: bool,
    pub(crate) bytes: u64,
    /// Of the pack's root, and the manifest's signer's signature of it.
    pub(crate) digest: Hex<32>,
    pub(crate) signature: Hex<64>,
    pub(crate) table: Whole,
    /// Each with the digest of the pack that it applies to.
    pub(crate) patches: Vec<(Hex<32>, Whole)>,
}

/// A piece that is an object by itself: its hash, its length and its size.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Whole(pub(crate) Hex<32>, pub(crate) u32, pub(crate) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(bound = "[u8; N]: hex::FromHex<Error = hex::FromHexError>")]
pub(crate) struct Hex<const N: usize>(#[serde(with = "hex")] pub(crate) [u8; N]);

/// A manifest whose signature matches. Whether its signer is trusted is another matter.
#[derive(Clone, Debug)]
pub(crate) struct Signed {
    pub(crate) manifest: Manifest,
    pub(crate) signer: [u8; 32],
    pub(crate) line: String,
}

impl Whole {
    pub(crate) fn piece(self) -> Piece {
        let Self(Hex(object), len, size) = self;
        Piece { object, offset: 0, len, size, check: half(&object) }
    }
}

/// Stores each as the old key, its successor and the old one's signature.
pub(crate) mod hex_endorsements {
    use serde::{Deserializer, Serializer};

    use super::{Deserialize, Endorsement, Hex};

    pub(crate) fn serialize<S: Serializer>(all: &[Endorsement], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(all.iter().map(|step| (Hex(step.from), Hex(step.to), Hex(step.signature))))
    }

    pub(crate) fn deserialize<'a, D: Deserializer<'a>>(
        json: D,
    ) -> Result<Vec<Endorsement>, D::Error> {
        let of = |(Hex(from), Hex(to), Hex(signature))| Endorsement { from, to, signature };
        Ok(Vec::deserialize(json)?.into_iter().map(of).collect())
    }
}

/// Past the year 9999, a time cannot be shown.
pub(crate) fn time(seconds: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(seconds.min(253_400_000_000))
}

impl Manifest {
    /// The client that reads this release's pieces.
    pub(crate) fn client(&self, client: &Client) -> Result<Client> {
        client.with_format(self.format).with_key_for(self.key_check.map(|Hex(check)| check))
    }

    pub(crate) fn summary(&self) -> Release {
        let pack = |pack: &PackEntry| PackInfo {
            name: pack.name.clone(),
            is_optional: pack.optional,
            download_size: pack.bytes,
        };
        Release {
            game: self.game.clone(),
            channel: self.channel.clone(),
            number: self.release,
            label: self.label.clone(),
            requires: self.requires.iter().cloned().collect(),
            published: time(self.published),
            expires: self.expires.map(time),
            packs: self.packs.iter().map(pack).collect(),
        }
    }

    /// In the order of its packs' content.
    pub(crate) fn fetch_objects(&self, client: &Client) -> Result<Vec<Hash>> {
        let stored = crate::span::fetch(&[self.objects.piece()], &client.with_format(self.format))?;
        Ok(stored[0].as_chunks().0.to_vec())
    }

    #[cfg(feature = "publish")]
    pub(crate) fn sign(self, key: &crate::SigningKey) -> Result<Signed> {
        let json = serde_json::to_string(&self).expect("its keys are text");
        let (signer, number) = (key.public_key().to_bytes(), self.format as u8);
        let signature = hex::encode(key.sign(&self.format.message(&json)));
        let line = format!("{START}{number} {} {signature} {json}\n", hex::encode(signer));
        if line.len() > MAX_LEN {
            let cause = "a manifest can hold at most 256 KiB; publish fewer packs or deltas";
            return Err(crate::Error::new(ErrorKind::TooLarge, cause));
        }
        Ok(Signed { manifest: self, signer, line })
    }
}

impl Signed {
    /// With the reply as it came.
    pub(crate) fn fetch(key: &str, client: &Client) -> Result<Option<(Self, Version)>> {
        client.retry(key, || {
            let found = client.whole(key, MAX_LEN, 2 * client.policy.timeout)?;
            found.map(|version| Ok((Self::parse(&version.bytes)?, version))).transpose()
        })
    }

    /// It survives the byte order mark and the line end that git or FTP may give a text file.
    pub(crate) fn parse(bytes: &[u8]) -> Try<Self> {
        let text = String::from_utf8_lossy(bytes);
        let line = text.trim_start_matches('\u{feff}').trim();
        let mut words = line.splitn(4, ' ');
        let Some(number) = words.next().and_then(|word| word.strip_prefix(START)) else {
            let what = if line.starts_with('<') { "a web page" } else { "something else" };
            let cause = format!("the host answered with {what}, and not with a release");
            return Err(Fault::network(cause));
        };
        let format = Format::from_number(number).ok_or_else(too_new)?;
        let mut signed = || {
            let signer = hex::FromHex::from_hex(words.next()?).ok()?;
            let (signature, json) = (hex::FromHex::from_hex(words.next()?).ok()?, words.next()?);
            PublicKey::from_bytes(&signer)?
                .verifies(&format.message(json), &signature)
                .then_some((signer, json))
        };
        let (signer, json) = signed().ok_or_else(|| {
            let cause = "it was tampered with or cut short: its signature does not match";
            Fault::transient(ErrorKind::Untrusted, cause)
        })?;
        let manifest = serde_json::from_str(json).ok().filter(|manifest: &Manifest| {
            manifest.packs.first().is_some_and(|main| !main.optional)
        });
        let manifest = Manifest { format, ..manifest.ok_or_else(malformed)? };
        Ok(Self { manifest, signer, line: format!("{line}\n") })
    }

    pub(crate) fn hash(&self) -> Hash {
        blake3::hash(self.line.as_bytes()).into()
    }
}
