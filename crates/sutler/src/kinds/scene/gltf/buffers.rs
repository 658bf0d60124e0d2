//! Where a glTF file's bytes are: in the chunks of a GLB, in other files or in data URIs.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use percent_encoding::percent_decode_str;

use super::super::invalid;
use super::json::Root;
use crate::{Buffer, Context, Error, ErrorKind, Result};

/// The JSON, and the binary chunk if this is a GLB that has one.
pub(super) fn split_glb(file: Buffer) -> Result<(Buffer, Option<Buffer>)> {
    if !file.starts_with(b"glTF") {
        return Ok((file, None));
    }
    let cut = || invalid("the GLB file is cut short");
    let word = |at: usize| Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize);
    let version = word(4).ok_or_else(cut)?;
    if version != 2 {
        return Err(Error::new(
            ErrorKind::Unsupported,
            format!("it is GLB {version}, and only 2 is read"),
        ));
    }
    let end = word(8).ok_or_else(cut)?.min(file.len());
    let (mut json, mut binary, mut at) = (None, None, 12);
    while at + 8 <= end && binary.is_none() {
        let len = word(at).filter(|&len| len <= file.len() - at - 8).ok_or_else(cut)?;
        let chunk = file.slice(at + 8..at + 8 + len);
        match &file[at + 4..at + 8] {
            b"JSON" => _ = json.get_or_insert(chunk),
            b"BIN\0" => binary = Some(chunk),
            _ => {}
        }
        at += 8 + len;
    }
    let json = json.ok_or_else(|| invalid("the GLB file has no JSON"))?;
    // Some exporters pad it with zeros.
    let len = json.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    Ok((json.slice(..len), binary))
}

pub(super) enum Uri<'a> {
    Data(Vec<u8>),
    File(Cow<'a, str>),
}

impl<'a> Uri<'a> {
    pub(super) fn parse(uri: &'a str) -> Result<Self> {
        let uri = uri.trim_ascii();
        if !uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:")) {
            return Ok(Self::File(percent_decode_str(uri).decode_utf8_lossy()));
        }
        let (media, data) =
            uri.split_once(',').ok_or_else(|| invalid("a data URI has no comma"))?;
        let data = Cow::from(percent_decode_str(data));
        if !media.to_ascii_lowercase().ends_with("base64") {
            return Ok(Self::Data(data.into()));
        }
        let bytes = STANDARD_PAD_INDIFFERENT.decode(data);
        bytes.map(Self::Data).map_err(|error| invalid(format!("a data URI is not Base64: {error}")))
    }
}

pub(super) fn load(
    root: &Root,
    mut binary: Option<Buffer>,
    context: &mut Context<'_>,
) -> Result<Vec<Buffer>> {
    let mut files = foldhash::HashMap::default();
    let load = |(number, buffer): (usize, &super::json::Buffer)| {
        let (bytes, file) = match buffer.uri.as_deref().map(Uri::parse).transpose()? {
            Some(Uri::Data(bytes)) => (bytes.into(), None),
            Some(Uri::File(reference)) => {
                let path = context.resolve(&reference)?;
                if !files.contains_key(&path) {
                    files.insert(path.clone(), context.read_file(&path)?);
                }
                (files[&path].clone(), Some(path))
            }
            // An extension can have a buffer with no bytes, which a view then cannot be read from.
            None => return Ok(binary.take().unwrap_or_default()),
        };
        if bytes.len() < buffer.byte_length {
            let (len, wanted) = (bytes.len(), buffer.byte_length);
            let error =
                invalid(format!("buffer {number} is cut short: it has {len} of {wanted} bytes"));
            return Err(file.into_iter().fold(error, Error::in_file));
        }
        Ok(bytes)
    };
    root.buffers.iter().enumerate().map(load).collect()
}
