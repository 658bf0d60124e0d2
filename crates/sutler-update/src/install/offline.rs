//! What can be done to an install with no network.

use std::path::Path;

use sutler_vfs::install::{Installer, Status};

use super::notes::{self, Notes, ReleaseNotes};
use crate::Result;

/// What an install holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Installed {
    /// The channel that its release is from.
    pub channel: String,
    /// That release's number.
    pub number: u64,
    /// And its label.
    pub label: String,
    /// The names of its packs.
    pub packs: Vec<String>,
    /// Whether it has a release to [roll back](roll_back) to.
    pub can_roll_back: bool,
}

/// What is installed in a folder, if a first install has finished there. It needs no network.
pub fn installed(folder: impl AsRef<Path>) -> Result<Option<Installed>> {
    let folder = folder.as_ref();
    Installer::status(folder)?.map(|status| describe(status, folder)).transpose()
}

/// Makes an install's previous release its current one, with no network. The next update goes
/// forward again, and downloads no content that is still there.
pub fn roll_back(folder: impl AsRef<Path>) -> Result<Installed> {
    let folder = folder.as_ref();
    let stamps = |text: &str| notes::parse(text, folder).map(|notes: Notes| notes.checked);
    describe(Installer::roll_back(folder, stamps)?, folder)
}

fn describe(
    Status { release_notes, packs, can_roll_back, .. }: Status,
    folder: &Path,
) -> Result<Installed> {
    let ReleaseNotes { channel, release: number, label } = notes::parse(&release_notes, folder)?;
    Ok(Installed { channel, number, label, packs, can_roll_back })
}
