//! A temporary folder with a project in `assets`, and small files of each kind to put in it.

use std::fs;
use std::path::PathBuf;

use sutler::Assets;
use sutler_build::{Build, Finding, Project, Report};

pub(crate) const FONT: &[u8] =
    include_bytes!("../../../../kinds/font/src/default/OpenSans-Regular.ttf");
pub(crate) const SOUND: &[u8] = include_bytes!("../../../sutler-cli/sample/sounds/laser.wav");
pub(crate) const JPEG: &[u8] = include_bytes!("../../../sutler-cli/sample/images/sky.jpg");

pub(crate) struct Studio(tempfile::TempDir);

impl Studio {
    pub(crate) fn new() -> Self {
        let studio = Self(tempfile::tempdir().unwrap());
        fs::create_dir(studio.at("assets")).unwrap();
        studio
    }

    /// With an image, and a model whose material has another.
    pub(crate) fn with_game() -> Self {
        let studio = Self::new();
        studio.save("ship.png", png(24, 16, 1)).save("notes.txt", "Hello");
        studio.save("hut/hut.obj", format!("mtllib hut.mtl\nusemtl wood\n{}", grid(4)));
        studio.save("hut/hut.mtl", "newmtl wood\nKd 1 1 1\nmap_Kd wood.png\n");
        studio.save("hut/wood.png", png(8, 8, 2));
        studio
    }

    pub(crate) fn at(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file outside the project.
    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.at(name).parent().unwrap()).unwrap();
        fs::write(self.at(name), bytes).unwrap();
        self
    }

    pub(crate) fn save(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        self.write(&format!("assets/{name}"), bytes)
    }

    pub(crate) fn rules(&self, text: &str) -> &Self {
        self.save("sutler.toml", text)
    }

    pub(crate) fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.at(name)).unwrap()
    }

    pub(crate) fn project(&self) -> Project {
        Project::open(self.at("assets")).unwrap()
    }

    pub(crate) fn try_build(&self, set_up: impl FnOnce(Build<'_>) -> Build<'_>) -> Report {
        set_up(self.project().build(self.at("game.pak")).cache(self.at("cache"))).run().unwrap()
    }

    #[track_caller]
    pub(crate) fn build(&self) -> Report {
        let report = self.try_build(|build| build);
        assert!(!report.has_failed(), "{:#?}", report.findings);
        report
    }

    pub(crate) fn open(&self, sources: &[&str]) -> Assets {
        let builder = Assets::builder().threads(0);
        sources.iter().fold(builder, |builder, name| builder.source(self.at(name))).build().unwrap()
    }

    pub(crate) fn shipped(&self) -> Assets {
        self.open(&["game.pak"])
    }

    /// Each descriptor, after its kind and a space, must be alike from the folder and the pack.
    #[track_caller]
    pub(crate) fn assert_alike(&self, assets: &[&str]) {
        let (folder, pack) = (self.open(&["assets"]), self.shipped());
        for asset in assets {
            assert_eq!(facts(&pack, asset), facts(&folder, asset), "{asset}");
        }
    }
}

#[track_caller]
pub(crate) fn facts(assets: &Assets, asset: &str) -> String {
    let (kind, descriptor) = asset.split_once(' ').unwrap();
    let group = assets.group([assets.any_key(descriptor, Some(kind)).unwrap()]);
    group.wait().unwrap();
    format!("{:?}", group.members()[0].facts())
}

/// The files in a tree, in order.
pub(crate) fn paths(assets: &Assets) -> Vec<String> {
    let mut paths: Vec<_> =
        assets.tree().files().map(|file| file.unwrap().path().to_string()).collect();
    paths.sort();
    paths
}

/// Cooked, reused and copied.
pub(crate) fn counts(report: &Report) -> [usize; 3] {
    [report.cooked, report.reused, report.copied]
}

/// Each finding must be as one of these: its severity, its path and words of its text.
#[track_caller]
pub(crate) fn assert_findings(findings: &[Finding], expected: &[(&str, &str, &str)]) {
    let is_there = |&(severity, path, words): &(&str, &str, &str)| {
        findings.iter().any(|own| {
            own.severity.to_string() == severity
                && own.path == path
                && own.to_string().contains(words)
        })
    };
    assert!(findings.len() == expected.len() && expected.iter().all(is_there), "{findings:#?}");
    assert!(findings.iter().all(|finding| !finding.remedy.is_empty()));
}

/// A gradient that differs with `seed`.
pub(crate) fn pixels(width: u32, height: u32, seed: u32) -> Vec<u8> {
    let pixel = |at: u32| {
        [at % width * 200 / width, at / width * 200 / height, seed * 37, 255].map(|own| own as u8)
    };
    (0..width * height).flat_map(pixel).collect()
}

pub(crate) fn png(width: u32, height: u32, seed: u32) -> Vec<u8> {
    png_of(width, height, &pixels(width, height, seed))
}

pub(crate) fn png_of(width: u32, height: u32, pixels: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(pixels).unwrap();
    writer.finish().unwrap();
    bytes
}

/// OBJ text of a bumpy square with this many cells on a side, whose faces are shuffled.
pub(crate) fn grid(side: usize) -> String {
    let row = side + 1;
    let vertex =
        |at| format!("v {} {} {}\nvt {} {}\n", at % row, at % 3, at / row, at % row, at / row);
    let face = |at| {
        format!(
            "f {}\n",
            [at, at + row, at + row + 1, at + 1]
                .map(|own: usize| format!("{0}/{0}", own + 1))
                .join(" ")
        )
    };
    let mut faces: Vec<_> = (0..side * row).filter(|at| at % row < side).map(face).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut faces);
    (0..row * row).map(vertex).collect::<String>() + "s 1\n" + &faces.concat()
}
