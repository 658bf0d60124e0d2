//! A file that has been found, and the library that serves it.

use std::fmt;
use std::hash::BuildHasher;
use std::io::Read;
use std::ops::Range;
use std::path::PathBuf;
use std::task::Poll;
use std::time::SystemTime;

use crate::backends::view::file_behind;
use crate::library::cooked::{COOKED, window};
use crate::library::demand::block_on;
use crate::library::parts::PARTS;
use crate::library::shared::{is_shared_path, parse_link};
use crate::library::stored_layout::{Source, StoredLayout};
use crate::library::transaction::changed_size;
use crate::{Buffer, Demand, Entry, Fields, InFile, Layer, Library, Mount, Path, Result, Stream};

/// A file in a [`Tree`](crate::Tree). It keeps nothing open, and can be read any number of times.
///
/// If the file is replaced after it was found, a read gives the old content or the new, never a mix.
#[derive(Clone)]
pub struct File {
    pub(crate) mount: Mount,
    pub(crate) entry: Entry,
    /// The path in the tree, if the mount has a prefix.
    path_in_tree: Option<Box<Path>>,
    /// What it stands for in a cooked entry, unless that is the source.
    part: Option<Box<Part>>,
}

#[derive(Clone)]
enum Part {
    Variant(Range<u64>),
    Whole,
    /// These ranges of it end to end, which are an entry with this layout and these parts.
    #[cfg_attr(not(feature = "store"), expect(dead_code))]
    Subset(Vec<Range<u64>>, Fields),
    /// All of an uncooked file, with these parts for as long as it has this size.
    #[cfg_attr(not(feature = "store"), expect(dead_code))]
    Divided(u64, Fields),
}

impl File {
    pub(crate) fn new(mount: &Mount, entry: Entry) -> Self {
        let prefix = mount.prefix();
        let path_in_tree = (!prefix.is_root()).then(|| prefix.child(entry.path().as_str()).into());
        Self { mount: mount.clone(), entry, path_in_tree, part: None }
    }

    /// A folder on the way to a mount's prefix.
    pub(crate) fn waypoint(mount: &Mount, path: Path) -> Self {
        Self { mount: mount.clone(), entry: Entry::folder(path), path_in_tree: None, part: None }
    }

    /// The path in the tree, as its library spells it.
    pub fn path(&self) -> &Path {
        self.path_in_tree.as_deref().unwrap_or(self.entry.path())
    }

    /// The mount that serves it.
    pub fn mount(&self) -> &Mount {
        &self.mount
    }

    /// Where it is on disk, if a folder serves it. That is spelled otherwise than its path if a
    /// name there is not Unicode.
    pub fn disk_path(&self) -> Option<PathBuf> {
        self.mount.library().as_folder()?.real_path_of_file(self.entry.path())
    }

    /// The link through which it comes from outside its folder, and where on disk that link leads.
    pub fn outward_link(&self) -> Option<(Path, PathBuf)> {
        let folder = self.mount.library().as_folder()?;
        let linked = folder.linked(self.entry.path()).filter(|linked| linked.is_outside)?;
        let target = std::fs::canonicalize(folder.real_path(&linked.link)?).ok()?;
        Some((self.mount.prefix().child(linked.link.as_str()), target))
    }

    /// Whether it is a `CACHEDIR.TAG`, which marks its folder as a cache that is not to be shipped or backed up.
    pub fn is_cache_tag(&self) -> bool {
        const SIGNATURE: &[u8] = b"Signature: 8a477f597d28d172789f06886806bc55";
        let mut start = [0; SIGNATURE.len()];
        self.path().name() == "CACHEDIR.TAG"
            && self.open().is_ok_and(|mut content| content.read_exact(&mut start).is_ok())
            && start == SIGNATURE
    }

    /// Its path and its mount, without a copy.
    pub fn into_parts(self) -> (Path, Mount) {
        (self.path_in_tree.map_or_else(|| self.entry.into_path(), |path| *path), self.mount)
    }

