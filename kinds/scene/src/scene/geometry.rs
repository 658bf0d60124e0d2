//! The [`Geometry`] kind. Every array in one has an element for each vertex or none, every index
//! is in range, and every position is finite.

mod cooked;
mod merge;
mod normals;
mod raw;
mod tangents;
mod vertex_cache;

use std::sync::Arc;

use glam::{Mat4, Vec3};
pub(super) use normals::Smoothing;
pub use raw::RawGeometry;
pub(super) use raw::RawMorph;

use super::parts::Parts;
use super::{Document, Matrix, Scene, Values, model};
use sutler_core::{Context, Key, Kind, LoadResult, Pool, Result};

/// An indexed mesh, ready to upload. An array that it lacks is empty. A clone shares the memory.
///
/// | Descriptor | Geometry |
/// |---|---|
/// | `crate.obj` | All the triangles that the scene draws, where it draws them |
/// | `props.glb#Barrel`, `props.glb#mesh3` | One mesh, by its name, its node's name or its place |
/// | `props.glb#Barrel{Primitive=1}` | One primitive of that |
#[derive(Clone, Debug)]
pub struct Geometry(Arc<Arrays>);

#[derive(Clone, Debug)]
struct Arrays {
    topology: Topology,
    bounds: Bounds,
    indices: Values<u32>,
    positions: Values<[f32; 3]>,
    normals: Values<[f32; 3]>,
    tangents: Values<[f32; 4]>,
    uvs: Vec<Values<[f32; 2]>>,
    colors: Values<[f32; 4]>,
    joints: Values<[u16; 4]>,
    weights: Values<[f32; 4]>,
    morphs: Vec<Morph>,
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
        Ok(Self::with_fault(raw, pool)?.0)
    }

    /// The same, with what was wrong with the mesh and has been made up for.
    pub(super) fn with_fault(
        mut raw: RawGeometry,
        pool: &Pool,
    ) -> Result<(Self, Option<&'static str>)> {
        raw.check()?;
        let fault = raw.tidy();
        if raw.topology == Topology::Triangles {
            normals::complete(&mut raw, pool)?;
            tangents::complete(&mut raw, pool)?;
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
        // Each array is let go as soon as it is copied, which halves the peak.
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
        Ok((Self(Arc::new(arrays)), fault))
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
    /// Triangles with texture coordinates always have them.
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

    /// The places in a [skin](super::Skin) of the four joints that move each vertex most.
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

    pub(super) fn triangles(&self) -> &[[u32; 3]] {
        if self.0.topology == Topology::Triangles { self.0.indices.as_chunks().0 } else { &[] }
    }

    /// What clones have in common.
    pub(super) fn address(&self) -> usize {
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
        let geometry = if model::is_model(&path) {
            let scene = context.consume(Key::<Scene>::from(key.as_str()))?;
            match part {
                Some(part) => merge::part(&scene, &Parts::new(&scene), part, pool),
                None => merge::whole(&scene, pool),
            }
        } else {
            let document = context.consume(key)?;
            let picked = match part {
                Some(part) => merge::part(&document.scene, document.parts(), part, pool),
                None => merge::whole(&document.stage(None)?, pool),
            };
            let is_small_part = |picked: &Self| picked.memory_size() < document.buffer_size / 2;
            picked.and_then(
                |picked| if is_small_part(&picked) { picked.alone(pool) } else { Ok(picked) },
            )
        };
        Ok(geometry.map_err(|error| error.in_file(path))?)
    }

    fn memory_size(&self) -> usize {
        let own = &*self.0;
        let morphs =
            own.morphs.iter().flat_map(|morph| [&morph.positions, &morph.normals, &morph.tangents]);
        let vectors = morphs.chain([&own.positions, &own.normals]).map(Values::bytes);
        let fours = [&own.tangents, &own.colors, &own.weights].map(Values::bytes);
        let rest =
            own.uvs.iter().map(Values::bytes).chain([own.indices.bytes(), own.joints.bytes()]);
        size_of::<Arrays>()
            + vectors.chain(fours).chain(rest).map(|bytes| bytes.len()).sum::<usize>()
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        super::inspection::describe_geometry(self, facts);
    }

    #[cfg(feature = "inspect")]
    fn preview(&self) -> Option<sutler_core::Picture> {
        super::render::geometry(self)
    }
}

impl Topology {
    pub(super) fn corners(self) -> usize {
        match self {
            Self::Triangles => 3,
            Self::Lines => 2,
            Self::Points => 1,
        }
    }
}

impl Bounds {
    pub(super) fn around(points: impl Iterator<Item = Vec3>) -> Option<Self> {
        let corners = points.map(|point| (point, point));
        let (min, max) = corners.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        Some(Self { min: min.into(), max: max.into() })
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self {
            min: Vec3::from(self.min).min(other.min.into()).into(),
            max: Vec3::from(self.max).max(other.max.into()).into(),
        }
    }

    pub(super) fn moved(self, matrix: &Matrix) -> Self {
        let matrix = Mat4::from_cols_array_2d(matrix);
        let corner =
            |bits: usize| [0, 1, 2].map(|axis| [self.min, self.max][bits >> axis & 1][axis]);
        Self::around((0..8).map(|bits| matrix.transform_point3(corner(bits).into())))
            .unwrap_or(self)
    }
}
