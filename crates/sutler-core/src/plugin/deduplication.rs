//! Has assets of equal content share one value. Each keeps its own slot, key and inputs, so it is
//! evicted, reloaded and loaded again as any other is.
//!
//! The first load makes the value, and what it reads meanwhile decides who may share that: a later
//! load needs the same settings, and no one shares what was made from further files.

pub(crate) mod embedded;
mod table;

use std::sync::Arc;

use sutler_vfs::{Buffer, Path};
pub(crate) use table::{Claim, ContentTable};

use super::{Context, Kind, measure, setting_fingerprint};
use crate::cache::descriptor::{PATH_FLAG, is_part_of};
use crate::cache::{ContentId, Deduplicated, Input, Value};
use crate::error::LoadResult;

/// A kind whose assets can [share one value](Context::deduplicate). Cloning it must be cheap.
pub trait Shareable: Kind + Clone {
    /// Whether this is a clone of `original` that no wrap or step has changed. Compare the
    /// addresses of large data, and not its bytes.
    fn is_clone_of(&self, original: &Self) -> bool;
}

/// The value that a load has made or found, which becomes its asset's if that is a clone of it.
pub(super) struct Candidate {
    shared: Arc<Deduplicated>,
    is_clone: fn(&Value, &Value) -> bool,
}

impl Candidate {
    fn new<T: Shareable>(shared: Arc<Deduplicated>) -> Self {
        let is_clone = |value: &Value, original: &Value| {
            let both = value.data.downcast_ref::<T>().zip(original.data.downcast_ref());
            both.is_some_and(|(value, original)| value.is_clone_of(original))
        };
        Self { shared, is_clone }
    }

    /// Puts the shared value in place of a load's `result`, and adds it to the record's `list`.
    pub(super) fn replace(self, result: &mut Value, list: &mut Vec<Arc<Deduplicated>>) {
        if (self.is_clone)(result, &self.shared.value) {
            *result = self.shared.value.clone();
            list.extend_from_slice(&self.shared.parts);
            list.push(self.shared);
        }
    }
}

/// How long the lists of a load's usage were before it made a value.
struct Checkpoint {
    files: usize,
    settings: usize,
    inputs: usize,
    dependencies: usize,
    warnings: usize,
}

