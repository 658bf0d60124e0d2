//! Reads glTF's typed arrays. Each is checked against its buffer before anything is allocated.

use std::any::{Any, TypeId};
use std::cell::Cell;

use sutler_core::{Buffer, Error, Result};

use super::json::Root;
use super::{item, json};
use crate::import::SceneBuilder;

pub(super) struct Accessors<'a> {
    root: &'a Root,
    buffers: &'a [Buffer],
    /// Those that primitives take small parts of, by their index and the type that they were read as.
    shared: foldhash::HashMap<(usize, TypeId), Box<dyn Any>>,
    /// The bytes that all primitives have taken.
    taken: u64,
    /// Which accessors and which views have been read.
    read_accessors: Vec<Cell<bool>>,
    read_views: Vec<Cell<bool>>,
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
struct Elements<'a> {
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

fn past_the_end(view: usize) -> Error {
    Error::invalid(format!(
        "buffer view {view} reaches past the end of its buffer, which may be cut short"
    ))
}

impl Elements<'_> {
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
        let [read_accessors, read_views] =
            [root.accessors.len(), root.buffer_views.len()].map(|len| vec![Cell::new(false); len]);
        Self { root, buffers, shared: Default::default(), taken: 0, read_accessors, read_views }
    }

    /// Whether every accessor and view has been read, and the buffers have only padding besides.
    pub(super) fn is_all_read(&self) -> bool {
        let mut views: Vec<_> = self.root.buffer_views.iter().collect();
        views.sort_unstable_by_key(|view| view.byte_offset);
        let is_padding = |bytes: Option<&[u8]>| {
            bytes.is_none_or(|bytes| bytes.len() < 4 || bytes.iter().all(|&byte| byte == 0))
        };
        let mut ends = vec![0; self.buffers.len()];
        for view in views {
            let Some(end) = ends.get_mut(view.buffer) else { return false };
            if !is_padding(self.buffers[view.buffer].get(*end..view.byte_offset)) {
                return false;
            }
            *end = view.byte_offset.saturating_add(view.byte_length).max(*end);
        }
        self.buffers.iter().zip(ends).all(|(bytes, end)| is_padding(bytes.get(end..)))
            && self.read_accessors.iter().chain(&self.read_views).all(Cell::get)
    }

    pub(super) fn view(&self, number: usize) -> Result<&'a [u8]> {
        match self.partial_view(number)? {
            (bytes, true) => Ok(bytes),
            _ => Err(past_the_end(number)),
        }
    }

    /// As much of a view as its buffer has, and whether that is all of it.
    fn partial_view(&self, number: usize) -> Result<(&'a [u8], bool)> {
        let view = item(&self.root.buffer_views, number, "buffer view")?;
        self.read_views[number].set(true);
        let buffer = item(self.buffers, view.buffer, "buffer")?;
        let rest = buffer.get(view.byte_offset..).ok_or_else(|| past_the_end(number))?;
        Ok(rest.get(..view.byte_length).map_or((rest, false), |bytes| (bytes, true)))
    }

    pub(super) fn get(&self, number: usize) -> Result<&'a json::Accessor> {
        item(&self.root.accessors, number, "accessor")
    }

    pub(super) fn has_integers(&self, number: usize) -> bool {
        self.get(number).is_ok_and(|accessor| accessor.component_type != 5126)
    }

    /// An accessor's elements, which must have `N` components. Those of a colour can lack the last.
    pub(super) fn read<T: Number, const N: usize>(&self, number: usize) -> Result<Vec<[T; N]>> {
        let accessor = self.get(number)?;
        self.read_accessors[number].set(true);
        if accessor.count == 0 {
            return Ok(Vec::new());
        }
        let error = |cause: &str| Error::invalid(format!("accessor {number} {cause}"));
        let widths = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let width =
            widths.iter().find(|(name, _)| *name == accessor.shape).map_or(0, |(_, width)| *width);
        if width != N && (width, N) != (3, 4) {
            return Err(error(&format!(
                "is of type \"{}\", where {N} numbers are needed",
                accessor.shape
            )));
        }
        let locate =
            |view: usize, offset: usize, count: usize, (component, width): (u32, usize)| {
                let size = component_size(component)
                    .ok_or_else(|| error("has an unknown component type"))?
                    * width;
                let (bytes, is_whole) = self.partial_view(view)?;
                let stride = self.root.buffer_views[view].byte_stride.max(size);
                let len = count
                    .checked_sub(1)
                    .map_or(0, |gaps| gaps.saturating_mul(stride).saturating_add(size));
                let Some(bytes) = bytes.get(offset..).and_then(|bytes| bytes.get(..len)) else {
                    let too_many = error("has more elements than its buffer view holds");
                    return Err(if is_whole { too_many } else { past_the_end(view) });
                };
                Ok(Elements { bytes, stride, width, component, is_normalized: accessor.normalized })
            };
        let (own, one) = ((accessor.component_type, width), T::from_real(1.0));
        let mut elements = match accessor.buffer_view {
            Some(view) => locate(view, accessor.byte_offset, accessor.count, own)?.read(one),
            // Zeros, which are only of use beside as many elements that the file does hold.
            None if accessor.count
                <= self.buffers.iter().map(|bytes| bytes.len()).fold(1 << 16, usize::max) =>
            {
                vec![[T::default(); N]; accessor.count]
            }
            None => return Err(error("has more elements than the file could use")),
        };
        if let Some(json::Sparse { count: count @ 1.., indices, values }) = &accessor.sparse {
            let count = *count.min(&accessor.count);
            let views = indices.buffer_view.zip(values.buffer_view);
            let (of_indices, of_values) =
                views.ok_or_else(|| error("is sparse, and has no views"))?;
            let indices =
                locate(of_indices, indices.byte_offset, count, (indices.component_type, 1))?;
            let values = locate(of_values, values.byte_offset, count, own)?.read(one);
            for ([index], value) in indices.read::<u32, 1>(0).into_iter().zip(values) {
                *elements
                    .get_mut(index as usize)
                    .ok_or_else(|| error("replaces an element that it lacks"))? = value;
            }
        }
        Ok(elements)
    }

    /// The elements at `picks`, or all. The accessor is read once, however many pick from it.
    pub(super) fn pick<T: Number, const N: usize>(
        &mut self,
        number: usize,
        picks: Option<&[u32]>,
        builder: &mut SceneBuilder,
    ) -> Result<Vec<[T; N]>> {
        let elements = match picks {
            None => self.read(number)?,
            Some(picks) => {
                let key = (number, TypeId::of::<[T; N]>());
                if !self.shared.contains_key(&key) {
                    let all = self.read::<T, N>(number)?;
                    builder.spend(all.len(), size_of::<[T; N]>())?;
                    self.shared.insert(key, Box::new(all));
                }
                let all: &Vec<[T; N]> = self.shared[&key].downcast_ref().expect("stored by type");
                let picked: Option<_> =
                    picks.iter().map(|&pick| all.get(pick as usize).copied()).collect();
                let cause = || {
                    format!("a mesh uses more than the {} elements of accessor {number}", all.len())
                };
                picked.ok_or_else(|| Error::invalid(cause()))?
            }
        };
        // Many morphs can name one accessor, and they are all read before their geometry counts.
        self.taken += size_of_val(&*elements) as u64;
        builder.pool.check(self.taken)?;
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
