//! The parts of streaming that know an asset's kind, behind traits that do not.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::task::{Poll, Waker, ready};

use super::policy::LevelCost;
use super::size::ScreenSize;
use crate::cache::{ContentId, Input};
use crate::device::source::Source;
use crate::device::transfer::UploadTimer;
use crate::device::{UploadLevels, Uploading, Written};
use crate::error::{Error, LoadResult, Result};
use crate::plugin::{Key, Level, Levels, Streamable};
use crate::priority::Priority;
use crate::request::Request;
use crate::runtime::Runtime;

/// Gets an asset's coarse levels, at first and after each reload. See [`Source`].
pub(super) trait CoarseSource<E> {
    fn kind(&self) -> &'static str;
    fn descriptor(&self) -> &str;
    fn poll(&mut self, engine: &E, waker: &Waker) -> Poll<Result<Coarse<E>>>;
    fn cancel_if_queued(&mut self) -> bool;
    fn is_stale(&self) -> bool;
    fn reload_error(&self) -> Option<Error>;
    fn retry(&self);
    fn unsubscribe(self: Box<Self>);
}

/// An asset's coarse levels, and all that they say of it.
pub(super) struct Coarse<E> {
    /// It has them, and is ready to upload.
    pub(super) object: Box<dyn LevelObject<E>>,
    pub(super) costs: Vec<LevelCost>,
    pub(super) memory_size: u64,
    pub(super) content: Option<ContentId>,
    pub(super) inputs: Vec<Input>,
}

/// An engine's object, and the change of its levels that is under way.
pub(super) trait LevelObject<E> {
    /// The one to draw with.
    fn get(&self) -> Option<&dyn Any>;
    fn level_count(&self) -> u32;
    /// With any new object that is part written.
    fn bytes(&self, engine: &E) -> u64;
    fn can_copy_levels(&self, engine: &E, first: u32) -> bool;
    fn load(&mut self, runtime: &Runtime, descriptor: &str, levels: Range<u32>, priority: Priority);
    fn set_priority(&self, priority: Priority);
    /// Says, once the load is done, whether it is of the version that has these `inputs`.
    fn poll(&mut self, inputs: &[Input], waker: &Waker) -> Poll<Result<bool>>;
    /// Takes a step towards an object that starts at `first`: from what has loaded or, with no load,
    /// from the old object alone.
    fn upload_piece(&mut self, to: Destination<'_, E>, first: u32) -> Result<Written>;
    /// Ends any change, and frees what it had loaded and made.
    fn end_change(&mut self, runtime: &Runtime, engine: &mut E);
    fn destroy(&mut self, engine: &mut E);
}

pub(super) struct Destination<'a, E> {
    pub(super) runtime: &'a Runtime,
    pub(super) engine: &'a mut E,
    pub(super) descriptor: &'a str,
}

/// A value up to this size is freed where it is, as that costs less than waking a worker.
const SMALL_VALUE: usize = 64 << 10;

impl<T: Streamable, E: UploadLevels<T> + 'static> CoarseSource<E> for Source<T> {
    fn kind(&self) -> &'static str {
        T::NAME
    }

    fn descriptor(&self) -> &str {
        Source::descriptor(self)
    }

    fn poll(&mut self, engine: &E, waker: &Waker) -> Poll<Result<Coarse<E>>> {
        let (value, content) = ready!(Source::poll(self, Priority::NORMAL, waker))?;
        let (inputs, table) = (self.inputs(), value.level_table());
        self.unload_asset();
        let cost = |level| LevelCost {
            bytes: engine.size_from(&value, level),
            enough_for: ScreenSize::of(table.levels()[level as usize].pixels),
        };
        let costs = (0..=table.loaded().start).map(cost).collect();
        let memory_size = value.memory_size() as u64;
        let object = Box::new(TypedObject::<T, E> {
            levels: table.levels().into(),
            current: None,
            request: None,
            value: Some(value),
            is_growing: false,
            unfinished: None,
            piece: 0,
        });
        Poll::Ready(Ok(Coarse { object, costs, memory_size, content, inputs }))
    }

    fn cancel_if_queued(&mut self) -> bool {
        Source::cancel_if_queued(self)
    }

    fn is_stale(&self) -> bool {
        Source::is_stale(self)
    }

    fn reload_error(&self) -> Option<Error> {
        crate::device::subscription::reload_error::<T>(self.runtime(), Source::descriptor(self))
    }

    fn retry(&self) {
        Source::retry(self);
    }

    fn unsubscribe(mut self: Box<Self>) {
        self.unload_asset();
        Source::unsubscribe(*self);
    }
}

