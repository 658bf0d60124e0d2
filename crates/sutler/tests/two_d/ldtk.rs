//! LDtk projects, written here with only what a game reads.

use serde_json::{Value, json};
use sutler::ldtk::{Field, Level};
use sutler::{AnyKey, ErrorKind, Key, Ldtk, Relation, Status};

use crate::{Game, saved_on_windows, survives_damage, white_png};

fn level(name: &str, iid: &str, neighbour: &str) -> Value {
    let field = |kind: &str, value: Value| json!({ "__identifier": kind, "__type": kind, "__value": value });
    let layer = |name: &str, values: Value, tiles: Value, entities: Value| {
        json!({
            "__identifier": name, "__cWid": 2, "__cHei": 1, "__gridSize": 8, "__opacity": 1, "__pxTotalOffsetX": 0,
            "__pxTotalOffsetY": 0, "__tilesetDefUid": (name == "Walls").then_some(7), "intGridCsv": values, "autoLayerTiles": tiles,
            "gridTiles": [], "entityInstances": entities,
        })
    };
    let door = json!({ "__identifier": "Door", "iid": "door", "__pivot": [0.5, 1], "px": [4, 8], "width": 2, "height": 2, "fieldInstances": [
        field("Int", json!(null)), field("Float", json!(2)), field("Color", json!("#FF8001")),
        field("Array<LocalEnum.Item>", json!(["Key", null])), field("FilePath", json!("../notes/a.txt")),
        field("Point", json!({ "cx": 1, "cy": 0 })), field("Tile", json!({ "tilesetUid": 7, "x": 8, "y": 0, "w": 16, "h": 8 })),
        field("EntityRef", json!({ "entityIid": "door", "levelIid": neighbour })), field("Future", json!({ "a": 1 })),
    ]});
    json!({
        "identifier": name, "iid": iid, "uid": iid.len(), "worldX": 16, "worldY": 0, "pxWid": 16, "pxHei": 8, "__bgColor": "#000080",
        "__neighbours": [{ "levelIid": neighbour, "dir": "e" }],
        "layerInstances": [
            layer("Things", json!([]), json!([]), json!([door])),
            layer("Walls", json!([0, 3]), json!([{ "px": [8, 0], "src": [0, 8], "f": 2, "t": 5 }]), json!([])),
        ],
    })
}

fn project() -> String {
    let mut far = level("Far", "f-a-r", "cave");
    (far["layerInstances"], far["externalRelPath"]) = (Value::Null, json!("game/Far.ldtkl"));
    let world = |name: &str, levels: Value| json!({ "identifier": name, "worldLayout": "Free", "levels": levels });
    let tileset = |uid: u8, path: &str| json!({ "uid": uid, "identifier": "Tiles", "relPath": path, "tileGridSize": 8 });
    format!(
        "{:#}",
        json!({
            "defs": { "tilesets": [tileset(7, r"..\Art\sheet.png"), tileset(8, "../../outside.png")] },
            "worlds": [world("Over", json!([level("Cave", "cave", "f-a-r"), far, level("Twin", "one", "")])), world("Under", json!([level("Twin", "second", "")]))],
        })
    )
}

fn game() -> Game {
    let far = level("Far", "f-a-r", "cave").to_string();
    Game::new(&[
        ("maps/game.ldtk", saved_on_windows(&project())),
        ("maps/game/far.ldtkl", far.into()),
    ])
}

#[test]
fn levels_load_on_demand_and_name_their_neighbours() {
    let game = game();
    game.files.insert("maps/outside.png", "GIF89a and so on").unwrap();
    let project = game.load::<Ldtk>("maps/game.ldtk");
    let keys: Vec<_> =
        project.levels().map(|level| &level.key.as_str()["maps/game.ldtk".len()..]).collect();
    assert_eq!(
        (keys, &*project.worlds[1].name),
        (vec!["#Cave", "#Far", "#one", "#second"], "Under")
    );
    assert!(project.tilesets[0].texture.is_some() && project.tilesets[1].texture.is_none());

    let cave = game.assets.load::<Level>("maps/game.ldtk#cave").unwrap();
    let far = cave.read().neighbors[0].key.clone();
    let named: Vec<_> = cave
        .info()
        .dependencies()
        .into_iter()
        .filter(|edge| edge.relation() == Relation::Refers)
        .collect();
    assert_eq!(
        (named[0].key().as_str(), game.assets.status(&far)),
        ("maps/game.ldtk#Far", Status::Unloaded)
    );
    let far = game.assets.load(&far).unwrap().snapshot();
    assert_eq!(far.layers[0].tileset.as_ref().unwrap().texture, project.tilesets[0].texture);
    game.fails::<Level>(
        "maps/game.ldtk#twin",
        ErrorKind::BadDescriptor,
        "a name that only one has",
    );
    assert!(
        game.load::<Ldtk>("maps/game.ldtk{AllLevels}").levels().all(|level| level.held.is_some())
    );
}

