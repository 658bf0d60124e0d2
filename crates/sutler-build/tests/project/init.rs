use sutler::{Filter, Settings, Texture};
use sutler_build::Project;

use crate::studio::*;

const CROSSFIRE: &str = r#"<project textureFilter="Pixel">
  <asset path="art\ship [1].png" kind="Image" filter="Smooth"/>
  <asset path="tile.png" kind="Image" filter="Default"/>
  <asset path="theme.wav" kind="Music"/>
  <asset path="title.ttf" kind="Font" msdf="true"/>
</project>"#;

#[test]
fn the_first_file_changes_nothing_is_never_overwritten_and_its_examples_are_right() {
    let studio = Studio::with_game();
    let _ = studio.build();
    let before = studio.bytes("game.pak");
    let text = std::fs::read_to_string(Project::init(studio.at("assets")).unwrap()).unwrap();
    assert!(studio.build().findings.is_empty() && studio.bytes("game.pak") == before);
    assert!(Project::init(studio.at("assets")).unwrap_err().to_string().contains("there already"));

    let is_example = |line: &&str| line.starts_with('[') || line.split(' ').nth(1) == Some("=");
    let examples: Vec<_> =
        text.lines().filter_map(|line| line.strip_prefix("# ")).filter(is_example).collect();
    assert_eq!(
        Settings::parse(examples.join("\n").as_bytes(), &sutler::settings::schema())
            .unwrap()
            .with_profile("web")
            .unwrap()
            .rules()
            .count(),
        9
    );
}

#[test]
fn a_crossfire_project_keeps_its_settings_however_it_is_saved() {
    let utf16 = format!("\u{feff}{}", CROSSFIRE.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for project in [
        CROSSFIRE.into(),
        CROSSFIRE.to_uppercase().into_bytes(),
        CROSSFIRE.replace("=\"", "=\" ").into(),
        utf16,
    ] {
        let studio = Studio::new();
        studio
            .save("art/ship [1].png", png(2, 2, 1))
            .save("tile.png", png(2, 2, 2))
            .write("project.xml", project);
        Project::init_from_crossfire(studio.at("assets"), studio.at("project.xml")).unwrap();
        let game = studio.open(&["assets"]);
        let filters = ["art/ship [1].png", "tile.png"]
            .map(|path| game.load::<Texture>(path).unwrap().read().filter());
        assert_eq!(filters, [Filter::Smooth, Filter::Pixel]);
        assert_eq!(game.any_key("theme.wav", None).unwrap().kind(), "music");
        assert_eq!(
            game.settings().get(&sutler::vfs::Path::new("title.ttf").unwrap(), "msdf"),
            Some("true")
        );
    }
}

#[test]
fn a_bad_crossfire_project_names_its_line_and_writes_nothing() {
    let studio = Studio::new();
    studio.write("project.xml", CROSSFIRE.replace("Smooth", "Smoth"));
    let error = Project::init_from_crossfire(studio.at("assets"), studio.at("project.xml"))
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("project.xml")
            && error.contains("line 2")
            && !studio.at("assets/sutler.toml").exists(),
        "{error}"
    );
}
