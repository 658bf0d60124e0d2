//! What a load depended on, and whether that has changed since.

use std::hash::Hasher;
use std::io::Read;
use std::sync::{Arc, LazyLock};
use std::task::Poll;
use std::time::UNIX_EPOCH;

use sutler_vfs::{self as vfs, Demand, File, Path, Stream, Tree, Waiter};
use twox_hash::XxHash3_64;

use super::key::StableHash;

/// A longer stream is known by its size and time, as reading it through would delay its load.
const MAX_HASHED_STREAM: u64 = 256 << 20;

/// What a load learned of a file, in one word. The low two bits tell what sort of fingerprint it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Fingerprint(u64);

impl Fingerprint {
    /// The file is there, and was not read. Any other fingerprint says more, and sorts after this.
    pub(crate) const PRESENT: Self = Self(0);
    pub(crate) const ABSENT: Self = Self(4);
    pub(crate) const UNREADABLE: Self = Self(8);
    /// The file changed while it was read.
    pub(crate) const TORN: Self = Self(12);
    /// The path is a folder's, which is there or is not.
    pub(crate) const FOLDER: Self = Self(16);
    const NO_FOLDER: Self = Self(20);
    /// With the low two bits clear, it marks a setting, whose id is in the 16 above those.
    const SETTING: u64 = 1 << 63;
    /// The id that stands for what a build ships of a file, which is checked whenever settings are.
    const SHIPPED: u16 = u16::MAX - 1;
    const CONTENT: u64 = 1;
    const STAMP: u64 = 2;
    const STREAM: u64 = 3;

    pub(crate) fn of_content(file: &File, content: &[u8]) -> Self {
        Self::of_digest(file)
            .unwrap_or_else(|| Self::tagged(XxHash3_64::oneshot(content), Self::CONTENT))
    }

    /// A pack knows its files' hashes, so they need be neither hashed nor read again.
    pub(crate) fn of_digest(file: &File) -> Option<Self> {
        file.entry_digest().map(|digest| Self::tagged(XxHash3_64::oneshot(&digest), Self::CONTENT))
    }

    /// What tells this version of a file from any other without reading it, if anything does.
    pub(crate) fn of_version(file: &File) -> vfs::Result<Option<Self>> {
        if let Some(fingerprint) = Self::of_digest(file) {
            return Ok(Some(fingerprint));
        }
        Ok(file.stamp()?.map(|stamp| Self::tagged(Self(stamp).located(file).0, Self::STAMP)))
    }

    /// `hash` is that of the setting's value.
    pub(crate) fn of_setting(id: u16, hash: u64) -> Self {
        Self(Self::SETTING | hash << 18 | u64::from(id) << 2)
    }

    /// `stamp` is that of the cooked forms which were made of a folder's file.
    pub(crate) fn of_shipped(file: &Path, stamp: u64) -> Self {
        Self::of_setting(Self::SHIPPED, StableHash::of_path(file).0 ^ stamp)
    }

    pub(crate) fn is_of_shipped(self) -> bool {
        self.setting() == Some(Self::SHIPPED)
    }

    pub(crate) fn of_folder(tree: &Tree, folder: &Path) -> Self {
        if tree.has_folder(folder) { Self::FOLDER } else { Self::NO_FOLDER }
    }

    pub(crate) fn is_of_a_folder(self) -> bool {
        matches!(self, Self::FOLDER | Self::NO_FOLDER)
    }

    /// The id of the setting that it is of, if it is not of a file.
    pub(crate) fn setting(self) -> Option<u16> {
        (self.0 & (Self::SETTING | 3) == Self::SETTING).then_some((self.0 >> 2) as u16)
    }

    /// Reads the stream through only where its time would not do: there is none, or saves of the
    /// same bytes are being watched for.
    pub(crate) fn of_stream(file: &File, stream: Stream, is_watching: bool) -> Self {
        let has_time = || file.modified().is_ok_and(|time| time.is_some());
        if let Some(fingerprint) = Self::of_digest(file) {
            fingerprint.located(file)
        } else if stream.size() <= MAX_HASHED_STREAM && (is_watching || !has_time()) {
            Self::hash(stream).located(file)
        } else {
            Self::stamp(file)
        }
    }

