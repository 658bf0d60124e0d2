use sutler_build::Finding;

use crate::studio::*;

fn check(studio: &Studio) -> Vec<Finding> {
    studio.project().check().run().unwrap()
}

#[test]
fn a_sound_project_has_no_findings_and_nothing_is_written() {
    let studio = Studio::with_game();
    assert_findings(&check(&studio), &[]);
    assert_eq!(std::fs::read_dir(studio.at("")).unwrap().count(), 1);
}

#[test]
fn each_sort_of_fault_is_found_in_one_run_with_its_file() {
    let studio = Studio::with_game();
    studio
        .save("cut.png", &png(8, 8, 1)[..40])
        .save("twin.png", png(24, 16, 1))
        .save("spare.mtl", "newmtl a");
    studio
        .save("hut/hut.mtl", "newmtl wood\nmap_Kd Wood.PNG\nmap_Ks wod.png\nmap_Ke glow.png")
        .save("hut/glow.png", png(2, 2, 1));
    studio.rules(
        "[[rule]]\nfiles = 'hut/*.obj'\ngroup = 'hut'\nbudget = 100
        [[rule]]\nfiles = '*.psd'\nship = false
        [[rule]]\nfiles = 'glow.png'\nship = false",
    );
    assert_findings(
        &check(&studio),
        &[
            ("error", "cut.png", ""),
            ("error", "hut/hut.obj", "did you mean \"hut/wood.png\""),
            ("error", "hut/hut.obj", "\"hut/glow.png\", which does not ship"),
            ("error", "sutler.toml", "line 1: the group \"hut\""),
            ("warning", "hut/hut.obj", "Wood.PNG"),
            ("warning", "twin.png", "duplicate of \"ship.png\""),
            ("warning", "spare.mtl", "unused"),
            ("warning", "sutler.toml", "line 5: the rule for \"*.psd\" matches no file"),
        ],
    );
}

#[test]
fn what_the_games_code_leads_to_is_used() {
    let studio = Studio::with_game();
    for (seed, path) in (10..).zip(["old.png", "levels/1.png", "cards/ace.png", "kept.png"]) {
        studio.save(path, png(2, 2, seed));
    }
    studio.rules("[[rule]]\nfiles = 'kept.png'\nused = true");
    studio.write("src/main.rs", "load(art::TEXTURE_SHIP);\nload(\"Hut/hut.obj#roof\");\nformat!(\"levels/{n}.png\");\ngroup(\"cards/*\");");
    studio
        .project()
        .write_constants(sutler_build::Language::Rust, studio.at("src/art.rs"))
        .unwrap();
    assert_findings(
        &check(&studio),
        &[("warning", "old.png", "unused"), ("warning", "notes.txt", "unused")],
    );
}

#[test]
fn a_missing_name_or_include_is_a_broken_reference() {
    let studio = Studio::new();
    studio
        .save("a.wgsl", "#include \"gone.wgsl\"")
        .save("walk.anim.xml", "<animations texture='gone.png'/>");
    let findings = check(&studio);
    assert_findings(
        &findings,
        &[("error", "a.wgsl", "gone.wgsl"), ("error", "walk.anim.xml", "gone.png")],
    );
    assert!(
        findings.iter().all(|finding| finding.kind == sutler_build::FindingKind::BrokenReference)
    );
}

#[cfg(target_os = "linux")]
#[test]
fn two_files_that_differ_only_in_letter_case_fail_a_check_and_a_build() {
    let studio = Studio::with_game();
    studio.save("Ship.png", png(2, 2, 1));
    for findings in [check(&studio), studio.try_build(|build| build).findings] {
        let text = findings[0].to_string();
        assert!(
            findings.len() == 1 && text.contains("Ship.png") && text.contains("ship.png"),
            "{findings:#?}"
        );
    }
}

#[test]
fn a_misspelt_kind_gives_its_file_line_and_the_nearest() {
    let studio = Studio::with_game();
    let error = studio
        .rules("\n[[rule]]\nfiles = '*.png'\nkind = 'textur'")
        .project()
        .check()
        .run()
        .unwrap_err()
        .to_string();
    assert!(
        ["sutler.toml", "line 4", "did you mean \"texture\""]
            .iter()
            .all(|words| error.contains(words)),
        "{error}"
    );
}
