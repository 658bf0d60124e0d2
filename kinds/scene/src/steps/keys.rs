//! Thins the keys of clips, and snaps their values to grids on which they are stored small.
//!
//! The errors of a chain of joints add up at its end. So each clip is played beside its source, and
//! the joints above any vertex that strays too far are thinned again, more finely.

mod extents;
mod rig;
mod thinning;

use sutler_core::{CookContext, CookStep, LoadResult, Pool, Result};

use crate::scene::{Clip, Keys, Property, Scene};
use crate::settings::AnimationSettings;
use extents::Extents;
use rig::Rig;
use thinning::thin;

/// The share of a joint's allowance that each of its channels first gets.
const FIRST_SHARE: f32 = 0.5;
/// What each further round leaves of a share.
const TIGHTENING: f32 = 0.7;
/// After this many rounds, a joint that still strays keeps the keys of its source.
const MAX_ROUNDS: usize = 12;

pub(super) struct ThinKeys;

impl CookStep for ThinKeys {
    type Asset = Scene;
    type Settings = AnimationSettings;

    const NAME: &'static str = "animation_keys";
    const VERSION: u32 = 1;
    const ORDER: i32 = 120;

    fn applies(&self, settings: &AnimationSettings) -> bool {
        settings.animation_error.is_some_and(|error| error > 0.0)
    }

    fn run(
        &self,
        mut scene: Scene,
        settings: &AnimationSettings,
        context: &mut CookContext<'_>,
    ) -> LoadResult<Scene> {
        if scene.clips.is_empty() {
            return Ok(scene);
        }
        let (error, extents) = (settings.animation_error.unwrap_or(0.0), Extents::of(&scene));
        let (mut clips, mut farthest) = (std::mem::take(&mut scene.clips), 0f32);
        context.report("source_keys", count_keys(&clips));
        for clip in &mut clips {
            let rig = Rig::new(&scene.nodes, &extents, clip);
            farthest = farthest.max(thin_transforms(clip, &rig, error, context.pool())?);
            thin_the_rest(clip, error, context.pool())?;
        }
        context.report("keys", count_keys(&clips));
        context.report("animation_error", farthest);
        Ok(Scene { clips, ..scene })
    }
}

fn count_keys(clips: &[Clip]) -> usize {
    clips.iter().flat_map(Clip::keys).map(|keys| keys.times.len()).sum()
}

/// Returns the farthest that anything then strays, in the scene's metres.
fn thin_transforms(clip: &mut Clip, rig: &Rig, error: f32, pool: &Pool) -> Result<f32> {
    let source = clip.channels.clone();
    let mut shares = vec![FIRST_SHARE; rig.joints().len()];
    let mut is_due = vec![true; shares.len()];
    for round in 1..=2 * MAX_ROUNDS {
        for (index, joint) in rig.joints().iter().enumerate().filter(|&(index, _)| is_due[index]) {
            for &at in &joint.channels {
                let (property, keys) = (source[at].property(), &source[at].keys);
                let tolerance = joint.extent.tolerance(property, error * shares[index]);
                clip.channels[at].keys = match tolerance > 0.0 {
                    true => thin(keys, property == Property::Rotation, tolerance, pool)?,
                    false => keys.clone(),
                };
            }
            shares[index] *= if round < MAX_ROUNDS { TIGHTENING } else { 0.0 };
        }
        let distances = rig.distances(&source, &clip.channels);
        is_due = rig.causes(&distances, error);
        if !is_due.contains(&true) {
            return Ok(distances.into_iter().fold(0.0, f32::max));
        }
    }
    clip.channels = source;
    Ok(0.0)
}

/// Morph weights stay within `error`, and pointers within that share of their range.
fn thin_the_rest(clip: &mut Clip, error: f32, pool: &Pool) -> Result<()> {
    for channel in clip.channels.iter_mut().filter(|own| own.property() == Property::Weights) {
        channel.keys = thin(&channel.keys, false, error, pool)?;
    }
    for pointer in &mut clip.pointers {
        pointer.keys = thin(&pointer.keys, false, error * range(&pointer.keys), pool)?;
    }
    Ok(())
}

/// The most that one number of a value differs between two keys.
fn range(keys: &Keys) -> f32 {
    let of_number = |at: usize| {
        let numbers = || (0..keys.times.len()).map(|key| keys.value(key)[at]);
        numbers().fold(f32::MIN, f32::max) - numbers().fold(f32::MAX, f32::min)
    };
    (0..keys.width()).map(of_number).fold(0.0, f32::max).min(f32::MAX)
}
