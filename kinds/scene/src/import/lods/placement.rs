//! Moves a level's mesh into the space, the skin and the morphs of its base.

use std::sync::Arc;

use glam::{Mat4, Vec3};
use sutler_core::{Error, Kind, Result};

use super::Member;
use crate::import::SceneBuilder;
use crate::scene::geometry::RawMorph;
use crate::scene::geometry::raw::bits;
use crate::scene::quantization::Quantization;
use crate::scene::{
    Bounds, Geometry, Lod, Matrix, Mesh, Morph, Primitive, RawGeometry, Scene, Skin,
};

/// Matrices that differ by less than this share differ only by rounding.
const EPSILON: f32 = 1e-5;
/// How far outside its box a level still counts as at the first, as a share of its diagonal.
const MARGIN: f32 = 0.05;

#[derive(Clone)]
pub(super) struct Placement {
    pub(super) member: Member,
    /// From the member's space into the base's.
    matrix: Mat4,
}

impl Placement {
    pub(super) fn new(scene: &Scene, base: &Member, member: Member) -> Self {
        // Skins need not be at rest as they were bound, so a joint that both have says more.
        let skins = base.skin.zip(member.skin).map(<[usize; 2]>::from);
        let by_joint = skins.and_then(|skins| between_skins(skins.map(|skin| &scene.skins[skin])));
        let matrix = by_joint.unwrap_or(base.matrix.inverse() * member.matrix);
        let size = scene.meshes[base.mesh].bounds().diagonal();
        let is_unmoved = !matrix.is_finite() || is_near(matrix, Mat4::IDENTITY, size);
        Self { member, matrix: if is_unmoved { Mat4::IDENTITY } else { matrix } }
    }

    /// Equal for placements that give the same primitives but for rounding.
    pub(super) fn key(&self) -> (usize, Option<usize>, [u32; 16]) {
        let rounded = self.matrix.to_cols_array().map(|number| (number / EPSILON / 8.0).round());
        (self.member.mesh, self.member.skin, bits(rounded))
    }

    pub(super) fn primitives(
        &self,
        builder: &mut SceneBuilder,
        base: &Member,
    ) -> Result<Vec<Primitive>> {
        let joints = self.joints_in(builder, base)?;
        let meshes = &builder.document.scene.meshes;
        let of_base = &meshes[base.mesh].primitives;
        let with_morphs = of_base.iter().max_by_key(|own| own.geometry.morphs().len());
        let model = with_morphs.unwrap_or(&of_base[0]).clone();
        let mut primitives = meshes[self.member.mesh].primitives.clone();
        builder.spend(primitives.len(), size_of::<Primitive>())?;
        if base.skin.is_none() && self.member.skin.is_some() {
            builder.report.ignore("a skin on a level of detail and not on level 0");
        }
        let morphs = model.geometry.morphs();
        for Primitive { geometry, quantization, .. } in &mut primitives {
            let has_positions = model.quantization.as_ref().is_some_and(|own| own.has_positions);
            if has_positions || quantization.is_some() {
                let own = quantization.as_deref().cloned().unwrap_or_default();
                *quantization = Some(Arc::new(Quantization { has_positions, ..own }));
            }
            let names =
                |morphs: &[Morph]| Vec::from_iter(morphs.iter().map(|own| own.name.clone()));
            let is_same_skin = base.skin == self.member.skin;
            if self.matrix == Mat4::IDENTITY
                && is_same_skin
                && names(geometry.morphs()) == names(morphs)
            {
                continue;
            }
            builder.spend(geometry.memory_size() + size_of_val(morphs), 1)?;
            let mut raw = geometry.to_raw();
            raw.transform(self.matrix);
            if base.skin.is_some() || self.member.skin.is_some() {
                rebind(&mut raw, &joints, self.member.skin.is_some());
            }
            if align_morphs(&mut raw, morphs) {
                builder.report.ignore("a morph in a level of detail and not in level 0");
            }
            raw.fill_tangent_gaps();
            Geometry::repair(&mut raw, &builder.pool)?;
            *geometry = Geometry::from_valid(raw, &builder.pool)?;
        }
        Ok(primitives)
    }

    /// The index in the base's skin of each of the member's joints, where that skin gains those that
    /// it lacks. A member with no skin has its own node as its one joint.
    fn joints_in(&self, builder: &mut SceneBuilder, base: &Member) -> Result<Vec<u16>> {
        let Some(skin) = base.skin else { return Ok(Vec::new()) };
        let scene = &builder.document.scene;
        let own = match self.member.skin {
            Some(own) => Vec::from_iter(binds(&scene.skins[own])),
            None => Vec::from_iter(self.member.node.map(|node| (node, Mat4::IDENTITY))),
        };
        let size = scene.meshes[base.mesh].bounds().diagonal();
        builder.spend(own.len(), scene.skins[skin].joints.len())?;
        let skin = &mut builder.document.scene.skins[skin];
        let (mut indices, mut inverse_binds) = (Vec::new(), skin.inverse_binds.to_vec());
        for (node, bind) in own {
            let bind = bind * self.matrix.inverse();
            let reach = size * bind.x_axis.length();
            let is_same = |(&other, other_bind): (&usize, &Matrix)| {
                other == node && is_near(matrix(other_bind), bind, 10.0 * reach)
            };
            let index = skin.joints.iter().zip(&inverse_binds).position(is_same);
            let index = index.unwrap_or_else(|| {
                skin.joints.push(node);
                inverse_binds.push(bind.to_cols_array_2d());
                skin.joints.len() - 1
            });
            let cause = || Error::invalid("a mesh's levels of detail have over 65,536 joints");
            indices.push(u16::try_from(index).map_err(|_| cause())?);
        }
        skin.inverse_binds = inverse_binds.into();
        Ok(indices)
    }
}

