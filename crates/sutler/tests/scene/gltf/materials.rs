//! Materials' extensions, variants, samplers and extras.

use std::sync::Arc;

use sutler::Texture;
use sutler::scene::{Material, MipMode};

use super::*;

const GLOSSY: &str = "KHR_materials_pbrSpecularGlossiness";

/// The file must load with no warning, and need no source.
#[track_caller]
fn whole(gltf: &Gltf) -> Arc<Scene> {
    let game = gltf.game();
    let (warnings, keeps_source) = parse_of(&game, "a.glb");
    assert!(warnings.is_empty() && !keeps_source, "{warnings:?}");
    game.load("a.glb")
}

#[track_caller]
fn with_extensions(extensions: Value) -> Material {
    let names = json!(extensions.as_object().unwrap().keys().collect::<Vec<_>>());
    let gltf = Gltf::textured().with("/materials/0/extensions", extensions);
    whole(&gltf.with("/extensionsUsed", names)).materials[0].clone()
}

/// One row of RGBA pixels, with this EXIF orientation.
fn row_png(pixels: &[[u8; 4]], orientation: u8) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, pixels.len() as u32, 1);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header().unwrap();
    let exif = [&b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"[..], &[orientation, 0, 0]];
    writer.write_chunk(png::chunk::ChunkType(*b"eXIf"), &exif.concat()).unwrap();
    writer.write_image_data(pixels.as_flattened()).unwrap();
    writer.finish().unwrap();
    bytes
}

fn pixels(material: &Material, role: Role) -> Vec<u8> {
    material.map(role).unwrap().texture.read().surface(0, 0).unwrap().to_rgba8().to_vec()
}

#[test]
fn an_empty_extension_has_the_defaults_of_its_specification() {
    let names = "anisotropy clearcoat dispersion emissive_strength ior iridescence sheen specular \
                 transmission volume";
    let empty = names.split_whitespace().map(|name| (format!("KHR_materials_{name}"), json!({})));
    let own = with_extensions(empty.collect());
    let (film, volume) = (own.iridescence.unwrap(), own.volume.unwrap());
    assert_eq!((own.ior, own.transmission, own.dispersion), (1.5, 0.0, 0.0));
    assert_eq!((own.specular_strength, own.specular_tint), (1.0, [1.0; 3]));
    assert_eq!((film.strength, film.ior, film.thickness), (0.0, 1.3, [100.0, 400.0]));
    assert_eq!(
        (volume.thickness, volume.attenuation_distance, volume.attenuation_color),
        (0.0, None, [1.0; 3])
    );
    assert_eq!((own.clearcoat.unwrap().strength, own.sheen.unwrap().color), (0.0, [0.0; 3]));
    let plain = with_extensions(json!({}));
    assert!(plain.clearcoat.is_none() && plain.volume.is_none() && plain.extensions.is_empty());
}

#[test]
fn each_factor_of_a_ratified_extension_has_its_field() {
    let own = with_extensions(json!({
        "KHR_materials_anisotropy": {"anisotropyStrength": 1, "anisotropyRotation": 2},
        "KHR_materials_clearcoat": {"clearcoatFactor": 3, "clearcoatRoughnessFactor": 4},
        "KHR_materials_dispersion": {"dispersion": 5},
        "KHR_materials_ior": {"ior": 6},
        "KHR_materials_iridescence": {"iridescenceFactor": 7, "iridescenceIor": 8, "iridescenceThicknessMinimum": 9, "iridescenceThicknessMaximum": 10},
        "KHR_materials_sheen": {"sheenColorFactor": [11, 0, 0], "sheenRoughnessFactor": 12},
        "KHR_materials_specular": {"specularFactor": 13, "specularColorFactor": [14, 0, 0]},
        "KHR_materials_transmission": {"transmissionFactor": 15},
        "KHR_materials_volume": {"thicknessFactor": 16, "attenuationDistance": 17, "attenuationColor": [18, 0, 0]},
    }));
    let (brushed, coat, sheen) =
        (own.anisotropy.unwrap(), own.clearcoat.unwrap(), own.sheen.unwrap());
    let (film, volume) = (own.iridescence.unwrap(), own.volume.unwrap());
    let found = [
        [
            brushed.strength,
            brushed.rotation,
            coat.strength,
            coat.roughness,
            own.dispersion,
            own.ior,
        ],
        [
            film.strength,
            film.ior,
            film.thickness[0],
            film.thickness[1],
            sheen.color[0],
            sheen.roughness,
        ],
        [
            own.specular_strength,
            own.specular_tint[0],
            own.transmission,
            volume.thickness,
            volume.attenuation_distance.unwrap(),
            volume.attenuation_color[0],
        ],
    ];
    assert_eq!(found.as_flattened(), Vec::from_iter((1..=18u8).map(f32::from)));
}

