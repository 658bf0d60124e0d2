//! Asking for assets of any kind, and letting them go.

use std::sync::Arc;

use sutler::{Priority, Status};

use crate::abi::Info;
use crate::abi::numbers::*;
use crate::arguments::{Out, SizeOf, Text, Versioned};
use crate::claim::{Claim, Snapshot};
use crate::fault::{Fault, Result, call};
use crate::handle::Handle;
use crate::holder::Holder;
use crate::kinds::Class;
use crate::manager::ManagerHandle;

pub(crate) fn status_number(status: Status) -> u32 {
    match status {
        Status::Queued => QUEUED,
        Status::Loading => LOADING,
        Status::Loaded => LOADED,
        Status::Cached => CACHED,
        Status::Failed => FAILED,
        _ => UNLOADED,
    }
}

/// Runs the body of an exported function that gives C a handle to release.
fn hand_out(out: Out<Handle<Holder>>, claim: impl FnOnce() -> Result<Arc<dyn Claim>>) -> i32 {
    call(|| {
        out.required("asset")?.set(Handle::new(Holder::new(claim()?))?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_load(
    manager: ManagerHandle,
    kind: Text,
    descriptor: Text,
    asset: Out<Handle<Holder>>,
) -> i32 {
    hand_out(asset, || {
        let (manager, descriptor) = (manager.get()?, descriptor.required("descriptor")?);
        let class = Class::chosen(manager.assets()?, kind.optional("kind")?, descriptor)?;
        Ok((class.load)(manager.assets()?, descriptor)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_request(
    manager: ManagerHandle,
    kind: Text,
    descriptor: Text,
    priority: i16,
    asset: Out<Handle<Holder>>,
) -> i32 {
    hand_out(asset, || {
        let (manager, descriptor) = (manager.get()?, descriptor.required("descriptor")?);
        let class = Class::chosen(manager.assets()?, kind.optional("kind")?, descriptor)?;
        Ok((class.request)(manager.assets()?, descriptor, Priority::new(priority)))
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_asset_set_priority(asset: Handle<Holder>, priority: i16) -> i32 {
    call(|| asset.claim().map(|claim| claim.set_priority(Priority::new(priority))))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_asset_wait(asset: Handle<Holder>) -> i32 {
    call(|| asset.claim()?.wait())
}

#[unsafe(no_mangle)]
extern "C" fn sutler_asset_info(
    asset: Handle<Holder>,
    out: Versioned<Info>,
    size: SizeOf<Info>,
) -> i32 {
    call(|| {
        out.fill(size, || {
            let claim = asset.claim()?;
            let (asset_id, status, bytes) = claim.info().map_or((0, LOADED, 0), |info| {
                (info.id().get(), status_number(info.status()), info.memory_size())
            });
            let kind = Class::named(claim.kind())?.name.as_ptr();
            Ok(Info { kind, asset_id, bytes, status, revision: claim.revision().unwrap_or(0) })
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_asset_clone(asset: Handle<Holder>, clone: Out<Handle<Holder>>) -> i32 {
    hand_out(clone, || Ok(asset.claim()?.duplicate()))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_asset_snapshot(asset: Handle<Holder>, snapshot: Out<Handle<Holder>>) -> i32 {
    hand_out(snapshot, || {
        let claim = asset.claim()?;
        Ok(Snapshot::claim(claim.kind(), claim.value()?))
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_asset_release(asset: Handle<Holder>) -> i32 {
    call(|| {
        if asset.with(|holder| holder.is_lent)? {
            return Err(Fault::argument(
                "the handle is borrowed; sutler_asset_clone gives one to keep",
            ));
        }
        asset.take().map(drop)
    })
}
