//! How a project's other assets load an image, which decides how a build averages its pixels.

use std::collections::HashMap;
use std::ops::{BitOr, BitOrAssign};

use serde::{Deserialize, Serialize};
use sutler::has_switch;
use sutler::scene::{Alpha, Role};
use sutler::{AnyKey, Assets, Kind, Scene};

/// Each set of a texture's flags that can bear on its pixels.
const FLAG_SETS: [&[&str]; 5] = [&[], &["Srgb"], &["Opaque"], &["Opaque", "Srgb"], &["Linear"]];

/// The sets of flags that an image is loaded with: a bit for each of [`FLAG_SETS`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Uses(u8);

impl Uses {
    pub(super) const WITHOUT_FLAGS: Self = Self(1);

    /// None, unless the key is of a texture or a sprite.
    pub(crate) fn of(key: &AnyKey) -> Self {
        match key.kind() {
            "texture" | "sprite" => Self::of_descriptor(key.as_str()),
            _ => Self::default(),
        }
    }

    pub(super) fn of_descriptor(descriptor: &str) -> Self {
        let has_all = |flags: &&[&str]| flags.iter().all(|flag| has_switch(descriptor, flag));
        Self(1 << FLAG_SETS.iter().rposition(has_all).unwrap_or(0))
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(super) fn flag_sets(self) -> impl Iterator<Item = &'static [&'static str]> {
        (0..FLAG_SETS.len()).filter(move |bit| self.0 >> bit & 1 == 1).map(|bit| FLAG_SETS[bit])
    }
}

impl BitOr for Uses {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Uses {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// If `key` is a scene's, the textures whose alpha its materials ignore, each with `{Opaque}`.
///
/// The scene itself asks for one with that flag only if the image has alpha. Going by the materials
/// keeps what is cached of the scene right when the image changes.
pub(crate) fn opaque_maps(key: &AnyKey, assets: &Assets) -> Vec<AnyKey> {
    let mut keys = Vec::new();
    if key.kind() == Scene::NAME
        && let Ok(scene) = assets.load::<Scene>(key.as_str())
    {
        for material in &scene.snapshot().materials {
            for map in &material.maps {
                if map.role != Role::Color || material.alpha == Alpha::Opaque {
                    keys.push(map.texture.key().with_flag("Opaque", "").into());
                }
            }
        }
    }
    keys
}

/// How a file uses the images that it embeds, by their descriptors without flags.
#[derive(Default)]
pub(crate) struct PartUses(HashMap<String, Uses>);

impl PartUses {
    pub(crate) fn add(&mut self, key: &AnyKey) {
        *self.0.entry(without_flags(key).to_owned()).or_default() |= Uses::of(key);
    }

    pub(crate) fn of(&self, key: &AnyKey) -> Uses {
        self.0.get(without_flags(key)).copied().unwrap_or_default()
    }
}

fn without_flags(key: &AnyKey) -> &str {
    let split = key.as_str().strip_suffix('}').and_then(|rest| rest.rsplit_once('{'));
    split.map_or(key.as_str(), |(body, _)| body)
}
