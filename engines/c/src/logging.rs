//! Hands the log to C, which has no other way to hear warnings.

use std::ffi::c_char;
use std::sync::{Arc, Mutex, OnceLock};

use log::{Level, LevelFilter, Log, Metadata, Record};
use sutler::vfs::parallel::lock;

use crate::abi::numbers::{LOG_ERROR, LOG_WARNING, REFUSED};
use crate::arguments::{Opaque, c_string};
use crate::error::{CallError, call};
use crate::gate::Gate;

type LogFn = extern "C" fn(Opaque, u32, *const c_char);

struct Logger(Mutex<Option<(LogFn, Opaque, Arc<Gate>)>>);

static LOGGER: Logger = Logger(Mutex::new(None));

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.level() <= Level::Warn && metadata.target().starts_with("sutler")
    }

    fn log(&self, record: &Record<'_>) {
        let listener = lock(&self.0).clone();
        if let Some((log, user, gate)) = listener.filter(|_| self.enabled(record.metadata())) {
            let level = if record.level() == Level::Error { LOG_ERROR } else { LOG_WARNING };
            gate.pass(|| log(user, level, c_string(&record.args().to_string()).as_ptr()));
        }
    }

    fn flush(&self) {}
}

#[unsafe(no_mangle)]
extern "C" fn sutler_set_log(log: Option<LogFn>, user: Opaque) -> i32 {
    static IS_INSTALLED: OnceLock<bool> = OnceLock::new();
    call(|| {
        if !IS_INSTALLED.get_or_init(|| log::set_logger(&LOGGER).is_ok()) {
            return Err(CallError::new(
                REFUSED,
                "Rust code in this program has set a logger already",
            ));
        }
        let old =
            std::mem::replace(&mut *lock(&LOGGER.0), log.map(|log| (log, user, Arc::default())));
        if let Some((.., gate)) = old {
            gate.close();
        }
        log::set_max_level(LevelFilter::Warn);
        Ok(())
    })
}
