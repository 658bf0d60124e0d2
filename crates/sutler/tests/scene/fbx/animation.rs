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

/// An arm that swings a triangle, under a root with these properties.
fn skeleton(mut file: Fbx, root: &[&str]) -> Fbx {
    let armature = file.node(0, "Armature", root);
    let mut bone = |parent, name: &str, list: &[&str]| {
        let node = file.add(parent, &format!("Model::{name}"), "LimbNode", &properties(list));
        file.add(node, "NodeAttribute::", "LimbNode", "TypeFlags: \"Skeleton\"");
        node
    };
    let arm = bone(armature, "Arm", &["Lcl_Translation Vector 0,0,1"]);
    let hand = bone(arm, "Hand", &["Lcl_Translation Vector 0,1,0"]);
    file.mesh(hand, &polygons("0,0,0,1,0,0,0,2,3", "0,1,-3"));
    let layer = file.take("Swing", 0.0, 1.0);
    file.animate(layer, armature, "Lcl Translation|X", &[(0.0, 0.0), (1.0, 1.0)]);
    file.animate(layer, arm, "Lcl Rotation|Z", &[(0.0, 0.0), (1.0, 90.0)]);
    file.animate(layer, hand, "Lcl Translation|Y", &[(0.0, 1.0), (1.0, 2.0)]);
    file
}

/// The character must be drawn as the other file is, in the pose of that one's clip.
#[track_caller]
fn assert_clip_fits(character: &Fbx, other: &Fbx) {
    let (mut character, other) = (Scene::clone(&load(character)), load(other));
    let mut posed = Scene::clone(&other);
    other.clips[0].apply(&mut posed, 0.5);
    for channel in &other.clips[0].channels {
        let source = &posed.nodes[channel.node()];
        let index = character.node_index(&source.name).unwrap();
        character.nodes[index].matrix = source.matrix;
    }
    let [found, wanted] = [character, posed].map(|scene| drawn(&scene, &scene.world_matrices()));
    assert_near(&found, &wanted);
}

#[test]
fn a_clip_fits_its_character_whatever_else_is_in_either_file() {
    let blender = Fbx { creator: BLENDER, ..Fbx::default() };
    let settings = vec!["UpAxis int 1", "OriginalUpAxis int 2", "UnitScaleFactor double 100"];
    let max = Fbx { settings, ..Fbx::default() };
    for (empty, root) in [
        (&blender, ["Lcl_Rotation Vector -90,0,0", "Lcl_Scaling Vector 100,100,100"]),
        (&blender, ["Lcl_Rotation Vector -90,0,0", "Lcl_Scaling Vector 50,50,50"]),
        (&max, ["PreRotation Vector -90,0,0", "RotationActive bool 1"]),
    ] {
        let alone = skeleton(empty.clone(), &root);
        let mut with_props = empty.clone();
        for name in ["Sword", "Shield"] {
            with_props.node(0, name, &[]);
        }
        let with_props = skeleton(with_props, &root);
        assert_clip_fits(&with_props, &alone);
        assert_clip_fits(&alone, &with_props);
    }
}

#[test]
fn a_clip_fits_its_character_however_blenders_armature_was_turned() {
    let posed = |turn| {
        let file = Fbx { creator: BLENDER, ..Fbx::default() };
        skeleton(file, &[turn, "Lcl_Scaling Vector 100,100,100"])
    };
    let standing = posed("Lcl_Rotation Vector -90,0,0");
    assert_clip_fits(&standing, &posed("Lcl_Rotation Vector -180,0,0"));
    assert_clip_fits(&standing, &posed("Lcl_Rotation Vector 0,0,0"));
}

#[test]
fn a_take_that_holds_a_property_at_another_value_keeps_the_source() {
    for (held, is_kept) in [(33.3, false), (0.0, true)] {
        let mut file = Fbx::default();
        let lamp = file.node(0, "Lamp", &[]);
        let light =
            file.add(lamp, "NodeAttribute::", "Light", &properties(&["Intensity Number 33.3"]));
        let layer = file.take("Hold", 0.0, 1.0);
        file.animate(layer, light, "Intensity", &[(0.0, held), (1.0, held)]);
        assert_eq!(keeps_source(&game(&file), "a.fbx"), is_kept, "{held}");
    }
}

#[test]
fn a_property_that_a_take_lists_with_no_curve_stays_as_it_is() {
    let (mut file, node, _) = one_mesh(&["Visibility Visibility 1", "Kind Number! 5"], TRIANGLE);
    let layer = file.take("Slide", 0.0, 1.0);
    file.animate(layer, node, "Lcl Translation|X", &[(0.0, 0.0), (1.0, 100.0)]);
    for (property, default) in
        [("Visibility", "d|Visibility Number 1"), ("Kind", "d|Kind Number 5")]
    {
        let listed = file.add(layer, "AnimationCurveNode::", "", &properties(&[default]));
        file.connect_property(listed, node, property);
    }
    assert!(load(&file).clips[0].pointers.is_empty());
    assert!(!keeps_source(&game(&file), "a.fbx"));
}
