//! Every route, and what each is called with.

use parking_lot::MutexGuard;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use sutler::{AnyKey, Bytes, Key};

use crate::game::{Game, is_shown, without_levels};
use crate::history::History;
use crate::reply::{HttpError, RouteResult};
use crate::server::Request;
use crate::session::Session;
use crate::{
    actions, checking, metrics, page, perfetto, preview, reports, settings, shipped, snapshots,
};

type Route = (&'static str, &'static str, fn(&Call<'_>) -> RouteResult);

const ROUTES: &[Route] = &[
    ("GET", "/api/status", reports::status),
    ("GET", "/api/assets", reports::assets),
    ("GET", "/api/asset", reports::asset),
    ("GET", "/api/contents", preview::contents),
    ("GET", "/api/picture", preview::picture),
    ("GET", "/api/shipped", shipped::show),
    ("GET", "/api/sound", preview::sound),
    ("GET", "/api/memory", reports::memory),
    ("GET", "/api/treemap", reports::treemap),
    ("GET", "/api/difference", snapshots::difference),
    ("GET", "/api/devices", reports::devices),
    ("GET", "/api/streamed", reports::streamed),
    ("GET", "/api/timeline", reports::timeline),
    ("GET", "/api/loads", reports::loads),
    ("GET", "/api/problems", reports::problems),
    ("GET", "/api/libraries", reports::libraries),
    ("GET", "/api/settings", settings::show),
    ("GET", "/api/recording", actions::recorded),
    ("GET", "/api/perfetto", perfetto::export),
    ("GET", "/metrics", metrics::export),
    ("POST", "/api/load", actions::load),
    ("POST", "/api/reload", actions::reload),
    ("POST", "/api/unload", actions::unload),
    ("POST", "/api/pin", actions::pin),
    ("POST", "/api/priority", actions::priority),
    ("POST", "/api/budget", actions::budget),
    ("POST", "/api/strategy", actions::strategy),
    ("POST", "/api/recording", actions::record),
    ("POST", "/api/snapshot", snapshots::take),
    ("POST", "/api/check", checking::start),
    ("POST", "/api/settings", settings::change),
];

pub(crate) struct Call<'a> {
    pub(crate) session: &'a Session,
    /// It is let go of before the reply is sent.
    pub(crate) game: Game,
    request: &'a Request,
}

impl Call<'_> {
    /// From an action's JSON body, or else from the query.
    pub(crate) fn arguments<T: DeserializeOwned>(&self) -> Result<T, HttpError> {
        let Request { method, query, body, .. } = self.request;
        if method == "POST" {
            serde_json::from_slice(body).map_err(|cause| HttpError::new(400, cause))
        } else {
            serde_urlencoded::from_str(query).map_err(|cause| HttpError::new(400, cause))
        }
    }

    /// One of the arguments. One of a query is text.
    pub(crate) fn argument<T: DeserializeOwned>(&self, name: &str) -> Result<T, HttpError> {
        let value = self.arguments::<Map<String, Value>>()?.remove(name);
        let is_given = value.is_some();
        serde_json::from_value(value.unwrap_or_default()).map_err(|cause| match is_given {
            true => HttpError::new(400, cause),
            false => HttpError::new(400, format!("missing field `{name}`")),
        })
    }

    /// As of now.
    pub(crate) fn history(&self) -> MutexGuard<'_, History> {
        let mut history = self.session.history.lock();
        history.collect(&self.game);
        history
    }

    /// The asset that the arguments name. With no kind, it is the one that the list shows.
    pub(crate) fn key(&self) -> Result<AnyKey, HttpError> {
        let (game, mut descriptor) = (&self.game, self.argument::<String>("descriptor")?);
        let mut kind = self.argument::<Option<String>>("kind")?;
        // The timeline has a device's own loads, which stand for their assets.
        if kind.take_if(|kind| !is_shown(kind)).is_some() {
            descriptor = without_levels(&descriptor).into_owned();
        }
        if let Some(kind) = kind {
            return (game.monitor.key(&kind, &descriptor))
                .ok_or_else(|| HttpError::new(404, format!("the game has no kind \"{kind}\"")));
        }
        let listed = (game.tree().file(&descriptor).ok())
            .map(|file| game.default_kind(file.path(), &game.settings()));
        let listed = listed.and_then(|kind| game.monitor.key(kind, &descriptor));
        let keys = listed.into_iter().chain(game.any_key(&descriptor, None));
        let best = keys.min_by_key(|key| game.live_asset(key).is_none());
        Ok(best.unwrap_or_else(|| Key::<Bytes>::from(descriptor.as_str()).into()))
    }
}

pub(crate) fn answer(request: &Request, session: &Session) -> RouteResult {
    let method = if request.method == "HEAD" { "GET" } else { &request.method };
    if let Some(file) = page::file(&request.path).filter(|_| method == "GET") {
        return Ok(file);
    }
    let mut at_path = ROUTES.iter().filter(|(_, path, _)| *path == request.path).peekable();
    let (other_method, ..) =
        **at_path.peek().ok_or_else(|| HttpError::new(404, "no such route"))?;
    let (.., handle) = (at_path.find(|(wanted, ..)| *wanted == method))
        .ok_or_else(|| HttpError::new(405, format!("this route takes {other_method}")))?;
    let game = Game::of(&session.monitor)
        .ok_or_else(|| HttpError::new(503, "the game has closed its assets"))?;
    handle(&Call { session, game, request })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_has_every_route() {
        let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/inspector.md");
        let manual = std::fs::read_to_string(manual).unwrap();
        for (method, path, _) in super::ROUTES {
            assert!(manual.contains(&format!("`{method} {path}`")), "{method} {path}");
        }
    }
}
