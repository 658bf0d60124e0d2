//! Clips, one for each animation stack. ufbx bakes a stack's layers, curves and Euler angles into
//! linear keys, and those are cut to the stack's range, which then starts at 0.

use std::iter::once;

use sutler_core::Result;
use ufbx::{BakedAnim, BakedVec3, evaluate_baked_quat, evaluate_baked_vec3};

use super::frames::Frames;
use super::morphs::{Morphed, channel_name, push_weights};
use super::nodes::index_of;
use super::values::{vec3, vector_property};
use super::{allocator, extras, refusal};
use crate::import::SceneBuilder;
use crate::scene::{
    Channel, Clip, Interpolation, Keys, Parameter, PointerChannel, Property, Target, Transform,
};

/// The most keys that baking makes between two of a curve's.
const MAX_SEGMENTS: usize = 256;
/// What one sample of one curve counts as against the size limit, which also bounds baking's time.
const SAMPLE_COST: usize = 64;
/// Keys that are this close to an end of the range are taken to be at it.
const SAME_TIME: f64 = 1e-6;

/// A clip while its channels are being added.
struct Take<'a> {
    begin: f64,
    end: f64,
    clip: Clip,
    builder: &'a mut SceneBuilder,
}

/// `posed` has the nodes that are not at rest as the file was saved, with their saved transforms.
pub(super) fn read(
    file: &ufbx::Scene,
    frames: &Frames,
    morphed: &[Morphed<'_>],
    posed: &[(usize, Transform)],
    builder: &mut SceneBuilder,
) -> Result<()> {
    for stack in &file.anim_stacks {
        if stack.layers.iter().all(|layer| layer.anim_props.is_empty()) {
            continue;
        }
        let baked = bake(file, stack, builder)?;
        let (begin, end) = match stack.time_begin < stack.time_end {
            true => (stack.time_begin, stack.time_end),
            false => (baked.key_time_min, baked.key_time_max),
        };
        let (name, extras) = ((*stack.element.name).into(), extras::of(&stack.element, builder)?);
        let mut take = Take { begin, end, clip: Clip { name, extras, ..Clip::default() }, builder };
        for node in &baked.nodes {
            take.add_node(&file.nodes[node.typed_id as usize], node, frames)?;
        }
        take.add_properties(file, &baked, morphed)?;
        if take.clip.channels.is_empty() && take.clip.pointers.is_empty() {
            continue;
        }
        // A joint with no keys stays as it was saved, and not in its bind pose.
        let is_keyed = |index: usize| {
            baked.nodes.binary_search_by_key(&(index + 1), |node| node.typed_id as usize).is_ok()
        };
        for (node, saved) in posed.iter().filter(|(index, _)| !is_keyed(*index)) {
            take.add_channel(*node, Property::Translation, once((begin, saved.translation)))?;
            take.add_channel(*node, Property::Rotation, once((begin, saved.rotation)))?;
            take.add_channel(*node, Property::Scale, once((begin, saved.scale)))?;
        }
        let clip = take.clip;
        builder.document.scene.clips.push(clip);
    }
    Ok(())
}

fn bake(
    file: &ufbx::Scene,
    stack: &ufbx::AnimStack,
    builder: &mut SceneBuilder,
) -> Result<ufbx::BakedAnimRoot> {
    let rate = Some(file.settings.frames_per_second).filter(|rate| (24.0..=120.0).contains(rate));
    let rate = rate.unwrap_or(30.0);
    let samples = |curve: &ufbx::AnimCurve| {
        let (keys, frames) = (curve.keyframes.len(), (curve.max_time - curve.min_time) * rate);
        (frames as usize).clamp(keys, keys.saturating_mul(MAX_SEGMENTS))
    };
    builder.spend(file.nodes.len(), SAMPLE_COST)?;
    // Each sample visits every layer, and the keys of a layer's weight are sampled for every node.
    let cost = SAMPLE_COST.saturating_mul(stack.layers.len());
    for property in stack.layers.iter().flat_map(|layer| layer.anim_props.iter()) {
        let is_weight = property.element.type_ == ufbx::ElementType::AnimLayer;
        let cost = cost.saturating_mul(if is_weight { file.nodes.len() } else { 1 });
        builder.spend(1, cost)?;
        for curve in property.anim_value.curves.iter().flatten() {
            builder.spend(samples(curve), cost)?;
        }
    }
    let options = ufbx::BakeOpts {
        temp_allocator: allocator(builder),
        result_allocator: allocator(builder),
        resample_rate: rate,
        max_keyframe_segments: MAX_SEGMENTS,
        ..ufbx::BakeOpts::default()
    };
    ufbx::bake_anim(file, &stack.anim, options).map_err(|error| refusal(&error))
}

impl Take<'_> {
    /// The keys inside the range, with one from `sample` at each end.
    fn cut<V, K: Iterator<Item = (f64, V)>, S: Fn(f64) -> V>(
        &self,
        keys: K,
        sample: S,
    ) -> impl Iterator<Item = (f64, V)> + use<V, K, S> {
        let (begin, end) = (self.begin, self.end);
        let inside =
            keys.filter(move |(time, _)| (begin + SAME_TIME..end - SAME_TIME).contains(time));
        once((begin, sample(begin))).chain(inside).chain(once((end, sample(end))))
    }

    fn cut_vectors<'k>(
        &self,
        keys: &'k [BakedVec3],
    ) -> impl Iterator<Item = (f64, ufbx::Vec3)> + use<'k> {
        self.cut(keys.iter().map(|key| (key.time, key.value)), |at| evaluate_baked_vec3(keys, at))
    }

    fn add_node(
        &mut self,
        source: &ufbx::Node,
        baked: &ufbx::BakedNode,
        frames: &Frames,
    ) -> Result<()> {
        let Some(node) = index_of(source) else { return Ok(()) };
        let conversion = frames.conversion(source);
        let rotation_at = |time| evaluate_baked_quat(&baked.rotation_keys, time);
        let translations = self.cut_vectors(&baked.translation_keys).map(|(time, value)| {
            let rest = || (rotation_at(time), evaluate_baked_vec3(&baked.scale_keys, time));
            (time, conversion.translation(value, rest))
        });
        self.add_channel(node, Property::Translation, translations)?;
        let rotations = baked.rotation_keys.iter().map(|key| (key.time, key.value));
        let rotations = self.cut(rotations, rotation_at);
        let rotations = rotations.map(|(time, value)| (time, conversion.rotation(value)));
        self.add_channel(node, Property::Rotation, rotations)?;
        let scales = self.cut_vectors(&baked.scale_keys);
        self.add_channel(node, Property::Scale, scales.map(|(at, own)| (at, conversion.scale(own))))
    }

    fn add_channel<const N: usize>(
        &mut self,
        node: usize,
        property: Property,
        keys: impl Iterator<Item = (f64, [f32; N])>,
    ) -> Result<()> {
        let (mut times, mut values): (Vec<_>, Vec<_>) =
            keys.map(|(time, value)| ((time - self.begin) as f32, value)).unzip();
        if values.len() > 2 && values.iter().all(|value| *value == values[0]) {
            times.drain(1..times.len() - 1);
            values.truncate(2);
        }
        let channel = self.channel(node, property, &times, values.as_flattened())?;
        self.clip.channels.push(channel);
        Ok(())
    }

    fn channel(
        &mut self,
        node: usize,
        property: Property,
        times: &[f32],
        values: &[f32],
    ) -> Result<Channel> {
        self.builder.spend(size_of::<Channel>() + size_of_val(times) + size_of_val(values), 1)?;
        Channel::new(node, property, Interpolation::Linear, times, values, &self.builder.pool)
    }

    /// Adds what is animated besides transforms: visibility and the weights of morphs.
    fn add_properties(
        &mut self,
        file: &ufbx::Scene,
        baked: &BakedAnim,
        morphed: &[Morphed<'_>],
    ) -> Result<()> {
        let names: foldhash::HashSet<_> =
            file.blend_channels.iter().map(|own| channel_name(own)).collect();
        self.builder.spend(file.blend_channels.len(), SAMPLE_COST)?;
        let mut percentages = foldhash::HashMap::default();
        for element in &baked.elements {
            let source = &file.elements[element.element_id as usize];
            let node = ufbx::as_node(source);
            for property in element.props.iter().filter(|own| has_curve(own)) {
                match (&*property.name, node) {
                    ("DeformPercent", None) => {
                        percentages.insert(element.element_id, &*property.keys);
                    }
                    ("Visibility", Some(node)) => self.add_visibility(node, &property.keys)?,
                    // The weights of layers are baked into the rest.
                    ("Weight", None) => {}
                    _ if holds_saved_value(property, source) => {}
                    // Some exporters key a channel's weight on its mesh too.
                    _ if source.type_ == ufbx::ElementType::Mesh
                        && names.contains(&*property.name) => {}
                    _ => self.builder.report.keep_source(),
                }
            }
        }
        for mesh in morphed.iter().filter(|_| !percentages.is_empty()) {
            self.builder.spend(mesh.channels.len(), size_of::<&[BakedVec3]>())?;
            let keys = mesh.channels.iter().map(|own| percentages.get(&own.element.element_id));
            let keys: Vec<_> = keys.map(|keys| keys.copied()).collect();
            if keys.iter().any(Option::is_some) {
                self.add_weights(mesh, &keys)?;
            }
        }
        Ok(())
    }

    fn add_visibility(&mut self, source: &ufbx::Node, keys: &[BakedVec3]) -> Result<()> {
        let Some(node) = index_of(source) else { return Ok(()) };
        let shows = |(time, value): (f64, ufbx::Vec3)| ((time - self.begin) as f32, value.x >= 0.5);
        let keys: Vec<_> = self.cut_vectors(keys).map(shows).collect();
        if keys.iter().all(|&(_, shows)| shows == source.visible) {
            return Ok(());
        }
        self.builder.spend(keys.len(), 2 * size_of::<f32>())?;
        let (times, values): (Vec<_>, Vec<_>) =
            keys.into_iter().map(|(time, shows)| (time, f32::from(u8::from(shows)))).unzip();
        self.clip.pointers.push(PointerChannel {
            pointer: format!("/nodes/{node}/extensions/KHR_node_visibility/visible").into(),
            target: Target::Node(node),
            parameter: Some(Parameter::Visibility),
            keys: Keys::new(Some(1), Interpolation::Step, &times, &values, &self.builder.pool)?,
        });
        Ok(())
    }

    /// `keys` has the percentages of each of the mesh's channels that is animated.
    fn add_weights(&mut self, mesh: &Morphed<'_>, keys: &[Option<&[BakedVec3]>]) -> Result<()> {
        let mut times = Vec::new();
        for (channel, keys) in mesh.channels.iter().zip(keys) {
            let keys = keys.unwrap_or_default();
            self.builder.spend(keys.len(), size_of::<f64>() * (1 + channel.keyframes.len()))?;
            times.extend(keys.iter().map(|key| key.time).chain(crossings(channel, keys)));
        }
        times.sort_unstable_by(f64::total_cmp);
        times.dedup();
        let morphs: usize = mesh.channels.iter().map(|channel| channel.keyframes.len()).sum();
        self.builder.spend(times.len() + 2, (morphs + keys.len()) * size_of::<f32>())?;
        let (mut seconds, mut weights) = (Vec::new(), Vec::new());
        for (time, ()) in self.cut(times.into_iter().map(|time| (time, ())), |_| ()) {
            seconds.push((time - self.begin) as f32);
            for (channel, keys) in mesh.channels.iter().zip(keys) {
                let weight = keys.map(|keys| evaluate_baked_vec3(keys, time).x / 100.0);
                push_weights(channel, weight.unwrap_or(channel.weight), &mut weights);
            }
        }
        let mut channel = self.channel(0, Property::Weights, &seconds, &weights)?;
        self.builder.spend(mesh.nodes.len(), size_of::<Channel>())?;
        for &node in &mesh.nodes {
            channel.node = node;
            self.clip.channels.push(channel.clone());
        }
        Ok(())
    }
}

