//! Indices as *steps*, each of which names one vertex and has one byte of code.
//!
//! The code's high four bits choose a recent edge, with which the vertex makes a triangle, or
//! [`NO_EDGE`]. A triangle that shares no recent edge is two steps with none, and a third that takes
//! the edge between those. Each index of a line or a point is a step with no edge.
//!
//! A step from edge `a b` to vertex `x` leaves two edges: `x b`, which is then number 0, and `a x`.
//! With no edge, `a` and `b` are the last step's vertex. Before a mesh's first step, all are vertex 0.
//!
//! | The low four bits | The vertex |
//! |---|---|
//! | 0 | The lowest that no such step has named, so this is short for vertices in order of first use |
//! | 1 to 8 | That of so many steps ago |
//! | 9 to 15 | The last that was named in this way, plus one of the [`JUMPS`] |

use std::ops::Range;

use super::values::Neighbours;
use crate::bits::BitReader;
#[cfg(feature = "encode")]
use crate::bits::BitWriter;
#[cfg(feature = "encode")]
use crate::bits::ones;

const NO_EDGE: u8 = 15;
const NEW: u8 = 0;
const FIRST_JUMP: u8 = 9;

/// The width of each jump's field, and what is added to that. The sum wraps at 32 bits.
const JUMPS: [(u32, i32); 7] =
    [(0, 1), (0, -1), (3, -4), (6, -32), (10, -512), (16, -32_768), (32, 0)];

/// How many steps a code can look back.
const DEPTH: usize = 8;
/// Where the step that is being taken starts in a [`History`]'s window.
const CURRENT: usize = DEPTH * 3;
/// The window is this long so that any byte is an index in it.
const WINDOW: usize = 256;

/// Where a code finds things in a [`History`]'s window.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Places {
    /// The ends of its edge as its triangle has them, and the corner that is across from that edge.
    edge: [u8; 3],
    vertex: u8,
    is_new: bool,
    is_jump: bool,
    has_edge: bool,
}

static PLACES: [Places; 256] = {
    const fn places(code: u8) -> Places {
        let (edge, source) = (code >> 4, code & 15);
        let (last, step) = (CURRENT as u8 - 1, CURRENT as u8 - 3 * (edge / 2 + 1));
        let (a, b, vertex) = (step, step + 1, step + 2);
        let age = if source < FIRST_JUMP { source } else { 0 };
        Places {
            edge: match edge {
                NO_EDGE => [last; 3],
                _ if edge % 2 == 0 => [vertex, b, a],
                _ => [a, vertex, b],
            },
            vertex: CURRENT as u8 + 2 - 3 * age,
            is_new: source == NEW,
            is_jump: source >= FIRST_JUMP,
            has_edge: edge != NO_EDGE,
        }
    }
    let (mut all, mut code) = ([places(0); 256], 0);
    while code < all.len() {
        all[code] = places(code as u8);
        code += 1;
    }
    all
};

/// The recent steps, each as the ends of its edge and its vertex. A window slides over them, so that
/// a step of some age is always at the same place in it.
struct History<'a> {
    steps: &'a mut [u32; 2 * WINDOW],
    start: u8,
}

impl<'a> History<'a> {
    /// Steps that have nothing but `vertex`.
    fn new(steps: &'a mut [u32; 2 * WINDOW], vertex: u32) -> Self {
        steps[..CURRENT].fill(vertex);
        Self { steps, start: 0 }
    }

    #[inline(always)]
    fn get(&self, place: u8) -> u32 {
        self.steps[self.start.into()..][usize::from(place)]
    }

    /// Takes a step. `named` is its vertex unless that is a recent one. Returns its edge, the corner
    /// across from that, and its vertex.
    #[inline(always)]
    fn step(&mut self, places: &Places, named: u32) -> [u32; 4] {
        let current = usize::from(self.start) + CURRENT;
        self.steps[current + 2] = named;
        let ([a, b, across], vertex) =
            (places.edge.map(|at| self.get(at)), self.get(places.vertex));
        self.steps[current..][..3].copy_from_slice(&[a, b, vertex]);
        self.start += 3;
        if self.start == u8::MAX {
            std::hint::cold_path();
            self.steps.copy_within(self.start.into()..current + 3, 0);
            self.start = 0;
        }
        [a, b, across, vertex]
    }
}

/// A size of index.
pub trait Index: Copy {
    /// The low bits of a vertex's number.
    fn truncate(vertex: u32) -> Self;
}

impl Index for u16 {
    #[inline(always)]
    fn truncate(vertex: u32) -> Self {
        vertex as u16
    }
}

impl Index for u32 {
    #[inline(always)]
    fn truncate(vertex: u32) -> Self {
        vertex
    }
}

