//! Each limit that a setting moves: a file at it loads, and one just past it says what to raise.

use sutler::{Animation, Component, ErrorKind, Kind, Scene, Shader, Xml};

use crate::game::Game;

#[track_caller]
fn is_held_to<T: Kind>(key: &str, max: usize, name: &str, content: &str) {
    let game = Game::new(&[(name, content), ("sutler.toml", &format!("{key} = {}", max - 1))]);
    let error = game.assets.load::<T>(name).map(drop).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TooLarge, "{error}");
    assert!(error.remedy().unwrap().contains(key), "{error}");

    game.assets.set_setting(name, key, &max.to_string()).unwrap();
    for _ in 0..20 {
        game.assets.update();
    }
    game.load::<T>(name);
}

/// A star of so many corners, which is concave.
fn star(corners: usize) -> (String, String) {
    let vertex = |at: usize| {
        let (y, x) = (at as f32 / corners as f32 * std::f32::consts::TAU).sin_cos();
        let radius = [2.0, 1.0][at % 2];
        format!("v {} {} 0\n", x * radius, y * radius)
    };
    let face: String = (1..=corners).map(|number| format!(" {number}")).collect();
    ((0..corners).map(vertex).collect(), format!("f{face}\n"))
}

#[test]
fn xml_is_held_to_its_depth_and_its_nodes() {
    is_held_to::<Xml>("limit_depth", 300, "a.xml", &("<a>".repeat(300) + &"</a>".repeat(300)));
    // The document itself is one.
    is_held_to::<Xml>("limit_xml_nodes", 5, "a.xml", "<a><b/><b/><b/></a>");
}

#[test]
fn scenes_and_components_are_held_to_their_nodes() {
    let gltf = r#"{"asset":{"version":"2.0"},"nodes":[{},{},{}]}"#;
    is_held_to::<Scene>("limit_nodes", 3, "a.gltf", gltf);
    let tree = "<component><node><node/><node/></node></component>";
    is_held_to::<Component>("limit_nodes", 3, "a.component.xml", tree);
}

#[test]
fn concave_polygons_are_held_to_their_corners_each_and_together() {
    let (vertices, face) = star(1000);
    is_held_to::<Scene>("limit_corners", 1000, "a.obj", &format!("{vertices}{face}"));
    let with = |faces| {
        let obj = vertices.clone() + &face.repeat(faces);
        Game::new(&[("a.obj", &*obj), ("sutler.toml", "limit_corners = 1000")])
    };
    with(4).load::<Scene>("a.obj");
    with(5).fails::<Scene>("a.obj", ErrorKind::TooLarge, "too many concave polygons");
}

#[test]
fn animations_and_shaders_are_held_to_their_frames_and_bytes() {
    let clips = "<animations texture='art/sheet.png' columns='4' rows='2'/>";
    is_held_to::<Animation>("limit_frames", 8, "a.anim.xml", clips);
    let source = format!("// {}\n", "-".repeat(96));
    is_held_to::<Shader>("limit_shader_bytes", 100, "a.wgsl", &source);
}

#[test]
fn xml_is_held_to_its_attributes_and_namespaces_cost_nothing() {
    let tag = |count: usize, name: &str| {
        (0..count).map(|at| format!(" {name}{at}='>'")).collect::<String>()
    };
    let with = |count| Game::new(&[("a.xml", format!("<a{}>\"'</a>", tag(count, "b")))]);
    with(1024).load::<Xml>("a.xml");
    with(1025).fails::<Xml>("a.xml", ErrorKind::TooLarge, "more than 1024 attributes");

    let xml = format!("<a{}>{}</a>", tag(1000, "xmlns:p"), "<b xmlns:q='q'/>".repeat(20_000));
    let xml = Game::new(&[("a.xml", xml)]).load::<Xml>("a.xml");
    assert_eq!((xml.root().attributes().count(), xml.root().children().len()), (0, 20_000));
}
