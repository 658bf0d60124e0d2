//! Materials and their textures.

use sutler::Wrap;
use sutler::scene::{Alpha, Material, Role};

use super::writer::base64;
use super::*;

fn material(creator: &'static str, list: &[&str]) -> Material {
    let (mut file, node, _) = one_mesh(&[], TRIANGLE);
    file.creator = creator;
    file.material(node, "Paint", list);
    load(&file).materials[0].clone()
}

fn with_images(file: &Fbx) -> Game {
    let images = [("art/oak.png", white_png(2, 2)), ("bumps.png", white_png(4, 4))];
    Game::new(&[&images[..], &[("a.fbx", file.text().into_bytes())]].concat())
}

/// One of 3ds Max's OpenPBR materials, with the same image on each of some of its properties.
fn open_pbr(values: &[&str], mapped: &[&str]) -> Material {
    let (mut file, node, _) = one_mesh(&[], TRIANGLE);
    let own = |name: &&str| format!("3dsMax|Parameters|{name}");
    let class = ["3dsMax|ClassIDa int -246079949", "3dsMax|ClassIDb int 939201335"];
    let list: Vec<_> = values.iter().map(own).collect();
    let list: Vec<_> = list.iter().map(String::as_str).chain(class).collect();
    // The writer makes `_` a space, so `+` stands for it.
    let body = properties(&list).replace('+', "_");
    let material = file.add(node, "Material::Paint", "", &body);
    let texture = file.texture(material, &own(&mapped[0]), "bumps.png", &[]);
    for name in &mapped[1..] {
        file.connect_property(texture, material, &own(name));
    }
    with_images(&file).load::<Scene>("a.fbx").materials[0].clone()
}

/// The roles of a material's maps, and the last part of the name of each that has one.
fn roles(material: &Material) -> Vec<(Role, Option<&str>)> {
    let maps = material.maps.iter();
    maps.map(|map| (map.role, map.name.as_deref().and_then(|own| own.rsplit('|').next()))).collect()
}

#[test]
fn a_phong_material_has_its_colours_times_their_factors() {
    let list = [
        "DiffuseColor Color 1,0.5,0",
        "DiffuseFactor Number 0.8",
        "EmissiveColor Color 1,1,1",
        "EmissiveFactor Number 0",
        "SpecularColor Color 0.5,0.5,0.5",
        "ShininessExponent Number 30",
    ];
    let paint = material("", &list);
    assert_near(&paint.color, &[0.8, 0.4, 0.0, 1.0]);
    assert_eq!((paint.emissive, paint.specular), ([0.0; 3], Some([0.5; 3])));
    assert_near(&[paint.roughness, paint.metallic], &[0.5, 0.0]);
}

#[test]
fn blenders_materials_get_back_their_roughness_and_metalness() {
    let list =
        ["Shininess Number 36", "ReflectionFactor Number 0.7", "TransparencyFactor Number 0.25"];
    let paint = material(BLENDER, &list);
    assert_near(&[paint.roughness, paint.metallic, paint.color[3]], &[0.4, 0.7, 0.75]);
}

#[test]
fn each_exporters_way_to_say_opaque_or_clear_is_understood() {
    let cases: [(&[&str], f32); 6] = [
        (&["TransparentColor Color 0,0,0", "TransparencyFactor Number 1"], 1.0),
        (&["TransparentColor Color 1,1,1", "TransparencyFactor Number 0"], 1.0),
        (&["TransparentColor Color 1,1,1", "TransparencyFactor Number 1"], 1.0),
        (&["TransparentColor Color 0.25,0.25,0.25", "TransparencyFactor Number 1"], 0.75),
        (&["TransparentColor Color 1,1,1", "TransparencyFactor Number 0.25"], 0.75),
        (&["TransparencyFactor Number 1", "Opacity Number 0.5"], 0.5),
    ];
    for (list, opacity) in cases {
        let paint = material("", list);
        assert_eq!(
            (paint.color[3], paint.alpha == Alpha::Blend),
            (opacity, opacity < 1.0),
            "{list:?}"
        );
    }
}