#[test]
fn an_exporters_largest_number_is_no_limit_on_attenuation() {
    for metres in [f64::MAX, f32::MAX.into()] {
        let own = with_extensions(json!({"KHR_materials_volume": {"attenuationDistance": metres}}));
        assert_eq!(own.volume.unwrap().attenuation_distance, None);
    }
}

#[test]
fn emissive_includes_its_strength_and_both_factors_are_kept() {
    let strength = json!({"KHR_materials_emissive_strength": {"emissiveStrength": 8}});
    let gltf = Gltf::textured()
        .with("/materials/0/extensions", strength)
        .with("/materials/0/emissiveFactor", json!([1, 0.5, 0]));
    let own = &whole(&gltf).materials[0];
    let emission = own.emission.unwrap();
    assert_eq!((own.emissive, emission.color[1], emission.strength), ([8.0, 4.0, 0.0], 0.5, 8.0));
}

#[test]
fn each_map_of_an_extension_has_its_role_its_colour_space_and_a_neutral_placeholder() {
    use ColorSpace::{Linear, Srgb};
    let white = [255; 4];
    let cases = [
        ("anisotropy", "anisotropy", Role::Anisotropy, Linear, [255, 128, 255, 255]),
        ("clearcoat", "clearcoat", Role::Clearcoat, Linear, white),
        ("clearcoat", "clearcoatRoughness", Role::ClearcoatRoughness, Linear, white),
        ("clearcoat", "clearcoatNormal", Role::ClearcoatNormal, Linear, [128, 128, 255, 255]),
        ("iridescence", "iridescence", Role::Iridescence, Linear, white),
        ("iridescence", "iridescenceThickness", Role::IridescenceThickness, Linear, white),
        ("sheen", "sheenColor", Role::SheenColor, Srgb, white),
        ("sheen", "sheenRoughness", Role::SheenRoughness, Linear, white),
        ("specular", "specular", Role::SpecularStrength, Linear, white),
        ("specular", "specularColor", Role::SpecularTint, Srgb, white),
        ("transmission", "transmission", Role::Transmission, Linear, white),
        ("volume", "thickness", Role::Thickness, Linear, white),
    ];
    for (extension, key, role, color_space, neutral) in cases {
        let map = json!({format!("{key}Texture"): {"index": 0, "texCoord": 1}});
        let extensions = json!({format!("KHR_materials_{extension}"): map});
        let own = with_extensions(extensions.clone());
        let map = own.map(role).unwrap();
        assert_eq!(
            (map.texture.read().color_space(), map.sampling.uv_set),
            (color_space, 1),
            "{key}"
        );

        let lost = Gltf::textured()
            .with("/materials/0/extensions", extensions)
            .with("/images", json!([{"uri": "lost.png"}]));
        assert_eq!(pixels(&lost.game().load::<Scene>("a.glb").materials[0], role)[..4], neutral);
    }
}

#[test]
fn an_unknown_extension_stays_as_json_with_its_textures() {
    let scaled = json!({"index": 0, "extensions": {"KHR_texture_transform": {"scale": [2, 3]}}});
    let fur = json!({"length": 3, "maskTexture": {"index": 0}, "layers": [{"tipTexture": scaled}]});
    let own = with_extensions(json!({"VENDOR_fur": fur}));
    assert_eq!(serde_json::from_str::<Value>(own.extension("VENDOR_fur").unwrap()).unwrap(), fur);
    let [mask, tip] = ["maskTexture", "layers/0/tipTexture"]
        .map(|key| own.named_map(&format!("VENDOR_fur/{key}")).unwrap());
    assert_eq!((mask.role, mask.texture.read().color_space()), (Role::Other, ColorSpace::Linear));
    assert_eq!(
        (tip.sampling.scale, tip.texture.read().width(), own.maps.len()),
        ([2.0, 3.0], 4, 3)
    );
}

#[test]
fn a_reference_of_an_unknown_sort_in_an_extension_is_reported() {
    for fur in [
        json!({"maskTexture": 0}),
        json!({"mask": {"index": 0}}),
        json!({"texture": {"index": "a"}}),
    ] {
        let game =
            Gltf::textured().with("/materials/0/extensions", json!({"VENDOR_fur": fur})).game();
        assert_warns(&game, "a.glb", ErrorKind::Unsupported, "VENDOR_fur");
    }
}

