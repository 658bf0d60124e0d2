//! A team's cache, for which a folder stands in. The command's tests have SeaweedFS.

use std::fs;

use sutler_build::{Build, Report};

use crate::studio::*;

/// With every sort of entry: an atlas, a converter, an include and an image whose
/// cooking depends on how a model uses it.
fn checkout() -> Studio {
    let studio = Studio::with_game();
    for seed in 0..3 {
        studio.save(&format!("ui/{seed}.png"), png(8, 8, seed));
    }
    studio
        .save("hut/hut.mtl", "newmtl wood\nmap_Kd wood.png\nnorm bumps.png\n")
        .save("hut/bumps.png", png(8, 8, 5));
    studio.write("export.sh", "echo ran >> ../log; cp \"$1\" \"$2\"").save("rock.blend", grid(2));
    studio.save("lit.wgsl", "#include \"parts.inc\"\n").save("parts.inc", "const A = 1;\n");
    studio.rules(
        "[[rule]]\nfiles = 'ui/*'\natlas = 'ui'\n[[rule]]\nfiles = 'hut/*.png'\nmips = 'ready'\n\
         [[rule]]\nfiles = '*.blend'\nconvert = ['sh', '../export.sh', '{input}', '{output}']\nconvert_to = 'obj'\n",
    );
    studio
}

fn build(studio: &Studio, team: &Studio, set_up: impl FnOnce(Build<'_>) -> Build<'_>) -> Report {
    let report = studio.try_build(|build| {
        set_up(build.allow_converters(true).shared_cache(team.at("cache").to_str().unwrap()))
    });
    assert!(!report.has_failed(), "{:#?}", report.findings);
    report
}

#[test]
fn what_shards_have_cooked_no_other_machine_cooks_or_converts() {
    let (team, alone, last) = (Studio::new(), checkout(), checkout());
    let all = alone.try_build(|build| build.allow_converters(true)).cooked;
    let shard = |index| {
        let machine = checkout();
        let report = build(&machine, &team, |build| build.shard(index, 5));
        assert!(report.packs.is_empty() && !machine.at("game.pak").exists() && report.cooked < all);
        report.cooked
    };
    assert_eq!((1..=5).map(shard).sum::<usize>(), all);
    assert_eq!(counts(&build(&last, &team, |build| build))[..2], [0, all]);
    assert!(!last.at("log").exists() && last.bytes("game.pak") == alone.bytes("game.pak"));
    assert!(last.project().build(last.at("game.pak")).shard(0, 5).run().is_err());
}

#[test]
fn a_damaged_or_misplaced_entry_is_cooked_again_and_replaced() {
    let (team, first) = (Studio::new(), checkout());
    let all = build(&first, &team, |build| build).cooked;
    let entries: Vec<_> = fs::read_dir(team.at("cache/cooked-1"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    let other = fs::read(&entries[0]).unwrap();
    for (number, entry) in entries.iter().enumerate() {
        let mut bytes = fs::read(entry).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(entry, [&bytes[..], &other, &[]][number % 3]).unwrap();
    }
    for cooked in [all, 0] {
        let machine = checkout();
        assert_eq!(build(&machine, &team, |build| build).cooked, cooked);
        assert!(machine.bytes("game.pak") == first.bytes("game.pak"));
    }
}

#[test]
fn what_was_cooked_while_the_cache_was_away_goes_up_with_the_next_build() {
    let (team, first) = (Studio::new(), checkout());
    team.write("cache", "a file is in the way");
    let findings = build(&first, &team, |build| build).findings;
    assert_eq!(
        findings
            .iter()
            .filter(|finding| finding.message.contains("the shared cache could not be"))
            .count(),
        1
    );
    fs::remove_file(team.at("cache")).unwrap();
    assert_eq!(build(&first, &team, |build| build).findings.len(), findings.len() - 1);
    assert_eq!(build(&checkout(), &team, |build| build).cooked, 0);
}