/// Each primitive of an artist's level stands for one of the mesh's that has its material. Where
/// several have it, they pair up in order, and the last takes any that are left.
pub(super) fn set_bases(lod: &mut Lod, mesh: &Mesh) {
    let mut by_material = foldhash::HashMap::<_, Vec<usize>>::default();
    for (index, primitive) in mesh.primitives.iter().enumerate().rev() {
        by_material.entry(primitive.material).or_default().push(index);
    }
    for primitive in &mut lod.primitives {
        let left = by_material.get_mut(&primitive.material);
        primitive.base =
            left.and_then(|left| if left.len() > 1 { left.pop() } else { left.first().copied() });
    }
}

/// Whether a level's centre is in the first level's box, or nearly. A neighbour's is not, even where
/// their boxes overlap.
pub(super) fn is_in_place(scene: &Scene, bases: &[Member], level: &[Member]) -> bool {
    let (first, centre) = (bounds(scene, bases), centre(scene, level));
    let nearest = centre.max(first.min.into()).min(first.max.into());
    nearest.distance(centre) <= MARGIN * first.diagonal()
}

/// Whether the boxes of two levels touch, or nearly.
fn overlap(scene: &Scene, bases: &[Member], level: &[Member]) -> bool {
    let (first, second) = (bounds(scene, bases), bounds(scene, level));
    let margin = MARGIN * first.diagonal();
    (0..3).all(|at| first.min[at].max(second.min[at]) <= first.max[at].min(second.max[at]) + margin)
}

/// Artists often lay levels out side by side. One that is clear of the first is moved onto it: by
/// their nodes' origins if that is enough, and otherwise by their centres.
pub(super) fn line_up(scene: &Scene, bases: &[Member], level: &mut [Member]) {
    let origin = |members: &[Member]| members[0].matrix.w_axis.truncate();
    let centre = |members: &[Member]| centre(scene, members);
    for anchor in [&origin as &dyn Fn(&[Member]) -> Vec3, &centre] {
        if !overlap(scene, bases, level) {
            let shift = Mat4::from_translation(anchor(bases) - anchor(level));
            level.iter_mut().for_each(|member| member.matrix = shift * member.matrix);
        }
    }
}

/// In their group's space.
pub(super) fn bounds(scene: &Scene, members: &[Member]) -> Bounds {
    members.iter().map(|member| member.bounds(scene)).reduce(Bounds::union).unwrap_or_default()
}

fn centre(scene: &Scene, members: &[Member]) -> Vec3 {
    let Bounds { min, max } = bounds(scene, members);
    Vec3::from(min).midpoint(max.into())
}

pub(super) fn matrix(matrix: &Matrix) -> Mat4 {
    Mat4::from_cols_array_2d(matrix)
}

fn binds(skin: &Skin) -> impl Iterator<Item = (usize, Mat4)> {
    skin.joints.iter().copied().zip(skin.inverse_binds.iter().map(matrix))
}

/// From the space of the second's mesh into the first's, by a joint that both have.
fn between_skins([base, other]: [&Skin; 2]) -> Option<Mat4> {
    let of_base = foldhash::HashMap::from_iter(binds(base));
    binds(other).find_map(|(joint, bind)| Some(of_base.get(&joint)?.inverse() * bind))
}

/// Whether two matrices take a mesh to the same place, where it is about `size` large.
fn is_near(first: Mat4, second: Mat4, size: f32) -> bool {
    let (gap, scale) = (first - second, first.x_axis.length());
    let axes = [gap.x_axis, gap.y_axis, gap.z_axis];
    axes.iter().all(|axis| axis.length() <= 10.0 * EPSILON * scale)
        && gap.w_axis.length() <= EPSILON * size
}

/// `joints` is what [`Placement::joints_in`] gave.
fn rebind(raw: &mut RawGeometry, joints: &[u16], has_skin: bool) {
    let count = if joints.is_empty() { 0 } else { raw.positions.len() };
    if !has_skin || raw.joints.len() != count {
        (raw.joints, raw.weights) = (vec![[0; 4]; count], vec![[1.0, 0.0, 0.0, 0.0]; count]);
    }
    for joint in raw.joints.as_flattened_mut() {
        *joint = joints.get(usize::from(*joint)).copied().unwrap_or(0);
    }
}

/// Gives a level the base's morphs, by name where they have names. One that it lacks moves nothing.
/// Returns whether that drops any of its own.
fn align_morphs(raw: &mut RawGeometry, wanted: &[Morph]) -> bool {
    let mut own = std::mem::take(&mut raw.morphs);
    let names = own.iter().map(|morph| morph.name.clone());
    let by_name = foldhash::HashMap::from_iter(names.zip(0..));
    let is_by_name =
        wanted.iter().any(|one| !one.name.is_empty() && by_name.contains_key(&one.name));
    for (index, Morph { name, .. }) in wanted.iter().enumerate() {
        let index = if is_by_name { by_name.get(name).copied() } else { Some(index) };
        let morph = index.and_then(|index| own.get_mut(index)).map(std::mem::take);
        raw.morphs.push(RawMorph { name: name.clone(), ..morph.unwrap_or_default() });
    }
    own.iter().any(|left| {
        [&left.positions, &left.normals, &left.tangents].iter().any(|own| !own.is_empty())
    })
}
