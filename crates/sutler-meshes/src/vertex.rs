//! The formats of vertex attributes, and conversion from any one to any other.
//!
//! A conversion goes through floats, a few vertices at a time, so that they stay in the cache.

mod direct;
mod octahedral;
mod scalar;

use scalar::Scalar;

/// How many vertices are converted at once.
const CHUNK: usize = 256;

/// How the numbers of an attribute are stored. They are padded to a multiple of four bytes, as GPUs
/// need: three `Unorm16` take eight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VertexFormat {
    /// Floats.
    Float32,
    /// From 0 to 1, in 16 bits.
    Unorm16,
    /// From -1 to 1, in 16 bits.
    Snorm16,
    /// From 0 to 1, in 8 bits.
    Unorm8,
    /// From -1 to 1, in 8 bits.
    Snorm8,
    /// Whole numbers up to 65,535.
    Uint16,
    /// Whole numbers up to 255.
    Uint8,
    /// A unit vector as two `Snorm16`, by octahedral mapping. A tangent's sign follows them.
    Oct16,
    /// The same as two `Snorm8`.
    Oct8,
}

impl VertexFormat {
    /// How many numbers it stores for so many components, with its padding.
    pub const fn lanes(self, components: usize) -> usize {
        let stored = if self.is_octahedral() { components - 1 } else { components };
        stored.next_multiple_of(4 / self.lane_size())
    }

    /// The bytes of one number.
    pub const fn lane_size(self) -> usize {
        match self {
            Self::Float32 => 4,
            Self::Unorm16 | Self::Snorm16 | Self::Uint16 | Self::Oct16 => 2,
            Self::Unorm8 | Self::Snorm8 | Self::Uint8 | Self::Oct8 => 1,
        }
    }

    /// The bytes of so many components, with their padding.
    pub const fn size(self, components: usize) -> usize {
        self.lanes(components) * self.lane_size()
    }

    /// The stored number that a GPU reads as 1.
    pub const fn one(self) -> f32 {
        match self {
            Self::Float32 | Self::Uint16 | Self::Uint8 => 1.0,
            Self::Unorm16 => 65_535.0,
            Self::Snorm16 | Self::Oct16 => 32_767.0,
            Self::Unorm8 => 255.0,
            Self::Snorm8 | Self::Oct8 => 127.0,
        }
    }

    pub(crate) const fn is_octahedral(self) -> bool {
        matches!(self, Self::Oct16 | Self::Oct8)
    }
}

/// What takes a stored attribute to its true value: each component, as a GPU reads it, is multiplied
/// by `scale`, and `bias` is added.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scaling {
    /// For each component.
    pub scale: [f32; 4],
    /// For each component.
    pub bias: [f32; 4],
}

impl Scaling {
    /// It changes nothing.
    pub const NONE: Self = Self { scale: [1.0; 4], bias: [0.0; 4] };

    /// The finest grid of `Unorm16` that holds a box. Its step is one power of two for all
    /// components, and it passes through the origin, so that equal points of two meshes stay equal
    /// if their steps are, and points that are already on a coarser such grid do not move.
    pub fn around(min: [f32; 4], max: [f32; 4]) -> Self {
        let one = f64::from(VertexFormat::Unorm16.one());
        let sides = (0..4).map(|axis| f64::from(max[axis]) - f64::from(min[axis]));
        // The grid starts up to a step before the box does.
        let least = sides.fold(0.0, f64::max) / (one - 1.0);
        let step = least.max(1e-30).log2().ceil().exp2();
        let bias = min.map(|start| ((f64::from(start) / step).floor() * step) as f32);
        Self { scale: [(step * one) as f32; 4], bias }
    }
}

/// One attribute of the vertices in a buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Column {
    /// How it is stored.
    pub format: VertexFormat,
    /// From 2 to 4, and at least 3 for an octahedral format.
    pub components: usize,
    /// Where the first vertex has it, in bytes.
    pub offset: usize,
    /// The bytes from one vertex to the next.
    pub stride: usize,
    /// What gives its true value. An octahedral format has none.
    pub scaling: Scaling,
}

/// Calls `$function::<T, N>` with the type and the count of a column's lanes.
macro_rules! for_lanes {
    ($column:expr, $function:ident($($argument:expr),*)) => {{
        use VertexFormat::*;
        match ($column.format, $column.format.lanes($column.components)) {
            (Float32, 2) => $function::<f32, 2>($($argument),*),
            (Float32, 3) => $function::<f32, 3>($($argument),*),
            (Float32, _) => $function::<f32, 4>($($argument),*),
            (Unorm16 | Uint16, 2) => $function::<u16, 2>($($argument),*),
            (Unorm16 | Uint16, _) => $function::<u16, 4>($($argument),*),
            (Snorm16 | Oct16, 2) => $function::<i16, 2>($($argument),*),
            (Snorm16 | Oct16, _) => $function::<i16, 4>($($argument),*),
            (Unorm8 | Uint8, _) => $function::<u8, 4>($($argument),*),
            (Snorm8 | Oct8, _) => $function::<i8, 4>($($argument),*),
        }
    }};
}

impl Column {
    /// An attribute that has a buffer to itself.
    pub const fn alone(format: VertexFormat, components: usize) -> Self {
        let stride = format.size(components);
        Self { format, components, offset: 0, stride, scaling: Scaling::NONE }
    }

    /// The bytes of one vertex's value.
    pub const fn size(&self) -> usize {
        self.format.size(self.components)
    }

    /// Reads the true values of the vertices from `first` on. Components that it lacks are not
    /// meaningful.
    pub fn read(&self, buffer: &[u8], first: usize, values: &mut [[f32; 4]]) {
        for_lanes!(self, read(self, &buffer[first * self.stride..], values));
        if self.format.is_octahedral() {
            octahedral::decode(values);
        }
    }

