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
    let paint = material("Blender (stable FBX IO) - 4.2.0 - 5.12.3", &list);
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
    let roles: Vec<_> = wood.maps.iter().map(|map| (map.role, map.name.as_deref())).collect();
    assert_eq!(
        roles,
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
