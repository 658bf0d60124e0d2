//! Nodes that are hidden or mirrored.

use super::*;

#[test]
fn a_hidden_node_hides_all_in_it_from_bounds_geometry_and_previews() {
    let visible = |is: bool| json!({"KHR_node_visibility": {"visible": is}});
    let mut gltf = Gltf::triangle().with("/extensionsRequired", json!(["KHR_node_visibility"]));
    gltf.push(
        "nodes",
        json!({"children": [2], "translation": [9, 0, 0], "extensions": visible(false)}),
    );
    gltf.push("nodes", json!({"name": "Ghost", "mesh": 0, "extensions": visible(true)}));
    let game = gltf.with("/scenes/0/nodes", json!([0, 1])).game();
    let (warnings, keeps_source) = parse_of(&game, "a.glb");
    assert!(warnings.is_empty() && !keeps_source, "{warnings:?}");

    let scene = game.load::<Scene>("a.glb");
    assert_eq!(Vec::from_iter(scene.nodes.iter().map(|node| node.is_visible)), [true, false, true]);
    assert_eq!(scene.visibility(), [true, false, false]);
    assert_eq!(scene.bounds().unwrap().max, [1.0, 1.0, 0.0]);
    assert_eq!(game.load::<Geometry>("a.glb").indices().len(), 3);
    assert_eq!(game.load::<Geometry>("a.glb#Ghost").indices().len(), 3);
    let info = |game: &Game| game.assets.load::<Scene>("a.glb").unwrap().info();
    let [with_ghost, plain] =
        [&game, &Gltf::triangle().game()].map(|it| info(it).preview().unwrap());
    assert!(with_ghost.rgba8()[..] == plain.rgba8()[..]);
    assert_eq!(info(&game).facts().get("hidden_nodes"), Some(&2_usize.into()));
}

#[test]
fn a_node_is_mirrored_if_it_and_those_it_is_in_flip_an_odd_number_of_axes() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        let (mut nodes, mut wanted, mut is_flipped) = (Vec::new(), Vec::new(), false);
        for depth in 0..4 {
            let size = random.choice([1e-4, 1.0, 50.0]).unwrap();
            let scale = [(); 3].map(|()| if random.bool() { size } else { -size });
            is_flipped ^= scale.iter().filter(|&&part| part < 0.0).count() % 2 == 1;
            let rotation = [(); 4].map(|()| random.f32() - 0.5);
            let children = Vec::from_iter((depth < 3).then_some(depth + 1));
            nodes.push(
                json!({"mesh": 0, "scale": scale, "rotation": rotation, "children": children}),
            );
            wanted.push(is_flipped);
        }
        let scene = Gltf::triangle().with("/nodes", json!(nodes)).game().load::<Scene>("a.glb");
        let rest = scene.world_matrices();
        assert_eq!(Vec::from_iter((0..4).map(|node| scene.is_mirrored(node, &rest))), wanted);
    }
}

#[test]
fn a_clip_can_mirror_a_skinned_mesh_by_its_joint_and_its_own_node_cannot() {
    let mut gltf = Gltf::rigged().with("/nodes/0/scale", json!([-1, 1, 1]));
    let scales = gltf.floats("VEC3", 2, &[1.0, 1.0, 1.0, 1.0, -1.0, 1.0]);
    let scene = gltf
        .with("/animations/0/samplers/0/output", json!(scales))
        .with("/animations/0/channels/0/target", json!({"node": 2, "path": "scale"}))
        .game()
        .load::<Scene>("a.glb");
    let is_mirrored = |seconds| scene.is_mirrored(0, &scene.pose(&scene.clips[0], seconds));
    assert_eq!([0.0, 2.0].map(is_mirrored), [false, true]);
}
