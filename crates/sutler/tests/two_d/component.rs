//! Components and scenes.

use sutler::{Component, ErrorKind, Relation};

use crate::{Game, saved_on_windows, survives_damage};

const LAMP: &str = r#"<component formatVersion="13" name="Lamp">
<node kind="Sprite" name="Post" x="99" texture="art/sheet.png" groups="lights, props" zIndex="-2" glow="yes">
  <node name="Bulb" x="1,5"/><script name="Flicker"><prop name="rate" value="3"/></script>
  <animation sheet="art/sheet.png"/>
</node>
<node kind="Light" y="2" tilemap="a.map"/>
</component>"#;

const TOWN: &str = r#"<scene name="Town"><node kind="Component" component="parts/lamp.component.xml" name="Left" x="10" rotation="90" scaleX="2" visible="0">
<node name="Moth"/></node><node><entity component="parts/lamp.component.xml"/></node></scene>"#;

fn game() -> Game {
    Game::new(&[
        (
            "parts/lamp.component.xml",
            saved_on_windows(&LAMP.replace("<node kind=\"Light\"", "<NODE Kind=\" Light \"")),
        ),
        ("town.scene.xml", TOWN.into()),
    ])
}

#[test]
fn nodes_keep_what_sutler_reads_and_what_it_does_not() {
    let lamp = game().assets.load::<Component>("parts/lamp.component.xml").unwrap();
    let root = lamp.read().root.clone();
    assert_eq!(
        (&*root.kind, root.z_index, &root.groups[..]),
        ("Sprite", -2, &["lights".into(), "props".into()][..])
    );
    assert!(root.attributes.contains(&("glow".into(), "yes".into())));
    assert_eq!(
        (&*root.scripts[0].name, &root.scripts[0].properties[0]),
        ("Flicker", &("rate".into(), "3".into()))
    );
    assert!(root.texture.is_some() && root.extras[0].sheet == root.texture);
    assert!(
        lamp.info()
            .dependencies()
            .iter()
            .any(|edge| edge.relation() == Relation::Refers && edge.key().as_str() == "a.map")
    );
}

#[test]
fn an_instance_takes_its_components_place_and_follows_its_reloads() {
    let game = game();
    let town = game.assets.load::<Component>("town.scene.xml").unwrap();
    let outline = || -> Vec<_> {
        let instances = town.read().instantiate().unwrap().into_iter();
        instances
            .map(|it| {
                format!(
                    "{} {} {:?} {:.1?} {}",
                    it.name(),
                    it.node.kind,
                    it.parent,
                    it.world[2],
                    it.is_visible
                )
            })
            .collect()
    };
    assert_eq!(
        outline(),
        [
            "Town Node2D None [0.0, 0.0] true",
            "Left Sprite Some(0) [10.0, 0.0] false",
            "Bulb Node2D Some(1) [10.0, 3.0] false",
            "Light Light Some(1) [8.0, -0.0] false",
            "Moth Node2D Some(1) [10.0, 0.0] false",
            "Node2D Node2D Some(0) [0.0, 0.0] true",
        ]
    );
    assert!(town.read().root.children[1].extras[0].component.is_some());
    game.files
        .insert("parts/lamp.component.xml", r#"<component><node kind="Stump"/></component>"#)
        .unwrap();
    game.assets.reload_changed();
    assert_eq!(
        outline()[1..3],
        ["Left Stump Some(0) [10.0, 0.0] false", "Moth Node2D Some(1) [10.0, 0.0] false"]
    );
}

#[test]
fn components_that_hold_themselves_or_explode_are_refused() {
    let holding = |number: usize, times| {
        let inner = format!(r#"<node kind="Component" component="{number}.component.xml"/>"#);
        format!("<component><node/>{}</component>", inner.repeat(times))
    };
    Game::new(&[("0.component.xml", holding(0, 1))]).fails::<Component>(
        "0.component.xml",
        ErrorKind::Cycle,
        "circle",
    );
    let files: Vec<_> = (0..12)
        .map(|number| {
            (
                format!("{number}.component.xml"),
                holding(number + 1, if number < 11 { 10 } else { 0 }),
            )
        })
        .collect();
    let game = Game::new(&files.iter().map(|(name, text)| (&**name, text)).collect::<Vec<_>>());
    game.fails::<Component>("0.component.xml", ErrorKind::TooLarge, "more than 1048576 nodes");
    assert_eq!(game.load::<Component>("8.component.xml").instantiate().unwrap().len(), 1111);

    let deep = format!("<scene>{}{}</scene>", "<node>".repeat(255), "</node>".repeat(255));
    let game = Game::new(&[
        ("deep.scene.xml", &*deep),
        ("empty.component.xml", "<component/>"),
        ("a.scene.xml", "<scene>\n<node x='left'/></scene>"),
    ]);
    assert_eq!(game.load::<Component>("deep.scene.xml").instantiate().unwrap().len(), 256);
    game.fails::<Component>("empty.component.xml", ErrorKind::Invalid, "needs a node");
    game.fails::<Component>("a.scene.xml", ErrorKind::Invalid, "line 2: x cannot be \"left\"");
    survives_damage::<Component>("a.component.xml", "", LAMP.as_bytes(), b"09-, a");
}
