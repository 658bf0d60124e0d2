//! The handles on what a device streams.

use std::cell::RefCell;
use std::sync::Arc;

use sutler::{Kind, Residency, Scene, Streamed, Texture};

use super::streamed_assets::Released;
use super::{DEVICES, Device, DeviceHandle, LocalDevice};
use crate::abi::{self, numbers::*};
use crate::arguments::{Array, Count, Out, SizeOf, Text, Versioned};
use crate::error::{CallError, Result, call, code_of};
use crate::handle::{Handle, Tag, handle_target};

/// The asset itself is with its device.
pub(crate) struct StreamedEntry {
    device: DeviceHandle,
    released: Arc<Released>,
}

pub(super) type StreamedHandle = Handle<StreamedEntry>;
handle_target!(StreamedEntry, Streamed);

impl StreamedHandle {
    /// `work` runs while this thread's list of devices is borrowed, so it must not call the engine.
    #[inline]
    fn on_device<R>(self, work: impl Fn(&AnyStreamed, &Device) -> R) -> Result<R> {
        let try_on = |local: &RefCell<LocalDevice>| {
            let mut local = local.try_borrow_mut().ok()?;
            local.streamed.remove_released();
            Some(work(local.streamed.get(self)?, &local.device))
        };
        let done = DEVICES.with(|devices| devices.borrow().iter().find_map(|(_, it)| try_on(it)));
        done.ok_or_else(|| self.why_unreachable())
    }

    #[cold]
    fn why_unreachable(self) -> CallError {
        let reached = self.with(|entry| entry.device).and_then(|device| device.borrowed(|_| ()));
        reached.err().unwrap_or_else(|| Tag::Streamed.reject(self.id()))
    }

    #[cold]
    fn why_not_on_this_device(self) -> CallError {
        let foreign = || CallError::new(BAD_HANDLE, "another device streams that asset");
        self.with(|_| ()).err().unwrap_or_else(foreign)
    }
}

/// Its methods take the device that it came from.
pub(super) enum AnyStreamed {
    Texture(Streamed<Texture>),
    Scene(Streamed<Scene>),
}

impl AnyStreamed {
    fn new(device: &Device, kind: &str, descriptor: &str) -> Result<Self> {
        match kind {
            Texture::NAME => Ok(Self::Texture(device.stream(descriptor))),
            Scene::NAME if device.engine().has_scenes() => {
                Ok(Self::Scene(device.stream(descriptor)))
            }
            Scene::NAME => Err(CallError::null("create_scene")),
            other => Err(CallError::argument(format!("kind \"{other}\" cannot stream"))),
        }
    }

    fn want(&self, device: &Device, pixels: f32) {
        match self {
            Self::Texture(asset) => device.want(asset, pixels),
            Self::Scene(asset) => device.want(asset, pixels),
        }
    }

    fn pin(&self, device: &Device, level: Option<u32>) {
        match self {
            Self::Texture(asset) => device.pin(asset, level),
            Self::Scene(asset) => device.pin(asset, level),
        }
    }

    fn residency(&self, device: &Device) -> Residency {
        match self {
            Self::Texture(asset) => device.residency(asset),
            Self::Scene(asset) => device.residency(asset),
        }
    }

    fn object(&self, device: &Device) -> Result<u64> {
        let id = match self {
            Self::Texture(asset) => device.object(asset).map(|object| object.id),
            Self::Scene(asset) => device.object(asset).map(|object| object.id),
        };
        id.ok_or_else(|| match self.residency(device).error {
            Some(error) => error.into(),
            None => CallError::new(PENDING, "the asset is not on the device yet"),
        })
    }
}

#[unsafe(no_mangle)]
extern "C" fn sutler_device_stream(
    device: DeviceHandle,
    kind: Text,
    descriptor: Text,
    out: Out<StreamedHandle>,
) -> i32 {
    call(|| {
        let out = out.required("streamed")?;
        let (kind, descriptor) = (kind.required("kind")?, descriptor.required("descriptor")?);
        device.local(|local| {
            let asset = AnyStreamed::new(&local.device, kind, descriptor)?;
            let released = local.streamed.released.clone();
            let handle = Handle::new(StreamedEntry { device, released })?;
            local.streamed.insert(handle, asset);
            out.set(handle);
            Ok(())
        })?
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_device_want(
    handle: DeviceHandle,
    streamed: Array<StreamedHandle>,
    pixels: Array<f32>,
    count: Count<StreamedHandle>,
) -> i32 {
    call(|| {
        let streamed = streamed.items(count, "streamed")?;
        let pixels = pixels.items(Count::trusted(streamed.len()), "pixels")?;
        handle.local(|local| {
            let mut outcome = Ok(());
            for (&streamed, &pixels) in streamed.iter().zip(pixels) {
                match local.streamed.get(streamed) {
                    Some(asset) => asset.want(&local.device, pixels),
                    None => outcome = outcome.and(Err(streamed.why_not_on_this_device())),
                }
            }
            outcome
        })?
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_streamed_object(streamed: StreamedHandle, out: Out<u64>) -> i32 {
    call(|| {
        out.required("object")?.set(streamed.on_device(AnyStreamed::object)??);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_streamed_residency(
    streamed: StreamedHandle,
    out: Versioned<abi::Residency>,
    size: SizeOf<abi::Residency>,
) -> i32 {
    call(|| {
        out.fill(size, || {
            let residency = streamed.on_device(AnyStreamed::residency)?;
            Ok(abi::Residency {
                bytes: residency.bytes,
                revision: residency.revision,
                levels: residency.levels,
                coarse: residency.coarse,
                wanted: residency.wanted,
                resident: residency.resident.unwrap_or(NO_LEVEL),
                error: residency.error.as_ref().map_or(OK, code_of),
                reserved: 0,
            })
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_streamed_pin(streamed: StreamedHandle, level: u32) -> i32 {
    let level = (level != NO_LEVEL).then_some(level);
    call(|| streamed.on_device(|asset, device| asset.pin(device, level)))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_streamed_release(streamed: StreamedHandle) -> i32 {
    let tell_device = |entry: &StreamedEntry| {
        entry.released.add(streamed);
        Ok(())
    };
    call(|| streamed.take_after(tell_device).map(drop))
}
