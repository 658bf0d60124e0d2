//! Outside programs, for which `cp` and a script stand in.

use sutler::Scene;
use sutler_build::{Language, Report};

use crate::studio::*;

fn build(studio: &Studio) -> Report {
    studio.try_build(|build| build.allow_converters(true))
}

fn rule(convert: &str) -> String {
    format!("[[rule]]\nfiles = '*.blend'\nconvert = {convert}\nconvert_to = 'obj'\n")
}

#[test]
fn a_converter_runs_only_when_allowed_and_only_for_what_changed() {
    let studio = Studio::new();
    studio
        .write("export.sh", "echo ran >> ../log; cp \"$1\" \"$2\"")
        .save("rock.blend", grid(2))
        .save("deep/hill.blend", grid(3));
    studio.rules(&rule("['sh', '../export.sh', '{input}', '{output}']"));
    let refused = studio.try_build(|build| build).findings;
    assert_findings(
        &refused,
        &["rock.blend", "deep/hill.blend"].map(|path| ("error", path, "--allow-converters")),
    );
    assert_findings(&studio.project().check().run().unwrap(), &[]);
    assert!(
        studio.project().constants(Language::Rust).unwrap().contains("SCENE_HILL")
            && !studio.at("log").exists()
    );

    let runs = || (counts(&build(&studio)), studio.bytes("log").len() / 4);
    assert_eq!([runs(), runs()], [([2, 0, 0], 2), ([0, 2, 0], 2)]);
    assert_eq!(studio.shipped().load::<Scene>("deep/hill.obj").unwrap().read().meshes.len(), 1);
    assert!(studio.shipped().tree().file("rock.blend").is_err());
    studio.save("rock.blend", grid(4));
    assert_eq!(runs(), ([1, 1, 0], 3));
    studio.write("export.sh", "echo new >> ../log; cp \"$1\" \"$2\"");
    assert_eq!(runs(), ([0, 2, 0], 5), "its script is an input");
}

#[test]
fn a_files_name_stays_one_argument_and_is_never_an_option() {
    let studio = Studio::new();
    let name = "-n $(touch hit); `touch hit` {output}";
    studio.save(&format!("{name}.blend"), grid(2)).rules(&rule("['cp', '{input}', '{output}']"));
    assert!(!build(&studio).has_failed() && !studio.at("assets/hit").exists());
    assert!(studio.shipped().tree().file(format!("{name}.obj")).is_ok());
}

#[test]
fn a_converter_that_fails_is_reported_with_what_it_said() {
    let studio = Studio::new();
    studio.save("rock.blend", grid(2));
    let cases = [
        ("['sh', '-c', 'echo no licence; exit 3']", "no licence"),
        ("['true']", "wrote nothing"),
        ("'no-such-program {input}'", "with the program alone first"),
    ];
    for (convert, words) in cases {
        assert_findings(
            &build(studio.rules(&rule(convert))).findings,
            &[("error", "rock.blend", words)],
        );
    }
    studio.save("rock.obj", grid(1)).rules(&rule("['cp', '{input}', '{output}']"));
    assert_findings(&build(&studio).findings, &[("error", "rock.blend", "there already")]);
}
