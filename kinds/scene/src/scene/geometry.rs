//! The [`Geometry`] kind. Every buffer in one has each vertex, every index is in range, and every
//! position is finite.

mod bounds;
mod buffers;
mod checks;
mod conversion;
mod load;
mod measures;
mod merge;
mod mikktspace;
mod normals;
mod pooled;
pub(crate) mod raw;
mod replacements;
mod tangents;

use std::sync::{Arc, OnceLock};

use sutler_core::{Pool, Result};

use super::{Matrix, Scaling, Values};
pub use buffers::{Attribute, Element, Indices, VertexBuffer};
pub use measures::GeometrySize;
pub(crate) use measures::Measures;
pub(crate) use pooled::PooledGeometry;
pub use raw::RawGeometry;
pub(crate) use raw::RawMorph;
pub(crate) use replacements::Replacements;
pub use sutler_core::Bounds;

/// An indexed mesh, ready to upload. A clone shares the memory.
///
/// | Descriptor | Geometry |
/// |---|---|
/// | `crate.obj` | All the triangles that the scene draws, where it draws them |
/// | `props.glb#Barrel`, `props.glb#mesh3` | One mesh, by its name, its node's name or its index |
/// | `props.glb#Barrel{Primitive=1}` | One primitive of that |
/// | `props.glb#Barrel{Lod=2}` | One [level of detail](super::Lod) of that |
/// | `props.glb#Barrel{Vertices=quantized}` | The same in another [layout](super::VertexLayout) |
///
/// Its [buffers](Self::vertex_buffers) are in the layout that was asked for. The methods that give
/// one array, such as [`positions`](Self::positions), cost nothing in the default layout. In any
/// other, the first call makes a copy that lasts as long as the geometry. An array that it lacks is
/// empty.
#[derive(Clone, Debug)]
pub struct Geometry(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    topology: Topology,
    bounds: Bounds,
    indices: Indices,
    buffers: Vec<VertexBuffer>,
    morphs: Vec<Morph>,
    /// A model can have thousands of small geometries, and this is most of the size of one.
    arrays: OnceLock<Box<Arrays>>,
}

/// What the methods that give one array have given.
#[derive(Debug, Default)]
struct Arrays {
    indices: OnceLock<Values<u32>>,
    positions: OnceLock<Values<[f32; 3]>>,
    normals: OnceLock<Values<[f32; 3]>>,
    tangents: OnceLock<Values<[f32; 4]>>,
    uvs: OnceLock<Vec<Values<[f32; 2]>>>,
    colors: OnceLock<Values<[f32; 4]>>,
    joints: OnceLock<Values<[u16; 4]>>,
    weights: OnceLock<Values<[f32; 4]>>,
}

/// What a geometry's indices make. Strips, fans and polygons are turned into these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topology {
    /// Three indices each.
    #[default]
    Triangles,
    /// Two indices each.
    Lines,
    /// One index each.
    Points,
}

/// A shape that a geometry can blend towards: what to add to each vertex, times a weight.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Morph {
    /// Its name, which can be empty.
    pub name: Arc<str>,
    /// Added to the positions, unless it is empty.
    pub positions: Values<[f32; 3]>,
    /// Added to the normals, unless it is empty.
    pub normals: Values<[f32; 3]>,
    /// Added to the tangents, unless it is empty.
    pub tangents: Values<[f32; 3]>,
}

impl Geometry {
    /// Checks a mesh, and generates the normals and tangents that its triangles lack.
    ///
    /// # Errors
    /// If an index is out of range, a position is not finite or the arrays differ in length.
    pub fn new(mut raw: RawGeometry, pool: &Pool) -> Result<Self> {
        Self::repair(&mut raw, pool)?;
        if raw.topology == Topology::Triangles && raw.tangents.is_empty() {
            mikktspace::generate(&mut raw, 0, pool)?;
        }
        Self::from_valid(raw, pool)
    }

