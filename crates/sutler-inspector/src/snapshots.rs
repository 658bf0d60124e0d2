//! What was in memory at chosen times, and what changed between two of them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sutler::Status;

use crate::history::push_bounded;
use crate::reply::{HttpError, Reply, RouteResult};
use crate::reports::milliseconds;
use crate::routes::Call;

const MAX_SNAPSHOTS: usize = 8;
const MAX_CHANGES: usize = 300;

#[derive(Default)]
pub(crate) struct Snapshots(VecDeque<(u64, Arc<Snapshot>)>);

struct Snapshot {
    at_ms: f64,
    assets: HashMap<(&'static str, Box<str>), Footprint>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
struct Footprint {
    bytes: u64,
    /// If so, no budget can free it.
    is_held: bool,
}

impl Snapshot {
    fn now(call: &Call<'_>) -> Self {
        let assets = call.game.live_assets().into_iter().filter_map(|asset| {
            let status = asset.status();
            let kept = Footprint { bytes: asset.memory_size(), is_held: status == Status::Loaded };
            matches!(status, Status::Loaded | Status::Cached)
                .then(|| ((asset.kind(), asset.descriptor().into()), kept))
        });
        let at_ms = milliseconds(call.history().now);
        Self { at_ms, assets: assets.collect() }
    }
}

impl Snapshots {
    pub(crate) fn list(&self) -> Vec<Value> {
        let described = self.0.iter().map(|(id, snapshot)| {
            let bytes: u64 = snapshot.assets.values().map(|kept| kept.bytes).sum();
            json!({ "id": id, "at_ms": snapshot.at_ms, "count": snapshot.assets.len(), "bytes": bytes })
        });
        described.collect()
    }

    fn get(&self, id: u64) -> Result<Arc<Snapshot>, HttpError> {
        let found = self.0.iter().find(|(other, _)| *other == id);
        let cause = || format!("there is no snapshot {id}; the last {MAX_SNAPSHOTS} are kept");
        Ok(found.ok_or_else(|| HttpError::new(404, cause()))?.1.clone())
    }
}

pub(crate) fn take(call: &Call<'_>) -> RouteResult {
    let snapshot = Arc::new(Snapshot::now(call));
    let mut snapshots = call.session.snapshots.lock();
    let id = snapshots.0.back().map_or(1, |(last, _)| last + 1);
    push_bounded(&mut snapshots.0, MAX_SNAPSHOTS, (id, snapshot));
    Reply::json(json!({ "id": id }))
}

#[derive(Serialize)]
struct Change<'a> {
    kind: &'static str,
    descriptor: &'a str,
    before: Option<Footprint>,
    after: Option<Footprint>,
    growth: i64,
    held_growth: i64,
}

pub(crate) fn difference(call: &Call<'_>) -> RouteResult {
    #[derive(Deserialize)]
    struct Query {
        from: u64,
        to: Option<u64>,
    }
    let Query { from, to } = call.arguments()?;
    let get = |id| call.session.snapshots.lock().get(id);
    let (old, new) = (get(from)?, to.map_or_else(|| Ok(Arc::new(Snapshot::now(call))), get)?);
    let gone = old.assets.keys().filter(|name| !new.assets.contains_key(*name));
    let changes = new.assets.keys().chain(gone).filter_map(|name| {
        let (before, after) = (old.assets.get(name).copied(), new.assets.get(name).copied());
        let growth = |counts: fn(&Footprint) -> bool| {
            let bytes =
                |kept: Option<Footprint>| kept.filter(counts).map_or(0, |kept| kept.bytes as i64);
            bytes(after) - bytes(before)
        };
        let (growth, held_growth) = (growth(|_| true), growth(|kept| kept.is_held));
        let (kind, descriptor) = (name.0, &*name.1);
        (before != after).then_some(Change { kind, descriptor, before, after, growth, held_growth })
    });
    let mut changes: Vec<_> = changes.collect();
    // A leak is what became held and stayed so.
    changes.sort_by_key(|change| {
        (Reverse((change.held_growth.max(0), change.growth.abs())), change.descriptor, change.kind)
    });
    let mut kinds = BTreeMap::<_, i64>::new();
    for change in &changes {
        *kinds.entry(change.kind).or_default() += change.growth;
    }
    Reply::json(json!({
        "count": changes.len(),
        "growth": kinds.values().sum::<i64>(),
        "held_growth": changes.iter().map(|change| change.held_growth).sum::<i64>(),
        "kinds": kinds,
        "changes": &changes[..changes.len().min(MAX_CHANGES)],
    }))
}
