//! Plays the game in a real window, from its folder, its pack and with its mod.

use std::path::Path;
use std::process::Command;

use sutler_build::Project;

/// What it printed, and its last frame.
fn play(source: &Path, arguments: &[&str]) -> (String, Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    let screenshot = folder.path().join("last.png");
    let mut game = Command::new(env!("CARGO_BIN_EXE_lantern-road"));
    let output =
        game.arg(source).args(arguments).arg("--screenshot").arg(&screenshot).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut reader = png::Decoder::new(std::io::Cursor::new(std::fs::read(screenshot).unwrap()))
        .read_info()
        .unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    (String::from_utf8(output.stdout).unwrap(), pixels)
}

fn has(pixels: &[u8], color: [u8; 3]) -> bool {
    pixels.chunks_exact(4).any(|pixel| pixel[..3] == color)
}

#[test]
fn it_is_won_alike_from_its_folder_and_its_pack_and_a_mod_changes_the_pack() {
    let (assets, output) = (Path::new("assets"), tempfile::tempdir().unwrap());
    let pack = output.path().join("game.pak");
    let report = Project::open(assets).unwrap().build(&pack).strict(true).run().unwrap();
    assert!(report.findings.is_empty(), "{:?}", report.findings);

    let [loose, packed] = [assets, &pack].map(|source| play(source, &["--demo", "3000"]));
    let [won, won_packed] =
        [&loose.0, &packed.0].map(|text| text.lines().find(|line| line.starts_with("Won")));
    assert!(won.is_some() && won == won_packed, "{}{}", loose.0, packed.0);
    assert!(loose.1 == packed.1, "the last frames differ");

    // This is in the last level, where all that it has drawn would pass the budget.
    let (text, _) = play(&pack, &["--demo", "1300"]);
    let numbers: Vec<u64> = text.lines().last().unwrap().split(' ').flat_map(str::parse).collect();
    assert!(numbers[0] >= 3 && numbers[1] <= 6 << 20, "{text}");

    let (green_coat, white_coat, blue_coin) =
        ([0x3f, 0x8f, 0x6b], [0xe8, 0xf1, 0xfb], [0x9f, 0xe8, 0xff]);
    let (_, modded) = play(&pack, &["--demo", "10", "--mods", "mods"]);
    assert!(has(&packed.1, green_coat) && !has(&modded, green_coat));
    assert!(has(&modded, white_coat) && has(&modded, blue_coin));
}

#[test]
fn its_project_has_nothing_to_mend() {
    let findings = Project::open("assets").unwrap().check().run().unwrap();
    assert!(findings.is_empty(), "{findings:?}");
}
