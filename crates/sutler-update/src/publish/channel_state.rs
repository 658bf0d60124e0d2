//! What a new release inherits from a host: its game, format and number, and the history of its keys.

use sutler_vfs::install::Endorsement;

use super::Publisher;
use super::history::{self, unless_missing};
use crate::client::Client;
use crate::host::Version;
use crate::host::writing::{Condition, Dialect};
use crate::release::manifest::{MAX_LEN, Signed};
use crate::release::{Format, channel_key, channel_name, too_new};
use crate::{Error, ErrorKind, Result, SigningKey};

const GAME: &str = "game";
/// The number of the host's format follows, and then the game's name.
const GAME_START: &str = "sutler-game-";

pub(super) struct ChannelState {
    pub(super) channel: String,
    pub(super) head: Option<(Signed, Version)>,
    /// The current releases of the other channels that are this studio's.
    pub(super) others: Vec<Signed>,
    /// Empty until it is [created](create_game).
    pub(super) game: String,
    pub(super) format: Format,
    pub(super) endorsements: Vec<Endorsement>,
    /// The signing key, and those that it has succeeded.
    keys: Vec<[u8; 32]>,
}

impl ChannelState {
    pub(super) fn read(publisher: &Publisher<'_>, key: &SigningKey) -> Result<Self> {
        let (client, channel) = (&publisher.client, channel_name(&publisher.channel)?);
        let refusal =
            |cause: &str| client.error(ErrorKind::Untrusted, &channel_key(&channel), cause);
        let channels = history::channels(client)?;
        let head = Signed::fetch(&channel_key(&channel), client);
        let head = if channels.contains(&channel) { head? } else { unless_missing(head)? };
        let mut others = Vec::new();
        for other in channels.iter().filter(|other| **other != channel) {
            // Another channel's trouble does not hold this one up.
            others.extend(history::head(other, client).ok().flatten());
        }

        let own = head.as_ref().map(|(head, _)| head);
        let old_key = publisher.old_key.as_ref();
        let (endorsements, keys) = key_history(own, &others, key, old_key).map_err(refusal)?;
        if own.is_some_and(|head| head.manifest.channel != channel) {
            let cause = "it holds another channel's release; put back the file that was there";
            return Err(refusal(cause));
        }
        others.retain(|other| keys.contains(&other.signer));

        let of = |signed: &Signed| (signed.manifest.game.clone(), signed.manifest.format);
        let (game, format) = match &head {
            Some((head, _)) => of(head),
            None => game_of(client)?
                .or(others.first().map(of))
                .unwrap_or_else(|| (publisher.game.clone().unwrap_or_default(), Format::default())),
        };
        if let Some(given) = publisher.game.as_ref().filter(|given| **given != game) {
            return Err(refusal(&format!("the game here is {game:?}, and not {given:?}")));
        }
        Ok(Self { channel, head, others, game, format, endorsements, keys })
    }

    /// Refuses another studio's release, or another game's.
    pub(super) fn check(&self, signed: &Signed) -> Result<()> {
        let cause = if !self.keys.contains(&signed.signer) {
            "it is signed by another key"
        } else if signed.manifest.game != self.game {
            "it is a release of another game"
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Untrusted, cause))
    }

    /// The channel's latest releases, newest first, as far as they can be read.
    pub(super) fn recent(&self, count: usize, client: &Client) -> Vec<Signed> {
        let head = self.head.as_ref().map(|(head, _)| head.clone());
        history::back_from(head, client).take(count).map_while(Result::ok).collect()
    }
}

/// The endorsements that lead to `key`, and the keys on that way. `head` is the channel's release,
/// and `others` are those of the other channels.
fn key_history(
    head: Option<&Signed>,
    others: &[Signed],
    key: &SigningKey,
    old_key: Option<&SigningKey>,
) -> Result<(Vec<Endorsement>, Vec<[u8; 32]>), &'static str> {
    let (all, ours) = (|| head.into_iter().chain(others), key.public_key().to_bytes());
    let rotation =
        old_key.map(|old| Endorsement::new(old, &key.public_key())).filter(|own| own.from != ours);
    // Only what the keys in hand have signed says which keys went before them.
    let is_in_hand = |signed: &&Signed| {
        signed.signer == ours || rotation.is_some_and(|own| own.from == signed.signer)
    };
    let signed = all().filter(is_in_hand).flat_map(|signed| signed.manifest.endorsements.clone());
    let mut chain: Vec<Endorsement> = Vec::new();
    for endorsement in signed.chain(rotation) {
        if !chain.contains(&endorsement) {
            chain.push(endorsement);
        }
    }
    let mut keys: Vec<_> = chain.iter().map(|own| own.from).collect();
    let retires =
        |signed: &Signed, key| signed.manifest.endorsements.iter().any(|own| own.from == key);
    let is_retired = match head {
        Some(head) => retires(head, ours),
        None => others.iter().any(|other| retires(other, ours)),
    };
    if is_retired || keys.contains(&ours) {
        return Err("this key has been retired; sign with its successor");
    }
    // With the two keys swapped, the new one would be retired for good.
    let has_used = |old| all().any(|signed| signed.signer == old || retires(signed, old));
    if rotation.is_some_and(|own| !has_used(own.from)) {
        return Err("the key to rotate from has signed nothing here; are the two swapped?");
    }
    keys.push(ours);
    if head.is_some_and(|head| !keys.contains(&head.signer)) {
        return Err(
            "it is signed by another key, so its players would refuse this one; rotate from that key",
        );
    }
    Ok((chain, keys))
}

/// Gives the host its game's name and its format, unless it has them. So publishers that start
/// together agree.
pub(super) fn create_game(name: &str, client: &Client, dialect: Dialect) -> Result<()> {
    let (number, random) = (client.format as u8, format!("{:016x}", fastrand::u64(..)));
    let line = format!("{GAME_START}{number} {}\n", if name.is_empty() { &random } else { name });
    client.put(GAME, line.as_bytes(), Condition::Replacing(None, dialect))?;
    // This gives the reason if it is there and cannot be read, which would pass for a miss.
    client.retry(GAME, || client.open(GAME, None, true)).map(drop)
}

fn game_of(client: &Client) -> Result<Option<(String, Format)>> {
    let cause = "this is not Sutler's; publish to a folder of its own";
    let foreign = || client.error(ErrorKind::Refused, GAME, cause);
    let stored = match client.get(GAME, MAX_LEN, client.policy.timeout) {
        Err(error) if error.kind() == ErrorKind::TooLarge => return Err(foreign()),
        outcome => unless_missing(outcome)?,
    };
    let Some(stored) = stored else { return Ok(None) };
    let text = String::from_utf8_lossy(&stored.bytes);
    let words = text.split_once(GAME_START).and_then(|(_, rest)| rest.split_once(' '));
    let (number, game) = words.ok_or_else(foreign)?;
    let too_new = || too_new().in_file(client.host.name_of(GAME));
    let format = Format::from_number(number).ok_or_else(too_new)?;
    Ok(Some((game.trim().into(), format)))
}
