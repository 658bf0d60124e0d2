//! How trust passes from a signing key to its successor.

use crate::store::keys::PublicKey;

/// One key's signed statement that another has replaced it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "install"), allow(unreachable_pub))]
pub struct Endorsement {
    /// The old public key.
    pub from: [u8; 32],
    /// Its successor.
    pub to: [u8; 32],
    /// The old key's signature.
    pub signature: [u8; 64],
}

#[cfg_attr(not(feature = "install"), allow(unreachable_pub, private_interfaces))]
impl Endorsement {
    /// Retires `old` in favour of `new`.
    #[cfg(feature = "install")]
    pub fn new(old: &crate::SigningKey, new: &PublicKey) -> Self {
        let (from, to) = (old.public_key().to_bytes(), new.to_bytes());
        Self { from, to, signature: old.sign(&message(&to)) }
    }

    /// Replaces each trusted key by its successor, in order, and returns the endorsements that did so.
    pub fn follow(trusted: &mut Vec<PublicKey>, endorsements: &[Self]) -> Vec<Self> {
        let mut followed = Vec::new();
        for endorsement @ Self { from, to, signature } in endorsements {
            if trusted.iter().any(|key| key.to_bytes() == *from)
                && !PublicKey::refutes(from, &message(to), signature)
                && let Some(next) = PublicKey::from_bytes(to)
            {
                trusted.retain(|key| key.to_bytes() != *from);
                trusted.push(next);
                followed.push(*endorsement);
            }
        }
        followed
    }
}

fn message(to: &[u8; 32]) -> [u8; 32] {
    blake3::derive_key("Sutler 1 next key", to)
}
