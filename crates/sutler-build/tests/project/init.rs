use sutler::Settings;
use sutler_build::Project;

use crate::studio::*;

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
