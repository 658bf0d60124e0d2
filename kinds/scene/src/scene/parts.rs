//! Finds the meshes that a part such as `#Barrel` means. It is made once for a scene, so that a
//! load of one part does not take longer for each other part.

use std::sync::Arc;

use glam::{Mat4, Vec3};
use sutler_core::vfs::Path;
use sutler_core::{Error, ErrorKind, Result};

use super::{Bounds, Matrix, Mesh, Node, Primitive, Scene, Transform, no_such_part, numbered};

/// A primitive that goes into a geometry.
#[derive(Clone)]
pub(crate) struct Piece {
    pub(crate) primitive: Primitive,
    pub(crate) matrix: Matrix,
    pub(crate) skin: Option<usize>,
}

impl Piece {
    /// Whether its geometry is already as it should be taken out.
    pub(crate) fn is_unmoved(&self) -> bool {
        self.matrix == Transform::IDENTITY.matrix()
            && self.primitive.quantization.as_ref().is_none_or(|own| own.uvs.is_empty())
    }
}

/// What one name means at one level of detail.
#[derive(Default)]
pub(crate) struct Part {
    pub(crate) pieces: Vec<Piece>,
    /// For each piece, the number that a `Primitive` flag gives it, and its mesh's box.
    slots: Vec<(Option<usize>, Bounds)>,
    /// How many numbers there are, which is the same at every level.
    count: usize,
}

impl Part {
    /// Adds pieces of a mesh, each with any number that it has among the mesh's `count`.
    fn add(
        &mut self,
        mesh: &Mesh,
        pieces: impl Iterator<Item = (Option<usize>, Piece)>,
        count: usize,
    ) {
        let bounds = mesh.grid_bounds();
        for (number, piece) in pieces {
            let number = number.filter(|&own| own < count).map(|own| self.count + own);
            self.slots.push((number, bounds));
            self.pieces.push(piece);
        }
        self.count += count;
    }

    /// The pieces that stand for one primitive of level 0, and a box that holds all their mesh.
    pub(crate) fn primitive(self, text: &str) -> Result<(Vec<Piece>, Bounds)> {
        let error = |cause: String| Error::new(ErrorKind::BadDescriptor, cause);
        let count = self.count;
        let number =
            text.parse().ok().filter(|&number: &usize| number < count).ok_or_else(|| {
                error(format!("the mesh has no primitive \"{text}\": it has {count}, from 0"))
            })?;
        let own = self.pieces.into_iter().zip(self.slots).filter(|own| own.1.0 == Some(number));
        let (pieces, boxes): (Vec<_>, Vec<_>) = own.map(|(piece, slot)| (piece, slot.1)).unzip();
        let moved = pieces.iter().zip(boxes).map(|(piece, own)| own.transformed(&piece.matrix));
        let bounds = moved.reduce(Bounds::union).ok_or_else(|| {
            error(format!("this level of detail of the mesh leaves out primitive {number}"))
        })?;
        Ok((pieces, bounds))
    }
}

#[derive(Clone)]
pub(crate) struct Parts {
    /// By their folded names.
    meshes: foldhash::HashMap<String, usize>,
    nodes: foldhash::HashMap<String, usize>,
    /// The meshes that have become levels of detail of others.
    levels: foldhash::HashMap<Arc<str>, InLevel>,
    /// The first node that draws each mesh.
    users: Vec<Option<usize>>,
    /// For each node, what takes quantized positions to metres.
    scalings: Vec<Matrix>,
}

/// A mesh and one of its levels, and the start and the end of some primitives there.
type InLevel = ((usize, usize), [usize; 2]);

impl Parts {
    pub(crate) fn new(scene: &Scene) -> Self {
        let (mut meshes, mut nodes) = (foldhash::HashMap::default(), foldhash::HashMap::default());
        let mut levels = foldhash::HashMap::default();
        for (index, mesh) in scene.meshes.iter().enumerate() {
            for (level, lod) in (1..).zip(&mesh.lods) {
                for (name, range) in &lod.sources {
                    levels.entry(name.clone()).or_insert(((index, level), *range));
                }
            }
            meshes.entry(Path::fold(&mesh.name).into_owned()).or_insert(index);
        }
        let mut users = vec![None; scene.meshes.len()];
        for (index, node) in scene.nodes.iter().enumerate() {
            if let Some(mesh) = node.mesh {
                users[mesh].get_or_insert(index);
                nodes.entry(Path::fold(&node.name).into_owned()).or_insert(index);
            }
        }
        for (index, node) in scene.nodes.iter().enumerate() {
            if mesh_children(scene, node).next().is_some() {
                nodes.entry(Path::fold(&node.name).into_owned()).or_insert(index);
            }
        }
        Self { meshes, nodes, levels, users, scalings: scalings(scene) }
    }

