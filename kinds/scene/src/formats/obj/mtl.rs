//! MTL files, which hold an OBJ's materials.

use sutler_core::vfs::Path;
use sutler_core::{Context, ErrorKind, Result};
use sutler_image::Wrap;

use super::statements::{self, Statement, real};
use crate::import::{SceneBuilder, text};
use crate::scene::document::MapSource;
use crate::scene::{Alpha, Material, Role, Sampling};

/// The options of a map's statement.
const OPTIONS: &str =
    "-s -o -bm -t -mm -boost -texres -clamp -blendu -blendv -cc -imfchan -type -colorspace";

#[derive(Default)]
pub(super) struct Materials {
    all: Vec<Defined>,
    /// Indices in `all`, by each name as it is and then as it folds.
    by_name: [foldhash::HashMap<String, usize>; 2],
}

#[derive(Default)]
struct Defined {
    material: Material,
    maps: Vec<(Role, usize, Sampling)>,
    /// These override `Tr` and `Ns`, in whichever order they come.
    dissolve: Option<f32>,
    roughness: Option<f32>,
    /// Only those that are used go into the scene, so that the others' textures do not load.
    index: Option<usize>,
}

impl Materials {
    pub(super) fn load(
        libraries: &[String],
        context: &mut Context<'_>,
        builder: &mut SceneBuilder,
    ) -> Result<Self> {
        let (mut materials, mut seen) = (Self::default(), foldhash::HashSet::default());
        let lines = libraries.iter().map(|line| line.trim_matches('"'));
        for line in lines.filter(|line| !line.is_empty()) {
            let paths = find(line, context, builder)?;
            for path in paths.into_iter().filter(|path| seen.insert(path.clone())) {
                let file = context.read_file(&path)?;
                let text = text::decode(&file, path.as_str(), &mut builder.report);
                let apply = |keyword: &[u8], own: Statement<'_>| {
                    materials.apply(keyword, own, &path, builder)
                };
                let read = text.and_then(|text| statements::read(&text, apply));
                read.map_err(|error| error.in_file(&path))?;
            }
        }
        Ok(materials)
    }

    /// The index in the scene of the material with this name, which is plain if no file defines it.
    pub(super) fn index(&mut self, name: &str, builder: &mut SceneBuilder) -> usize {
        let [exact, folded] = &self.by_name;
        let found = exact.get(name).or_else(|| folded.get(&*Path::fold(name))).copied();
        let number = found.unwrap_or_else(|| self.define(name));
        let defined = &mut self.all[number];
        *defined.index.get_or_insert_with(|| {
            let mut material = defined.material.clone();
            if let Some(opacity) = defined.dissolve {
                material.set_opacity(opacity);
            }
            material.roughness = defined.roughness.unwrap_or(material.roughness);
            let has = |wanted| defined.maps.iter().any(|(role, ..)| *role == wanted);
            if has(Role::Opacity) {
                material.alpha = Alpha::Blend;
            }
            // Maya and Blender write zero, or nothing, for the value that a map replaces.
            if has(Role::Color) && material.color[..3] == [0.0; 3] {
                material.color[..3].fill(1.0);
            }
            if has(Role::Emissive) && material.emissive == [0.0; 3] {
                material.emissive = [1.0; 3];
            }
            if has(Role::Metallic) && material.metallic == 0.0 {
                material.metallic = 1.0;
            }
            let index = builder.add_material(material);
            for &(role, image, sampling) in &defined.maps {
                builder.document.maps.push(MapSource {
                    material: index,
                    role,
                    image,
                    sampling,
                    name: None,
                });
            }
            index
        })
    }

    fn define(&mut self, name: &str) -> usize {
        self.by_name[0].insert(name.to_owned(), self.all.len());
        self.by_name[1].insert(Path::fold(name).into_owned(), self.all.len());
        self.all.push(Defined { material: Material::named(name), ..Defined::default() });
        self.all.len() - 1
    }

    fn apply(
        &mut self,
        keyword: &[u8],
        statement: Statement<'_>,
        path: &Path,
        builder: &mut SceneBuilder,
    ) -> Result<()> {
        if keyword == b"newmtl" {
            self.define(statement.name());
        }
        let Some(defined) = self.all.last_mut() else { return Ok(()) };
        let material = &mut defined.material;
        // `spectral`, `xyz` and `-halo` give values in other terms, which are passed over.
        let first = statement.words().next().unwrap_or("xyz").to_ascii_lowercase();
        let is_plain = !["spectral", "xyz", "-halo"].contains(&&*first);
        let number = || statement.numbers(1).map(|([number], _)| number);
        let color =
            || statement.numbers(1).map(|(rgb, count)| if count < 3 { [rgb[0]; 3] } else { rgb });
        match keyword {
            b"kd" if is_plain => material.color[..3].copy_from_slice(&color()?),
            b"ks" if is_plain => material.specular = Some(color()?),
            b"ke" if is_plain => material.emissive = color()?,
            b"ns" if is_plain => material.set_shininess(number()?),
            b"pm" if is_plain => material.metallic = number()?,
            b"pr" if is_plain => defined.roughness = Some(number()?),
            b"d" if is_plain => defined.dissolve = Some(number()?),
            // Exporters disagree on whether 1 is clear or solid, and none means a material to be invisible.
            b"tr" if is_plain => material
                .set_opacity(Some(1.0 - number()?).filter(|&left| left > 0.0).unwrap_or(1.0)),
            _ => {
                if let Some((role, (file, sampling))) =
                    role_of(keyword).and_then(|role| Some((role, map(statement.name())?)))
                {
                    defined.maps.retain(|(other, ..)| *other != role);
                    defined.maps.push((role, builder.image_file(file, Some(path)), sampling));
                }
            }
        }
        Ok(())
    }
}

