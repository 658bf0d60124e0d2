//! Signs and encrypts a release with the keys of packs.

use super::super::install::succession::{Endorsement, message};
use crate::{EncryptionKey, PublicKey, SigningKey};

pub fn key_bytes(key: &PublicKey) -> [u8; 32] {
    key.bytes()
}

pub fn sign(key: &SigningKey, message: &[u8; 32]) -> [u8; 64] {
    key.sign(message).1
}

pub fn is_signed(signer: &[u8; 32], message: &[u8; 32], signature: &[u8; 64]) -> bool {
    !PublicKey::refutes(signer, message, signature)
}

pub fn endorse(old: &SigningKey, new: &PublicKey) -> Endorsement {
    let (from, signature) = old.sign(&message(&new.bytes()));
    Endorsement { from, to: new.bytes(), signature }
}

pub fn key_check(key: &EncryptionKey) -> [u8; 16] {
    key.0.check()
}

pub fn seal(key: &EncryptionKey, bytes: &mut Vec<u8>) {
    key.0.seal(bytes);
}

/// Says whether the bytes were genuine.
pub fn unseal(key: &EncryptionKey, bytes: &mut Vec<u8>) -> bool {
    key.0.open(bytes)
}
