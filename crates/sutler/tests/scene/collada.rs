use sutler::scene::{Alpha, LightShape, Projection, Role};
use sutler::{ErrorKind, Geometry, Scene, Wrap};

use crate::*;

/// In centimetres with Z up: a flag on a pole, whose top joint turns about Z.
const FLAG: &str = r##"<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema">
<asset><unit meter="0.01"/><up_axis>Z_UP</up_axis></asset>
<library_images><image id="cloth"><init_from>file:///C:/My%20Art/art/sheet.png</init_from></image></library_images>
<library_effects><effect id="cloth"><profile_COMMON>
  <newparam sid="surface"><surface type="2D"><init_from>cloth</init_from></surface></newparam>
  <newparam sid="sampler"><sampler2D><source>surface</source><wrap_s>MIRROR</wrap_s></sampler2D></newparam>
  <technique sid="common"><phong><diffuse><texture texture="sampler" texcoord="UV"/></diffuse>
    <transparent opaque="RGB_ZERO"><color>0.25 0.25 0.25 1</color></transparent></phong></technique>
</profile_COMMON></effect></library_effects>
<library_materials><material id="cloth" name="Cloth"><instance_effect url="#cloth"/></material></library_materials>
<library_cameras><camera id="eye"><optics><technique_common><perspective>
  <xfov>90</xfov><aspect_ratio>1</aspect_ratio><znear>10</znear></perspective></technique_common></optics></camera></library_cameras>
<library_lights><light id="sun"><technique_common><directional><color>1 0.5 0</color></directional></technique_common></light></library_lights>
<library_geometries><geometry id="flag"><mesh>
  <source id="at"><float_array>0 0 0 100.5 0 0 0 0 200</float_array><technique_common><accessor stride="3"/></technique_common></source>
  <source id="uv"><float_array>9 0.5 0.25</float_array><technique_common><accessor stride="3"><param/><param name="S"/><param name="T"/></accessor></technique_common></source>
  <vertices id="corners"><input semantic="POSITION" source="#at"/></vertices>
  <polylist material="a"><input semantic="VERTEX" source="#corners" offset="0"/>
    <input semantic="TEXCOORD" source="#uv" offset="1" set="3"/><input semantic="TEXCOORD" source="#uv" offset="1" set="1"/>
    <vcount>3</vcount><p>0 0 1 0 2 0</p></polylist>
</mesh></geometry></library_geometries>
<library_controllers><controller id="rig"><skin source="#flag">
  <bind_shape_matrix>1 0 0 0 0 1 0 0 0 0 1 100 0 0 0 1</bind_shape_matrix>
  <source id="names"><Name_array>top</Name_array></source>
  <source id="binds"><float_array>1 0 0 0 0 1 0 0 0 0 1 -100 0 0 0 1</float_array></source>
  <source id="weights"><float_array>1</float_array></source>
  <joints><input semantic="JOINT" source="#names"/><input semantic="INV_BIND_MATRIX" source="#binds"/></joints>
  <vertex_weights><input semantic="JOINT" source="#names" offset="0"/><input semantic="WEIGHT" source="#weights" offset="1"/>
    <vcount>0 1 1</vcount><v>0 0 0 0</v></vertex_weights>
</skin></controller></library_controllers>
<library_animations><animation id="spin">
  <source id="times"><float_array>0 4</float_array></source><source id="angles"><float_array>0 360</float_array></source>
  <sampler id="keys"><input semantic="INPUT" source="#times"/><input semantic="OUTPUT" source="#angles"/></sampler>
  <channel source="#keys" target="pole/turn.ANGLE"/>
</animation></library_animations>
<library_visual_scenes><visual_scene id="scene">
  <node id="decoy" sid="top"/>
  <node id="pole" sid="top"><translate>0 0 100</translate><rotate sid="turn">0 0 1 0</rotate></node>
  <node id="Flag"><instance_controller url="#rig"><skeleton>#pole</skeleton><bind_material><technique_common>
    <instance_material symbol="a" target="#cloth"><bind_vertex_input semantic="UV" input_set="3"/></instance_material>
  </technique_common></bind_material></instance_controller></node>
  <node id="view"><lookat>0 -500 0 0 0 0 0 0 1</lookat><instance_camera url="#eye"/><instance_light url="#sun"/></node>
</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene>
</COLLADA>"##;

fn with(old: &str, new: &str) -> std::sync::Arc<Scene> {
    assert!(FLAG.contains(old), "{old}");
    Game::new(&[("a.dae", FLAG.replacen(old, new, 1))]).load("a.dae{Path=art}")
}

