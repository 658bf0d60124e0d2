//! The keys of cooked clips, and scenes that are loaded in a pose.

use glam::{Mat4, Quat, Vec3};
use serde_json::json;
use sutler::scene::{Channel, Interpolation};
use sutler::{ErrorKind, Scene};

use super::cooked;
use super::model::*;
use crate::studio::*;

const JOINTS: usize = 12;

fn frames(count: usize) -> Vec<f32> {
    (0..count).map(|frame| frame as f32 / 60.0).collect()
}

/// A skinned strip along a chain of joints, which is [`JOINTS`] × `unit` long. Its node is the last.
fn tail(seed: u64, unit: f32) -> Glb {
    let (mut glb, mut random, times) = (Glb::new(), fastrand::Rng::with_seed(seed), frames(90));
    for joint in 0..JOINTS {
        let children = Vec::from_iter((joint + 1..JOINTS).take(1));
        let offset = [0.0, if joint == 0 { 0.0 } else { unit }, 0.0];
        glb.push("nodes", json!({"translation": offset, "children": children}));
        let (axis, speed) = (Vec3::from([(); 3].map(|()| random.f32() - 0.5)), 1.0 + random.f32());
        let turn = |time: &f32| Quat::from_scaled_axis(axis * (time * speed).sin()).to_array();
        let target = |path| json!({"node": joint, "path": path});
        glb.animate(target("rotation"), "LINEAR", &times, &Vec::from_iter(times.iter().map(turn)));
        glb.animate(target("translation"), "LINEAR", &times, &vec![offset; times.len()]);
        let scale = |time: &f32| [1.0 + if joint == 3 { 0.3 * time.sin() } else { 0.0 }; 3];
        glb.animate(target("scale"), "LINEAR", &times, &Vec::from_iter(times.iter().map(scale)));
    }
    let bind = |joint: usize| Mat4::from_translation(Vec3::Y * unit * joint as f32);
    let skin = glb.skin(&Vec::from_iter(0..JOINTS), &Vec::from_iter((0..JOINTS).map(bind)));
    let strip = Shape::grid(6, |u, v| Vec3::new(u - 0.5, v * JOINTS as f32, 0.0) * unit);
    let joint = |own: Vec3| ((own.y / unit) as u8).min(JOINTS as u8 - 2);
    let primitive = glb.skinned(&strip, |own| ([joint(own), joint(own) + 1], 0.5));
    glb.node(primitive, json!({"skin": skin}));
    glb
}

fn key_count(scene: &Scene) -> usize {
    scene.clips[0].channels.iter().map(|channel| channel.times().len()).sum()
}

#[test]
fn with_no_profile_keys_are_exact_and_equal_times_are_held_once() {
    let studio = Studio::new();
    _ = studio.save("a.glb", tail(0, 1.0).bytes()).build();
    let [source, shipped] =
        [studio.open(&["assets"]), studio.shipped()].map(|own| scene(&own, "a.glb"));
    let all =
        |own: &Channel| (own.node(), own.property(), own.times().clone(), own.values().clone());
    let channels = &shipped.clips[0].channels;
    assert!(channels.iter().map(all).eq(source.clips[0].channels.iter().map(all)));
    assert!(channels.iter().all(|own| own.times().as_ptr() == channels[0].times().as_ptr()));
}

#[test]
fn the_end_of_a_chain_stays_within_the_error_at_any_scale() {
    for (seed, unit, error) in
        [(1, 0.01, 0.001), (2, 1.0, 0.001), (3, 50.0, 0.0001), (4, 1.0, 0.01)]
    {
        let glb = tail(seed, unit);
        let (exact, thinned) =
            (cooked(&glb, ""), cooked(&glb, &format!("animation_error = {error}")));
        let (mut random, mut farthest) = (fastrand::Rng::with_seed(seed), 0f32);
        for seconds in (0..100).map(|_| random.f32() * 1.6) {
            let [a, b] = [&exact, &thinned].map(|own| skinned_points(own, JOINTS, 0, seconds));
            farthest = a.iter().zip(b).map(|(a, b)| a.distance(b)).fold(farthest, f32::max);
        }
        let share = farthest / (error * exact.meshes[0].bounds().diagonal());
        assert!((0.1..=1.0).contains(&share), "seed {seed}: {share} of the error");
        assert!(key_count(&thinned) < key_count(&exact) / 3, "{}", key_count(&thinned));
        assert_eq!(thinned.clips[0].duration(), exact.clips[0].duration());
        assert_eq!(thinned.clips[0].channels[1].times().len(), 1, "a constant channel");
    }
}

