//! One committed state of a store, and the checked reading of its index.
//!
//! Nothing here changes once committed, so readers take no lock and writers never disturb them.

use std::borrow::Cow;
use std::ops::{ControlFlow, RangeInclusive};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::format::{Header, Location, Root, checksum};
use super::node::{Node, TOP};
use super::record::{Key, Record};
use super::storage::{Area, Storage};
use crate::disk::tracked::{BackingFile, State};
use crate::store::keys::{Cipher, PublicKey};
use crate::{Error, ErrorKind, OpenOptions, Result};

/// The most bytes in one node or root record.
pub(super) const MAX_NODE_LEN: usize = 16 << 20;
/// The table of the largest file is the longest.
const MAX_CHUNK_LEN: u32 = 256 << 20;
/// Leaves are kept until the nodes in memory weigh this much, which is about 100,000 files. Past
/// that, a lookup reads its leaf each time.
const KEPT_BYTES: usize = 16 << 20;

/// Reads and checks chunks.
pub(super) struct Source {
    pub(super) backing: BackingFile,
    pub(super) storage: Arc<dyn Storage>,
    pub(super) cipher: Option<Cipher>,
    /// Whether hashes are checked as well as checksums.
    pub(super) is_strict: bool,
}

pub(super) struct Snapshot {
    pub(super) source: Source,
    pub(super) options: OpenOptions,
    pub(super) header: Header,
    pub(super) root: Root,
    pub(super) top: Arc<Node>,
    /// Where lookups start: a small index begins with a chain of only children.
    start: OnceLock<Arc<Node>>,
    kept: AtomicUsize,
}

impl Source {
    /// Fills `into` with a chunk as it is stored.
    pub(super) fn stored(&self, area: Area, location: &Location, into: &mut [u8]) -> Result<()> {
        self.storage.read(area, location.address, into)?;
        if checksum(into) != location.checksum {
            return Err(self.backing.damaged(match area {
                Area::Index(_) => "a part of the index fails its checksum",
                _ => "it fails its checksum",
            }));
        }
        Ok(())
    }

    /// A false length costs nothing, as new zeroed memory is not touched until it is read into.
    pub(super) fn stored_chunk(&self, area: Area, location: &Location) -> Result<Vec<u8>> {
        if location.len > MAX_CHUNK_LEN {
            return Err(self.malformed());
        }
        let mut bytes = vec![0; location.len as usize];
        self.stored(area, location, &mut bytes).map(|()| bytes)
    }

    /// Reads a chunk into `bytes`, and decrypts it.
    pub(super) fn plain(&self, area: Area, location: &Location, bytes: &mut Vec<u8>) -> Result<()> {
        if location.len as usize <= bytes.capacity() {
            bytes.resize(location.len as usize, 0);
            self.stored(area, location, bytes)?;
        } else {
            *bytes = self.stored_chunk(area, location)?;
        }
        match &self.cipher {
            Some(cipher) if !cipher.open(bytes) => Err(self.tampered()),
            _ => Ok(()),
        }
    }

    pub(super) fn tampered(&self) -> Error {
        let cause = format!("tampered with in {}: it is not what was stored", self.backing.name);
        Error::new(ErrorKind::Untrusted, cause)
    }

    pub(super) fn malformed(&self) -> Error {
        self.backing.damaged("a part of the index is malformed")
    }

    pub(super) fn index_copy(&self, location: &Location, copy: u8) -> Result<Vec<u8>> {
        if location.len as usize > MAX_NODE_LEN {
            return Err(self.malformed());
        }
        let mut bytes = Vec::new();
        self.plain(Area::Index(copy), location, &mut bytes).map(|()| bytes)
    }

    fn index_chunk(&self, location: &Location) -> Result<Vec<u8>> {
        self.index_copy(location, 0)
            .or_else(|error| self.index_copy(location, 1).map_err(|_| error))
    }

    fn node(&self, location: &Location, level: usize, hash: &[u8]) -> Result<Node> {
        let node =
            Node::parse(self.index_chunk(location)?, level).ok_or_else(|| self.malformed())?;
        if self.is_strict && node.hash() != *hash {
            return Err(self.tampered());
        }
        Ok(node)
    }
}

impl Snapshot {
    /// The state that the file has now. With `strictly`, or with a trusted key, its signature and
    /// every hash under that are checked as they are met.
    pub(super) fn load(
        backing: &BackingFile,
        storage: Arc<dyn Storage>,
        options: &OpenOptions,
        strictly: bool,
    ) -> Result<Self> {
        let mut header = Header::choose(&storage.headers()?, backing)?;
        loop {
            let source = Source {
                backing: backing.clone(),
                storage: storage.clone(),
                cipher: cipher_for(&header, options)?,
                is_strict: strictly || !options.trusted.is_empty(),
            };
            let loaded = Self::of_header(source, header.clone(), options);
            // A database drops a state's index when another writer commits.
            match loaded.is_err().then(|| Header::choose(&storage.headers()?, backing)) {
                Some(Ok(newer)) if newer != header => header = newer,
                _ => return loaded,
            }
        }
    }

    fn of_header(source: Source, header: Header, options: &OpenOptions) -> Result<Self> {
        let root = Root::parse(&source.index_chunk(&header.root)?);
        let root = root.map_err(|_| source.malformed())?;
        check_signature(&root, &options.trusted, &source)?;
        let top = Arc::new(source.node(&root.index, TOP, &root.index_hash)?);
        Ok(Self {
            source,
            options: options.clone(),
            header,
            root,
            top,
            start: OnceLock::new(),
            kept: 0.into(),
        })
    }

