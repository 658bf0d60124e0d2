//! What a loader can ask of its context.

use std::ffi::{c_char, c_void};

use sutler::{Error, ErrorKind};

use super::run::ContextHandle;
use crate::abi::numbers::{CONSUME, HOLD, REFER, START};
use crate::arguments::{Out, Text};
use crate::entry::{AssetEntry, BorrowedHandle};
use crate::error::CallError;
use crate::handle::Handle;
use crate::kinds;
use crate::source::Source;

#[unsafe(no_mangle)]
extern "C" fn sutler_context_flag(
    context: ContextHandle,
    name: Text,
    value: Out<*const c_char>,
) -> i32 {
    context.call(|run| {
        let value = value.required("value")?;
        if let Some(found) = run.context.flag(name.required("name")?) {
            value.set(run.lend_string(found));
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_context_read(
    context: ContextHandle,
    path: Text,
    data: Out<*const c_void>,
    count: Out<usize>,
) -> i32 {
    context.call(|run| {
        let (data, count) = (data.required("data")?, count.required("count")?);
        let content = match path.optional("path")? {
            Some(path) => run.context.read_file(path)?,
            None => run.context.read()?,
        };
        data.set(content.as_ptr().cast());
        count.set(content.len());
        run.files.push(content);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_context_resolve(
    context: ContextHandle,
    reference: Text,
    path: Out<*const c_char>,
) -> i32 {
    context.call(|run| {
        let path = path.required("path")?;
        let found = run.context.resolve(reference.required("reference")?)?;
        path.set(run.lend_string(found.as_str()));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_context_need(
    context: ContextHandle,
    relation: u32,
    kind: Text,
    descriptor: Text,
    asset: Out<Handle<AssetEntry>>,
) -> i32 {
    context.call(|run| {
        asset.set(Handle::default());
        let key = kinds::named(kind.required("kind")?)?.key(descriptor.required("descriptor")?);
        match relation {
            START => run.context.start_any(&key),
            REFER => run.context.refer_to_any(&key),
            HOLD | CONSUME => {
                let asset = asset.required("asset")?;
                let (source, owner) = match relation {
                    HOLD => (Source::Asset(run.context.hold_any(&key)?), &mut run.held),
                    _ => {
                        let value = run.context.consume_any(&key)?;
                        (
                            Source::Snapshot { kind: key.kind(), revision: 0, value },
                            &mut run.consumed,
                        )
                    }
                };
                let lent = BorrowedHandle::new(source)?;
                asset.set(lent.handle());
                owner.push(lent);
            }
            other => return Err(CallError::unknown("relation", other)),
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_context_fail(context: ContextHandle, cause: Text) -> i32 {
    context.call(|_| Err(Error::new(ErrorKind::Invalid, cause.required("cause")?).into()))
}
