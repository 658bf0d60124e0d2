//! Shows import settings, and changes them in the game and in its `sutler.toml`.

mod document;
mod project_file;

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::json;
use sutler::Settings;
use sutler::settings::{FileSettings, Rule, SettingKey, SettingScope, SettingType, SettingsSchema};
use sutler::vfs::Path;

use crate::game::is_shown;
use crate::preview::failure_of_holders;
use crate::reply::{HttpError, Reply, RouteResult};
use crate::routes::Call;
pub(crate) use document::exact_glob;
use project_file::ProjectFile;
pub(crate) use project_file::project_folder;

/// As the tree spells it, or None for the project.
fn subject(call: &Call<'_>) -> Result<Option<Path>, HttpError> {
    let Some(file) = call.argument::<Option<String>>("file")? else { return Ok(None) };
    Ok(Some(call.game.tree().file(file)?.path().clone()))
}

fn value_of<'a>(settings: &'a Settings, file: Option<&Path>, key: &str) -> Option<&'a str> {
    file.map_or_else(|| settings.project(key), |file| settings.get(file, key))
}

fn last_rule<'a>(settings: &'a Settings, file: &Path, key: &str) -> Option<&'a Rule> {
    settings.rules_for(file).into_iter().map(|(_, rule)| rule).rfind(|rule| rule.get(key).is_some())
}

/// Whether the value is the project's or comes from the rule for this one file, as opposed to
/// being inherited.
fn is_own(settings: &Settings, file: Option<&Path>, key: &str) -> bool {
    file.is_none_or(|file| {
        last_rule(settings, file, key).is_some_and(|rule| rule.files().eq([&*exact_glob(file)]))
    })
}

/// The keys that a page may change. Free text and lists are left out, as they can name programs to
/// run and files to read; so are the keys that need one of those, and the limits.
fn editable_keys(schema: &SettingsSchema) -> impl Iterator<Item = &SettingKey> {
    let is_free = |key: &SettingKey| {
        matches!(key.value_type(), SettingType::Text | SettingType::List | SettingType::Choices)
    };
    schema.keys().iter().filter(move |key| {
        let required = key.requires().and_then(|name| schema.key(name));
        !is_free(key) && !required.is_some_and(is_free) && key.scope() != SettingScope::Limit
    })
}

pub(crate) fn show(call: &Call<'_>) -> RouteResult {
    let (file, settings) = (subject(call)?, call.game.settings());
    let saved = project_folder(call.game.tree()).map(ProjectFile::read).transpose()?;
    // A change replaces what is in the file, which a game that does not watch it has yet to see.
    let on_disk = saved.as_ref().and_then(|saved| saved.settings(settings.schema()));
    let edited = on_disk.as_ref().unwrap_or(&settings);
    let kinds = BTreeSet::from_iter(call.game.kinds().filter(|kind| is_shown(kind)));
    let kinds = Vec::from_iter(kinds);
    let file = file.as_ref();
    let keys = editable_keys(settings.schema())
        .filter(|key| key.scope() != SettingScope::Project || file.is_none());
    let offered = keys.map(|key| {
        let name = key.name();
        let rule = file.and_then(|file| last_rule(&settings, file, name));
        json!({
            "key": name,
            "help": key.help(),
            "value": value_of(&settings, file, name),
            "project_value": settings.project(name),
            "is_own": is_own(&settings, file, name),
            "own_value": value_of(edited, file, name).filter(|_| is_own(edited, file, name)),
            "choices": if name == FileSettings::KIND.name() { kinds.clone() } else { key.choices() },
            "is_read_by_games": key.is_read_by_games(),
            "rule": rule.map(|rule| json!({ "line": rule.line(), "files": rule.files().collect::<Vec<_>>() })),
        })
    });
    Reply::json(json!({
        "saved_in": saved.as_ref().map(|saved| saved.path.display().to_string()),
        "revision": saved.as_ref().map(ProjectFile::revision),
        "text": saved.as_ref().filter(|_| file.is_none()).map(ProjectFile::lossy_text),
        "settings": offered.collect::<Vec<_>>(),
    }))
}

pub(crate) fn change(call: &Call<'_>) -> RouteResult {
    #[derive(Deserialize)]
    struct Change {
        key: String,
        value: String,
        revision: Option<String>,
    }
    let (Change { key, value, revision }, file) = (call.arguments()?, subject(call)?);
    let settings = call.game.settings();
    if !editable_keys(settings.schema()).any(|editable| editable.name() == key) {
        let cause = format!("\"{key}\" is not a setting that can be changed here");
        return Err(HttpError::new(422, cause));
    }
    let (assets, file) = (&call.game, file.as_ref());
    let reply = |revision: Option<String>, is_overruled: bool| {
        let breaks = file.and_then(|file| failure_of_holders(call, file)).map(
            |(holder, error)| json!({ "descriptor": holder.as_str(), "message": error.message() }),
        );
        Reply::json(json!({
            "is_saved": revision.is_some(),
            "revision": revision,
            "is_overruled": is_overruled,
            "breaks": breaks,
        }))
    };
    let Some(folder) = project_folder(assets.tree()) else {
        let value = Some(value.trim()).filter(|value| !value.is_empty()).unwrap_or("default");
        match file {
            Some(file) => assets.set_setting(&exact_glob(file), &key, value),
            None => assets.set_project_setting(&key, value),
        }?;
        return reply(None, false);
    };

    let saving = call.session.saving.lock();
    let mut saved = ProjectFile::read(folder)?;
    let revision = revision.ok_or_else(|| HttpError::new(400, "give the revision that you saw"))?;
    saved.expect_revision(&revision)?;
    let edit = document::with_setting(settings.schema(), saved.text()?, file, &key, &value)?;
    saved.replace(&edit.text)?;
    drop(saving);
    call.game.monitor.file_changed(&Path::new(Settings::FILE)?);
    reply(Some(saved.revision()), value_of(&assets.settings(), file, &key) != edit.value.as_deref())
}