/// Maya lists properties in a take with no curve, and ufbx bakes those as 0 whatever their value.
fn has_curve(property: &ufbx::BakedProp) -> bool {
    property.keys.iter().any(|key| key.flags.has_any(ufbx::BakedKeyFlags::KEYFRAME))
}

/// Whether a property's keys change nothing. Exporters key many that nobody animated.
fn holds_saved_value(property: &ufbx::BakedProp, element: &ufbx::Element) -> bool {
    let saved = vector_property(element, &property.name);
    // Keys have 32 bits, and text may have fewer digits than that.
    let tolerance = 1e-5 * saved.abs().max_element().max(1.0);
    let is_saved = |key: &BakedVec3| vec3(key.value).abs_diff_eq(saved, tolerance);
    property.constant_value && property.keys.first().is_none_or(is_saved)
}

/// The times at which a channel's weight passes from one pair of its shapes to the next.
fn crossings(channel: &ufbx::BlendChannel, keys: &[BakedVec3]) -> impl Iterator<Item = f64> {
    let shapes = if channel.keyframes.len() > 1 { &*channel.keyframes } else { &[] };
    keys.windows(2).flat_map(move |pair| {
        let (from, to) = (&pair[0], &pair[1]);
        let percentages = shapes.iter().map(|shape| shape.target_weight * 100.0).chain([0.0]);
        let shares = percentages.map(|own| (own - from.value.x) / (to.value.x - from.value.x));
        let shares = shares.filter(|&share| share > 0.0 && share < 1.0);
        shares.map(|share| from.time + (to.time - from.time) * share)
    })
}
