//! Moves one asset to the device: its load, and then its pieces.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Poll, Waker, ready};

use super::source::Source;
use super::{Upload, Uploading, Written};
use crate::cache::ContentId;
use crate::diagnostics::timeline::TimelineEventKind;
use crate::error::{Error, LoadResult, Result};
use crate::plugin::Kind;
use crate::priority::Priority;
use crate::runtime::Runtime;
use crate::sync::Instant;

/// The object that the game draws with, if there is one yet.
pub(super) type Current = Option<Box<dyn Any>>;

/// [`TypedTransfer`], for a queue of all kinds.
pub(super) trait Transfer<E> {
    /// Starts the load if need be. Once that is done, gives the asset's size in main memory.
    fn poll(&mut self, priority: Priority, waker: &Waker) -> Poll<Result<u64>>;
    fn set_priority(&self, priority: Priority);
    /// Cancels its load if that has not begun, and says whether it did.
    fn cancel_if_queued(&mut self) -> bool;
    /// Whether the asset has changed since it was last taken, or its failure has been forgotten.
    fn is_stale(&self) -> bool;
    /// That of the value which `poll` has given, if its object can be shared.
    fn content(&self) -> Option<ContentId>;
    /// Ends the upload, as another asset's object will do. `last` is the one that this replaces.
    fn skip(&mut self, engine: &mut E, last: Current);
    /// Says whether there are more. Call it after `poll` has given a size, and while there are.
    fn upload_piece(&mut self, engine: &mut E, current: &mut Current) -> Result<bool>;
    fn bytes(&self, engine: &E, current: Option<&dyn Any>) -> u64;
    /// Frees the asset's main memory, unless something else keeps it.
    fn unload_asset(&mut self);
    /// Destroys its objects, and cancels its load.
    fn reset(&mut self, engine: &mut E, current: Current);
    fn unsubscribe(self: Box<Self>);
}

pub(super) struct TypedTransfer<T: Kind, E: Upload<T>> {
    source: Source<T>,
    value: Option<Arc<T>>,
    content: Option<ContentId>,
    /// The next piece. At 0 the object is yet to be created or reused.
    piece: usize,
    /// A new object that is part written.
    unfinished: Option<E::Object>,
}

impl<T: Kind, E: Upload<T>> TypedTransfer<T, E> {
    pub(super) fn new(source: Source<T>) -> Self {
        Self { source, value: None, content: None, piece: 0, unfinished: None }
    }

    /// A value that a reload made has no other owner, and freeing it can take a while.
    fn set_value(&mut self, value: Option<Arc<T>>) {
        self.piece = 0;
        if let Some(old) =
            std::mem::replace(&mut self.value, value).filter(|old| Arc::strong_count(old) == 1)
        {
            self.source.runtime().lock().deferred.discard(old);
        }
    }

    fn write(&mut self, engine: &mut E, current: &mut Current) -> LoadResult<bool> {
        let value = self.value.as_ref().expect("an upload follows a load");
        let mut old = current.as_mut().and_then(|object| object.downcast_mut());
        let descriptor = self.source.descriptor();
        let upload = Uploading { descriptor, piece: self.piece, is_streamed: false };
        if self.piece == 0 {
            Self::destroy_unfinished(engine, &mut self.unfinished);
            if !old.as_mut().is_some_and(|old| engine.reuse(old, value)) {
                self.unfinished = Some(engine.create(value, &upload)?);
            }
        }
        let object = self.unfinished.as_mut().or(old).expect("it was created or reused");
        if engine.write(object, value, &upload)? == Written::Part {
            self.piece += 1;
            return Ok(true);
        }
        if let Some(new) = self.unfinished.take() {
            Self::destroy(engine, current.replace(Box::new(new)));
        }
        Ok(false)
    }

    fn finish(&mut self, engine: &mut E) {
        Self::destroy_unfinished(engine, &mut self.unfinished);
        self.set_value(None);
        self.unload_asset();
    }

    fn destroy(engine: &mut E, current: Current) {
        if let Some(Ok(object)) = current.map(<Box<dyn Any>>::downcast) {
            engine.destroy(*object);
        }
    }

    fn destroy_unfinished(engine: &mut E, unfinished: &mut Option<E::Object>) {
        if let Some(object) = unfinished.take() {
            engine.destroy(object);
        }
    }
}

impl<T: Kind, E: Upload<T>> Transfer<E> for TypedTransfer<T, E> {
    fn poll(&mut self, priority: Priority, waker: &Waker) -> Poll<Result<u64>> {
        let (value, content) = ready!(self.source.poll(priority, waker))?;
        self.content = content.filter(|_| !E::KEEPS_ASSET);
        let size = value.memory_size() as u64;
        self.set_value(Some(value));
        Poll::Ready(Ok(size))
    }

    fn set_priority(&self, priority: Priority) {
        self.source.set_priority(priority);
    }

    fn cancel_if_queued(&mut self) -> bool {
        self.source.cancel_if_queued()
    }

    fn is_stale(&self) -> bool {
        self.source.is_stale()
    }

    fn content(&self) -> Option<ContentId> {
        self.content.clone()
    }

    fn skip(&mut self, engine: &mut E, last: Current) {
        Self::destroy(engine, last);
        self.finish(engine);
    }

    fn upload_piece(&mut self, engine: &mut E, current: &mut Current) -> Result<bool> {
        let timer = UploadTimer::start(self.source.runtime());
        let has_more = self.write(engine, current);
        timer.stop(self.source.runtime(), T::NAME, self.source.descriptor());
        if !matches!(has_more, Ok(true)) {
            self.finish(engine);
        }
        has_more.map_err(|error| Error::from_boxed(error).wanted_by(self.source.descriptor()))
    }

    fn bytes(&self, engine: &E, current: Option<&dyn Any>) -> u64 {
        let current = current.and_then(|object| object.downcast_ref());
        self.unfinished.iter().chain(current).map(|object| engine.size(object)).sum()
    }

    fn unload_asset(&mut self) {
        if !E::KEEPS_ASSET {
            self.source.unload_asset();
        }
    }

    fn reset(&mut self, engine: &mut E, current: Current) {
        Self::destroy_unfinished(engine, &mut self.unfinished);
        Self::destroy(engine, current);
        self.set_value(None);
        self.source.reset();
    }

    fn unsubscribe(self: Box<Self>) {
        self.source.unsubscribe();
    }
}

/// Puts one piece of an upload on the timeline, while a monitor keeps one.
pub(super) struct UploadTimer(Option<Instant>);

impl UploadTimer {
    pub(super) fn start(runtime: &Runtime) -> Self {
        Self(runtime.env.is_timed.load(Relaxed).then(Instant::now))
    }

    pub(super) fn stop(self, runtime: &Runtime, kind: &'static str, descriptor: &str) {
        if let Some(time) = self.0.map(|started| started.elapsed())
            && let Some(timeline) = runtime.lock().diagnostics.timeline()
        {
            timeline.push(kind, descriptor, 0, time, TimelineEventKind::Upload);
        }
    }
}
