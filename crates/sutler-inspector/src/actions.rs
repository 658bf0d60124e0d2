//! What a page can do to the manager.

use std::any::type_name;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use sutler::{Adaptive, Expiry, FreeOnRelease, KeepAll, Lru, Priority};

use crate::game::Game;
use crate::reply::{HttpError, Reply, RouteResult};
use crate::reports::matching_keys;
use crate::routes::Call;

const DEFAULT_EXPIRY_SECONDS: u32 = 60;

/// One asset, or all that a search finds. Nothing holds them afterwards.
pub(crate) fn load(call: &Call<'_>) -> RouteResult {
    let is_given = |name| call.argument::<Option<String>>(name).map(|text| text.is_some());
    let keys = match (is_given("descriptor")?, is_given("search")?) {
        (true, _) => vec![call.key()?],
        (_, true) => matching_keys(call)?,
        _ => return Err(HttpError::new(400, "give a descriptor or a search")),
    };
    let count = keys.len();
    call.game.warm(keys);
    Reply::json(json!({ "count": count }))
}

pub(crate) fn reload(call: &Call<'_>) -> RouteResult {
    let key = call.key()?;
    match call.game.live_asset(&key) {
        None => _ = call.game.warm([key]),
        Some(_) => call.game.monitor.reload(&key)?,
    }
    Reply::done()
}

pub(crate) fn unload(call: &Call<'_>) -> RouteResult {
    let key = call.key()?;
    call.game.monitor.unload(&key);
    match call.game.live_asset(&key) {
        None => Reply::done(),
        Some(_) => Err(HttpError::new(409, "it is held or pinned, so it stays in memory")),
    }
}

pub(crate) fn pin(call: &Call<'_>) -> RouteResult {
    let key = call.key()?;
    if call.argument("is_pinned")? {
        call.game.monitor.pin(&key);
        call.game.warm([key]);
    } else {
        call.game.monitor.unpin(&key);
    }
    Reply::done()
}

pub(crate) fn priority(call: &Call<'_>) -> RouteResult {
    let priority: Option<i16> = call.argument("priority")?;
    call.game.monitor.override_priority(&call.key()?, priority.map(Priority::new));
    Reply::done()
}

pub(crate) fn budget(call: &Call<'_>) -> RouteResult {
    #[derive(Deserialize)]
    #[serde(
        untagged,
        expecting = "a budget is a size such as \"64MiB\", a number of bytes or null"
    )]
    enum Size {
        Bytes(u64),
        Typed(String),
        None,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Wanted {
        budget: Size,
    }
    call.game.set_budget(match call.arguments::<Wanted>()?.budget {
        Size::Bytes(bytes) => Some(bytes),
        Size::Typed(text) => Some(sutler::settings::parse_size(&text)?),
        Size::None => None,
    });
    Reply::done()
}

pub(crate) fn strategy(call: &Call<'_>) -> RouteResult {
    #[derive(Deserialize)]
    #[serde(tag = "strategy", rename_all = "snake_case")]
    enum Wanted {
        Adaptive,
        Lru,
        Expiry { seconds: Option<u32> },
        FreeOnRelease,
        KeepAll,
    }
    let assets = &call.game;
    match call.arguments()? {
        Wanted::Adaptive => assets.set_strategy(Adaptive::new()),
        Wanted::Lru => assets.set_strategy(Lru::new()),
        Wanted::Expiry { seconds } => {
            let seconds = seconds.unwrap_or(DEFAULT_EXPIRY_SECONDS);
            assets.set_strategy(Expiry::after(Duration::from_secs(seconds.into())));
        }
        Wanted::FreeOnRelease => assets.set_strategy(FreeOnRelease),
        Wanted::KeepAll => assets.set_strategy(KeepAll),
    }
    Reply::done()
}

/// As [`strategy`] takes it. A game's own goes by the name of its type.
pub(crate) fn strategy_name(type_of_strategy: &'static str) -> &'static str {
    let built_in = [
        (type_name::<Adaptive>(), "adaptive"),
        (type_name::<Lru>(), "lru"),
        (type_name::<Expiry>(), "expiry"),
        (type_name::<FreeOnRelease>(), "free_on_release"),
        (type_name::<KeepAll>(), "keep_all"),
    ];
    let known = built_in.into_iter().find(|(name, _)| *name == type_of_strategy);
    known.map_or(type_of_strategy, |(_, name)| name)
}

/// A manager makes one recording at a time, and the game's own is not the page's to end.
#[derive(Default)]
pub(crate) struct Recording {
    was_started_by_page: bool,
    last: Option<Vec<u8>>,
}

impl Recording {
    pub(crate) fn state(&mut self, game: &Game) -> &'static str {
        let is_recording = game.monitor.is_recording();
        self.was_started_by_page &= is_recording;
        match (is_recording, self.was_started_by_page, &self.last) {
            (true, true, _) => "on",
            (true, false, _) => "game",
            (false, _, Some(_)) => "done",
            (false, _, None) => "off",
        }
    }
}

pub(crate) fn record(call: &Call<'_>) -> RouteResult {
    let is_on = call.argument("is_on")?;
    let mut recording = call.session.recording.lock();
    match (recording.state(&call.game), is_on) {
        ("game", _) => {
            return Err(HttpError::new(409, "the game is making a recording of its own"));
        }
        ("on", false) => recording.last = Some(call.game.stop_recording().to_bytes()),
        ("off" | "done", true) => call.game.start_recording(),
        _ => {}
    }
    recording.was_started_by_page = is_on;
    Reply::done()
}

pub(crate) fn recorded(call: &Call<'_>) -> RouteResult {
    let trace = call.session.recording.lock().last.clone();
    let trace = trace.ok_or_else(|| HttpError::new(404, "no recording has been made"))?;
    Ok(Reply::new("application/octet-stream", trace))
}
