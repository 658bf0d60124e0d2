//! Reads the arrays of one of glTF's primitives, from its accessors or its Draco data.

use std::sync::Arc;

use sutler_core::{Error, Result};

use super::accessors::Accessors;
use super::compression::{self, DracoMesh};
use super::elements::{Number, fits};
use super::{Reader, json};
use crate::import::corners::Welded;
use crate::import::influences::Influences;
use crate::import::{SceneBuilder, primitives};
use crate::scene::geometry::RawMorph;
use crate::scene::{RawGeometry, Topology};

const TRIANGLES: u32 = 4;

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
) -> Result<RawGeometry> {
    let mut draco = compression::decode_primitive(reader, primitive)?;
    let Reader { accessors, builder, .. } = reader;
    let (mut mode, mut picks) = (primitive.mode.unwrap_or(TRIANGLES), None);
    let mut count = accessors.get(primitive.attributes["POSITION"])?.count;
    let mut corners = None;
    if let Some(draco) = &mut draco {
        count = draco.vertex_count;
        // Draco has no strips or fans, and gives their triangles as a list.
        if (TRIANGLES..=6).contains(&mode) {
            (mode, corners) = (TRIANGLES, Some(std::mem::take(&mut draco.triangles)));
        }
    } else if let Some(indices) = primitive.indices {
        let corners = corners.insert(accessors.read::<u32, 1>(indices)?.into_flattened());
        // Some exporters give all primitives one array of vertices, and each takes only its own.
        if corners.len() < count {
            let welded = Welded::new(corners, 1, 0);
            picks = Some(welded.column(0).collect());
            *corners = welded.indices;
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
    let mut raw = vertices.read(&primitive.targets, morph_names)?;
    let corners = corners.unwrap_or_else(|| (0..raw.positions.len() as u32).collect());
    (raw.topology, raw.indices) = list(mode, corners)?;
    Ok(raw)
}

/// Turns strips, loops and fans into lists.
fn list(mode: u32, corners: Vec<u32>) -> Result<(Topology, Vec<u32>)> {
    Ok(match mode {
        0 => (Topology::Points, corners),
        1 => (Topology::Lines, corners),
        2 => {
            let back = corners.last().into_iter().chain(corners.first()).copied();
            (Topology::Lines, primitives::line_strip(&corners).chain(back).collect())
        }
        3 => (Topology::Lines, primitives::line_strip(&corners).collect()),
        TRIANGLES => (Topology::Triangles, corners),
        5 => (Topology::Triangles, primitives::strip(&corners).collect()),
        6 => (Topology::Triangles, primitives::fan(&corners).collect()),
        mode => return Err(Error::invalid(format!("a primitive has the unknown mode {mode}"))),
    })
}

impl Vertices<'_, '_> {
    fn read(mut self, targets: &[json::Attributes], names: &[Arc<str>]) -> Result<RawGeometry> {
        let mut raw = RawGeometry {
            positions: self.attribute("POSITION")?,
            normals: self.attribute("NORMAL")?,
            tangents: self.attribute("TANGENT")?,
            colors: self.attribute("COLOR_0")?,
            smoothing_groups: Some(Vec::new()),
            ..RawGeometry::default()
        };
        while let Some(uvs) = self.set("TEXCOORD_", raw.uvs.len())? {
            raw.uvs.push(uvs);
        }
        while raw.uvs.pop_if(|uvs| uvs.is_empty()).is_some() {}
        Influences::store(self.influences()?.into_iter(), &mut raw);
        for (number, target) in targets.iter().enumerate() {
            raw.morphs.push(RawMorph {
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
            || (raw.normals.is_empty() && !raw.tangents.is_empty())
        {
            report.keep_source();
        }
        Ok(raw)
    }

    fn influences(&mut self) -> Result<Vec<Influences>> {
        let mut influences = Vec::new();
        for set in 0.. {
            let joints: Vec<[u32; 4]> = self.set("JOINTS_", set)?.unwrap_or_default();
            let weights: Vec<[f32; 4]> = self.set("WEIGHTS_", set)?.unwrap_or_default();
            if joints.is_empty() || weights.is_empty() {
                break;
            }
            influences.resize(joints.len().min(weights.len()), Influences::default());
            for ((vertex, joints), weights) in influences.iter_mut().zip(joints).zip(weights) {
                for (joint, weight) in joints.into_iter().zip(weights) {
                    vertex.add(Influences::joint(joint as usize)?, weight);
                }
            }
        }
        Ok(influences)
    }

    /// The attribute whose name is a prefix and a number, if there is one.
    fn set<T: Number, const N: usize>(
        &mut self,
        prefix: &str,
        number: usize,
    ) -> Result<Option<Vec<[T; N]>>> {
        if self.found == self.attributes.len() {
            return Ok(None);
        }
        let name = format!("{prefix}{number}");
        self.attributes.contains_key(&name).then(|| self.attribute(&name)).transpose()
    }

    /// It is empty if the primitive lacks it.
    fn attribute<T: Number, const N: usize>(&mut self, name: &str) -> Result<Vec<[T; N]>> {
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
        Ok(elements.read())
    }

    /// It is empty if there is none, or it has too few elements.
    fn accessor<T: Number, const N: usize>(&mut self, of: Option<&usize>) -> Result<Vec<[T; N]>> {
        let Some(&number) = of else { return Ok(Vec::new()) };
        let count = self.accessors.get(number)?.count;
        if count < self.count {
            self.counts_differ = true;
            return Ok(Vec::new());
        }
        let mut elements = match &self.picks {
            Some(picks) => self.accessors.pick(number, picks, self.builder)?,
            None => self.accessors.read(number)?,
        };
        self.counts_differ |= elements.len() > self.count;
        self.accessors.take(elements.len(), size_of::<[T; N]>())?;
        elements.truncate(self.count);
        Ok(elements)
    }
}