    /// Whether the file differs now. Where that cannot be known, a report of a change is believed.
    pub(crate) fn has_changed(self, tree: &Tree, path: &Path, is_reported: bool) -> bool {
        if self.is_of_a_folder() {
            return Self::of_folder(tree, path) != self;
        }
        tree.refresh(path);
        let file = match tree.find(path) {
            Ok(Some(file)) => file,
            Ok(None) => return self != Self::ABSENT,
            Err(_) => return self != Self::UNREADABLE,
        };
        let waiter = || Arc::new(NoWaiter) as _;
        let demand = Demand::new(tree.pool(), &waiter);
        let now: vfs::Result<_> = match self.0 & 3 {
            Self::CONTENT if Self::of_digest(&file) == Some(self) => return false,
            Self::STREAM if let Some(now) = Self::of_digest(&file) => {
                return now.located(&file) != self;
            }
            Self::CONTENT => file.poll_open(&demand).map(|answer| answer.map(Self::hash)),
            Self::STREAM => file
                .poll_open(&demand)
                .map(|answer| answer.map(|stream| Self::hash(stream).located(&file))),
            Self::STAMP if is_reported => return true,
            Self::STAMP if Self::stamp(&file) == self => return false,
            Self::STAMP => return Self::of_version(&file).ok().flatten() != Some(self),
            _ if self == Self::UNREADABLE => {
                file.poll_read(&demand).map(|answer| answer.map(|_| Self::PRESENT))
            }
            _ => return self != Self::PRESENT,
        };
        match now.unwrap_or(Poll::Ready(Self::UNREADABLE)) {
            Poll::Ready(now) => now != self,
            Poll::Pending => is_reported,
        }
    }

    fn tagged(hash: u64, tag: u64) -> Self {
        Self(hash & !3 | tag)
    }

    fn hash(mut stream: Stream) -> Self {
        let mut hasher = XxHash3_64::new();
        let mut piece = vec![0; stream.size().clamp(1, 64 << 10) as usize];
        loop {
            match stream.read(&mut piece) {
                Ok(0) => return Self::tagged(hasher.finish(), Self::CONTENT),
                Ok(len) => hasher.write(&piece[..len]),
                Err(_) => return Self::UNREADABLE,
            }
        }
    }

    /// An asset opens its stream again later, so where the file is matters as much as its bytes.
    fn located(self, file: &File) -> Self {
        let location = format!("{}/{}", file.mount().name(), file.path());
        Self::tagged(XxHash3_64::oneshot_with_seed(self.0, location.as_bytes()), Self::STREAM)
    }

    pub(crate) fn stamp(file: &File) -> Self {
        let time =
            file.modified().ok().flatten().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let stamp =
            time.unwrap_or_default().as_nanos() << 64 | u128::from(file.size().unwrap_or(0));
        Self::tagged(Self(XxHash3_64::oneshot(&stamp.to_le_bytes())).located(file).0, Self::STAMP)
    }
}

/// Checking a file is no reason to fetch it.
struct NoWaiter;

impl Waiter for NoWaiter {
    fn wake(&self) {}

    fn is_wanted(&self) -> bool {
        false
    }
}

/// A file that a load read or looked for, a setting that it asked for, or an asset that it was made from.
#[derive(Clone, PartialEq)]
pub(crate) struct Input {
    pub(crate) hash: StableHash,
    /// For a setting, the hash is that of the path `sutler.toml`, and this is the file that it is a setting of.
    pub(crate) file: Option<(Path, Fingerprint)>,
}

impl Input {
    pub(crate) fn file(path: Path, fingerprint: Fingerprint) -> Self {
        Self { hash: StableHash::of_path(&path), file: Some((path, fingerprint)) }
    }

    pub(crate) fn setting(path: Path, fingerprint: Fingerprint) -> Self {
        Self { hash: Self::of_settings(), file: Some((path, fingerprint)) }
    }

    pub(crate) fn of_settings() -> StableHash {
        static HASH: LazyLock<StableHash> =
            LazyLock::new(|| StableHash::of_path(&Path::new("sutler.toml").expect("it is a path")));
        *HASH
    }

    pub(crate) fn asset(hash: StableHash) -> Self {
        Self { hash, file: None }
    }

    /// Any file can be what makes a folder come or go.
    pub(crate) fn is_folder(&self) -> bool {
        self.file.as_ref().is_some_and(|(_, fingerprint)| fingerprint.is_of_a_folder())
    }

    pub(crate) fn is_probe_of(&self, file: &Path) -> bool {
        self.file
            .as_ref()
            .is_some_and(|(path, fingerprint)| *fingerprint == Fingerprint::PRESENT && path == file)
    }

    /// Drops those that say nothing more than another does.
    pub(crate) fn deduplicate(inputs: &mut Vec<Self>) {
        let fingerprint = |input: &Self| input.file.as_ref().map(|&(_, fingerprint)| fingerprint);
        inputs.sort_unstable_by_key(|input| (input.hash, std::cmp::Reverse(fingerprint(input))));
        inputs.dedup_by(|later, kept| {
            later.hash == kept.hash
                && (fingerprint(later) == fingerprint(kept)
                    || (fingerprint(later) == Some(Fingerprint::PRESENT)
                        && fingerprint(kept) != Some(Fingerprint::ABSENT)))
        });
        inputs.shrink_to_fit();
    }
}
