//! A short text that changes whenever an asset's preview may have, so that browsers can keep one.

use std::hash::{DefaultHasher, Hash, Hasher};

use sutler::vfs::File;
use sutler::{Bitmap, Info, Kind, Music, Sound, Texture};

use crate::routes::Call;

/// Which files another kind reads is not known until it loads, so any change may be one of those.
const KINDS_OF_ONE_FILE: [&str; 4] = [Bitmap::NAME, Texture::NAME, Sound::NAME, Music::NAME];

pub(crate) struct Stamper<'a> {
    call: &'a Call<'a>,
    settings: u64,
    changes: u64,
}

impl<'a> Stamper<'a> {
    pub(crate) fn new(call: &'a Call<'a>) -> Self {
        Self {
            call,
            settings: call.game.settings().fingerprint(),
            changes: call.game.monitor.changes(),
        }
    }

    pub(crate) fn stamp(&self, kind: &str, file: Option<&File>, live: Option<&Info>) -> String {
        let mut hasher = DefaultHasher::new();
        let file = file.map(|file| {
            (file.mount().label(), file.digest(), file.size().ok(), file.modified().ok().flatten())
        });
        let revision = live.map_or(0, Info::revision);
        let others = (!KINDS_OF_ONE_FILE.contains(&kind)).then_some(self.changes);
        (&self.call.session.run, self.settings, file, revision, others).hash(&mut hasher);
        format!("{:x}", hasher.finish())
    }
}
