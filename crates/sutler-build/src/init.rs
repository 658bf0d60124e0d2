//! Writes a project's first `sutler.toml`.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};

use sutler::vfs::Memory;
use sutler::{Assets, Element, Error, ErrorKind, Result, Settings, Xml};

use crate::{Project, io_error};

const PROJECT: &str = include_str!("init/project.toml");
const RULES: &str = include_str!("init/rules.toml");

impl Project {
    /// Writes a commented `sutler.toml` in `folder`, and returns its path. It never overwrites.
    pub fn init(folder: impl AsRef<Path>) -> Result<PathBuf> {
        init(folder.as_ref(), None)
    }

    /// As [`init`](Self::init), with the settings of a Crossfire `project.xml`.
    pub fn init_from_crossfire(
        folder: impl AsRef<Path>,
        file: impl AsRef<Path>,
    ) -> Result<PathBuf> {
        init(folder.as_ref(), Some(file.as_ref()))
    }
}

fn init(folder: &Path, crossfire: Option<&Path>) -> Result<PathBuf> {
    let mut text = PROJECT.to_owned();
    if let Some(file) = crossfire {
        let placed =
            |error: Error| Error::new(error.kind(), error.message()).in_file(file.display());
        text += &convert(std::fs::read(file).map_err(io_error("read", file))?).map_err(placed)?;
    }
    text += RULES;
    Settings::parse(text.as_bytes(), &sutler::settings::schema())?;
    let file = folder.join(Settings::FILE);
    std::fs::create_dir_all(folder).map_err(io_error("make", folder))?;
    if file.exists() {
        let error = sutler::Error::new(sutler::ErrorKind::Refused, "it is there already");
        return Err(error.in_file(file.display()).with_remedy("edit it, or move it away first"));
    }
    let mut new = std::fs::File::create_new(&file).map_err(io_error("create", &file))?;
    new.write_all(text.as_bytes())
        .inspect_err(|_| _ = std::fs::remove_file(&file))
        .map_err(io_error("write", &file))?;
    Ok(file)
}

fn attribute<'a>(element: &'a Element, name: &str) -> Option<&'a str> {
    let (_, value) = element.attributes().find(|(own, _)| own.eq_ignore_ascii_case(name))?;
    Some(value.trim()).filter(|value| !value.is_empty())
}

fn fault(element: &Element, cause: String) -> Error {
    Error::new(ErrorKind::Invalid, format!("line {}: {cause}", element.line()))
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
        return Err(fault(
            root,
            format!("the root element is <{}>, and not <project>", root.name()),
        ));
    }
    let mut text = format!("\n# From the Crossfire project.\n{}", filter(root, "textureFilter")?);
    for element in root
        .children()
        .iter()
        .filter(|child| ["asset", "scene"].contains(&&*child.name().to_lowercase()))
    {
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
