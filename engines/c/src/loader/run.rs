//! One run of a loader, and the handle by which it calls back.
//!
//! A run lives on its thread's stack, and a loader that waits runs others above it. Only the
//! innermost is ever reachable, and only while no other call is using it.

use std::any::Any;
use std::cell::Cell;
use std::ffi::{CString, c_char};
use std::sync::atomic::{AtomicU64, Ordering};

use sutler::{Buffer, Context, Error, ErrorKind, Kind, LoadResult};

use super::{Custom, Loader};
use crate::abi::numbers::OK;
use crate::arguments::c_string;
use crate::entry::BorrowedHandle;
use crate::error::{self, CallError, Result, call};
use crate::handle::Tag;

pub(super) struct Run<'a, 'b> {
    pub(super) context: &'a mut Context<'b>,
    kind: &'static str,
    /// Before the handles, which its `destroy` may use.
    product: Option<Box<dyn Any>>,
    pub(super) held: Vec<BorrowedHandle>,
    pub(super) consumed: Vec<BorrowedHandle>,
    pub(super) files: Vec<Buffer>,
    strings: Vec<CString>,
    last_error: Option<CallError>,
}

impl Run<'_, '_> {
    pub(super) fn lend_string(&mut self, text: &str) -> *const c_char {
        self.strings.push(c_string(text));
        self.strings[self.strings.len() - 1].as_ptr()
    }

    /// `make` is called only if its value will be taken, as a custom one then belongs to Sutler.
    pub(super) fn give<T: Kind>(
        &mut self,
        make: impl FnOnce(&Context<'_>) -> Result<T>,
    ) -> Result<()> {
        if self.kind != T::NAME {
            return Err(CallError::argument(format!(
                "a {} loader cannot give {}",
                self.kind,
                T::NAME
            )));
        }
        if self.product.is_some() {
            return Err(CallError::argument("the loader has given a value already"));
        }
        self.product = Some(Box::new(make(self.context)?));
        Ok(())
    }
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ContextHandle {
    id: u64,
}

type Reachable = Option<(ContextHandle, *mut ())>;

thread_local! {
    static REACHABLE: Cell<Reachable> = const { Cell::new(None) };
}

/// Puts back what was reachable before, also after a panic.
struct Restore(Reachable);

impl Drop for Restore {
    fn drop(&mut self) {
        REACHABLE.set(self.0);
    }
}

impl ContextHandle {
    /// Runs the body of an exported function that takes a context.
    pub(super) fn call(self, body: impl FnOnce(&mut Run<'_, '_>) -> Result<()>) -> i32 {
        call(|| {
            let taken = Restore(REACHABLE.take());
            let own = taken.0.filter(|(handle, _)| *handle == self);
            let (_, run) = own.ok_or_else(|| Tag::Context.reject(self.id))?;
            // SAFETY: `run` below leaves its pointer in this thread's cell only while it waits for
            // the loader, and does not touch the value meanwhile. The cell is empty until `body`
            // returns, so this is the only reference, and `body` can assume no lifetime of it.
            let run = unsafe { &mut *run.cast::<Run<'_, '_>>() };
            body(run).inspect_err(|error| run.last_error = Some(error.clone()))
        })
    }
}

pub(super) fn run<T: Kind>(
    loader: &Loader,
    context: &mut Context<'_>,
    body: &str,
) -> LoadResult<T> {
    static NEXT_ID: AtomicU64 = AtomicU64::new(Tag::Context.first_id());
    let handle = ContextHandle { id: NEXT_ID.fetch_add(1, Ordering::Relaxed) };
    let mut run = Run {
        context,
        kind: T::NAME,
        product: None,
        held: Vec::new(),
        consumed: Vec::new(),
        files: Vec::new(),
        strings: Vec::new(),
        last_error: None,
    };
    let outer = Restore(REACHABLE.replace(Some((handle, (&raw mut run).cast()))));
    let earlier_errors = error::count();
    let result = loader.gate.pass(|| (loader.load)(loader.user, handle, c_string(body).as_ptr()));
    drop(outer);
    let result =
        result.ok_or_else(|| Error::new(ErrorKind::ShutDown, "its manager is destroyed"))?;

    if result != OK {
        // It may have ignored one failure, and be passing on another.
        let own = run.last_error.take().filter(|error| error.code() == result);
        return Err(
            match own.or_else(|| {
                error::last_since(earlier_errors).filter(|error| error.code() == result)
            }) {
                Some(CallError::Sutler(error)) => error.into(),
                Some(CallError::Call(_, message)) => message.into(),
                None => format!("its loader returned {result}").into(),
            },
        );
    }
    let mut product = run.product.take().ok_or("its loader gave no value")?;
    if let Some(custom) = product.downcast_mut::<Custom>() {
        custom.held = std::mem::take(&mut run.held);
    }
    Ok(*product.downcast().expect("only the loader's own kind is taken"))
}
