//! Every route, and what each is called with.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use sutler::{AnyKey, Bytes, Key, Status};

use crate::game::Game;
use crate::reply::{HttpError, RouteResult};
use crate::server::Request;
use crate::session::Session;
use crate::{actions, checking, export, page, preview, reports, settings, snapshots};

type Route = (&'static str, &'static str, fn(&Call<'_>) -> RouteResult);

const ROUTES: &[Route] = &[
    ("GET", "/api/status", reports::status),
    ("GET", "/api/assets", reports::assets),
    ("GET", "/api/asset", reports::asset),
    ("GET", "/api/contents", preview::contents),
    ("GET", "/api/picture", preview::picture),
    ("GET", "/api/sound", preview::sound),
    ("GET", "/api/memory", reports::memory),
    ("GET", "/api/treemap", reports::treemap),
    ("GET", "/api/difference", snapshots::difference),
    ("GET", "/api/timeline", reports::timeline),
    ("GET", "/api/loads", reports::loads),
    ("GET", "/api/problems", reports::problems),
    ("GET", "/api/libraries", reports::libraries),
    ("GET", "/api/settings", settings::show),
    ("GET", "/api/recording", actions::recorded),
    ("GET", "/api/perfetto", export::perfetto),
    ("GET", "/metrics", export::metrics),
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

    /// The asset that the arguments name. With no kind, it is the one that the list shows.
    pub(crate) fn key(&self) -> Result<AnyKey, HttpError> {
        #[derive(Deserialize)]
        struct Named {
            descriptor: String,
            kind: Option<String>,
        }
        let Named { descriptor, kind } = self.arguments()?;
        let game = &self.game;
        if let Some(kind) = kind {
            return (game.monitor.key(&kind, &descriptor))
                .ok_or_else(|| HttpError::new(404, format!("the game has no kind \"{kind}\"")));
        }
        let listed = (game.tree().file(&descriptor).ok())
            .map(|file| game.default_kind(file.path(), &game.settings()));
        let keys = [
            listed.and_then(|kind| game.monitor.key(kind, &descriptor)),
            game.any_key(&descriptor, None),
        ];
        let is_live =
            |key: &AnyKey| game.find(key).is_some_and(|it| it.status() != Status::Unloaded);
        let best = keys.into_iter().flatten().min_by_key(|key| !is_live(key));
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
    let game =
        session.game().ok_or_else(|| HttpError::new(503, "the game has closed its assets"))?;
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
