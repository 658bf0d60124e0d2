//! Keeps the files that tests load as seeds for the fuzzer, when `fuzz/run` asks for that.

use std::path::Path;
use std::{env, fs};

/// As one bundle, which `fuzz/src/targets/bundle.rs` reads.
pub(crate) fn keep(files: &[(&str, impl AsRef<[u8]>)]) {
    let Some(folder) = env::var_os("SUTLER_SEEDS") else { return };
    let bundle: Vec<_> = files
        .iter()
        .flat_map(|(name, bytes)| [b"\x1cFILE ", name.as_bytes(), b"\n", bytes.as_ref()].concat())
        .collect();
    if bundle.len() < 32 << 10 {
        let name = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&bundle));
        fs::write(Path::new(&folder).join(name), bundle).unwrap();
    }
}
