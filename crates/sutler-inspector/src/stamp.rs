//! A short text that changes whenever an asset's preview may have, so that browsers can keep one.

use std::hash::{DefaultHasher, Hash, Hasher};

use sutler::vfs::File;
use sutler::{Bitmap, Info, Kind, Music, Sound, Texture};

use crate::routes::Call;

/// Which files another kind reads is not known until it loads, so any change may be one of those.
const KINDS_OF_ONE_FILE: [&str; 4] = [Bitmap::NAME, Texture::NAME, Sound::NAME, Music::NAME];

/// A function that stamps an asset, by its kind, its file and its state in the game.
pub(crate) fn stamper(call: &Call<'_>) -> impl Fn(&str, Option<&File>, Option<&Info>) -> String {
    let (settings, changes) = (call.game.settings().fingerprint(), call.game.monitor.changes());
    move |kind, file, live| {
        let file = file.map(|file| {
            (file.mount().label(), file.digest(), file.size().ok(), file.modified().ok().flatten())
        });
        let others = (!KINDS_OF_ONE_FILE.contains(&kind)).then_some(changes);
        hash((&call.session.run, settings, file, live.map_or(0, Info::revision), others))
    }
}

pub(crate) fn hash(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}
