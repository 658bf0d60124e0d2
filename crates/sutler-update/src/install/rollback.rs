//! What can be done to an install with no network.

use std::collections::HashSet;
use std::path::Path;

use sutler_vfs::__update::{Ledger, Pointer, SegmentUse};

use super::folder::{self, ReleaseNotes};
use super::survey::Survey;
use crate::control::Control;
use crate::{Error, ErrorKind, Result};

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
    let ledger = Ledger::new(folder.as_ref())?;
    let Some(pointer) = ledger.pointer()? else { return Ok(None) };
    let (generation, _) = ledger.current()?;
    let ReleaseNotes { channel, release, label } = folder::parse_notes(&generation.notes, &ledger)?;
    let packs = generation.packs.into_iter().map(|(name, _)| name).collect();
    Ok(Some(Installed {
        channel,
        number: release,
        label,
        packs,
        can_roll_back: pointer.previous != 0,
    }))
}

/// Makes an install's previous release its current one, with no network. The next update goes
/// forward again, and downloads no content that is still there.
pub fn roll_back(folder: impl AsRef<Path>) -> Result<Installed> {
    let ledger = Ledger::new(folder.as_ref())?;
    let refusal = |kind, cause| Error::new(kind, cause).in_file(&ledger.name);
    let none = || refusal(ErrorKind::NotFound, "no release is installed here");
    ledger.pointer()?.ok_or_else(none)?;
    let _lock = folder::lock(&ledger, &Control::default())?;
    let pointer = ledger.pointer()?.ok_or_else(none)?;
    if pointer.previous == 0 {
        return Err(refusal(ErrorKind::Refused, "it has no earlier release to roll back to"));
    }
    let survey = Survey::new(ledger.clone(), false)?;
    let (previous, _lease) = ledger.generation(pointer.previous)?;
    let is_there = |used: &SegmentUse| {
        survey.files.segments.get(&used.segment).is_some_and(|file| file.len >= used.len)
    };
    // Without its key, an encrypted one can only be measured.
    let mut is_sound = previous.segments.iter().all(is_there);
    if is_sound && previous.key_check.is_none() {
        let mut opened = survey.open(pointer.previous, None)?;
        if let Some(opened) = opened.as_mut().filter(|_| survey.has_suspects(&previous)) {
            opened.read();
            survey.check(opened, &HashSet::new(), &Control::default())?;
        }
        is_sound = opened.is_some_and(|opened| opened.is_sound());
    }
    if !is_sound {
        return Err(refusal(
            ErrorKind::Damaged,
            "its earlier release is damaged, so it stays as it is",
        ));
    }
    ledger.write_pointer(&Pointer { current: pointer.previous, previous: 0, ..pointer })?;
    installed(&folder)?.ok_or_else(none)
}
