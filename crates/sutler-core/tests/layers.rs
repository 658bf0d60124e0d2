//! The core's top-level modules form no import cycle, and the cache imports none of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// Each top-level module, and those that it imports.
type Imports = BTreeMap<String, BTreeSet<String>>;

/// A file's path from `src`, and its text.
type Source = (String, String);

fn read_sources(folder: &Path, prefix: &str) -> Vec<Source> {
    let mut sources = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = format!("{prefix}{}", path.file_name().unwrap().to_str().unwrap());
        if path.is_dir() {
            sources.extend(read_sources(&path, &format!("{name}/")));
        } else if name != "lib.rs" {
            sources.push((name, fs::read_to_string(path).unwrap()));
        }
    }
    sources
}

/// The first name of every path in a file that starts at the crate's root. Comments are left out, and
/// so are macros' `$crate` paths, which other crates resolve.
fn names_from_root(file: &str, text: &str) -> Vec<String> {
    let to_root = |depth| "super::".repeat(depth);
    let mut depth = file.split('/').count();
    let mut names = Vec::new();
    for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
        // An inline module, such as that of a file's tests, lies one deeper.
        if line.contains("mod ") && line.ends_with('{') && !line.starts_with(' ') {
            depth = file.split('/').count() + 1;
        } else if line == "}" {
            depth = file.split('/').count();
        }
        let line = line.replace("$crate", "").replace(&to_root(depth), "crate::");
        for rest in line.split("crate::").skip(1) {
            let end = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
            names.push(rest[..end.max(1)].to_owned());
        }
    }
    names
}

fn cycle_from<'a>(imports: &'a Imports, path: &mut Vec<&'a str>) -> Option<String> {
    for next in &imports[*path.last()?] {
        let start = path.iter().position(|module| module == next);
        path.push(next);
        if let Some(start) = start {
            return Some(path[start..].join(" → "));
        }
        if let Some(cycle) = cycle_from(imports, path) {
            return Some(cycle);
        }
        path.pop();
    }
    None
}

fn check(sources: &[Source]) -> Result<(), String> {
    let module_of = |file: &str| file.split(['/', '.']).next().unwrap().to_owned();
    let mut imports: Imports =
        sources.iter().map(|(file, _)| (module_of(file), BTreeSet::new())).collect();
    for (file, text) in sources {
        let module = module_of(file);
        // An exported macro has no path but the root's.
        let is_own =
            |name: &String| *name == module || text.contains(&format!("macro_rules! {name} "));
        for name in names_from_root(file, text).into_iter().filter(|name| !is_own(name)) {
            if !imports.contains_key(&name) {
                return Err(format!(
                    "{file} uses `crate::{name}`: name the module that defines it"
                ));
            }
            if module == "cache" {
                return Err(format!("{file} imports {name}, and the cache must import nothing"));
            }
            imports.get_mut(&module).unwrap().insert(name);
        }
    }
    match imports.keys().find_map(|module| cycle_from(&imports, &mut vec![module])) {
        Some(cycle) => Err(format!("the modules import each other: {cycle}")),
        None => Ok(()),
    }
}

fn core() -> Vec<Source> {
    read_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "")
}

/// What is wrong with the core once it has one more file.
fn fault_with(file: &str, text: &str) -> String {
    let mut sources = core();
    sources.push((file.to_owned(), text.to_owned()));
    check(&sources).unwrap_err()
}

#[test]
fn the_modules_form_no_cycle() {
    if let Err(fault) = check(&core()) {
        panic!("{fault}");
    }
}

#[test]
fn only_one_module_may_use_unsafe() {
    let allowing = core().into_iter().filter(|(_, text)| text.contains("unsafe_code"));
    assert_eq!(allowing.map(|(file, _)| file).collect::<Vec<_>>(), ["cache/raw.rs"]);
}

#[test]
fn a_cycle_is_found_and_printed() {
    let sources = [("a.rs", "use super::b::B;"), ("b/inner.rs", "fn f() { crate::a::f() }")];
    let fault = check(&sources.map(|(file, text)| (file.to_owned(), text.to_owned()))).unwrap_err();
    assert!(fault.ends_with("a → b → a"), "{fault}");
    for import in ["use crate::runtime::Runtime;", "use super::super::runtime::Runtime;"] {
        let fault = fault_with("scheduler/new.rs", import);
        assert!(fault.contains("scheduler → runtime"), "{fault}");
    }
}

#[test]
fn an_import_through_the_root_or_by_the_cache_is_refused() {
    assert!(fault_with("reload/new.rs", "use crate::Manager;").contains("`crate::Manager`"));
    assert!(fault_with("reload/new.rs", "use crate::{a, b};").contains("name the module"));
    assert!(fault_with("cache/new.rs", "use crate::clock::Clock;").contains("import nothing"));
}
