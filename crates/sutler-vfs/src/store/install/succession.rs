//! How trust passes from a signing key to its successor.

use crate::keys::PublicKey;

/// One key's signed word that another has taken its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Endorsement {
    pub from: [u8; 32],
    pub to: [u8; 32],
    pub signature: [u8; 64],
}

pub(in crate::store) fn message(to: &[u8; 32]) -> [u8; 32] {
    blake3::derive_key("Sutler 1 next key", to)
}

/// Replaces each trusted key by its successor, in order, and returns the endorsements that did so.
pub fn follow(trusted: &mut Vec<PublicKey>, endorsements: &[Endorsement]) -> Vec<Endorsement> {
    let take_effect = |Endorsement { from, to, signature }: &&Endorsement| {
        let is_trusted = trusted.iter().any(|key| key.bytes() == *from);
        let next = PublicKey::from_bytes(to)
            .filter(|_| is_trusted && !PublicKey::refutes(from, &message(to), signature));
        let Some(next) = next else { return false };
        trusted.retain(|key| key.bytes() != *from);
        trusted.push(next);
        true
    };
    endorsements.iter().filter(take_effect).copied().collect()
}
