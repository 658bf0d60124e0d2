//! Where a glTF file's bytes are: in the chunks of a GLB, in other files or in data URIs.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use percent_encoding::percent_decode_str;

use super::super::remarks::Remarks;
use super::super::{invalid, text};
use super::json::Root;
use sutler_core::{Buffer, Context, Error, ErrorKind, Result};

/// The JSON, and the binary chunk if this is a GLB that has one.
pub(super) fn split_glb(file: Buffer, remarks: &mut Remarks) -> Result<(Buffer, Option<Buffer>)> {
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
    let mut is_misstated = word(8).ok_or_else(cut)? != file.len();
    let (mut json, mut binary, mut at) = (None, None, 12);
    while at + 8 <= file.len() && binary.is_none() {
        let (sort, stated, room) =
            (&file[at + 4..at + 8], word(at).ok_or_else(cut)?, file.len() - at - 8);
        // A binary chunk that is short of what its accessors need is found as they are read.
        if stated > room && json.is_none() {
            return Err(cut());
        }
        is_misstated |= stated > room;
        let chunk = file.slice(at + 8..at + 8 + stated.min(room));
        at += 8 + chunk.len();
        match sort {
            b"JSON" if json.is_none() => json = Some(chunk),
            b"BIN\0" => binary = Some(chunk),
            _ => remarks.leave_out(),
        }
        // Some exporters pad a chunk, and leave that out of its length.
        let padded = at.next_multiple_of(4);
        if padded > at && file.get(padded + 4..padded + 8) == Some(b"BIN\0") {
            (at, is_misstated) = (padded, true);
        }
    }
    if is_misstated {
        remarks.repair("states the wrong length for itself or for a chunk");
    }
    if file[at..].iter().any(|&byte| byte != 0) {
        remarks.leave_out();
    }
    Ok((json.ok_or_else(|| invalid("the GLB file has no JSON"))?, binary))
}

pub(super) enum Uri {
    Data(Vec<u8>),
    File(String),
}

impl Uri {
    pub(super) fn parse(uri: &str) -> Result<Self> {
        let uri = uri.trim_ascii();
        if !uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:")) {
            return Ok(Self::File(text::name(&Cow::from(percent_decode_str(uri))).into_owned()));
        }
        let (media, data) =
            uri.split_once(',').ok_or_else(|| invalid("a data URI has no comma"))?;
        let data = Cow::from(percent_decode_str(data));
        if !media.to_ascii_lowercase().ends_with("base64") {
            return Ok(Self::Data(data.into()));
        }
        // Some encoders break it into lines.
        let bytes = STANDARD_PAD_INDIFFERENT.decode(&data).or_else(|_| {
            let digits: Vec<_> =
                data.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
            STANDARD_PAD_INDIFFERENT.decode(digits)
        });
        bytes.map(Self::Data).map_err(|error| invalid(format!("a data URI is not Base64: {error}")))
    }
}

pub(super) fn load(
    root: &Root,
    mut binary: Option<Buffer>,
    context: &mut Context<'_>,
    remarks: &mut Remarks,
) -> Result<Vec<Buffer>> {
    let referrer = context.source().cloned().unwrap_or_default();
    let mut ends = vec![0; root.buffers.len()];
    for view in &root.buffer_views {
        if let Some(end) = ends.get_mut(view.buffer) {
            *end = view.byte_offset.saturating_add(view.byte_length).max(*end);
        }
    }
    let (mut files, mut buffers) = (foldhash::HashMap::default(), Vec::new());
    for (number, (buffer, end)) in root.buffers.iter().zip(ends).enumerate() {
        let uri = buffer.uri.as_deref().filter(|uri| !uri.trim_ascii().is_empty());
        let (bytes, file) = match uri.map(Uri::parse).transpose()? {
            Some(Uri::Data(bytes)) => (bytes.into(), None),
            Some(Uri::File(reference)) => {
                let (path, _) = text::resolve(&reference, &[&referrer], context)?;
                if !files.contains_key(&path) {
                    files.insert(path.clone(), context.read_file(&path)?);
                }
                (files[&path].clone(), Some(path))
            }
            None => match binary.take() {
                Some(chunk) => (chunk, None),
                // An extension can have a buffer with no bytes, which no view can be read from.
                None => {
                    buffers.push(Buffer::default());
                    continue;
                }
            },
        };
        let (len, stated) = (bytes.len(), buffer.byte_length);
        // The last view's padding may have been counted and not written.
        if len < stated && len.next_multiple_of(4) < end {
            let error =
                invalid(format!("buffer {number} is cut short: it has {len} of {stated} bytes"));
            return Err(file.into_iter().fold(error, Error::in_file));
        }
        if len < stated || len < end {
            remarks.repair(format!(
                "counts {} bytes in buffer {number}, which has {len}",
                stated.max(end)
            ));
        }
        buffers.push(bytes);
    }
    if binary.is_some_and(|chunk| !chunk.is_empty()) {
        remarks.leave_out();
    }
    Ok(buffers)
}
