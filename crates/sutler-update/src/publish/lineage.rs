//! What a new release inherits from a host: its game, format and number, and the succession of its keys.

use sutler_vfs::Endorsement;

use super::{Publisher, history};
use crate::host::{Condition, Dialect, Version};
use crate::link::Link;
use crate::release::manifest::{LONGEST, Signed, Succession, endorsements};
use crate::release::{Format, channel_key, channel_name, too_new};
use crate::{Error, ErrorKind, Result, SigningKey};

const GAME: &str = "game";
/// The number of the host's format follows, and then the game's name.
const GAME_START: &str = "sutler-game-";

pub(super) struct Lineage {
    pub(super) channel: String,
    pub(super) head: Option<(Signed, Version)>,
    /// The current releases of the other channels that are this studio's.
    pub(super) others: Vec<Signed>,
    /// Empty until it is [founded](found_game).
    pub(super) game: String,
    pub(super) format: Format,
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
        let channels = history::channels(link)?;
        let head = Signed::fetch(&channel_key(&channel), link);
        let head = if channels.contains(&channel) { head? } else { unless_missing(head)? };
        let mut others = Vec::new();
        for other in channels.iter().filter(|other| **other != channel) {
            // Another channel's trouble does not hold this one up.
            others.extend(history::head(other, link).ok().flatten());
        }

        let ours = key.public_key().to_bytes();
        let rotation = publisher
            .old_key
            .iter()
            .map(|old| Endorsement::new(old, &key.public_key()))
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
        if keys.contains(&ours)
            || own().chain(others.iter().filter(|_| head.is_none())).any(has_retired)
        {
            return refuse("this key has been retired; sign with its successor".into());
        }
        // With the two keys swapped, the new one would be retired for good.
        let has_used = |old: [u8; 32]| {
            let uses = |signed: &Signed| {
                signed.signer == old
                    || endorsements(&signed.manifest.endorsements).iter().any(|own| own.from == old)
            };
            own().chain(&others).any(uses)
        };
        if rotation.is_some_and(|own| !has_used(own.from)) {
            return refuse(
                "the key to rotate from has signed nothing here; are the two swapped?".into(),
            );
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

        let of = |signed: &Signed| (signed.manifest.game.clone(), signed.manifest.format);
        let (game, format) = match &head {
            Some((head, _)) => of(head),
            None => game_of(link)?
                .or(others.first().map(of))
                .unwrap_or_else(|| (publisher.game.clone().unwrap_or_default(), Format::default())),
        };
        if let Some(given) = publisher.game.as_ref().filter(|given| **given != game) {
            return refuse(format!("the game here is {game:?}, and not {given:?}"));
        }
        Ok(Self { channel, head, others, game, format, endorsements: successions, keys })
    }

    /// Refuses another studio's release, or another game's.
    pub(super) fn check(&self, signed: &Signed) -> Result<()> {
        let cause = match () {
            () if !self.keys.contains(&signed.signer) => "it is signed by another key",
            () if signed.manifest.game != self.game => "it is a release of another game",
            () => return Ok(()),
        };
        Err(Error::new(ErrorKind::Untrusted, cause))
    }

    /// The channel's latest releases, newest first, as far as they can be read.
    pub(super) fn recent(&self, count: usize, link: &Link) -> Vec<Signed> {
        let all = self.head.iter().flat_map(|(head, _)| history::back_from(head.clone(), link));
        all.take(count).map_while(Result::ok).collect()
    }
}

/// None if the host does not have it, which it may say with a 403 even to one who may list.
fn unless_missing<T>(outcome: Result<Option<T>>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome,
    }
}

/// Gives the host its game's name and its format, unless it has them. So publishers that start
/// together agree.
pub(super) fn found_game(name: &str, link: &Link, dialect: Dialect) -> Result<()> {
    let (number, random) = (link.format as u8, format!("{:016x}", fastrand::u64(..)));
    let line = format!("{GAME_START}{number} {}\n", if name.is_empty() { &random } else { name });
    let if_absent = Condition::Replacing(None, dialect);
    link.retry(GAME, || link.host.put(GAME, line.as_bytes(), if_absent))?;
    // This gives the reason if it is there and cannot be read, which would pass for a miss.
    link.retry(GAME, || link.open(GAME, None, true)).map(drop)
}

fn game_of(link: &Link) -> Result<Option<(String, Format)>> {
    let name = link.host.name_of(GAME);
    let foreign = || {
        let cause = "this is not Sutler's; publish to a folder of its own";
        Error::new(ErrorKind::Refused, cause).in_file(&name)
    };
    let stored = match link.retry(GAME, || link.whole(GAME, LONGEST, link.policy.timeout)) {
        Err(error) if error.kind() == ErrorKind::TooLarge => return Err(foreign()),
        outcome => unless_missing(outcome)?,
    };
    let Some(stored) = stored else { return Ok(None) };
    let text = String::from_utf8_lossy(&stored.bytes);
    let words = text.split_once(GAME_START).and_then(|(_, rest)| rest.split_once(' '));
    let (number, game) = words.ok_or_else(foreign)?;
    let format = Format::from_number(number).ok_or_else(|| too_new().in_file(&name))?;
    Ok(Some((game.trim().into(), format)))
}
