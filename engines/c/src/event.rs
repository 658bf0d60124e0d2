//! Tells a manager's events to its observer.

use std::sync::Arc;

use sutler::vfs::parallel::lock;
use sutler::{Assets, CancelHandle, Event};

use crate::abi::{self, numbers::*};
use crate::arguments::{Opaque, c_string};
use crate::asset::status_number;
use crate::error::{call, code_of};
use crate::gate::Gate;
use crate::manager::ManagerHandle;

type Observer = extern "C" fn(Opaque, &abi::Event);

/// An observer that is on.
pub(crate) struct Observation(CancelHandle, Arc<Gate>);

impl Observation {
    fn start(assets: &Assets, observer: Observer, user: Opaque) -> Self {
        let gate = Arc::<Gate>::default();
        let own = gate.clone();
        Self(assets.observe(move |event| _ = own.pass(|| notify(observer, user, event))), gate)
    }

    pub(crate) fn end(self) {
        self.1.close();
        self.0.cancel();
    }
}

fn notify(observer: Observer, user: Opaque, event: &Event) {
    let (r#type, budget) = match event {
        Event::Status { .. } => (EVENT_STATUS, None),
        Event::Reloaded { .. } => (EVENT_RELOADED, None),
        Event::ReloadFailed { .. } => (EVENT_RELOAD_FAILED, None),
        Event::OverBudget { kind, .. } => (EVENT_OVER_BUDGET, *kind),
        Event::WithinBudget { kind, .. } => (EVENT_WITHIN_BUDGET, *kind),
        Event::WatchFailed { .. } => (EVENT_WATCH_FAILED, None),
        _ => return,
    };
    let asset = event.asset();
    let kind = c_string(asset.map(|asset| asset.kind()).or(budget).unwrap_or(""));
    let descriptor = c_string(asset.map_or("", |asset| asset.descriptor()));
    let message = c_string(&event.error().map(ToString::to_string).unwrap_or_default());
    let converted = abi::Event {
        r#type,
        status: event.status().map_or(0, status_number),
        asset_id: asset.map_or(0, |asset| asset.id().get()),
        kind: kind.as_ptr(),
        descriptor: descriptor.as_ptr(),
        message: message.as_ptr(),
        error: event.error().map_or(OK, code_of),
        reserved: 0,
    };
    observer(user, &converted);
}

#[unsafe(no_mangle)]
extern "C" fn sutler_observe(
    manager: ManagerHandle,
    observer: Option<Observer>,
    user: Opaque,
) -> i32 {
    call(|| {
        let manager = manager.get()?;
        let assets = manager.assets()?;
        let new = observer.map(|observer| Observation::start(assets, observer, user));
        let old = std::mem::replace(&mut *lock(&manager.observer), new);
        if let Some(old) = old {
            old.end();
        }
        Ok(())
    })
}
