//! A `Mesh`, with the objects in it.

use std::collections::BTreeMap;

use sutler_core::Result;

use super::tokens::{Child, Tokens};
use super::{AXES, Reader};
use crate::import::corners::{ABSENT, Welded};
use crate::import::influences::Influences;
use crate::import::report::Report;
use crate::import::triangulation::Triangulator;
use crate::scene::{Geometry, Matrix, RawGeometry, Transform};

/// As many as Direct3D has.
const MAX_UV_SETS: usize = 8;

pub(super) struct Shape {
    pub(super) name: String,
    pub(super) parts: Vec<(Geometry, Option<MaterialRef>)>,
    pub(super) bones: Vec<Bone>,
}

/// A frame and its offset matrix. One with no frame takes the vertices that have no bone.
type Bone = (Option<String>, Matrix);

#[derive(Clone)]
pub(super) enum MaterialRef {
    Index(usize),
    Name(String),
}

/// A mesh as the file has it. All but the normals go by position.
#[derive(Default)]
struct Lists {
    positions: Vec<[f32; 3]>,
    sizes: Vec<u32>,
    /// Each corner's position and normal.
    corners: Vec<[u32; 2]>,
    normals: Vec<[f32; 3]>,
    uvs: Vec<Vec<[f32; 2]>>,
    colors: Vec<[f32; 4]>,
    influences: Vec<Influences>,
    face_materials: Vec<u32>,
}

pub(super) fn read(reader: &mut Reader<'_, impl Tokens>, name: String) -> Result<Shape> {
    let mut lists = Lists { positions: reader.tokens.list(Tokens::reals)?, ..Lists::default() };
    for _ in 0..reader.tokens.count()? {
        let size = reader.tokens.count()?;
        lists.sizes.push(size as u32);
        for _ in 0..size {
            lists.corners.push([reader.tokens.vertex(lists.positions.len())?, ABSENT]);
        }
    }
    let (mut materials, mut bones) = (Vec::new(), Vec::new());
    while let Some(kind) = reader.tokens.inner_object()? {
        let (tokens, report) = (&mut reader.tokens, &mut reader.builder.report);
        match &*kind {
            "meshnormals" => lists.read_normals(tokens, report)?,
            "meshtexturecoords" => lists.uvs.push(tokens.list(Tokens::reals)?),
            "meshvertexcolors" => lists.read_colors(tokens, report)?,
            "decldata" => lists.read_declared(tokens)?,
            // These can be worked out from the rest.
            "xskinmeshheader" | "vertexduplicationindices" => {
                tokens.pass()?;
                continue;
            }
            "skinweights" => bones.push(lists.read_bone(tokens, Influences::joint(bones.len())?)?),
            "meshmateriallist" => {
                let stated = tokens.integer()? as usize;
                lists.face_materials = tokens.list(Tokens::integer)?;
                materials = material_list(reader)?;
                let count = stated.max(materials.len()).max(1);
                if lists.face_materials.contains(&ABSENT) {
                    reader.builder.report.repair("has faces whose material is -1, which get none");
                }
                let mut used = lists.face_materials.iter().filter(|&&index| index != ABSENT);
                if let Some(index) = used.find(|&&index| index as usize >= count) {
                    return Err(reader.tokens.error(&format!(
                        "it uses material {index}, and the mesh has only {count}"
                    )));
                }
                continue;
            }
            _ => tokens.keep_source(),
        }
        reader.tokens.close()?;
    }
    if lists.uvs.len() > MAX_UV_SETS {
        reader.tokens.keep_source();
    }
    let vertices = lists.positions.len();
    if let Some(uvs) = lists.uvs.iter().find(|uvs| ![0, vertices].contains(&uvs.len())) {
        reader.builder.report.repair(format!(
            "has {} texture coordinates for the {vertices} vertices of mesh \"{name}\"",
            uvs.len()
        ));
    }
    if Influences::fill_gaps(&mut lists.influences, Influences::joint(bones.len())?) {
        bones.push((None, Transform::IDENTITY.matrix()));
    }
    let mut parts = Vec::new();
    for (material, (corners, sizes)) in lists.by_material() {
        let raw = lists.raw(corners.as_flattened(), &sizes, &mut reader.builder.triangulator)?;
        let geometry = reader.builder.geometry(raw)?;
        parts.push((geometry, materials.get(material as usize).cloned()));
    }
    Ok(Shape { name, parts, bones })
}

fn material_list(reader: &mut Reader<'_, impl Tokens>) -> Result<Vec<MaterialRef>> {
    let mut materials = Vec::new();
    while let Some(child) = reader.tokens.inner()? {
        match child {
            Child::Object(kind, name) if kind == "material" => {
                materials.push(MaterialRef::Index(reader.material(name)?))
            }
            Child::Reference(name) => materials.push(MaterialRef::Name(name)),
            _ => reader.tokens.skip()?,
        }
    }
    Ok(materials)
}

