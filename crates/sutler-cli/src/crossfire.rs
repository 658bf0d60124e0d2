//! Converts a Crossfire `project.xml` to the settings of a `sutler.toml`.

use std::fmt::Write;
use std::path::Path;

use sutler::vfs::Memory;
use sutler::{Assets, Element, Error, Result, Xml};

pub(crate) fn settings(file: &Path) -> Result<String> {
    let converted = std::fs::read(file).map_err(Error::from).and_then(convert);
    converted.map_err(|error| Error::new(error.kind(), error.message()).in_file(file.display()))
}

fn attribute<'a>(element: &'a Element, name: &str) -> Option<&'a str> {
    let (_, value) = element.attributes().find(|(own, _)| own.eq_ignore_ascii_case(name))?;
    Some(value.trim()).filter(|value| !value.is_empty())
}

fn fault(element: &Element, cause: String) -> Error {
    Error::invalid(format!("line {}: {cause}", element.line()))
}

fn filter(element: &Element, name: &str) -> Result<String> {
    match attribute(element, name).map(str::to_lowercase).as_deref() {
        None | Some("default") => Ok(String::new()),
        Some(word @ ("smooth" | "pixel")) => Ok(format!("filter = \"{word}\"\n")),
        Some(other) => {
            Err(fault(element, format!("{name} is Default, Smooth or Pixel, and not \"{other}\"")))
        }
    }
}

fn convert(file: Vec<u8>) -> Result<String> {
    let files = Memory::new("project");
    files.insert("project.xml", file)?;
    let xml =
        Assets::builder().threads(0).mount(files).build()?.load::<Xml>("project.xml")?.snapshot();
    let root = xml.root();
    if !root.name().eq_ignore_ascii_case("project") {
        let cause = format!("the root element is <{}>, and not <project>", root.name());
        return Err(fault(root, cause));
    }
    let mut text = format!("\n# From the Crossfire project.\n{}", filter(root, "textureFilter")?);
    let is_asset = |child: &&Element| ["asset", "scene"].contains(&&*child.name().to_lowercase());
    for element in root.children().iter().filter(is_asset) {
        let path =
            attribute(element, "path").ok_or_else(|| fault(element, "it has no path".into()))?;
        let path = sutler::vfs::Path::new(path)
            .map_err(|error| fault(element, format!("\"{path}\": {}", error.message())))?;
        if path.as_str().contains(char::is_control) {
            return Err(fault(element, "its path has a control character".into()));
        }
        let is_aseprite = path.extension().is_some_and(|end| end.to_lowercase().starts_with("ase"));
        let kind = match &*attribute(element, "kind").unwrap_or_default().to_lowercase() {
            "image" => "kind = \"texture\"\n",
            "audio" => "kind = \"sound\"\n",
            "music" => "kind = \"music\"\n",
            "animation" if is_aseprite => "kind = \"animation\"\n",
            // The others are known by their extensions.
            _ => "",
        };
        let is_msdf = attribute(element, "msdf")
            .is_some_and(|word| word == "1" || word.eq_ignore_ascii_case("true"));
        let literal = |c: char| {
            if "*?[{".contains(c) { format!("[{c}]") } else { c.to_string().replace('"', "\\\"") }
        };
        let (glob, filter): (String, _) =
            (path.as_str().chars().map(literal).collect(), filter(element, "filter")?);
        let msdf = if is_msdf { "msdf = true\n" } else { "" };
        _ = write!(text, "\n[[rule]]\nfiles = \"/{glob}\"\n{kind}{filter}{msdf}used = true\n");
    }
    Ok(text)
}
