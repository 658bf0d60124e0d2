//! Animations. A channel changes some numbers of one of a node's transforms, so all of a node's
//! channels are played together, and its matrix is keyed wherever any of them has a key.

use std::collections::BTreeMap;

use sutler_core::Result;

use super::curve::{Curve, curve};
use super::nodes::Tree;
use super::transforms::{self, OpKind};
use super::{Reader, Tag, name_of};
use crate::import::keyframes::matrix_channels;
use crate::scene::Clip;

/// A curve, and the numbers that it changes.
struct Track {
    curve: Curve,
    op: usize,
    first_number: usize,
}

/// The file's clips or, with none, one of all its animations.
pub(super) fn clips<'a>(reader: &mut Reader<'a>, tree: &Tree<'a>) -> Result<()> {
    let root = reader.root;
    let clips: Vec<_> = root
        .all("library_animation_clips")
        .flat_map(|library| library.all("animation_clip"))
        .collect();
    for &clip in &clips {
        let animations = clip
            .all("instance_animation")
            .filter_map(|instance| reader.follow(instance, "url", &["animation"]));
        let (animations, start) = (animations.collect(), clip.number("start")?.unwrap_or(0.0));
        let span = clip.number("end")?.filter(|&end| end > start).map(|end| [start, end]);
        add_clip(reader, name_of(clip), animations, span, tree)?;
    }
    if clips.is_empty() {
        add_clip(reader, "default", root.all("library_animations").collect(), None, tree)?;
    }
    Ok(())
}

fn add_clip<'a>(
    reader: &mut Reader<'a>,
    name: &str,
    mut stack: Vec<Tag<'a>>,
    span: Option<[f32; 2]>,
    tree: &Tree<'a>,
) -> Result<()> {
    let mut by_template = BTreeMap::<_, Vec<_>>::new();
    while let Some(animation) = stack.pop() {
        reader.builder.spend(animation.0.children().len(), 64)?;
        stack.extend(animation.all("animation"));
        for channel in animation.all("channel") {
            // It may be for a material or a light, which are not animated.
            let path = channel.text("target").unwrap_or_default();
            let Some((template, op, first_number)) = target(path, tree) else { continue };
            let curve = curve(reader, reader.index.need(channel, "source", &["sampler"])?)?;
            if let Some(curve) = curve {
                by_template.entry(template).or_default().push(Track { curve, op, first_number });
            }
        }
    }
    let mut channels = Vec::new();
    for (template, tracks) in by_template {
        let template = &tree.templates[template];
        let (mut ops, mut times) = (template.ops.clone(), Vec::new());
        for track in &tracks {
            let angle = 3usize
                .checked_sub(track.first_number)
                .filter(|_| ops[track.op].kind == OpKind::Rotate);
            reader.builder.spend(track.curve.key_times(angle).count(), 4)?;
            times.extend(track.curve.key_times(angle));
        }
        if let Some([start, end]) = span {
            times.retain(|time| (start..end).contains(time));
            times.extend([start, end]);
        }
        times.sort_by(f32::total_cmp);
        times.dedup();
        reader.builder.spend(times.len(), 16 * (tracks.len() + ops.len()))?;
        let matrix = |&time: &f32| {
            for track in &tracks {
                track.curve.sample(time, &mut ops[track.op].numbers[track.first_number..]);
            }
            reader.axes.convert(transforms::product(&ops))
        };
        let matrices: Vec<_> = times.iter().map(matrix).collect();
        let start = span.map_or(0.0, |[start, _]| start);
        let times: Vec<_> = times.iter().map(|time| time - start).collect();
        for &node in &template.placed {
            channels.extend(matrix_channels(node, &times, &matrices, reader.builder)?);
        }
    }
    if !channels.is_empty() {
        reader.builder.document.scene.clips.push(Clip {
            name: name.into(),
            channels,
            ..Clip::default()
        });
    }
    Ok(())
}

/// The template, op and first number of a target such as `arm/rotateZ.ANGLE`.
fn target(target: &str, tree: &Tree<'_>) -> Option<(usize, usize, usize)> {
    let (path, last) = target.rsplit_once('/')?;
    let template = tree.find(path).or_else(|| tree.find(path.rsplit_once('/')?.1))?;
    let mut ops = tree.templates[template].ops.iter().enumerate();
    ops.find_map(|(index, op)| Some((template, index, op.select(last.strip_prefix(op.sid?)?)?)))
}
