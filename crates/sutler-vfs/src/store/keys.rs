//! The keys that sign and encrypt, and their files.

use std::io::{Read, Write};
use std::path::Path as OsPath;
use std::str::FromStr;
use std::sync::Arc;
use std::{fmt, fs};

use chacha20poly1305::{AeadInOut, KeyInit, XChaCha20Poly1305};
use ed25519_dalek::{Signature, Signer, VerifyingKey};

use crate::disk::{Output, OutputFormat, sync_all};
use crate::{Error, InFile, Result};

/// The words that start a key file, with its format's version. The key follows in hexadecimal.
const PUBLIC: &str = "sutler-public-key-1";
const SECRET: &str = "sutler-secret-key-1";
pub(crate) const ENCRYPTION: &str = "sutler-encryption-key-1";
const MAX_KEY_FILE_LEN: u64 = 1 << 20;
/// No key is ever taken for an earlier output, as it cannot be made again.
const KEY_FILE: OutputFormat =
    OutputFormat::of_file("it exists already, and is never overwritten unasked", |_| false);
const NONCE_LEN: usize = 24;
/// What encrypting adds to a chunk: its nonce and its tag.
pub(crate) const SEAL_LEN: usize = NONCE_LEN + 16;

/// The Ed25519 key that a game checks its packs with. It can be shipped and shown.
///
/// It prints as the text of its file, and parses from that: `include_str!("game.pub").parse()`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PublicKey(VerifyingKey);

/// The Ed25519 key that a studio signs with. It must never ship.
#[derive(Clone)]
pub struct SigningKey(ed25519_dalek::SigningKey);

/// The secret that a pack's names and content are encrypted with.
///
/// A game that reads the pack holds the key, and whoever has the game can find it there. It keeps
/// out casual unpackers, and guards a pack whose key is delivered later; it does no more.
#[derive(Clone)]
pub struct EncryptionKey {
    aead: XChaCha20Poly1305,
    nonce_key: [u8; 32],
    fingerprint: [u8; 16],
    /// Kept so that a copy of it is not packed.
    pub(crate) secret: Arc<[u8]>,
}

impl PublicKey {
    /// Reads a `.pub` file.
    pub fn read(file: impl AsRef<OsPath>) -> Result<Self> {
        read_key_file(file.as_ref(), |bytes| String::from_utf8_lossy(bytes).parse())
    }

    /// The key with these bytes, unless they are no Ed25519 key.
    pub fn from_bytes(bytes: &[u8; 32]) -> Option<Self> {
        VerifyingKey::from_bytes(bytes).ok().map(Self)
    }

    /// Its Ed25519 bytes.
    pub fn to_bytes(&self) -> [u8; 32] {
        self.0.to_bytes()
    }

    /// Whether `signature` is this key's [signature](SigningKey::sign) of `digest`.
    pub fn verifies(&self, digest: &[u8; 32], signature: &[u8; 64]) -> bool {
        self.0.verify_strict(digest, &Signature::from_bytes(signature)).is_ok()
    }

    /// Whether `signature` is shown not to be `signer`'s.
    pub(crate) fn refutes(signer: &[u8; 32], digest: &[u8; 32], signature: &[u8; 64]) -> bool {
        Self::from_bytes(signer).is_none_or(|key| !key.verifies(digest, signature))
    }
}

