//! What a build ships of an asset in a folder, as the game's cooker makes it.

use std::borrow::Cow;

use serde_json::{Value, json};
use sutler::vfs::Path;
use sutler::{Fact, Facts, Settings};

use crate::reply::{HttpError, Reply, RouteResult};
use crate::reports::explained;
use crate::routes::Call;

/// It answers once the asset is cooked.
pub(crate) fn show(call: &Call<'_>) -> RouteResult {
    let (game, key) = (&call.game, call.key()?);
    let (cooker, settings) = (game.monitor.cooker(), game.settings());
    let profile = profile(call)?.or(settings.profile().map(String::from));
    let mut reply = json!({
        "can_cook": cooker.is_some(),
        "profiles": settings.profiles(),
        "profile": profile,
        "game_profile": settings.profile(),
        "stamp": null,
        "forms": [],
        "error": null,
    });
    if let (Some(cooker), Some(profile), Some(file)) = (cooker, profile, game.file_of(key.as_str()))
    {
        match cooker.cook(game.tree(), file.path(), &profile) {
            Ok(shipped) => {
                let forms = shipped.forms.iter().filter(|form| is_of(form, key.as_str()));
                reply["forms"] = Value::from_iter(forms.map(|form| json!(form)));
                reply["stamp"] = json!(format!("{:x}", shipped.stamp));
            }
            Err(error) => reply["error"] = explained(&error),
        }
    }
    Reply::json(reply)
}

/// The argument `profile` in its normal spelling. It is an error if the game has none of that name.
pub(crate) fn profile(call: &Call<'_>) -> Result<Option<String>, HttpError> {
    let Some(name) = call.argument::<Option<String>>("profile")? else { return Ok(None) };
    let settings = Settings::clone(&call.game.settings()).with_profile(&name)?;
    Ok(settings.profile().map(String::from))
}

/// Whether a form is of the same file and part as a descriptor, whatever their flags.
fn is_of(form: &Facts, descriptor: &str) -> bool {
    fn body(descriptor: &str) -> Cow<'_, str> {
        let split = descriptor.strip_suffix('}').and_then(|rest| rest.rsplit_once('{'));
        Path::fold(split.map_or(descriptor, |(body, _)| body))
    }
    matches!(form.get("descriptor"), Some(Fact::Text(own)) if body(own) == body(descriptor))
}