#[test]
fn layers_tiles_and_fields_have_their_values() {
    let cave = game().assets.load::<Level>("maps/game.ldtk#Cave").unwrap();
    let (picture, cave) = (cave.info().preview().unwrap(), cave.snapshot());
    let [walls, things] = &cave.layers[..] else { panic!() };
    assert_eq!([walls.value(1, 0), walls.value(2, 0), walls.value(0, 1)], [Some(3), None, None]);
    assert_eq!(
        (
            walls.tiles[0].source,
            [walls.tiles[0].flip_x, walls.tiles[0].flip_y],
            walls.tiles[0].opacity
        ),
        ([0, 8], [false, true], 1.0)
    );
    let mut fields = things.entities[0].fields.clone();
    assert!(
        matches!(fields.remove("Tile"), Some(Field::TilesetRect(sprite)) if sprite.rect.width == 16)
    );
    assert_eq!(
        fields.values().map(|field| format!("{field:?}")).collect::<Vec<_>>(),
        [
            r#"List([Enum("Key"), Null])"#,
            "Color([255, 128, 1])",
            r#"Entity { entity: "door", level: "f-a-r" }"#,
            r#"File("notes/a.txt")"#,
            "Number(2.0)",
            r#"Other(Object {"a": Number(1)})"#,
            "Null",
            "Point([1, 0])",
        ]
    );
    let pixels = picture.rgba8().as_chunks::<4>().0;
    assert_eq!(
        [pixels[0], pixels[8], pixels[6 * 16 + 3]],
        [[0, 0, 128, 255], [255; 4], [255, 210, 0, 255]]
    );
}

/// The level, and what loading it reports.
fn load_alone(level: Value) -> (std::sync::Arc<Level>, Vec<String>) {
    let tileset = json!({
        "uid": 7, "identifier": null, "relPath": "art/sheet.png", "pxWid": 40, "tileGridSize": 8.0, "spacing": 1, "padding": 2,
        "customData": [{ "tileId": null, "data": "a" }, null], "enumTags": [{ "enumValueId": "Wet", "tileIds": [1, null, -1] }],
    });
    let door = json!({ "identifier": "Door", "width": 3, "height": 5, "pivotX": 0.5, "pivotY": 1 });
    let project = json!({ "defs": { "tilesets": [tileset], "entities": [door] }, "worlds": null, "levels": [level] });
    let game = Game::new(&[("a.ldtk", project.to_string())]);
    let level = game.assets.load::<Level>("a.ldtk#Cave").unwrap();
    (level.snapshot(), level.info().warnings().iter().map(|it| it.message().into()).collect())
}

#[test]
fn a_tile_that_lacks_its_id_or_its_source_gets_it_from_the_other() {
    let mut cave = level("Cave", "cave", "");
    assert_eq!(load_alone(cave.clone()).1, [""; 0]);
    cave["layerInstances"][1]["intGridCsv"] = json!([null, 3.0]);
    cave["layerInstances"][1]["autoLayerTiles"] = json!([
        { "px": [0, 0], "src": [20, 11], "f": 0, "t": null },
        { "px": [7.6, 0], "src": [20, 11], "f": null, "t": -1, "a": null },
        { "px": [8, 0], "src": [null, null], "f": 0, "t": 6 },
        { "px": null, "src": [2, 2], "f": 0, "t": 0 },
        null,
    ]);
    let (cave, findings) = load_alone(cave);
    let walls = &cave.layers[0];
    let tiles: Vec<_> = walls.tiles.iter().map(|it| (it.position[0], it.source, it.id)).collect();
    assert_eq!(tiles, [(0, [20, 11], 6), (8, [20, 11], 6), (8, [20, 11], 6)]);
    assert_eq!(
        (&*walls.values, &*walls.tileset.as_ref().unwrap().tags["Wet"]),
        (&[0, 3][..], &[1][..])
    );
    assert_eq!(
        findings,
        [
            "has tiles that lack their id or their position in the tileset: 3 in Cave's layer Walls",
            "has tiles that cannot be drawn, and are left out: 1 in Cave's layer Walls",
            "has cells that are null, and count as empty: 1 in Cave's layer Walls",
        ]
    );
}

