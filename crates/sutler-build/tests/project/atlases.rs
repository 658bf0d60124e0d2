use sutler::{Bitmap, Filter, PixelFormat, Sprite};

use crate::studio::*;

#[test]
fn sprites_of_any_sizes_share_pages_and_keep_their_pixels_and_edges() {
    let (studio, mut random) = (Studio::new(), fastrand::Rng::with_seed(3));
    let sizes: Vec<_> = (0..60).map(|_| (random.u32(1..50), random.u32(1..50))).collect();
    for (number, &(width, height)) in (0..).zip(&sizes) {
        studio.save(&format!("ui/deep/{number}.png"), png(width, height, number));
    }
    studio.save("ui/huge.png", png(200, 4, 1));
    studio.rules("atlas_size = 128\n[[rule]]\nfiles = 'ui/**'\natlas = 'ui'\nfilter = 'pixel'");
    assert_findings(
        &studio.build().findings,
        &[("warning", "ui/huge.png", "left out of its atlas")],
    );

    let (pack, mut pages) = (studio.shipped(), std::collections::HashSet::new());
    for (number, &(width, height)) in (0..).zip(&sizes) {
        let (path, own) = (format!("ui/deep/{number}.png"), pixels(width, height, number));
        let sprite = pack.load::<Sprite>(&path).unwrap().snapshot();
        let (page, rect) = (sprite.texture().snapshot(), sprite.rect());
        assert_eq!((rect.width, rect.height, page.filter()), (width, height, Filter::Pixel));
        assert!(page.width().max(page.height()) <= 128);
        let (texels, (width, height)) =
            (page.surface(0, 0).unwrap().to_rgba8(), (width as i32, height as i32));
        for (x, y) in (-1..=height).flat_map(|y| (-1..=width).map(move |x| (x, y))) {
            let texel = ((rect.y + y) * page.width() as i32 + rect.x + x) as usize;
            let pixel = (y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize;
            assert_eq!(texels[texel * 4..][..4], own[pixel * 4..][..4], "{path} at {x}, {y}");
        }
        assert_eq!(pack.load::<Bitmap>(&path).unwrap().read().pixels()[..], own);
        pages.insert(sprite.texture().key().as_str().to_owned());
    }
    assert!((3..8).contains(&pages.len()), "{pages:?}");
    studio.assert_alike(&["sprite ui/huge.png", "texture ui/deep/7.png"]);
    assert_eq!(pack.keys::<Sprite>().unwrap(), studio.open(&["assets"]).keys::<Sprite>().unwrap());
}

#[test]
fn raising_atlas_size_cooks_the_atlas_again() {
    let studio = Studio::new();
    studio.save("wide.png", png(100, 4, 1)).rules("atlas_size = 64\natlas = 'ui'");
    assert_findings(&studio.build().findings, &[("warning", "wide.png", "left out of its atlas")]);
    assert_findings(&studio.rules("atlas_size = 128\natlas = 'ui'").build().findings, &[]);
}

#[test]
fn a_mods_image_takes_a_sprite_out_of_its_atlas_and_an_edit_cooks_that_atlas_alone() {
    let studio = Studio::with_game();
    studio.save("ui/a.png", png(8, 8, 1)).save("ui/b.png", png(8, 8, 2));
    let _ = studio.rules("[[rule]]\nfiles = 'ui/**'\natlas = 'ui'\ncompression = 'bc3'").build();
    let pack = studio.shipped();
    let [a, b] = ["ui/a.png", "ui/b.png"].map(|path| pack.load::<Sprite>(path).unwrap());
    assert_eq!(a.read().texture().key(), b.read().texture().key());
    assert_eq!(a.read().texture().read().format(), PixelFormat::Bc3);

    pack.tree().mount_source(studio.write("mod/ui/a.png", png(5, 3, 1)).at("mod")).unwrap();
    for _ in 0..50 {
        pack.update();
    }
    assert_eq!(
        (a.read().rect().width, a.read().texture().read().width(), b.read().rect().width),
        (5, 5, 8)
    );
    assert_eq!(counts(&studio.save("ui/b.png", png(8, 8, 3)).build()), [2, 3, 2]);
}
