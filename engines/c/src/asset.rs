//! Asking for assets of any kind, and letting them go.

use sutler::{Priority, Status};

use crate::abi::Info;
use crate::abi::numbers::*;
use crate::arguments::{Out, SizeOf, Text, Versioned};
use crate::entry::AssetEntry;
use crate::error::{Result, call};
use crate::handle::Handle;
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
fn return_handle(out: Out<Handle<AssetEntry>>, source: impl FnOnce() -> Result<Source>) -> i32 {
    call(|| {
        out.required("asset")?.set(Handle::new(AssetEntry::new(source()?))?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_load(
    manager: ManagerHandle,
    kind: Text,
    descriptor: Text,
    asset: Out<Handle<AssetEntry>>,
) -> i32 {
    return_handle(asset, || {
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
    asset: Out<Handle<AssetEntry>>,
) -> i32 {
    return_handle(asset, || {
        let (manager, descriptor) = (manager.get()?, descriptor.required("descriptor")?);
        let key = kinds::key(manager.assets()?, kind.optional("kind")?, descriptor)?;
        Ok(Source::Request(manager.assets()?.request_any(&key, Priority::new(priority))))
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_asset_set_priority(asset: Handle<AssetEntry>, priority: i16) -> i32 {
    call(|| {
        if let Source::Request(request) = &*asset.source()? {
            request.set_priority(Priority::new(priority));
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_asset_wait(asset: Handle<AssetEntry>) -> i32 {
    call(|| {
        if let Source::Request(request) = &*asset.source()? {
            request.wait()?;
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_asset_info(
    asset: Handle<AssetEntry>,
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
extern "C" fn sutler_asset_clone(asset: Handle<AssetEntry>, clone: Out<Handle<AssetEntry>>) -> i32 {
    return_handle(clone, || Ok(Source::clone(&*asset.source()?)))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_asset_snapshot(
    asset: Handle<AssetEntry>,
    snapshot: Out<Handle<AssetEntry>>,
) -> i32 {
    return_handle(snapshot, || {
        let source = asset.source()?;
        let (revision, value) = source.value()?;
        Ok(Source::Snapshot { kind: source.kind(), revision, value })
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_asset_release(asset: Handle<AssetEntry>) -> i32 {
    call(|| asset.release())
}