impl Lists {
    fn read_normals(&mut self, tokens: &mut impl Tokens, report: &mut Report) -> Result<()> {
        self.normals = tokens.list(Tokens::reals)?;
        let (mut sizes, mut indices) = (Vec::new(), Vec::with_capacity(self.corners.len()));
        for _ in 0..tokens.count()? {
            let size = tokens.count()?;
            sizes.push(size as u32);
            for _ in 0..size {
                indices.push(tokens.integer()?);
            }
        }
        if sizes != self.sizes {
            report.repair("has normals whose faces are not their mesh's");
            // With one for each vertex, they can only be meant in that order.
            indices.clear();
            if self.normals.len() == self.positions.len() {
                indices.extend(self.corners.iter().map(|corner| corner[0]));
            }
        } else if indices.iter().any(|&index| index as usize >= self.normals.len()) {
            report.repair("uses normals that it lacks, which are made anew");
        }
        for (corner, index) in self.corners.iter_mut().zip(indices) {
            corner[1] = index;
        }
        Ok(())
    }

    fn read_colors(&mut self, tokens: &mut impl Tokens, report: &mut Report) -> Result<()> {
        self.colors.resize(self.positions.len(), [1.0; 4]);
        for _ in 0..tokens.count()? {
            let (vertex, color) = (tokens.integer()?, tokens.reals()?);
            match self.colors.get_mut(vertex as usize) {
                Some(own) => *own = color,
                None => report.repair("has colours for vertices that it lacks"),
            }
        }
        Ok(())
    }

    fn read_bone(&mut self, tokens: &mut impl Tokens, joint: u16) -> Result<Bone> {
        let frame = tokens.string()?;
        let vertices = tokens.list(|tokens| tokens.vertex(self.positions.len()))?;
        self.influences.resize(self.positions.len(), Influences::default());
        for vertex in vertices {
            self.influences[vertex as usize].add(joint, tokens.real()?);
        }
        Ok((Some(frame), AXES.convert(tokens.matrix()?).to_cols_array_2d()))
    }

    /// `DeclData`: Direct3D's vertex declaration, and then the vertices as words.
    fn read_declared(&mut self, tokens: &mut impl Tokens) -> Result<()> {
        /// By `D3DDECLTYPE`, whose first four are one to four floats.
        const WORDS: [usize; 17] = [1, 2, 3, 4, 1, 1, 1, 2, 1, 1, 2, 1, 2, 1, 1, 1, 2];
        fn floats<const N: usize>(words: &[u32]) -> [f32; N] {
            std::array::from_fn(|index| f32::from_bits(words[index]))
        }
        let (mut elements, mut stride) = (Vec::new(), 0);
        for _ in 0..tokens.count()? {
            let [shape, _method, usage, _set] =
                [tokens.integer()?, tokens.integer()?, tokens.integer()?, tokens.integer()?];
            elements.push((shape, usage, stride));
            stride += WORDS.get(shape as usize).unwrap_or(&0);
        }
        let words = tokens.list(Tokens::integer)?;
        if stride == 0 || words.len() / stride < self.positions.len() {
            tokens.keep_source();
            return Ok(());
        }
        for (shape, usage, offset) in elements {
            let vertices = words.chunks_exact(stride).map(|vertex| &vertex[offset..]);
            match (shape, usage) {
                (2, 3) if self.normals.is_empty() => {
                    self.normals = vertices.map(floats).collect();
                    for corner in &mut self.corners {
                        corner[1] = corner[0];
                    }
                }
                (1, 5) => self.uvs.push(vertices.map(floats).collect()),
                (4, 10) if self.colors.is_empty() => {
                    let color = |argb: u32| {
                        argb.rotate_left(8).to_be_bytes().map(|byte| f32::from(byte) / 255.0)
                    };
                    self.colors = vertices.map(|words| color(words[0])).collect();
                }
                _ => tokens.keep_source(),
            }
        }
        Ok(())
    }

    /// The corners and sizes of each material's faces. The last face's material goes on for any more.
    fn by_material(&mut self) -> BTreeMap<u32, (Vec<[u32; 2]>, Vec<u32>)> {
        let last = self.face_materials.last().copied().unwrap_or(0);
        if self.face_materials.iter().all(|&material| material == last) {
            return [(last, (std::mem::take(&mut self.corners), std::mem::take(&mut self.sizes)))]
                .into();
        }
        let (mut faces, mut corners) =
            (BTreeMap::<_, (Vec<_>, Vec<_>)>::new(), self.corners.iter());
        for (face, &size) in self.sizes.iter().enumerate() {
            let own = faces.entry(*self.face_materials.get(face).unwrap_or(&last)).or_default();
            own.0.extend(corners.by_ref().take(size as usize));
            own.1.push(size);
        }
        faces
    }

    fn raw(
        &self,
        corners: &[u32],
        sizes: &[u32],
        triangulator: &mut Triangulator,
    ) -> Result<RawGeometry> {
        let welded = Welded::new(corners, 2, 0);
        let uvs = self.uvs.iter().take(MAX_UV_SETS).map(|uvs| welded.gather(0, uvs, [0.0; 2]));
        let mut raw = RawGeometry {
            positions: welded.gather(0, &self.positions, [0.0; 3]),
            normals: welded.gather(1, &self.normals, [0.0; 3]),
            uvs: uvs.filter(|uvs| !uvs.is_empty()).collect(),
            colors: welded.gather(0, &self.colors, [1.0; 4]),
            ..RawGeometry::default()
        };
        let influences = welded.gather(0, &self.influences, Influences::default());
        Influences::store(influences.into_iter(), &mut raw);
        raw.indices = triangulator.triangulate(&raw.positions, welded.indices, sizes)?;
        raw.transform(AXES.matrix());
        Ok(raw)
    }
}
