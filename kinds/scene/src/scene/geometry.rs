//! The [`Geometry`] kind. Every array in one has an element for each vertex or none, every index
//! is in range, and every position is finite.

mod merge;
mod mikktspace;
mod normals;
mod raw;

use std::sync::Arc;

use glam::{Mat4, Vec3};
use sutler_core::{Context, Key, Kind, LoadResult, Pool, Result, wire};

use super::document::Document;
use super::parts::Parts;
use super::{Matrix, Scene, Values};
pub use raw::RawGeometry;
pub(crate) use raw::RawMorph;

/// The lengths and element sizes of the vertex arrays of a [`RawGeometry`] or of [`Arrays`].
macro_rules! attribute_sizes {
    ($own:expr) => {{
        let morphs =
            $own.morphs.iter().flat_map(|own| [&own.positions, &own.normals, &own.tangents]);
        (morphs.chain([&$own.positions, &$own.normals]).map(|array| (array.len(), 12)))
            .chain([&$own.tangents, &$own.colors, &$own.weights].map(|array| (array.len(), 16)))
            .chain($own.uvs.iter().map(|array| (array.len(), 8)))
            .chain([($own.joints.len(), 8)])
    }};
}
use attribute_sizes;

/// An indexed mesh, ready to upload. An array that it lacks is empty. A clone shares the memory.
///
/// | Descriptor | Geometry |
/// |---|---|
/// | `crate.obj` | All the triangles that the scene draws, where it draws them |
/// | `props.glb#Barrel`, `props.glb#mesh3` | One mesh, by its name, its node's name or its index |
/// | `props.glb#Barrel{Primitive=1}` | One primitive of that |
#[derive(Clone, Debug)]
pub struct Geometry(pub(crate) Arc<Arrays>);

#[derive(Clone, Debug)]
pub(crate) struct Arrays {
    pub(crate) topology: Topology,
    pub(crate) bounds: Bounds,
    pub(crate) indices: Values<u32>,
    pub(crate) positions: Values<[f32; 3]>,
    pub(crate) normals: Values<[f32; 3]>,
    pub(crate) tangents: Values<[f32; 4]>,
    pub(crate) uvs: Vec<Values<[f32; 2]>>,
    pub(crate) colors: Values<[f32; 4]>,
    pub(crate) joints: Values<[u16; 4]>,
    pub(crate) weights: Values<[f32; 4]>,
    pub(crate) morphs: Vec<Morph>,
}

impl Arrays {
    /// The length and the element size of each array that has an element for each vertex, or none.
    pub(crate) fn attributes(&self) -> impl Iterator<Item = (usize, usize)> {
        attribute_sizes!(self)
    }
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

/// A box along the axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    /// Its lowest corner.
    pub min: [f32; 3],
    /// Its highest corner.
    pub max: [f32; 3],
}

impl Geometry {
    /// Checks a mesh, and generates the normals and tangents that its triangles lack.
    ///
    /// # Errors
    /// If an index is out of range, a position is not finite or the arrays differ in length.
    pub fn new(raw: RawGeometry, pool: &Pool) -> Result<Self> {
        Ok(Self::repaired(raw, pool)?.0)
    }

    /// The same, with a warning about anything that had to be repaired.
    pub(crate) fn repaired(
        mut raw: RawGeometry,
        pool: &Pool,
    ) -> Result<(Self, Option<&'static str>)> {
        raw.check()?;
        let repair = raw.sanitize();
        if raw.topology == Topology::Triangles {
            normals::complete(&mut raw, pool)?;
            if !raw.tangents.iter().all(raw::is_usable_tangent) {
                raw.tangents.clear();
            }
            if raw.tangents.is_empty() {
                mikktspace::generate(&mut raw, pool)?;
            }
        }
        let morph = |morph: &RawMorph| {
            Ok(Morph {
                name: morph.name.clone(),
                positions: Values::new(&morph.positions, pool)?,
                normals: Values::new(&morph.normals, pool)?,
                tangents: Values::new(&morph.tangents, pool)?,
            })
        };
        let bounds = Bounds::around(raw.positions.iter().map(|&position| position.into()));
        // Each array is freed as soon as it is copied, which halves the peak.
        let arrays = Arrays {
            topology: raw.topology,
            bounds: bounds.unwrap_or_default(),
            indices: pooled(raw.indices, pool)?,
            positions: pooled(raw.positions, pool)?,
            normals: pooled(raw.normals, pool)?,
            tangents: pooled(raw.tangents, pool)?,
            uvs: raw.uvs.into_iter().map(|uvs| pooled(uvs, pool)).collect::<Result<_>>()?,
            colors: pooled(raw.colors, pool)?,
            joints: pooled(raw.joints, pool)?,
            weights: pooled(raw.weights, pool)?,
            morphs: raw.morphs.iter().map(morph).collect::<Result<_>>()?,
        };
        Ok((Self(Arc::new(arrays)), repair))
    }

    /// What its indices make.
    pub fn topology(&self) -> Topology {
        self.0.topology
    }

