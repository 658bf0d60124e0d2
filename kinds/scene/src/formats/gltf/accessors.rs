//! Reads glTF's typed arrays. Each is checked against its buffer and the size limit before
//! anything is allocated.

use std::any::{Any, TypeId};
use std::cell::Cell;

use bytemuck::Pod;
use sutler_core::{Buffer, Error, Pool, Result};

use super::elements::{Component, Elements, Number, fits};
use super::json::Root;
use super::views::{Views, past_the_end};
use super::{item, json};
use crate::import::SceneBuilder;
use crate::scene::Values;

pub(super) struct Accessors<'a> {
    root: &'a Root,
    pub(super) views: Views<'a>,
    pool: Pool,
    /// Those that primitives take small parts of, by their index and the type that they were read as.
    shared: foldhash::HashMap<(usize, TypeId), Box<dyn Any>>,
    /// The bytes that all primitives have taken.
    taken: u64,
    /// The most elements that one with no view can have. Its zeros are only of use beside as many
    /// elements that the file does hold.
    max_zeros: usize,
    is_read: Vec<Cell<bool>>,
}

/// An accessor whose bytes have been found and checked.
struct Located<'a, T, const N: usize> {
    count: usize,
    /// With none, they are zeros.
    elements: Option<Elements<&'a [u8]>>,
    /// The elements that a sparse accessor replaces, each with its index.
    replaced: Vec<([u32; 1], [T; N])>,
}

impl<T: Number, const N: usize> Located<'_, T, N> {
    fn read_into(&self, out: &mut [[T; N]]) {
        match &self.elements {
            Some(elements) => elements.read_into(out),
            None => out.fill([T::default(); N]),
        }
        for &([index], value) in &self.replaced {
            out[index as usize] = value;
        }
    }
}

impl<'a> Accessors<'a> {
    pub(super) fn new(root: &'a Root, buffers: &'a [Buffer], pool: &Pool) -> Self {
        Self {
            root,
            views: Views::new(root, buffers),
            pool: pool.clone(),
            shared: Default::default(),
            taken: 0,
            max_zeros: 1 << 16,
            is_read: vec![Cell::new(false); root.accessors.len()],
        }
    }

    /// Whether every accessor and view has been read, and the buffers have only padding besides.
    pub(super) fn is_all_read(&self) -> bool {
        self.is_read.iter().all(Cell::get) && self.views.is_all_read()
    }

    pub(super) fn view(&self, number: usize) -> Result<&[u8]> {
        match self.views.read(number)? {
            (bytes, true) => Ok(bytes),
            _ => Err(past_the_end(number)),
        }
    }

