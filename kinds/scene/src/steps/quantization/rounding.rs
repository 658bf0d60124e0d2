//! Stores one attribute in another way, and measures what that changed.

use glam::{Vec3, Vec4};
use sutler_core::{Buffer, Pool, Result};
use sutler_meshes::vertex::{Column, Scaling};

use super::grid::Grid;
use crate::scene::{Attribute, VertexBuffer, VertexFormat};

#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Format(VertexFormat),
    /// As `Unorm16` with a scaling, or with none as floats.
    OnGrid(Grid, Option<Scaling>),
}

/// How far apart two values are.
#[derive(Clone, Copy)]
pub(super) enum Measure {
    /// The most in any component.
    Difference,
    /// The angle between two directions.
    Degrees,
    /// The most in any component of a colour as a display shows it, where darks are spread out.
    Srgb,
}

pub(super) struct Rounded {
    pub(super) buffer: VertexBuffer,
    /// The largest at any vertex.
    pub(super) error: f32,
}

impl Rounded {
    /// The attribute as it is, in a buffer of its own.
    pub(super) fn exact(
        attribute: Attribute,
        (from, source): (Column, &Buffer),
        pool: &Pool,
    ) -> Result<Self> {
        let (to, mut bytes) = (Column { offset: 0, stride: from.size(), ..from }, source.clone());
        if to != from {
            let mut alone = pool.allocate((source.len() / from.stride * to.stride) as u64)?;
            to.convert_from(&mut alone, &from, source);
            bytes = alone.freeze();
        }
        Ok(Self {
            buffer: VertexBuffer::alone(attribute, to.format, to.scaling, bytes),
            error: 0.0,
        })
    }

    pub(super) fn new(
        attribute: Attribute,
        (from, source): (Column, &Buffer),
        encoding: Encoding,
        measure: Measure,
        pool: &Pool,
    ) -> Result<Self> {
        let (format, scaling) = match encoding {
            Encoding::Format(format) => (format, Scaling::NONE),
            Encoding::OnGrid(_, Some(scaling)) => (VertexFormat::Unorm16, scaling),
            Encoding::OnGrid(_, None) => (VertexFormat::Float32, Scaling::NONE),
        };
        let to = Column { scaling, ..Column::alone(format, from.components) };
        let mut bytes = pool.allocate((source.len() / from.stride * to.stride) as u64)?;
        match encoding {
            // Snapping first rounds a number alike whatever the scaling.
            Encoding::OnGrid(grid, _) => from.for_each_chunk(source, |first, values| {
                for number in values.as_flattened_mut() {
                    *number = grid.snap(*number);
                }
                to.write(&mut bytes, first, values);
            }),
            _ if attribute == Attribute::Weights => {
                to.convert_weights_from(&mut bytes, &from, source)
            }
            _ => to.convert_from(&mut bytes, &from, source),
        }
        let (mut error, mut stored) = (0.0_f32, Vec::new());
        from.for_each_chunk(source, |first, values| {
            stored.resize(values.len(), [0.0; 4]);
            to.read(&bytes, first, &mut stored);
            for (&old, &new) in values.iter().zip(&stored) {
                let own = measure.between(old, new, from.components);
                error = if own.is_nan() { f32::INFINITY } else { error.max(own) };
            }
        });
        Ok(Self { buffer: VertexBuffer::alone(attribute, format, scaling, bytes.freeze()), error })
    }

    /// The least and the greatest of each component.
    pub(super) fn range(&self) -> [[f32; 4]; 2] {
        self.buffer.column(&self.buffer.elements[0]).range(&self.buffer.bytes)
    }
}

impl Measure {
    fn between(self, old: [f32; 4], new: [f32; 4], components: usize) -> f32 {
        let difference = |old: [f32; 4], new: [f32; 4]| {
            (0..components).map(|at| (old[at] - new[at]).abs()).fold(0.0, f32::max)
        };
        match self {
            Self::Difference => difference(old, new),
            Self::Srgb => {
                let shown = |[r, g, b, alpha]: [f32; 4]| [srgb(r), srgb(g), srgb(b), alpha];
                difference(shown(old), shown(new))
            }
            // A tangent's sign must stay, and a vector of no length has no direction to keep.
            Self::Degrees => {
                let [a, b] = [old, new].map(|own| Vec4::from(own).truncate());
                let is_kept = a != Vec3::ZERO && (components < 4 || (old[3] - new[3]).abs() < 0.01);
                if is_kept {
                    a.cross(b).length().atan2(a.dot(b)).to_degrees()
                } else {
                    f32::INFINITY
                }
            }
        }
    }
}

fn srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}
