//! Where a glTF file's bytes are: in the chunks of a GLB, in other files or in data URIs.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use percent_encoding::percent_decode_str;
use sutler_core::vfs::ByteReader;
use sutler_core::{Buffer, Context, Error, Result};

use super::json::Root;
use super::{compression, views};
use crate::import::report::Report;
use crate::import::text;

/// The JSON, and the binary chunk if this is a GLB that has one.
pub(super) fn split_glb(file: Buffer, report: &mut Report) -> Result<(Buffer, Option<Buffer>)> {
    if !file.starts_with(b"glTF") {
        return Ok((file, None));
    }
    let truncated = || Error::invalid("the GLB file is cut short");
    let word =
        |at| ByteReader::new(&file).at(at).u32().map(|word| word as usize).map_err(|_| truncated());
    let version = word(4)?;
    if version != 2 {
        let cause = format!("it is GLB {version}, and only 2 is read");
        return Err(Error::unsupported(cause));
    }
    let mut is_misstated = word(8)? != file.len();
    let (mut json, mut binary, mut at) = (None, None, 12);
    while at + 8 <= file.len() && binary.is_none() {
        let (tag, stated, room) = (&file[at + 4..at + 8], word(at)?, file.len() - at - 8);
        // A binary chunk that is short of what its accessors need is found as they are read.
        if stated > room && json.is_none() {
            return Err(truncated());
        }
        is_misstated |= stated > room;
        let chunk = file.slice(at + 8..at + 8 + stated.min(room));
        at += 8 + chunk.len();
        match tag {
            b"JSON" if json.is_none() => json = Some(chunk),
            b"BIN\0" => binary = Some(chunk),
            _ => report.keep_source(),
        }
        // Some exporters pad a chunk, and leave that out of its length.
        let padded = at.next_multiple_of(4);
        if padded > at && file.get(padded + 4..padded + 8) == Some(b"BIN\0") {
            (at, is_misstated) = (padded, true);
        }
    }
    if is_misstated {
        report.repair("states the wrong length for itself or for a chunk");
    }
    if file[at..].iter().any(|&byte| byte != 0) {
        report.keep_source();
    }
    Ok((json.ok_or_else(|| Error::invalid("the GLB file has no JSON"))?, binary))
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
            uri.split_once(',').ok_or_else(|| Error::invalid("a data URI has no comma"))?;
        let mut data = Cow::from(percent_decode_str(data));
        if !media.to_ascii_lowercase().ends_with("base64") {
            return Ok(Self::Data(data.into()));
        }
        // Some encoders break it into lines. Unlike `any`, this search is vectorized.
        if data.iter().fold(false, |any, byte| any | byte.is_ascii_whitespace()) {
            data.to_mut().retain(|byte| !byte.is_ascii_whitespace());
        }
        let bytes = STANDARD_PAD_INDIFFERENT.decode(data);
        bytes
            .map(Self::Data)
            .map_err(|error| Error::invalid(format!("a data URI is not Base64: {error}")))
    }
}

pub(super) fn load(
    root: &Root,
    mut binary: Option<Buffer>,
    context: &mut Context<'_>,
    report: &mut Report,
) -> Result<Vec<Buffer>> {
    let referrer = context.source().cloned().unwrap_or_default();
    let mut ends = vec![0; root.buffers.len()];
    for (buffer, range) in views::stored_ranges(root) {
        if let Some(end) = ends.get_mut(buffer) {
            *end = range.end.max(*end);
        }
    }
    let (mut files, mut buffers) = (foldhash::HashMap::default(), Vec::new());
    for (number, (buffer, end)) in root.buffers.iter().zip(ends).enumerate() {
        if compression::is_spare(buffer) {
            buffers.push(Buffer::default());
            continue;
        }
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
            let error = Error::invalid(format!(
                "buffer {number} is cut short: it has {len} of {stated} bytes"
            ));
            return Err(match file {
                Some(file) => error.in_file(file),
                None => error,
            });
        }
        if len < stated || len < end {
            let stated = stated.max(end);
            report.repair(format!("counts {stated} bytes in buffer {number}, which has {len}"));
        }
        buffers.push(bytes);
    }
    if binary.is_some_and(|chunk| !chunk.is_empty()) {
        report.keep_source();
    }
    Ok(buffers)
}
