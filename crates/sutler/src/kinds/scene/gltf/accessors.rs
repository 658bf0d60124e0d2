//! Reads glTF's typed arrays. Each is checked against its buffer before anything is allocated.

use std::any::{Any, TypeId};

use super::super::draft::Draft;
use super::super::invalid;
use super::json::Root;
use super::{item, json};
use crate::{Buffer, Error, Result};

pub(super) struct Accessors<'a> {
    root: &'a Root,
    buffers: &'a [Buffer],
    /// Those that primitives take small parts of, by their place and the type that they were read as.
    shared: foldhash::HashMap<(usize, TypeId), Box<dyn Any>>,
    /// The bytes that all primitives have taken.
    taken: u64,
}

/// What a component can be read as.
pub(super) trait Number: Copy + Default + 'static {
    /// `one` is the integer that stands for 1, or 1 itself if they are not normalised.
    fn from_integer(integer: i64, one: f32) -> Self;
    fn from_real(real: f32) -> Self;
}

impl Number for f32 {
    fn from_integer(integer: i64, one: f32) -> Self {
        if one == 1.0 { integer as f32 } else { (integer as f32 / one).max(-1.0) }
    }

    fn from_real(real: f32) -> Self {
        real
    }
}

impl Number for u32 {
    fn from_integer(integer: i64, _: f32) -> Self {
        integer as u32
    }

    fn from_real(real: f32) -> Self {
        real as u32
    }
}

/// Elements of `width` components, `stride` bytes apart.
struct Run<'a> {
    bytes: &'a [u8],
    stride: usize,
    width: usize,
    component: u32,
    is_normalized: bool,
}

fn component_size(component: u32) -> Option<usize> {
    match component {
        5120 | 5121 => Some(1),
        5122 | 5123 => Some(2),
        5125 | 5126 => Some(4),
        _ => None,
    }
}

impl Run<'_> {
    fn read<T: Number, const N: usize>(&self, absent: T) -> Vec<[T; N]> {
        let integer = |integer: i64, one: f32| {
            T::from_integer(integer, if self.is_normalized { one } else { 1.0 })
        };
        match self.component {
            5120 => self.map(absent, |bytes| integer(i8::from_le_bytes(bytes).into(), 127.0)),
            5121 => self.map(absent, |bytes| integer(u8::from_le_bytes(bytes).into(), 255.0)),
            5122 => self.map(absent, |bytes| integer(i16::from_le_bytes(bytes).into(), 32767.0)),
            5123 => self.map(absent, |bytes| integer(u16::from_le_bytes(bytes).into(), 65535.0)),
            5125 => self.map(absent, |bytes| integer(u32::from_le_bytes(bytes).into(), 1.0)),
            _ => self.map(absent, |bytes| T::from_real(f32::from_le_bytes(bytes))),
        }
    }

    fn map<T: Number, const N: usize, const SIZE: usize>(
        &self,
        absent: T,
        convert: impl Fn([u8; SIZE]) -> T,
    ) -> Vec<[T; N]> {
        let element = |bytes: &[u8]| {
            let components = &bytes.as_chunks::<SIZE>().0[..self.width];
            std::array::from_fn(|at| components.get(at).map_or(absent, |&bytes| convert(bytes)))
        };
        self.bytes.chunks(self.stride).map(element).collect()
    }
}

impl<'a> Accessors<'a> {
    pub(super) fn new(root: &'a Root, buffers: &'a [Buffer]) -> Self {
        Self { root, buffers, shared: Default::default(), taken: 0 }
    }

