//! Reads the arrays of one of glTF's primitives, from its accessors or its Draco data.

use std::sync::Arc;

use bytemuck::Pod;
use sutler_core::{Error, Kind, Pool, Result};

use super::accessors::Accessors;
use super::compression::{self, DracoMesh};
use super::elements::{Number, fits};
use super::{Reader, json};
use crate::import::corners::Welded;
use crate::import::influences::Influences;
use crate::import::{SceneBuilder, primitives};
use crate::scene::geometry::PooledGeometry;
use crate::scene::{Geometry, Morph, RawGeometry, Topology, Values};

const TRIANGLES: u32 = 4;
const STRIP: u32 = 5;
const FAN: u32 = 6;

/// Where a primitive's vertices come from.
struct Vertices<'r, 'a> {
    accessors: &'r mut Accessors<'a>,
    builder: &'r mut SceneBuilder,
    attributes: &'r json::Attributes,
    draco: Option<DracoMesh>,
    /// How many elements each array should have.
    count: usize,
    /// The elements that it takes, unless it takes all.
    picks: Option<Vec<u32>>,
    /// How many of its attributes have been read.
    found: usize,
    counts_differ: bool,
}

/// The primitive must have positions.
pub(super) fn read(
    reader: &mut Reader<'_>,
    primitive: &json::Primitive,
    morph_names: &[Arc<str>],
) -> Result<Geometry> {
    let mut draco = compression::decode_primitive(reader, primitive)?;
    let Reader { accessors, builder, .. } = reader;
    let (mut mode, pool) = (primitive.mode.unwrap_or(TRIANGLES), &builder.pool);
    let mut count = accessors.get(primitive.attributes["POSITION"])?.count;
    let (mut corners, mut picks) = (None, None);
    if let Some(draco) = &mut draco {
        count = draco.vertex_count;
        // Draco has no strips or fans, and gives their triangles as a list.
        if (TRIANGLES..=FAN).contains(&mode) {
            let triangles = std::mem::take(&mut draco.triangles);
            (mode, corners) = (TRIANGLES, Some(Values::new(&triangles, pool)?));
        }
    } else if let Some(indices) = primitive.indices {
        let indices = accessors.values::<u32, 1>(indices)?;
        let corners =
            corners.insert(Values::sharing(indices.bytes()).unwrap_or_else(Values::empty));
        // Some exporters give all primitives one array of vertices, and each takes only its own.
        if corners.len() < count {
            let welded = Welded::new(corners, 1, 0);
            picks = Some(welded.column(0).collect());
            *corners = Values::new(&welded.indices, pool)?;
        }
    }
    let attributes = &primitive.attributes;
    let vertices = Vertices {
        accessors,
        builder,
        attributes,
        draco,
        count,
        picks,
        found: 0,
        counts_differ: false,
    };
    let mut arrays = vertices.read(&primitive.targets, morph_names)?;
    let corners = match corners {
        Some(corners) => corners,
        None => pooled(0..arrays.positions.len() as u32, &builder.pool)?,
    };
    (arrays.topology, arrays.indices) = list(mode, corners, &builder.pool)?;
    if arrays.is_sound() {
        let geometry = arrays.into_geometry();
        builder.spend(geometry.memory_size(), 1)?;
        return Ok(geometry);
    }
    // With no smoothing groups, generated normals are flat, as the specification says.
    let raw = arrays.into_geometry().to_raw();
    builder.geometry(RawGeometry { smoothing_groups: Some(Vec::new()), ..raw })
}

fn pooled(indices: impl Iterator<Item = u32>, pool: &Pool) -> Result<Values<u32>> {
    Values::new(&indices.collect::<Vec<_>>(), pool)
}

/// Turns strips, loops and fans into lists.
fn list(mode: u32, corners: Values<u32>, pool: &Pool) -> Result<(Topology, Values<u32>)> {
    if mode > TRIANGLES {
        pool.check(corners.bytes().len() as u64 * 3)?;
    }
    Ok(match mode {
        0 => (Topology::Points, corners),
        1 => (Topology::Lines, corners),
        2 => {
            let back = corners.last().into_iter().chain(corners.first()).copied();
            (Topology::Lines, pooled(primitives::line_strip(&corners).chain(back), pool)?)
        }
        3 => (Topology::Lines, pooled(primitives::line_strip(&corners), pool)?),
        TRIANGLES => (Topology::Triangles, corners),
        STRIP => (Topology::Triangles, pooled(primitives::strip(&corners), pool)?),
        FAN => (Topology::Triangles, pooled(primitives::fan(&corners), pool)?),
        mode => return Err(Error::invalid(format!("a primitive has the unknown mode {mode}"))),
    })
}

