//! The kinds that are one run of bytes, or one pointer of the game's.

use std::ffi::c_void;

use sutler::{Bytes, Kind, Shader};

use crate::abi::numbers::{OK, WRONG_KIND};
use crate::arguments::{Out, Text};
use crate::entry::{AssetEntry, View};
use crate::error::{CallError, call, call_cold};
use crate::handle::Handle;
use crate::loader::Custom;
use crate::memo::{self, Span};

const KINDS: &[&str] = &[Bytes::NAME, sutler::Text::NAME, Shader::NAME];

fn span<T>(items: &[T]) -> Span {
    [items.as_ptr().expose_provenance(), size_of_val(items)]
}

fn content(view: &View) -> Option<Span> {
    if let Some(bytes) = view.of::<Bytes>() {
        return Some(span(bytes));
    }
    if let Some(text) = view.of::<sutler::Text>() {
        return Some(span(text.as_bytes()));
    }
    let shader = view.of::<Shader>()?;
    shader.spirv().map(span).or_else(|| shader.source().map(|source| span(source.as_bytes())))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_read_bytes(
    asset: Handle<AssetEntry>,
    data: Out<*const c_void>,
    count: Out<usize>,
) -> i32 {
    if !data.is_null()
        && !count.is_null()
        && let Some([start, len]) = memo::recall::<Span>(asset)
    {
        data.set(std::ptr::with_exposed_provenance(start));
        count.set(len);
        return OK;
    }
    call_cold(move || {
        let (data, count) = (data.required("data")?, count.required("count")?);
        let [start, len] = asset.read_and_remember(KINDS, |view| content(view).map(Ok))?;
        data.set(std::ptr::with_exposed_provenance(start));
        count.set(len);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_read_custom(
    asset: Handle<AssetEntry>,
    r#type: Text,
    value: Out<*const c_void>,
) -> i32 {
    call(|| {
        let (value, wanted) = (value.required("value")?, r#type.required("type")?);
        let address = asset.read(&[Custom::NAME], |view| {
            let Custom { r#type, value, .. } = view.of()?;
            let wrong = || format!("the custom asset's type is {type}, not {wanted}");
            let address = (r#type == wanted).then_some(value.address());
            Some(address.ok_or_else(|| CallError::new(WRONG_KIND, wrong())))
        })??;
        value.set(address);
        Ok(())
    })
}