    /// Checks a mesh and generates its normals, but no tangents. Returns a warning about anything
    /// that had to be repaired.
    pub(crate) fn repair(raw: &mut RawGeometry, pool: &Pool) -> Result<Option<&'static str>> {
        raw.check()?;
        let repair = raw.sanitize();
        if raw.topology == Topology::Triangles {
            normals::complete(raw, pool)?;
            if !checks::are_usable_tangents(&raw.tangents) {
                raw.tangents.clear();
            }
        }
        Ok(repair)
    }

    /// A mesh that needs no check or repair, in the default layout.
    pub(crate) fn from_valid(raw: RawGeometry, pool: &Pool) -> Result<Self> {
        Ok(PooledGeometry::new(raw, pool)?.into_geometry())
    }

    /// The caller has checked what the module promises.
    pub(crate) fn from_buffers(
        topology: Topology,
        bounds: Bounds,
        indices: Indices,
        buffers: Vec<VertexBuffer>,
        morphs: Vec<Morph>,
    ) -> Self {
        let arrays = OnceLock::new();
        Self(Arc::new(Inner { topology, bounds, indices, buffers, morphs, arrays }))
    }

    /// One with no vertices, in the place of one that is not loaded.
    pub(crate) fn stand_in(topology: Topology, bounds: Bounds) -> Self {
        Self::from_buffers(topology, bounds, Indices::U32(Values::empty()), Vec::new(), Vec::new())
    }

    /// A copy of its arrays, to change and make a [new](Self::new) geometry from.
    pub fn to_raw(&self) -> RawGeometry {
        let morph = |morph: &Morph| RawMorph {
            name: morph.name.clone(),
            positions: morph.positions.to_vec(),
            normals: morph.normals.to_vec(),
            tangents: morph.tangents.to_vec(),
        };
        RawGeometry {
            topology: self.topology(),
            indices: self.index_buffer().iter().collect(),
            positions: self.array(Attribute::Position).to_vec(),
            normals: self.array(Attribute::Normal).to_vec(),
            tangents: self.array(Attribute::Tangent).to_vec(),
            uvs: self.uv_sets().map(|set| self.array(set).to_vec()).collect(),
            colors: self.array(Attribute::Color).to_vec(),
            joints: self.array(Attribute::Joints).to_vec(),
            weights: self.array(Attribute::Weights).to_vec(),
            morphs: self.morphs().iter().map(morph).collect(),
            ..RawGeometry::default()
        }
    }

    /// What its indices make.
    pub fn topology(&self) -> Topology {
        self.0.topology
    }

    /// The box around its positions.
    pub fn bounds(&self) -> Bounds {
        self.0.bounds
    }

    /// How many vertices it has.
    pub fn vertex_count(&self) -> usize {
        self.0.buffers.first().map_or(0, |buffer| buffer.bytes.len() / buffer.stride)
    }

    /// Its vertices, in the layout that was asked for.
    pub fn vertex_buffers(&self) -> &[VertexBuffer] {
        &self.0.buffers
    }

    /// Its indices, in the size that was asked for.
    pub fn index_buffer(&self) -> &Indices {
        &self.0.indices
    }

    /// How an attribute is stored, if it is in one of the buffers.
    pub fn element(&self, attribute: Attribute) -> Option<&Element> {
        self.elements().find(|element| element.attribute == attribute)
    }

    /// What takes its positions, as a GPU reads them, to metres. It scales all axes alike, so it can
    /// be multiplied into a model's matrix. For floats it changes nothing.
    pub fn position_matrix(&self) -> Matrix {
        let scaling = self.element(Attribute::Position).map_or(Scaling::NONE, |own| own.scaling);
        let Scaling { scale: [x, y, z, _], bias: [a, b, c, _] } = scaling;
        [[x, 0.0, 0.0, 0.0], [0.0, y, 0.0, 0.0], [0.0, 0.0, z, 0.0], [a, b, c, 1.0]]
    }

    /// Its vertices, in the order to draw them.
    pub fn indices(&self) -> &Values<u32> {
        match &self.0.indices {
            Indices::U32(indices) => indices,
            short => self.arrays().indices.get_or_init(|| {
                Values::unpooled(short.len(), |own| {
                    for (own, index) in own.iter_mut().zip(short.iter()) {
                        *own = index;
                    }
                })
            }),
        }
    }

    /// In metres.
    pub fn positions(&self) -> &Values<[f32; 3]> {
        self.arrays().positions.get_or_init(|| self.array(Attribute::Position))
    }

    /// Unit vectors. Triangles always have them, unless the layout leaves them out.
    pub fn normals(&self) -> &Values<[f32; 3]> {
        self.arrays().normals.get_or_init(|| self.array(Attribute::Normal))
    }

    /// Unit vectors, each with the sign that makes normal × tangent point up the texture.
    /// Triangles always have them if they have texture coordinates.
    ///
    /// A scene's primitive whose material has no use for them gets them at the first call, which
    /// cannot split a vertex where the texture is mirrored. A [layout](super::VertexLayout) with
    /// `tangents` has them made exactly, while it loads.
    pub fn tangents(&self) -> &Values<[f32; 4]> {
        self.arrays().tangents.get_or_init(|| match self.can_gain_tangents() {
            true => self.unsplit_tangents(),
            false => self.array(Attribute::Tangent),
        })
    }

    /// Each set of texture coordinates, from the top left.
    pub fn uvs(&self) -> &[Values<[f32; 2]>] {
        self.arrays().uvs.get_or_init(|| self.uv_sets().map(|set| self.array(set)).collect())
    }

    /// RGBA.
    pub fn colors(&self) -> &Values<[f32; 4]> {
        self.arrays().colors.get_or_init(|| self.array(Attribute::Color))
    }

    /// The indices in a [skin](super::Skin) of the four joints that move each vertex most.
    pub fn joints(&self) -> &Values<[u16; 4]> {
        self.arrays().joints.get_or_init(|| self.array(Attribute::Joints))
    }

    /// How much each of those joints counts. They sum to 1.
    pub fn weights(&self) -> &Values<[f32; 4]> {
        self.arrays().weights.get_or_init(|| self.array(Attribute::Weights))
    }

    /// The shapes that it can blend towards. They are floats in every layout.
    pub fn morphs(&self) -> &[Morph] {
        &self.0.morphs
    }

    fn arrays(&self) -> &Arrays {
        self.0.arrays.get_or_init(Box::default)
    }

    pub(crate) fn elements(&self) -> impl Iterator<Item = &Element> {
        self.0.buffers.iter().flat_map(|buffer| &*buffer.elements)
    }

    /// Each set of texture coordinates up to the last that it has.
    pub(crate) fn uv_sets(&self) -> impl ExactSizeIterator<Item = Attribute> + use<> {
        let end = |element: &Element| match element.attribute {
            Attribute::Uv(set) => set + 1,
            _ => 0,
        };
        (0..self.elements().map(end).max().unwrap_or(0)).map(Attribute::Uv)
    }

    /// How many triangles it draws, which is none if it is lines or points.
    pub fn triangle_count(&self) -> usize {
        if self.0.topology == Topology::Triangles { self.0.indices.len() / 3 } else { 0 }
    }

    /// The positions of each triangle's corners.
    #[cfg(any(feature = "cook", feature = "import", feature = "model-xml"))]
    pub(crate) fn triangle_corners(&self) -> impl Iterator<Item = [[f32; 3]; 3]> {
        let positions = &**self.positions();
        self.triangles().iter().map(|triangle| triangle.map(|vertex| positions[vertex as usize]))
    }

    #[cfg(any(feature = "cook", feature = "inspect", feature = "import", feature = "model-xml"))]
    pub(crate) fn triangles(&self) -> &[[u32; 3]] {
        if self.0.topology == Topology::Triangles { self.indices().as_chunks().0 } else { &[] }
    }

    /// An identity that its clones share, for as long as one of them lasts.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    fn size(&self) -> usize {
        let morphs = self.morphs().iter().flat_map(Morph::arrays);
        let buffers = self.0.buffers.iter().map(|buffer| &buffer.bytes);
        let all = buffers.chain(morphs.map(Values::bytes)).chain([self.0.indices.bytes()]);
        size_of::<Inner>() + all.map(|bytes| bytes.len()).sum::<usize>()
    }
}

impl Morph {
    pub(crate) fn arrays(&self) -> [&Values<[f32; 3]>; 3] {
        [&self.positions, &self.normals, &self.tangents]
    }

    /// The same with other [arrays](Self::arrays), each made from its index and itself.
    #[cfg(feature = "cook")]
    pub(crate) fn try_map(
        &self,
        map: impl Fn(usize, &Values<[f32; 3]>) -> Result<Values<[f32; 3]>>,
    ) -> Result<Self> {
        Ok(Self {
            name: self.name.clone(),
            positions: map(0, &self.positions)?,
            normals: map(1, &self.normals)?,
            tangents: map(2, &self.tangents)?,
        })
    }
}

impl Topology {
    pub(crate) fn corners(self) -> usize {
        match self {
            Self::Triangles => 3,
            Self::Lines => 2,
            Self::Points => 1,
        }
    }
}
