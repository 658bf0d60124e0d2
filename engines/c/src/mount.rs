//! Placing libraries in a manager's tree, and listing it.

use std::ffi::c_char;

use sutler::vfs::{EncryptionKey, Glob, Layer, OpenOptions, Placement};

use crate::abi::MountOptions;
use crate::abi::numbers::{LAYER_ADD_ON, LAYER_BASE, LAYER_MOD};
use crate::arguments::{Opaque, SizeOf, Text, Versioned, c_string};
use crate::fault::{Fault, Result, call};
use crate::manager::ManagerHandle;

impl MountOptions {
    fn keys(&self) -> Result<OpenOptions> {
        let mut keys = OpenOptions::new();
        if let Some(public_key) = self.public_key.optional("public_key")? {
            keys = keys.trust(public_key.parse()?);
        }
        Ok(match self.secret.items(self.secret_size, "secret")? {
            [] => keys,
            secret => keys.encryption(EncryptionKey::new(secret)?),
        })
    }

    fn placement(&self, source: &str) -> Result<Placement> {
        let layer = match self.layer {
            LAYER_BASE => Layer::Base,
            LAYER_ADD_ON => Layer::AddOn,
            LAYER_MOD => Layer::Mod,
            other => return Err(Fault::unknown("layer", other)),
        };
        let placement =
            Placement::new().layer(layer).key(self.key.optional("key")?.unwrap_or(source));
        let placement =
            self.prefix.optional("prefix")?.into_iter().fold(placement, Placement::prefix);
        Ok(self.protect.optional("protect")?.into_iter().fold(placement, Placement::protect))
    }
}

#[unsafe(no_mangle)]
extern "C" fn sutler_mount(
    manager: ManagerHandle,
    source: Text,
    options: Versioned<MountOptions>,
    size: SizeOf<MountOptions>,
) -> i32 {
    call(|| {
        let (manager, source) = (manager.get()?, source.required("source")?);
        let options = options.read(size)?;
        let placement = options.placement(source)?;
        manager.tree.mount_with(options.keys()?.open(source)?, placement)?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_mount_mods(
    manager: ManagerHandle,
    folder: Text,
    options: Versioned<MountOptions>,
    size: SizeOf<MountOptions>,
) -> i32 {
    call(|| {
        let (manager, options) = (manager.get()?, options.read(size)?);
        let places = [options.key, options.prefix, options.protect];
        if options.layer != 0 || places.iter().any(|text| !matches!(text.optional(""), Ok(None))) {
            return Err(Fault::argument("mods take only `public_key` and `secret`"));
        }
        let mods = manager.tree.mount_mods(folder.required("folder")?, &options.keys()?)?;
        mods.skipped
            .iter()
            .for_each(|error| log::warn!(target: "sutler", "skipped a mod: {error}"));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_unmount(manager: ManagerHandle, key: Text) -> i32 {
    call(|| {
        let (manager, key) = (manager.get()?, key.required("key")?);
        let was_mounted = manager.tree.unmount(key);
        was_mounted.then_some(()).ok_or_else(|| Fault::missing(format!("mount \"{key}\"")))
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_list_files(
    manager: ManagerHandle,
    glob: Text,
    each: Option<extern "C" fn(Opaque, *const c_char)>,
    user: Opaque,
) -> i32 {
    call(|| {
        let (manager, each) = (manager.get()?, each.ok_or_else(|| Fault::null("each"))?);
        // One folder that cannot be listed does not hide the rest.
        let mut first_error = None;
        for file in manager.tree.glob(&Glob::new(glob.required("glob")?)?) {
            match file {
                Ok(file) => each(user, c_string(file.path().as_str()).as_ptr()),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Ok(first_error.map_or(Ok(()), Err)?)
    })
}
