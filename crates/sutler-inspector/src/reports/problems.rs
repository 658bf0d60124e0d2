//! What has failed in the game, and what to do about each.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};
use sutler::{Error, ErrorKind, Info, Settings};

use super::devices::rows;
use crate::game::{Game, names_levels, without_levels};
use crate::reply::{Reply, RouteResult};
use crate::routes::Call;

/// Finding the nearest name to a missing file takes a while, for each.
const MAX_PROBLEMS: usize = 300;

pub(crate) fn problems(call: &Call<'_>) -> RouteResult {
    let trouble = |asset: &Info| Some(asset.error().or(asset.reload_error())?.message().to_owned());
    let (mut assets, sound): (Vec<_>, Vec<_>) =
        call.game.live_assets().into_iter().partition(|asset| trouble(asset).is_some());
    let streamed = streamed_errors(&call.game);
    // The game may hold the coarse levels of a streamed asset, which then fail with it.
    let causes: HashSet<_> = streamed.values().map(cause).collect();
    assets.retain(|asset| {
        let is_reported = |error: Error| causes.contains(&cause(&error));
        !names_levels(asset.descriptor()) || !asset.error().is_some_and(is_reported)
    });
    assets.sort_by(by_name);
    // A texture fails with its bitmap, and that is one problem.
    assets.dedup_by(|a, b| a.descriptor() == b.descriptor() && trouble(a) == trouble(b));
    let problem = |what: &str, asset: Option<(&str, &str)>, error: &Error| {
        let mut problem = explained(error);
        problem["what"] = what.into();
        problem["kind"] = asset.map(|(kind, _)| kind).into();
        problem["descriptor"] = asset.map(|(_, descriptor)| descriptor).into();
        problem
    };
    let index = call.session.file_index.current(&call.game);
    let unreadable = settings_error(&call.game).into_iter().chain(index.errors.iter().cloned());
    let of_tree = unreadable.map(|error| problem("unreadable", None, &error));
    let of_loads = assets.iter().filter_map(|asset| match (asset.error(), asset.reload_error()) {
        (Some(error), _) => Some(problem("failed", Some(name(asset)), &error)),
        (_, error) => Some(problem("reload_failed", Some(name(asset)), &error?)),
    });
    let of_devices = streamed.iter().map(|((descriptor, kind), error)| {
        problem("streaming_failed", Some((*kind, descriptor.as_str())), error)
    });
    let warnings = (assets.iter().chain(&sound))
        .flat_map(|asset| asset.warnings().into_iter().map(move |error| (asset, error)));
    let mut warnings: Vec<_> = warnings.collect();
    warnings.sort_by(|(a, _), (b, _)| by_name(a, b));
    let warnings =
        warnings.iter().map(|(asset, error)| problem("warning", Some(name(asset)), error));
    let mut problems = of_tree.chain(of_loads).chain(of_devices).chain(warnings);
    Reply::json(json!({
        "problems": problems.by_ref().take(MAX_PROBLEMS).collect::<Vec<_>>(),
        "has_more": problems.next().is_some(),
        "check": crate::checking::state(call),
    }))
}

fn by_name(a: &Info, b: &Info) -> Ordering {
    (a.descriptor(), b.kind()).cmp(&(b.descriptor(), a.kind()))
}

fn name(asset: &Info) -> (&str, &str) {
    (asset.kind(), asset.descriptor())
}

/// What two errors have in common if they differ only in what needed the file.
fn cause(error: &Error) -> (Option<String>, String) {
    (error.file().map(str::to_owned), error.message().to_owned())
}

/// By descriptor and kind, so that an asset on several devices counts once.
pub(super) fn streamed_errors(game: &Game) -> BTreeMap<(String, &'static str), Error> {
    let devices = game.monitor.devices_with_assets();
    let errors = rows(&devices).filter_map(|row| {
        let error = row.asset.residency.error.clone()?;
        Some(((row.descriptor.into_owned(), row.asset.kind), error))
    });
    errors.collect()
}

pub(super) fn settings_error(game: &Game) -> Option<Error> {
    let text = game.tree().file(Settings::FILE).and_then(|file| file.read()).ok()?;
    Settings::parse(&text, game.settings().schema()).err()
}

pub(crate) fn explained(error: &Error) -> Value {
    let mut needed_by: Vec<_> =
        error.chain().map(without_levels).filter(|asker| Some(&**asker) != error.file()).collect();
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