    /// The file's present state, checked strictly and with nothing remembered from this one.
    pub(super) fn reload_strictly(&self) -> Result<Self> {
        Self::load(&self.source.backing, self.source.storage.reopen(), &self.options, true)
    }

    pub(super) fn child<'a>(&self, node: &'a Node, at: usize) -> Result<Cow<'a, Arc<Node>>> {
        if let Some(child) = node.children[at].get() {
            return Ok(Cow::Borrowed(child));
        }
        let location = node.location(at).ok_or_else(|| self.source.malformed())?;
        let child = Arc::new(self.source.node(&location, node.level - 1, node.body(at))?);
        // Each node has its own range of keys, so none can be reached by two ways.
        let is_in_range = child.len() > 0
            && child.key(child.len() - 1) == node.key(at)
            && at.checked_sub(1).is_none_or(|before| node.key(before) < child.key(0));
        if !is_in_range {
            return Err(self.source.malformed());
        }
        if child.level == 0 && self.kept.load(Ordering::Relaxed) >= KEPT_BYTES {
            return Ok(Cow::Owned(child));
        }
        self.kept.fetch_add(child.weight(), Ordering::Relaxed);
        Ok(Cow::Borrowed(node.children[at].get_or_init(|| child)))
    }

    pub(super) fn get(&self, key: Key) -> Result<Option<Record>> {
        if let Some(start) = self.start.get() {
            return self.get_under(start, key);
        }
        let mut start = self.top.clone();
        while start.len() == 1 && start.level > 0 {
            start = self.child(&start, 0)?.into_owned();
        }
        self.get_under(self.start.get_or_init(|| start), key)
    }

    fn get_under(&self, node: &Node, key: Key) -> Result<Option<Record>> {
        match node.seek(key) {
            at if at == node.len() => Ok(None),
            at if node.level > 0 => self.get_under(self.child(node, at)?.as_ref(), key),
            at => (node.key(at) == key).then(|| self.record(node, at)).transpose(),
        }
    }

    fn record(&self, leaf: &Node, at: usize) -> Result<Record> {
        let record =
            leaf.location(at).and_then(|location| Record::parse(location, leaf.body(at)).ok());
        record.ok_or_else(|| self.source.malformed())
    }

    /// Visits the records in a range of keys, with an error for each part that cannot be read.
    pub(super) fn scan(
        &self,
        keys: RangeInclusive<Key>,
        mut visit: impl FnMut(Result<Record>) -> ControlFlow<()>,
    ) {
        _ = self.scan_under(&self.top, &keys, None, &mut visit);
    }

    /// `after` is the key before the node's range.
    fn scan_under(
        &self,
        node: &Node,
        keys: &RangeInclusive<Key>,
        mut after: Option<Key>,
        visit: &mut dyn FnMut(Result<Record>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        if node.len() > 0 && after >= Some(node.key(0)) {
            return visit(Err(self.source.malformed()));
        }
        for at in node.seek(*keys.start())..node.len() {
            let key = node.key(at);
            if node.level > 0 {
                match self.child(node, at) {
                    Ok(child) => self.scan_under(&child, keys, after, visit)?,
                    Err(error) => visit(Err(error))?,
                }
            } else if key <= *keys.end() {
                // A record under another's key could be listed, and never found.
                let record = self.record(node, at).ok().filter(|record| record.key() == key);
                visit(record.ok_or_else(|| self.source.malformed()))?;
            }
            if key >= *keys.end() {
                break;
            }
            after = Some(key);
        }
        ControlFlow::Continue(())
    }

    /// The records in a range of keys, and the errors among them.
    pub(super) fn records(&self, keys: RangeInclusive<Key>) -> Vec<Result<Record>> {
        let mut records = Vec::new();
        self.scan(keys, |record| {
            records.push(record);
            ControlFlow::Continue(())
        });
        records
    }
}

impl State for Snapshot {
    fn reload(&self) -> Result<Option<Self>> {
        let newer =
            Self::load(&self.source.backing, self.source.storage.reopen(), &self.options, false)?;
        if newer.header != self.header {
            return Ok(Some(newer));
        }
        // The file may be a sound copy that has replaced a damaged one.
        self.source.storage.close();
        Ok(None)
    }
}

fn cipher_for(header: &Header, options: &OpenOptions) -> Result<Option<Cipher>> {
    let Some(check) = header.key_check else { return Ok(None) };
    let refusal = |cause| Err(Error::new(ErrorKind::Encrypted, cause));
    match &options.cipher {
        Some(cipher) if cipher.check() == check => Ok(Some(cipher.clone())),
        Some(_) => refusal("it is encrypted with another key"),
        None => refusal("it is encrypted, and no key to decrypt it was given"),
    }
}

fn check_signature(root: &Root, trusted: &[PublicKey], source: &Source) -> Result<()> {
    let refusal = |cause| Err(Error::new(ErrorKind::Untrusted, cause));
    let Some((signer, signature)) = &root.signature else {
        return if trusted.is_empty() { Ok(()) } else { refusal("it is not signed") };
    };
    if !trusted.is_empty() && !trusted.iter().any(|key| key.to_bytes() == *signer) {
        return refusal("it is signed by a key that is not trusted");
    }
    if source.is_strict && PublicKey::refutes(signer, &root.digest(), signature) {
        return refusal("it was tampered with: its signature does not match");
    }
    Ok(())
}
