//! A variant is one cooked form in a pack. This writes one, and decides whether a load can use it.
//!
//! Its bytes are the payload, a list of conditions, that list's length and the payload's format.
//! The payload is first so that it starts aligned, and needs no copy. An item of the list is a
//! text with its length, and a tag: the text is a file's path or, with [`STEP`], a step's name.
//!
//! Its name is its kind's, then any target after a `/`, then any part and flags after a space.

use std::ops::Range;

use super::link::{self, Storage};
use super::payload::{EncodedVariant, Payload};
use super::{Benefit, Cook, CookContext, CookedParts};
use crate::cache::AnyKey;
use crate::cache::descriptor::{self, Descriptor, PATH_FLAG};
use crate::error::{Error, ErrorKind, LoadResult, Result, malformed};
use crate::facts::Facts;
use crate::plugin::Context;
use sutler_vfs::packing::LINK_VARIANT;
use sutler_vfs::{Buffer, File, Path};

/// How the name of a [`Variant::of_folder`] starts. No kind has such a name.
pub(crate) const FOLDER_VARIANT: &str = "/folder ";

/// A form that [has parts](Cook::HAS_PARTS) and no known head is read whole up to this size, which is
/// two blocks of a pack. Of a larger one, only the last [`END_LEN`] bytes are read at first.
const MAX_WHOLE_LEN: u64 = 512 << 10;
const END_LEN: u64 = 64 << 10;
/// The length of a variant that has no payload and no condition.
pub(super) const EMPTY_LEN: u64 = 8;

const ABSENT: u8 = 0;
const PRESENT: u8 = 1;
const CONTENT: u8 = 2;
const STEP: u8 = 3;

/// One cooked form of a file, for a build to store in the file's entry.
#[derive(Clone, Debug, Default)]
pub struct Variant {
    name: String,
    kind: &'static str,
    target: Option<&'static str>,
    /// Its part and flags, as they were asked for.
    suffix: String,
    facts: Facts,
    benefit: Benefit,
    payload: Payload,
    compact: Option<Payload>,
    format: u32,
    steps: Vec<&'static str>,
}

/// What another file must be like for a [`Variant`] to be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Condition {
    /// There is none.
    Absent,
    /// There is one.
    Present,
    /// It has this BLAKE3 hash.
    Content([u8; 32]),
}

impl Variant {
    pub(super) fn new<T: Cook>(
        context: &mut CookContext<'_>,
        payload: Payload,
        compact: Option<Payload>,
        benefit: Benefit,
        steps: Vec<&'static str>,
    ) -> Self {
        let facts = std::mem::take(&mut context.cooked().facts);
        let (descriptor, file, target) = (context.descriptor(), context.file(), context.target());
        let (kind, suffix) = (T::NAME, suffix_of(descriptor, file).to_owned());
        let (name, format) = (name_of(kind, target, &suffix), T::FORMAT);
        Self { name, kind, target, suffix, facts, benefit, payload, compact, format, steps }
    }

    /// Replaces each form that is the same for all of so many targets by one that has no target.
    pub(super) fn merge_equal(variants: &mut Vec<Self>, targets: usize) {
        let mut rest = std::collections::VecDeque::from(std::mem::take(variants));
        while let Some(mut first) = rest.pop_front() {
            let is_equal = |other: &Self| {
                (other.kind, &other.suffix, &other.payload)
                    == (first.kind, &first.suffix, &first.payload)
            };
            if first.target.is_some()
                && rest.iter().filter(|it| is_equal(it)).count() + 1 == targets
            {
                rest.retain(|other| !is_equal(other));
                (first.name, first.target) = (name_of(first.kind, None, &first.suffix), None);
            }
            variants.push(first);
        }
    }

    /// An empty one, which says that the project had a [folder](crate::Input::Folder).
    pub fn of_folder(folder: &Path) -> Self {
        Self { name: format!("{FOLDER_VARIANT}{}", folder.folded()), format: 1, ..Self::default() }
    }

    /// An empty one, which says that the forms of an [embedded](crate::Registry::embedded) part of
    /// `file` are in the [shared file](File::linked) of this hash.
    pub fn link(part: &AnyKey, file: &Path, hash: &str) -> Self {
        let own = name_of(part.kind(), None, suffix_of(part.as_str(), file));
        Self { name: format!("{LINK_VARIANT}{hash} {own}"), format: 1, ..Self::default() }
    }

    /// The same form for a shared file, which has no parts.
    #[must_use]
    pub fn without_part(self) -> Self {
        let flags = Descriptor::parse(&self.suffix).map(|it| it.flags).unwrap_or_default();
        let suffix = Descriptor { body: "", flags }.to_string();
        Self { name: name_of(self.kind, self.target, &suffix), suffix, ..self }
    }

