//! DirectX `.x`: text, binary, and either compressed. The standard templates are known by name,
//! and others are passed over, which counts as leaving something out.

mod animation;
mod binary;
mod mesh;
mod mszip;
mod text;
mod tokens;

use glam::{Mat3, Vec3};
use sutler_core::{Context, Error, Result};

use crate::import::SceneBuilder;
use crate::import::axes::Axes;
use crate::scene::document::MapSource;
use crate::scene::{Material, Mesh, Node, Primitive, Role, Sampling, Skin, Transform};
use mesh::{MaterialRef, Shape};
use tokens::{Child, Tokens};

/// Direct3D is left-handed.
const AXES: Axes = Axes { basis: Mat3::from_cols(Vec3::X, Vec3::Y, Vec3::NEG_Z), metres: 1.0 };
const HEADER_LEN: usize = 16;

pub(super) fn read(context: &mut Context<'_>, builder: &mut SceneBuilder) -> Result<()> {
    let file = context.read()?;
    let header = file.get(..HEADER_LEN).filter(|header| header.starts_with(b"xof "));
    let (format, is_wide) =
        header.map_or((&b"txt "[..], false), |header| (&header[8..12], &header[12..] == b"0064"));
    let body = match format {
        b"tzip" | b"bzip" => mszip::inflate(&file[HEADER_LEN..], &builder.pool)?,
        b"bin " => file.slice(HEADER_LEN..),
        _ => file.clone(),
    };
    if matches!(format, b"bin " | b"bzip") {
        return Reader::new(binary::Binary::new(&body, is_wide), builder).read();
    }
    let text = crate::import::text::decode(&body, context.body(), &mut builder.report)?;
    let start = if format == b"tzip" { 0 } else { text_start(&text)? };
    Reader::new(text::Text::new(&text.as_bytes()[start..]), builder).read()
}

/// Where the header of a text file ends, however it is spaced.
fn text_start(text: &str) -> Result<usize> {
    let line = text.trim_ascii_start();
    let header: String = line.chars().take(2 * HEADER_LEN).collect::<String>().to_ascii_lowercase();
    if !header.starts_with("xof") {
        return Err(Error::invalid("it does not start with \"xof\", so it is not a DirectX file"));
    }
    let end = header.find("txt").and_then(|at| Some(at + header[at..].find("00")? + 4));
    let end = end.filter(|&end| end <= line.len());
    let end = end.ok_or_else(|| Error::unsupported("its header names no known encoding"))?;
    Ok(text.len() - line.len() + end)
}

struct Reader<'a, T> {
    tokens: T,
    builder: &'a mut SceneBuilder,
    /// Things can be named before they are defined, so names are looked up at the end.
    frames: foldhash::HashMap<String, usize>,
    materials: foldhash::HashMap<String, usize>,
    /// Each with the frame that it is in.
    shapes: Vec<(Shape, Option<usize>)>,
    /// The names that frames refer to.
    references: Vec<(String, usize)>,
    sets: Vec<animation::Set>,
    ticks_per_second: Option<u32>,
}

impl<'a, T: Tokens> Reader<'a, T> {
    fn new(tokens: T, builder: &'a mut SceneBuilder) -> Self {
        let (frames, materials, shapes, references, sets, ticks_per_second) = Default::default();
        Self { tokens, builder, frames, materials, shapes, references, sets, ticks_per_second }
    }

    fn read(mut self) -> Result<()> {
        let mut open_frames = Vec::new();
        loop {
            let frame = open_frames.last().copied();
            match self.tokens.child()? {
                Child::Object(kind, name) if kind == "frame" => {
                    let node =
                        self.builder.add_node(Node::new(&name, Transform::IDENTITY), frame)?;
                    self.frames.entry(name).or_insert(node);
                    open_frames.push(node);
                }
                Child::Object(kind, name) => self.object(&kind, name, frame)?,
                Child::Reference(name) => match frame {
                    Some(frame) => self.references.push((name, frame)),
                    None => self.tokens.keep_source(),
                },
                Child::Close => _ = open_frames.pop(),
                Child::End if frame.is_none() => break,
                Child::End => return Err(self.tokens.truncated()),
            }
        }
        self.add_meshes()?;
        for set in std::mem::take(&mut self.sets) {
            let clip = set.into_clip(self.ticks_per_second, &self.frames, self.builder)?;
            self.builder.document.scene.clips.push(clip);
        }
        if *self.tokens.has_unread() {
            self.builder.report.keep_source();
        }
        Ok(())
    }

