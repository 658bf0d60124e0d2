//! One release of a build for the web, from a host on loopback that counts what it sends.

#[expect(dead_code, reason = "these tests need few of its faults")]
#[path = "../../../sutler-update/tests/releases/server.rs"]
pub(crate) mod server;

use server::{Act, Server};
use sutler::vfs::SigningKey;
use sutler::{Assets, GpuFamily};
use sutler_build::Report;
use sutler_update::{Channel, Publisher, Remote, Updater};

use crate::photos::*;
use crate::studio::*;

const IMAGES: [&str; 5] = ["a.png", "b.png", "c.png", "d.png", "hut.glb#image0"];

const COLOR_MAP: &str = r#""pbrMetallicRoughness":{"baseColorTexture":{"index":0}}"#;

pub(crate) struct Site {
    pub(crate) studio: Studio,
    key: SigningKey,
    pub(crate) server: Server,
}

impl Site {
    fn new(rules: &str) -> Self {
        let studio = Studio::new();
        for (path, seed) in IMAGES[..4].iter().zip(1..) {
            studio.save(path, photo_png(128, seed));
        }
        studio.save("hut.glb", model(&photo_png(128, 5))).rules(&format!("{COLOR}{rules}"));
        Self::of(studio)
    }

    pub(crate) fn of(studio: Studio) -> Self {
        let server = Server::start(studio.at("site"));
        Self { studio, key: SigningKey::generate().unwrap(), server }
    }

    fn publish(&self, packs: &[&str]) -> Report {
        let report = self.studio.build_for("web");
        self.publish_built(packs);
        report
    }

    pub(crate) fn publish_built(&self, packs: &[&str]) {
        let publisher = Publisher::new(self.studio.at("site").to_str().unwrap()).unwrap();
        let packs = Vec::from_iter(packs.iter().map(|name| self.studio.at(name)));
        _ = publisher.publish(&packs, &self.key).unwrap();
    }

    pub(crate) fn channel(&self) -> Channel {
        Channel::unchecked(&self.server.url).unwrap().trust(self.key.public_key())
    }

    /// Streams images, and says how many bytes the server sent for them.
    fn stream(&self, keys: &[&str], families: &[GpuFamily]) -> u64 {
        let cache = tempfile::tempdir().unwrap();
        let remote = Remote::open(self.channel(), cache.path(), 1 << 30).wait().unwrap();
        let assets = Assets::builder().mount(remote).device_formats(families).build().unwrap();
        let local = self.studio.open_on("game.pak", families);
        self.server.take_counts();
        for key in keys {
            assert!(stored(&bitmap(&assets, key)) == stored(&bitmap(&local, key)), "{key}");
        }
        self.server.take_counts().1
    }

    /// Says how many bytes the server sent.
    fn install(&self) -> u64 {
        self.server.take_counts();
        let update = Updater::new(self.studio.at("install"), self.channel()).check().wait();
        _ = update.unwrap().start().wait().unwrap();
        self.server.take_counts().1
    }
}

#[test]
fn a_stream_fetches_the_forms_of_one_family_and_no_source() {
    use GpuFamily::*;
    let site = Site::new("keep_source = true");
    // As a shell's `game*.pak` lists them.
    _ = site.publish(&["game.astc.pak", "game.bc.pak", "game.pak"]);
    let pack = site.studio.shipped();
    let size = |family: GpuFamily| -> u64 {
        let files = pack.tree().files().map(Result::unwrap);
        let forms = files.filter_map(|file| file.variant(&format!("bitmap/{family}")).unwrap());
        forms.map(|form| form.size().unwrap()).sum()
    };
    let cases: [(&[_], _); 3] = [(&[Bc], Bc), (&[Astc, Etc2], Astc), (&[], Bc)];
    for (families, read) in cases {
        let (sent, size) = (site.stream(&IMAGES, families), size(read));
        assert!((size * 2 / 3..=size).contains(&sent), "{families:?}: {sent} for {size}");
    }
    // One image then brings a whole object, which has nothing of the other family.
    site.server.always(Act::IgnoreRanges);
    let (sent, size) = (site.stream(&IMAGES[..1], &[Astc]), size(Astc));
    assert!((size * 2 / 3..=size).contains(&sent), "{sent} for {size}");
}

