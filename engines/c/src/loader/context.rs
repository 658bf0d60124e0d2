//! What a loader can ask of its context.

use std::ffi::{c_char, c_void};

use sutler::{Error, ErrorKind};

use super::run::ContextHandle;
use crate::abi::numbers::{CONSUME, HOLD, REFER, START};
use crate::arguments::{Out, Text};
use crate::fault::Fault;
use crate::handle::Handle;
use crate::holder::{Holder, Lent};
use crate::kinds::Class;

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
    asset: Out<Handle<Holder>>,
) -> i32 {
    context.call(|run| {
        asset.set(Handle::default());
        let class = Class::named(kind.required("kind")?)?;
        let descriptor = descriptor.required("descriptor")?;
        match relation {
            START => (class.start)(run.context, descriptor),
            REFER => (class.refer)(run.context, descriptor),
            HOLD | CONSUME => {
                let asset = asset.required("asset")?;
                let (load, owner) = match relation {
                    HOLD => (class.hold, &mut run.held),
                    _ => (class.consume, &mut run.consumed),
                };
                let lent = Lent::new(load(run.context, descriptor)?)?;
                asset.set(lent.handle());
                owner.push(lent);
            }
            other => return Err(Fault::unknown("relation", other)),
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_context_fail(context: ContextHandle, cause: Text) -> i32 {
    context.call(|_| Err(Error::new(ErrorKind::Invalid, cause.required("cause")?).into()))
}