    /// Writes the nearest values that it can hold, and leaves `values` changed.
    pub fn write(&self, buffer: &mut [u8], first: usize, values: &mut [[f32; 4]]) {
        if self.format.is_octahedral() {
            octahedral::encode(values);
        }
        for_lanes!(self, write(self, &mut buffer[first * self.stride..], values));
    }

    /// Gives `visit` the true values of all vertices, a few at a time, with the index of the first.
    pub fn for_each_chunk(&self, buffer: &[u8], mut visit: impl FnMut(usize, &mut [[f32; 4]])) {
        let (mut chunk, count) = ([[0.0; 4]; CHUNK], buffer.len() / self.stride);
        for first in (0..count).step_by(CHUNK) {
            let values = &mut chunk[..CHUNK.min(count - first)];
            self.read(buffer, first, values);
            visit(first, values);
        }
    }

    /// The least and the greatest of each component. Those that it lacks are 0.
    pub fn range(&self, buffer: &[u8]) -> [[f32; 4]; 2] {
        let (mut min, mut max) = ([f32::INFINITY; 4], [f32::NEG_INFINITY; 4]);
        self.for_each_chunk(buffer, |_, values| {
            for value in values {
                min =
                    std::array::from_fn(|at| if value[at] < min[at] { value[at] } else { min[at] });
                max =
                    std::array::from_fn(|at| if value[at] > max[at] { value[at] } else { max[at] });
            }
        });
        let is_used = |at| at < self.components && !buffer.is_empty();
        [min, max].map(|end| std::array::from_fn(|at| if is_used(at) { end[at] } else { 0.0 }))
    }

    /// Gives every vertex one value.
    pub fn fill(&self, buffer: &mut [u8], value: [f32; 4]) {
        let count = buffer.len() / self.stride;
        for first in (0..count).step_by(CHUNK) {
            self.write(buffer, first, &mut [value; CHUNK][..CHUNK.min(count - first)]);
        }
    }

    /// Fills this column from another that has as many vertices. Between equal formats and scalings,
    /// the bytes are copied.
    pub fn convert_from(&self, buffer: &mut [u8], from: &Self, source: &[u8]) {
        if direct::convert(self, buffer, from, source).is_some() {
            return;
        }
        if (self.format, self.scaling) == (from.format, from.scaling) {
            for_lanes!(self, copy(self, buffer, from, source));
        } else {
            from.for_each_chunk(source, |first, values| self.write(buffer, first, values));
        }
    }

    /// As [`convert_from`](Self::convert_from), for weights, which still sum to 1 when rounded.
    pub fn convert_weights_from(&self, buffer: &mut [u8], from: &Self, source: &[u8]) {
        if self.format == VertexFormat::Float32 || self.format == from.format {
            return self.convert_from(buffer, from, source);
        }
        from.for_each_chunk(source, |first, values| {
            for weights in values.iter_mut() {
                *weights = round_weights(*weights, self.format.one());
            }
            self.write(buffer, first, values);
        });
    }
}

/// Multiples of 1 / `one`. The largest weight takes up what rounding adds or removes.
fn round_weights(weights: [f32; 4], one: f32) -> [f32; 4] {
    let mut whole = weights.map(|weight| f32::from(u16::nearest(weight * one)));
    let largest = (1..4).fold(0, |best, at| if whole[at] > whole[best] { at } else { best });
    whole[largest] += one - whole.iter().sum::<f32>();
    whole.map(|number| number / one)
}

fn read<T: Scalar, const N: usize>(column: &Column, buffer: &[u8], values: &mut [[f32; 4]]) {
    let Scaling { scale, bias } = column.scaling;
    let step = scale.map(|scale| scale / column.format.one());
    let is_unscaled = column.scaling == Scaling::NONE && column.format.one() == 1.0;
    for (value, vertex) in values.iter_mut().zip(buffer.chunks_exact(column.stride)) {
        let bytes = &vertex[column.offset..][..size_of::<[T; N]>()];
        let mut stored = [T::zeroed(); N];
        bytemuck::cast_slice_mut(&mut stored).copy_from_slice(bytes);
        let numbers: [f32; 4] =
            std::array::from_fn(|at| stored.get(at).map_or(0.0, |&own| own.into()));
        // Adding a bias of 0 would lose the sign of -0.
        *value = match is_unscaled {
            true => numbers,
            false => std::array::from_fn(|at| numbers[at] * step[at] + bias[at]),
        };
    }
}

fn write<T: Scalar, const N: usize>(column: &Column, buffer: &mut [u8], values: &[[f32; 4]]) {
    let Scaling { scale, bias } = column.scaling;
    let used = column.components - usize::from(column.format.is_octahedral());
    // The padding becomes 0.
    let steps: [f32; N] =
        std::array::from_fn(|at| if at < used { column.format.one() / scale[at] } else { 0.0 });
    for (value, vertex) in values.iter().zip(buffer.chunks_exact_mut(column.stride)) {
        let stored: [T; N] =
            std::array::from_fn(|at| T::nearest((value[at] - bias[at]) * steps[at]));
        vertex[column.offset..][..size_of::<[T; N]>()]
            .copy_from_slice(bytemuck::cast_slice(&stored));
    }
}

fn copy<T: Scalar, const N: usize>(to: &Column, buffer: &mut [u8], from: &Column, source: &[u8]) {
    let size = size_of::<[T; N]>();
    for (own, other) in buffer.chunks_exact_mut(to.stride).zip(source.chunks_exact(from.stride)) {
        own[to.offset..][..size].copy_from_slice(&other[from.offset..][..size]);
    }
}
