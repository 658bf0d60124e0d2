//! LDtk projects, written here with only what a game reads.

use serde_json::{Value, json};
use sutler::ldtk::{Field, Level};
use sutler::{ErrorKind, Ldtk, Relation, Status};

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
