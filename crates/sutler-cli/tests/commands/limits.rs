//! The fixed limits of `docs/limits.md`: what is at one is taken, and what is just past it is not.

use std::fmt::Display;

use sutler::vfs::{Glob, Library, Memory, OpenOptions, Path, Store, Transaction};
use sutler::{Assets, Bytes, Data, Font, Kind, Scene, Settings, Shader, Texture, Xml};

#[track_caller]
fn ends_at<T, E: Display>(most: usize, words: &str, attempt: impl Fn(usize) -> Result<T, E>) {
    if let Err(error) = attempt(most) {
        panic!("{most} is refused: {error:.300}");
    }
    let Err(error) = attempt(most + 1) else { panic!("{} is taken", most + 1) };
    assert!(error.to_string().contains(words), "{error:.600}");
}

fn load<T: Kind>(descriptor: &str, files: &[(String, Vec<u8>)]) -> sutler::Result<()> {
    let memory = Memory::new("game");
    files.iter().for_each(|(name, bytes)| memory.insert(name.as_str(), bytes.clone()).unwrap());
    Assets::builder().threads(0).mount(memory).build()?.load::<T>(descriptor).map(drop)
}

fn load_one<T: Kind>(name: &str, content: impl Into<Vec<u8>>) -> sutler::Result<()> {
    load::<T>(name, &[(name.into(), content.into())])
}

fn numbered(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

#[test]
fn of_names() {
    ends_at(4096, "longer than", |len| Path::new(&"a".repeat(len)));
    ends_at(256 << 10, "longer than", |len| {
        load::<Bytes>(&format!("a{{B={}}}", "c".repeat(len - 5)), &[("a".into(), Vec::new())])
    });
    ends_at(1024, "1024", |count| {
        Glob::new(&format!("{{{}x}}", numbered(count - 1, |n| format!("{n},"))))
    });
}

#[test]
fn of_libraries() {
    let folder = tempfile::tempdir().unwrap();
    let commit = |change: &dyn Fn(&mut Transaction)| {
        let file = tempfile::tempdir_in(&folder).unwrap().keep().join("a.pak");
        let mut changes = Transaction::new();
        change(changes.put("a", "a"));
        Store::create(file, &OpenOptions::new())?.commit(&changes)
    };
    // Each key and value is stored after four bytes of length, and a library has a version.
    ends_at(64 << 10, "64 KiB", |len| {
        commit(&|it| _ = it.set_field("a", "k", &"v".repeat(len - 9)))
    });
    ends_at(1 << 20, "1 MiB", |len| commit(&|it| _ = it.configure("k", &"v".repeat(len - 9 - 16))));
    ends_at(i64::MAX as usize, "version", |version| {
        commit(&|it| _ = it.set_version(version as u64))
    });
    ends_at(4 << 20, "4 MiB", |len| {
        std::fs::write(folder.path().join("order.txt"), " ".repeat(len)).unwrap();
        sutler::vfs::Tree::new().mount_mods(&folder, &OpenOptions::new())
    });
}

#[test]
fn of_settings() {
    ends_at(16 << 20, "16 MiB", |len| Settings::parse(" ".repeat(len).as_bytes()));
    ends_at(1024, "limit_depth", |depth| {
        Settings::parse(format!("limit_depth = {depth}").as_bytes())
    });
}

#[test]
fn of_nesting() {
    let lists = |depth| "[".repeat(depth) + &"]".repeat(depth);
    ends_at(127, "recursion", |depth| load_one::<Data>("a.json", lists(depth)));
    ends_at(64, "recursion", |depth| load_one::<Data>("a.ron", lists(depth)));
    ends_at(80, "recursion", |depth| load_one::<Data>("a.toml", format!("a = {}", lists(depth))));
    ends_at(64, "64 deep", |depth| {
        let text =
            |n| if n < depth { format!("#include \"{}.wgsl\"", n + 1) } else { String::new() };
        let files: Vec<_> = (0..=depth).map(|n| (format!("{n}.wgsl"), text(n).into())).collect();
        load::<Shader>("0.wgsl", &files)
    });
}

#[test]
fn of_xml() {
    let attributes = |count| numbered(count, |n| format!(" a{n}=''"));
    ends_at(1024, "attributes", |count| {
        load_one::<Xml>("a.xml", format!("<a{}/>", attributes(count)))
    });
    // Only what is a tag counts.
    let many = format!("<b{}/>", attributes(1025));
    load_one::<Xml>("a.xml", format!("<a><![CDATA[{many}]]><!--{many}--><?c {many}?></a>"))
        .unwrap();
    for aside in ["<![CDATA[<!--]]>", "<!--<?-->", "<?c <!-- ?>"] {
        assert!(load_one::<Xml>("a.xml", format!("<a>{aside}{many}</a>")).is_err());
    }
    ends_at(4096, "namespaces", |count| {
        load_one::<Xml>(
            "a.xml",
            format!("<a>{}</a>", numbered(count, |n| format!("<b xmlns:n{n}='c'/>"))),
        )
    });
}

#[test]
fn of_scenes() {
    ends_at(256, "transforms", |count| {
        let node = format!("<node>{}</node>", "<translate>1 0 0</translate>".repeat(count));
        let scenes = format!(
            "<library_visual_scenes><visual_scene>{node}</visual_scene></library_visual_scenes>"
        );
        load_one::<Scene>("a.dae", format!("<COLLADA>{scenes}</COLLADA>"))
    });
}

/// A KTX2 file of RGBA8.
fn ktx2(width: usize, layers: usize) -> Vec<u8> {
    let (start, len) = (104, 4 * width as u64 * layers.max(1) as u64);
    let mut file = b"\xabKTX 20\xbb\r\n\x1a\n".to_vec();
    let header = [37, 1, width as u32, 1, 0, layers as u32, 1, 1, 0, 0, 0, 0, 0];
    file.extend(header.map(u32::to_le_bytes).as_flattened());
    file.extend([0, 0, start, len, len].map(u64::to_le_bytes).as_flattened());
    file.resize((start + len) as usize, 0);
    file
}

#[test]
fn of_images_and_fonts() {
    ends_at(1 << 20, "1048577", |width| load_one::<Texture>("a.ktx2", ktx2(width, 0)));
    ends_at(1 << 16, "layers", |layers| load_one::<Texture>("a.ktx2", ktx2(1, layers)));
    ends_at(1000, "1000", |size| load::<Font>(&format!("default@{size}"), &[]));
    ends_at(256, "pages", |count| {
        let pages = numbered(count, |n| format!("page id={n} file=\"a.ktx2\"\n"));
        let common = format!("common lineHeight=1 base=1 scaleW=1 scaleH=1 pages={count}");
        let font = format!(
            "info size=1\n{common}\n{pages}char id=65 x=0 y=0 width=1 height=1 xoffset=0 yoffset=0 xadvance=1 page=0\n"
        );
        load::<Font>("a.fnt", &[("a.fnt".into(), font.into()), ("a.ktx2".into(), ktx2(1, 0))])
    });
}
