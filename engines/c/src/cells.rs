//! Cells, which load by their distance from viewers.

use std::ffi::c_char;
use std::sync::{Arc, Mutex, TryLockError};
use std::time::Duration;

use sutler::{CellEvent, Cells, Group, Scene, Status, Texture};

use crate::abi::{self, numbers::*};
use crate::arguments::{Array, Count, Opaque, Out, SizeOf, Versioned, c_string};
use crate::error::{CallError, Result, call, code_of};
use crate::handle::{Handle, handle_target};
use crate::manager::ManagerHandle;
use crate::{group, viewer};

pub(crate) struct CellsEntry {
    /// For the kinds of keys. As a handle, it does not keep a destroyed manager running.
    manager: ManagerHandle,
    cells: Mutex<Cells<u64>>,
}

type CellsHandle = Handle<Arc<CellsEntry>>;
handle_target!(Arc<CellsEntry>, Cells);

type CellFn = extern "C" fn(Opaque, &abi::CellEvent);
type KeyFn = extern "C" fn(Opaque, *const c_char, *const c_char);

impl CellsHandle {
    /// It never waits for the lock, as the call that has it may be waiting for this one's loader.
    fn locked<R>(self, work: impl FnOnce(&mut Cells<u64>) -> R) -> Result<R> {
        let entry = self.get()?;
        let mut cells = match entry.cells.try_lock() {
            Ok(cells) => cells,
            Err(TryLockError::Poisoned(cells)) => cells.into_inner(),
            Err(TryLockError::WouldBlock) => {
                return Err(CallError::argument("the cells are inside another call"));
            }
        };
        Ok(work(&mut cells))
    }

    /// Stops if a callback destroys the cells, after which its `user` may be freed.
    fn tell_each<T>(self, items: impl IntoIterator<Item = T>, tell: impl FnMut(T)) {
        items.into_iter().take_while(|_| self.with(|_| ()).is_ok()).for_each(tell);
    }
}

fn not_negative(name: &str, number: f32) -> Result<f32> {
    if number >= 0.0 { Ok(number) } else { Err(CallError::unknown(name, number)) }
}

fn notify(tell: CellFn, user: Opaque, event: &CellEvent<u64>) {
    let (r#type, &cell, error) = match event {
        CellEvent::Ready(cell) => (CELL_READY, cell, None),
        CellEvent::Failed(cell, error) => (CELL_FAILED, cell, Some(error)),
        CellEvent::Dropped(cell) => (CELL_DROPPED, cell, None),
        _ => return,
    };
    let message = c_string(&error.map(ToString::to_string).unwrap_or_default());
    let error = error.map_or(OK, code_of);
    tell(user, &abi::CellEvent { cell, message: message.as_ptr(), r#type, error });
}

#[unsafe(no_mangle)]
extern "C" fn sutler_cells_create(
    manager: ManagerHandle,
    range: f32,
    out: Out<CellsHandle>,
) -> i32 {
    call(|| {
        let out = out.required("cells")?;
        let cells = Cells::new(manager.get()?.assets()?, not_negative("range", range)?).into();
        out.set(Handle::new(Arc::new(CellsEntry { manager, cells }))?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_cells_destroy(cells: CellsHandle) -> i32 {
    call(|| cells.take().map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_cells_set_range(cells: CellsHandle, range: f32) -> i32 {
    call(|| cells.locked(|cells| not_negative("range", range).map(|it| cells.set_range(it)))?)
}

#[unsafe(no_mangle)]
extern "C" fn sutler_cells_set_margin(cells: CellsHandle, margin: f32) -> i32 {
    call(|| cells.locked(|cells| not_negative("margin", margin).map(|it| cells.set_margin(it)))?)
}

#[unsafe(no_mangle)]
extern "C" fn sutler_cells_set_lead(cells: CellsHandle, seconds: f32) -> i32 {
    call(|| {
        let lead = Duration::try_from_secs_f32(seconds)
            .map_err(|_| CallError::unknown("seconds", seconds));
        cells.locked(|cells| lead.map(|lead| cells.set_lead(lead)))?
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_cells_insert(
    cells: CellsHandle,
    cell: u64,
    bounds: Array<abi::Bounds>,
    selectors: Array<abi::Selector>,
    count: Count<abi::Selector>,
    flags: u32,
) -> i32 {
    call(|| {
        let (manager, &bounds) = (cells.get()?.manager.get()?, bounds.one("bounds")?);
        let selection = group::selection(manager.assets()?, selectors.items(count, "selectors")?)?;
        let selection = match flags {
            0 => selection,
            CELL_COARSE => selection.coarse::<Texture>().coarse::<Scene>(),
            other => return Err(CallError::unknown("flags", other)),
        };
        cells.locked(|cells| cells.insert(cell, bounds.into(), selection))
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_cells_remove(cells: CellsHandle, cell: u64) -> i32 {
    call(|| {
        let was_there = cells.locked(|cells| cells.remove(&cell))?;
        if was_there { Ok(()) } else { Err(CallError::missing(format!("cell {cell}"))) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_cells_update(
    cells: CellsHandle,
    viewers: Array<abi::Viewer>,
    count: Count<abi::Viewer>,
    tell: Option<CellFn>,
    user: Opaque,
) -> i32 {
    call(|| {
        let viewers = viewer::viewers(viewers, count)?;
        let events = cells.locked(|cells| cells.update(&viewers))?;
        if let Some(tell) = tell {
            cells.tell_each(events, |event| notify(tell, user, &event));
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_cells_wait(
    cells: CellsHandle,
    viewers: Array<abi::Viewer>,
    count: Count<abi::Viewer>,
    distance: f32,
) -> i32 {
    call(|| {
        let (viewers, distance) =
            (viewer::viewers(viewers, count)?, not_negative("distance", distance)?);
        Ok(cells.locked(|cells| cells.wait(&viewers, distance))??)
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_cells_progress(
    cells: CellsHandle,
    viewers: Array<abi::Viewer>,
    count: Count<abi::Viewer>,
    distance: f32,
    out: Versioned<abi::Progress>,
    size: SizeOf<abi::Progress>,
) -> i32 {
    call(|| {
        out.fill(size, || {
            let (viewers, distance) =
                (viewer::viewers(viewers, count)?, not_negative("distance", distance)?);
            cells.locked(|cells| cells.progress(&viewers, distance).into())
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_cells_list(
    cells: CellsHandle,
    cell: u64,
    each: Option<KeyFn>,
    user: Opaque,
) -> i32 {
    call(|| {
        let members = cells.locked(|cells| cells.group(&cell).map(Group::members))?;
        let each = each.ok_or_else(|| CallError::null("each"))?;
        let loaded = members.into_iter().flatten().filter(|it| it.status() == Status::Loaded);
        cells.tell_each(loaded, |member| {
            each(user, c_string(member.kind()).as_ptr(), c_string(member.descriptor()).as_ptr());
        });
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_cells_retry(cells: CellsHandle) -> i32 {
    call(|| cells.locked(Cells::retry).map(drop))
}