/// Three materials with the map `gloss.png`, whose alphas are 0, 100 and 255.
fn glossy_game(folder: &str) -> Game {
    let material = |factor: f32| {
        let glossy = json!({"glossinessFactor": factor, "specularGlossinessTexture": {"index": 0}});
        json!({"extensions": {GLOSSY: glossy}})
    };
    let gltf = Gltf::textured()
        .with("/materials", json!([material(0.8), material(1.0), material(0.8)]))
        .with("/images", json!([{"uri": "gloss.png"}]));
    let image = row_png(&[0, 100, 255].map(|alpha| [9, 9, 9, alpha]), 1);
    Game::new(&[("a.glb", gltf.glb()), (&format!("{folder}gloss.png"), image)])
}

#[test]
fn a_glossiness_map_becomes_a_roughness_map() {
    for (folder, key) in [("", "a.glb"), ("maps/", "a.glb{Path=maps}")] {
        let scene = glossy_game(folder).load::<Scene>(key);
        let [dull, shiny, twin] = &scene.materials[..] else { panic!() };
        let green =
            |own| Vec::from_iter(pixels(own, Role::MetallicRoughness).chunks(4).map(|it| it[1]));
        assert_eq!([green(dull), green(shiny)], [[255, 175, 51], [255, 155, 0]]);
        assert_eq!((dull.roughness, dull.metallic, dull.glossiness), (1.0, 0.0, Some(0.8)));
        assert_eq!(pixels(dull, Role::Specular)[..3], [9; 3]);
        let id = |own: &Material| own.map(Role::MetallicRoughness).unwrap().texture.id();
        assert!(id(dull) == id(twin) && scene.missing.is_empty());
    }
}

#[test]
fn a_roughness_map_follows_its_image_and_is_matt_without_it() {
    let game = glossy_game("");
    let scene = game.assets.load::<Scene>("a.glb").unwrap();
    game.files.insert("gloss.png", row_png(&[[9, 9, 9, 55]], 1)).unwrap();
    game.assets.reload_changed();
    assert_eq!(pixels(&scene.read().materials[1], Role::MetallicRoughness), [0, 200, 0, 255]);
    game.fails::<Texture>("a.glb#roughness9", ErrorKind::BadDescriptor, "glossiness map");

    let lost = glossy_game("elsewhere/").load::<Scene>("a.glb");
    let own = &lost.materials[0];
    assert_eq!((pixels(own, Role::MetallicRoughness)[1], own.roughness), (255, 1.0));
    assert_eq!(lost.missing, ["gloss.png"]);
}

#[test]
fn a_glossiness_factor_alone_becomes_a_roughness_factor() {
    let glossy = json!({GLOSSY: {"glossinessFactor": 0.75, "diffuseTexture": {"index": 0}}});
    let gltf = Gltf::textured().with("/materials", json!([{"extensions": glossy}]));
    let own = &whole(&gltf).materials[0];
    assert_eq!((own.roughness, own.maps.len()), (0.25, 1));
    let with_fallback =
        gltf.with("/materials/0/pbrMetallicRoughness", json!({"metallicFactor": 0}));
    assert!(keeps_source(&with_fallback.game(), "a.glb"));
}

#[test]
fn a_sampler_is_kept_whole() {
    use Filter::{Pixel, Smooth};
    use MipMode::{Linear, Nearest, Off};
    let minification = |filter: u32| {
        let gltf = Gltf::textured().with("/samplers/0/minFilter", json!(filter));
        let sampling = whole(&gltf).materials[0].maps[0].sampling;
        sampling.min_filter.zip(sampling.mip_mode).unwrap()
    };
    assert_eq!(
        [9728, 9729, 9984, 9985, 9986, 9987].map(minification),
        [
            (Pixel, Off),
            (Smooth, Off),
            (Pixel, Nearest),
            (Smooth, Nearest),
            (Pixel, Linear),
            (Smooth, Linear)
        ]
    );
    let silent =
        whole(&Gltf::textured().with("/samplers", json!([{}]))).materials[0].maps[0].sampling;
    assert_eq!((silent.filter, silent.min_filter, silent.mip_mode), (None, None, None));
}

