//! Shaders: includes, defines, SPIR-V and validation.

mod seeds;

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;

use sutler::vfs::Memory;
use sutler::{Assets, ErrorKind, Shader, ShaderLanguage, ShaderStage};

fn game(files: &[(&str, impl AsRef<[u8]>)]) -> (Assets, Memory) {
    seeds::keep(files);
    let memory = Memory::new("game");
    for (path, content) in files {
        memory.insert(path, content.as_ref()).unwrap();
    }
    (Assets::builder().threads(0).mount(memory.clone()).build().unwrap(), memory)
}

fn load(descriptor: &str, files: &[(&str, impl AsRef<[u8]>)]) -> sutler::Result<Arc<Shader>> {
    Ok(game(files).0.load(descriptor)?.snapshot())
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What the C compiler's preprocessor makes of its arguments and `input`.
fn preprocess(arguments: &[&str], input: &str) -> String {
    let mut cc = Command::new("cc");
    let mut cc = cc
        .args(["-E", "-P", "-x", "c"])
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    cc.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = cc.wait_with_output().unwrap();
    assert!(output.status.success(), "{input}");
    words(&String::from_utf8(output.stdout).unwrap())
}

#[test]
fn includes_are_found_beside_from_the_root_and_by_path_however_they_are_typed() {
    let main = "\u{feff}#include \"lib\\A.wgsl\" // first\r\n  #  include <root.wgsl>\r\n/* /* */\r\n#include \"gone\"\r\n*/ own";
    let files = [
        ("fx/main.wgsl", main),
        ("fx/lib/a.wgsl", "#include \"b.wgsl\"\n#include \"C:\\old\\far.wgsl\"\na"),
        ("fx/lib/b.wgsl", "b"),
        ("fx/b.wgsl", "wrong"),
        ("root.wgsl", "#include \"fx/lib/b.wgsl\"\nroot"),
        ("shared/far.wgsl", "far"),
    ];
    let shader = load("fx/main.wgsl{Path=shared;Unchecked}", &files).unwrap();
    assert_eq!(words(shader.source().unwrap()), "b far a root own");
    let origin = |line| shader.origin(line).map(|(file, line)| format!("{file}:{line}"));
    assert_eq!([3, 7].map(origin), [Some("fx/lib/a.wgsl:3".into()), Some("fx/main.wgsl:5".into())]);
    assert_eq!([0, 8].map(origin), [None, None]);
}

#[test]
fn defines_follow_the_version_and_stay_out_of_comments() {
    let files = [
        ("a.frag.glsl", "// licence\n#version 100\n/* about\n*/ void main() {} /* more\n*/"),
        ("b.hlsl", "x"),
    ];
    let shader = load("a.frag.glsl{shadows;Lights=4}", &files).unwrap();
    assert_eq!(
        (shader.language(), shader.stage()),
        (ShaderLanguage::Glsl, Some(ShaderStage::Fragment))
    );
    assert_eq!(
        words(shader.source().unwrap()),
        "// licence #version 100 /* about */ #define LIGHTS 4 #define SHADOWS 1 void main() {} /* */"
    );
    assert_eq!(load("b.hlsl{A;Stage=pixel}", &files).unwrap().source(), Some("#define A 1\nx\n"));
    for flag in ["A=1\nvoid", "A=/*", "A=\\", "A.B", "1A", "Stage=x"] {
        assert_eq!(
            load(&format!("b.hlsl{{{flag}}}"), &files).unwrap_err().kind(),
            ErrorKind::BadDescriptor,
            "{flag}"
        );
    }
}

/// Random files of conditions, defines, comments and guarded includes.
fn random_files(seed: u64, always_once: bool) -> Vec<(String, String)> {
    let mut random = fastrand::Rng::with_seed(seed);
    let file = |number: usize| {
        let (mut text, mut open) = (String::new(), Vec::new());
        for line in 0..14 {
            let [a, b] = [0, 1].map(|_| ["A", "B", "C"][random.usize(..3)]);
            text += &match random.u8(..10) {
                0 | 1 => {
                    open.push(false);
                    [
                        format!("#ifdef {a}"),
                        format!("#if !defined({a}) || {b} >= 2 && {a} != {b}"),
                        format!("#if !{a}"),
                    ][random.usize(..3)]
                    .clone()
                }
                2 if open.last() == Some(&false) && random.bool() => format!("#elif {a} == 1"),
                2 if open.last_mut().is_some_and(|has_else| !std::mem::replace(has_else, true)) => {
                    "#else".into()
                }
                3 if open.pop().is_some() => "#endif".into(),
                4 => format!("#undef {a}\n#define {a} {}", random.u8(..3)),
                5 | 6 if number < 3 => {
                    format!("#include \"{}.h\" /* a\n#endif */", random.usize(number + 1..4))
                }
                _ => format!("f{number}_{line} {a} // #endif"),
            };
            text.push('\n');
        }
        text += &"#endif\n".repeat(open.len());
        let text = match if always_once { 0 } else { random.u8(..3) } {
            0 if number > 0 => format!("#pragma once\n{text}"),
            1 => format!("#ifndef G{number}\n#define G{number}\n{text}#endif\n"),
            _ => text,
        };
        (format!("{number}.h"), text)
    };
    (0..4).map(file).collect()
}

#[test]
fn the_result_means_what_the_files_mean_to_a_c_preprocessor() {
    for (seed, name) in (0..60).zip(["main.hlsl", "main.wgsl"].into_iter().cycle()) {
        let (folder, mut files) =
            (tempfile::tempdir().unwrap(), random_files(seed, name.ends_with("wgsl")));
        files[0].0 = name.into();
        for (name, text) in &files {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let expected = preprocess(&["-DA=2", folder.path().join(name).to_str().unwrap()], "");
        let shader = Assets::open(folder.path())
            .unwrap()
            .load::<Shader>(format!("{name}{{A=2;Unchecked}}"))
            .unwrap()
            .snapshot();
        let source = shader.source().unwrap();
        let result =
            if name.ends_with("wgsl") { words(source) } else { preprocess(&["-"], source) };
        assert_eq!(result, expected, "seed {seed}");
    }
}

#[test]
fn errors_name_their_file_and_line() {
    for (included, kind, words) in [
        (
            "\n#include \"main.wgsl\"",
            ErrorKind::Cycle,
            "line 2: files include each other in a circle: \"main.wgsl\" → \"a.wgsl\" → \"main.wgsl\"",
        ),
        ("\n#include \"gone\"", ErrorKind::NotFound, "line 2 of \"a.wgsl\" includes it"),
        ("\n#ifdef A\n", ErrorKind::Invalid, "line 2: this #if has no #endif"),
        ("#endif", ErrorKind::Invalid, "line 1: #endif has no #if"),
        ("\n/* open\n\n", ErrorKind::Invalid, "line 2: this comment is not closed"),
        ("#if (A || B) && C\n#endif", ErrorKind::Invalid, "line 1: a condition is"),
        ("#import a", ErrorKind::Invalid, "#import is not a directive"),
        (&"#define A A A\n".repeat(40), ErrorKind::Invalid, "at most 4,096 bytes"),
    ] {
        let error =
            load("main.wgsl", &[("main.wgsl", "#include \"a.wgsl\""), ("a.wgsl", included)])
                .unwrap_err();
        assert!(
            error.kind() == kind
                && error.to_string().contains(words)
                && error.to_string().contains("a.wgsl"),
            "{error}"
        );
    }
}

#[test]
fn a_missing_include_in_a_branch_is_left_to_the_compiler_and_guards_end_a_circle() {
    let files = [
        (
            "a.hlsl",
            "#ifdef CONSOLE\n#include <sdk.h>\n#include HEADER\n#include \"../../x.h\"\n#endif\n#include \"b.h\"",
        ),
        ("b.h", "#pragma once\n#include \"b.h\"\nb"),
    ];
    let shader = load("a.hlsl", &files).unwrap();
    assert!(shader.source().unwrap().contains("#error cannot find the include sdk.h"));
    assert_eq!(preprocess(&["-"], shader.source().unwrap()), "b");
}

#[test]
fn includes_that_explode_are_refused() {
    for (count, times, words) in [(40, 2, "16777216 bytes"), (70, 1, "64 deep")] {
        let file = |number| {
            (
                format!("{number}.hlsl"),
                format!("#include \"{}.hlsl\" // {:900}\n", number + 1, "").repeat(times),
            )
        };
        let files: Vec<_> =
            (0..count).map(file).chain([(format!("{count}.hlsl"), String::new())]).collect();
        let error =
            load("0.hlsl", &files.iter().map(|(name, text)| (&**name, text)).collect::<Vec<_>>())
                .unwrap_err();
        assert!(error.kind() == ErrorKind::TooLarge && error.message().contains(words), "{error}");
    }
}

#[test]
fn spirv_loads_in_either_byte_order_and_never_cut() {
    // The header, Capability, MemoryModel, a compute EntryPoint, two types, and an empty function.
    let module: [u32; 29] = [
        0x0723_0203,
        0x1_0000,
        0,
        5,
        0,
        0x2_0011,
        1,
        0x3_000e,
        0,
        1,
        0x4_000f,
        5,
        1,
        0x6d,
        0x2_0013,
        2,
        0x3_0021,
        3,
        2,
        0x5_0036,
        2,
        1,
        0,
        3,
        0x2_00f8,
        4,
        0x1_00fd,
        0x1_0038,
        0x1_013d,
    ];
    for order in [u32::to_le_bytes, u32::to_be_bytes] {
        let bytes = module.map(order).concat();
        let shader = load("a.spv", &[("a.spv", &bytes)]).unwrap();
        assert_eq!(
            (shader.spirv(), shader.stage(), shader.source()),
            (Some(&module[..]), Some(ShaderStage::Compute), None)
        );
        for len in 0..bytes.len() - 4 {
            assert_eq!(
                load("a.spv", &[("a.spv", &bytes[..len])]).unwrap_err().kind(),
                ErrorKind::Invalid
            );
        }
    }
}

#[cfg(feature = "naga")]
#[test]
fn a_typo_in_an_include_keeps_the_old_shader_and_names_its_line() {
    for (name, main, library, typos) in [
        (
            "a.wgsl",
            "#include \"lib\"\n@compute @workgroup_size(1) fn main() { _ = twice(N); }",
            "\nfn twice(x: i32) -> i32 {\n  return x * 2;\n}",
            ["y * 2", "vec2(x) * vec3(x)"],
        ),
        (
            "a.comp",
            "#version 450\n#include \"lib\"\nvoid main() { twice(N); }",
            "\nint twice(int x) {\n  return x * 2;\n}",
            ["y * 2", "x * * 2"],
        ),
    ] {
        let (assets, files) = game(&[(name, main), ("lib", library)]);
        let shader = assets.load::<Shader>(format!("{name}{{N=3}}")).unwrap();
        for typo in typos {
            files.insert("lib", library.replace("x * 2", typo)).unwrap();
            assets.reload_changed();
            let error = shader.info().reload_error().unwrap();
            assert!(
                error.file() == Some("lib") && error.message().starts_with("line 3: "),
                "{error}"
            );
            assert!(shader.read().source().unwrap().contains("x * 2"));
        }
        files.insert("lib", library.replace("x * 2", "x + x")).unwrap();
        assets.reload_changed();
        assert!(shader.read().source().unwrap().contains("x + x"));
    }
}

#[test]
fn a_default_for_a_flag_is_no_guard_and_a_lone_cr_ends_a_line() {
    let files = [
        ("a.hlsl", "#include \"fog.h\" // first\r#include \"b.h\""),
        ("fog.h", "#ifndef FOG\n#define FOG 0\n#include \"b.h\"\n#endif"),
        ("b.h", "#if !defined(B)\n#define B\n#include \"b.h\"\nb\n#endif"),
    ];
    for descriptor in ["a.hlsl", "a.hlsl{Fog}"] {
        assert_eq!(preprocess(&["-"], load(descriptor, &files).unwrap().source().unwrap()), "b");
    }
    assert_eq!(
        load("a.wgsl", &[("a.wgsl", "\n".repeat(600_000))]).unwrap_err().kind(),
        ErrorKind::TooLarge
    );
}

#[cfg(feature = "naga")]
#[test]
fn glsl_that_naga_cannot_judge_loads_and_unchecked_can_be_turned_off() {
    let textured = "#version 450\nlayout(set=0, binding=0) uniform sampler2D t;\nvoid main() {}";
    let (assets, _) = game(&[("a.frag", textured), ("bad.wgsl", "fn")]);
    assert!(assets.load::<Shader>("a.frag").is_ok());
    let loads = |flag| {
        assets.load::<Shader>(format!("bad.wgsl{{{flag}}}")).map_err(|it| it.kind()).map(drop)
    };
    assert_eq!(
        ["Unchecked", "unchecked=TRUE", "Unchecked=false", "Unchecked=0"].map(loads),
        [Ok(()), Ok(()), Err(ErrorKind::Invalid), Err(ErrorKind::BadDescriptor)]
    );
}

#[test]
fn an_include_that_is_missing_from_a_folder_at_the_root_is_not_taken_for_a_namesake() {
    let files =
        [("fx/a.wgsl", "#include \"lib/light.wgsl\""), ("fx/light.wgsl", ""), ("lib/fog.wgsl", "")];
    assert_eq!(load("fx/a.wgsl", &files).unwrap_err().kind(), ErrorKind::NotFound);
}
