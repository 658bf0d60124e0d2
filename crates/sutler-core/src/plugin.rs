//! One run of an asset's loaders, from its descriptor to a value or a finished error.

pub(crate) mod any_asset;
pub(crate) mod asset;
mod context;
pub(crate) mod cooking;
mod files;
pub(crate) mod info;
pub(crate) mod key;
#[cfg(feature = "serde")]
mod key_serde;
pub(crate) mod kind;
mod notes;
pub(crate) mod registry;
mod search;
mod usage;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use context::Context;
pub(crate) use files::SlowFiles;
pub(crate) use search::suggest;

use super::cache::{Head, Role, Slot};
use super::descriptor::Descriptor;
use super::reload::Print;
use super::scheduler::{Ending, JobId};
use crate::vfs::File;
use crate::{Error, ErrorKind, LoadResult, Result};

/// Runs a slot's loaders. Whatever they do, this returns.
pub(crate) fn run(slot: &dyn Slot, job: JobId, slow_files: SlowFiles) -> Ending {
    let head = slot.head();
    let mut context = Context::new(head, job, slow_files);
    let attempt = || -> LoadResult<_> {
        if head.role != Role::Errand {
            context.descriptor = parse(&mut context, &head.descriptor)?;
        }
        let value = slot.load(&mut context);
        context.usage.check_streams();
        if let Some(fault) = context.usage.fault_of_settings.take() {
            return Err(fault.into());
        }
        value.inspect(|_| context.warn_of_unread_flags())
    };
    // Even a loader's error has code of the user's in it, so it is read in here too.
    let result = catch_unwind(AssertUnwindSafe(|| { attempt }().map_err(Error::from_boxed)));
    let Context { usage, slow_files, .. } = context;
    let (mut value, error) = match result.unwrap_or_else(|panic| Err(panicked(head, &*panic))) {
        Ok(value) => (Some(value), None),
        Err(error) => {
            // Explaining asks the libraries for near names, and they can panic too.
            let explained =
                catch_unwind(AssertUnwindSafe(|| explain(head, &usage.files, error.clone())));
            (None, Some(explained.unwrap_or(error).wanted_by(&head.descriptor)))
        }
    };
    let (cost, reading) = (usage.cost, usage.reading);
    let record = usage.into_record(head, value.as_mut(), error);
    Ending { value, record, slow_files, cost, reading }
}

fn parse<'a>(context: &mut Context<'_>, text: &'a str) -> Result<Descriptor<'a>> {
    if text.is_empty() {
        return Err(Error::new(ErrorKind::BadDescriptor, "the key is empty"));
    }
    let whole = Descriptor { body: text, flags: Vec::new() };
    if text.len() <= super::descriptor::MAX_LEN
        && (!text.contains(['{', '}']) || context.exists(text))
    {
        return Ok(whole);
    }
    Descriptor::parse(text).map_err(|cause| {
        Error::new(ErrorKind::BadDescriptor, format!("malformed descriptor: {cause}"))
    })
}

fn panicked(head: &Head, panic: &(dyn Any + Send)) -> Error {
    let message = panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or_else(|| panic.downcast_ref().copied());
    let cause =
        format!("the {} loader panicked: {}", head.class.name, message.unwrap_or("no message"));
    Error::new(ErrorKind::Panicked, cause)
}

/// Adds what the runtime knows to an error that arose in this asset's own loader.
fn explain(head: &Head, files: &[(File, Print)], error: Error) -> Error {
    if error.chain().len() > 0 {
        return error;
    }
    match (error.kind(), files) {
        (ErrorKind::NotFound, _) if error.remedy().is_none() => {
            search::suggest(&head.runtime.tree, error)
        }
        (ErrorKind::CookedOnly, _) if error.remedy().is_none() => {
            error.with_remedy("to ship its own bytes too, build it with keep_source = true")
        }
        (ErrorKind::Invalid, [(file, _)]) => {
            let error = error.in_file(file.path());
            if let Some(missing) = head.runtime.registry.missing_format(file.path().name()) {
                return missing.in_file(file.path());
            }
            match head.runtime.registry.other_class_of(file.path().name(), head.class) {
                Some(usual) => {
                    let remedy = format!(
                        "it was asked for as kind {}, but its name says {}",
                        head.class.name, usual.name
                    );
                    error.with_kind(ErrorKind::WrongKind).with_remedy(remedy)
                }
                None => error,
            }
        }
        (ErrorKind::Unsupported | ErrorKind::TooLarge | ErrorKind::Panicked, [(file, _)]) => {
            error.in_file(file.path())
        }
        _ => error,
    }
}
