//! Notices every panic, also one on another thread or one that the runtime turns into an error.

use std::panic::{AssertUnwindSafe, catch_unwind, set_hook};
use std::sync::{Mutex, Once};

static FIRST: Mutex<Option<String>> = Mutex::new(None);

/// The error's first line says where it panicked. One call at a time, as the hook is global.
pub(crate) fn watch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        set_hook(Box::new(|panic| _ = FIRST.lock().unwrap().get_or_insert(panic.to_string())));
    });
    let outcome = catch_unwind(AssertUnwindSafe(work));
    let first = FIRST.lock().unwrap().take();
    first.map_or_else(|| outcome.map_err(|_| "it unwound".into()), Err)
}