    /// A mesh, by its name or its index, or a node's meshes, at a level of detail.
    pub(crate) fn find(&self, scene: &Scene, name: &str, level: usize) -> Result<Part> {
        let (name, mut part) = (Path::fold(name), Part::default());
        let unmoved = Transform::IDENTITY.matrix();
        let mesh = self.meshes.get(&*name).copied().or(numbered(&name, "mesh", scene.meshes.len()));
        if mesh.is_none_or(|mesh| scene.meshes[mesh].primitives.is_empty())
            && let Some(&((mesh, level), [start, end])) = self.levels.get(&*name)
        {
            let (piece, mesh) =
                (self.placer(scene, self.users[mesh], unmoved), &scene.meshes[mesh]);
            let own = mesh.level(level).get(start..end).unwrap_or_default();
            part.add(
                mesh,
                own.iter().enumerate().map(|(at, own)| (Some(at), piece(own))),
                own.len(),
            );
            return Ok(part);
        }
        let mut add = |mesh: usize, node, matrix| {
            let (piece, mesh) = (self.placer(scene, node, matrix), &scene.meshes[mesh]);
            let own = mesh.level(level);
            // Those of level 0 go by their order, and so do those of a level that names no bases.
            let is_coarser = level.min(mesh.lods.len()) > 0;
            let has_bases = is_coarser && own.iter().any(|own| own.base.is_some());
            let number = |at, own: &Primitive| if has_bases { own.base } else { Some(at) };
            let count = mesh.primitives.len();
            part.add(
                mesh,
                own.iter().enumerate().map(|(at, own)| (number(at, own), piece(own))),
                count,
            );
        };
        if let Some(mesh) = mesh {
            add(mesh, self.users[mesh], unmoved);
            return Ok(part);
        }
        let Some(&index) = self.nodes.get(&*name) else {
            return Err(no_such_part(&name, "mesh", scene.meshes.iter().map(|mesh| &*mesh.name)));
        };
        if let Some(mesh) = scene.nodes[index].mesh {
            add(mesh, Some(index), unmoved);
            return Ok(part);
        }
        for (child, mesh) in mesh_children(scene, &scene.nodes[index]) {
            let node = &scene.nodes[child];
            add(mesh, Some(child), if node.skin.is_some() { unmoved } else { node.matrix });
        }
        Ok(part)
    }

    /// What puts a primitive at `matrix` or, if it is quantized, as `node` scales it.
    fn placer(
        &self,
        scene: &Scene,
        node: Option<usize>,
        matrix: Matrix,
    ) -> impl Fn(&Primitive) -> Piece + use<> {
        let scaling = node.map_or(matrix, |node| self.scalings[node]);
        let skin = node.and_then(|node| scene.nodes[node].skin);
        move |primitive: &Primitive| {
            let is_quantized = primitive.quantization.as_ref().is_some_and(|own| own.has_positions);
            let matrix = if is_quantized { scaling } else { matrix };
            Piece { primitive: primitive.clone(), matrix, skin }
        }
    }
}

/// A node's children that have a mesh and no name, and those meshes. Optimizers move a node's mesh
/// to such children, and instances are read as such.
fn mesh_children(scene: &Scene, node: &Node) -> impl Iterator<Item = (usize, usize)> {
    let unnamed = node.children.iter().filter(|&&child| scene.nodes[child].name.is_empty());
    unnamed.filter_map(|&child| Some((child, scene.nodes[child].mesh?)))
}

/// glTF does not say which part of a transform undoes the quantization. It is taken to be the
/// skin's, or else the matrices from the node up to the first that scales.
fn scalings(scene: &Scene) -> Vec<Matrix> {
    let mut to_scale = Vec::<Option<Mat4>>::with_capacity(scene.nodes.len());
    for node in &scene.nodes {
        let own = Mat4::from_cols_array_2d(&node.matrix);
        let scales = !Vec3::from(node.transform.scale).abs_diff_eq(Vec3::ONE, 1e-5);
        let above = node.parent.and_then(|parent| to_scale[parent]);
        to_scale.push(if scales { Some(own) } else { above.map(|above| above * own) });
    }
    let scaling = |((node, drawn), to_scale): ((&Node, Matrix), Option<Mat4>)| match to_scale {
        _ if node.skin.is_some() => drawn,
        Some(matrix) => matrix.to_cols_array_2d(),
        None if node.name.is_empty() => node.matrix,
        None => Transform::IDENTITY.matrix(),
    };
    scene.nodes.iter().zip(scene.drawn_matrices()).zip(to_scale).map(scaling).collect()
}
