//! What a new release inherits from a host: its game, its number and the succession of its keys.

use sutler_vfs::__update::{endorse, key_bytes};

use super::{Publisher, history};
use crate::host::Version;
use crate::link::Link;
use crate::release::manifest::{Signed, Succession, endorsements};
use crate::release::{channel_key, channel_name};
use crate::{Error, ErrorKind, Result, SigningKey};

pub(super) struct Lineage {
    pub(super) channel: String,
    pub(super) head: Option<(Signed, Version)>,
    /// The current releases of the other channels that are this studio's.
    pub(super) others: Vec<Signed>,
    pub(super) game: String,
    pub(super) endorsements: Vec<Succession>,
    /// The signing key, and those that it has succeeded.
    keys: Vec<[u8; 32]>,
}

impl Lineage {
    pub(super) fn read(publisher: &Publisher<'_>, key: &SigningKey) -> Result<Self> {
        let (link, channel) = (&publisher.link, channel_name(&publisher.channel)?);
        let refuse = |cause: String| {
            Err(Error::new(ErrorKind::Untrusted, cause)
                .in_file(link.host.name_of(&channel_key(&channel))))
        };
        let head = Signed::fetch(&channel_key(&channel), link)?;
        let mut others = Vec::new();
        for other in history::channels(link)?.iter().filter(|other| **other != channel) {
            // Another channel's trouble does not hold this one up.
            others.extend(history::head(other, link).ok().flatten());
        }

        let ours = key_bytes(&key.public_key());
        let rotation = publisher
            .old_key
            .iter()
            .map(|old| endorse(old, &key.public_key()))
            .find(|own| own.from != ours);
        let own = || head.iter().map(|(head, _)| head);
        let mut successions: Vec<Succession> = Vec::new();
        // Only what the keys in hand have signed says which keys went before them.
        let is_in_hand = |signed: &&Signed| {
            signed.signer == ours || rotation.is_some_and(|own| own.from == signed.signer)
        };
        let signed = own()
            .chain(&others)
            .filter(is_in_hand)
            .flat_map(|signed| signed.manifest.endorsements.clone());
        for succession in signed.chain(rotation.map(Into::into)) {
            if !successions.contains(&succession) {
                successions.push(succession);
            }
        }
        let keys: Vec<_> = endorsements(&successions).iter().map(|own| own.from).collect();
        let has_retired = |signed: &Signed| {
            endorsements(&signed.manifest.endorsements).iter().any(|own| own.from == ours)
        };
        if keys.contains(&ours) || own().any(has_retired) {
            return refuse("this key has been retired; sign with its successor".into());
        }
        let keys: Vec<_> = keys.into_iter().chain([ours]).collect();
        if own().any(|head| !keys.contains(&head.signer)) {
            return refuse("it is signed by another key, so its players would refuse this one; rotate from that key".into());
        }
        if own().any(|head| head.manifest.channel != channel) {
            return refuse(
                "it holds another channel's release; put back the file that was there".into(),
            );
        }
        others.retain(|other| keys.contains(&other.signer));

        let known = head
            .iter()
            .map(|(head, _)| head)
            .chain(&others)
            .next()
            .map(|signed| signed.manifest.game.clone());
        let game = match (known, publisher.game.clone()) {
            (Some(known), Some(given)) if known != given => {
                return refuse(format!("the game here is {known:?}, and not {given:?}"));
            }
            (known, given) => {
                known.or(given).unwrap_or_else(|| format!("{:016x}", fastrand::u64(..)))
            }
        };
        Ok(Self { channel, head, others, game, endorsements: successions, keys })
    }

    pub(super) fn believes(&self, signed: &Signed) -> bool {
        self.keys.contains(&signed.signer) && signed.manifest.game == self.game
    }

    /// The channel's latest releases, newest first.
    pub(super) fn recent(&self, count: usize, link: &Link) -> Result<Vec<Signed>> {
        self.head
            .iter()
            .flat_map(|(head, _)| history::back_from(head.clone(), link))
            .take(count)
            .collect()
    }
}
