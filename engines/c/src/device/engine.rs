//! An engine's callbacks, with their results as errors.

use std::ffi::{CStr, c_char};

use sutler::{Error, ErrorKind};

use crate::abi::{self, numbers::OK};
use crate::arguments::Opaque;
use crate::entry::AssetEntry;
use crate::error::{CallError, Result};
use crate::handle::Handle;

pub(crate) type CreateFn = extern "C" fn(Opaque, *const c_char, &abi::Image, &mut u64) -> i32;
pub(crate) type WriteFn = extern "C" fn(Opaque, u64, &abi::Upload) -> i32;
pub(crate) type DestroyFn = extern "C" fn(Opaque, u64);
pub(crate) type CopyFn = extern "C" fn(Opaque, u64, u32, u64, u32, u32) -> i32;
pub(crate) type FlushFn = extern "C" fn(Opaque);
pub(crate) type HasFormatFn = extern "C" fn(Opaque, u32) -> u32;
pub(crate) type CreateSceneFn =
    extern "C" fn(Opaque, *const c_char, Handle<AssetEntry>, u32, &mut u64) -> i32;

pub(crate) struct Engine {
    user: Opaque,
    create: CreateFn,
    write: WriteFn,
    destroy: DestroyFn,
    copy: Option<CopyFn>,
    flush: Option<FlushFn>,
    has_format: Option<HasFormatFn>,
    scenes: Option<(CreateSceneFn, DestroyFn)>,
}

impl Engine {
    pub(super) fn new(given: abi::Engine) -> Result<Self> {
        if given.create_scene.is_some() != given.destroy_scene.is_some() {
            return Err(CallError::argument(
                "give both `create_scene` and `destroy_scene`, or neither",
            ));
        }
        Ok(Self {
            user: given.user,
            create: given.create.ok_or_else(|| CallError::null("create"))?,
            write: given.write.ok_or_else(|| CallError::null("write"))?,
            destroy: given.destroy.ok_or_else(|| CallError::null("destroy"))?,
            copy: given.copy,
            flush: given.flush,
            has_format: given.has_format,
            scenes: given.create_scene.zip(given.destroy_scene),
        })
    }

    pub(super) fn create_texture(&self, name: &CStr, image: &abi::Image) -> sutler::Result<u64> {
        let mut object = 0;
        checked("create", (self.create)(self.user, name.as_ptr(), image, &mut object))?;
        Ok(object)
    }

    pub(super) fn write_rows(&self, object: u64, upload: &abi::Upload) -> sutler::Result<()> {
        checked("write", (self.write)(self.user, object, upload))
    }

    pub(super) fn destroy_texture(&self, object: u64) {
        (self.destroy)(self.user, object);
    }

    pub(super) fn can_copy(&self) -> bool {
        self.copy.is_some()
    }

    /// Each pair is an object and one of its levels.
    pub(super) fn copy_levels(
        &self,
        to: (u64, u32),
        from: (u64, u32),
        levels: u32,
    ) -> sutler::Result<()> {
        let copy = self.copy.expect("a device copies only if the engine can");
        checked("copy", copy(self.user, to.0, to.1, from.0, from.1, levels))
    }

    pub(super) fn submit(&self) {
        if let Some(flush) = self.flush {
            flush(self.user);
        }
    }

    pub(super) fn has_format(&self, format: u32) -> bool {
        self.has_format.is_none_or(|has_format| has_format(self.user, format) != 0)
    }

    pub(super) fn has_scenes(&self) -> bool {
        self.scenes.is_some()
    }

    pub(super) fn create_scene(
        &self,
        name: &CStr,
        scene: Handle<AssetEntry>,
        first: u32,
    ) -> sutler::Result<u64> {
        // The engine that a device is restored with can lack what the first one had.
        let (create, _) =
            self.scenes.ok_or_else(|| Error::unsupported("the engine has no `create_scene`"))?;
        let mut object = 0;
        checked("create_scene", create(self.user, name.as_ptr(), scene, first, &mut object))?;
        Ok(object)
    }

    pub(super) fn destroy_scene(&self, object: u64) {
        let (_, destroy) = self.scenes.expect("it has created the scene");
        destroy(self.user, object);
    }
}

fn checked(callback: &str, result: i32) -> sutler::Result<()> {
    if result == OK {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Refused, format!("the engine's `{callback}` returned {result}")))
}