#[test]
fn a_map_is_not_turned_by_exif_and_is_the_games_own_texture_if_it_has_no_turn() {
    let gltf = Gltf::textured().with("/images", json!([{"uri": "photo.png"}]));
    for (orientation, is_shared) in [(1, true), (6, false)] {
        let photo = row_png(&[[1, 2, 3, 255]; 2], orientation);
        let game = Game::new(&[("a.glb", gltf.glb()), ("photo.png", photo)]);
        let map = game.load::<Scene>("a.glb").materials[0].maps[0].texture.clone();
        let plain = game.assets.load::<Texture>("photo.png").unwrap();
        assert_eq!((map.read().width(), map.id() == plain.id()), (2, is_shared));
    }
}

/// `Red` gives its triangle material 1, and `Blue` leaves it material 0.
pub(super) fn with_variants(names: [&str; 2]) -> Gltf {
    let red = names.iter().position(|&name| name == "Red").unwrap();
    let variants = json!({"variants": names.map(|name| json!({"name": name}))});
    let mappings = json!({"mappings": [{"material": 1, "variants": [red]}]});
    let mut gltf = Gltf::textured()
        .with("/extensions", json!({"KHR_materials_variants": variants}))
        .with("/meshes/0/primitives/0/extensions", json!({"KHR_materials_variants": mappings}));
    gltf.push("materials", json!({"name": "Scarlet", "normalTexture": {"index": 0}}));
    gltf
}

#[test]
fn a_variant_gives_its_material_or_else_the_usual_one() {
    let scene = whole(&with_variants(["Blue", "Red"]));
    let primitive = &scene.meshes[0].primitives[0];
    let materials = ["Red", "Blue", "Green"].map(|name| primitive.material_in(scene.variant(name)));
    assert_eq!(materials, [Some(1), Some(0), Some(0)]);
    // Only the variant's material has a normal map.
    assert!(primitive.geometry.element(sutler::scene::Attribute::Tangent).is_some());

    let mapping = "/meshes/0/primitives/0/extensions/KHR_materials_variants/mappings/0";
    for (key, value, words) in
        [("material", json!(5), "material 5"), ("variants", json!([2]), "variant 2")]
    {
        let gltf = with_variants(["Blue", "Red"]).with(&format!("{mapping}/{key}"), value);
        assert_warns(&gltf.game(), "a.glb", ErrorKind::Invalid, words);
        assert_eq!(gltf.game().load::<Scene>("a.glb").meshes[0].primitives[0].variants, []);
    }
}

#[test]
fn a_model_joins_the_variants_of_its_scenes_by_name() {
    let game = Game::new(&[
        ("a.glb", with_variants(["Blue", "Red"]).glb()),
        ("b.glb", with_variants(["Red", "Green"]).glb()),
        ("m.model.xml", "<model><node scene='a.glb'/><node scene='b.glb'/></model>".into()),
    ]);
    let scene = game.load::<Scene>("m.model.xml");
    assert_eq!(scene.variants, ["Blue", "Red", "Green"].map(Arc::from));
    let in_variant =
        |name| [0, 1].map(|mesh| scene.meshes[mesh].primitives[0].material_in(scene.variant(name)));
    assert_eq!(["Red", "Green"].map(in_variant), [[Some(1), Some(3)], [Some(0), Some(2)]]);
}

#[test]
fn extras_a_copyright_and_further_scenes_need_no_source() {
    let mut gltf = Gltf::textured()
        .with("/asset/copyright", json!("Ours"))
        .with("/cameras", json!([{}]))
        .with("/animations", json!([{}]))
        .with("/extensions", json!({"KHR_lights_punctual": {"lights": [{}]}}));
    gltf.push("scenes", json!({"name": "Night", "nodes": [0], "extras": "dark"}));
    let owners = "/asset /scenes/0 /nodes/0 /meshes/0 /meshes/0/primitives/0 /materials/0 /cameras/0 \
                  /extensions/KHR_lights_punctual/lights/0 /animations/0 ";
    for (number, owner) in owners.split(' ').enumerate() {
        gltf = gltf.with(&format!("{owner}/extras"), json!(number));
    }
    let scene = whole(&gltf);
    let found = [
        &scene.file.asset_extras,
        &scene.extras,
        &scene.nodes[0].extras,
        &scene.meshes[0].extras,
        &scene.meshes[0].primitives[0].extras,
        &scene.materials[0].extras,
        &scene.cameras[0].extras,
        &scene.lights[0].extras,
        &scene.clips[0].extras,
        &scene.file.extras,
    ];
    assert_eq!(found.map(|extras| extras.as_deref().unwrap()).concat(), "0123456789");
    assert_eq!(scene.file.copyright.as_deref(), Some("Ours"));
    assert_eq!(gltf.game().load::<Scene>("a.glb#Night").extras.as_deref(), Some("\"dark\""));
}
