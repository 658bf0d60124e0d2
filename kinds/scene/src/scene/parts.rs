//! Finds the meshes that a part such as `#Barrel` means. It is made once for a scene, so that a
//! load of one part does not take longer for each other part.

use std::sync::Arc;

use glam::{Mat4, Vec3};
use sutler_core::Result;
use sutler_core::vfs::Path;

use super::{Matrix, Node, Primitive, Scene, Transform, no_such_part, numbered};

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

    /// The primitives of a mesh, by its name or its index, or of a node, at a level of detail.
    pub(crate) fn find(&self, scene: &Scene, part: &str, level: usize) -> Result<Vec<Piece>> {
        const UNMOVED: Transform = Transform::IDENTITY;
        let part = Path::fold(part);
        let mesh = self.meshes.get(&*part).copied().or(numbered(&part, "mesh", scene.meshes.len()));
        if mesh.is_none_or(|mesh| scene.meshes[mesh].primitives.is_empty())
            && let Some(&(place, [start, end])) = self.levels.get(&*part)
        {
            let pieces = self.pieces(scene, place, self.users[place.0], UNMOVED.matrix());
            return Ok(pieces.take(end).skip(start).collect());
        }
        if let Some(mesh) = mesh {
            return Ok(self
                .pieces(scene, (mesh, level), self.users[mesh], UNMOVED.matrix())
                .collect());
        }
        let Some(&index) = self.nodes.get(&*part) else {
            return Err(no_such_part(&part, "mesh", scene.meshes.iter().map(|mesh| &*mesh.name)));
        };
        if let Some(mesh) = scene.nodes[index].mesh {
            return Ok(self.pieces(scene, (mesh, level), Some(index), UNMOVED.matrix()).collect());
        }
        let mut pieces = Vec::new();
        for (child, mesh) in mesh_children(scene, &scene.nodes[index]) {
            let node = &scene.nodes[child];
            let matrix = if node.skin.is_some() { UNMOVED.matrix() } else { node.matrix };
            pieces.extend(self.pieces(scene, (mesh, level), Some(child), matrix));
        }
        Ok(pieces)
    }

    /// A mesh's primitives at `matrix` or, if they are quantized, as `node` scales them.
    fn pieces<'a>(
        &self,
        scene: &'a Scene,
        (mesh, level): (usize, usize),
        node: Option<usize>,
        matrix: Matrix,
    ) -> impl Iterator<Item = Piece> + use<'a> {
        let scaling = node.map_or(matrix, |node| self.scalings[node]);
        let skin = node.and_then(|node| scene.nodes[node].skin);
        scene.meshes[mesh].level(level).iter().cloned().map(move |primitive| {
            let is_quantized = primitive.quantization.as_ref().is_some_and(|own| own.has_positions);
            Piece { primitive, matrix: if is_quantized { scaling } else { matrix }, skin }
        })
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
