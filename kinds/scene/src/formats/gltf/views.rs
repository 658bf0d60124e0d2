//! The bytes of glTF's buffer views, and which of them have been read.

use std::cell::Cell;
use std::ops::Range;

use sutler_core::{Buffer, Error, Result};

use super::item;
use super::json::Root;

pub(super) struct Views<'a> {
    root: &'a Root,
    buffers: &'a [Buffer],
    /// The bytes of those that were compressed, by their index.
    decoded: foldhash::HashMap<usize, Buffer>,
    decoded_len: u64,
    max_len: usize,
    is_read: Vec<Cell<bool>>,
}

pub(super) fn past_the_end(view: usize) -> Error {
    Error::invalid(format!(
        "buffer view {view} reaches past the end of its buffer, which may be cut short"
    ))
}

/// The buffer and the range of each view, and of each one's compressed form.
pub(super) fn stored_ranges(root: &Root) -> impl Iterator<Item = (usize, Range<usize>)> {
    let streams = root.buffer_views.iter().filter_map(|view| view.extensions.meshopt.as_ref());
    (root.buffer_views.iter().map(|view| (view.buffer, view.byte_offset, view.byte_length)))
        .chain(streams.map(|stream| (stream.buffer, stream.byte_offset, stream.byte_length)))
        .map(|(buffer, start, len)| (buffer, start..start.saturating_add(len)))
}

impl<'a> Views<'a> {
    pub(super) fn new(root: &'a Root, buffers: &'a [Buffer]) -> Self {
        let max_len = buffers.iter().map(|bytes| bytes.len()).max().unwrap_or(0);
        let is_read = vec![Cell::new(false); root.buffer_views.len()];
        Self { root, buffers, decoded: Default::default(), decoded_len: 0, max_len, is_read }
    }

    /// As much of a view as its buffer has, and whether that is all of it.
    pub(super) fn read(&self, number: usize) -> Result<(&[u8], bool)> {
        let view = item(&self.root.buffer_views, number, "buffer view")?;
        self.is_read[number].set(true);
        if let Some(bytes) = self.decoded.get(&number) {
            return Ok((bytes, true));
        }
        let rest = self.stored_from(number, view.buffer, view.byte_offset)?;
        Ok(rest.get(..view.byte_length).map_or((rest, false), |bytes| (bytes, true)))
    }

    /// A buffer's bytes from the offset that a view gives.
    pub(super) fn stored_from(
        &self,
        view: usize,
        buffer: usize,
        offset: usize,
    ) -> Result<&'a [u8]> {
        item(self.buffers, buffer, "buffer")?.get(offset..).ok_or_else(|| past_the_end(view))
    }

    #[cfg(feature = "meshopt")]
    pub(super) fn set_decoded(&mut self, number: usize, bytes: Buffer) {
        self.max_len = self.max_len.max(bytes.len());
        self.decoded_len += bytes.len() as u64;
        self.decoded.insert(number, bytes);
    }

    /// The bytes of all the decoded views, which stay in memory while the file is read.
    pub(super) fn decoded_len(&self) -> u64 {
        self.decoded_len
    }

    /// A length that no view's bytes exceed.
    pub(super) fn max_len(&self) -> usize {
        self.max_len
    }

    /// Whether every view has been read, and the buffers have only padding besides.
    pub(super) fn is_all_read(&self) -> bool {
        let mut ranges: Vec<_> = stored_ranges(self.root).collect();
        ranges.sort_unstable_by_key(|(_, range)| range.start);
        let is_padding = |bytes: Option<&[u8]>| {
            bytes.is_none_or(|bytes| bytes.len() < 4 || bytes.iter().all(|&byte| byte == 0))
        };
        let mut ends = vec![0; self.buffers.len()];
        for (buffer, range) in ranges {
            let Some(end) = ends.get_mut(buffer) else { return false };
            if !is_padding(self.buffers[buffer].get(*end..range.start)) {
                return false;
            }
            *end = range.end.max(*end);
        }
        self.buffers.iter().zip(ends).all(|(bytes, end)| is_padding(bytes.get(end..)))
            && self.is_read.iter().all(Cell::get)
    }
}
