//! Memory now and over time.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::json;
use sutler::monitor::TimelineEventKind;

use super::{Event, milliseconds};
use crate::actions::strategy_name;
use crate::reply::{Reply, RouteResult};
use crate::routes::Call;

const MAX_EVICTIONS: usize = 50;

pub(crate) fn memory(call: &Call<'_>) -> RouteResult {
    let mut stats = call.game.live_stats();
    stats.kinds.retain(|kind| kind.held.count + kind.cached.count > 0);
    stats.kinds.sort_by_key(|kind| Reverse(kind.held.bytes + kind.cached.bytes));
    let kinds = stats.kinds.iter().map(|kind| {
        json!({
            "kind": kind.name,
            "budget": kind.budget,
            "held": { "count": kind.held.count, "bytes": kind.held.bytes },
            "cached": { "count": kind.cached.count, "bytes": kind.cached.bytes },
        })
    });
    let snapshots = call.session.snapshots.lock().list();

    let history = call.history();
    let samples = &history.samples;
    let mut by_kind = BTreeMap::new();
    for (index, sample) in samples.iter().enumerate() {
        for &(kind, bytes) in &sample.kinds {
            by_kind.entry(kind).or_insert_with(|| vec![0; samples.len()])[index] = bytes;
        }
    }
    let latest = history.events.iter().rev();
    let evictions = latest.filter(|event| matches!(event.what, TimelineEventKind::Evicted));
    Reply::json(json!({
        "bytes": stats.bytes,
        "asset_bytes": stats.asset_bytes,
        "peak_asset_bytes": stats.peak_asset_bytes,
        "budget": stats.budget,
        "strategy": strategy_name(call.game.monitor.strategy()),
        "kinds": kinds.collect::<Vec<_>>(),
        "samples": {
            "at_ms": samples.iter().map(|sample| milliseconds(sample.at)).collect::<Vec<_>>(),
            "bytes": samples.iter().map(|sample| sample.bytes).collect::<Vec<_>>(),
            "budget": samples.iter().map(|sample| sample.budget).collect::<Vec<_>>(),
            "evictions": samples.iter().map(|sample| sample.evictions).collect::<Vec<_>>(),
            "kinds": by_kind,
        },
        "eviction_count": stats.evictions,
        "evictions": evictions.take(MAX_EVICTIONS).map(Event::new).collect::<Vec<_>>(),
        "snapshots": snapshots,
    }))
}
