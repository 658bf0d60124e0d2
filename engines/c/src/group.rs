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

pub(crate) fn selection(assets: &Assets, selectors: &[Selector]) -> Result<Selection> {
    selectors.iter().try_fold(Selection::new(), |so_far, selector| select(assets, so_far, selector))
}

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
        let assets = manager.assets()?;
        let group = assets.group(selection(assets, selectors.items(count, "selectors")?)?);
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
    call(|| out.fill(size, || Ok(group.get()?.progress().into())))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_group_wait(group: GroupHandle) -> i32 {
    call(|| Ok(group.get()?.wait()?))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_group_release(group: GroupHandle) -> i32 {
    call(|| group.take().map(drop))
}