    pub(super) fn get(&self, number: usize) -> Result<&'a json::Accessor> {
        item(&self.root.accessors, number, "accessor")
    }

    pub(super) fn has_integers(&self, number: usize) -> bool {
        self.get(number).is_ok_and(|accessor| accessor.component_type != 5126)
    }

    /// Counts an accessor and its fallback as read, as Draco has given its `count` elements.
    #[cfg(feature = "draco")]
    pub(super) fn pass_over(&mut self, number: usize, count: usize) -> Result<()> {
        if let Some(view) = self.get(number)?.buffer_view {
            _ = self.views.read(view);
        }
        self.is_read[number].set(true);
        self.max_zeros = self.max_zeros.max(count);
        Ok(())
    }

    /// An accessor's elements, which must have `N` components. Those of a colour can lack the last.
    pub(super) fn read<T: Number, const N: usize>(&self, number: usize) -> Result<Vec<[T; N]>> {
        let located = self.locate(number)?;
        let mut elements = vec![[T::default(); N]; located.count];
        located.read_into(&mut elements);
        Ok(elements)
    }

    /// The same in pooled memory, which a geometry can keep.
    pub(super) fn values<T: Number, const N: usize>(&self, number: usize) -> Result<Values<[T; N]>>
    where
        [T; N]: Pod,
    {
        let located = self.locate(number)?;
        Values::filled(located.count, &self.pool, |out| located.read_into(out))
    }

    fn locate<T: Number, const N: usize>(&self, number: usize) -> Result<Located<'_, T, N>> {
        let accessor = self.get(number)?;
        self.is_read[number].set(true);
        let mut located = Located { count: accessor.count, elements: None, replaced: Vec::new() };
        if accessor.count == 0 {
            return Ok(located);
        }
        let error = |cause: &str| Error::invalid(format!("accessor {number} {cause}"));
        let widths = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let width =
            widths.iter().find(|(name, _)| *name == accessor.shape).map_or(0, |(_, width)| *width);
        if !fits::<N>(width) {
            return Err(error(&format!(
                "is of type \"{}\", where {N} numbers are needed",
                accessor.shape
            )));
        }
        let find = |view: usize, offset: usize, count: usize, (code, width): (u32, usize)| {
            let component =
                Component::from_code(code).ok_or_else(|| error("has an unknown component type"))?;
            let (bytes, is_whole) = self.views.read(view)?;
            let size = component.size() * width;
            let stride = self.root.buffer_views[view].byte_stride.max(size);
            let len = (count - 1).saturating_mul(stride).saturating_add(size);
            let Some(bytes) = bytes.get(offset..).and_then(|bytes| bytes.get(..len)) else {
                let too_many = error("has more elements than its buffer view holds");
                return Err(if is_whole { too_many } else { past_the_end(view) });
            };
            Ok(Elements { bytes, stride, width, component, is_normalized: accessor.normalized })
        };
        let own = (accessor.component_type, width);
        located.elements = match accessor.buffer_view {
            Some(view) => Some(find(view, accessor.byte_offset, accessor.count, own)?),
            None if accessor.count <= self.max_zeros.max(self.views.max_len()) => None,
            None => return Err(error("has more elements than the file could use")),
        };
        let size = accessor.count as u64 * size_of::<[T; N]>() as u64;
        self.pool.check(size + self.views.decoded_len())?;
        if let Some(json::Sparse { count: count @ 1.., indices, values }) = &accessor.sparse {
            let count = *count.min(&accessor.count);
            let views = indices.buffer_view.zip(values.buffer_view);
            let (of_indices, of_values) =
                views.ok_or_else(|| error("is sparse, and has no views"))?;
            let index_type = (indices.component_type, 1);
            let indices = find(of_indices, indices.byte_offset, count, index_type)?.read();
            if indices.iter().any(|&[index]: &[u32; 1]| index as usize >= accessor.count) {
                return Err(error("replaces an element that it lacks"));
            }
            let values = find(of_values, values.byte_offset, count, own)?.read();
            located.replaced = indices.into_iter().zip(values).collect();
        }
        Ok(located)
    }

    /// Counts an array that a primitive takes against the size limit. Many morphs can name one
    /// accessor, and they are all read before their geometry counts.
    pub(super) fn take(&mut self, count: usize, size: usize) -> Result<()> {
        self.taken += count as u64 * size as u64;
        self.pool.check(self.taken + self.views.decoded_len()).map(drop)
    }

    /// The elements at `picks`. The accessor is read once, however many pick from it.
    pub(super) fn pick<T: Number, const N: usize>(
        &mut self,
        number: usize,
        picks: &[u32],
        builder: &mut SceneBuilder,
    ) -> Result<Values<[T; N]>>
    where
        [T; N]: Pod,
    {
        let key = (number, TypeId::of::<[T; N]>());
        if !self.shared.contains_key(&key) {
            let all = self.read::<T, N>(number)?;
            builder.spend(all.len(), size_of::<[T; N]>())?;
            self.shared.insert(key, Box::new(all));
        }
        let all: &Vec<[T; N]> = self.shared[&key].downcast_ref().expect("stored by type");
        if picks.iter().any(|&pick| pick as usize >= all.len()) {
            let len = all.len();
            let cause = format!("a mesh uses more than the {len} elements of accessor {number}");
            return Err(Error::invalid(cause));
        }
        Values::mapped(picks, |pick| all[pick as usize], &self.pool)
    }

    /// All the components of an accessor of any shape that an animation can have.
    pub(super) fn numbers(&self, number: usize) -> Result<Vec<f32>> {
        Ok(match &*self.get(number)?.shape {
            "VEC2" => self.read::<f32, 2>(number)?.into_flattened(),
            "VEC3" => self.read::<f32, 3>(number)?.into_flattened(),
            "VEC4" => self.read::<f32, 4>(number)?.into_flattened(),
            _ => self.read::<f32, 1>(number)?.into_flattened(),
        })
    }
}