impl FromStr for PublicKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::from_bytes(&parse_key(text, PUBLIC)?)
            .ok_or_else(|| Error::invalid("the key in it is damaged"))
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PUBLIC} {}", hex::encode(self.to_bytes()))
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl SigningKey {
    /// A new key, from the system's source of randomness.
    pub fn generate() -> Result<Self> {
        Ok(Self(random()?.into()))
    }

    /// Reads a `.key` file.
    pub fn read(file: impl AsRef<OsPath>) -> Result<Self> {
        read_key_file(file.as_ref(), |bytes| String::from_utf8_lossy(bytes).parse())
    }

    /// Writes it to one file, which only its owner can read, and its public key to another. If
    /// either exists and is not empty, it writes neither.
    pub fn write(&self, secret: impl AsRef<OsPath>, public: impl AsRef<OsPath>) -> Result<()> {
        self.write_pair(secret.as_ref(), public.as_ref(), false)
    }

    /// [Writes](Self::write) it over any files but those that hold a secret key.
    pub fn force_write(
        &self,
        secret: impl AsRef<OsPath>,
        public: impl AsRef<OsPath>,
    ) -> Result<()> {
        self.write_pair(secret.as_ref(), public.as_ref(), true)
    }

    fn write_pair(&self, secret: &OsPath, public: &OsPath, is_forced: bool) -> Result<()> {
        make_room(&[secret, public], is_forced)?;
        write_key_file(secret, &format!("{SECRET} {}", self.digits()), 0o600)?;
        write_key_file(public, &self.public_key().to_string(), 0o666)
            .inspect_err(|_| _ = fs::remove_file(secret))
    }

    /// The key that checks its signatures.
    pub fn public_key(&self) -> PublicKey {
        PublicKey(self.0.verifying_key())
    }

    /// The secret, as its file spells it.
    pub(crate) fn digits(&self) -> String {
        hex::encode(self.0.as_bytes())
    }

    /// Signs a hash. Derive that with a context of your own, as `blake3::derive_key` does, so that a
    /// signature made for one purpose cannot be taken for another's.
    pub fn sign(&self, digest: &[u8; 32]) -> [u8; 64] {
        self.0.sign(digest).to_bytes()
    }
}

/// From the text of its file, such as a build server keeps in a variable.
impl FromStr for SigningKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(Self(parse_key(text, SECRET)?.into()))
    }
}

impl_debug!(SigningKey, public_key());

impl EncryptionKey {
    /// The key for any secret bytes. They are not stretched, so they should be random and not a
    /// password. If they are text, a byte order mark, its line ends and the spaces around it play
    /// no part.
    pub fn new(secret: impl AsRef<[u8]>) -> Result<Self> {
        let text = str::from_utf8(secret.as_ref()).map(|text| tidy(text).replace("\r\n", "\n"));
        let secret = text.as_ref().map_or(secret.as_ref(), String::as_bytes);
        if secret.is_empty() {
            return Err(Error::invalid("it is empty, and so no key"));
        }
        let derive = |purpose| blake3::derive_key(purpose, secret);
        let check = derive("Sutler 1 key check");
        Ok(Self {
            aead: XChaCha20Poly1305::new(&derive("Sutler 1 encryption key").into()),
            nonce_key: derive("Sutler 1 nonce key"),
            fingerprint: std::array::from_fn(|at| check[at]),
            secret: secret.into(),
        })
    }

    /// The key for the bytes of a file.
    pub fn read(file: impl AsRef<OsPath>) -> Result<Self> {
        read_key_file(file.as_ref(), |secret| Self::new(secret))
    }

    /// Writes a file of a new, random key, unless the file exists and is not empty.
    pub fn generate_file(file: impl AsRef<OsPath>) -> Result<()> {
        Self::write_new(file.as_ref(), false)
    }

    /// [Writes a new key](Self::generate_file) over any file but one that holds a secret key.
    pub fn force_generate_file(file: impl AsRef<OsPath>) -> Result<()> {
        Self::write_new(file.as_ref(), true)
    }

    /// Tells this key from others, and reveals nothing of it.
    pub fn fingerprint(&self) -> [u8; 16] {
        self.fingerprint
    }

    /// Encrypts `bytes` in place with XChaCha20-Poly1305, which adds 40. Equal bytes give equal results.
    pub fn encrypt(&self, bytes: &mut Vec<u8>) {
        // With a keyed hash of the bytes as the nonce, the same input gives the same pack, chunks can
        // move, and a nonce is used again only for the very same bytes.
        let hash = blake3::keyed_hash(&self.nonce_key, bytes);
        let nonce: [u8; NONCE_LEN] = std::array::from_fn(|at| hash.as_bytes()[at]);
        let tag = self.aead.encrypt_inout_detached(&nonce.into(), &[], bytes.as_mut_slice().into());
        let tag = tag.expect("a chunk is far under the cipher's 256 GiB");
        bytes.reserve_exact(SEAL_LEN);
        bytes.extend(nonce.into_iter().chain(tag));
    }

