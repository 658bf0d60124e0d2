//! A scene while its file is being read. All that a small file could multiply is added through
//! here, and counts against one allowance: the manager's size limit.

use glam::Mat4;

use super::document::{Document, Image, MapSource};
use super::polygons::Untangling;
use super::remarks::Remarks;
use super::{
    Channel, Geometry, Interpolation, Material, Mesh, Node, Primitive, Property, RawGeometry, Role,
    Sampling, Skin, Transform, invalid,
};
use crate::settings::SceneLimits;
use sutler_core::Limit;
use sutler_core::vfs::Path;
use sutler_core::{Context, Kind, Pool, Result};

pub(super) struct Draft<'a> {
    pub(super) document: Document,
    pub(super) pool: &'a Pool,
    pub(super) most_nodes: MostNodes,
    pub(super) most_depth: Limit,
    pub(super) untangling: Untangling,
    pub(super) remarks: Remarks,
    spent: u64,
    image_files: foldhash::HashMap<(String, Option<Path>), usize>,
    missed: foldhash::HashSet<String>,
}

/// The limit on a scene's nodes.
#[derive(Clone, Copy)]
pub(super) struct MostNodes(Limit);

impl MostNodes {
    pub(super) fn check(self, count: usize) -> Result<()> {
        self.0.check(count, "it comes to", "nodes")
    }
}

fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}

impl<'a> Draft<'a> {
    pub(super) fn new(context: &mut Context<'a>) -> Self {
        let (document, image_files, missed) = Default::default();
        let limits: SceneLimits = context.settings();
        let most_nodes = MostNodes(limits.nodes);
        let untangling = Untangling::new(limits.corners);
        Self {
            document,
            pool: context.pool(),
            most_nodes,
            most_depth: limits.depth,
            untangling,
            remarks: Remarks::default(),
            spent: 0,
            image_files,
            missed,
        }
    }

    /// Counts `count` things of `size` bytes, or the like amount of work.
    pub(super) fn spend(&mut self, count: usize, size: usize) -> Result<()> {
        self.spent = self.spent.saturating_add((count as u64).saturating_mul(size as u64));
        self.pool.check(self.spent).map(drop)
    }

    pub(super) fn add_node(&mut self, node: Node, parent: Option<usize>) -> Result<usize> {
        self.most_nodes.check(self.document.scene.nodes.len() + 1)?;
        if !node.matrix.as_flattened().iter().all(|number| number.is_finite()) {
            return Err(invalid(format!(
                "the transform of node \"{}\" is not all finite numbers",
                node.name
            )));
        }
        Ok(self.document.scene.add_node(node, parent))
    }

    pub(super) fn geometry(&mut self, raw: RawGeometry) -> Result<Geometry> {
        if raw.has_more_joints {
            self.remarks.leave_out();
        }
        let (geometry, fault) = Geometry::with_fault(raw, self.pool)?;
        if let Some(fault) = fault {
            self.remarks.repair(fault);
        }
        self.spend(geometry.memory_size(), 1).map(|()| geometry)
    }

    pub(super) fn add_mesh(&mut self, mut mesh: Mesh) -> Result<usize> {
        self.spend(mesh.primitives.len(), size_of::<Primitive>())?;
        let count = mesh.primitives.len();
        mesh.primitives.retain(|primitive| !primitive.geometry.indices().is_empty());
        if mesh.primitives.len() < count {
            self.remarks.leave_out();
        }
        Ok(push(&mut self.document.scene.meshes, mesh))
    }

    pub(super) fn add_skin(&mut self, skin: Skin) -> Result<usize> {
        self.spend(skin.joints.len(), size_of::<(usize, Mat4)>())?;
        Ok(push(&mut self.document.scene.skins, skin))
    }

    pub(super) fn add_material(&mut self, material: Material) -> usize {
        push(&mut self.document.scene.materials, material)
    }

    pub(super) fn add_map(
        &mut self,
        material: usize,
        role: Role,
        image: usize,
        sampling: Sampling,
    ) {
        self.document.maps.push(MapSource { material, role, image, sampling });
    }

