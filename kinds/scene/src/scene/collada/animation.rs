//! Animations. A channel changes some numbers of one of a node's transforms, so all of a node's
//! channels are played together, and its matrix is keyed wherever any of them has a key.

use std::collections::BTreeMap;

use super::super::Clip;
use super::curve::Curve;
use super::nodes::Tree;
use super::steps::{self, StepKind};
use super::{Reader, Tag, name_of};
use sutler_core::Result;

/// A curve, and the numbers that it changes.
struct Track {
    curve: Curve,
    step: usize,
    first_number: usize,
}

impl<'a> Reader<'a, '_, '_> {
    /// The file's clips or, with none, one of all its animations.
    pub(super) fn clips(&mut self, tree: &Tree<'a>) -> Result<()> {
        let root = self.root;
        let clips: Vec<_> = root
            .all("library_animation_clips")
            .flat_map(|library| library.all("animation_clip"))
            .collect();
        for &clip in &clips {
            let animations = clip
                .all("instance_animation")
                .filter_map(|instance| self.follow(instance, "url", &["animation"]));
            let (animations, start) = (animations.collect(), clip.number("start")?.unwrap_or(0.0));
            let span = clip.number("end")?.filter(|&end| end > start).map(|end| [start, end]);
            self.clip(name_of(clip), animations, span, tree)?;
        }
        if clips.is_empty() {
            self.clip("default", root.all("library_animations").collect(), None, tree)?;
        }
        Ok(())
    }

    fn clip(
        &mut self,
        name: &str,
        mut waiting: Vec<Tag<'a>>,
        span: Option<[f32; 2]>,
        tree: &Tree<'a>,
    ) -> Result<()> {
        let mut by_template = BTreeMap::<_, Vec<_>>::new();
        while let Some(animation) = waiting.pop() {
            self.draft.spend(animation.0.children().len(), 64)?;
            waiting.extend(animation.all("animation"));
            for channel in animation.all("channel") {
                // It may be for a material or a light, which are not animated.
                let Some((template, step, first_number)) =
                    target(channel.text("target").unwrap_or_default(), tree)
                else {
                    continue;
                };
                let curve = self.curve(self.index.need(channel, "source", &["sampler"])?)?;
                by_template.entry(template).or_default().extend(curve.map(|curve| Track {
                    curve,
                    step,
                    first_number,
                }));
            }
        }
        let mut channels = Vec::new();
        for (template, tracks) in by_template.into_iter().filter(|(_, tracks)| !tracks.is_empty()) {
            let template = &tree.templates[template];
            let (mut steps, mut times) = (template.steps.clone(), Vec::new());
            for track in &tracks {
                let angle = 3usize
                    .checked_sub(track.first_number)
                    .filter(|_| steps[track.step].kind == StepKind::Rotate);
                self.draft.spend(track.curve.key_times(angle).count(), 4)?;
                times.extend(track.curve.key_times(angle));
            }
            if let Some([start, end]) = span {
                times.retain(|time| (start..end).contains(time));
                times.extend([start, end]);
            }
            times.sort_by(f32::total_cmp);
            times.dedup();
            self.draft.spend(times.len(), 16 * (tracks.len() + steps.len()))?;
            let matrix = |&time: &f32| {
                for track in &tracks {
                    track.curve.sample(time, &mut steps[track.step].numbers[track.first_number..]);
                }
                self.axes.convert(steps::product(&steps))
            };
            let matrices: Vec<_> = times.iter().map(matrix).collect();
            times.iter_mut().for_each(|time| *time -= span.map_or(0.0, |[start, _]| start));
            for &node in &template.placed {
                channels.extend(self.draft.matrix_channels(node, &times, &matrices)?);
            }
        }
        if !channels.is_empty() {
            self.draft.document.scene.clips.push(Clip { name: name.into(), channels });
        }
        Ok(())
    }
}

/// The template, step and first number of a target such as `arm/rotateZ.ANGLE`.
fn target(target: &str, tree: &Tree<'_>) -> Option<(usize, usize, usize)> {
    let (path, last) = target.rsplit_once('/')?;
    let template = tree.find(path).or_else(|| tree.find(path.rsplit_once('/')?.1))?;
    let mut steps = tree.templates[template].steps.iter().enumerate();
    steps.find_map(|(place, step)| {
        Some((template, place, step.select(last.strip_prefix(step.sid?)?)?))
    })
}
