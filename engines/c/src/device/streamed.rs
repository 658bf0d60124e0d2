//! The handles on what a device streams.

use sutler::{Kind, Residency, Scene, Streamed, Texture};

use super::{Device, DeviceHandle};
use crate::abi::{self, numbers::*};
use crate::arguments::{Array, Count, Out, SizeOf, Text, Versioned};
use crate::error::{CallError, Result, call, code_of};
use crate::handle::{Handle, handle_target};

#[derive(Clone)]
pub(crate) struct StreamedEntry {
    device: DeviceHandle,
    asset: AnyStreamed,
}

type StreamedHandle = Handle<StreamedEntry>;
handle_target!(StreamedEntry, Streamed);

impl StreamedHandle {
    fn on_device<R>(self, work: impl FnOnce(&AnyStreamed, &Device) -> R) -> Result<R> {
        let entry = self.get()?;
        entry.device.borrowed(|device| work(&entry.asset, device))
    }
}

/// Its methods take the device that it came from.
#[derive(Clone)]
enum AnyStreamed {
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
        let asset = device.borrowed(|device| AnyStreamed::new(device, kind, descriptor))??;
        out.set(Handle::new(StreamedEntry { device, asset })?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_device_want(
    handle: DeviceHandle,
    streamed: Array<StreamedHandle>,
    pixels: Array<f32>,
    count: Count<StreamedHandle>,
) -> i32 {
    let want = |device: &Device, streamed: StreamedHandle, pixels| {
        streamed.with(|entry| {
            if entry.device != handle {
                return Err(CallError::new(BAD_HANDLE, "another device streams that asset"));
            }
            entry.asset.want(device, pixels);
            Ok(())
        })?
    };
    call(|| {
        let streamed = streamed.items(count, "streamed")?;
        let pixels = pixels.items(Count::trusted(streamed.len()), "pixels")?;
        handle.borrowed(|device| {
            let mut outcome = Ok(());
            for (&streamed, &pixels) in streamed.iter().zip(pixels) {
                if let Err(error) = want(device, streamed, pixels) {
                    outcome = outcome.and(Err(error));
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
    call(|| streamed.take().map(drop))
}
