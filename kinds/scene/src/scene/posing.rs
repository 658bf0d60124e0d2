//! Leaves a scene in a moment of one of its clips.

use sutler_core::{Context, Error, ErrorKind, Result};

use super::{Clip, Property, Scene, index_of};

impl Scene {
    /// Sets the transforms, morph weights and [other values](Clip::apply) that a clip changes to
    /// those of a moment. The flags `{Clip=Run;Time=0.4}` load a scene that way.
    pub fn set_pose(&mut self, clip: &Clip, seconds: f32) {
        for channel in &clip.channels {
            let Some(node) = self.nodes.get_mut(channel.node) else { continue };
            if channel.property() == Property::Weights {
                let mut weights = vec![0.0; channel.keys.width()];
                channel.sample(seconds, &mut weights);
                node.weights = Some(weights.into());
            } else {
                channel.apply(&mut node.transform, seconds);
                node.matrix = node.transform.matrix();
            }
        }
        clip.apply(self, seconds);
    }
}

/// Poses a scene as the descriptor's flags ask. A time alone is one in the first clip.
pub(super) fn by_flags(scene: &mut Scene, context: &mut Context<'_>) -> Result<()> {
    let (name, time) = (context.flag("Clip"), context.flag("Time"));
    let Some(name) = name.or(time.map(|_| "clip0")) else { return Ok(()) };
    let time = time.unwrap_or("0");
    let Some(seconds) = time.parse().ok().filter(|seconds: &f32| seconds.is_finite()) else {
        let cause = format!("Time is a number of seconds, and not \"{time}\"");
        return Err(Error::new(ErrorKind::BadDescriptor, cause));
    };
    if !scene.has_last_level() {
        // It has no clips.
        return Ok(());
    }
    let names = || scene.clips.iter().map(|clip| &*clip.name);
    let index = index_of(name, "clip", names()).map_err(|error| {
        let names = Vec::from_iter(names().take(12));
        error.with_remedy(format!("its clips are {names:?}, and clip0 is the first"))
    })?;
    scene.set_pose(&scene.clips[index].clone(), seconds);
    Ok(())
}
