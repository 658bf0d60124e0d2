//! The little that every page shows, and that tells it when to look again.

use std::collections::HashSet;

use serde_json::json;
use sutler::{Bytes, Key, KindStats, Levels};

use super::milliseconds;
use super::problems::{settings_error, streamed_errors};
use crate::reply::{Reply, RouteResult};
use crate::routes::Call;

/// Of the routes. It goes up if one has to change in a way that could break a client.
const VERSION: u32 = 1;

pub(crate) fn status(call: &Call<'_>) -> RouteResult {
    let (session, game) = (call.session, &call.game);
    let history = call.history();
    let (now, events, failures) = (history.now, history.collected, history.failures.clone());
    drop(history);
    let stats = game.live_stats();
    let total = |count: fn(&KindStats) -> usize| -> usize { stats.kinds.iter().map(count).sum() };
    // Recent failures are known by name, so a texture and its bitmap count as one.
    let (mut unnamed, mut named) = (total(|kind| kind.failed), HashSet::new());
    for asset in
        failures.iter().filter_map(|(kind, name)| game.find(&game.monitor.key(kind, name)?))
    {
        unnamed = unnamed.saturating_sub(asset.error().is_some().into());
        if asset.error().or(asset.reload_error()).is_some() {
            named.insert(asset.descriptor().to_owned());
        }
    }
    for (descriptor, kind) in streamed_errors(game).into_keys() {
        // If the game holds its coarse levels and they have failed, it has been counted.
        let coarse = Levels::Coarse.of(&Key::<Bytes>::from(descriptor.as_str()));
        let asset = game.monitor.key(kind, coarse.as_str()).and_then(|key| game.find(&key));
        if asset.is_none_or(|asset| asset.error().is_none()) {
            named.insert(coarse.as_str().to_owned());
        }
    }
    let recording = session.recording.lock().state(game);
    Reply::json(json!({
        "version": VERSION,
        "name": session.name,
        "run": session.run,
        "token": session.token,
        "now_ms": milliseconds(now),
        "events": events,
        "bytes": stats.bytes,
        "budget": stats.budget,
        "in_memory": total(|kind| kind.held.count + kind.cached.count),
        "pending": total(|kind| kind.queued + kind.loading),
        "problems": named.len() + unnamed + usize::from(settings_error(game).is_some()),
        "recording": recording,
    }))
}
