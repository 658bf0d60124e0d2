//! Turns uploaded packs into a channel's next release.

use std::collections::BTreeSet;
use std::time::UNIX_EPOCH;

use super::bundler::Bundler;
use super::channel_state::{ChannelState, create_game};
use super::claim::Claim;
use super::history::{self, Listing};
use super::{NewPack, Published, Publisher, patch};
use crate::host::writing::{Condition, Dialect};
use crate::release::channel_key;
use crate::release::manifest::{Hex, Manifest, PackEntry, Signed};
use crate::{ErrorKind, Result, SigningKey};

/// Each lost race is another publisher's release, so this many can run at once.
const MAX_RACES: usize = 64;
/// How often a write is made whose condition fails while the channel stays as it was.
const TRIES_WITHOUT_A_RACE: usize = 3;
/// A release that would last longer has no expiry.
const A_CENTURY: u64 = 100 * 365 * 86_400;

/// A release whose packs are uploaded.
pub(super) struct NewRelease {
    pub(super) packs: Vec<NewPack>,
    pub(super) label: String,
    /// Its own, if it has been published before. A new one has those of the channel's last.
    pub(super) requires: Option<BTreeSet<String>>,
    /// The release that it publishes anew on the same channel.
    pub(super) renews: Option<u64>,
}

impl Publisher<'_> {
    /// Makes the patches and switches the channel, again for as long as another publisher is quicker.
    /// None if it `renews` a release that has been replaced meanwhile.
    pub(super) fn issue(
        &self,
        NewRelease { packs: new_packs, label, requires, renews }: NewRelease,
        key: &SigningKey,
        mut bundler: Bundler,
        dialect: Dialect,
    ) -> Result<Option<Published>> {
        let client = bundler.client.clone();
        bundler.forget_pieces()?;
        for _ in 0..MAX_RACES {
            let mut state = ChannelState::read(self, key)?;
            if state.head.is_none() {
                create_game(&state.game, &client, dialect)?;
                state = ChannelState::read(self, key)?;
            }
            if state.format != client.format {
                let cause = "another version of Sutler has made this host meanwhile; publish again";
                return Err(client.error(ErrorKind::Io, "", cause));
            }
            let head = state.head.as_ref();
            if renews.is_some() && renews != head.map(|(head, _)| head.manifest.release) {
                return Ok(None);
            }
            let recent = state.recent(self.deltas, &client);
            let (mut objects, mut packs) = (Vec::new(), Vec::new());
            for new_pack in &new_packs {
                let Listing { digest, whole, .. } = new_pack.listing;
                objects.extend(new_pack.listing.objects());
                let patches = patch::all(new_pack, &recent, &mut bundler, &mut objects)?;
                packs.push(PackEntry {
                    name: new_pack.name.clone(),
                    optional: new_pack.optional,
                    bytes: new_pack.listing.download_size(),
                    digest: Hex(digest),
                    signature: Hex(key.sign(&digest)),
                    table: whole,
                    patches,
                });
            }
            let mut objects = history::distinct(objects);
            let last = head.map(|(head, _)| &head.manifest);
            let usual = last.and_then(|last| last.expires?.checked_sub(last.published));
            let lifetime = self.lifetime.map(|lifetime| lifetime.as_secs()).or(usual);
            let lifetime = lifetime.filter(|&lifetime| lifetime < A_CENTURY);
            let kept = requires.as_ref().or(last.map(|last| &last.requires));
            let kept = kept.into_iter().flatten().filter(|name| !self.waived.contains(*name));
            let published = UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs());
            let previous = head.map(|(head, _)| bundler.dated_object(head.line.clone().into()));
            let manifest = Manifest {
                format: state.format,
                game: state.game.clone(),
                channel: state.channel.clone(),
                release: last.map_or(1, |last| last.release.saturating_add(1)),
                label: label.clone(),
                requires: kept.chain(&self.requires).cloned().collect(),
                published,
                expires: lifetime.map(|lifetime| published + lifetime),
                previous: previous.transpose()?.map(|whole| whole.0),
                key_check: client.key.as_ref().map(|key| Hex(key.fingerprint())),
                endorsements: state.endorsements.clone(),
                objects: bundler.object(objects.as_flattened().to_vec())?,
                packs,
            };
            objects.push(manifest.objects.0.0);
            objects.extend(manifest.previous.map(|object| object.0));
            let signed = manifest.sign(key)?;
            bundler.flush()?;
            let _claim = Claim::to_publish(&self.client, &objects)?;
            history::check_all_are_there(&objects, &client)?;
            if self.switch(&signed, &state, dialect)? {
                let uploaded_bytes = bundler.uploaded + signed.line.len() as u64;
                return Ok(Some(Published { release: signed.manifest.summary(), uploaded_bytes }));
            }
        }
        let cause = "other publishers kept replacing it; publish again";
        Err(client.error(ErrorKind::Io, &channel_key(&self.channel), cause))
    }

    /// Says whether the channel has the release now. If not, another publisher has changed it.
    fn switch(&self, signed: &Signed, state: &ChannelState, dialect: Dialect) -> Result<bool> {
        let (key, old) = (channel_key(&state.channel), state.head.as_ref());
        let condition = Condition::Replacing(old.map(|(_, version)| version), dialect);
        let mut has_lost_an_answer = false;
        for _ in 0..TRIES_WITHOUT_A_RACE {
            let put = || {
                let outcome = self.client.writable()?.put(&key, signed.line.as_bytes(), condition);
                has_lost_an_answer |= outcome.is_err();
                outcome
            };
            if self.client.retry(&key, put)? {
                return Ok(true);
            }
            let head = history::head(&state.channel, &self.client)?;
            if head.as_ref().map(|head| &head.line) == old.map(|(head, _)| &head.line) {
                continue;
            }
            // Such a try may have won.
            let mut since = history::back_from(head, &self.client)
                .map_while(Result::ok)
                .take_while(|other| other.manifest.release >= signed.manifest.release);
            return Ok(has_lost_an_answer && since.any(|other| other.line == signed.line));
        }
        let cause = format!(
            "the store refuses to replace it (412), although it has not changed; {}",
            super::probe::THROUGH_A_FOLDER
        );
        Err(self.client.error(ErrorKind::Unsupported, &key, cause))
    }
}
