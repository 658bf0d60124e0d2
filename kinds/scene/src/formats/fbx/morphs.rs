//! Blend shapes. A channel has one weight, which passes through its in-between shapes to its full
//! one. Each of those shapes becomes a morph.

use std::sync::Arc;

use glam::Vec3;
use sutler_core::Result;

use super::geometry::ABSENT;
use super::values::vec3;
use crate::import::SceneBuilder;
use crate::scene::Morph;
use crate::scene::geometry::RawMorph;

/// A mesh's blend shapes, while it is being read.
pub(super) struct Shapes<'a> {
    channels: Vec<&'a ufbx::BlendChannel>,
    shapes: Vec<Shape<'a>>,
}

struct Shape<'a> {
    name: Arc<str>,
    source: &'a ufbx::BlendShape,
    /// Each control point's index in the shape's offsets, or [`ABSENT`].
    slots: Vec<u32>,
    /// Most exporters write only zeros there.
    has_normals: bool,
}

/// The channels of a mesh, in the order of its morphs, and the nodes that draw it.
pub(super) struct Morphed<'a> {
    pub(super) channels: Vec<&'a ufbx::BlendChannel>,
    pub(super) nodes: Vec<usize>,
}

impl<'a> Shapes<'a> {
    pub(super) fn new(mesh: &'a ufbx::Mesh, builder: &mut SceneBuilder) -> Result<Self> {
        let (mut channels, mut shapes) = (Vec::new(), Vec::new());
        for channel in mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels) {
            builder.spend(1, size_of::<Morph>())?;
            channels.push(channel);
            for (number, key) in (1..).zip(channel.keyframes.iter()) {
                let is_full = number == channel.keyframes.len();
                let name = if is_full { channel_name(channel) } else { &*key.shape.element.name };
                let numbers = mesh.vertices.len() + key.shape.offset_vertices.len() + name.len();
                builder.spend(numbers + size_of::<Morph>(), size_of::<u32>())?;
                shapes.push(Shape::new(name, &key.shape, mesh.vertices.len()));
            }
        }
        Ok(Self { channels, shapes })
    }

    /// Each morph's weight, as the file was saved.
    pub(super) fn weights(&self) -> Vec<f32> {
        let mut weights = Vec::new();
        for channel in &self.channels {
            push_weights(channel, channel.weight, &mut weights);
        }
        weights
    }

    /// The morphs of the vertices at these control points.
    pub(super) fn gather(
        &self,
        points: &[u32],
        builder: &mut SceneBuilder,
    ) -> Result<Vec<RawMorph>> {
        builder.spend(self.shapes.len(), size_of::<Morph>() + points.len())?;
        let (mut morphs, mut size) = (Vec::new(), 0);
        for shape in &self.shapes {
            let mut morph = RawMorph { name: shape.name.clone(), ..RawMorph::default() };
            if points.iter().any(|&point| shape.slots[point as usize] != ABSENT) {
                morph.positions = shape.gather(&shape.source.position_offsets, points);
                if shape.has_normals {
                    morph.normals = shape.gather(&shape.source.normal_offsets, points);
                }
            }
            size += size_of_val(&*morph.positions) + size_of_val(&*morph.normals);
            builder.pool.check(size as u64)?;
            morphs.push(morph);
        }
        Ok(morphs)
    }

    pub(super) fn on_nodes(self, nodes: Vec<usize>) -> Option<Morphed<'a>> {
        (!self.shapes.is_empty()).then_some(Morphed { channels: self.channels, nodes })
    }
}

impl<'a> Shape<'a> {
    fn new(name: &str, source: &'a ufbx::BlendShape, points: usize) -> Self {
        let mut slots = vec![ABSENT; points];
        for (slot, &point) in (0..).zip(source.offset_vertices.iter()) {
            if let Some(own) = slots.get_mut(point as usize) {
                *own = slot;
            }
        }
        let has_normals = source.normal_offsets.iter().any(|&offset| vec3(offset) != Vec3::ZERO);
        Self { name: name.into(), source, slots, has_normals }
    }

    fn gather(&self, offsets: &[ufbx::Vec3], points: &[u32]) -> Vec<[f32; 3]> {
        let offset = |&point: &u32| {
            let slot = self.slots[point as usize] as usize;
            // Blender limits a shape to a vertex group by these.
            let weight = self.source.offset_weights.get(slot).map_or(1.0, |&own| own as f32);
            let offset = offsets.get(slot).map(|&offset| vec3(offset) * weight);
            offset.filter(|offset| offset.is_finite()).unwrap_or_default().into()
        };
        points.iter().map(offset).collect()
    }
}

/// Maya puts the deformer's name before the shape's.
pub(super) fn channel_name(channel: &ufbx::BlendChannel) -> &str {
    let name = &*channel.element.name;
    let shape = channel.target_shape.as_ref().map_or("", |shape| &shape.element.name);
    let is_prefixed = name.strip_suffix(shape).is_some_and(|prefix| prefix.ends_with('.'));
    if name.is_empty() || is_prefixed && !shape.is_empty() { shape } else { name }
}

/// Adds the weight of each of a channel's shapes, for a weight of the channel. That blends the two
/// shapes around it, where the mesh itself is a shape at 0, and goes on past the last two.
pub(super) fn push_weights(channel: &ufbx::BlendChannel, weight: f64, weights: &mut Vec<f32>) {
    let (keys, start) = (&*channel.keyframes, weights.len());
    weights.resize(start + keys.len(), 0.0);
    if keys.is_empty() {
        return;
    }
    let zero = keys.partition_point(|key| key.target_weight < 0.0);
    let key_at = |stop: usize| (stop != zero).then(|| stop - usize::from(stop > zero));
    let target = |stop: usize| key_at(stop).map_or(0.0, |key| keys[key].target_weight);
    let above = (1..keys.len()).find(|&stop| target(stop) > weight).unwrap_or(keys.len());
    let share = ((weight - target(above - 1)) / (target(above) - target(above - 1))) as f32;
    for (stop, share) in [(above - 1, 1.0 - share), (above, share)] {
        if let Some(key) = key_at(stop).filter(|_| share.is_finite()) {
            weights[start + key] = share;
        }
    }
}