    /// The box around its positions.
    pub fn bounds(&self) -> Bounds {
        self.0.bounds
    }

    /// Its vertices, in the order to draw them.
    pub fn indices(&self) -> &Values<u32> {
        &self.0.indices
    }

    /// In metres.
    pub fn positions(&self) -> &Values<[f32; 3]> {
        &self.0.positions
    }

    /// Unit vectors. Triangles always have them.
    pub fn normals(&self) -> &Values<[f32; 3]> {
        &self.0.normals
    }

    /// Unit vectors, each with the sign that makes normal × tangent point up the texture.
    /// Triangles from a file always have them if they have texture coordinates.
    pub fn tangents(&self) -> &Values<[f32; 4]> {
        &self.0.tangents
    }

    /// Each set of texture coordinates, from the top left.
    pub fn uvs(&self) -> &[Values<[f32; 2]>] {
        &self.0.uvs
    }

    /// RGBA.
    pub fn colors(&self) -> &Values<[f32; 4]> {
        &self.0.colors
    }

    /// The indices in a [skin](super::Skin) of the four joints that move each vertex most.
    pub fn joints(&self) -> &Values<[u16; 4]> {
        &self.0.joints
    }

    /// How much each of those joints counts. They sum to 1.
    pub fn weights(&self) -> &Values<[f32; 4]> {
        &self.0.weights
    }

    /// The shapes that it can blend towards.
    pub fn morphs(&self) -> &[Morph] {
        &self.0.morphs
    }

    #[cfg(any(feature = "cook", feature = "inspect"))]
    pub(crate) fn triangles(&self) -> &[[u32; 3]] {
        if self.0.topology == Topology::Triangles { self.0.indices.as_chunks().0 } else { &[] }
    }

    /// The same vertices with other triangles.
    #[cfg(feature = "cook")]
    pub(crate) fn with_triangles(&self, triangles: &[[u32; 3]]) -> Result<Self> {
        let indices = Values::new(triangles.as_flattened(), &Pool::new())?;
        Ok(Self(Arc::new(Arrays { indices, ..Arrays::clone(&self.0) })))
    }

    /// A copy that does not keep the rest of a cooked scene in memory.
    fn detached(&self, pool: &Pool) -> Result<Self> {
        wire::decode(Values::new(&wire::encode(self), pool)?.bytes(), pool)
    }

    /// An identity that its clones share.
    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

fn pooled<T: bytemuck::Pod>(values: Vec<T>, pool: &Pool) -> Result<Values<T>> {
    Values::new(&values, pool)
}

impl Kind for Geometry {
    const NAME: &'static str = "geometry";
    const EXTENSIONS: &'static [&'static str] = Scene::EXTENSIONS;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let (file, part) = context.split('#');
        let path = context.locate(file)?;
        let (key, primitive) =
            (Document::key(&path, context.flag("Path")), context.flag("Primitive"));
        let pool = context.pool();
        let part = part.or(primitive.map(|_| "mesh0")).map(|part| (part, primitive));
        let geometry = if crate::formats::feature_of(&path) == Some("model-xml") {
            let scene = context.consume(Key::<Scene>::from(key.as_str()))?;
            match part {
                Some(part) => merge::part(&scene, &Parts::new(&scene), part, pool),
                None => merge::whole(&scene, pool),
            }
        } else {
            let document = context.consume(key)?;
            let picked = match part {
                Some(part) => merge::part(&document.scene, document.parts(), part, pool),
                None => merge::whole(&document.subscene(None)?, pool),
            };
            let is_small_part = |picked: &Self| picked.memory_size() < document.buffer_size / 2;
            match picked {
                Ok(picked) if is_small_part(&picked) => picked.detached(pool),
                picked => picked,
            }
        };
        Ok(geometry.map_err(|error| error.in_file(path))?)
    }

    fn memory_size(&self) -> usize {
        size_of::<Arrays>()
            + self.0.indices.bytes().len()
            + self.0.attributes().map(|(len, size)| len * size).sum::<usize>()
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        crate::preview::describe_geometry(self, facts);
    }

    #[cfg(feature = "inspect")]
    fn preview(&self) -> Option<sutler_core::Picture> {
        crate::preview::render::geometry(self)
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

impl Bounds {
    pub(crate) fn around(points: impl Iterator<Item = Vec3>) -> Option<Self> {
        let corners = points.map(|point| (point, point));
        let (min, max) = corners.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        Some(Self { min: min.into(), max: max.into() })
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            min: Vec3::from(self.min).min(other.min.into()).into(),
            max: Vec3::from(self.max).max(other.max.into()).into(),
        }
    }

    pub(crate) fn moved(self, matrix: &Matrix) -> Self {
        let matrix = Mat4::from_cols_array_2d(matrix);
        let corner =
            |bits: usize| [0, 1, 2].map(|axis| [self.min, self.max][bits >> axis & 1][axis]);
        Self::around((0..8).map(|bits| matrix.transform_point3(corner(bits).into())))
            .unwrap_or(self)
    }
}
