//! Traces, without their checksum: read, written, merged, replayed and prefetched from.

use sutler::{Bytes, Lru, Trace};
use xxhash_rust::xxh3::xxh3_64;

use super::{assets, project};

pub(super) fn seeds(_: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let assets = assets::builder().mount(assets::library(&project::files())).build().unwrap();
    assets.start_recording();
    for name in ["pedlar.anim.xml", "art/sheet.png", "gone.png", "pedlar.anim.xml"] {
        assets::exercise(&assets, name, None, false);
    }
    let old = project::read("crates/sutler/tests/runtime/version-1.trace");
    [old, assets.stop_recording().to_bytes()].map(|file| file[..file.len() - 8].to_vec()).into()
}

pub(super) fn run(input: &[u8]) -> bool {
    let file = [input, &xxh3_64(input).to_le_bytes()].concat();
    let Ok(trace) = Trace::from_bytes(&file) else { return false };
    let mut merged = trace.clone();
    merged.merge(&trace);
    Trace::from_bytes(&merged.to_bytes()).expect("what is written can be read");
    _ = trace.replay(4096, Lru::new);

    let assets = assets::builder().budget(1 << 20).mount(assets::library(&Vec::new()));
    let assets = assets.build().unwrap();
    _ = assets.prefetch(&trace);
    for descriptor in trace.requests().take(8) {
        _ = (assets.load::<Bytes>(descriptor), assets::exercise(&assets, descriptor, None, false));
        assets.update();
    }
    true
}
