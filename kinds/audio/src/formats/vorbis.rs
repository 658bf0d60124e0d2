//! A Vorbis I decoder: one packet in, interleaved samples out.
//!
//! Every number that indexes a table is checked when the setup is parsed, so audio packets cannot
//! fail: as the specification asks, one that ends early decodes as far as it goes.

mod aligned;
mod bits;
mod codebook;
mod fft;
mod floor0;
mod floor1;
mod huffman;
mod recent;
mod residue;
mod setup;
mod transform;
mod window;

use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use self::aligned::Aligned;
use self::bits::Bits;
use self::setup::{Floor, Mapping, Submap};
use self::transform::Transform;
use super::sample;

pub(super) use self::recent::RecentSetups;
pub(super) use self::setup::Setup;

/// The state that carries from one packet to the next, and scratch buffers.
#[derive(Default)]
pub(super) struct Synthesis {
    setup: Arc<Setup>,
    channels: Vec<Channel>,
    /// The spectrum length of the packet before.
    previous: Option<usize>,
    residue: residue::Scratch,
    /// For a floor, and then for the transform.
    scratch: Aligned,
}

#[derive(Default)]
struct Channel {
    has_floor: bool,
    has_residue: bool,
    floor0: floor0::Curve,
    floor1: floor1::Curve,
    /// A spectrum, and then its transform.
    spectrum: Aligned,
    /// The transform of the packet before, whose first half this one's overlaps.
    previous: Aligned,
    output: Aligned,
}

impl Synthesis {
    pub(super) fn new(setup: Arc<Setup>) -> Self {
        let len = setup.long_block() / 2;
        let channel = |_| Channel {
            spectrum: Aligned::zeros(len),
            previous: Aligned::zeros(len),
            output: Aligned::zeros(len),
            ..Channel::default()
        };
        Self {
            channels: (0..setup.channels).map(channel).collect(),
            previous: None,
            residue: residue::Scratch::new(len * setup.channels),
            scratch: Aligned::zeros(2 * len),
            setup,
        }
    }

    pub(super) fn reset(&mut self) {
        self.previous = None;
    }

    /// Replaces `samples` with the frames that this packet completes. There are none for the first
    /// packet after a reset, or for one that is not audio.
    pub(super) fn decode(&mut self, packet: &[u8], samples: &mut Vec<i16>) {
        // Whatever is `inline(always)` below this is compiled for each instruction set, such as AVX2.
        dispatch!(Level::new(), _ => self.decode_packet(packet, samples))
    }

    #[inline(always)]
    fn decode_packet(&mut self, packet: &[u8], samples: &mut Vec<i16>) {
        let setup = &*self.setup;
        let mut bits = Bits::new(packet);
        let Some((block, mapping)) = setup.read_mode(&mut bits) else { return samples.clear() };
        let len = block / 2;
        read_floors(setup, mapping, &mut bits, &mut self.channels);
        // The index from which every spectrum is zero.
        let (mut used, channels) = (0, &mut self.channels);
        for Submap { residue, channels: members, .. } in &mapping.submaps {
            let (residue, scratch) = (&setup.residues[*residue], &mut self.residue);
            used = used.max(residue.read(&mut bits, &setup.books, len, channels, members, scratch));
        }
        uncouple(mapping, used, &mut self.channels);

        let transform = Transform::of_len(len);
        let frames = self.previous.map_or(0, |previous| (previous + len) / 2);
        for (channel, &submap) in self.channels.iter_mut().zip(&mapping.submap_of) {
            let spectrum = &mut channel.spectrum[..len];
            if channel.has_floor {
                match &setup.floors[mapping.submaps[submap].floor] {
                    Floor::Zero(floor) => floor.apply(&channel.floor0, spectrum),
                    Floor::One(floor) => {
                        let used = &mut spectrum[..used.next_multiple_of(floor1::STRIDE)];
                        floor.apply(&channel.floor1, used, &mut self.scratch)
                    }
                }
                transform.run(spectrum, &mut self.scratch);
            } else {
                spectrum.fill(0.0);
            }
            if let Some(previous) = self.previous {
                let (old, new) = (&channel.previous[..previous / 2], &spectrum[len / 2..]);
                window::overlap(old, new, &mut channel.output[..frames]);
            }
            std::mem::swap(&mut channel.spectrum, &mut channel.previous);
        }
        self.previous = Some(len);

        let order = wav_order(setup.channels);
        let plane =
            |at: usize| &self.channels[order.get(at).copied().unwrap_or(at)].output[..frames];
        sample::interleave(setup.channels, plane, sample::from_float, samples);
    }
}

fn read_floors(setup: &Setup, mapping: &Mapping, bits: &mut Bits<'_>, channels: &mut [Channel]) {
    for (channel, &submap) in channels.iter_mut().zip(&mapping.submap_of) {
        let read = match &setup.floors[mapping.submaps[submap].floor] {
            Floor::Zero(floor) => floor.read(bits, &setup.books, &mut channel.floor0),
            Floor::One(floor) => floor.read(bits, &setup.books, &mut channel.floor1),
        };
        (channel.has_floor, channel.has_residue) = (read.is_some(), read.is_some());
    }
    for &[magnitude, angle] in &mapping.couplings {
        let either = channels[magnitude].has_residue || channels[angle].has_residue;
        (channels[magnitude].has_residue, channels[angle].has_residue) = (either, either);
    }
}

/// Turns each pair of magnitude and angle back into two channels, last coupled first.
#[inline(always)]
fn uncouple(mapping: &Mapping, used: usize, channels: &mut [Channel]) {
    for &pair in mapping.couplings.iter().rev() {
        let Ok([magnitudes, angles]) = channels.get_disjoint_mut(pair) else { continue };
        for (m, a) in magnitudes.spectrum[..used].iter_mut().zip(&mut angles.spectrum[..used]) {
            let turn = if *m > 0.0 { *a } else { -*a };
            let (first, second) = if *a > 0.0 { (0.0, turn) } else { (turn, 0.0) };
            (*m, *a) = (*m + first, *m - second);
        }
    }
}

/// For each channel in WAV order, its index in Vorbis order. Empty where they agree.
fn wav_order(channels: usize) -> &'static [usize] {
    match channels {
        3 | 5 => &[0, 2, 1],
        6 => &[0, 2, 1, 5, 3, 4],
        7 => &[0, 2, 1, 6, 5, 3, 4],
        8 => &[0, 2, 1, 7, 5, 6, 3, 4],
        _ => &[],
    }
}
