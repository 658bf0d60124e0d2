//! `KHR_animation_pointer`.

use sutler::scene::{Parameter, Property, Target};

use super::*;

const LIGHT: &str = "/extensions/KHR_lights_punctual/lights/0";
const VISIBLE: &str = "/nodes/0/extensions/KHR_node_visibility/visible";

/// The file's node 0 is in its node 1, so the scene has them the other way round.
fn stage() -> Gltf {
    let cameras = json!([
        {"perspective": {"yfov": 1, "znear": 1, "zfar": 9, "aspectRatio": 1}},
        {"orthographic": {"xmag": 4, "ymag": 2, "znear": 1, "zfar": 9}},
    ]);
    let light = json!({"type": "spot", "range": 1, "spot": {}});
    Gltf::textured()
        .with("/nodes", json!([{"name": "Sail", "mesh": 0}, {"children": [0]}]))
        .with("/scenes/0/nodes", json!([1]))
        .with("/meshes/0/primitives/0/targets", json!([{"POSITION": 0}, {"POSITION": 0}]))
        .with("/materials/0/alphaMode", json!("MASK"))
        .with("/materials/0/emissiveFactor", json!([1, 1, 1]))
        .with("/materials/0/normalTexture", json!({"index": 0}))
        .with("/cameras", cameras)
        .with("/extensions", json!({"KHR_lights_punctual": {"lights": [light]}}))
        .with("/extensionsRequired", json!(["KHR_animation_pointer"]))
        .with("/animations", json!([{"samplers": [], "channels": []}]))
}

/// Adds a channel that goes from ones to `end` in two seconds.
fn animate(mut gltf: Gltf, pointer: &str, end: &[f32]) -> Gltf {
    let input = gltf.floats("SCALAR", 2, &[0.0, 2.0]);
    let shape = ["SCALAR", "VEC2", "VEC3", "VEC4"][end.len() - 1];
    let output = gltf.floats(shape, 2, &[&vec![1.0; end.len()], end].concat());
    let animation = &mut gltf.root["animations"][0];
    let sampler = animation["samplers"].as_array().unwrap().len();
    let target =
        json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
    animation["samplers"].as_array_mut().unwrap().push(json!({"input": input, "output": output}));
    animation["channels"]
        .as_array_mut()
        .unwrap()
        .push(json!({"sampler": sampler, "target": target}));
    gltf
}

#[track_caller]
fn played(gltf: &Gltf, seconds: f32) -> Scene {
    let game = gltf.game();
    let (warnings, keeps_source) = parse_of(&game, "a.glb");
    assert!(warnings.is_empty() && !keeps_source, "{warnings:?}");
    let loaded = game.load::<Scene>("a.glb");
    let mut scene = Scene::clone(&loaded);
    loaded.clips[0].apply(&mut scene, seconds);
    scene
}

#[test]
fn a_pointer_at_a_nodes_transform_or_weights_is_an_ordinary_channel() {
    let gltf = animate(stage(), "/nodes/0/translation", &[5.0, 1.0, 1.0]);
    let mut gltf = animate(gltf, "/nodes/0/weights", &[0.0, 0.5]);
    let weights = gltf.root["accessors"].as_array_mut().unwrap().last_mut().unwrap();
    (weights["type"], weights["count"]) = (json!("SCALAR"), json!(4));
    let scene = played(&gltf, 0.0);
    let clip = &scene.clips[0];
    let channels = Vec::from_iter(clip.channels.iter().map(|own| (own.node(), own.property())));
    assert_eq!(channels, [(1, Property::Translation), (1, Property::Weights)]);
    assert_eq!((scene.pose(clip, 1.0)[1][3][0], clip.pointers.len()), (3.0, 0));
}

/// Playing a pointer must give what writing its value into the file does.
#[test]
fn each_typed_pointer_sets_what_it_points_at() {
    let of_material = "alphaCutoff emissiveFactor:3 normalTexture/scale \
        pbrMetallicRoughness/baseColorFactor:4 pbrMetallicRoughness/metallicFactor \
        pbrMetallicRoughness/roughnessFactor normalTexture/@texture_transform/offset:2 \
        normalTexture/@texture_transform/rotation \
        pbrMetallicRoughness/baseColorTexture/@texture_transform/scale:2 \
        #anisotropy/anisotropyStrength #anisotropy/anisotropyRotation #clearcoat/clearcoatFactor \
        #clearcoat/clearcoatRoughnessFactor #dispersion/dispersion #ior/ior \
        #emissive_strength/emissiveStrength #iridescence/iridescenceFactor \
        #iridescence/iridescenceIor #iridescence/iridescenceThicknessMinimum \
        #iridescence/iridescenceThicknessMaximum #sheen/sheenColorFactor:3 \
        #sheen/sheenRoughnessFactor #specular/specularFactor #specular/specularColorFactor:3 \
        #transmission/transmissionFactor #volume/thicknessFactor #volume/attenuationDistance \
        #volume/attenuationColor:3";
    let groups = [
        ("/materials/0", of_material),
        (LIGHT, "color:3 intensity range spot/innerConeAngle spot/outerConeAngle"),
        ("/cameras/0/perspective", "yfov aspectRatio znear zfar"),
        ("/cameras/1/orthographic", "xmag ymag znear zfar"),
    ];
    let outline = |scene: &Scene| {
        let mut material = scene.materials[0].clone();
        let maps = Vec::from_iter(material.maps.drain(..).map(|map| map.sampling));
        // It says only whether the file has the extension.
        material.emission = None;
        format!("{:?}", (material, maps, &scene.lights, &scene.cameras))
    };
    for (owner, paths) in groups {
        for path in paths.split_whitespace() {
            let (path, width) = path.split_once(':').unwrap_or((path, "1"));
            let path = path.replace('#', "@materials_").replace('@', "extensions/KHR_");
            let (pointer, end) =
                (format!("{owner}/{path}"), &[0.25, 0.5, 0.75, 0.125][..width.parse().unwrap()]);
            let mut written = stage();
            let value = path
                .split('/')
                .fold(written.root.pointer_mut(owner).unwrap(), |own, key| &mut own[key]);
            *value = if let [only] = end { json!(only) } else { json!(end) };
            let scene = played(&animate(stage(), &pointer, end), 2.0);
            assert_eq!(outline(&scene), outline(&played(&written, 0.0)), "{pointer}");
            assert_eq!(scene.clips[0].pointers[0].pointer(), pointer);
        }
    }
}

