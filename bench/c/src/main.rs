//! Times calls from Rust and, by running `calls.c`, through the C API.

mod calls;

use std::path::Path;
use std::{env, fs};

use calls::{STREAM_BYTES, names};
use harness::race::{Entrant, race};
use harness::report::{Targets, print_figures};

const ROUNDS: usize = 9;
const READS: [&str; 6] = ["bytes", "bytes, behind a call", "image", "sprite", "sound", "vertices"];
const ASKING: [&str; 4] = ["first load", "load again", "request again", "update"];
const OTHERS: [&str; 4] =
    ["field of a map", "4 KiB of a stream", "report of a size", "streamed object"];

fn write_files(folder: &Path) {
    let tga = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 8, 0, 8, 0, 32, 0x28];
    let wav = b"RIFF\x24\x01\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0\x44\xac\0\0\x88\x58\x01\0\x02\0\x10\0data\0\x01\0\0";
    let files = [
        ("bin", vec![0; 100]),
        ("tga", [&tga[..], &[255; 256]].concat()),
        ("wav", [&wav[..], &[1; 256]].concat()),
        ("obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n".into()),
    ];
    for (extension, bytes) in files {
        for name in names(extension) {
            fs::write(folder.join(name), &bytes).unwrap();
        }
    }
    let table: serde_json::Value = names("bin").into_iter().zip(0..).collect();
    fs::write(folder.join("table.json"), table.to_string()).unwrap();
    fs::write(folder.join("long.bin"), vec![1; STREAM_BYTES]).unwrap();
}

fn compare(c_program: &Path) -> bool {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, own) = (temporary.path(), env::current_exe().unwrap());
    write_files(folder);
    let path = folder.to_str().unwrap();
    let entrants = vec![
        Entrant::new("Rust", folder, &own, &["measure", path], None),
        Entrant::new("C", folder, c_program, &[path], None),
    ];
    let results = race(entrants, ROUNDS);
    print_figures("Reading one of 1,000 assets, ns", &results, &READS);
    print_figures("Asking for one, ns", &results, &ASKING);
    print_figures("Other calls, ns", &results, &OTHERS);
    let mut targets = Targets::default();
    for read in ["bytes", "image", "sprite", "sound"] {
        // A virtual processor halves its speed for seconds at a time, so the best rounds count.
        let ratio = results.sorted("C", read)[0] / results.sorted("Rust", read)[0];
        targets.at_most(&format!("C ÷ inlined Rust: {read}"), ratio, 1.5);
    }
    targets.print()
}

fn main() {
    match &env::args().skip(1).collect::<Vec<_>>()[..] {
        [verb, c_program] if verb == "compare" => {
            std::process::exit((!compare(c_program.as_ref())).into())
        }
        [verb, folder] if verb == "measure" => {
            println!("{}", serde_json::json!(calls::measure(folder)));
        }
        _ => panic!("run this with `bench/run c`"),
    }
}
