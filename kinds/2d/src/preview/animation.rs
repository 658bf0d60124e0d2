//! What tools show of an animation.

use std::collections::HashMap;

use sha2::{Digest, Sha256};
use sutler_core::{Facts, Picture};
use sutler_image::Rect;
use sutler_image::canvas::{Canvas, picture_of, pixel};

use crate::animation::{Animation, Clip, PlayMode};

const FRAMES_PER_ROW: usize = 16;

pub(crate) fn describe(animation: &Animation, facts: &mut Facts) {
    let (frames, first) = (animation.frames(), &animation.frames()[0]);
    let Rect { x, y, width, height } = first.rect;
    facts.add("width", width);
    facts.add("height", height);
    facts.add("frames", frames.len());
    let durations = frames.iter().map(|frame| frame.duration.as_millis() as u64);
    facts.add("durations_ms", Vec::from_iter(durations));
    let tags = animation.clips().iter().filter(|_| animation.has_named_clips).map(tag);
    facts.add("tags", Vec::from_iter(tags));
    let mut slices: Vec<_> = animation.slices().iter().map(|slice| &*slice.name).collect();
    slices.dedup();
    facts.add("slices", slices);

    let (sheet, mut hash) = (picture_of(&first.texture.snapshot()), Sha256::new());
    for down in 0..i64::from(height) {
        for across in 0..i64::from(width) {
            hash.update(pixel(&sheet, i64::from(x) + across, i64::from(y) + down));
        }
    }
    let hex: String = hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    facts.add("frame0_rgba8_sha256", hex);
}

fn tag(clip: &Clip) -> Facts {
    let mut facts = Facts::new();
    facts.add("name", clip.name());
    facts.add("from", clip.range().start);
    facts.add("to", clip.range().end - 1);
    let direction = match clip.mode() {
        PlayMode::Forward => "forward",
        PlayMode::Reverse => "reverse",
        PlayMode::PingPong => "pingpong",
        PlayMode::PingPongReverse => "pingpong_reverse",
    };
    facts.add("direction", direction);
    facts
}

/// The frames side by side, in rows.
pub(crate) fn strip(animation: &Animation) -> Picture {
    let frames = animation.frames();
    let cell = frames.iter().fold([0; 2], |[width, height], frame| {
        [frame.rect.width.max(width), frame.rect.height.max(height)]
    });
    let corner = |across: usize, down: usize| {
        [across as u64 * u64::from(cell[0]), down as u64 * u64::from(cell[1])]
    };
    let size = corner(frames.len().min(FRAMES_PER_ROW), frames.len().div_ceil(FRAMES_PER_ROW));
    let mut canvas = Canvas::new(size, [0; 4]);
    let mut sheets = HashMap::new();
    for (index, frame) in frames.iter().enumerate() {
        let sheet = sheets
            .entry(frame.texture.id())
            .or_insert_with(|| picture_of(&frame.texture.snapshot()));
        let [x, y] = corner(index % FRAMES_PER_ROW, index / FRAMES_PER_ROW)
            .map(|at| at.try_into().unwrap_or(i32::MAX));
        let from = frame.rect;
        canvas.paint(Rect { x, y, ..from }, 1.0, |x, y| {
            pixel(sheet, x + i64::from(from.x), y + i64::from(from.y))
        });
    }
    canvas.finish()
}