    /// The place of an image file, which is added if it is new.
    pub(super) fn image_file(&mut self, reference: &str, referrer: Option<&Path>) -> usize {
        let key = (reference.to_owned(), referrer.cloned());
        let place = self
            .image_files
            .get(&key)
            .copied()
            .unwrap_or_else(|| self.add_image_file(reference, referrer));
        self.image_files.insert(key, place);
        place
    }

    pub(super) fn add_image_file(&mut self, reference: &str, referrer: Option<&Path>) -> usize {
        push(
            &mut self.document.images,
            Image::File { reference: reference.to_owned(), referrer: referrer.cloned() },
        )
    }

    /// The bytes are copied, so that they do not keep the whole file in memory.
    pub(super) fn embedded_image(&mut self, bytes: &[u8]) -> Result<usize> {
        self.spend(bytes.len(), 1)?;
        let mut copy = self.pool.allocate(bytes.len() as u64)?;
        copy.copy_from_slice(bytes);
        Ok(push(&mut self.document.images, Image::Embedded(copy.freeze())))
    }

    pub(super) fn miss(&mut self, reference: &str) {
        self.remarks.leave_out();
        if self.missed.insert(reference.to_owned()) {
            self.document.scene.missing.push(reference.to_owned());
        }
    }

    pub(super) fn channel(
        &mut self,
        node: usize,
        (property, interpolation): (Property, Interpolation),
        times: &[f32],
        values: &[f32],
    ) -> Result<Channel> {
        self.spend(times.len() + values.len(), 4)?;
        Channel::new(node, property, interpolation, times, values, self.pool)
    }

    /// The three channels that move a node through these matrices.
    pub(super) fn matrix_channels(
        &mut self,
        node: usize,
        times: &[f32],
        matrices: &[Mat4],
    ) -> Result<[Channel; 3]> {
        let (mut translations, mut rotations, mut scales) =
            (Vec::new(), Vec::<[f32; 4]>::new(), Vec::new());
        for transform in matrices.iter().map(|&matrix| Transform::of(matrix)) {
            translations.extend(transform.translation);
            scales.extend(transform.scale);
            // Of a rotation's two quaternions, the one that engines blend to by the shorter way.
            let rotation = glam::Vec4::from(transform.rotation);
            let is_far = rotations.last().is_some_and(|&last| rotation.dot(last.into()) < 0.0);
            rotations.push(if is_far { -rotation } else { rotation }.into());
        }
        let mut channel =
            |property, values| self.channel(node, (property, Interpolation::Linear), times, values);
        Ok([
            channel(Property::Translation, &translations)?,
            channel(Property::Rotation, rotations.as_flattened())?,
            channel(Property::Scale, &scales)?,
        ])
    }

    /// Checks what no format can until all is read: that skins have the joints that their meshes use.
    pub(super) fn finish(mut self, context: &mut Context<'_>) -> Result<Document> {
        let scene = &mut self.document.scene;
        for material in &mut scene.materials {
            if material.replace_non_numbers() {
                let name = &material.name;
                self.remarks.repair(format!(
                    "has values in material \"{name}\" that are not numbers, which are replaced"
                ));
            }
        }
        let mut by_geometry = foldhash::HashMap::default();
        let mut highest_joint = |primitive: &Primitive| {
            let joints = primitive.geometry.joints().as_flattened();
            *by_geometry
                .entry(primitive.geometry.address())
                .or_insert_with(|| joints.iter().copied().max())
        };
        let highest: Vec<_> = scene
            .meshes
            .iter()
            .map(|mesh| mesh.primitives.iter().filter_map(&mut highest_joint).max())
            .collect();
        for node in &mut scene.nodes {
            let highest = node.mesh.and_then(|mesh| highest[mesh]);
            if highest.is_none() && node.skin.take().is_some() {
                self.remarks.leave_out();
            }
            if let Some((highest, skin)) = highest.zip(node.skin)
                && let count = scene.skins[skin].joints.len()
                && usize::from(highest) >= count
            {
                let name = &node.name;
                return Err(invalid(format!(
                    "node \"{name}\" uses joint {highest}, and its skin has only {count}"
                )));
            }
        }
        self.remarks.report(context);
        Ok(self.document)
    }
}
