//! `sutler check` on the game's folder, in the background.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};

use crate::reply::{HttpError, Reply, RouteResult};
use crate::routes::Call;
use crate::settings::project_folder;

#[derive(Default, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
#[cfg_attr(not(feature = "check"), expect(dead_code, reason = "no check is ever started"))]
pub(crate) enum CheckState {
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

pub(crate) fn state(call: &Call<'_>) -> Value {
    match folder_to_check(call) {
        Ok(_) => json!(*call.session.checking.lock()),
        Err(cause) => json!({ "state": "unavailable", "error": cause }),
    }
}

fn folder_to_check(call: &Call<'_>) -> Result<PathBuf, &'static str> {
    if !cfg!(feature = "check") {
        return Err("this inspector was built without its check feature");
    }
    project_folder(call.game.tree())
        .ok_or("a check needs the project's folder, and none is mounted")
}

pub(crate) fn start(call: &Call<'_>) -> RouteResult {
    let _folder = folder_to_check(call).map_err(|cause| HttpError::new(409, cause))?;
    #[cfg(feature = "check")]
    spawn_check(call, _folder)?;
    Reply::done()
}

/// Unless one is running.
#[cfg(feature = "check")]
fn spawn_check(call: &Call<'_>, folder: PathBuf) -> sutler::Result<()> {
    use sutler::vfs::{Progress, parallel};
    use sutler_build::{Project, Severity};
    const MAX_FINDINGS: usize = 2000;

    let (state, kinds) = (call.session.checking.clone(), call.session.kinds.clone());
    let profile = call.game.settings().profile().map(str::to_owned);
    let check = move |show: &(dyn Fn(Progress) + Send + Sync)| {
        let project = Project::open(folder)?.kinds(move |builder| kinds(builder));
        let project = profile.into_iter().fold(project, Project::profile);
        // The game keeps half of the cores.
        project.check().threads(parallel::cores() / 2).on_progress(show).run()
    };
    let run = move || {
        let outcome = check(&|at| {
            *state.lock() = CheckState::Running { done: at.done_bytes, total: at.total_bytes };
        });
        *state.lock() = match outcome {
            Ok(all) => {
                let errors = all.iter().filter(|it| it.severity == Severity::Error).count();
                let findings = json!(all[..all.len().min(MAX_FINDINGS)]);
                CheckState::Done { errors, warnings: all.len() - errors, findings }
            }
            Err(error) => CheckState::Failed { error: error.to_string() },
        };
    };
    let mut current = call.session.checking.lock();
    if !matches!(*current, CheckState::Running { .. }) {
        crate::session::spawn(run)?;
        *current = CheckState::Running { done: 0, total: 0 };
    }
    Ok(())
}
