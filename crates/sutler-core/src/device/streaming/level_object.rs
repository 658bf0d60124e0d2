//! One streamed object of an engine's, with the load and the upload that change its levels.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::task::{Poll, Waker, ready};

use crate::device::subscription::{ReloadSubscription, Taken};
use crate::device::transfer::UploadTimer;
use crate::device::version::Version;
use crate::device::{UploadLevels, Uploading, Written};
use crate::error::{Error, LoadResult, Result};
use crate::plugin::{Key, LevelTable, Levels, Streamable};
use crate::priority::Priority;
use crate::request::Request;
use crate::runtime::Runtime;

/// [`TypedObject`], for a list of all kinds.
pub(super) trait LevelObject<E> {
    /// The one to draw with.
    fn get(&self) -> Option<&dyn Any>;
    fn table(&self) -> &Arc<LevelTable>;
    fn level_count(&self) -> u32;
    /// With any new object that is part written.
    fn bytes(&self, engine: &E) -> u64;
    fn can_copy_levels(&self, engine: &E, first: u32) -> bool;
    fn load(&mut self, runtime: &Runtime, descriptor: &str, levels: Range<u32>, priority: Priority);
    fn set_priority(&self, priority: Priority);
    /// Says, once the load is done, whether it is of this version.
    fn poll(&mut self, version: &Version, waker: &Waker) -> Poll<Result<bool>>;
    /// Takes a step towards an object that starts at `first`: from what has loaded or, with no load,
    /// from the old object alone.
    fn upload_piece(&mut self, to: Destination<'_, E>, first: u32) -> Result<Written>;
    /// Ends any change, and frees what it had loaded and made.
    fn end_change(&mut self, engine: &mut E);
    fn destroy(&mut self, engine: &mut E);
}

pub(super) struct Destination<'a, E> {
    pub(super) runtime: &'a Runtime,
    pub(super) engine: &'a mut E,
    pub(super) descriptor: &'a str,
}

pub(super) struct TypedObject<T: Streamable, E: UploadLevels<T>> {
    table: Arc<LevelTable>,
    current: Option<E::Object>,
    /// With the levels that it is for.
    request: Option<(Request<ReloadSubscription<T>>, Range<u32>)>,
    value: Option<Arc<T>>,
    /// Whether the value lacks levels that are to come from the current object.
    is_growing: bool,
    unfinished: Option<E::Object>,
    piece: usize,
}

impl<T: Streamable, E: UploadLevels<T>> TypedObject<T, E> {
    /// It is ready to upload these coarse levels.
    pub(super) fn new(table: LevelTable, coarse: Arc<T>) -> Self {
        let (current, request, unfinished) = Default::default();
        let (table, value) = (table.into(), Some(coarse));
        Self { table, current, request, value, is_growing: false, unfinished, piece: 0 }
    }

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

    fn table(&self) -> &Arc<LevelTable> {
        &self.table
    }

    fn level_count(&self) -> u32 {
        self.table.levels().len() as u32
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
        self.is_growing = levels.end < self.level_count();
        self.request =
            Some((ReloadSubscription::request_own(runtime, key.as_str(), priority), levels));
    }

    fn set_priority(&self, priority: Priority) {
        if let Some((request, _)) = self.request.as_ref().filter(|it| it.0.priority() != priority) {
            request.set_priority(priority);
        }
    }

    fn poll(&mut self, version: &Version, waker: &Waker) -> Poll<Result<bool>> {
        let (request, _) = self.request.as_ref().expect("a poll follows a load");
        let taken = Taken::from(&ready!(request.watch(waker))?).expect("no one else has it");
        let wanted = self.request.take().map(|(_, levels)| levels);
        let table = self.value.insert(taken.value).level_table();
        let has_same_levels =
            table.levels() == self.table.levels() && Some(table.loaded()) == wanted;
        Poll::Ready(Ok(has_same_levels && !taken.version.disagrees_with(version)))
    }

    fn upload_piece(&mut self, to: Destination<'_, E>, first: u32) -> Result<Written> {
        let Destination { runtime, engine, descriptor } = to;
        let timer = UploadTimer::start(runtime);
        let written = self.write(engine, descriptor, first);
        timer.stop(runtime, T::NAME, descriptor);
        written.map_err(|error| Error::from_boxed(error).wanted_by(descriptor))
    }

    fn end_change(&mut self, engine: &mut E) {
        (self.request, self.value, self.piece) = (None, None, 0);
        if let Some(unfinished) = self.unfinished.take() {
            engine.destroy(unfinished);
        }
    }

    fn destroy(&mut self, engine: &mut E) {
        if let Some(object) = self.current.take() {
            engine.destroy(object);
        }
    }
}