    fn object(&mut self, kind: &str, name: String, frame: Option<usize>) -> Result<()> {
        match (kind, frame) {
            ("frametransformmatrix", Some(frame)) => {
                let placed = Node::at("", AXES.convert(self.tokens.matrix()?));
                let node = &mut self.builder.document.scene.nodes[frame];
                (node.matrix, node.transform) = (placed.matrix, placed.transform);
            }
            ("mesh", _) => {
                let shape = mesh::read(self, name)?;
                self.shapes.push((shape, frame));
                return Ok(());
            }
            ("material", _) => return self.material(name).map(drop),
            ("animationset", _) => {
                let set = animation::Set::read(&mut self.tokens, name, self.ticks_per_second)?;
                self.sets.push(set);
                return Ok(());
            }
            // Direct3D Retained Mode had animations outside any set.
            ("animation", _) => {
                return animation::Set::read_loose(&mut self.tokens, &mut self.sets);
            }
            ("animtickspersecond", _) => self.ticks_per_second = Some(self.tokens.integer()?),
            // These say how the file is laid out.
            ("template" | "header", _) => return self.tokens.pass().map(drop),
            _ => return self.tokens.skip(),
        }
        self.tokens.close()
    }

    fn material(&mut self, name: String) -> Result<usize> {
        let [red, green, blue, opacity, shininess] = self.tokens.reals()?;
        let mut material = Material {
            color: [red, green, blue, 1.0],
            specular: Some(self.tokens.reals()?),
            emissive: self.tokens.reals()?,
            ..Material::named(&name)
        };
        material.set_opacity(opacity);
        material.set_shininess(shininess);
        let index = self.builder.add_material(material);
        self.materials.entry(name).or_insert(index);
        while let Some(kind) = self.tokens.inner_object()? {
            let role = match &*kind {
                "texturefilename" => Role::Color,
                "normalmapfilename" => Role::Normal,
                _ => {
                    self.tokens.skip()?;
                    continue;
                }
            };
            let file = self.tokens.string()?.replace("\\\\", "\\");
            if !file.trim().is_empty() {
                let image = self.builder.image_file(&file, None);
                let map = MapSource {
                    material: index,
                    role,
                    image,
                    sampling: Sampling::default(),
                    name: None,
                };
                self.builder.document.maps.push(map);
            }
            self.tokens.close()?;
        }
        Ok(index)
    }

    /// Puts each mesh in its frame and in those that name it, or else in a node of its own.
    fn add_meshes(&mut self) -> Result<()> {
        let mut users = foldhash::HashMap::<_, Vec<_>>::default();
        for (name, frame) in self.references.drain(..) {
            users.entry(name).or_default().push(Some(frame));
        }
        for (shape, frame) in std::mem::take(&mut self.shapes) {
            let mut mesh = Mesh { name: shape.name.as_str().into(), ..Mesh::default() };
            for (geometry, material) in &shape.parts {
                let index = match material {
                    Some(MaterialRef::Index(index)) => Some(*index),
                    Some(MaterialRef::Name(name)) => self.materials.get(name).copied(),
                    None => None,
                };
                if let (Some(MaterialRef::Name(name)), None) = (material, index) {
                    let report = &mut self.builder.report;
                    report.repair(format!("uses the material \"{name}\", which it lacks"));
                }
                mesh.primitives.push(Primitive::new(geometry.clone(), index));
            }
            let mesh = self.builder.add_mesh(mesh)?;
            let mut frames = users.remove(&shape.name).unwrap_or_default();
            if frame.is_some() || frames.is_empty() {
                frames.insert(0, frame);
            }
            for frame in frames {
                let nodes = &self.builder.document.scene.nodes;
                let node = match frame {
                    Some(frame) if nodes[frame].mesh.is_none() => frame,
                    _ => {
                        self.builder.add_node(Node::new(&shape.name, Transform::IDENTITY), frame)?
                    }
                };
                let skin =
                    (!shape.bones.is_empty()).then(|| self.skin(&shape, node)).transpose()?;
                let node = &mut self.builder.document.scene.nodes[node];
                (node.mesh, node.skin) = (Some(mesh), skin);
            }
        }
        if !users.is_empty() {
            self.builder.report.keep_source();
        }
        Ok(())
    }

    /// A bone with no frame leaves its vertices with the mesh's own node.
    fn skin(&mut self, shape: &Shape, node: usize) -> Result<usize> {
        if shape.bones.iter().flat_map(|(name, _)| name).any(|name| !self.frames.contains_key(name))
        {
            self.builder.report.keep_source();
        }
        let joint = |(name, offset): &(Option<String>, _)| {
            let frame = name.as_ref().and_then(|name| self.frames.get(name));
            frame.map_or((node, Transform::IDENTITY.matrix()), |&frame| (frame, *offset))
        };
        let (joints, inverse_binds): (_, Vec<_>) = shape.bones.iter().map(joint).unzip();
        self.builder.add_skin(Skin { joints, inverse_binds: inverse_binds.into() })
    }
}
