//! Sutler's interleaved 16-bit samples as kira's stereo frames.

use std::f32::consts::FRAC_1_SQRT_2 as HALF_POWER;

use kira::Frame;

/// How much of a channel goes to the left and to the right.
type Gains = [f32; 2];

const BOTH: Gains = [1.0, 1.0];
const LEFT: Gains = [1.0, 0.0];
const RIGHT: Gains = [0.0, 1.0];
const CENTER: Gains = [HALF_POWER, HALF_POWER];
const LFE: Gains = [0.0, 0.0];
const BACK_LEFT: Gains = [HALF_POWER, 0.0];
const BACK_RIGHT: Gains = [0.0, HALF_POWER];
const BACK: Gains = [0.5, 0.5];

/// Each speaker's gains, by its bit in a channel mask. The last seven are above the listener.
const SPEAKERS: [Gains; 18] = [
    LEFT, RIGHT, CENTER, LFE, BACK_LEFT, BACK_RIGHT, LEFT, RIGHT, BACK, BACK_LEFT, BACK_RIGHT,
    BACK, BACK_LEFT, BACK, BACK_RIGHT, BACK_LEFT, BACK, BACK_RIGHT,
];
const CENTER_AND_LFE: u32 = 0b1100;

/// The gains of each channel. One that has no speaker is dropped.
fn layout(channels: u16, mask: u32) -> Vec<Gains> {
    match channels {
        1 => vec![BOTH],
        2 if mask & CENTER_AND_LFE == 0 => vec![LEFT, RIGHT],
        _ => (0..SPEAKERS.len())
            .filter(|bit| mask >> bit & 1 != 0)
            .map(|bit| SPEAKERS[bit])
            .collect(),
    }
}

fn level(sample: i16) -> f32 {
    f32::from(sample) / 32768.0
}

pub(crate) fn frames<C: FromIterator<Frame>>(samples: &[i16], channels: u16, mask: u32) -> C {
    let layout = layout(channels, mask);
    let mix = |frame: &[i16]| {
        frame.iter().zip(&layout).fold(Frame::ZERO, |mix, (&sample, &[left, right])| {
            mix + Frame::new(left, right) * level(sample)
        })
    };
    // The usual layouts need no mixing, and the compiler vectorises their loops.
    match (channels, &layout[..]) {
        (1, _) => samples.iter().map(|&it| Frame { left: level(it), right: level(it) }).collect(),
        (2, &[LEFT, RIGHT]) => (samples.as_chunks::<2>().0.iter())
            .map(|&[left, right]| Frame { left: level(left), right: level(right) })
            .collect(),
        _ => samples.chunks_exact(channels.into()).map(mix).collect(),
    }
}