impl Context<'_> {
    /// Runs `make` unless an asset in memory was made from the same content, with the same flags
    /// and settings. The two then have one value, which budgets count once and a
    /// [`Device`](crate::Device) uploads once. If another thread is making it, this waits for that.
    ///
    /// `content` must stand for all that the load has read so far, and `make` must not go by the
    /// file's name. It may read settings. If it uses another file, its result is not shared.
    ///
    /// # Errors
    ///
    /// Those of `make`, which are never shared.
    pub fn deduplicate<T: Shareable>(
        &mut self,
        content: &ContentId,
        make: impl FnOnce(&mut Self) -> LoadResult<T>,
    ) -> LoadResult<T> {
        self.deduplicate_if(content, make, |_| true)
    }

    /// `is_current` says whether what `make` has read is still that content.
    fn deduplicate_if<T: Shareable>(
        &mut self,
        content: &ContentId,
        make: impl FnOnce(&mut Self) -> LoadResult<T>,
        is_current: impl FnOnce(&mut Self) -> bool,
    ) -> LoadResult<T> {
        let Some(file) = self.source().cloned() else { return make(self) };
        let mut flags = self.unmarked_flags();
        flags.retain(|(name, _)| *name != PATH_FLAG);
        let flags = flags.iter().flat_map(|(name, value)| [name.as_bytes(), value.as_bytes()]);
        let kind = std::any::type_name::<T>();
        let key = ContentId::of_parts([kind.as_bytes(), content.as_ref()].into_iter().chain(flags));

        // A load holds one claim at most, so two cannot wait for each other.
        self.claim = None;
        let (claim, made) = self.env.contents.claim(&key);
        if let Some(shared) = made.into_iter().find(|it| self.can_share::<T>(it, &file)) {
            drop(claim);
            return Ok(self.take(shared));
        }
        self.claim = Some(claim);
        let checkpoint = Checkpoint::of(self);
        let result = make(self);
        let claim = self.claim.take();
        let value = result?;
        let settings = checkpoint.settings_since(self, &file);
        let Some(settings) = settings.filter(|_| is_current(self)) else { return Ok(value) };
        let made = self.describe(value, &key, settings, &checkpoint);
        let shared = self.env.contents.insert(&key, made.into());
        drop(claim);
        Ok(self.propose(shared))
    }

    /// Gives the bytes of this content that are in memory already, or else these, for the asset to
    /// keep. Count them in its [size](Kind::memory_size): budgets then count them once.
    pub fn deduplicate_bytes(&mut self, content: &ContentId, bytes: Buffer) -> Buffer {
        let id = ContentId::of_parts([content]);
        let made = Deduplicated {
            id: id.clone(),
            kind: self.kind(),
            bytes: bytes.len() as u64,
            value: Value { size: bytes.len(), data: Arc::new(bytes) },
            parts: Vec::new(),
            settings: Vec::new(),
            warnings: Vec::new(),
            keeps_source: false,
        };
        let shared = self.env.contents.insert(&id, made.into());
        let bytes = Buffer::clone(&shared.value.clone().typed());
        self.usage.details.deduplicated.push(shared);
        bytes
    }

    /// The id of a value that this load has consumed, if that was [deduplicated](Self::deduplicate).
    pub fn content_id<T: Kind>(&self, consumed: &Arc<T>) -> Option<ContentId> {
        let shared = Deduplicated::at(&self.usage.consumed, Arc::as_ptr(consumed).addr())?;
        Some(shared.id.clone())
    }

    fn can_share<T: Kind>(&self, shared: &Deduplicated, file: &Path) -> bool {
        let settings = self.env.settings();
        let is_same = |(id, value): &(u16, String)| {
            settings.text(file, settings.schema().name_of(*id)) == *value
        };
        shared.value.data.is::<T>() && shared.settings.iter().all(is_same)
    }

    /// Records what making the value would have.
    fn take<T: Shareable>(&mut self, shared: Arc<Deduplicated>) -> T {
        for &(id, _) in &shared.settings {
            self.read_setting(self.env.registry.schema.name_of(id));
        }
        for warning in &shared.warnings {
            self.warn(warning.clone());
        }
        self.usage.details.keeps_source |= shared.keeps_source;
        // The first load has logged any flag that is misspelt.
        _ = self.flags();
        self.propose(shared)
    }

    fn propose<T: Shareable>(&mut self, shared: Arc<Deduplicated>) -> T {
        let value = T::clone(&shared.value.clone().typed());
        self.usage.candidate = Some(Candidate::new::<T>(shared));
        value
    }

    fn describe<T: Kind>(
        &self,
        value: T,
        key: &ContentId,
        settings: Vec<(u16, String)>,
        checkpoint: &Checkpoint,
    ) -> Deduplicated {
        let details = &self.usage.details;
        let (mut value, is_size_known) = measure(value);
        if !is_size_known {
            value.size = value.size.max(self.usage.bytes_taken);
        }
        let mut parts = details.deduplicated.clone();
        Deduplicated::remove_repeats(&mut parts);
        let names = &self.env.registry.schema;
        let texts = settings.iter().flat_map(|(id, value)| [names.name_of(*id), value]);
        Deduplicated {
            id: ContentId::of_parts([key.as_ref()].into_iter().chain(texts.map(str::as_bytes))),
            kind: self.kind(),
            bytes: (value.size as u64).saturating_sub(Deduplicated::total_bytes(&parts)),
            value,
            parts,
            settings,
            warnings: details.warnings[checkpoint.warnings..].to_vec(),
            keeps_source: details.keeps_source,
        }
    }
}

impl Checkpoint {
    fn of(context: &Context<'_>) -> Self {
        let (usage, details) = (&context.usage, &context.usage.details);
        Self {
            files: usage.files.len(),
            settings: usage.settings.len(),
            inputs: details.inputs.len(),
            dependencies: details.dependencies.len(),
            warnings: details.warnings.len(),
        }
    }

    /// The settings of `file` that the load has read since, or none if it has used anything new
    /// that is not of that file.
    fn settings_since(&self, context: &Context<'_>, file: &Path) -> Option<Vec<(u16, String)>> {
        let (usage, details) = (&context.usage, &context.usage.details);
        let files = usage.files[self.files..].iter().map(|(file, _)| file.path().as_str());
        let assets = details.dependencies[self.dependencies..].iter().map(|it| it.key().as_str());
        if usage.settings_error.is_some() || !files.chain(assets).all(|it| is_part_of(it, file)) {
            return None;
        }
        let (earlier, inputs) = details.inputs.split_at(self.inputs);
        // The content stands for the files that had been looked at already.
        let is_new =
            |input: &&Input| input.hash == Input::of_settings() || !earlier.contains(input);
        let inputs = inputs.iter().filter(is_new).filter_map(|input| input.file.as_ref());
        let (settings, mut read) = (context.env.settings(), Vec::new());
        for (path, fingerprint) in inputs.chain(&usage.settings[self.settings..]) {
            if !is_part_of(path.as_str(), file) {
                return None;
            }
            let Some(id) = fingerprint.setting().filter(|_| !fingerprint.is_of_shipped()) else {
                continue;
            };
            // The rules may have been saved since.
            if setting_fingerprint(&settings, file, id) != *fingerprint {
                return None;
            }
            read.push((id, settings.text(file, settings.schema().name_of(id)).into_owned()));
        }
        read.sort_unstable();
        read.dedup();
        Some(read)
    }
}
