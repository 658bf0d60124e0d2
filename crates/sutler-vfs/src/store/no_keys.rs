//! Stands in for the keys without the `crypto` feature, when none can exist.

pub(crate) const SEAL_LEN: usize = 40;

#[derive(Clone, Debug)]
pub(crate) enum PublicKey {}

#[derive(Debug)]
pub(crate) enum SigningKey {}

#[derive(Clone, Debug)]
pub(crate) struct EncryptionKey(std::convert::Infallible);

impl PublicKey {
    pub(crate) fn from_bytes(_: &[u8; 32]) -> Option<Self> {
        None
    }

    pub(crate) fn to_bytes(&self) -> [u8; 32] {
        match *self {}
    }

    /// No key can be trusted, so no signature is relied on.
    pub(crate) fn refutes(_: &[u8; 32], _: &[u8; 32], _: &[u8; 64]) -> bool {
        false
    }
}

impl SigningKey {
    pub(crate) fn public_key(&self) -> PublicKey {
        match *self {}
    }

    pub(crate) fn sign(&self, _: &[u8; 32]) -> [u8; 64] {
        match *self {}
    }
}

impl EncryptionKey {
    pub(crate) fn fingerprint(&self) -> [u8; 16] {
        match self.0 {}
    }

    pub(crate) fn encrypt(&self, _: &mut Vec<u8>) {
        match self.0 {}
    }

    pub(crate) fn decrypt_slice<'a>(&self, _: &'a mut [u8]) -> Option<&'a [u8]> {
        match self.0 {}
    }

    pub(crate) fn decrypt(&self, _: &mut Vec<u8>) -> bool {
        match self.0 {}
    }
}
