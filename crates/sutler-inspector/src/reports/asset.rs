//! One asset as the game has it: where it is from, what it needs and what keeps it.

use serde_json::{Value, json};
use sutler::{AnyKey, FileUse, Info, Priority, Reason, Relation, Status};

use super::devices::streamed_of;
use super::libraries::offers;
use super::{explained, milliseconds};
use crate::game::Game;
use crate::reply::{HttpError, Reply, RouteResult};
use crate::routes::Call;
use crate::stamp::stamper;

const MAX_RELATIVES: usize = 500;

pub(crate) fn asset(call: &Call<'_>) -> RouteResult {
    let (game, key) = (&call.game, call.key()?);
    let live = game.live_asset(&key);
    let live = live.as_ref();
    let served = live.and_then(|asset| game.tree().find(&asset.path()?).ok()?);
    let file = served.or_else(|| game.file_of(key.as_str()));
    let streamed = streamed_of(game, &key);
    if live.is_none() && file.is_none() && streamed.is_empty() {
        let cause = format!("\"{}\" is not in memory, and is no file", key.as_str());
        return Err(HttpError::new(404, cause));
    }
    let file_json = file.as_ref().map(|file| {
        json!({
            "path": file.path().as_str(),
            "bytes": file.size().ok(),
            "library": file.mount().name(),
            "is_cooked": file.is_cooked(),
            "offers": offers(game.tree(), file.path()),
        })
    });
    let reasons = live.map(Info::why).unwrap_or_default();
    let warnings = live.map(Info::warnings).unwrap_or_default();
    let files = live.map(Info::files).unwrap_or_default();
    let read = files.iter().filter(|(_, used)| *used == FileUse::Read).take(MAX_RELATIVES);
    let is_uploaded = (game.monitor.key(crate::game::DEVICE_OBJECT, key.as_str()))
        .and_then(|object| game.find(&object))
        .is_some_and(|object| object.status() == Status::Loaded);
    Reply::json(json!({
        "kind": key.kind(),
        "descriptor": key.as_str(),
        "status": live.map_or(Status::Unloaded, Info::status).to_string(),
        "bytes": live.map_or(0, Info::memory_size),
        "load_ms": live.map_or(0.0, |asset| milliseconds(asset.load_time())),
        "reloads": live.map_or(0, Info::revision),
        "priority": game.monitor.priority_override(&key).map(Priority::get),
        "is_on_device": is_uploaded || streamed.iter().any(|it| !it["resident"].is_null()),
        "streamed": streamed,
        "stamp": stamper(call)(key.kind(), file.as_ref(), live),
        "file": file_json,
        "files_read": read.map(|(path, _)| path.as_str()).collect::<Vec<_>>(),
        "error": live.and_then(Info::error).as_ref().map(explained),
        "reload_error": live.and_then(Info::reload_error).as_ref().map(explained),
        "warnings": warnings.iter().take(MAX_RELATIVES).map(explained).collect::<Vec<_>>(),
        "kept_by": reasons.iter().take(MAX_RELATIVES).map(reason).collect::<Vec<_>>(),
        "dependencies": live.map(|asset| dependencies(game, asset)).unwrap_or_default(),
        "dependents": dependents(game, &key, live),
    }))
}

/// Each with its status in `game`, whichever manager `asset` is of.
pub(crate) fn dependencies(game: &Game, asset: &Info) -> Vec<Value> {
    let all = asset.dependencies().into_iter().take(MAX_RELATIVES);
    all.map(|edge| relative(edge.relation(), edge.key(), game.find(edge.key()).as_ref())).collect()
}

fn relative(relation: Relation, key: &AnyKey, live: Option<&Info>) -> Value {
    json!({
        "relation": relation.to_string(),
        "kind": key.kind(),
        "descriptor": key.as_str(),
        "status": live.map_or(Status::Unloaded, Info::status).to_string(),
        "bytes": live.map_or(0, Info::memory_size),
    })
}

fn dependents(game: &Game, key: &AnyKey, live: Option<&Info>) -> Vec<Value> {
    // Two spellings can name one asset.
    let is_this = |other: &AnyKey| {
        other == key
            || other.kind() == key.kind()
                && live.is_some_and(|live| game.find(other).is_some_and(|it| it.id() == live.id()))
    };
    let dependents = game.live_assets().into_iter().filter_map(|asset| {
        let edge = asset.dependencies().into_iter().find(|edge| is_this(edge.key()))?;
        Some(relative(edge.relation(), &asset.key(), Some(&asset)))
    });
    dependents.take(MAX_RELATIVES).collect()
}

fn reason(reason: &Reason) -> Value {
    let plain = |name| json!({ "reason": name });
    match reason {
        Reason::References(count) => json!({ "reason": "claims", "count": count }),
        Reason::HeldBy(holder) => {
            json!({ "reason": "asset", "kind": holder.kind(), "descriptor": holder.descriptor() })
        }
        Reason::Pinned => plain("pinned"),
        Reason::RecentlyRequested => plain("asked_lately"),
        Reason::Inserted => plain("inserted"),
        Reason::Prefetched => plain("prefetched"),
        Reason::Expected => plain("expected"),
        Reason::Cached => plain("cached"),
        _ => plain("other"),
    }
}
