//! Loaders that are written in C.

mod context;
mod give;
mod run;

use std::ffi::c_char;
use std::sync::Arc;

use sutler::{Bitmap, Builder, Bytes, Kind, Sound};

use crate::arguments::{Opaque, Text};
use crate::entry::BorrowedHandle;
use crate::error::{CallError, call};
use crate::gate::Gate;
use crate::manager::ManagerHandle;
use run::{ContextHandle, run};

type LoadFn = extern "C" fn(Opaque, ContextHandle, *const c_char) -> i32;

#[derive(Clone)]
struct Loader {
    gate: Arc<Gate>,
    load: LoadFn,
    user: Opaque,
}

impl Loader {
    fn register<T: Kind>(self, builder: Builder, pattern: &str) -> Builder {
        if pattern.ends_with(':') {
            builder.procedural::<T>(pattern, move |context, rest| run(&self, context, rest))
        } else {
            builder.format::<T>(&[pattern], move |context| run(&self, context, context.body()))
        }
    }
}

/// A value of the game's own. Rust kinds are types, so all those of C share this one.
pub(crate) struct Custom {
    pub(crate) r#type: String,
    pub(crate) value: Opaque,
    bytes: usize,
    destroy: Option<extern "C" fn(Opaque)>,
    /// They outlast `destroy`, which may still use them.
    held: Vec<BorrowedHandle>,
}

impl Kind for Custom {
    const NAME: &'static str = "custom";

    fn memory_size(&self) -> usize {
        self.bytes
    }
}

impl Drop for Custom {
    fn drop(&mut self) {
        if let Some(destroy) = self.destroy {
            destroy(self.value);
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn sutler_add_loader(
    manager: ManagerHandle,
    kind: Text,
    pattern: Text,
    load: Option<LoadFn>,
    user: Opaque,
) -> i32 {
    call(|| {
        let (manager, pattern) = (manager.get()?, pattern.required("pattern")?.to_owned());
        let loader = Loader {
            gate: manager.gate.clone(),
            load: load.ok_or_else(|| CallError::null("load"))?,
            user,
        };
        if pattern.trim_matches(['*', '.', ':', ' ']).is_empty() {
            return Err(CallError::argument("`pattern` is empty"));
        }
        let register = match kind.required("kind")? {
            Custom::NAME => Loader::register::<Custom>,
            Bitmap::NAME => Loader::register::<Bitmap>,
            Sound::NAME => Loader::register::<Sound>,
            Bytes::NAME => Loader::register::<Bytes>,
            other => {
                return Err(CallError::argument(format!("a loader cannot make kind \"{other}\"")));
            }
        };
        manager.before_start(move |builder| register(loader.clone(), builder, &pattern))
    })
}
