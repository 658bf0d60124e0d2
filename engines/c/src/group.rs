//! Groups of assets.

use std::sync::Arc;

use sutler::{Assets, Group, Priority, Selection};

use crate::abi::numbers::{BY_GLOB, BY_GROUP, BY_KEY};
use crate::abi::{Progress, Selector};
use crate::arguments::{Array, Count, Out, SizeOf, Versioned};
use crate::error::{CallError, Result, call};
use crate::handle::{Handle, handle_target};
use crate::kinds;
use crate::manager::ManagerHandle;

type GroupHandle = Handle<Arc<Group>>;
handle_target!(Arc<Group>, Group);

fn select(assets: &Assets, selection: Selection, selector: &Selector) -> Result<Selection> {
    let text = selector.text.required("text")?;
    Ok(match (selector.by, selector.kind.optional("kind")?) {
        (BY_GLOB, None) => selection.glob(text),
        (BY_GLOB, Some(kind)) => selection.glob_as_any(kinds::named(kind)?, text),
        (BY_KEY, kind) => selection.key(kinds::key(assets, kind, text)?),
        (BY_GROUP, None) => selection.in_group(text),
        (BY_GROUP, Some(_)) => return Err(CallError::argument("SUTLER_BY_GROUP takes no kind")),
        (other, _) => return Err(CallError::unknown("by", other)),
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_group_request(
    manager: ManagerHandle,
    selectors: Array<Selector>,
    count: Count<Selector>,
    priority: i16,
    out: Out<GroupHandle>,
) -> i32 {
    call(|| {
        let (out, manager) = (out.required("group")?, manager.get()?);
        let (assets, mut selection) = (manager.assets()?, Selection::new());
        for selector in selectors.items(count, "selectors")? {
            selection = select(assets, selection, selector)?;
        }
        let group = assets.group(selection);
        group.set_priority(Priority::new(priority));
        out.set(Handle::new(Arc::new(group))?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_group_set_priority(group: GroupHandle, priority: i16) -> i32 {
    call(|| group.get().map(|group| group.set_priority(Priority::new(priority))))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_group_progress(
    group: GroupHandle,
    out: Versioned<Progress>,
    size: SizeOf<Progress>,
) -> i32 {
    call(|| {
        out.fill(size, || {
            let progress = group.get()?.progress();
            Ok(Progress {
                total: progress.total as u64,
                loaded: progress.loaded as u64,
                failed: progress.failed as u64,
                total_bytes: progress.total_bytes,
                done_bytes: progress.done_bytes,
                fraction: progress.fraction(),
                is_done: progress.is_done.into(),
            })
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_group_wait(group: GroupHandle) -> i32 {
    call(|| Ok(group.get()?.wait()?))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_group_release(group: GroupHandle) -> i32 {
    call(|| group.take().map(drop))
}
