//! Arrays of vectors as glTF stores them, and their conversion to floats or indices.

/// How a number is stored.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Component {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F32,
}

impl Component {
    /// The codes are OpenGL's.
    pub(super) fn from_code(code: u32) -> Option<Self> {
        let all = [Self::I8, Self::U8, Self::I16, Self::U16, Self::I32, Self::U32, Self::F32];
        all.get(code.checked_sub(5120)? as usize).copied()
    }

    pub(super) fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
        }
    }
}

/// What a component can be read as.
pub(super) trait Number: bytemuck::Pod + Default {
    /// `one` is the integer that stands for 1, or 1 itself if they are not normalised.
    fn from_integer(integer: i64, one: f32) -> Self;
    fn from_real(real: f32) -> Self;
}

impl Number for f32 {
    #[inline]
    fn from_integer(integer: i64, one: f32) -> Self {
        if one == 1.0 { integer as f32 } else { (integer as f32 / one).max(-1.0) }
    }

    #[inline]
    fn from_real(real: f32) -> Self {
        real
    }
}

impl Number for u32 {
    #[inline]
    fn from_integer(integer: i64, _: f32) -> Self {
        integer as u32
    }

    /// Draco quantises joints that were given to it as floats, so they come back only nearly whole.
    #[inline]
    fn from_real(real: f32) -> Self {
        real.round() as u32
    }
}

/// Elements of `width` components, `stride` bytes apart. The bytes end with the last one.
pub(super) struct Elements<B> {
    pub(super) bytes: B,
    pub(super) stride: usize,
    pub(super) width: usize,
    pub(super) component: Component,
    pub(super) is_normalized: bool,
}

/// Whether elements of `width` components can be read as `N`. A colour can lack its alpha.
pub(super) fn fits<const N: usize>(width: usize) -> bool {
    width == N || (width, N) == (3, 4)
}

impl<B: AsRef<[u8]>> Elements<B> {
    pub(super) fn read<T: Number, const N: usize>(&self) -> Vec<[T; N]> {
        let mut out = vec![[T::default(); N]; self.bytes.as_ref().len().div_ceil(self.stride)];
        self.read_into(&mut out);
        out
    }

    /// Fills `out`, which has room for just these. A component that they lack is 1.
    pub(super) fn read_into<T: Number, const N: usize>(&self, out: &mut [[T; N]]) {
        let integer = |integer: i64, one: f32| {
            T::from_integer(integer, if self.is_normalized { one } else { 1.0 })
        };
        match self.component {
            Component::I8 => self.map(out, |own| integer(i8::from_le_bytes(own).into(), 127.0)),
            Component::U8 => self.map(out, |own| integer(u8::from_le_bytes(own).into(), 255.0)),
            Component::I16 => self.map(out, |own| integer(i16::from_le_bytes(own).into(), 32767.0)),
            Component::U16 => self.map(out, |own| integer(u16::from_le_bytes(own).into(), 65535.0)),
            Component::I32 => self.map(out, |own| integer(i32::from_le_bytes(own).into(), 1.0)),
            Component::U32 => self.map(out, |own| integer(u32::from_le_bytes(own).into(), 1.0)),
            Component::F32 => self.map(out, |own| T::from_real(f32::from_le_bytes(own))),
        }
    }

    fn map<T: Number, const N: usize, const SIZE: usize>(
        &self,
        out: &mut [[T; N]],
        convert: impl Fn([u8; SIZE]) -> T,
    ) {
        let bytes = self.bytes.as_ref();
        // With no gaps it is one run of numbers, and the loop is vectorised.
        if self.width == N && self.stride == N * SIZE {
            for (out, &own) in out.as_flattened_mut().iter_mut().zip(bytes.as_chunks().0) {
                *out = convert(own);
            }
            return;
        }
        let one = T::from_real(1.0);
        for (out, element) in out.iter_mut().zip(bytes.chunks(self.stride)) {
            let components = &element.as_chunks().0[..self.width];
            *out = std::array::from_fn(|at| components.get(at).map_or(one, |&own| convert(own)));
        }
    }
}
