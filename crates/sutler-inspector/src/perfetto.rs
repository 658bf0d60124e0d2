//! The history in the JSON Trace Event Format, which Perfetto and Chromium open.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;
use serde_json::{Value, json};
use sutler::monitor::TimelineEvent;
use sutler::monitor::TimelineEventKind::{Block, Run, Upload};

use crate::reply::{Reply, RouteResult};
use crate::reports::Event;
use crate::routes::Call;

const PROCESS: u32 = 1;

#[derive(Serialize)]
#[serde(untagged)]
enum TraceEvent<'a> {
    Slice(Slice<'a>),
    Other(Value),
}

#[derive(Serialize)]
struct Slice<'a> {
    name: String,
    cat: &'static str,
    ph: &'static str,
    ts: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<u64>,
    pid: u32,
    tid: u32,
    args: Event<'a>,
}

/// A thread whose id is its process's counts as the main one, and 0 as the system's idle one.
fn thread_id(thread: usize) -> u32 {
    PROCESS + 1 + thread as u32
}

pub(crate) fn export(call: &Call<'_>) -> RouteResult {
    let history = call.history();
    let named = |what: &str, thread: u32, name: &str| {
        let args = json!({ "name": name });
        json!({ "ph": "M", "name": what, "pid": PROCESS, "tid": thread, "args": args })
    };
    let threads = (history.threads.iter().enumerate())
        .map(|(thread, name)| named("thread_name", thread_id(thread), name));
    let counters = history.samples.iter().flat_map(|sample| {
        let amounts = [("memory", Some(sample.bytes)), ("budget", sample.budget)];
        amounts.into_iter().filter_map(|(name, bytes)| {
            let (ts, args) = (sample.at.as_micros() as u64, json!({ "bytes": bytes? }));
            Some(json!({ "ph": "C", "name": name, "pid": PROCESS, "ts": ts, "args": args }))
        })
    });
    let others = [named("process_name", PROCESS, &call.session.name)].into_iter().chain(threads);
    let mut lanes = vec![Vec::new(); history.threads.len()];
    let mut slices: Vec<_> = (history.events.iter())
        .map(|event| slice(event, &mut lanes[usize::from(event.thread)]))
        .collect();
    // Of two that start together, the outer has to come first.
    slices.reverse();
    slices.sort_by_key(|slice| slice.ts);
    let events = others.chain(counters).map(TraceEvent::Other);
    let events: Vec<_> = events.chain(slices.into_iter().map(TraceEvent::Slice)).collect();
    Reply::json(BTreeMap::from([("traceEvents", events)]))
}

fn slice<'a>(event: &'a TimelineEvent, lane: &mut Vec<Range<u64>>) -> Slice<'a> {
    let (args, end) = (Event::new(event), (event.start + event.time).as_micros() as u64);
    let takes_time = matches!(event.what, Run { .. } | Upload | Block(_));
    let span = takes_time.then(|| nest(lane, event.start.as_micros() as u64..end));
    Slice {
        name: match event.what {
            Run { .. } => event.descriptor.to_string(),
            _ => format!("{} {}", args.what.replace('_', " "), event.descriptor),
        },
        cat: event.kind,
        ph: if takes_time { "X" } else { "i" },
        ts: span.as_ref().map_or(end, |span| span.start),
        dur: span.map(|span| span.end - span.start),
        pid: PROCESS,
        tid: thread_id(event.thread.into()),
        args,
    }
}

/// Perfetto drops a slice that partly overlaps another of its thread, and a span is noted a little
/// after it ends. So this moves its start to take in, or keep clear of, the outermost ones so far.
fn nest(outermost: &mut Vec<Range<u64>>, mut span: Range<u64>) -> Range<u64> {
    while let Some(last) = outermost.last().filter(|last| last.end > span.start).cloned() {
        span.end = span.end.max(last.end);
        if span.start > last.start.midpoint(last.end) {
            span.start = last.end;
        } else {
            span.start = span.start.min(last.start);
            outermost.pop();
        }
    }
    outermost.push(span.clone());
    span
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_two_spans_end_up_apart_or_one_within_the_other() {
        let mut random = fastrand::Rng::with_seed(9);
        let (mut lane, mut end, mut spans) = (Vec::new(), 100, Vec::<std::ops::Range<u64>>::new());
        for _ in 0..500 {
            end += random.u64(..20);
            let span = super::nest(&mut lane, end - random.u64(..30)..end);
            assert!(span.start <= span.end && span.end == end);
            assert!(spans.iter().all(|old| old.end <= span.start || span.start <= old.start));
            spans.push(span);
        }
    }
}
