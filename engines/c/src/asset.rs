//! Asking for assets of any kind, and letting them go.

use sutler::{Priority, Status};

use crate::abi::Info;
use crate::abi::numbers::*;
use crate::arguments::{Out, SizeOf, Text, Versioned};
use crate::fault::{Fault, Result, call};
use crate::handle::Handle;
use crate::holder::Holder;
use crate::kinds;
use crate::manager::ManagerHandle;
use crate::source::Source;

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
fn hand_out(out: Out<Handle<Holder>>, source: impl FnOnce() -> Result<Source>) -> i32 {
    call(|| {
        out.required("asset")?.set(Handle::new(Holder::new(source()?))?);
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
        let key = kinds::key(manager.assets()?, kind.optional("kind")?, descriptor)?;
        Ok(Source::Asset(manager.assets()?.load_any(&key)?))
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
        let key = kinds::key(manager.assets()?, kind.optional("kind")?, descriptor)?;
        Ok(Source::Request(manager.assets()?.request_any(&key, Priority::new(priority))))
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_asset_set_priority(asset: Handle<Holder>, priority: i16) -> i32 {
    call(|| {
        if let Source::Request(request) = &*asset.source()? {
            request.set_priority(Priority::new(priority));
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_asset_wait(asset: Handle<Holder>) -> i32 {
    call(|| {
        if let Source::Request(request) = &*asset.source()? {
            request.wait()?;
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_asset_info(
    asset: Handle<Holder>,
    out: Versioned<Info>,
    size: SizeOf<Info>,
) -> i32 {
    call(|| {
        out.fill(size, || {
            let source = asset.source()?;
            let (asset_id, status, bytes, revision) = match source.info() {
                Some(it) => {
                    (it.id().get(), status_number(it.status()), it.memory_size(), it.revision())
                }
                None => (0, LOADED, 0, source.value()?.0),
            };
            Ok(Info {
                kind: kinds::c_name(source.kind())?.as_ptr(),
                asset_id,
                bytes,
                status,
                revision,
            })
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_asset_clone(asset: Handle<Holder>, clone: Out<Handle<Holder>>) -> i32 {
    hand_out(clone, || Ok(Source::clone(&*asset.source()?)))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_asset_snapshot(asset: Handle<Holder>, snapshot: Out<Handle<Holder>>) -> i32 {
    hand_out(snapshot, || {
        let source = asset.source()?;
        let (revision, value) = source.value()?;
        Ok(Source::Snapshot { kind: source.kind(), revision, value })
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
