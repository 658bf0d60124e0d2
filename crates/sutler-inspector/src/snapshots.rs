//! What was in memory at chosen times, and what changed between two of them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sutler::vfs::hash::HashMap;
use sutler::{AssetId, Status};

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
    /// In order of their ids.
    assets: Vec<Entry>,
}

struct Entry {
    id: AssetId,
    kind: &'static str,
    descriptor: Box<str>,
    footprint: Footprint,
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
            matches!(status, Status::Loaded | Status::Cached).then(|| Entry {
                id: asset.id(),
                kind: asset.kind(),
                descriptor: asset.descriptor().into(),
                footprint: Footprint {
                    bytes: asset.memory_size(),
                    is_held: status == Status::Loaded,
                },
            })
        });
        let at_ms = milliseconds(call.history().now);
        Self { at_ms, assets: assets.collect() }
    }

    /// Its entries, less those that `other` has with the same id and footprint.
    fn unlike<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a Entry> {
        let mut others = other.assets.iter().peekable();
        self.assets.iter().filter(move |own| {
            while others.next_if(|other| other.id < own.id).is_some() {}
            others.peek().is_none_or(|other| (other.id, other.footprint) != (own.id, own.footprint))
        })
    }
}

impl Snapshots {
    pub(crate) fn list(&self) -> Vec<Value> {
        let described = self.0.iter().map(|(id, snapshot)| {
            let bytes: u64 = snapshot.assets.iter().map(|entry| entry.footprint.bytes).sum();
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
    // By name, as an asset that was unloaded and loaded again has a new id.
    let mut sides = HashMap::<_, [Option<Footprint>; 2]>::default();
    for (side, entries) in [old.unlike(&new), new.unlike(&old)].into_iter().enumerate() {
        for entry in entries {
            sides.entry((entry.kind, &*entry.descriptor)).or_default()[side] =
                Some(entry.footprint);
        }
    }
    let changes = sides.into_iter().filter_map(|((kind, descriptor), [before, after])| {
        let growth = |counts: fn(&Footprint) -> bool| {
            let bytes =
                |kept: Option<Footprint>| kept.filter(counts).map_or(0, |kept| kept.bytes as i64);
            bytes(after) - bytes(before)
        };
        let (growth, held_growth) = (growth(|_| true), growth(|kept| kept.is_held));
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