#[test]
fn a_texture_replaces_its_colour_and_has_its_set_tiling_and_wrapping() {
    let sets = layer("UV", 0, "light", "0,0,1,0,0,1") + &layer("UV", 1, "map", "0,0,1,0,0,1");
    let (mut file, node, _) = one_mesh(&[], &(TRIANGLE.to_owned() + &sets));
    let wood = file.material(node, "Wood", &["DiffuseColor Color 0,0,0"]);
    let list = [
        "UVSet KString \"map\"",
        "Scaling Vector 2,4,1",
        "Translation Vector 0.5,0,0",
        "WrapModeV enum 1",
    ];
    file.texture(wood, "DiffuseColor", r"art\oak.png", &list);
    file.texture(wood, "TransparentColor", r"art\oak.png", &[]);
    file.texture(wood, "NormalMap", r"C:\Art\bumps.png", &[]);
    file.texture(wood, "ReflectionColor", "sky.png", &[]);
    file.texture(wood, "Maya|TEX_brdf_lut", "C:/Maya/brdf.dds", &[]);
    let scene = with_images(&file).load::<Scene>("a.fbx");
    let wood = &scene.materials[0];
    assert_eq!((wood.color, wood.alpha), ([1.0; 4], Alpha::Blend));
    assert_eq!(
        roles(wood),
        [(Role::Color, None), (Role::Normal, None), (Role::Other, Some("ReflectionColor"))]
    );
    let sampling = wood.maps[0].sampling;
    assert_eq!((sampling.uv_set, sampling.wrap), (1, [Wrap::Repeat, Wrap::Clamp]));
    assert_eq!((sampling.scale, sampling.offset), ([2.0, 4.0], [0.5, -3.0]));
    assert_eq!(scene.missing, ["sky.png"]);
}

#[test]
fn an_embedded_image_is_taken_before_the_file_of_its_name() {
    let (mut file, node, _) = one_mesh(&[], TRIANGLE);
    let wood = file.material(node, "Wood", &[]);
    let texture = file.texture(wood, "DiffuseColor", "bumps.png", &[]);
    let content = base64(&white_png(8, 8));
    let body = format!("RelativeFilename: \"bumps.png\"\nContent: , \"{content}\"");
    file.add(texture, "Video::", "Clip", &body);
    let game = with_images(&file);
    let scene = game.load::<Scene>("a.fbx");
    assert_eq!(scene.materials[0].maps[0].texture.read().width(), 8);
    assert!(!keeps_source(&game, "a.fbx"));
}

#[test]
fn the_maps_of_layers_have_their_roles_and_values_of_1() {
    let values = [
        "coat+weight Number 0",
        "coat+roughness Number 0.05",
        "transmission+weight Number 0",
        "fuzz+weight Number 0.5",
        "fuzz+color Color 1,0,0",
        "specular+color Color 1,0,0",
    ];
    let maps = [
        ("emission_weight_map", Role::Emissive),
        ("specular_color_map", Role::SpecularTint),
        ("transmission_weight_map", Role::Transmission),
        ("coat_weight_map", Role::Clearcoat),
        ("coat_roughness_map", Role::ClearcoatRoughness),
        ("coat_bump_map", Role::ClearcoatNormal),
        ("fuzz_color_map", Role::SheenColor),
    ];
    let paint = open_pbr(&values, &maps.map(|(name, _)| name));
    assert_eq!(roles(&paint), maps.map(|(_, role)| (role, None)));
    let coat = paint.clearcoat.unwrap();
    assert_eq!([coat.strength, coat.roughness, paint.transmission], [1.0; 3]);
    assert_eq!((paint.specular_tint, paint.sheen.unwrap().color), ([1.0; 3], [0.5; 3]));
}

#[test]
fn a_value_whose_map_has_no_role_stays_as_it_is() {
    let values = [
        "base+weight Number 0.5",
        "specular+weight Number 0.25",
        "fuzz+color Color 1,1,1",
        "fuzz+roughness Number 0.75",
    ];
    let maps = ["base_weight_map", "fuzz_roughness_map", "specular_weight_map"];
    let paint = open_pbr(&values, &maps);
    assert_eq!(roles(&paint), maps.map(|name| (Role::Other, Some(name))));
    let found = [paint.color[0], paint.specular_strength, paint.sheen.unwrap().roughness];
    assert_eq!(found, [0.5, 0.25, 0.75]);
}

#[test]
fn a_texture_that_has_a_role_is_also_kept_for_a_property_that_has_none() {
    let paint = open_pbr(&[], &["specular_roughness_map", "base_diffuse_roughness_map", "mapM4"]);
    let wanted = [(Role::Roughness, None), (Role::Other, Some("base_diffuse_roughness_map"))];
    assert_eq!(roles(&paint), wanted);
}
