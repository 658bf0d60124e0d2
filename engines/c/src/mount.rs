//! Placing libraries in a manager's tree, and listing it.

use std::time::UNIX_EPOCH;

use sutler::vfs::{self, EncryptionKey, File, Glob, Layer, OpenOptions, Placement};

use crate::abi::numbers::{LAYER_ADD_ON, LAYER_BASE, LAYER_MOD, OK};
use crate::abi::{FileInfo, MountOptions};
use crate::arguments::{Opaque, SizeOf, Text, Versioned, c_string};
use crate::error::{CallError, Result, call};
use crate::manager::ManagerHandle;

impl MountOptions {
    fn keys(&self) -> Result<OpenOptions> {
        CallError::unless_zero("reserved", self.reserved)?;
        let mut keys = OpenOptions::new();
        if let Some(public_key) = self.public_key.optional("public_key")? {
            keys = keys.trust(public_key.parse()?);
        }
        Ok(match self.encryption_key.items(self.encryption_key_size, "encryption_key")? {
            [] => keys,
            encryption_key => keys.encryption_key(EncryptionKey::new(encryption_key)?),
        })
    }

    fn placement(&self, source: &str) -> Result<Placement> {
        let layer = match self.layer {
            LAYER_BASE => Layer::Base,
            LAYER_ADD_ON => Layer::AddOn,
            LAYER_MOD => Layer::Mod,
            other => return Err(CallError::unknown("layer", other)),
        };
        let placement =
            Placement::new().layer(layer).label(self.label.optional("label")?.unwrap_or(source));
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
        let texts = [options.label, options.prefix, options.protect];
        if options.layer != 0 || texts.iter().any(|text| !matches!(text.optional(""), Ok(None))) {
            return Err(CallError::argument("mods take only `public_key` and `encryption_key`"));
        }
        let mods = manager.tree.mount_mods(folder.required("folder")?, &options.keys()?)?;
        for error in &mods.skipped {
            log::warn!(target: "sutler", "skipped a mod: {error}");
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_unmount(manager: ManagerHandle, label: Text) -> i32 {
    call(|| {
        let (manager, label) = (manager.get()?, label.required("label")?);
        let was_mounted = manager.tree.unmount(label);
        was_mounted.then_some(()).ok_or_else(|| CallError::missing(format!("mount \"{label}\"")))
    })
}

type Tell = extern "C" fn(Opaque, &FileInfo) -> i32;

/// The inner result is the callback's.
fn describe(file: &File, tell: Tell, user: Opaque) -> vfs::Result<Result<()>> {
    let (path, label) = (c_string(file.path().as_str()), c_string(file.mount().label()));
    let since = file.modified()?.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let info = FileInfo {
        path: path.as_ptr(),
        label: label.as_ptr(),
        bytes: file.size()?,
        modified: since.map_or(0, |since| since.as_secs() as i64),
        version: file.version().unwrap_or(0),
        has_source: file.has_source().into(),
        reserved: 0,
    };
    Ok(match tell(user, &info) {
        OK => Ok(()),
        code => Err(CallError::new(code, "the callback ended it")),
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_list_files(
    manager: ManagerHandle,
    glob: Text,
    each: Option<Tell>,
    user: Opaque,
) -> i32 {
    call(|| {
        let (manager, each) = (manager.get()?, each.ok_or_else(|| CallError::null("each"))?);
        // One folder that cannot be listed does not hide the rest.
        let mut first_error = None;
        for file in manager.tree.glob(&Glob::new(glob.required("glob")?)?) {
            match file.and_then(|file| describe(&file, each, user)) {
                Ok(told) => told?,
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Ok(first_error.map_or(Ok(()), Err)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_stat_file(
    manager: ManagerHandle,
    path: Text,
    tell: Option<Tell>,
    user: Opaque,
) -> i32 {
    call(|| {
        let (manager, tell) = (manager.get()?, tell.ok_or_else(|| CallError::null("tell"))?);
        describe(&manager.tree.file(path.required("path")?)?, tell, user)?
    })
}