    pub(crate) fn into_entry(self) -> Entry {
        match self.path_in_tree {
            Some(path) => self.entry.at(*path),
            None => self.entry,
        }
    }

    /// Its version. Files in folders and zips have none.
    pub fn version(&self) -> Option<u64> {
        self.entry.version()
    }

    /// What a pack or database stores about it: `original_name`, which is the name that it was
    /// first stored from, `author` if it has one, and any others.
    pub fn fields(&self) -> Result<Fields> {
        let mut fields = self.ask(|library, entry| library.fields(entry))?;
        let part = self.part.as_deref();
        if !matches!(part, Some(Part::Whole)) && (part.is_some() || self.is_cooked()) {
            fields.retain(|key, _| key != COOKED && key != PARTS);
        }
        if let Some(Part::Subset(_, own) | Part::Divided(_, own)) = part {
            fields.extend(own.clone());
        }
        Ok(fields)
    }

    /// Whether a build has stored [variants](Self::variant) of it.
    pub fn is_cooked(&self) -> bool {
        self.entry.layout.is_some()
    }

    /// Whether its own bytes can be read, and not only its variants.
    pub fn has_source(&self) -> bool {
        self.source().is_ok_and(|source| source.is_none_or(|source| source.start.is_some()))
    }

    /// The names of its cooked forms.
    pub fn variants(&self) -> Result<Vec<String>> {
        self.source()?;
        Ok(self.variant_names().map(str::to_owned).collect())
    }