/// The files that an `mtllib` means: one whose name has spaces, or several. If none is there, one
/// named like the OBJ will do, as both were likely renamed.
fn find(line: &str, context: &mut Context<'_>, builder: &mut SceneBuilder) -> Result<Vec<Path>> {
    let obj = context.source().cloned().unwrap_or_default();
    let mut resolve = |name: &str| match text::resolve(name, &[&obj], context) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::BadDescriptor) => {
            Ok(None)
        }
        found => found.map(|(path, _)| Some(path)),
    };
    if let Some(path) = resolve(line)? {
        return Ok(vec![path]);
    }
    let names: Vec<_> =
        line.split_ascii_whitespace().take_while(|word| !word.starts_with('#')).collect();
    let found = names.iter().map(|name| resolve(name)).collect::<Result<Vec<_>>>()?;
    if found.iter().any(Option::is_some) {
        for (name, _) in names.iter().zip(&found).filter(|(_, path)| path.is_none()) {
            builder.document.scene.missing.push(name.to_string());
        }
        return Ok(found.into_iter().flatten().collect());
    }
    let namesake =
        resolve(&format!("{}.mtl", obj.name().rsplit_once('.').map_or("", |(stem, _)| stem)))?;
    match &namesake {
        Some(path) => context.warn_of_guess(&obj, line, path),
        None => builder.document.scene.missing.push(line.to_string()),
    }
    Ok(Vec::from_iter(namesake))
}

fn role_of(keyword: &[u8]) -> Option<Role> {
    Some(match keyword {
        b"map_kd" => Role::Color,
        b"map_ka" => Role::Ambient,
        b"map_ks" => Role::Specular,
        b"map_ke" | b"map_emissive" => Role::Emissive,
        b"map_ns" => Role::Gloss,
        b"map_d" => Role::Opacity,
        b"map_pr" => Role::Roughness,
        b"map_pm" | b"map_refl" => Role::Metallic,
        b"map_ao" => Role::Occlusion,
        // Blender writes its normal maps as `map_Bump`.
        b"norm" | b"map_kn" | b"map_bump" => Role::Normal,
        b"bump" | b"disp" | b"map_disp" => Role::Height,
        _ => return None,
    })
}

/// A file's name, which can have spaces, with options before it or, from Maya, after it.
fn map(mut rest: &str) -> Option<(&str, Sampling)> {
    fn split(text: &str) -> (&str, &str) {
        text.split_once([' ', '\t']).map_or((text, ""), |(word, rest)| (word, rest.trim_ascii()))
    }
    /// Where an option follows what has an extension.
    fn end_of_name(text: &str) -> usize {
        let dot = text.find('.').unwrap_or(text.len());
        let options = text[dot..].match_indices(" -").map(|(at, _)| dot + at);
        let is_option = |&at: &usize| OPTIONS.split(' ').any(|own| own == split(&text[at + 1..]).0);
        { options }.find(is_option).unwrap_or(text.len())
    }
    let (mut sampling, mut scale, mut offset) = (Sampling::default(), [1.0; 3], [0.0; 3]);
    let mut file = "";
    while !rest.is_empty() {
        let (option, mut after) = split(rest);
        let mut numbers = |numbers: &mut [f32]| {
            for number in numbers {
                let (word, next) = split(after);
                let Some(parsed) = real(word).filter(|_| !next.is_empty() || !file.is_empty())
                else {
                    break;
                };
                (*number, after) = (parsed, next);
            }
        };
        match &*option.to_ascii_lowercase() {
            "-s" => numbers(&mut scale),
            "-o" => numbers(&mut offset),
            "-bm" => numbers(std::slice::from_mut(&mut sampling.strength)),
            "-t" | "-mm" | "-boost" | "-texres" => numbers(&mut [0.0; 3]),
            "-clamp" if split(after).0.eq_ignore_ascii_case("on") => {
                (sampling.wrap, after) = ([Wrap::Clamp; 2], split(after).1);
            }
            "-clamp" | "-blendu" | "-blendv" | "-cc" | "-imfchan" | "-type" | "-colorspace" => {
                after = split(after).1
            }
            _ if file.is_empty() => {
                let end = end_of_name(rest);
                (file, after) = (rest[..end].trim_ascii(), rest[end..].trim_ascii());
            }
            _ => break,
        }
        rest = after;
    }
    sampling.tile_from_below([scale[0], scale[1]], [offset[0], offset[1]]);
    // Blender writes a dot for an image that has no file.
    Some((file.trim_matches('"'), sampling)).filter(|(file, _)| !matches!(*file, "" | "."))
}
