//! A manifest's JSON, which is signed and then listed, installed from and streamed from.

use sutler_update::Host;

use super::studio::{RELEASES, Stage};

pub(super) fn seeds(_: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let (key, signature) = ("00".repeat(32), "00".repeat(64));
    let rare = format!(
        r#"{{"expires":99999999999,"requires":[],"endorsements":[["{key}","{key}","{signature}"]],"#
    );
    let own = &RELEASES.manifest;
    [own.clone(), own.replacen('{', &rare, 1)].map(Vec::from).into()
}

pub(super) fn run(input: &[u8]) -> bool {
    // Most mutations break the JSON, which is serde's to parse and not worth a stage.
    if serde_json::from_slice::<serde::de::IgnoredAny>(input).is_err() {
        return false;
    }
    let stage = Stage::new(&RELEASES.installs[0]);
    stage.publish(&String::from_utf8_lossy(input));
    _ = Host::new(stage.path("site").to_str().unwrap()).unwrap().releases(&RELEASES.channel);
    stage.update(false) & stage.stream()
}
