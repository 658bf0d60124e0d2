//! The clips of format 3: what each channel changes, and then all their keys as
//! [packed curves](sutler_meshes::curves). Equal arrays are stored once and share their memory.
//!
//! They lie apart from the table, so that a load of a geometry does not read them.

use std::ops::Range;
use std::sync::Arc;

use sutler_core::wire::{self, malformed, wire_structs};
use sutler_core::{Buffer, Pool, Result};
use sutler_meshes::curves::{Curve, PackedCurves, Ranges, pack};

use crate::scene::{
    Channel, Clip, Interpolation, Keys, Parameter, PointerChannel, Property, Scene, Target, Values,
};

/// The clips at the start of a cooked form, which are read when a scene is loaded.
#[derive(Clone, Copy, Default)]
pub(crate) struct StoredClips {
    len: u64,
}

struct CookedClips {
    clips: Vec<CookedClip>,
    curves: Buffer,
}

struct CookedClip {
    name: Arc<str>,
    extras: Option<Arc<str>>,
    channels: Vec<CookedChannel>,
    pointers: Vec<CookedPointer>,
}

struct CookedChannel {
    /// What to add to the last channel's node, which repeats where the index would not.
    node_step: u32,
    property: Property,
    interpolation: Interpolation,
}

struct CookedPointer {
    pointer: Arc<str>,
    target: Target,
    parameter: Option<Parameter>,
    interpolation: Interpolation,
}

wire_structs! {
    CookedClips { clips, curves }
    CookedClip { name, extras, channels, pointers }
    CookedChannel { node_step, property, interpolation }
    CookedPointer { pointer, target, parameter, interpolation }
}

/// A scene with no clips has no bytes of them.
pub(super) fn encode(clips: &[Clip]) -> Vec<u8> {
    if clips.is_empty() { Vec::new() } else { wire::encode(&CookedClips::of(clips)) }
}

impl StoredClips {
    pub(super) fn new(len: u64) -> Self {
        Self { len }
    }

    pub(super) fn is_empty(self) -> bool {
        self.len == 0
    }

    /// Where they are in the cooked form.
    pub(super) fn range(self) -> Range<u64> {
        0..self.len
    }

    /// Gives them to a scene that was copied from their document, out of the bytes of their range.
    pub(super) fn add_to(scene: &mut Scene, bytes: &Buffer, pool: &Pool) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let cooked: CookedClips = wire::decode(bytes, pool)?;
        scene.clips = cooked.unpack(pool)?;
        scene.is_in_range().then_some(()).ok_or_else(malformed)
    }
}

impl CookedClips {
    fn of(clips: &[Clip]) -> Self {
        fn curves(clip: &Clip) -> Vec<Curve<'_>> {
            clip.keys().map(|keys| Curve { times: &keys.times, values: &keys.values }).collect()
        }
        let curves = pack(&Vec::from_iter(clips.iter().map(curves))).into();
        Self { clips: clips.iter().map(CookedClip::of).collect(), curves }
    }

    fn unpack(self, pool: &Pool) -> Result<Vec<Clip>> {
        let packed = PackedCurves::new(&self.curves).ok_or_else(malformed)?;
        // With no numbers, there is nothing to fill.
        let mut ranges = Some(Vec::new());
        let numbers = Values::filled(packed.count(), pool, |out| ranges = packed.unpack(out))?;
        let mut ranges = ranges.ok_or_else(malformed)?.into_iter();
        let mut next_keys = |width, interpolation| {
            let Ranges { times, values } = ranges.next()?;
            Keys::sharing(width, interpolation, numbers.slice(times), numbers.slice(values)).ok()
        };
        let clips = self.clips.into_iter().map(|clip| clip.with(&mut next_keys));
        clips.collect::<Option<_>>().ok_or_else(malformed)
    }
}

impl CookedClip {
    fn of(clip: &Clip) -> Self {
        let mut last = 0;
        let channel = |own: &Channel| CookedChannel {
            node_step: (own.node as u32)
                .wrapping_sub(std::mem::replace(&mut last, own.node as u32)),
            property: own.property(),
            interpolation: own.interpolation(),
        };
        let pointer = |own: &PointerChannel| CookedPointer {
            pointer: own.pointer.clone(),
            target: own.target,
            parameter: own.parameter,
            interpolation: own.interpolation(),
        };
        Self {
            name: clip.name.clone(),
            extras: clip.extras.clone(),
            channels: clip.channels.iter().map(channel).collect(),
            pointers: clip.pointers.iter().map(pointer).collect(),
        }
    }

    /// `next_keys` gives the next curve, if it has values of that width.
    fn with(
        self,
        next_keys: &mut impl FnMut(Option<usize>, Interpolation) -> Option<Keys>,
    ) -> Option<Clip> {
        let mut clip = Clip { name: self.name, extras: self.extras, ..Clip::default() };
        let mut node = 0u32;
        clip.channels.reserve_exact(self.channels.len());
        for CookedChannel { node_step, property, interpolation } in self.channels {
            node = node.wrapping_add(node_step);
            let keys = next_keys(property.width(), interpolation)?;
            clip.channels.push(Channel { node: node as usize, property, keys });
        }
        for CookedPointer { pointer, target, parameter, interpolation } in self.pointers {
            let keys = next_keys(parameter.map(Parameter::width), interpolation)?;
            clip.pointers.push(PointerChannel { pointer, target, parameter, keys });
        }
        Some(clip)
    }
}
