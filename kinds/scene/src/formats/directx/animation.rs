//! `AnimationSet`s.

use glam::Mat4;
use sutler_core::Result;

use super::AXES;
use super::tokens::{Child, Tokens};
use crate::import::SceneBuilder;
use crate::import::keyframes::matrix_channels;
use crate::scene::{Channel, Clip, Interpolation, Property};

/// What D3DX takes where a file does not say.
const TICKS_PER_SECOND: u32 = 4800;

#[derive(Default)]
pub(super) struct Set {
    name: String,
    ticks_per_second: Option<u32>,
    /// Each frame's name, and its keys.
    tracks: Vec<(String, Vec<Keys>)>,
}

struct Keys {
    /// None for matrices.
    property: Option<Property>,
    ticks: Vec<u32>,
    values: Vec<f32>,
}

impl Set {
    pub(super) fn read(
        tokens: &mut impl Tokens,
        name: String,
        ticks_per_second: Option<u32>,
    ) -> Result<Self> {
        let mut set = Self { name, ticks_per_second, tracks: Vec::new() };
        while let Some(child) = tokens.inner()? {
            match child {
                Child::Object(kind, _) if kind == "animation" => set.read_track(tokens)?,
                Child::Object(..) => tokens.skip()?,
                _ => tokens.keep_source(),
            }
        }
        Ok(set)
    }

    /// Adds an animation to a set with no name.
    pub(super) fn read_loose(tokens: &mut impl Tokens, sets: &mut Vec<Self>) -> Result<()> {
        let mut set = sets.pop_if(|set| set.name.is_empty()).unwrap_or_default();
        set.read_track(tokens)?;
        sets.push(set);
        Ok(())
    }

    fn read_track(&mut self, tokens: &mut impl Tokens) -> Result<()> {
        let (mut frame, mut keys) = (String::new(), Vec::new());
        while let Some(child) = tokens.inner()? {
            match child {
                Child::Reference(name) => frame = name,
                Child::Object(kind, _) if kind == "animationkey" => keys.push(Keys::read(tokens)?),
                _ => tokens.skip()?,
            }
        }
        self.tracks.push((frame, keys));
        Ok(())
    }

    /// `ticks_per_second` is the file's last, for a set that comes before any.
    pub(super) fn into_clip(
        self,
        ticks_per_second: Option<u32>,
        frames: &foldhash::HashMap<String, usize>,
        builder: &mut SceneBuilder,
    ) -> Result<Clip> {
        let rate = self.ticks_per_second.or(ticks_per_second).filter(|&rate| rate > 0);
        let rate = rate.unwrap_or(TICKS_PER_SECOND);
        let mut channels = Vec::new();
        for (frame, all_keys) in self.tracks {
            let Some(&node) = frames.get(&frame) else {
                builder.report.keep_source();
                continue;
            };
            for Keys { property, ticks, values } in
                all_keys.into_iter().filter(|keys| !keys.ticks.is_empty())
            {
                let times: Vec<_> =
                    ticks.iter().map(|&tick| (f64::from(tick) / f64::from(rate)) as f32).collect();
                if let Some(property) = property {
                    builder.spend(times.len() + values.len(), 4)?;
                    let (linear, pool) = (Interpolation::Linear, &builder.pool);
                    channels.push(Channel::new(node, property, linear, &times, &values, pool)?);
                } else {
                    // A matrix can shear, which its three channels cannot.
                    builder.report.keep_source();
                    let matrices: Vec<_> =
                        values.as_chunks().0.iter().map(Mat4::from_cols_array).collect();
                    channels.extend(matrix_channels(node, &times, &matrices, builder)?);
                }
            }
        }
        Ok(Clip { name: self.name.into(), channels, ..Clip::default() })
    }
}

impl Keys {
    fn read(tokens: &mut impl Tokens) -> Result<Self> {
        let (property, width) = match tokens.integer()? {
            0 => (Some(Property::Rotation), 4),
            1 => (Some(Property::Scale), 3),
            2 => (Some(Property::Translation), 3),
            // The documentation says 3, and D3DX writes 4.
            3 | 4 => (None, 16),
            other => return Err(tokens.error(&format!("{other} is not a type of key"))),
        };
        let mut keys = Self { property, ticks: Vec::new(), values: Vec::new() };
        for _ in 0..tokens.count()? {
            // A key from before the clip's start is negative.
            keys.ticks.push(tokens.integer()?.cast_signed().max(0).cast_unsigned());
            if tokens.integer()? != width {
                return Err(tokens.error(&format!("a key of this type must have {width} numbers")));
            }
            match property {
                // The file has the inverse rotation, and the mirror inverts x and y again.
                Some(Property::Rotation) => {
                    keys.values.extend(tokens.reals().map(|[w, x, y, z]| [x, y, -z, w])?)
                }
                Some(Property::Translation) => {
                    keys.values.extend(tokens.reals().map(|[x, y, z]| [x, y, -z])?)
                }
                Some(_) => keys.values.extend(tokens.reals::<3>()?),
                None => keys.values.extend(AXES.convert(tokens.matrix()?).to_cols_array()),
            }
        }
        tokens.close().map(|()| keys)
    }
}