    /// Undoes [`encrypt`](Self::encrypt), and says whether the bytes were genuine.
    #[must_use]
    pub fn decrypt(&self, bytes: &mut Vec<u8>) -> bool {
        let Some(len) = self.decrypt_slice(bytes).map(<[u8]>::len) else { return false };
        bytes.truncate(len);
        true
    }

    /// The same in place. It gives the plain bytes, if they were genuine.
    pub(crate) fn decrypt_slice<'a>(&self, bytes: &'a mut [u8]) -> Option<&'a [u8]> {
        let (text, seal) = bytes.split_at_mut(bytes.len().checked_sub(SEAL_LEN)?);
        let nonce: [u8; NONCE_LEN] = std::array::from_fn(|at| seal[at]);
        let tag: [u8; 16] = std::array::from_fn(|at| seal[NONCE_LEN + at]);
        self.aead
            .decrypt_inout_detached(&nonce.into(), &[], (&mut *text).into(), &tag.into())
            .ok()?;
        Some(text)
    }

    fn write_new(file: &OsPath, is_forced: bool) -> Result<()> {
        let line = format!("{ENCRYPTION} {}", hex::encode(random()?));
        make_room(&[file], is_forced)?;
        write_key_file(file, &line, 0o600)
    }
}

impl_debug!(EncryptionKey);

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
fn random() -> Result<[u8; 32]> {
    Err(Error::unsupported("keys cannot be made in a browser"))
}

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
fn random() -> Result<[u8; 32]> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(Error::io)?;
    Ok(bytes)
}

fn tidy(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}

fn parse_key(text: &str, expected: &str) -> Result<[u8; 32]> {
    let (sort, digits) = tidy(text).split_once(char::is_whitespace).unwrap_or_default();
    let mut key = [0; 32];
    Err(Error::invalid(match &*sort.to_ascii_lowercase() {
        sort if sort == expected => match hex::decode_to_slice(digits.trim(), &mut key) {
            Ok(()) => return Ok(key),
            Err(_) => "the key in it is damaged: it must be 64 hexadecimal digits",
        },
        PUBLIC => "this is a public key; signing needs the .key file",
        SECRET => "this is a signing key, which must stay secret; trust its .pub file",
        sort if sort.starts_with(&expected[..expected.len() - 1]) => {
            "this key is from a newer Sutler"
        }
        _ if text.contains('\0') => "this is not UTF-8 text, as a key file is",
        _ => "this is not a key that `sutler keygen` wrote",
    }))
}

fn read_key_file<T>(file: &OsPath, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let read = || {
        let mut bytes = Vec::new();
        fs::File::open(file)?.take(MAX_KEY_FILE_LEN + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_KEY_FILE_LEN {
            return Err(Error::too_large("a key file can hold at most 1 MiB"));
        }
        parse(&bytes)
    };
    read().in_file(file.display())
}

/// Removes the files, if the rule for outputs lets all of them be replaced. A key is always a new
/// file, so that it takes on no old one's permissions, and of two that race only one is written.
fn make_room(files: &[&OsPath], is_forced: bool) -> Result<()> {
    let existing: Vec<_> = files.iter().filter(|file| file.exists()).collect();
    for file in &existing {
        Output::new(file, KEY_FILE).force(is_forced).check()?;
    }
    for file in existing {
        fs::remove_file(file).in_file(file.display())?;
    }
    Ok(())
}

fn write_key_file(file: &OsPath, line: &str, mode: u32) -> Result<()> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    let _ = mode;
    let created = options.write(true).create_new(true).open(file);
    if created.as_ref().is_err_and(|cause| cause.kind() == std::io::ErrorKind::AlreadyExists) {
        let cause = "it exists already, and a key is never overwritten";
        return Err(Error::refused(cause).in_file(file.display()));
    }
    let mut new = created.in_file(file.display())?;
    let written = new.write_all(format!("{line}\n").as_bytes()).and_then(|()| sync_all(&new));
    written.inspect_err(|_| _ = fs::remove_file(file)).in_file(file.display())
}