    /// The same with no copies. There are none where [`variants`](Self::variants) gives an error.
    pub fn variant_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.layout().into_iter().flat_map(StoredLayout::variants).map(|(name, _)| name)
    }

    /// One of its cooked forms, as a file to read.
    pub fn variant(&self, name: &str) -> Result<Option<Self>> {
        self.source()?;
        let found = self.layout().and_then(|it| it.variants().find(|(own, _)| *own == name));
        Ok(found.map(|(_, range)| self.with_part(Part::Variant(range))))
    }

    /// The ranges of a [variant](Self::variant) that loads [read separately](Self::slice), end to
    /// end. The last is its [head](Self::head). There are none unless its build recorded them.
    ///
    /// They come from the index, with no read. Nothing checks them against the variant's bytes.
    pub fn parts(&self) -> Vec<Range<u64>> {
        self.as_variant().map(|(layout, range)| layout.parts_of(range)).unwrap_or_default()
    }

    /// The last of a variant's [parts](Self::parts), which a load reads first. A pack stores the
    /// heads of many files together.
    pub fn head(&self) -> Option<Range<u64>> {
        self.as_variant().and_then(|(layout, range)| layout.head_of(range))
    }

    fn as_variant(&self) -> Option<(&StoredLayout, &Range<u64>)> {
        let Part::Variant(range) = self.part.as_deref()? else { return None };
        Some((self.entry.layout.as_deref()?, range))
    }

    /// The shared file that it links to by this hash, which has the cooked forms of something that it
    /// embeds. None if it has no such link, or if its library lacks that file.
    pub fn linked(&self, hash: &str) -> Result<Option<Self>> {
        if !self.links()?.iter().any(|own| own == hash) {
            return Ok(None);
        }
        let entry = self.ask(|library, entry| library.linked(entry, hash))?;
        Ok(entry.filter(Entry::is_file).map(|entry| Self::new(&self.mount, entry)))
    }

    /// The hashes of the shared files that it links to.
    pub(crate) fn links(&self) -> Result<Vec<String>> {
        let Some(layout) = &self.entry.layout else { return Ok(Vec::new()) };
        self.ask(|_, _| layout.source())?;
        Ok(layout.variants().filter_map(|(name, _)| Some(parse_link(name)?.0.to_owned())).collect())
    }

    /// Whether it is a [shared file](Self::linked), and so only a part of others.
    pub fn is_shared(&self) -> bool {
        self.is_cooked() && is_shared_path(self.entry.path())
    }

    /// A number that stands for the mod or add-on that it is from, even behind a view. A file of the
    /// base layer has none.
    pub fn add_on_id(&self) -> Option<u64> {
        let (layer, hasher) = (self.mount.layer(), foldhash::quality::FixedState::default());
        let behind = file_behind(&self.entry).and_then(Self::add_on_id);
        (layer != Layer::Base || behind.is_some())
            .then(|| hasher.hash_one((layer, self.mount.label(), behind)))
    }

    /// Some of its bytes, as a file to read. None if it does not have them.
    ///
    /// Two slices can be of different versions of a file in a folder, which its
    /// [stamp](Self::stamp) shows.
    pub fn slice(&self, range: Range<u64>) -> Option<Self> {
        let whole = match self.part.as_deref() {
            Some(Part::Variant(whole)) => whole.clone(),
            Some(Part::Subset(..) | Part::Divided(..)) => return None,
            _ => self.range().ok()?.or_else(|| Some(0..self.size().ok()?))?,
        };
        let is_within = range.start <= range.end && range.end <= whole.end - whole.start;
        let part = || Part::Variant(whole.start + range.start..whole.start + range.end);
        is_within.then(|| self.with_part(part()))
    }

    /// The entry as its library stores it, with its variants and its source together.
    pub(crate) fn stored(&self) -> Self {
        let whole = || self.is_cooked().then(|| Part::Whole.into());
        Self { part: self.part.clone().or_else(whole), ..self.clone() }
    }

    /// The entry as a pack for one target stores it. It is only for a packer to open.
    #[cfg(feature = "store")]
    pub(crate) fn stored_for(&self, target: &str) -> Result<Self> {
        let Some(layout) = self.layout() else { return Ok(self.clone()) };
        let (layout, ranges) = self.ask(|_, _| layout.to_entry_layout())?.for_target(target);
        Ok(self.with_part(Part::Subset(ranges, layout.to_fields())))
    }

    /// An uncooked file as a pack stores it with these parts, unless they make no difference. It is
    /// only for a packer to open.
    #[cfg(feature = "store")]
    pub(crate) fn stored_with(&self, parts: &[crate::packing::Part]) -> Result<Option<Self>> {
        if parts.is_empty() || self.part.is_some() {
            return Ok(None);
        }
        let size = self.size()?;
        let field = crate::library::parts::to_field(parts, size);
        let fields = (!field.is_empty()).then(|| Fields::from([(PARTS.into(), field)]));
        Ok(fields.map(|fields| self.with_part(Part::Divided(size, fields))))
    }

    fn with_part(&self, part: Part) -> Self {
        let (mount, entry) = (self.mount.clone(), self.entry.clone());
        Self { mount, entry, path_in_tree: self.path_in_tree.clone(), part: Some(part.into()) }
    }

    /// None unless this stands for the source of a cooked entry.
    fn layout(&self) -> Option<&StoredLayout> {
        self.entry.layout.as_deref().filter(|_| self.part.is_none())
    }

    /// What that [layout](Self::layout) says of the source, or the error of one that is malformed.
    fn source(&self) -> Result<Option<&Source>> {
        self.layout().map(|layout| self.ask(|_, _| layout.source())).transpose()
    }

    /// Where it lies in its entry, unless it is all of that.
    fn range(&self) -> Result<Option<Range<u64>>> {
        let range = match self.part.as_deref() {
            Some(Part::Variant(range)) => Some(range.clone()),
            _ => self.source()?.map(Source::range).transpose().in_file(self.path())?,
        };
        Ok(range.filter(|range| {
            range.start > 0
                || self.ask(|library, entry| library.size(entry)).ok() != Some(range.end)
        }))
    }

    /// The BLAKE3 hash of its content, if the library knows that without reading it. A cooked
    /// file's is its source's, kept or not.
    pub fn digest(&self) -> Option<[u8; 32]> {
        let is_variant = matches!(self.part.as_deref(), Some(Part::Variant(_)));
        let of_source = self.source().ok()?.map(|source| source.digest);
        of_source.or_else(|| self.entry_digest().filter(|_| !is_variant))
    }

    /// A hash of all that its library stores for it, which changes when its source or any variant
    /// does. Its variants and slices have the same one.
    pub fn entry_digest(&self) -> Option<[u8; 32]> {
        let stored = self.ask(|library, entry| Ok(library.digest(entry))).ok()??;
        // A source that is not stored can change and leave its variants the same.
        let source = self.entry.layout.as_deref().map(StoredLayout::source).transpose().ok()?;
        let source = source.map(|source| source.digest).unwrap_or_default();
        Some(std::array::from_fn(|at| stored[at].wrapping_add(source[at])))
    }

    /// The size in bytes. A cooked file's is its source's, kept or not.
    pub fn size(&self) -> Result<u64> {
        let len = |range: &Range<u64>| range.end - range.start;
        match self.part.as_deref() {
            Some(Part::Variant(range)) => return Ok(len(range)),
            Some(Part::Subset(ranges, _)) => return Ok(ranges.iter().map(len).sum()),
            _ => {}
        }
        self.source()?
            .map(|source| source.size)
            .map_or_else(|| self.ask(|library, entry| library.size(entry)), Ok)
    }

    /// When it was last written, if its library keeps such times.
    pub fn modified(&self) -> Result<Option<SystemTime>> {
        self.ask(|library, entry| library.modified(entry))
    }

    /// A number that changes whenever its content does, if its library [has one](Library::stamp).
    pub fn stamp(&self) -> Result<Option<u64>> {
        self.ask(|library, entry| library.stamp(entry))
    }

    /// Reads it whole, waiting for a slow library.
    pub fn read(&self) -> Result<Buffer> {
        block_on(self.mount.pool(), |demand| self.poll_read(demand)).in_file(self.path())
    }

    /// Opens it as a stream, waiting for a slow library.
    pub fn open(&self) -> Result<Stream> {
        block_on(self.mount.pool(), |demand| self.poll_open(demand)).in_file(self.path())
    }

    /// Reads it whole, or answers "pending" and later wakes the demand's waiter.
    pub fn poll_read(&self, demand: &Demand<'_>) -> Result<Poll<Buffer>> {
        let range = self.range()?;
        self.ask(|library, entry| {
            demand.check(match range {
                Some(part) => library.read_part(entry, part, demand)?,
                None => library.read(entry, demand)?,
            })
        })
    }

    /// Opens it as a stream, or answers "pending" and later wakes the demand's waiter.
    pub fn poll_open(&self, demand: &Demand<'_>) -> Result<Poll<Stream>> {
        let ranges = match self.part.as_deref() {
            Some(Part::Subset(ranges, _)) => Some(ranges.clone()),
            _ => self.range()?.map(|range| vec![range]),
        };
        let answer = self.ask(|library, entry| {
            let Poll::Ready(whole) = demand.check(library.open(entry, demand)?)? else {
                return Ok(Poll::Pending);
            };
            match (self.part.as_deref(), ranges) {
                (Some(Part::Divided(size, _)), _) if *size != whole.size() => Err(changed_size()),
                (_, Some(ranges)) => window(whole, &ranges).map(Poll::Ready),
                (_, None) => Ok(Poll::Ready(whole)),
            }
        })?;
        Ok(answer.map(|stream| stream.named(self.path())))
    }

    fn ask<T>(&self, question: impl FnOnce(&dyn Library, &Entry) -> Result<T>) -> Result<T> {
        self.entry
            .check()
            .and_then(|()| question(self.mount.library(), &self.entry))
            .in_file(self.path())
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "File({:?} in {})", self.path(), self.mount.name())
    }
}
