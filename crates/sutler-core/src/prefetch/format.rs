//! A trace's bytes, which `docs/prefetch.md` lays out.

use sutler_vfs::disk::OutputFormat;
use sutler_vfs::{ByteReader, Malformed};
use twox_hash::XxHash3_64;

use super::trace::{Edge, MAX_ASSETS, MAX_EVENTS, TraceEvent, TracedAsset};
use crate::error::{Error, Result};
use crate::prefetch::Trace;

const MAGIC: &[u8; 8] = b"SUTLERTR";
pub(super) const OUTPUT: OutputFormat =
    OutputFormat::new("this is not a trace", |start| start.starts_with(MAGIC));
const VERSION: u32 = 1;
pub(super) const HEADER_LEN: usize = 12;

pub(super) fn encode(trace: &Trace) -> Vec<u8> {
    let mut out = Writer(MAGIC.to_vec());
    out.number(VERSION);
    out.list(&trace.assets, |out, asset| {
        out.text(&asset.kind);
        out.text(&asset.descriptor);
        out.number(asset.has_loaded.into());
        out.0.extend(asset.bytes.to_le_bytes());
        out.number(asset.micros);
        out.list(&asset.edges, |out, &(edge, other)| out.number(other << 2 | edge as u32));
    });
    out.list(&trace.plays, |out, play| {
        out.list(play, |out, event| {
            out.number(event.millis);
            out.number(event.asset << 1 | u32::from(event.is_request));
        });
    });
    let checksum = XxHash3_64::oneshot(&out.0);
    out.0.extend(checksum.to_le_bytes());
    out.0
}

pub(super) fn check_header(bytes: &[u8]) -> Result<()> {
    let Some(rest) = bytes.strip_prefix(MAGIC) else {
        let cause =
            if bytes.is_empty() { "the file is empty" } else { "this is not a Sutler trace" };
        return Err(Error::invalid(cause));
    };
    match ByteReader::new(rest).u32().map_err(|_| damaged())? {
        VERSION => Ok(()),
        other => {
            let cause =
                format!("the trace is of version {other}, and this Sutler reads version {VERSION}");
            Err(Error::unsupported(cause))
        }
    }
}

pub(super) fn decode(bytes: &[u8]) -> Result<Trace> {
    check_header(bytes)?;
    let intact = bytes
        .split_last_chunk()
        .filter(|(body, checksum)| XxHash3_64::oneshot(body) == u64::from_le_bytes(**checksum));
    intact
        .and_then(|(body, _)| read_body(ByteReader::new(body).at(HEADER_LEN)).ok())
        .ok_or_else(damaged)
}

fn damaged() -> Error {
    Error::invalid("the trace is cut short or damaged")
        .with_remedy("record it again; version control must treat it as binary")
}

fn read_body(mut body: ByteReader<'_>) -> Result<Trace, Malformed> {
    let asset_count = body.at(0).u32()?;
    let known = |asset: u32| (asset < asset_count).then_some(asset).ok_or(Malformed);
    let assets = body.list(MAX_ASSETS, |body| {
        Ok(TracedAsset {
            kind: body.text()?.into(),
            descriptor: body.text()?.into(),
            has_loaded: body.u32()? != 0,
            bytes: body.u64()?.min(1 << 40),
            micros: body.u32()?,
            edges: body.list(MAX_ASSETS, |body| {
                let number = body.u32()?;
                let edge = [Edge::Consumes, Edge::Shares, Edge::Holds].get(number as usize & 3);
                Ok((*edge.ok_or(Malformed)?, known(number >> 2)?))
            })?,
        })
    })?;
    let mut room = MAX_EVENTS;
    let plays = body.list(MAX_ASSETS, |body| {
        let play = body.list(room, |body| {
            let (millis, number) = (body.u32()?, body.u32()?);
            Ok(TraceEvent { millis, asset: known(number >> 1)?, is_request: number & 1 == 1 })
        })?;
        room -= play.len();
        play.is_sorted_by_key(|event| event.millis).then_some(play).ok_or(Malformed)
    })?;
    body.is_empty().then_some(Trace { assets, plays }).ok_or(Malformed)
}

struct Writer(Vec<u8>);

impl Writer {
    fn number(&mut self, number: u32) {
        self.0.extend(number.to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.number(text.len() as u32);
        self.0.extend(text.as_bytes());
    }

    fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) {
        self.number(items.len() as u32);
        for item in items {
            write(self, item);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `assets` nameless assets, and `events` releases of the first.
    fn is_read(assets: usize, events: usize) -> bool {
        let mut body = vec![0; 4 + 28 * assets + 8 + 8 * events];
        let plays = 4 + 28 * assets;
        for (at, count) in [(0, assets), (plays, 1), (plays + 4, events)] {
            body[at..at + 4].copy_from_slice(&(count as u32).to_le_bytes());
        }
        read_body(ByteReader::new(&body)).is_ok()
    }

    #[test]
    fn counts_just_past_the_limits_are_refused() {
        assert!(is_read(1000, 1000));
        assert!(!is_read(MAX_ASSETS + 1, 0));
        assert!(!is_read(1, MAX_EVENTS + 1));
    }
}
