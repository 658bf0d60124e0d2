//! Sutler's interleaved 16-bit samples as kira's stereo frames.

use std::f32::consts::FRAC_1_SQRT_2 as HALF_POWER;

use kira::Frame;

/// How much of a channel goes to the left and to the right.
type Gains = [f32; 2];

const BOTH: Gains = [1.0, 1.0];
const LEFT: Gains = [1.0, 0.0];
const RIGHT: Gains = [0.0, 1.0];
const CENTRE: Gains = [HALF_POWER, HALF_POWER];
const LOW: Gains = [0.0, 0.0];
const FAR_LEFT: Gains = [HALF_POWER, 0.0];
const FAR_RIGHT: Gains = [0.0, HALF_POWER];
const BEHIND: Gains = [0.5, 0.5];

/// The usual layout for a count of channels. Any past the eighth are dropped.
fn layout(channels: u16) -> &'static [Gains] {
    match channels {
        1 => &[BOTH],
        2 => &[LEFT, RIGHT],
        3 => &[LEFT, RIGHT, CENTRE],
        4 => &[LEFT, RIGHT, FAR_LEFT, FAR_RIGHT],
        5 => &[LEFT, RIGHT, CENTRE, FAR_LEFT, FAR_RIGHT],
        7 => &[LEFT, RIGHT, CENTRE, LOW, BEHIND, FAR_LEFT, FAR_RIGHT],
        _ => &[LEFT, RIGHT, CENTRE, LOW, FAR_LEFT, FAR_RIGHT, FAR_LEFT, FAR_RIGHT],
    }
}

pub(crate) fn frames(samples: &[i16], channels: u16) -> impl Iterator<Item = Frame> {
    let layout = layout(channels);
    samples.chunks_exact(channels.into()).map(move |frame| {
        frame.iter().zip(layout).fold(Frame::ZERO, |mix, (&sample, &[left, right])| {
            mix + Frame::new(left, right) * (f32::from(sample) / 32768.0)
        })
    })
}
