//! Turns corners that have an index for each attribute into vertices that have one for all.

use std::hash::BuildHasher;

use hashbrown::HashTable;

/// The index of an attribute that a corner lacks.
pub(crate) const ABSENT: u32 = u32::MAX;

/// The distinct corners of a mesh.
pub(crate) struct Welded<'a> {
    corners: &'a [u32],
    stride: usize,
    /// Each vertex's first corner.
    firsts: Vec<u32>,
    /// Each corner's vertex.
    pub(crate) indices: Vec<u32>,
}

impl<'a> Welded<'a> {
    /// A corner is `stride` indices, of which the one at `position` is its position's.
    pub(crate) fn new(corners: &'a [u32], stride: usize, position: usize) -> Self {
        let corner = |number: u32| &corners[number as usize * stride..][..stride];
        let positions = || corners.chunks_exact(stride).map(|corner| corner[position]);
        let count = corners.len() / stride;
        // Most positions have one vertex, and a table by position finds it without hashing. A
        // small part of a large file may use positions from all over, so the table is bounded.
        let lowest = positions().min().unwrap_or(0);
        let span = positions().max().map_or(0, |highest| (highest - lowest) as usize);
        let mut by_position = vec![ABSENT; span.min(count * 2) + 1];
        let (mut others, hasher) = (HashTable::new(), foldhash::fast::RandomState::default());
        let mut firsts = Vec::new();
        let vertex_of = |number: u32| {
            let (own, fresh) = (corner(number), firsts.len() as u32);
            let of_vertex = |vertex: u32| corner(firsts[vertex as usize]);
            let is_own = |&vertex: &u32| of_vertex(vertex).iter().eq(own);
            let vertex = match by_position.get_mut((own[position] - lowest) as usize) {
                Some(vertex) if *vertex == ABSENT => {
                    *vertex = fresh;
                    fresh
                }
                Some(vertex) if is_own(vertex) => *vertex,
                _ => {
                    let entry = others.entry(hasher.hash_one(own), is_own, |&other| {
                        hasher.hash_one(of_vertex(other))
                    });
                    *entry.or_insert(fresh).get()
                }
            };
            if vertex == fresh {
                firsts.push(number);
            }
            vertex
        };
        let indices = (0..count as u32).map(vertex_of).collect();
        Self { corners, stride, firsts, indices }
    }

    /// Each vertex's index for one attribute.
    pub(crate) fn column(&self, slot: usize) -> impl ExactSizeIterator<Item = u32> + Clone {
        self.firsts.iter().map(move |&first| self.corners[first as usize * self.stride + slot])
    }

    /// Each vertex's value of one attribute, or nothing if no vertex has one.
    #[cfg(any(feature = "directx", feature = "obj"))]
    pub(crate) fn gather<T: Copy>(&self, slot: usize, values: &[T], absent: T) -> Vec<T> {
        if self.column(slot).all(|index| index as usize >= values.len()) {
            return Vec::new();
        }
        self.column(slot).map(|index| *values.get(index as usize).unwrap_or(&absent)).collect()
    }
}
