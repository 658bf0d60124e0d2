//! `sutler check` on the game's folder, in the background.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};

use crate::game::Game;
use crate::reply::{HttpError, Reply, RouteResult};
use crate::routes::Call;
use crate::session::{Kinds, spawn};
use crate::settings::project_folder;

#[cfg(feature = "check")]
const MAX_FINDINGS: usize = 2000;

#[derive(Default)]
pub(crate) struct BackgroundCheck(Arc<Mutex<State>>);

#[derive(Default, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
#[cfg_attr(not(feature = "check"), expect(dead_code))]
enum State {
    #[default]
    Idle,
    Running {
        done: u64,
        total: u64,
    },
    Done {
        errors: usize,
        warnings: usize,
        findings: Value,
    },
    Failed {
        error: String,
    },
}

impl BackgroundCheck {
    pub(crate) fn to_json(&self, game: &Game) -> Value {
        match folder_to_check(game) {
            Ok(_) => json!(*self.0.lock()),
            Err(cause) => json!({ "state": "unavailable", "error": cause }),
        }
    }
}

fn folder_to_check(game: &Game) -> Result<PathBuf, &'static str> {
    if !cfg!(feature = "check") {
        return Err("this inspector was built without its check feature");
    }
    project_folder(game.tree()).ok_or("a check needs the project's folder, and none is mounted")
}

pub(crate) fn start(call: &Call<'_>) -> RouteResult {
    let folder = folder_to_check(&call.game).map_err(|cause| HttpError::new(409, cause))?;
    let (state, kinds) = (call.session.checking.0.clone(), call.session.kinds.clone());
    let profile = call.game.settings().profile().map(str::to_owned);
    let mut current = call.session.checking.0.lock();
    if !matches!(*current, State::Running { .. }) {
        spawn(move || {
            let ending = check(folder, profile, kinds, &state);
            *state.lock() =
                ending.unwrap_or_else(|error| State::Failed { error: error.to_string() });
        })?;
        *current = State::Running { done: 0, total: 0 };
    }
    Reply::done()
}

#[cfg(feature = "check")]
fn check(
    folder: PathBuf,
    profile: Option<String>,
    kinds: Kinds,
    state: &Mutex<State>,
) -> sutler::Result<State> {
    use sutler_build::{Finding, Project, Severity};
    let project = Project::open(folder)?.kinds(move |builder| kinds(builder));
    let project = profile.into_iter().fold(project, Project::profile);
    // The game keeps half of the cores.
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get() / 2);
    let show = |at: sutler::vfs::Progress| {
        *state.lock() = State::Running { done: at.done_bytes, total: at.total_bytes };
    };
    let findings = project.check().threads(threads).on_progress(show).run()?;
    let is_error = |finding: &Finding| finding.severity == Severity::Error;
    let errors = findings.iter().filter(|finding| is_error(finding)).count();
    let shown = findings.iter().take(MAX_FINDINGS).map(|finding| json!(finding));
    Ok(State::Done { errors, warnings: findings.len() - errors, findings: shown.collect() })
}

#[cfg(not(feature = "check"))]
fn check(_: PathBuf, _: Option<String>, _: Kinds, _: &Mutex<State>) -> sutler::Result<State> {
    Ok(State::Idle)
}