    pub(super) fn view(&self, number: usize) -> Result<&'a [u8]> {
        let view = item(&self.root.buffer_views, number, "buffer view")?;
        let buffer = item(self.buffers, view.buffer, "buffer")?;
        let bytes = buffer.get(view.byte_offset..).and_then(|rest| rest.get(..view.byte_length));
        bytes.ok_or_else(|| {
            invalid(format!("buffer view {number} reaches past the end of its buffer"))
        })
    }

    pub(super) fn get(&self, number: usize) -> Result<&'a json::Accessor> {
        item(&self.root.accessors, number, "accessor")
    }

    /// An accessor's elements, which must have `N` components. Those of a colour can lack the last.
    pub(super) fn read<T: Number, const N: usize>(&self, number: usize) -> Result<Vec<[T; N]>> {
        let accessor = self.get(number)?;
        let fault = |cause: &str| invalid(format!("accessor {number} {cause}"));
        let widths = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let width =
            widths.iter().find(|(name, _)| *name == accessor.shape).map_or(0, |(_, width)| *width);
        if width != N && (width, N) != (3, 4) {
            return Err(fault(&format!(
                "is of type \"{}\", where {N} numbers are needed",
                accessor.shape
            )));
        }
        let run = |view: usize, offset: usize, count: usize, (component, width): (u32, usize)| {
            let size = component_size(component)
                .ok_or_else(|| fault("has an unknown component type"))?
                * width;
            let bytes = self.view(view)?.get(offset..);
            let stride = self.root.buffer_views[view].byte_stride.max(size);
            let len = count
                .checked_sub(1)
                .map_or(0, |gaps| gaps.saturating_mul(stride).saturating_add(size));
            let bytes = bytes.and_then(|bytes| bytes.get(..len));
            let bytes =
                bytes.ok_or_else(|| fault("has more elements than its buffer view holds"))?;
            Ok::<_, Error>(Run {
                bytes,
                stride,
                width,
                component,
                is_normalized: accessor.normalized,
            })
        };
        let (own, one) = ((accessor.component_type, width), T::from_real(1.0));
        let mut elements = match accessor.buffer_view {
            Some(view) => run(view, accessor.byte_offset, accessor.count, own)?.read(one),
            // Zeros, which are only of use beside as many elements that the file does hold.
            None if accessor.count
                <= self.buffers.iter().map(|bytes| bytes.len()).fold(1 << 16, usize::max) =>
            {
                vec![[T::default(); N]; accessor.count]
            }
            None => return Err(fault("has more elements than the file could use")),
        };
        if let Some(json::Sparse { count, indices, values }) = &accessor.sparse {
            let count = *count.min(&accessor.count);
            let places =
                run(indices.buffer_view, indices.byte_offset, count, (indices.component_type, 1))?;
            let values = run(values.buffer_view, values.byte_offset, count, own)?.read(one);
            for ([place], value) in places.read::<u32, 1>(0).into_iter().zip(values) {
                *elements
                    .get_mut(place as usize)
                    .ok_or_else(|| fault("replaces an element that it lacks"))? = value;
            }
        }
        Ok(elements)
    }

    /// The elements at `picks`, or all. The accessor is read once, however many pick from it.
    pub(super) fn pick<T: Number, const N: usize>(
        &mut self,
        number: usize,
        picks: Option<&[u32]>,
        draft: &mut Draft<'_>,
    ) -> Result<Vec<[T; N]>> {
        let elements = match picks {
            None => self.read(number)?,
            Some(picks) => {
                let key = (number, TypeId::of::<[T; N]>());
                if !self.shared.contains_key(&key) {
                    let all = self.read::<T, N>(number)?;
                    draft.spend(all.len(), size_of::<[T; N]>())?;
                    self.shared.insert(key, Box::new(all));
                }
                let all: &Vec<[T; N]> = self.shared[&key].downcast_ref().expect("stored by type");
                let picked: Option<_> =
                    picks.iter().map(|&pick| all.get(pick as usize).copied()).collect();
                let cause = || {
                    format!("a mesh uses more than the {} elements of accessor {number}", all.len())
                };
                picked.ok_or_else(|| invalid(cause()))?
            }
        };
        // Many morphs can name one accessor, and they are all read before their geometry counts.
        self.taken += size_of_val(&*elements) as u64;
        draft.pool.check(self.taken)?;
        Ok(elements)
    }

    /// All the components of an accessor of any shape that an animation can have.
    pub(super) fn numbers(&self, number: usize) -> Result<Vec<f32>> {
        Ok(match &*self.get(number)?.shape {
            "VEC3" => self.read::<f32, 3>(number)?.into_flattened(),
            "VEC4" => self.read::<f32, 4>(number)?.into_flattened(),
            _ => self.read::<f32, 1>(number)?.into_flattened(),
        })
    }
}