#[test]
fn a_mesh_alone_is_in_metres_with_y_up() {
    let flag = Game::new(&[("a.dae", FLAG)]).load::<Geometry>("a.dae#flag");
    assert_near(flag.positions().as_flattened(), &[0.0, 1.0, 0.0, 1.005, 1.0, 0.0, 0.0, 3.0, 0.0]);
    assert_eq!((flag.normals()[0], flag.uvs()[0][0]), ([0.0, 0.0, 1.0], [0.5, 0.75]));
}

#[test]
fn a_camera_looks_where_its_file_points_it() {
    let scene = with("", "");
    let world =
        scene.world_matrices()[scene.nodes.iter().position(|node| node.camera.is_some()).unwrap()];
    assert_near(&moved(&world, [0.0, 1.0, -1.0]), &[0.0, 1.0, 4.0]);
    let Projection::Perspective(angle) = scene.cameras[0].projection else { panic!() };
    assert_near(&[angle.to_degrees(), scene.cameras[0].near], &[90.0, 0.1]);
    assert_eq!(
        (scene.lights[0].shape, scene.lights[0].color),
        (LightShape::Directional, [1.0, 0.5, 0.0])
    );
}

#[test]
fn a_material_finds_its_image_in_either_version() {
    for scene in
        [with("", ""), with("<source>surface</source>", r##"<instance_image url="#cloth"/>"##)]
    {
        let (material, map) = (&scene.materials[0], scene.materials[0].map(Role::Color).unwrap());
        assert_eq!(
            (map.texture.key().as_str(), map.sampling.uv_set, map.sampling.wrap[0]),
            ("art/sheet.png", 1, Wrap::Mirror)
        );
        assert_near(&material.color, &[1.0, 1.0, 1.0, 0.75]);
        assert_eq!((&*material.name, material.alpha), ("Cloth", Alpha::Blend));
    }
    let hex: String = white_png(2, 2).iter().map(|byte| format!("{byte:02X} ")).collect();
    let embedded = with("file:///C:/My%20Art/art/sheet.png", &format!("<hex>{hex}</hex>"));
    assert_eq!(embedded.materials[0].maps[0].texture.read().width(), 2);
}

#[test]
fn a_joint_of_the_named_skeleton_turns_all_the_way_round() {
    let scene = with("", "");
    for (seconds, tip) in
        [(0.0, [1.005, 1.0, 0.0]), (1.0, [0.0, 1.0, -1.005]), (3.0, [0.0, 1.0, 1.005])]
    {
        assert_near(
            skinned(&scene, seconds)[..2].as_flattened(),
            [[0.0, 1.0, 0.0], tip].as_flattened(),
        );
    }
}

#[test]
fn clips_are_cut_from_the_animations() {
    let clip = r##"<library_animation_clips><animation_clip name="Late" start="1" end="2">
        <instance_animation url="#spin"/></animation_clip></library_animation_clips><scene>"##;
    let scene = with("<scene>", clip);
    assert_eq!((&*scene.clips[0].name, scene.clips[0].duration()), ("Late", 1.0));
    assert_near(&skinned(&scene, 1.0)[1], &[-1.005, 1.0, 0.0]);
}

#[test]
fn stepped_and_bezier_keys_are_followed() {
    let angle_at = |shape: &str, seconds| {
        let sources = format!(
            r##"<source id="how"><Name_array>{shape} {shape}</Name_array></source>
            <source id="in"><float_array>0 0 2.6667 0</float_array></source><source id="out"><float_array>1.3333 0 4 0</float_array></source>
            <sampler id="keys"><input semantic="INTERPOLATION" source="#how"/>
            <input semantic="IN_TANGENT" source="#in"/><input semantic="OUT_TANGENT" source="#out"/>"##
        );
        let [x, _, z] = skinned(&with(r#"<sampler id="keys">"#, &sources), seconds)[1];
        (-z).atan2(x).to_degrees().round()
    };
    // This curve is 360 t³.
    assert_eq!([angle_at("STEP", 3.0), angle_at("BEZIER", 2.0)], [0.0, 45.0]);
}

#[test]
fn a_morph_is_the_difference_from_its_base() {
    let morph = r##"<controller id="wave"><morph source="#flag">
        <source id="shapes"><IDREF_array>taller</IDREF_array></source><source id="much"><float_array>0.5</float_array></source>
        <targets><input semantic="MORPH_TARGET" source="#shapes"/><input semantic="MORPH_WEIGHT" source="#much"/></targets>
        </morph></controller><geometry id="taller"><mesh><vertices><input semantic="POSITION" source="#up"/></vertices>
        <source id="up"><float_array>0 0 0 100.5 0 0 0 0 300</float_array><technique_common><accessor stride="3"/></technique_common></source>
        </mesh></geometry><controller id="rig"><skin source="#wave">"##;
    let scene = with(r##"<controller id="rig"><skin source="#flag">"##, morph);
    assert_near(
        first_geometry(&scene).morphs()[0].positions[1..].as_flattened(),
        &[0.0, 0.0, 0.0, 0.0, 1.0, 0.0],
    );
    assert_eq!(*scene.meshes[0].weights, [0.5]);
}

#[test]
fn a_polygon_can_have_a_hole() {
    let text = r##"<COLLADA><library_geometries><geometry><mesh><vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
        <source id="s"><float_array>0 0 4 0 4 4 0 4 1 1 1 2 2 2 2 1</float_array><technique_common><accessor stride="2"/></technique_common></source>
        <polygons><input semantic="VERTEX" source="#v"/><ph><p>0 1 2 3</p><h>4 5 6 7</h></ph></polygons></mesh></geometry></library_geometries></COLLADA>"##;
    let areas = face_normals(&Game::new(&[("a.dae", text)]).load("a.dae"));
    assert_eq!((areas.len(), areas.iter().map(|normal| normal[2].abs()).sum::<f32>()), (8, 30.0));
}

#[test]
fn a_file_loads_the_same_however_it_is_saved() {
    let commas = with_decimal_commas(FLAG).replace("\"1,0\"", "\"1.0\"");
    assert_same_however_saved(
        "a.dae",
        FLAG,
        &[],
        &[
            commas,
            FLAG.replace("COLLADA ", "collada ")
                .replace("</COLLADA", "</collada")
                .replace("Z_UP", " z_up "),
        ],
    );
}

#[test]
fn a_reference_to_nothing_is_listed() {
    assert_eq!(with(r##"url="#sun""##, r##"url="#moon""##).missing, ["#moon"]);
}

#[test]
fn errors_give_their_line() {
    let refused = |change, words| assert_refused("a.dae", FLAG, change, ErrorKind::Invalid, words);
    refused(("<p>0 0 1", "<p>0 0 3"), "line 18: a primitive uses POSITION 3, and there are only 3");
    refused(("<p>0 0 1", "<p>0 1"), "line 21: it has 5 indices");
    refused(("<vcount>3<", "<vcount>4000000000<"), "4000000000 corners, and only 3");
    refused(("100.5", "100.5.1"), "line 16: \"100.5.1\" in <float_array> is not a number");
    refused(("<v>0 0 0 0", "<v>0 0 1 0"), "a joint or a weight that there is not");
    refused(("<skin source=\"#flag\"", "<skin source=\"#rig\""), "a controller must be");
    refused(
        ("<node id=\"Flag\">", "<node id=\"Flag\"><instance_node url=\"#Flag\"/>"),
        "\"Flag\" contains itself",
    );
}

#[test]
fn instancing_that_explodes_is_refused() {
    let chain = |links: usize, copies: usize| {
        let link = |at: usize| {
            format!(
                "<node id='n{at}'>{}</node>",
                format!("<instance_node url='#n{}'/>", at + 1).repeat(copies)
            )
        };
        let nodes: String = (0..links).map(link).collect();
        let text = format!(
            "<COLLADA><library_nodes>{nodes}</library_nodes><library_visual_scenes><visual_scene>{}",
            link(0)
        );
        Game::new(&[("a.dae", text + "</visual_scene></library_visual_scenes></COLLADA>")])
    };
    assert_eq!(chain(4, 3).load::<Scene>("a.dae").nodes.len(), 1 + 3 + 9 + 27);
    chain(60, 2).fails::<Scene>("a.dae", ErrorKind::TooLarge, "more than 1048576 nodes");
    chain(5000, 1).fails::<Scene>("a.dae", ErrorKind::TooLarge, "more than 256 deep");
}

#[test]
fn damage_is_survived() {
    survives_damage::<Scene>("a.dae", "", FLAG.as_bytes(), b"0129- #a");
}

#[test]
fn a_node_has_a_bounded_number_of_transforms() {
    let many = "<scale>1 1 1</scale>".repeat(257) + "</node>";
    assert_refused("a.dae", FLAG, ("</node>", &many), ErrorKind::Invalid, "256 transforms");
}

#[test]
fn a_parameter_can_be_a_vector() {
    let vector = FLAG
        .replace(r#"<param name="S"/><param name="T"/>"#, r#"<param name="ST" type="float2"/>"#);
    assert_same_however_saved("a.dae", FLAG, &[], &[vector]);
}
