//! The little that every page shows, and that tells it when to look again.

use serde_json::json;
use sutler::KindStats;

use super::milliseconds;
use crate::catalogue::is_shown;
use crate::reply::{Answer, Reply};
use crate::routes::Call;

/// Of the routes. It goes up if one has to change in a way that could break a client.
const VERSION: u32 = 1;

pub(crate) fn status(call: &Call<'_>) -> Answer {
    let (session, game) = (call.session, &call.game);
    let history = session.history(game);
    let (now, events, failures) = (history.now, history.collected, history.failures.clone());
    drop(history);
    let failed_reloads = (failures.iter())
        .filter_map(|(kind, descriptor)| game.info(&game.key(kind, descriptor)?)?.reload_error());
    let stats = game.0.stats();
    let total = |count: fn(&KindStats) -> usize| -> usize {
        stats.kinds.iter().filter(|kind| is_shown(kind.name)).map(count).sum()
    };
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
        "problems": total(|kind| kind.failed) + failed_reloads.count() + session.checking.errors(),
        "recording": recording,
    }))
}
