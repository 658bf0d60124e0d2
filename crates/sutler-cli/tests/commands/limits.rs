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
    for (name, bytes) in files {
        memory.insert(name.as_str(), bytes.clone()).unwrap();
    }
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
#[cfg(unix)]
fn of_a_stored_file_and_a_databases_path() {
    let folder = tempfile::tempdir().unwrap();
    let commit = |library: std::path::PathBuf, size| {
        // It is sparse, and takes no room.
        let file = folder.path().join("file");
        std::fs::File::create(&file).unwrap().set_len(size).unwrap();
        let mut changes = Transaction::new();
        changes.put_from_disk("a", file);
        Store::create(library, &OpenOptions::new())?.commit(&changes)
    };
    let refusal = commit(folder.path().join("a.pak"), (1 << 40) + 1).unwrap_err();
    assert!(refusal.to_string().contains("at most 1 TiB"), "{refusal}");

    let database_at = |len: usize| {
        let deep = folder.path().join("d".repeat(200)).join("e".repeat(100));
        std::fs::create_dir_all(&deep).unwrap();
        deep.join("f".repeat(len - deep.as_os_str().len() - 4) + ".db")
    };
    commit(database_at(470), 1).unwrap();
    let refusal = commit(database_at(513), 1).unwrap_err();
    assert!(refusal.to_string().contains("about 500 bytes"), "{refusal}");
}

#[test]
fn of_a_traces_file() {
    let refusal = sutler::Trace::from_bytes(&vec![0; (1 << 30) + 1]).unwrap_err();
    assert!(refusal.to_string().contains("1 GiB"), "{refusal}");
}

#[test]
fn of_a_defines_value() {
    ends_at(4096, "4,096 bytes", |len| {
        load_one::<Shader>("a.wgsl", format!("#define A {}", "1".repeat(len)))
    });
}

#[test]
fn of_settings() {
    ends_at(16 << 20, "16 MiB", |len| {
        Settings::parse(" ".repeat(len).as_bytes(), &sutler::settings::schema())
    });
    ends_at(1024, "limit_depth", |depth| {
        Settings::parse(format!("limit_depth = {depth}").as_bytes(), &sutler::settings::schema())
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

/// A `.x` file of one triangle, with more in its mesh.
fn triangle_with(more: &str) -> String {
    format!(
        "xof 0303txt 0032 Frame J {{}} Mesh {{ 3; 0;0;0;, 1;0;0;, 0;1;0;; 1; 3;0,1,2;; {more} }}"
    )
}

#[test]
fn of_a_skin() {
    let joint = r#"SkinWeights { "J"; 3; 0,1,2; 1,1,1; 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1;; }"#;
    ends_at(65535, "65,535 joints", |count| {
        load_one::<Scene>("a.x", triangle_with(&joint.repeat(count)))
    });
}

#[test]
fn a_ninth_set_of_texture_coordinates_is_left_out() {
    let directx = triangle_with(&"MeshTextureCoords { 3; 0;0;, 1;0;, 0;1;; }".repeat(9));
    let inputs = numbered(9, |set| {
        format!(r##"<input semantic="TEXCOORD" source="#s" offset="0" set="{set}"/>"##)
    });
    let collada = format!(
        r##"<COLLADA><library_geometries><geometry id="g"><mesh>
        <source id="s"><float_array id="f" count="9">0 0 0 1 0 0 0 1 0</float_array>
        <technique_common><accessor source="#f" count="3" stride="3"/></technique_common></source>
        <vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
        <triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/>{inputs}<p>0 1 2</p></triangles>
        </mesh></geometry></library_geometries><library_visual_scenes><visual_scene>
        <node><instance_geometry url="#g"/></node></visual_scene></library_visual_scenes></COLLADA>"##
    );
    for (name, text) in [("a.x", directx), ("a.dae", collada)] {
        let memory = Memory::new("game");
        memory.insert(name, text.into_bytes()).unwrap();
        let assets = Assets::builder().threads(0).mount(memory).build().unwrap();
        let scene = assets.load::<Scene>(name).unwrap();
        assert_eq!(scene.read().meshes[0].primitives[0].geometry.uvs().len(), 8, "{name}");
    }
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
