//! Skins, morphs and clips.

use sutler::scene::Property;

use super::*;

/// A triangle whose top corner follows `Hand`. That was bound 1 m up and saved 3 m up, in `Arm`.
pub(super) fn rigged() -> (Fbx, usize, usize) {
    let (mut file, _, mesh) = one_mesh(&[], TRIANGLE);
    let arm = file.node(0, "Arm", &[]);
    let hand = file.node(arm, "Hand", &["Lcl_Translation Vector 0,300,0"]);
    let skin = file.add(mesh, "Deformer::", "Skin", "");
    file.cluster(skin, arm, [0.0; 3], "0");
    file.cluster(skin, hand, [0.0, 100.0, 0.0], "2");
    let layer = file.take("Wave", 0.0, 1.0);
    file.animate(layer, arm, "Lcl Rotation|Z", &[(0.0, 0.0), (1.0, 90.0)]);
    (file, mesh, layer)
}

/// Gives a mesh a channel at 25%, with an in-between at 50%.
pub(super) fn add_smile(file: &mut Fbx, mesh: usize) -> usize {
    let deformer = file.add(mesh, "Deformer::Face", "BlendShape", "");
    let body = array("FullWeights", "50,100") + &properties(&["DeformPercent Number 25"]);
    let channel = file.add(deformer, "Deformer::Face.Smile", "BlendShapeChannel", &body);
    for (name, offset) in [("Geometry::Half", "0,0,10"), ("Geometry::Smile", "0,0,100")] {
        file.add(channel, name, "Shape", &(array("Indexes", "1") + &array("Vertices", offset)));
    }
    channel
}

#[test]
fn a_skin_rests_in_its_bind_pose_and_a_clip_starts_from_the_saved_one() {
    let scene = load(&rigged().0);
    let hand = scene.node_index("Hand").unwrap();
    assert_near(&scene.nodes[hand].transform.translation, &[0.0, 1.0, 0.0]);
    assert_near(&scene.bounds().unwrap().max, &[1.0, 1.0, 0.0]);
    // The second corner has no joint, so it stays with the mesh's node.
    let [start, end] = [0.0, 1.0].map(|time| skinned(&scene, time).concat());
    assert_near(&start, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 3.0, 0.0]);
    assert_near(&end, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, -3.0, 0.0, 0.0]);
    assert!(!keeps_source(&game(&rigged().0), "a.fbx"));
}

#[test]
fn a_file_of_only_a_skeleton_has_its_clips_cut_to_their_ranges() {
    let mut file = Fbx::default();
    let hips = file.add(0, "Model::Hips", "LimbNode", "");
    file.take("Take 001", 0.0, 5.0);
    let layer = file.take("Walk", 1.0, 3.0);
    file.animate(layer, hips, "Lcl Translation|X", &[(0.0, 0.0), (4.0, 400.0)]);
    let scene = load(&file);
    let [clip] = &scene.clips[..] else { panic!("{:?}", scene.clips) };
    assert_eq!((&*clip.name, clip.duration(), scene.meshes.len()), ("Walk", 2.0, 0));
    assert_near(&[0.0, 0.5, 2.0].map(|time| scene.pose(clip, time)[0][3][0]), &[1.0, 1.5, 3.0]);
}

#[test]
fn a_whole_turn_about_a_pivot_stays_on_it() {
    let (mut file, node, _) = one_mesh(&["RotationPivot Vector 100,0,0"], TRIANGLE);
    let layer = file.take("Spin", 0.0, 2.0);
    file.animate(layer, node, "Lcl Rotation|Z", &[(0.0, 0.0), (2.0, 360.0)]);
    let scene = load(&file);
    for time in [0.31, 1.0, 1.77] {
        let (sine, cosine) = (time * std::f32::consts::PI).sin_cos();
        let corners = drawn(&scene, &scene.pose(&scene.clips[0], time));
        assert_near(&corners[..6], &[1.0 - cosine, -sine, 0.0, 1.0, 0.0, 0.0]);
    }
}

#[test]
fn a_channel_passes_through_its_in_between_shape() {
    let (mut file, _, mesh) = one_mesh(&[], TRIANGLE);
    let channel = add_smile(&mut file, mesh);
    let layer = file.take("Talk", 0.0, 1.0);
    file.animate(layer, channel, "DeformPercent", &[(0.0, 0.0), (1.0, 100.0)]);
    let scene = load(&file);
    let morphs = first_geometry(&scene).morphs();
    assert_eq!([&*morphs[0].name, &*morphs[1].name], ["Half", "Smile"]);
    assert_near(&morphs[1].positions.concat()[..6], &[0.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
    assert_near(&scene.meshes[0].weights, &[0.5, 0.0]);
    let keys = &scene.clips[0].channels[0];
    assert_eq!(keys.property(), Property::Weights);
    for (time, wanted) in [(0.25, [0.5, 0.0]), (0.5, [1.0, 0.0]), (0.875, [0.25, 0.75])] {
        let mut weights = [0.0; 2];
        keys.sample(time, &mut weights);
        assert_near(&weights, &wanted);
    }
}

#[test]
fn a_clip_can_hide_a_node() {
    let (mut file, node, _) = one_mesh(&["Visibility Visibility 1"], TRIANGLE);
    let layer = file.take("Blink", 0.0, 2.0);
    file.animate(layer, node, "Visibility", &[(0.0, 1.0), (1.0, 0.0)]);
    let loaded = load(&file);
    let mut scene = Scene::clone(&loaded);
    for (time, shows) in [(1.5, false), (0.2, true)] {
        loaded.clips[0].apply(&mut scene, time);
        assert_eq!(scene.nodes[0].is_visible, shows);
    }
}