    /// What a load looks it up by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name of its kind.
    pub fn kind(&self) -> &'static str {
        self.kind
    }

    /// What follows the file in its descriptor: a part and flags.
    pub fn suffix(&self) -> &str {
        &self.suffix
    }

    /// The [target](super::BuildContext::for_each_target) that it is for, unless it is for all.
    pub fn target(&self) -> Option<&'static str> {
        self.target
    }

    /// What was [reported](CookContext::report) of it.
    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    /// What it gains over its source.
    pub fn benefit(&self) -> Benefit {
        self.benefit
    }

    /// The bytes to store, and those of its [compact form](Cook::cook_compactly) if it has one. It
    /// is used only while other files, by their paths in its library, meet these conditions.
    pub fn encode(
        self,
        conditions: &[(Path, Condition)],
    ) -> (EncodedVariant, Option<EncodedVariant>) {
        let mut list = Vec::new();
        let mut add = |text: &str, tag: u8, hash: &[u8]| {
            list.extend(
                [&(text.len() as u16).to_le_bytes(), text.as_bytes(), &[tag], hash].concat(),
            );
        };
        for (path, condition) in conditions {
            match condition {
                Condition::Absent => add(path.as_str(), ABSENT, &[]),
                Condition::Present => add(path.as_str(), PRESENT, &[]),
                Condition::Content(hash) => add(path.as_str(), CONTENT, hash),
            }
        }
        for step in self.steps {
            add(step, STEP, &[]);
        }
        list.extend([list.len() as u32, self.format].map(u32::to_le_bytes).as_flattened());
        (self.payload.encode(&list), self.compact.map(|compact| compact.encode(&list)))
    }
}

/// What follows the file in a descriptor: its part and its flags.
fn suffix_of<'a>(descriptor: &'a str, file: &Path) -> &'a str {
    let mut splits = descriptor::file_ends(descriptor).map(|end| descriptor.split_at(end));
    let split = splits.find(|(name, _)| Path::new(name).is_ok_and(|name| name == *file));
    split.map_or("", |(_, suffix)| suffix)
}

pub(super) fn without_target(name: &str) -> String {
    let (kind, suffix) = name.split_at(name.find(' ').unwrap_or(name.len()));
    [kind.split_once('/').map_or(kind, |(kind, _)| kind), suffix].concat()
}

pub(super) fn name_of(kind: &str, target: Option<&str>, suffix: &str) -> String {
    let kind = target.map_or_else(|| kind.to_owned(), |target| format!("{kind}/{target}"));
    if suffix.is_empty() {
        return kind;
    }
    format!("{kind} {}", &descriptor::identity(&descriptor::normalise(&format!("_{suffix}")))[1..])
}

#[derive(Default)]
struct Decoded<'a> {
    payload: Buffer,
    format: u32,
    conditions: Vec<(Path, Condition)>,
    steps: Vec<&'a str>,
    has_unknown_tag: bool,
}

/// None if the asset must be made from its source.
pub(super) fn load<T: Cook>(context: &mut Context<'_>) -> LoadResult<Option<T>> {
    let Some(storage) = Storage::find(T::PART_FLAGS, context)? else { return Ok(None) };
    let link = link::follow(T::NAME, &storage, context)?;
    let (file, part) = link.as_ref().map_or((&storage.file, storage.part), |it| (&it.file, ""));
    let has_other_flags = storage.flags.iter().any(|(name, _)| *name != PATH_FLAG);
    let exact = find::<T>(file, &storage.suffix(part), context)?;
    let is_exact = exact.is_some();
    // A `Path` matters only to what read other files. With no source, no flag could be obeyed.
    let variant = match exact {
        None if !has_other_flags || !storage.file.has_source() => find::<T>(file, part, context)?,
        exact => exact,
    };
    let Some(variant) = variant else { return Ok(None) };
    let files_read = context.usage.files.len();
    let (end_offset, end) = read_end::<T>(&variant, &storage, context)?;
    if link.is_some() {
        // A shared file's name has its hash, so only the link can change.
        context.usage.files.truncate(files_read);
    }
    let (stored, variant) = (variant, decode(&end).ok_or_else(malformed)?);
    if let Some(error) = why_unusable::<T>(&variant, context) {
        return if storage.file.has_source() { Ok(None) } else { Err(error.into()) };
    }
    let conditions = &variant.conditions;
    if !(is_exact || conditions.is_empty()) || !are_met(conditions, &storage, context)? {
        return Ok(None);
    }
    if is_exact && !storage.flags.is_empty() {
        // The build's loader has read the flags, so none is logged as misspelt.
        _ = context.flags();
    }
    let form = match end_offset {
        0 => variant.payload.into(),
        _ => CookedParts::new(stored, link.is_some(), end_offset, variant.payload),
    };
    T::from_parts(context, form, variant.format).map(Some)
}

/// Reads a variant from some offset to its end, and gives that offset too.
fn read_end<T: Cook>(
    variant: &File,
    storage: &Storage<'_>,
    context: &mut Context<'_>,
) -> Result<(u64, Buffer)> {
    // With no digest, a change could be seen only in all of its bytes.
    let is_divided =
        storage.is_packed && T::wants_parts(context) && variant.entry_digest().is_some();
    let range = if is_divided { end_of::<T>(variant)? } else { None };
    let Some((offset, end)) = range.and_then(|range| Some((range.start, variant.slice(range)?)))
    else {
        return Ok((0, storage.read(variant.clone(), context)?));
    };
    let end = storage.read(end, context)?;
    match payload_len(&end) {
        Some(_) => Ok((offset, end)),
        // Its list of conditions is longer.
        None => Ok((0, context.read_afresh(variant.clone())?)),
    }
}

