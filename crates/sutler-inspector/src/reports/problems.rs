//! What has failed in the game, and what to do about each.

use serde_json::{Value, json};
use sutler::{Error, ErrorKind, Info, Settings};

use crate::game::Game;
use crate::reply::{Reply, RouteResult};
use crate::routes::Call;

/// Finding the nearest name to a missing file takes a while, for each.
const MAX_PROBLEMS: usize = 300;

pub(crate) fn problems(call: &Call<'_>) -> RouteResult {
    let mut assets = call.game.live_assets();
    assets.sort_by(|a, b| (a.descriptor(), b.kind()).cmp(&(b.descriptor(), a.kind())));
    // A texture fails with its bitmap, and that is one problem.
    let trouble = |asset: &Info| Some(asset.error().or(asset.reload_error())?.message().to_owned());
    assets.dedup_by(|a, b| {
        a.descriptor() == b.descriptor() && trouble(a).is_some() && trouble(a) == trouble(b)
    });
    let problem = |what: &str, asset: Option<&Info>, error: &Error| {
        let mut problem = explained(error);
        problem["what"] = what.into();
        problem["kind"] = asset.map(Info::kind).into();
        problem["descriptor"] = asset.map(Info::descriptor).into();
        problem
    };
    let index = call.session.file_index.current(&call.game);
    let unreadable = settings_error(&call.game).into_iter().chain(index.errors.iter().cloned());
    let of_tree = unreadable.map(|error| problem("unreadable", None, &error));
    let of_loads = assets.iter().filter_map(|asset| match (asset.error(), asset.reload_error()) {
        (Some(error), _) => Some(problem("failed", Some(asset), &error)),
        (_, error) => Some(problem("reload_failed", Some(asset), &error?)),
    });
    let warnings = assets.iter().flat_map(|asset| {
        asset.warnings().into_iter().map(move |error| problem("warning", Some(asset), &error))
    });
    let mut problems = of_tree.chain(of_loads).chain(warnings);
    Reply::json(json!({
        "problems": problems.by_ref().take(MAX_PROBLEMS).collect::<Vec<_>>(),
        "has_more": problems.next().is_some(),
        "check": crate::checking::state(call),
    }))
}

pub(super) fn settings_error(game: &Game) -> Option<Error> {
    let text = game.tree().file(Settings::FILE).and_then(|file| file.read()).ok()?;
    Settings::parse(&text, game.settings().schema()).err()
}

pub(crate) fn explained(error: &Error) -> Value {
    let mut needed_by: Vec<_> =
        error.chain().filter(|&asker| Some(asker) != error.file()).collect();
    needed_by.dedup();
    json!({
        "file": error.file(),
        "needed_by": needed_by,
        "message": error.message(),
        "remedy": error.remedy().unwrap_or_else(|| default_remedy(error.kind())),
    })
}

fn default_remedy(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::NotFound => "add the file, or correct the name in what asks for it",
        ErrorKind::BadDescriptor => "correct the descriptor in what asks for it",
        ErrorKind::Unsupported => {
            "save it in a format that this game reads, or turn that format's feature on"
        }
        ErrorKind::TooLarge => "make it smaller, or raise the game's size limit",
        ErrorKind::Io => "see that the file can be read, and reload it",
        ErrorKind::Network => "see that the host can be reached, and reload it",
        ErrorKind::Damaged => "repair or replace the library that holds it",
        ErrorKind::Untrusted => "sign its library with a key that the game trusts",
        ErrorKind::Encrypted => "open its library with the key that encrypted it",
        ErrorKind::CookedOnly => "load it as the kind that it was cooked for, or keep its source",
        _ => "mend the file or export it again, and reload it",
    }
}
