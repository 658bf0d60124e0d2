//! Devices, which stream assets to an engine that is written in C. The policy is all the core's.
//!
//! A device cannot leave its thread, so it lives in that thread's list, and the table of handles
//! only says whether it exists.

pub(crate) mod engine;
mod scene;
mod streamed;
mod streamed_assets;
mod texture;

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::time::Duration;

use crate::abi;
use crate::arguments::{Out, SizeOf, Versioned};
use crate::budget::{NO_BUDGET, limit};
use crate::error::{CallError, Result, call};
use crate::handle::{Handle, handle_target};
use crate::manager::ManagerHandle;
use engine::Engine;
use streamed_assets::StreamedAssets;

type Device = sutler::Device<Engine>;

pub(crate) struct DeviceEntry;

type DeviceHandle = Handle<DeviceEntry>;
handle_target!(DeviceEntry, Device);

struct LocalDevice {
    device: Device,
    streamed: StreamedAssets,
}

type Devices = Vec<(DeviceHandle, Rc<RefCell<LocalDevice>>)>;

thread_local! {
    /// Never dropped: by the end of a thread or a program, its engine may be gone.
    static DEVICES: ManuallyDrop<RefCell<Devices>> =
        const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

impl DeviceHandle {
    fn borrowed<R>(self, work: impl FnOnce(&mut Device) -> R) -> Result<R> {
        self.local(|local| work(&mut local.device))
    }

    fn local<R>(self, work: impl FnOnce(&mut LocalDevice) -> R) -> Result<R> {
        let find =
            |devices: &Devices| Some(devices.iter().find(|(own, _)| *own == self)?.1.clone());
        let Some(device) = DEVICES.with(|devices| find(&devices.borrow())) else {
            self.with(|_| ())?;
            return Err(CallError::argument("the device belongs to another thread"));
        };
        let is_busy = |_| CallError::argument("a device cannot be called from inside its own call");
        let mut local = device.try_borrow_mut().map_err(is_busy)?;
        local.streamed.remove_released();
        Ok(work(&mut local))
    }
}

#[unsafe(no_mangle)]
extern "C" fn sutler_device_create(
    manager: ManagerHandle,
    engine: Versioned<abi::Engine>,
    size: SizeOf<abi::Engine>,
    out: Out<DeviceHandle>,
) -> i32 {
    call(|| {
        let (out, manager) = (out.required("device")?, manager.get()?);
        let device = Device::new(manager.assets()?, Engine::new(engine.read(size)?)?);
        let handle = Handle::new(DeviceEntry)?;
        let local = LocalDevice { device, streamed: StreamedAssets::default() };
        DEVICES.with(|devices| devices.borrow_mut().push((handle, Rc::new(local.into()))));
        out.set(handle);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_device_destroy(device: DeviceHandle) -> i32 {
    call(|| {
        device.borrowed(|_| device.take())??;
        // Dropping it calls the engine, which may use the list.
        let removed = DEVICES.with(|devices| {
            let (removed, kept): (Devices, Devices) =
                devices.take().into_iter().partition(|(own, _)| *own == device);
            devices.replace(kept);
            removed
        });
        drop(removed);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_device_set_budget(device: DeviceHandle, bytes: u64) -> i32 {
    call(|| device.borrowed(|device| device.set_budget(limit(bytes))))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_device_set_time_slice(device: DeviceHandle, microseconds: u32) -> i32 {
    let time_slice = Duration::from_micros(microseconds.into());
    call(|| device.borrowed(|device| device.set_time_slice(time_slice)))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_device_set_bias(device: DeviceHandle, levels: f32) -> i32 {
    call(|| {
        if !levels.is_finite() {
            return Err(CallError::unknown("levels", levels));
        }
        device.borrowed(|device| device.set_bias(levels))
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_device_update(device: DeviceHandle) -> i32 {
    call(|| device.borrowed(Device::update))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_device_settle(device: DeviceHandle) -> i32 {
    call(|| device.borrowed(Device::settle))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_device_restore(
    device: DeviceHandle,
    engine: Versioned<abi::Engine>,
    size: SizeOf<abi::Engine>,
) -> i32 {
    call(|| {
        device.borrowed(|device| {
            device.restore(Engine::new(engine.read(size)?)?);
            Ok(())
        })?
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_device_get_stats(
    device: DeviceHandle,
    out: Versioned<abi::DeviceStats>,
    size: SizeOf<abi::DeviceStats>,
) -> i32 {
    let describe = |device: &mut Device| {
        let stats = device.stats();
        abi::DeviceStats {
            streamed: stats.streamed as u64,
            bytes: stats.bytes,
            wanted_bytes: stats.wanted_bytes,
            budget: stats.budget.unwrap_or(NO_BUDGET),
            is_settled: device.is_settled().into(),
            reserved: 0,
        }
    };
    call(|| out.fill(size, || device.borrowed(describe)))
}
