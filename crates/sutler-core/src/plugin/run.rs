//! One run of an asset's loaders, from its descriptor to a value or a finished error.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use sutler_vfs::File;

use super::kind::functions;
use super::{Context, Environment, Host, Levels, SlowFiles, search};
use crate::cache::descriptor::{self, Descriptor};
use crate::cache::{Fingerprint, KindVtable, Record, Slot, Value};
use crate::error::{Error, ErrorKind, LoadResult, Result};

/// What one run of a loader came to.
pub(crate) struct Outcome {
    /// `None` when the record holds an error.
    pub(crate) value: Option<Value>,
    /// Whether the value's size is what the load took in, as its kind does not say.
    pub(crate) is_size_estimated: bool,
    pub(crate) record: Record,
    pub(crate) slow_files: SlowFiles,
    /// What the loader says that it cost, in place of its measured time.
    pub(crate) cost: Option<Duration>,
    /// Its time in libraries, if a monitor is attached.
    pub(crate) reading: Duration,
}

impl Outcome {
    /// The size of its value, without the memory that it shares with other assets.
    pub(crate) fn new_bytes(&self) -> Option<u64> {
        let shared: usize = self.record.shares().iter().map(|share| share.value.size).sum();
        let kept_by_others =
            self.record.deduplicated().iter().filter(|it| Arc::strong_count(it) > 1);
        let deduplicated: u64 = kept_by_others.map(|it| it.bytes).sum();
        Some((self.value.as_ref()?.size as u64).saturating_sub(shared as u64 + deduplicated))
    }
}

/// Runs a slot's loaders. Whatever they do, this returns.
pub(crate) fn run(
    slot: &Slot,
    env: &Environment,
    host: &dyn Host,
    slow_files: SlowFiles,
) -> Outcome {
    let mut context = Context::new(slot, env, host, slow_files);
    let attempt = || -> LoadResult<_> {
        context.descriptor = parse(&mut context, &slot.descriptor)?;
        load(&mut context)
    };
    // Even a loader's error has code of the user's in it, so it is read in here too.
    let result = catch_unwind(AssertUnwindSafe(|| { attempt }().map_err(Error::from_boxed)));
    let Context { usage, slow_files, .. } = context;
    let loader = || format!("the {} loader", slot.kind().name);
    let (mut value, is_size_estimated, error) =
        match result.unwrap_or_else(|panic| Err(panicked(&loader(), &*panic))) {
            Ok((mut value, is_size_known)) => {
                if !is_size_known {
                    value.size = value.size.max(usage.bytes_taken);
                }
                (Some(value), !is_size_known, None)
            }
            Err(error) => {
                // Explaining asks the libraries for near names, and they can panic too.
                let explain = || explain(slot.kind(), env, &usage.files, error.clone());
                let explained = catch_unwind(AssertUnwindSafe(explain));
                (None, false, Some(explained.unwrap_or(error).wanted_by(&slot.descriptor)))
            }
        };
    let (cost, reading) = (usage.cost, usage.reading);
    let record = usage.into_record(slot, value.as_mut(), error);
    Outcome { value, is_size_estimated, record, slow_files, cost, reading }
}

/// Runs the loaders of a context whose descriptor is parsed. It also says whether the value's size
/// is known.
pub(super) fn load(context: &mut Context<'_>) -> LoadResult<(Value, bool)> {
    let mut value = (functions(context.kind()).load)(context);
    context.usage.check_streams();
    if let Some(error) = context.usage.settings_error.take() {
        return Err(error.into());
    }
    if let Ok((value, _)) = &mut value {
        context.usage.deduplicate(value);
        context.warn_of_unread_flags();
    }
    value
}

pub(super) fn parse<'a>(context: &mut Context<'_>, text: &'a str) -> Result<Descriptor<'a>> {
    if text.is_empty() {
        return Err(Error::new(ErrorKind::BadDescriptor, "the key is empty"));
    }
    let whole = Descriptor { body: text, flags: Vec::new() };
    let is_short = text.len() <= descriptor::MAX_LEN;
    if is_short && !descriptor::has_braces(text) {
        return Ok(whole);
    }
    let parsed = Descriptor::parse(text);
    // A device asks for levels by the thousand, and looking for a missing file is slow.
    let names_levels = parsed.as_ref().is_ok_and(|it| it.flag(Levels::FLAG).is_some());
    if is_short && !names_levels && context.exists(text) {
        return Ok(whole);
    }
    parsed.map_err(|cause| {
        Error::new(ErrorKind::BadDescriptor, format!("malformed descriptor: {cause}"))
    })
}

pub(crate) fn panicked(what: &str, panic: &(dyn Any + Send)) -> Error {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or_else(|| panic.downcast_ref().copied());
    let cause = format!("{what} panicked: {}", message.unwrap_or("no message"));
    Error::new(ErrorKind::Panicked, cause)
}

/// Adds what the runtime knows to an error that arose in this asset's own loader.
pub(super) fn explain(
    kind: &'static KindVtable,
    env: &Environment,
    files: &[(File, Fingerprint)],
    error: Error,
) -> Error {
    if error.chain().len() > 0 {
        return error;
    }
    match (error.kind(), files) {
        (ErrorKind::NotFound, _) if error.remedy().is_none() => search::suggest(&env.tree, error),
        (ErrorKind::Invalid, [(file, _)]) => {
            let error = error.in_file(file.path());
            if let Some(missing) = env.registry.missing_format(file.path().name()) {
                return missing.in_file(file.path());
            }
            let Some(usual) = env.registry.other_kind_of(file.path().name(), kind) else {
                return error;
            };
            let (asked, usual) = (kind.name, usual.name);
            let remedy = format!("it was asked for as kind {asked}, but its name says {usual}");
            error.with_kind(ErrorKind::WrongKind).with_remedy(remedy)
        }
        (ErrorKind::Unsupported | ErrorKind::TooLarge | ErrorKind::Panicked, [(file, _)]) => {
            error.in_file(file.path())
        }
        _ => error,
    }
}