#[test]
fn the_profiles_store_a_clip_far_smaller() {
    let stored = |rules: &str| {
        let studio = Studio::new();
        let report = studio.save("a.glb", tail(5, 1.0).bytes()).rules(rules).build();
        (report.forms[0].stored_bytes, report.forms[0].facts.get("keys").cloned())
    };
    let (lossless, _) = stored("");
    for profile in ["desktop", "android", "web"] {
        let (bytes, keys) = stored(&format!("profile = '{profile}'"));
        assert!(bytes < lossless / 2 && keys.is_some(), "{profile}: {bytes} of {lossless}");
    }
}

#[test]
fn steps_splines_jumps_weights_and_pointers_keep_their_shapes() {
    let (mut glb, times) = (Glb::new(), frames(121));
    let shape = Shape::torus(4, 0.0);
    let mut primitive = glb.smooth(&shape);
    primitive["targets"] = json!([{"POSITION": glb.floats(&shape.positions)}]);
    primitive["material"] = glb.push("materials", json!({})).into();
    glb.node(primitive, json!({}));
    glb.push("nodes", json!({}));
    let target = |node: usize, path| json!({"node": node, "path": path});
    let stairs = Vec::from_iter(times.iter().map(|time| [1.0 + time.floor(); 3]));
    glb.animate(target(0, "scale"), "STEP", &times, &stairs);
    let spline = times.iter().flat_map(|time| [time.cos(), time.sin(), time.cos()]);
    let spline = Vec::from_iter(spline.map(|number| [number, 0.0, 0.0]));
    glb.animate(target(0, "translation"), "CUBICSPLINE", &times, &spline);
    let jump = [0.0, 0.0, 5.0, 5.0].map(|x| [x, 0.0, 0.0]);
    glb.animate(target(1, "translation"), "LINEAR", &[0.0, 1.0, 1.0, 2.0], &jump);
    let wave = Vec::from_iter(times.iter().map(|time| [time.sin()]));
    glb.animate(target(0, "weights"), "LINEAR", &times, &wave);
    let pointer = json!({"pointer": "/materials/0/pbrMetallicRoughness/roughnessFactor"});
    let pointer = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": pointer}});
    glb.animate(pointer, "LINEAR", &times, &wave);

    let (exact, thinned) = (cooked(&glb, ""), cooked(&glb, "animation_error = 0.001"));
    let [stairs, spline, jump, weights] = &thinned.clips[0].channels[..] else { panic!() };
    assert_eq!((&**stairs.times(), jump.times().len()), (&[0.0, 1.0, 2.0][..], 4));
    assert!(spline.interpolation() == Interpolation::Cubic && spline.times().len() < 10);
    assert!(weights.times().len() < 40 && thinned.clips[0].pointers[0].times().len() < 40);
    for seconds in (0..500).map(|step| step as f32 / 240.0) {
        let [a, b] = [&exact, &thinned].map(|own| {
            let mut posed = Scene::clone(own);
            posed.set_pose(&own.clips[0], seconds);
            let [ring, other] = [0, 1].map(|node| posed.nodes[node].transform);
            let weight = posed.nodes[0].weights.as_ref().unwrap()[0];
            [
                ring.scale[0],
                ring.translation[0],
                other.translation[0],
                weight,
                posed.materials[0].roughness,
            ]
        });
        for (at, limit) in [0.0, 0.0041, 0.0, 0.00101, 0.00101].into_iter().enumerate() {
            assert!((a[at] - b[at]).abs() <= limit, "at {seconds}: {a:?} and {b:?}");
        }
    }
}

#[test]
fn what_moves_a_camera_keeps_every_key() {
    let mut glb = tail(6, 1.0);
    let lens = json!({"type": "perspective", "perspective": {"yfov": 1, "znear": 1}});
    glb.root["nodes"][1]["camera"] = glb.push("cameras", lens).into();
    let scene = cooked(&glb, "animation_error = 0.001");
    assert!(
        scene.clips[0].channels.iter().all(|own| (own.times().len() == 90) == (own.node() <= 1))
    );
}

#[test]
fn flags_pose_a_scene_and_its_preview_follows_the_skin() {
    let studio = Studio::new();
    let assets = studio.save("a.glb", tail(7, 1.0).bytes()).open(&["assets"]);
    let [rest, posed] =
        ["a.glb", "a.glb{Clip=wave;Time=0.9}"].map(|own| assets.load::<Scene>(own).unwrap());
    assert_eq!(posed.read().world_matrices(), rest.read().pose(&rest.read().clips[0], 0.9));
    assert_ne!(posed.info().preview().unwrap(), rest.info().preview().unwrap());
    for (descriptor, words) in
        [("a.glb{Clip=Run}", "no clip \"run\""), ("a.glb{Time=soon}", "seconds")]
    {
        let error = assets.load::<Scene>(descriptor).unwrap_err();
        assert!(
            error.kind() == ErrorKind::BadDescriptor && error.to_string().contains(words),
            "{error}"
        );
    }
}