impl Vertices<'_, '_> {
    /// All but the indices.
    fn read(mut self, targets: &[json::Attributes], names: &[Arc<str>]) -> Result<PooledGeometry> {
        let mut arrays = PooledGeometry {
            topology: Topology::Points,
            indices: Values::empty(),
            positions: self.attribute("POSITION")?,
            normals: self.attribute("NORMAL")?,
            tangents: self.attribute("TANGENT")?,
            uvs: Vec::new(),
            colors: self.attribute("COLOR_0")?,
            joints: Values::empty(),
            weights: Values::empty(),
            morphs: Vec::new(),
        };
        while let Some(uvs) = self.set("TEXCOORD_", arrays.uvs.len())? {
            arrays.uvs.push(uvs);
        }
        self.read_skin(&mut arrays)?;
        for (number, target) in targets.iter().enumerate() {
            arrays.morphs.push(Morph {
                name: names.get(number).cloned().unwrap_or_default(),
                positions: self.accessor(target.get("POSITION"))?,
                normals: self.accessor(target.get("NORMAL"))?,
                tangents: self.accessor(target.get("TANGENT"))?,
            });
        }
        let report = &mut self.builder.report;
        if self.counts_differ {
            report.repair(
                "has a mesh whose attributes differ in count; those with too few are left out",
            );
        }
        let mut morphed = targets.iter().flat_map(|target| target.keys());
        if self.found < self.attributes.len()
            || morphed.any(|name| !["POSITION", "NORMAL", "TANGENT"].contains(&name.as_str()))
            || (arrays.normals.is_empty() && !arrays.tangents.is_empty())
        {
            report.keep_source();
        }
        Ok(arrays)
    }

    fn read_skin(&mut self, arrays: &mut PooledGeometry) -> Result<()> {
        let mut influences = Vec::new();
        for set in 0.. {
            let joints: Values<[u32; 4]> = self.set("JOINTS_", set)?.unwrap_or_default();
            let weights: Values<[f32; 4]> = self.set("WEIGHTS_", set)?.unwrap_or_default();
            if joints.is_empty() || weights.is_empty() {
                break;
            }
            influences.resize(joints.len().min(weights.len()), Influences::default());
            for ((vertex, joints), weights) in influences.iter_mut().zip(&*joints).zip(&*weights) {
                for (&joint, &weight) in joints.iter().zip(weights) {
                    vertex.add(Influences::joint(joint as usize)?, weight);
                }
            }
        }
        let mut skin = RawGeometry::default();
        Influences::store(influences.into_iter(), &mut skin);
        if skin.has_more_joints {
            self.builder.report.keep_source();
        }
        skin.normalize_weights();
        arrays.joints = Values::new(&skin.joints, &self.builder.pool)?;
        arrays.weights = Values::new(&skin.weights, &self.builder.pool)?;
        Ok(())
    }

    /// The attribute whose name is a prefix and a number, if there is one.
    fn set<T: Number, const N: usize>(
        &mut self,
        prefix: &str,
        number: usize,
    ) -> Result<Option<Values<[T; N]>>>
    where
        [T; N]: Pod,
    {
        if self.found == self.attributes.len() {
            return Ok(None);
        }
        let name = format!("{prefix}{number}");
        self.attributes.contains_key(&name).then(|| self.attribute(&name)).transpose()
    }

    /// It is empty if the primitive lacks it.
    fn attribute<T: Number, const N: usize>(&mut self, name: &str) -> Result<Values<[T; N]>>
    where
        [T; N]: Pod,
    {
        let accessor = self.attributes.get(name);
        self.found += usize::from(accessor.is_some());
        let Some(elements) = self.draco.as_mut().and_then(|draco| draco.attributes.remove(name))
        else {
            return self.accessor(accessor);
        };
        if !fits::<N>(elements.width) {
            let width = elements.width;
            let cause = format!("Draco gives {width} numbers for {name}, where {N} are needed");
            return Err(Error::invalid(cause));
        }
        self.accessors.take(self.count, size_of::<[T; N]>())?;
        Values::filled(self.count, &self.builder.pool, |out| elements.read_into(out))
    }

    /// It is empty if there is none, or it has too few elements.
    fn accessor<T: Number, const N: usize>(&mut self, of: Option<&usize>) -> Result<Values<[T; N]>>
    where
        [T; N]: Pod,
    {
        let Some(&number) = of else { return Ok(Values::empty()) };
        let count = self.accessors.get(number)?.count;
        if count < self.count {
            self.counts_differ = true;
            return Ok(Values::empty());
        }
        if let Some(picks) = &self.picks {
            self.accessors.take(picks.len(), size_of::<[T; N]>())?;
            return self.accessors.pick(number, picks, self.builder);
        }
        let elements = self.accessors.values(number)?;
        self.accessors.take(count, size_of::<[T; N]>())?;
        if count == self.count {
            return Ok(elements);
        }
        self.counts_differ = true;
        Values::new(&elements[..self.count], &self.builder.pool)
    }
}
