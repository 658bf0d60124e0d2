//! Welds vertices, and puts triangles and vertices in the order that a GPU draws fastest. No
//! attribute and no triangle changes.

use optimesh::indexanalyzer::analyze_vertex_cache;
use optimesh::overdrawoptimizer::optimize_overdraw;
use optimesh::vcacheoptimizer::{optimize_vertex_cache, optimize_vertex_cache_strip};
use sutler_core::{Buffer, CookContext, CookStep, LoadResult, Pool, Result};
use sutler_meshes::packed::rotate_triangles;

use crate::scene::{
    Alpha, Bounds, Geometry, Indices, Mesh, Morph, Scene, Topology, Values, VertexBuffer,
};
use crate::settings::MeshOrderSettings;

/// The vertices that any GPU's cache holds.
const CACHE_SIZE: u32 = 16;
/// An order as strips may shade this many times the vertices that the best does.
const STRIP_LOSS: f32 = 1.25;
/// The same for ordering by overdraw. It still sorts the patches that share no cached vertex.
const OVERDRAW_LOSS: f32 = 1.0;

/// Joins equal vertices, so that levels of detail see which triangles are neighbours.
pub(super) struct Weld;

impl CookStep for Weld {
    type Asset = Geometry;
    type Settings = MeshOrderSettings;

    const NAME: &'static str = "mesh_weld";
    const VERSION: u32 = 1;
    const ORDER: i32 = 100;

    fn applies(&self, settings: &MeshOrderSettings) -> bool {
        settings.reorder_meshes
    }

    fn run(
        &self,
        geometry: Geometry,
        _: &MeshOrderSettings,
        context: &mut CookContext<'_>,
    ) -> LoadResult<Geometry> {
        Ok(in_order_of_use(&geometry, welded_indices(&geometry), context.pool())?)
    }
}

/// Orders every level for the cache of shaded vertices, for overdraw and for fetching. It welds
/// again first, as quantizing makes more vertices equal.
pub(super) struct Order;

impl CookStep for Order {
    type Asset = Scene;
    type Settings = MeshOrderSettings;

    const NAME: &'static str = "mesh_order";
    const VERSION: u32 = 2;
    const ORDER: i32 = 140;

    fn applies(&self, settings: &MeshOrderSettings) -> bool {
        settings.reorder_meshes
    }

    fn run(
        &self,
        mut scene: Scene,
        _: &MeshOrderSettings,
        context: &mut CookContext<'_>,
    ) -> LoadResult<Scene> {
        let Scene { meshes, materials, .. } = &mut scene;
        // Primitives that share a geometry go on sharing it.
        let mut users = foldhash::HashMap::<_, Vec<_>>::default();
        for primitive in meshes.iter_mut().flat_map(Mesh::all_primitives_mut) {
            users.entry(primitive.geometry.address()).or_default().push(primitive);
        }
        for primitives in users.into_values() {
            let is_blended = (primitives.iter().flat_map(|primitive| primitive.materials()))
                .any(|material| materials[material].alpha == Alpha::Blend);
            let geometry = &primitives[0].geometry;
            let mut indices = welded_indices(geometry);
            if geometry.topology() == Topology::Triangles {
                // The order of blended triangles shows.
                if !is_blended {
                    order_triangles(&mut indices, geometry.positions());
                }
                rotate_triangles(indices.as_chunks_mut().0);
            }
            let ordered = in_order_of_use(geometry, indices, context.pool())?;
            for primitive in primitives {
                primitive.geometry = ordered.clone();
            }
        }
        Ok(scene)
    }
}

/// Each buffer that has something of every vertex, with its stride.
fn buffers(geometry: &Geometry) -> impl Iterator<Item = (&Buffer, usize)> {
    let morphs = geometry.morphs().iter().flat_map(Morph::arrays).filter(|own| !own.is_empty());
    let attributes = geometry.vertex_buffers().iter().map(|own| (&own.bytes, own.stride));
    attributes.chain(morphs.map(|own| (own.bytes(), size_of::<[f32; 3]>())))
}