struct TypedObject<T: Streamable, E: UploadLevels<T>> {
    levels: Box<[Level]>,
    current: Option<E::Object>,
    /// With the levels that it is for.
    request: Option<(Request<T>, Range<u32>)>,
    value: Option<Arc<T>>,
    /// Whether the value lacks levels that are to come from the current object.
    is_growing: bool,
    unfinished: Option<E::Object>,
    piece: usize,
}

impl<T: Streamable, E: UploadLevels<T>> TypedObject<T, E> {
    fn write(&mut self, engine: &mut E, descriptor: &str, first: u32) -> LoadResult<Written> {
        let upload = Uploading { descriptor, piece: self.piece, is_streamed: true };
        let new = match (self.unfinished.take(), &self.value, &self.current) {
            (Some(new), ..) => new,
            (_, Some(finer), Some(old)) if self.is_growing => engine.grow(old, finer, &upload)?,
            (_, Some(value), _) => engine.create(value, &upload)?,
            (_, None, old) => engine.shrink(old.as_ref().expect("it has levels to drop"), first)?,
        };
        let new = self.unfinished.insert(new);
        if let Some(value) = &self.value
            && engine.write(new, value, &upload)? == Written::Part
        {
            self.piece += 1;
            return Ok(Written::Part);
        }
        self.destroy(engine);
        self.current = self.unfinished.take();
        Ok(Written::All)
    }
}

impl<T: Streamable, E: UploadLevels<T>> LevelObject<E> for TypedObject<T, E> {
    fn get(&self) -> Option<&dyn Any> {
        self.current.as_ref().map(|object| object as _)
    }

    fn level_count(&self) -> u32 {
        self.levels.len() as u32
    }

    fn bytes(&self, engine: &E) -> u64 {
        self.current.iter().chain(&self.unfinished).map(|object| engine.size(object)).sum()
    }

    fn can_copy_levels(&self, engine: &E, first: u32) -> bool {
        self.current.as_ref().is_some_and(|old| engine.can_copy_levels(old, first))
    }

    fn load(
        &mut self,
        runtime: &Runtime,
        descriptor: &str,
        levels: Range<u32>,
        priority: Priority,
    ) {
        let key = Levels::Range(levels.clone()).of(&Key::<T>::from(descriptor));
        // Not a request of the game's, so no trace has it prefetched into main memory.
        let (slot, _) = runtime.cache.acquire(crate::plugin::vtable::<T>(), key.as_str());
        self.is_growing = levels.end < self.level_count();
        self.request = Some((Request::new(slot, priority), levels));
    }

    fn set_priority(&self, priority: Priority) {
        if let Some((request, _)) = self.request.as_ref().filter(|it| it.0.priority() != priority) {
            request.set_priority(priority);
        }
    }

    fn poll(&mut self, inputs: &[Input], waker: &Waker) -> Poll<Result<bool>> {
        let (request, levels) = self.request.as_ref().expect("a poll follows a load");
        let asset = ready!(request.watch(waker))?;
        let value = self.value.insert(asset.snapshot());
        let (table, record) = (value.level_table(), asset.slot.record());
        Poll::Ready(Ok((table.levels(), &table.loaded()) == (&self.levels, levels)
            && !Input::disagree(&record.inputs(&asset.slot.descriptor), inputs)))
    }

    fn upload_piece(&mut self, to: Destination<'_, E>, first: u32) -> Result<Written> {
        let Destination { runtime, engine, descriptor } = to;
        let timer = UploadTimer::start(runtime);
        let written = self.write(engine, descriptor, first);
        timer.stop(runtime, T::NAME, descriptor);
        written.map_err(|error| Error::from_boxed(error).wanted_by(descriptor))
    }

    fn end_change(&mut self, runtime: &Runtime, engine: &mut E) {
        self.piece = 0;
        if let Some(unfinished) = self.unfinished.take() {
            engine.destroy(unfinished);
        }
        let is_slow_to_free =
            |it: &Arc<T>| Arc::strong_count(it) == 1 && it.memory_size() > SMALL_VALUE;
        if let Some(value) = self.value.take().filter(is_slow_to_free) {
            runtime.lock().deferred.discard(value);
        }
        if let Some(slot) = self.request.take().map(|(request, _)| request.slot()) {
            runtime.lock().discard_if_range(&slot);
        }
    }

    fn destroy(&mut self, engine: &mut E) {
        if let Some(object) = self.current.take() {
            engine.destroy(object);
        }
    }
}