#[test]
fn a_stream_fetches_once_an_image_that_many_models_embed() {
    let site = Site::new("");
    let names = ["hut.glb", "inn.glb", "mill.glb", "tower.glb"];
    for name in &names[1..] {
        let material = format!(r#""name":"{name}",{COLOR_MAP}"#);
        site.studio.save(name, crate::images::glb(&material, &photo_png(128, 5)));
    }
    _ = site.publish(&["game.pak"]);
    let keys = names.map(|name| format!("{name}#image0"));
    let keys = keys.each_ref().map(String::as_str);
    let [one, all] = [&keys[..1], &keys[..]].map(|keys| site.stream(keys, &[GpuFamily::Bc]));
    assert!(one > 2000 && all == one, "{all} for four, and {one} for one");
}

#[test]
fn a_patch_that_drops_an_image_leaves_it_to_another_pack_of_the_release() {
    let site = Site::new("[[rule]]\nfiles = 'cave.glb'\npack = 'cave'");
    let studio = &site.studio;
    _ = studio.save("cave.glb", model(&photo_png(128, 5))).build_for("web");
    for (built, kept) in [("game.pak", "base.pak"), ("game-cave.pak", "cave.pak")] {
        std::fs::copy(studio.at(built), studio.at(kept)).unwrap();
    }
    _ = studio.save("hut.glb", model(&photo_png(128, 6))).build_for("web");
    let (base, now) = (studio.open(&["base.pak"]), studio.shipped());
    let packer = sutler::vfs::Packer::new().base(base.tree());
    assert_eq!(packer.write(now.tree(), studio.at("patch.pak")).unwrap().deletions, 0);
    _ = site.publish(&["base.pak", "cave.pak", "patch.pak"]);
    site.install();
    let (installed, built) =
        (studio.open(&["install"]), studio.open(&["game.pak", "game-cave.pak"]));
    let keys = ["hut.glb#image0", "cave.glb#image0"];
    for key in keys {
        assert!(stored(&bitmap(&installed, key)) == stored(&bitmap(&built, key)), "{key}");
    }
}

#[test]
fn an_update_after_one_texture_has_changed_brings_little_more_than_that() {
    let site = Site::new("");
    _ = site.publish(&["game.pak"]);
    let whole = site.install();
    site.studio.save("b.png", photo_png(128, 9));
    let report = site.publish(&["game.pak"]);
    let changed = report.forms.iter().filter(|form| form.descriptor == "b.png");
    let (sent, changed) = (site.install(), changed.map(|form| form.stored_bytes).sum::<u64>());
    assert!(sent < changed + 4000 && sent < whole / 3, "{sent} for {changed} of {whole}");
    for family in [GpuFamily::Bc, GpuFamily::Astc] {
        let [installed, built] =
            ["install", "game.pak"].map(|source| site.studio.open_on(source, &[family]));
        assert!(stored(&bitmap(&installed, "b.png")) == stored(&bitmap(&built, "b.png")));
    }
}

#[test]
fn a_familys_pack_is_a_release_for_players_who_install() {
    let site = Site::new("");
    let report = site.publish(&["game.astc.pak"]);
    let (sent, own) = (site.install(), report.targets[1].download_bytes);
    assert!(sent < own + 2000, "{sent} for {own}");
    let format = bitmap(&site.studio.open(&["install"]), "a.png").format();
    assert!(format.to_string().to_lowercase().starts_with("astc"), "{format}");
}

#[test]
fn a_stream_fetches_only_the_level_of_detail_that_is_loaded() {
    let site = Site::new("");
    site.studio.save("town.glb", crate::scene_levels::town(200).bytes("assets/town.glb"));
    site.studio.save("hut.png", png(4, 4, 1)).save("tower.png", png(4, 4, 2));
    _ = site.publish(&["game.pak"]);
    let file = site.studio.shipped().tree().file("town.glb").unwrap();
    let parts = file.variant("scene_file").unwrap().unwrap().parts();
    let sizes = Vec::from_iter(parts.iter().map(|part| part.end - part.start));
    let &[clips, finest, second, .., head] = &sizes[..] else { panic!("{sizes:?}") };
    let cases =
        [("Lod=1", second), ("Levels=1..2", second), ("Levels=coarse", 0), ("Lod=0", finest)];
    for (flag, level) in cases {
        let cache = tempfile::tempdir().unwrap();
        let remote = Remote::open(site.channel(), cache.path(), 1 << 30).wait().unwrap();
        let assets = Assets::builder().mount(remote).build().unwrap();
        let _textures = ["hut.png", "tower.png"].map(|key| bitmap(&assets, key));
        site.server.take_counts();
        assets.load::<sutler::Scene>(format!("town.glb{{{flag}}}")).unwrap();
        let (sent, wanted) = (site.server.take_counts().1, clips + level + head);
        assert!(sent <= wanted * 6 / 5, "{flag}: {sent} for {wanted} of {sizes:?}");
    }
}

#[test]
fn a_stream_fetches_only_the_wanted_levels_of_files_that_ship_as_they_are() {
    let site = Site::new("\n[[rule]]\nfiles = 'raw/*'\ncook = false");
    let (dds, ktx2) = (crate::containers::dds(), crate::containers::ktx2(146));
    site.studio.save("raw/a.dds", dds).save("raw/a.ktx2", ktx2);
    _ = site.publish(&["game.pak"]);
    for name in ["raw/a.dds", "raw/a.ktx2"] {
        let [coarse, second] = ["coarse", "1..2"]
            .map(|levels| site.stream(&[&format!("{name}{{Levels={levels}}}")], &[GpuFamily::Bc]));
        // The file has 87 kB, of which its second level has 16.
        assert!(coarse < 4000 && second < 20_000, "{name}: {coarse} and {second}");
    }
}
