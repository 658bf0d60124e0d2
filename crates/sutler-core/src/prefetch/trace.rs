//! Recorded playthroughs.

use std::io::Read;
use std::path::Path;
use std::{fmt, fs};

use sutler_vfs::disk::Output;

use super::format;
use crate::cache::StableHash;
use crate::error::{Error, ErrorKind, Result};

pub(crate) const MAX_ASSETS: usize = 1 << 22;
pub(crate) const MAX_EVENTS: usize = 1 << 24;
const MAX_FILE_SIZE: u64 = 1 << 30;

/// What a game asked for and released in one or more playthroughs, with each asset's size and cost.
///
/// [Record](crate::Manager::start_recording) one, then [prefetch](crate::Manager::prefetch) by it or
/// [replay](Self::replay) it. It holds up to 4 million assets and 16 million requests and releases.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Trace {
    pub(crate) assets: Vec<TracedAsset>,
    /// Oldest first.
    pub(crate) plays: Vec<Vec<TraceEvent>>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct TracedAsset {
    pub(crate) kind: String,
    pub(crate) descriptor: String,
    /// If not, it failed or was cancelled, and the rest is unknown.
    pub(crate) has_loaded: bool,
    pub(crate) bytes: u64,
    /// Its own loader's time.
    pub(crate) micros: u32,
    pub(crate) edges: Vec<(Edge, u32)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Edge {
    Consumes = 0,
    Shares = 1,
    Holds = 2,
}

/// A request or a release.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TraceEvent {
    /// Since the playthrough began.
    pub(crate) millis: u32,
    pub(crate) asset: u32,
    pub(crate) is_request: bool,
}

impl TracedAsset {
    pub(crate) fn stable_hash(&self) -> StableHash {
        StableHash::of_asset(&self.kind, &self.descriptor)
    }
}

impl Trace {
    /// A trace of no playthrough.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a trace's file. A damaged one is an error.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let read = || -> Result<_> {
            let mut file = fs::File::open(&path)?.take(MAX_FILE_SIZE + 1);
            // The start alone shows that a wrong file is wrong, however large it is.
            let mut bytes = Vec::new();
            file.by_ref().take(format::HEADER_LEN as u64).read_to_end(&mut bytes)?;
            format::check_header(&bytes)?;
            file.read_to_end(&mut bytes)?;
            Self::from_bytes(&bytes)
        };
        read().map_err(|error| error.in_file(path.as_ref().display()))
    }

    /// Reads the bytes of a trace's file, such as one that ships among the assets.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if bytes.len() as u64 > MAX_FILE_SIZE {
            return Err(Error::new(ErrorKind::TooLarge, "a trace may have 1 GiB at most"));
        }
        format::decode(bytes)
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        format::encode(self)
    }

    /// Writes its file whole, or leaves what was there. It replaces only an empty file or a trace.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        Output::new(path.as_ref(), format::OUTPUT).write(&self.to_bytes())
    }

    /// [Writes](Self::write) it over any file but one that holds a secret key.
    pub fn force_write(&self, path: impl AsRef<Path>) -> Result<()> {
        Output::new(path.as_ref(), format::OUTPUT).force(true).write(&self.to_bytes())
    }

    /// Adds another's playthroughs, and takes its sizes and costs as the newer. Past a trace's
    /// limits, the oldest playthroughs are dropped.
    pub fn merge(&mut self, newer: &Self) {
        let mut indices: foldhash::HashMap<_, _> =
            self.assets.iter().map(TracedAsset::stable_hash).zip(0..).collect();
        let mut index_of = |asset: &TracedAsset| {
            let next = self.assets.len() as u32;
            let index = *indices.entry(asset.stable_hash()).or_insert(next);
            if index == next {
                self.assets.push(TracedAsset { edges: Vec::new(), ..asset.clone() });
            }
            index
        };
        let moved: Vec<u32> = newer.assets.iter().map(&mut index_of).collect();
        if self.assets.len() > MAX_ASSETS {
            return self.clone_from(newer);
        }
        for (asset, &index) in newer.assets.iter().zip(&moved).filter(|(asset, _)| asset.has_loaded)
        {
            let edges =
                asset.edges.iter().map(|&(edge, other)| (edge, moved[other as usize])).collect();
            self.assets[index as usize] = TracedAsset { edges, ..asset.clone() };
        }
        let move_event =
            |event: &TraceEvent| TraceEvent { asset: moved[event.asset as usize], ..*event };
        self.plays.extend(newer.plays.iter().map(|play| play.iter().map(move_event).collect()));
        let mut events = 0;
        let fits = |play: &&Vec<TraceEvent>| {
            events += play.len();
            events <= MAX_EVENTS
        };
        let dropped = self.plays.len() - self.plays.iter().rev().take_while(fits).count();
        self.plays.drain(..dropped);
    }

    /// The descriptor of each request, from the first of the oldest playthrough.
    pub fn requests(&self) -> impl Iterator<Item = &str> {
        let requests = self.plays.iter().flatten().filter(|event| event.is_request);
        requests.map(|event| self.assets[event.asset as usize].descriptor.as_str())
    }

    /// How many playthroughs it has.
    pub fn playthroughs(&self) -> usize {
        self.plays.len()
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trace")
            .field("assets", &self.assets.len())
            .field("playthroughs", &self.plays.len())
            .finish()
    }
}
