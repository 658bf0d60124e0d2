//! How a geometry's vertices and indices lie in memory.

use std::sync::Arc;

use sutler_core::{Buffer, Pool, Result};
use sutler_meshes::vertex::{Column, Scaling, VertexFormat};

use crate::scene::Values;

/// One thing that a vertex has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attribute {
    /// As [`Geometry::positions`](super::Geometry::positions) has it.
    Position,
    /// As [`Geometry::normals`](super::Geometry::normals) has it.
    Normal,
    /// As [`Geometry::tangents`](super::Geometry::tangents) has it.
    Tangent,
    /// A set of texture coordinates, from 0.
    Uv(usize),
    /// RGBA.
    Color,
    /// Four indices in a skin.
    Joints,
    /// How much each of those joints counts.
    Weights,
}

impl Attribute {
    /// How many numbers it is.
    pub const fn components(self) -> usize {
        match self {
            Self::Uv(_) => 2,
            Self::Position | Self::Normal => 3,
            Self::Tangent | Self::Color | Self::Joints | Self::Weights => 4,
        }
    }

    /// The formats that it can have. The first is exact, and the second is that of a quantized layout.
    pub const fn formats(self) -> &'static [VertexFormat] {
        use VertexFormat::*;
        match self {
            Self::Position | Self::Uv(_) => &[Float32, Unorm16],
            Self::Normal | Self::Tangent => &[Float32, Snorm8, Snorm16, Oct16, Oct8],
            Self::Color => &[Float32, Unorm16, Unorm8],
            Self::Joints => &[Uint16, Uint16, Uint8],
            Self::Weights => &[Float32, Unorm8, Unorm16],
        }
    }

    pub(crate) fn can_have_scaling(self) -> bool {
        matches!(self, Self::Position | Self::Uv(_))
    }

    /// The value of a vertex that lacks it.
    pub(crate) fn default_value(self) -> [f32; 4] {
        match self {
            Self::Position | Self::Uv(_) | Self::Joints => [0.0; 4],
            Self::Normal => [0.0, 1.0, 0.0, 0.0],
            Self::Tangent => [1.0, 0.0, 0.0, 1.0],
            Self::Color => [1.0; 4],
            Self::Weights => [1.0, 0.0, 0.0, 0.0],
        }
    }
}

/// An attribute's place in a [`VertexBuffer`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Element {
    /// What it is.
    pub attribute: Attribute,
    /// How it is stored.
    pub format: VertexFormat,
    /// Its bytes from the start of a vertex.
    pub offset: usize,
    /// What gives its true value. Only positions and texture coordinates that are not floats have any.
    pub scaling: Scaling,
}

/// Some attributes of each vertex in turn, as a GPU takes them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct VertexBuffer {
    /// They start at a multiple of four.
    pub bytes: Buffer,
    /// The bytes of one vertex.
    pub stride: usize,
    /// What a vertex has here, in order and with no gaps.
    pub elements: Arc<[Element]>,
}

impl VertexBuffer {
    /// A buffer of one attribute.
    pub(crate) fn alone(
        attribute: Attribute,
        format: VertexFormat,
        scaling: Scaling,
        bytes: Buffer,
    ) -> Self {
        let elements = [Element { attribute, format, offset: 0, scaling }].into();
        Self { bytes, stride: format.size(attribute.components()), elements }
    }

    /// A buffer of one attribute, in its exact format.
    pub(crate) fn exact(attribute: Attribute, bytes: Buffer) -> Self {
        Self::alone(attribute, attribute.formats()[0], Scaling::NONE, bytes)
    }

    pub(crate) fn column(&self, element: &Element) -> Column {
        element.column(self.stride)
    }
}

impl Element {
    pub(crate) fn column(&self, stride: usize) -> Column {
        let Self { attribute, format, offset, scaling } = *self;
        Column { format, components: attribute.components(), offset, stride, scaling }
    }
}

/// A geometry's indices, as they are in memory.
#[derive(Clone, Debug, PartialEq)]
pub enum Indices {
    /// Two bytes each.
    U16(Values<u16>),
    /// Four bytes each.
    U32(Values<u32>),
}

impl Indices {
    /// The most vertices that 16 bits serve. WebGL always takes index 65,535 as the end of a strip.
    pub(crate) const MAX_U16_VERTICES: usize = u16::MAX as usize;

    /// How many there are.
    pub fn len(&self) -> usize {
        match self {
            Self::U16(indices) => indices.len(),
            Self::U32(indices) => indices.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What a GPU buffer takes.
    pub fn bytes(&self) -> &Buffer {
        match self {
            Self::U16(indices) => indices.bytes(),
            Self::U32(indices) => indices.bytes(),
        }
    }

    /// Each in turn.
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        let (short, long): (&[u16], &[u32]) = match self {
            Self::U16(indices) => (indices, &[]),
            Self::U32(indices) => (&[], indices),
        };
        short.iter().map(|&index| index.into()).chain(long.iter().copied())
    }

    /// A copy in 16 bits, which they must fit, or in 32.
    pub(crate) fn resized(&self, is_short: bool, pool: &Pool) -> Result<Self> {
        Ok(match (self, is_short) {
            (Self::U32(own), true) => Self::U16(Values::mapped(own, |index| index as u16, pool)?),
            (Self::U16(own), false) => Self::U32(Values::mapped(own, u32::from, pool)?),
            (Self::U16(own), true) => Self::U16(Values::new(own, pool)?),
            (Self::U32(own), false) => Self::U32(Values::new(own, pool)?),
        })
    }
}
