//! Compiles the C peers for this very processor, and links the system's libraries.

fn main() {
    println!("cargo::rerun-if-changed=c");
    cc::Build::new()
        .files(["c/audio.c", "c/fonts.c"])
        .includes(["/usr/include/freetype2", "/usr/include/harfbuzz"])
        .opt_level(3)
        .flag("-march=native")
        .define("NDEBUG", None)
        .warnings(false)
        .compile("peers");
    for library in ["vorbisfile", "FLAC", "mpg123", "freetype", "harfbuzz"] {
        println!("cargo::rustc-link-lib={library}");
    }
}