/// Its indices, with each vertex replaced by the first that has all the same bits.
fn welded_indices(geometry: &Geometry) -> Vec<u32> {
    // Each buffer in turn splits the classes of vertices that are equal so far.
    let mut firsts = vec![0; geometry.vertex_count()];
    for (bytes, stride) in buffers(geometry) {
        let mut classes = foldhash::HashMap::default();
        for ((first, own), vertex) in firsts.iter_mut().zip(bytes.chunks_exact(stride)).zip(0..) {
            *first = *classes.entry((*first, own)).or_insert(vertex);
        }
        if classes.len() == firsts.len() {
            break;
        }
    }
    geometry.index_buffer().iter().map(|index| firsts[index as usize]).collect()
}

fn order_triangles(indices: &mut [u32], positions: &[[f32; 3]]) {
    // The optimiser takes time by the square of each vertex's triangles, so a huge fan stays as it is.
    let mut valences = vec![0_u64; positions.len()];
    for &index in &*indices {
        valences[index as usize] += 1;
    }
    let work: u64 = valences.iter().map(|valence| valence * valence).sum();
    if indices.is_empty() || work > (1 << 24) + 256 * indices.len() as u64 {
        return;
    }
    let count = positions.len();
    let [for_cache, as_strips] =
        [optimize_vertex_cache, optimize_vertex_cache_strip].map(|order| {
            let mut ordered = vec![0; indices.len()];
            order(&mut ordered, indices, count);
            ordered
        });
    // Strips pack smaller. On most models they shade 8% more vertices, and on a grid 60% more.
    let shaded = |own: &[u32]| analyze_vertex_cache(own, count, CACHE_SIZE, 0, 0).acmr;
    let are_strips_near = shaded(&as_strips) <= STRIP_LOSS * shaded(&for_cache);
    let ordered = if are_strips_near { as_strips } else { for_cache };
    let stride = size_of::<[f32; 3]>();
    optimize_overdraw(indices, &ordered, positions.as_flattened(), count, stride, OVERDRAW_LOSS);
}

/// The geometry with these indices, and with only the vertices that they use, in order of first use.
fn in_order_of_use(geometry: &Geometry, mut indices: Vec<u32>, pool: &Pool) -> Result<Geometry> {
    if indices.is_empty() {
        return Ok(geometry.clone());
    }
    let (mut numbers, mut origins) = (vec![None; geometry.vertex_count()], Vec::new());
    for index in &mut indices {
        *index = *numbers[*index as usize].get_or_insert_with(|| {
            origins.push(*index as usize);
            origins.len() as u32 - 1
        });
    }
    let buffer = |own: &VertexBuffer| {
        let mut bytes = pool.allocate((origins.len() * own.stride) as u64)?;
        for (vertex, origin) in bytes.chunks_exact_mut(own.stride).zip(&origins) {
            vertex.copy_from_slice(&own.bytes[origin * own.stride..][..own.stride]);
        }
        Ok(VertexBuffer { bytes: bytes.freeze(), ..own.clone() })
    };
    let pick = |array: &Values<[f32; 3]>| match array.is_empty() {
        true => Ok(Values::empty()),
        false => Values::mapped(&origins, |origin| array[origin], pool),
    };
    let positions = geometry.positions();
    let bounds = Bounds::around(origins.iter().map(|&origin| positions[origin]));
    Ok(Geometry::from_buffers(
        geometry.topology(),
        bounds.unwrap_or_default(),
        Indices::U32(Values::new(&indices, pool)?),
        geometry.vertex_buffers().iter().map(buffer).collect::<Result<_>>()?,
        geometry
            .morphs()
            .iter()
            .map(|own| own.try_map(|_, array| pick(array)))
            .collect::<Result<_>>()?,
    ))
}