#[test]
fn any_field_but_a_name_or_a_size_may_be_null() {
    fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
        for (key, inner) in value.as_object().into_iter().flatten() {
            pointers(inner, format!("{at}/{key}"), all);
        }
        for (index, inner) in value.as_array().into_iter().flatten().enumerate() {
            pointers(inner, format!("{at}/{index}"), all);
        }
        all.push(at);
    }
    let (cave, mut all) = (level("Cave", "cave", ""), Vec::new());
    pointers(&cave, String::new(), &mut all);
    all.pop();
    let needed = ["identifier", "pxWid", "pxHei", "__cWid", "__cHei", "__gridSize"];
    all.retain(|pointer| !needed.iter().any(|name| pointer.ends_with(name)));
    assert!(all.len() > 80);
    for pointer in all {
        let mut cave = cave.clone();
        *cave.pointer_mut(&pointer).unwrap() = Value::Null;
        assert_eq!(load_alone(cave).0.size, [16, 8], "{pointer}");
    }
}

#[test]
fn a_level_from_before_version_0_8_has_its_grid_and_its_entities_sizes() {
    let mut cave = level("Cave", "cave", "");
    cave["layerInstances"][0]["entityInstances"] =
        json!([{ "__identifier": "Door", "px": [4, 8] }]);
    let walls = cave["layerInstances"][1].as_object_mut().unwrap();
    walls.remove("intGridCsv");
    walls.insert("intGrid".into(), json!([{ "coordId": 1, "v": 0 }]));
    let (cave, findings) = load_alone(cave);
    let door = &cave.layers[1].entities[0];
    assert_eq!((&*cave.layers[0].values, door.size, door.pivot), (&[0, 1][..], [3, 5], [0.5, 1.0]));
    assert_eq!(findings, [""; 0]);
}

#[test]
fn saving_a_level_or_a_tileset_reloads_only_what_it_must() {
    let game = game();
    let [cave, far] = ["Cave", "Far"]
        .map(|name| game.assets.load::<Level>(format!("maps/game.ldtk#{name}")).unwrap());
    let revision = cave.revision();
    game.files
        .insert(
            "maps/game/far.ldtkl",
            level("Far", "f-a-r", "").to_string().replace("#000080", "#010203"),
        )
        .unwrap();
    game.files.insert("art/sheet.png", white_png(64, 64)).unwrap();
    game.assets.reload_changed();
    let width =
        cave.read().layers[0].tileset.as_ref().unwrap().texture.as_ref().unwrap().read().width();
    assert_eq!((far.read().color, cave.revision(), width), ([1, 2, 3], revision, 64));
}

#[test]
fn a_broken_level_fails_alone_and_by_its_own_file() {
    let game = game();
    game.files
        .insert("maps/game/far.ldtkl", level("Far", "", "").to_string().replace("[0,3]", "[0,3,3]"))
        .unwrap();
    game.fails::<Level>(
        "maps/game.ldtk#Far",
        ErrorKind::Invalid,
        "far.ldtkl\": the layer Walls has 3 values for 2×1 cells",
    );
    let game = self::game();
    game.files
        .insert(
            "maps/game/far.ldtkl",
            level("Far", "", "").to_string().replace("\"f\":2", "\"f\":\"y\""),
        )
        .unwrap();
    game.fails::<Level>(
        "maps/game.ldtk#Far",
        ErrorKind::Invalid,
        "in layerInstances[1].autoLayerTiles[0].f: invalid type",
    );
    assert_eq!(game.load::<Ldtk>("maps/game.ldtk").levels().count(), 4);
    survives_damage::<Level>(
        "maps/game.ldtk",
        "#Cave",
        project().replace([' ', '\n'], "").as_bytes(),
        b"09-",
    );
}

#[test]
fn a_tools_key_holds_a_projects_levels_or_names_one_of_them() {
    let project = |descriptor| AnyKey::from(Key::<Ldtk>::from(descriptor));
    assert_eq!(Ldtk::with_levels(project("a.ldtk")), project("a.ldtk{AllLevels}"));
    let level = AnyKey::from(Key::<Level>::from("a.LDtk#Cave"));
    assert_eq!(Ldtk::with_levels(project("a.LDtk#Cave")), level);
    assert_eq!(Ldtk::with_levels(level.clone()), level);
}