/// Fills one mesh's `indices`, and the neighbours of its `vertices`, which are among a chunk's. It
/// gives none if the codes run out, or an index is not that of a vertex.
pub(super) fn decode<T: Index>(
    (codes, fields): (&mut &[u8], &mut BitReader<'_>),
    are_triangles: bool,
    indices: &mut [T],
    vertices: Range<usize>,
    neighbours: &mut [Neighbours],
) -> Option<()> {
    if vertices.is_empty() {
        return indices.is_empty().then_some(());
    }
    let first = u32::try_from(vertices.start).ok()?;
    let neighbours = &mut neighbours[..vertices.end];
    let named = if are_triangles {
        let (triangles, []) = indices.as_chunks_mut() else { return None };
        decode_steps::<T, 3>(codes, fields, triangles, first, neighbours)?
    } else {
        decode_steps::<T, 1>(codes, fields, indices.as_chunks_mut().0, first, neighbours)?
    };
    for vertex in (named..vertices.end).chain([vertices.start]) {
        neighbours[vertex] = [(vertex as u32).wrapping_sub(1); 4];
    }
    (named <= vertices.end).then_some(())
}

/// Returns the lowest vertex that no step has named as new. Only a jump takes a branch of its own, as
/// a processor cannot predict the codes.
fn decode_steps<T: Index, const N: usize>(
    codes: &mut &[u8],
    fields: &mut BitReader<'_>,
    indices: &mut [[T; N]],
    first: u32,
    neighbours: &mut [Neighbours],
) -> Option<usize> {
    let mut steps = [0; _];
    let (mut history, mut rest) = (History::new(&mut steps, first), codes.iter());
    let (mut filled, mut new, mut jumped) = (0, first as usize, first);
    while let Some(slot) = indices.get_mut(filled) {
        let code = *rest.next()?;
        let (places, mut named) = (&PLACES[usize::from(code)], new as u32);
        if places.is_jump {
            let (width, least) = JUMPS[usize::from(code % 16 - FIRST_JUMP)];
            jumped = jumped.wrapping_add(fields.take(width) as u32).wrapping_add_signed(least);
            named =
                Some(jumped).filter(|&own| own >= first && (own as usize) < neighbours.len())?;
        }
        let [a, b, across, vertex] = history.step(places, named);
        // Each step writes this again, until one names that vertex.
        if let Some(own) = neighbours.get_mut(new) {
            *own = [a, b, across, (new as u32).wrapping_sub(1)];
        }
        new += usize::from(places.is_new);
        let corner = |index: usize| [a, b, vertex][index + 3 - N].wrapping_sub(first);
        *slot = std::array::from_fn(|index| T::truncate(corner(index)));
        filled += usize::from(N == 1 || places.has_edge);
    }
    *codes = rest.as_slice();
    Some(new)
}

#[cfg(feature = "encode")]
impl History<'_> {
    /// The most recent edge that any of these is, with its place among them.
    fn find(&self, edges: &[[u32; 2]]) -> Option<(u8, usize)> {
        (0..NO_EDGE).find_map(|edge| {
            let [a, b, _] = PLACES[usize::from(edge << 4)].edge.map(|at| self.get(at));
            Some((edge, edges.iter().position(|&own| own == [a, b])?))
        })
    }

    fn push(&mut self, edge: u8, vertex: u32) {
        self.step(&PLACES[usize::from(edge << 4)], vertex);
    }
}

/// The edges and vertices of a triangle's steps, given the recent edge that it starts with.
#[cfg(feature = "encode")]
fn steps_of([a, b, c]: [u32; 3], edge: Option<u8>) -> impl Iterator<Item = (u8, u32)> {
    let steps = [(NO_EDGE, a), (NO_EDGE, b), (edge.unwrap_or(1), c)];
    steps.into_iter().skip(if edge.is_some() { 2 } else { 0 })
}

/// Starts each triangle at the corner that packs smallest. Their order and their winding stay.
#[cfg(feature = "encode")]
pub fn rotate_triangles(triangles: &mut [[u32; 3]]) {
    let mut steps = [0; _];
    let mut history = History::new(&mut steps, 0);
    for triangle in triangles {
        let [a, b, c] = *triangle;
        let (edge, corner) = history.find(&[[a, b], [b, c], [c, a]]).unzip();
        triangle.rotate_left(corner.unwrap_or(0));
        for (edge, vertex) in steps_of(*triangle, edge) {
            history.push(edge, vertex);
        }
    }
}

#[cfg(feature = "encode")]
pub(super) fn encode(indices: &[u32], are_triangles: bool, fields: &mut BitWriter) -> Vec<u8> {
    let mut steps = [0; _];
    let (mut history, mut codes) = (History::new(&mut steps, 0), Vec::new());
    let (mut new, mut jumped) = (0, 0_u32);
    let mut step = |history: &mut History<'_>, edge: u8, vertex: u32| {
        let source = if vertex == new {
            new += 1;
            NEW
        } else if let Some(age) =
            (1..FIRST_JUMP).find(|&age| history.get(PLACES[usize::from(age)].vertex) == vertex)
        {
            age
        } else {
            put_jump(vertex.wrapping_sub(std::mem::replace(&mut jumped, vertex)), fields)
        };
        codes.push(edge << 4 | source);
        history.push(edge, vertex);
    };
    if are_triangles {
        for &[a, b, c] in indices.as_chunks().0 {
            let edge = history.find(&[[a, b]]).map(|(edge, _)| edge);
            for (edge, vertex) in steps_of([a, b, c], edge) {
                step(&mut history, edge, vertex);
            }
        }
    } else {
        for &vertex in indices {
            step(&mut history, NO_EDGE, vertex);
        }
    }
    codes
}

/// Writes its field, and returns its code's low bits.
#[cfg(feature = "encode")]
fn put_jump(jump: u32, fields: &mut BitWriter) -> u8 {
    let field = |least: i32| u64::from(jump.wrapping_sub(least as u32));
    let fits = |&(width, least): &(u32, i32)| field(least) <= ones(width);
    let index = JUMPS.iter().position(fits).expect("the last holds any jump");
    fields.put(field(JUMPS[index].1), JUMPS[index].0);
    FIRST_JUMP + index as u8
}
