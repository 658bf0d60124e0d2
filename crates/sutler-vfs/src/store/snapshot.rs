//! One committed state of a store, and the checked reading of its index.
//!
//! Nothing here changes once committed, so readers take no lock and writers never disturb them.

use std::borrow::Cow;
use std::ops::{ControlFlow, RangeInclusive};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::chunks::ChunkReader;
use super::format::{Header, Location, Root};
use super::node::{Node, TOP};
use super::record::{Key, Record};
use super::storage::Storage;
use crate::disk::tracked::{BackingFile, State};
use crate::store::keys::{EncryptionKey, PublicKey};
use crate::{Error, ErrorKind, OpenOptions, Result};

/// Leaves are kept until the nodes in memory weigh this much, which is about 100,000 files. Past
/// that, a lookup reads its leaf each time.
const KEPT_BYTES: usize = 16 << 20;

pub(super) struct Snapshot {
    pub(super) chunks: ChunkReader,
    pub(super) options: OpenOptions,
    pub(super) header: Header,
    pub(super) root: Root,
    pub(super) top: Arc<Node>,
    /// Where lookups start: a small index begins with a chain of only children.
    start: OnceLock<Arc<Node>>,
    kept: AtomicUsize,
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
            let chunks = ChunkReader {
                backing: backing.clone(),
                storage: storage.clone(),
                cipher: cipher_for(&header, options)?,
                is_strict: strictly || !options.trusted.is_empty(),
            };
            let loaded = Self::of_header(chunks, header.clone(), options);
            // A database drops a state's index when another writer commits.
            match loaded.is_err().then(|| Header::choose(&storage.headers()?, backing)) {
                Some(Ok(newer)) if newer != header => header = newer,
                _ => return loaded,
            }
        }
    }

    fn of_header(chunks: ChunkReader, header: Header, options: &OpenOptions) -> Result<Self> {
        let root = Root::parse(&chunks.index_chunk(&header.root)?);
        let root = root.map_err(|_| chunks.malformed())?;
        check_signature(&root, &options.trusted, &chunks)?;
        let top = Arc::new(chunks.node(&root.index, TOP, &root.index_hash)?);
        Ok(Self {
            chunks,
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
        Self::load(&self.chunks.backing, self.chunks.storage.reopen(), &self.options, true)
    }

    pub(super) fn child<'a>(&self, node: &'a Node, at: usize) -> Result<Cow<'a, Arc<Node>>> {
        if let Some(child) = node.children[at].get() {
            return Ok(Cow::Borrowed(child));
        }
        let location = node.location(at).ok_or_else(|| self.chunks.malformed())?;
        let child = Arc::new(self.chunks.node(&location, node.level - 1, node.body(at))?);
        // Each node has its own range of keys, so none can be reached by two ways.
        let is_in_range = child.len() > 0
            && child.key(child.len() - 1) == node.key(at)
            && at.checked_sub(1).is_none_or(|before| node.key(before) < child.key(0));
        if !is_in_range {
            return Err(self.chunks.malformed());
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
        record.ok_or_else(|| self.chunks.malformed())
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
            return visit(Err(self.chunks.malformed()));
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
                visit(record.ok_or_else(|| self.chunks.malformed()))?;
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

    /// Where its root record and the nodes of its index are.
    pub(super) fn index_locations(&self) -> Result<Vec<Location>> {
        let lower = self.lower_nodes()?.into_iter().map(|(_, location)| location);
        Ok([self.header.root, self.root.index].into_iter().chain(lower).collect())
    }

    /// The last key and the location of each node below the top one.
    pub(super) fn lower_nodes(&self) -> Result<Vec<(Key, Location)>> {
        let mut locations = Vec::new();
        let mut nodes = vec![self.top.clone()];
        while let Some(node) = nodes.pop() {
            for at in 0..node.len() {
                let location = node.location(at).ok_or_else(|| self.chunks.malformed())?;
                locations.push((node.key(at), location));
                if node.level > 1 {
                    nodes.push(self.child(&node, at)?.into_owned());
                }
            }
        }
        Ok(locations)
    }
}

impl State for Snapshot {
    fn reload(&self) -> Result<Option<Self>> {
        let newer =
            Self::load(&self.chunks.backing, self.chunks.storage.reopen(), &self.options, false)?;
        if newer.header != self.header {
            return Ok(Some(newer));
        }
        // The file may be a sound copy that has replaced a damaged one.
        self.chunks.storage.close();
        Ok(None)
    }
}

fn cipher_for(header: &Header, options: &OpenOptions) -> Result<Option<EncryptionKey>> {
    let Some(check) = header.key_check else { return Ok(None) };
    let refusal = |cause| Err(Error::new(ErrorKind::Encrypted, cause));
    match &options.cipher {
        Some(cipher) if cipher.fingerprint() == check => Ok(Some(cipher.clone())),
        Some(_) => refusal("it is encrypted with another key"),
        None => refusal("it is encrypted, and no key to decrypt it was given"),
    }
}

fn check_signature(root: &Root, trusted: &[PublicKey], chunks: &ChunkReader) -> Result<()> {
    let refusal = |cause| Err(Error::new(ErrorKind::Untrusted, cause));
    let Some((signer, signature)) = &root.signature else {
        return if trusted.is_empty() { Ok(()) } else { refusal("it is not signed") };
    };
    if !trusted.is_empty() && !trusted.iter().any(|key| key.to_bytes() == *signer) {
        return refusal("it is signed by a key that is not trusted");
    }
    if chunks.is_strict && PublicKey::refutes(signer, &root.digest(), signature) {
        return refusal("it was tampered with: its signature does not match");
    }
    Ok(())
}
