//! An image format that a game adds serves every place that an image can be, in a folder and a pack.

use sutler::{
    Assets, Bitmap, Buffer, Builder, Error, ErrorKind, Font, ImageFormat, ImageNotes, PixelFormat,
    Pool, Scene, Sprite, Texture,
};

use crate::images::glb;
use crate::studio::*;

/// A square of one colour: the signature, its side, and its red, green and blue.
const FLAT: ImageFormat =
    ImageFormat::new("Flat", &["flat"], |file, _| file.starts_with(b"FLAT"), decode);

const FILE: &[u8] = b"FLAT\x08\x0a\x14\x1e";
const BASE64: &str = "RkxBVAgKFB4=";
const HEX: &str = "464c4154080a141e";
const COLOR_MAP: &str = r#""pbrMetallicRoughness":{"baseColorTexture":{"index":0}}"#;

fn decode(file: &Buffer, pool: &Pool, notes: &mut ImageNotes) -> sutler::Result<Bitmap> {
    let [side, red, green, blue, ref surplus @ ..] = file[4..] else {
        return Err(Error::invalid("the flat image is cut short"));
    };
    if !surplus.is_empty() {
        notes.warn_of_fault("has surplus bytes");
    }
    let mut pixels = pool.allocate(PixelFormat::Rgba8.image_len(side.into(), side.into()))?;
    pixels.as_chunks_mut().0.fill([red, green, blue, 255]);
    Bitmap::new(side.into(), side.into(), PixelFormat::Rgba8, pixels)
}

fn with_flat(builder: Builder) -> Builder {
    builder.image_format(FLAT)
}

/// Builds the project, and opens its folder and its pack.
fn folder_and_pack(studio: &Studio) -> [Assets; 2] {
    let report = studio.project().kinds(with_flat).build(studio.at("game.pak")).run().unwrap();
    assert!(report.findings.is_empty(), "{:?}", report.findings);
    ["assets", "game.pak"]
        .map(|source| with_flat(Assets::builder()).source(studio.at(source)).build().unwrap())
}

#[track_caller]
fn assert_is_flat(texture: &Texture) {
    assert_eq!(texture.surface(0, 0).unwrap().to_rgba8()[..], [10, 20, 30, 255].repeat(64));
}

fn collada() -> String {
    format!(
        r##"<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
        <library_images><image id="i"><data>{HEX}</data></image></library_images>
        <library_effects><effect id="e"><profile_COMMON><technique sid="t"><lambert>
            <diffuse><texture texture="i" texcoord="uv"/></diffuse>
        </lambert></technique></profile_COMMON></effect></library_effects>
        <library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
        <library_visual_scenes><visual_scene id="s"><node/></visual_scene></library_visual_scenes>
        </COLLADA>"##
    )
}

#[test]
fn scenes_embed_it_and_refer_to_it() {
    let gltf = format!(
        r#"{{"asset":{{"version":"2.0"}},"materials":[{{{COLOR_MAP}}}],"textures":[{{"source":0}}],
        "images":[{{"uri":"data:image/x-flat;base64,{BASE64}"}}]}}"#
    );
    let studio = Studio::new();
    studio.save("a.glb", glb(COLOR_MAP, FILE)).save("b.gltf", gltf).save("c.dae", collada());
    studio.save("d.obj", format!("mtllib d.mtl\nusemtl m\n{}", grid(1)));
    studio.save("d.mtl", "newmtl m\nmap_Kd wall.flat\n").save("wall.flat", FILE);
    for assets in folder_and_pack(&studio) {
        let first = assets.load::<Texture>("a.glb#image0").unwrap();
        for name in ["a.glb#image0", "b.gltf#image0", "c.dae#image0"] {
            let id = assets.load::<Texture>(name).unwrap().info().content_id();
            assert!(
                id.is_some() && id == first.info().content_id(),
                "{name}, {:?}",
                first.info().mount()
            );
            assert_is_flat(&assets.load::<Texture>(name).unwrap().read());
        }
        for name in ["a.glb", "d.obj"] {
            let scene = assets.load::<Scene>(name).unwrap().snapshot();
            assert_is_flat(&scene.materials[0].maps[0].texture.read());
        }
    }
    let without = Assets::open(studio.at("assets")).unwrap();
    assert_eq!(without.load::<Bitmap>("a.glb#image0").unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn it_is_a_fonts_page_and_goes_onto_an_atlas() {
    let font = "info face=\"a\" size=8\ncommon lineHeight=8 base=8 scaleW=8 scaleH=8 pages=1\n\
        page id=0 file=\"page.flat\"\nchars count=1\n\
        char id=65 x=0 y=0 width=8 height=8 xoffset=0 yoffset=0 xadvance=8 page=0 chnl=15\n";
    let studio = Studio::new();
    studio.save("a.fnt", font).save("page.flat", FILE).save("ui/a.flat", FILE);
    studio.rules("[[rule]]\nfiles = 'ui/*'\natlas = 'ui'");
    let [folder, pack] = folder_and_pack(&studio);
    for assets in [&folder, &pack] {
        assert_is_flat(&assets.load::<Font>("a.fnt").unwrap().read().textures()[0].read());
    }
    let sprite = pack.load::<Sprite>("ui/a.flat").unwrap().snapshot();
    assert!(sprite.texture().key().as_str().starts_with(".atlases/ui"));
}

#[test]
fn a_build_reports_what_its_decoder_says_of_an_embedded_image() {
    let studio = Studio::new();
    studio.save("a.glb", glb(COLOR_MAP, &[FILE, b"more"].concat()));
    let report = studio.project().kinds(with_flat).build(studio.at("game.pak")).run().unwrap();
    assert!(format!("{:?}", report.findings).contains("has surplus bytes"));
}
