//! The kinds that are one run of bytes, or one pointer of the game's.

use std::ffi::c_void;

use sutler::{Bytes, Kind, Shader};

use crate::abi::numbers::WRONG_KIND;
use crate::arguments::{Out, Text};
use crate::entry::{AssetEntry, View};
use crate::error::{CallError, call};
use crate::handle::Handle;
use crate::loader::Custom;

fn span<T>(items: &[T]) -> (usize, usize) {
    (items.as_ptr().expose_provenance(), size_of_val(items))
}

#[inline]
fn content(view: &mut View) -> Option<(usize, usize)> {
    if view.bytes.is_none() {
        view.bytes = find_content(view);
    }
    view.bytes
}

#[cold]
fn find_content(view: &View) -> Option<(usize, usize)> {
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
    call(|| {
        let (data, count) = (data.required("data")?, count.required("count")?);
        let (start, len) = asset.read(&[Bytes::NAME, sutler::Text::NAME, Shader::NAME], content)?;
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