#[test]
fn visibility_steps_and_one_morph_can_be_animated_alone() {
    let gltf = animate(animate(stage(), VISIBLE, &[0.0]), "/nodes/0/weights/1", &[0.0]);
    let [halfway, end] = [1.0, 2.0].map(|seconds| played(&gltf, seconds));
    assert_eq!([halfway.visibility(), end.visibility()], [[true, true], [true, false]]);
    assert_eq!(halfway.nodes[1].weights.as_deref(), Some(&[0.0, 0.5][..]));
    assert_eq!(end.clips[0].duration(), 2.0);
}

#[test]
fn any_other_pointer_keeps_its_text_and_its_keys_and_changes_nothing() {
    let cases = [
        ("/nodes/0/extras/wind", Target::Node(1)),
        ("/materials/0/extensions/VENDOR_fur/roughnessFactor", Target::Material(0)),
        ("/extensions/VENDOR_fog/range", Target::Other),
        ("", Target::Other),
    ];
    for (pointer, target) in cases {
        let scene = played(&animate(stage(), pointer, &[3.0, 5.0]), 2.0);
        let (own, mut value) = (&scene.clips[0].pointers[0], [0.0; 2]);
        own.sample(1.0, &mut value);
        assert_eq!((own.pointer(), own.target(), own.parameter()), (pointer, target, None));
        assert_eq!((own.width(), value, scene.materials[0].roughness), (2, [2.0, 3.0], 1.0));
    }
}

#[test]
fn a_pointer_at_what_is_not_there_or_with_values_of_the_wrong_size_is_left_out() {
    for pointer in ["/nodes/7/scale", "/materials/1/alphaCutoff", "/cameras/2/perspective/yfov"] {
        assert_warns(
            &animate(stage(), pointer, &[0.0]).game(),
            "a.glb",
            ErrorKind::Invalid,
            pointer,
        );
    }
    let game = animate(stage(), "/materials/0/emissiveFactor", &[0.0]).game();
    assert_warns(&game, "a.glb", ErrorKind::Invalid, "2 numbers for 2 keys");
    assert!(game.load::<Scene>("a.glb").clips[0].pointers.is_empty());
}

fn with_a_pointer_at_each_target() -> Gltf {
    let (intensity, scale) = (format!("{LIGHT}/intensity"), "/materials/0/normalTexture/scale");
    let near = "/cameras/1/orthographic/znear";
    let pointers =
        [VISIBLE, "/nodes/0/weights/1", "/materials/0/alphaCutoff", scale, &intensity, near];
    pointers.iter().fold(stage(), |gltf, pointer| animate(gltf, pointer, &[0.0]))
}

#[test]
fn a_model_points_each_placements_clip_at_that_placement() {
    let bytes = with_a_pointer_at_each_target().glb();
    let model = "<model><node scene='a.glb'/><node name='B' scene='b.glb'/></model>";
    let game =
        Game::new(&[("a.glb", bytes.clone()), ("b.glb", bytes), ("m.model.xml", model.into())]);
    let scene = game.load::<Scene>("m.model.xml");
    let pointers = &scene.clip("B/").unwrap().pointers;
    let wanted = [
        Target::Node(5),
        Target::Morph(5, 1),
        Target::Material(1),
        Target::Map(1, Role::Normal),
        Target::Light(1),
        Target::Camera(3),
    ];
    assert_eq!(Vec::from_iter(pointers.iter().map(|own| own.target())), wanted);
    assert_eq!(
        (&*scene.nodes[5].name, pointers[0].parameter()),
        ("Sail", Some(Parameter::Visibility))
    );
}

#[test]
fn damage_to_pointers_and_extensions_is_survived() {
    let fur = json!({"VENDOR_fur": {"maskTexture": {"index": 0}}, "KHR_materials_sheen": {}});
    let gltf = with_a_pointer_at_each_target().with("/materials/0/extensions", fur);
    survives_damage::<Scene>("a.glb", "", &gltf.glb(), b"0129/ ");
}
