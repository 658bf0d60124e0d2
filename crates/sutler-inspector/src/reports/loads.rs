//! The timeline, and what it shows to be going wrong.

use std::cmp::Reverse;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sutler::monitor::{RunOutcome, TimelineEvent, TimelineEventKind};
use sutler::vfs::hash::HashMap;

use super::milliseconds;
use crate::game::names_levels;
use crate::history::History;
use crate::reply::{Reply, RouteResult};
use crate::routes::Call;

const MAX_ROWS: usize = 50;

/// An event, as clients see it.
#[derive(Serialize)]
pub(crate) struct Event<'a> {
    pub(crate) what: &'static str,
    kind: &'static str,
    descriptor: &'a str,
    bytes: u64,
    thread: u16,
    start_ms: f64,
    ms: f64,
    #[serde(flatten)]
    run: Option<Run>,
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<String>,
}

#[derive(Serialize)]
struct Run {
    waiting_ms: f64,
    reading_ms: f64,
    decoding_ms: f64,
    is_prefetch: bool,
}

impl<'a> Event<'a> {
    pub(crate) fn new(event: &'a TimelineEvent) -> Self {
        let (mut run, mut place) = (None, None);
        let what = match event.what {
            TimelineEventKind::Run { outcome, queued, reading, decoding, is_prefetch, .. } => {
                run = Some(Run {
                    waiting_ms: milliseconds(queued),
                    reading_ms: milliseconds(reading),
                    decoding_ms: milliseconds(decoding),
                    is_prefetch,
                });
                match outcome {
                    RunOutcome::Loaded => "loaded",
                    RunOutcome::Failed => "failed",
                    _ => "parked",
                }
            }
            TimelineEventKind::Block(location) => {
                place = Some(location.to_string());
                "blocked"
            }
            TimelineEventKind::Upload => "uploaded",
            TimelineEventKind::Evicted => "evicted",
            TimelineEventKind::Reloaded => "reloaded",
            TimelineEventKind::PrefetchUsed => "prefetch_used",
            TimelineEventKind::PrefetchWasted => "prefetch_wasted",
            _ => "other",
        };
        let TimelineEvent { kind, descriptor, bytes, thread, start, time, .. } = event;
        let (start_ms, ms) = (milliseconds(*start), milliseconds(*time));
        Self { what, kind, descriptor, bytes: *bytes, thread: *thread, start_ms, ms, run, place }
    }
}

pub(crate) fn timeline(call: &Call<'_>) -> RouteResult {
    #[derive(Deserialize)]
    struct Query {
        #[serde(default)]
        after: u64,
    }
    #[derive(Serialize)]
    struct Timeline<'a> {
        now_ms: f64,
        next: u64,
        missed: u64,
        threads: &'a [String],
        frame_thread: Option<u16>,
        events: Vec<Event<'a>>,
    }
    let Query { after } = call.arguments()?;
    let history = call.history();
    Reply::json(Timeline {
        now_ms: milliseconds(history.now),
        next: history.collected,
        missed: history.missed,
        threads: &history.threads,
        frame_thread: history.frame_thread,
        events: history.after(after).map(Event::new).collect(),
    })
}

pub(crate) fn loads(call: &Call<'_>) -> RouteResult {
    let stats = call.game.live_stats();
    let history = call.history();
    let prefetches = (history.events.iter().rev()).filter(|event| {
        matches!(event.what, TimelineEventKind::PrefetchUsed | TimelineEventKind::PrefetchWasted)
    });
    let in_frame =
        || (history.stalls.iter()).filter(|((_, thread), _)| history.frame_thread == Some(*thread));
    Reply::json(json!({
        "frame_stalls": in_frame().map(|(_, stall)| stall.count).sum::<u64>(),
        "frame_stalls_ms": milliseconds(in_frame().map(|(_, stall)| stall.time).sum()),
        "loads": stats.kinds.iter().map(|kind| kind.loads.count).sum::<usize>(),
        "hits": stats.hits,
        "misses": stats.misses,
        "reloads": stats.reloads,
        "prefetches_used": stats.prefetches_used,
        "prefetches_wasted": stats.prefetches_wasted,
        "prefetches": prefetches.take(MAX_ROWS).map(Event::new).collect::<Vec<_>>(),
        "stalls": stalls(&history),
        "churn": churn(&history),
    }))
}

/// Those of the frame's thread first, and then the longest.
fn stalls(history: &History) -> Vec<Value> {
    let is_in_frame = |event: &TimelineEvent| history.frame_thread == Some(event.thread);
    let mut stalls: Vec<_> = history.stalls.iter().collect();
    stalls.sort_by_key(|(_, stall)| Reverse((is_in_frame(&stall.longest), stall.longest.time)));
    let described = stalls.iter().take(MAX_ROWS).map(|((location, thread), stall)| {
        json!({
            "file": location.file(),
            "line": location.line(),
            "thread": history.threads[usize::from(*thread)],
            "count": stall.count,
            "total_ms": milliseconds(stall.time),
            "is_in_frame": is_in_frame(&stall.longest),
            "longest": Event::new(&stall.longest),
        })
    });
    described.collect()
}

/// The assets that came back after an eviction more than once. Streamed levels are meant to.
fn churn(history: &History) -> Vec<Value> {
    #[derive(Default)]
    struct Churn {
        is_out: bool,
        count: u64,
        time: Duration,
        bytes: u64,
    }
    let mut assets = HashMap::<_, Churn>::default();
    for event in history.events.iter().filter(|event| !names_levels(&event.descriptor)) {
        let name = (event.kind, &*event.descriptor);
        match event.what {
            TimelineEventKind::Evicted => assets.entry(name).or_default().is_out = true,
            TimelineEventKind::Run { outcome: RunOutcome::Loaded, .. } => {
                if let Some(churn) = assets.get_mut(&name).filter(|churn| churn.is_out) {
                    let (count, time) = (churn.count + 1, churn.time + event.time);
                    *churn = Churn { is_out: false, count, time, bytes: event.bytes };
                }
            }
            _ => {}
        }
    }
    let mut assets: Vec<_> = assets.into_iter().filter(|(_, churn)| churn.count > 1).collect();
    assets.sort_by_key(|(name, churn)| (Reverse(churn.time), *name));
    let described = assets.iter().take(MAX_ROWS).map(|((kind, descriptor), churn)| {
        json!({
            "kind": kind,
            "descriptor": descriptor,
            "count": churn.count,
            "total_ms": milliseconds(churn.time),
            "bytes": churn.bytes,
        })
    });
    described.collect()
}