/// What to read first of a variant that is read in parts.
fn end_of<T: Cook>(variant: &File) -> Result<Option<Range<u64>>> {
    if let Some(head) = variant.head() {
        return Ok(Some(head));
    }
    let size = variant.size()?;
    Ok((T::HAS_PARTS && size > MAX_WHOLE_LEN).then(|| size - END_LEN..size))
}

/// Whether other files are as a variant of the `storage` needs them.
pub(super) fn has_conditions_met(
    variant: &Buffer,
    storage: &Storage<'_>,
    context: &mut Context<'_>,
) -> Result<bool> {
    let variant = decode(variant).ok_or_else(malformed)?;
    Ok(!variant.has_unknown_tag && are_met(&variant.conditions, storage, context)?)
}

/// The variant that is for every target, or else the one for this program's.
fn find<T: Cook>(file: &File, suffix: &str, context: &mut Context<'_>) -> LoadResult<Option<File>> {
    if let Some(shared) = file.variant(&name_of(T::NAME, None, suffix))? {
        return Ok(Some(shared));
    }
    let targets = file
        .variant_names()
        .filter_map(|name| name.strip_prefix(T::NAME)?.strip_prefix('/')?.split(' ').next());
    // With no choice it is not asked, and so need not load again when the program's targets change.
    let accepts = |target: &str| T::accepts_target(context, target);
    let Some(target) = sutler_vfs::packing::choose_target(targets, accepts) else {
        return Ok(None);
    };
    Ok(file.variant(&name_of(T::NAME, Some(target), suffix))?)
}

fn why_unusable<T: Cook>(variant: &Decoded<'_>, context: &mut Context<'_>) -> Option<Error> {
    let (kind, format, oldest, newest) = (T::NAME, variant.format, T::OLDEST_FORMAT, T::FORMAT);
    if !(oldest..=newest).contains(&format) {
        let cause = format!(
            "it was cooked in {kind} format {format}, and this build reads {oldest} to {newest}"
        );
        return Some(Error::new(ErrorKind::Unsupported, cause));
    }
    if variant.has_unknown_tag {
        return Some(Error::new(ErrorKind::Unsupported, "it was cooked by a newer Sutler"));
    }
    let step = context.env.registry.pipelines.missing_step::<T>(&variant.steps, context)?;
    let error = Error::new(ErrorKind::CookedOnly, format!("it was cooked without the step {step}"));
    Some(error.with_remedy("register that step in the build too, through Project::kinds"))
}

/// How many bytes at the end of a variant come before its list, unless they lack some of that.
fn payload_len(end: &[u8]) -> Option<usize> {
    let (rest, _format) = end.split_last_chunk::<4>()?;
    let (rest, len) = rest.split_last_chunk()?;
    rest.len().checked_sub(u32::from_le_bytes(*len) as usize)
}

fn decode(bytes: &Buffer) -> Option<Decoded<'_>> {
    let (start, (rest, format)) = (payload_len(bytes)?, bytes.split_last_chunk()?);
    let rest = &rest[..rest.len() - 4];
    let (payload, format) = (bytes.slice(..start), u32::from_le_bytes(*format));
    let (mut list, mut variant) =
        (&rest[start..], Decoded { payload, format, ..Default::default() });
    while !list.is_empty() {
        let len = u16::from_le_bytes(list.split_off(..2)?.try_into().ok()?);
        let text = str::from_utf8(list.split_off(..usize::from(len))?).ok()?;
        let condition = match *list.split_off_first()? {
            ABSENT => Condition::Absent,
            PRESENT => Condition::Present,
            CONTENT => Condition::Content(list.split_off(..32)?.try_into().ok()?),
            STEP => {
                variant.steps.push(text);
                continue;
            }
            _ => return Some(Decoded { has_unknown_tag: true, ..variant }),
        };
        variant.conditions.push((Path::new(text).ok()?, condition));
    }
    Some(variant)
}

/// A loose file has no hash to go by, and so counts as changed unless it is of the folder that
/// the variant has just been cooked from.
fn are_met(
    conditions: &[(Path, Condition)],
    storage: &Storage<'_>,
    context: &mut Context<'_>,
) -> Result<bool> {
    let (file, folder) = (&storage.file, storage.source.as_ref().map(File::mount));
    for (path, condition) in conditions {
        let path = file.mount().prefix().join(path.as_str())?;
        let found = context.watch(&path, matches!(condition, Condition::Content(_)));
        let is_met = match condition {
            _ if found.as_ref().is_some_and(|file| Some(file.mount()) == folder) => true,
            Condition::Absent => found.is_none(),
            Condition::Present => found.is_some(),
            Condition::Content(hash) => found.and_then(|file| file.digest()) == Some(*hash),
        };
        if !is_met {
            return Ok(false);
        }
    }
    Ok(true)
}
