use sutler::Settings;
use sutler::settings::schema;
use sutler::vfs::{Glob, Path};

use super::{exact_glob, with_setting};

const WRITTEN: &str = "\
# Our settings
version = 1
Filter = \"smooth\"  # for now

# The interface
[[rule]]
files = \"ui/**\"
filter = \"pixel\"

[profiles.low]
max_size = 256
";

fn edited(text: &str, file: Option<&str>, key: &str, value: &str) -> String {
    let file = file.map(|file| Path::new(file).unwrap());
    with_setting(&schema(), text, file.as_ref(), key, value).unwrap().text
}

#[test]
fn a_projects_setting_changes_in_place_and_keeps_its_spelling_and_comment() {
    let wanted = WRITTEN.replace("\"smooth\"", "\"pixel\"");
    assert_eq!(edited(WRITTEN, None, "filter", "pixel"), wanted);
    let wanted = WRITTEN.replace("\"smooth\"", "\"default\"");
    assert_eq!(edited(WRITTEN, None, "filter", "default"), wanted);
}

#[test]
fn a_files_settings_share_one_rule_which_goes_with_the_last_of_them() {
    let one = edited(WRITTEN, Some("a.png"), "max_size", "64");
    let two = edited(&one, Some("a.png"), "msdf", "true");
    let rule = "\n[[rule]]\nfiles = \"/a.png\"\nmax_size = 64\nmsdf = true\n";
    assert_eq!(two, format!("{WRITTEN}{rule}"));
    let one = edited(&two, Some("a.png"), "max_size", "default");
    assert_eq!(edited(&one, Some("a.png"), "msdf", "default"), WRITTEN);
}

#[test]
fn an_empty_value_gives_a_file_back_to_the_rules_before_and_default_does_not() {
    let own = edited(WRITTEN, Some("ui/a.png"), "filter", "smooth");
    assert_eq!(edited(&own, Some("ui/a.png"), "filter", " "), WRITTEN);
    assert_eq!(edited(WRITTEN, Some("ui/a.png"), "filter", ""), WRITTEN);
    assert!(edited(WRITTEN, Some("ui/a.png"), "filter", "default").ends_with("= \"default\"\n"));
}

#[test]
fn the_first_key_goes_under_the_files_heading_and_above_a_rules() {
    let (key, rule) = ("mips = \"none\"\n", "[[rule]]\nfiles = \"a\"\n");
    for (head, rest) in
        [("# A\n", ""), ("# A\n", &format!("\n{rule}")), ("", &format!("# A\n{rule}"))]
    {
        assert_eq!(
            edited(&format!("{head}{rest}"), None, "mips", "none"),
            format!("{head}{key}{rest}")
        );
    }
}

#[test]
fn a_value_that_a_file_has_anyway_adds_nothing() {
    assert_eq!(edited(WRITTEN, Some("ui/a.png"), "filter", "pixel"), WRITTEN);
}

#[test]
fn a_rule_that_a_later_one_hides_is_not_the_one_to_edit() {
    let text = "[[rule]]\nfiles = \"/a.png\"\nwrap = \"clamp\"\n[[rule]]\nfiles = \"*\"\nwrap = \"repeat\"";
    let settings =
        Settings::parse(edited(text, Some("a.png"), "wrap", "mirror").as_bytes(), &schema())
            .unwrap();
    assert_eq!(settings.get(&Path::new("a.png").unwrap(), "wrap"), Some("mirror"));
}

#[test]
fn a_file_from_windows_stays_one() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for file in [None, Some("a.png")] {
        let wanted = windows(&edited(WRITTEN, file, "wrap", "repeat"));
        assert_eq!(edited(&windows(WRITTEN), file, "wrap", "repeat"), wanted);
    }
}

#[test]
fn a_value_stays_text_and_a_wrong_one_is_explained() {
    let refusal = |key, value| with_setting(&schema(), WRITTEN, None, key, value).err().unwrap();
    let error = refusal("filter", "pixl");
    assert_eq!(error.message(), "filter cannot be \"pixl\"");
    assert_eq!(error.remedy(), Some("did you mean \"pixel\"?"));
    assert!(refusal("atlas", "a\"\nconvert = \"rm").message().contains("control character"));
}

#[test]
fn an_exact_glob_selects_its_file_alone() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut name = || {
        let letter = |_| *random.choice(b"ab*?[]{},! -^").unwrap() as char;
        Path::new(&format!("x{}", (0..3).map(letter).collect::<String>())).unwrap()
    };
    for _ in 0..2000 {
        let (file, other) = (name(), name());
        let glob = Glob::new(&exact_glob(&file)).unwrap();
        assert!(glob.matches(&file), "{file}");
        assert_eq!(glob.matches(&other), other == file, "{file} and {other}");
    }
}

#[test]
fn any_edits_give_their_values_change_no_other_file_and_lose_no_comment() {
    let starts = [
        WRITTEN,
        "",
        "# only this",
        "rule = [{ files = \"*\", wrap = \"clamp\" }] # inline\n",
        "[Rule] # one\nFiles = \"/a.png\"\nWRAP = \"mirror\"\n",
    ];
    let files = ["a.png", "ui/b.png", "ui/\"c\" [1].png"].map(|file| Path::new(file).unwrap());
    let mut random = fastrand::Rng::with_seed(5);
    for start in starts {
        let mut text = start.to_owned();
        for _ in 0..60 {
            let (key, values) = *random
                .choice(&[
                    ("wrap", ["clamp", "mirror", "default"]),
                    ("filter", ["pixel", "smooth", "default"]),
                ])
                .unwrap();
            let (file, value) = (random.choice(&files).unwrap(), *random.choice(&values).unwrap());
            let before = Settings::parse(text.as_bytes(), &schema()).unwrap();
            text = with_setting(&schema(), &text, Some(file), key, value).unwrap().text;
            let after = Settings::parse(text.as_bytes(), &schema()).unwrap();
            let wanted = if value == "default" { after.project(key) } else { Some(value) };
            assert_eq!(after.get(file, key), wanted, "{text}");
            for other in files.iter().filter(|other| *other != file) {
                assert_eq!(after.all(other), before.all(other), "{text}");
            }
            assert_eq!(text.matches('#').count(), start.matches('#').count(), "{text}");
        }
    }
}
