//! Loads a scene's textures through the manager, with placeholders for those that cannot be had.

use std::collections::hash_map::Entry;

use sutler_core::vfs::Path;
use sutler_core::{Asset, Context, Error, ErrorKind, Key, Levels, LoadResult, Registry, Result};
use sutler_image::{Bitmap, ImageRole, PixelFormat, Texture};

use super::document::{Document, Image, MapSource};
use super::embedded::{self, FOLDERS_FLAG};
use super::{Alpha, Map, Material, MipMode, Role, Scene, roughness};

/// Carries the file that a scene found by its `Path` flag to a map that is made from that file.
const IMAGE_FLAG: &str = "SceneImage";

pub(crate) fn register(registry: &mut Registry) {
    registry.format(&["gltf", "glb", "fbx", "dae"], embedded::load);
    registry.embedded::<Bitmap>(embedded::identify).procedural("placeholder", placeholder);
}

/// The descriptor of each of the document's images or, given which materials are used, of those
/// that they have. Warns of what the scene already lacks.
pub(crate) fn find(
    scene: &mut Scene,
    document: &Document,
    are_materials_used: Option<&[bool]>,
    path: &Path,
    context: &mut Context<'_>,
) -> Vec<Option<Result<String>>> {
    let mut are_wanted = vec![are_materials_used.is_none(); document.images.len()];
    for map in &document.maps {
        are_wanted[map.image] |= are_materials_used.is_some_and(|used| used[map.material]);
    }
    let mut found = vec![None; document.images.len()];
    for (index, image) in document.images.iter().enumerate().filter(|own| are_wanted[own.0]) {
        let Image::File { reference, referrer } = image else {
            found[index] = Some(Ok(format!("{path}#image{index}")));
            continue;
        };
        let referrers: Vec<_> = referrer.iter().chain([path]).collect();
        // An older cooked scene can have a name whose code page was not settled.
        #[cfg(feature = "import")]
        let resolved = crate::import::text::resolve(reference, &referrers, context);
        #[cfg(not(feature = "import"))]
        let resolved =
            context.resolve_among(&referrers, &[], reference).map(|path| (path, reference.clone()));
        scene.image_files.push(resolved.as_ref().map_or(reference, |(_, name)| name).clone());
        found[index] = Some(resolved.map(|(path, _)| path.to_string()));
    }
    for reference in &scene.missing {
        let cause = format!("is loaded without \"{reference}\", which was not found");
        context.warn(Error::new(ErrorKind::NotFound, cause));
    }
    found
}

/// The key of one of a document's images, for the load of another of its parts.
pub(super) fn image_key(
    document: &Document,
    index: usize,
    context: &mut Context<'_>,
) -> Result<Key<Bitmap>> {
    let (path, folders) = (&document.path, context.flag(FOLDERS_FLAG));
    let Image::File { reference, referrer } = &document.images[index] else {
        let key = Key::from(format!("{path}#image{index}"));
        return Ok(folders
            .into_iter()
            .fold(key, |key, folders| key.with_flag(FOLDERS_FLAG, folders)));
    };
    if let Some(found) = context.flag(IMAGE_FLAG) {
        return Ok(found.into());
    }
    let referrers: Vec<_> = referrer.iter().chain([path]).collect();
    Ok(context.resolve_among(&referrers, &[], reference)?.as_str().into())
}

/// Puts the document's maps on the scene's materials. `found` has the descriptor of each image
/// that is wanted.
pub(crate) fn hold(
    scene: &mut Scene,
    document: &Document,
    found: &[Option<Result<String>>],
    context: &mut Context<'_>,
) -> Result<()> {
    let (folders, is_streamed) = (context.flag("Path"), context.levels()?.is_some());
    let key = |(map, derived): (&MapSource, Option<String>)| {
        let image = found[map.image].as_ref()?.as_ref().ok()?;
        let mut key = key_for(derived.as_ref().unwrap_or(image), map.role, is_streamed);
        if let Some(derived) = &derived {
            // So that a build cooks it.
            context.refer_to::<Bitmap>(derived);
        }
        if map.sampling.mip_mode == Some(MipMode::Off) {
            key = key.with_flag("NoMips", "");
        }
        match (folders, &document.images[map.image]) {
            (Some(folders), Image::Embedded(_)) => key = key.with_flag(FOLDERS_FLAG, folders),
            (Some(folders), _) if derived.is_some() => {
                key = key.with_flag(FOLDERS_FLAG, folders).with_flag(IMAGE_FLAG, image);
            }
            _ => {}
        }
        Some(key)
    };
    let keys: Vec<_> =
        document.maps.iter().zip(roughness::descriptors(document, scene)).map(key).collect();
    let mut started = foldhash::HashSet::default();
    for key in keys.iter().flatten().filter(|key| started.insert(key.as_str())) {
        context.start(key);
    }

    let mut failures: Vec<_> = found.iter().map(|found| found.clone()?.err()).collect();
    let mut held = foldhash::HashMap::default();
    for (map, key) in document.maps.iter().zip(&keys).filter(|(map, _)| found[map.image].is_some())
    {
        let (placeholder, material) =
            (placeholder_for(map.role), &mut scene.materials[map.material]);
        let texture = match held.entry((key.as_ref().map(Key::as_str), placeholder)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(match key.as_ref().map(|key| context.hold(key)) {
                Some(Ok(texture)) => texture,
                Some(Err(error)) if is_fatal(&error) => return Err(error),
                Some(Err(error)) => {
                    failures[map.image] = Some(error);
                    context.hold(placeholder)?
                }
                None => context.hold(placeholder)?,
            }),
        };
        let texture = as_used(texture.clone(), map.role, material, context)?;
        if map.role != Role::Other {
            material.maps.retain(|earlier| earlier.role != map.role);
        }
        let name = map.name.clone();
        material.maps.push(Map { name, ..Map::new(map.role, texture, map.sampling) });
    }
    for (index, (image, failure)) in document.images.iter().zip(failures).enumerate() {
        let Some(failure) = failure else { continue };
        let name = match image {
            Image::File { reference, .. } => reference.clone(),
            Image::Embedded(_) => format!("#image{index}"),
        };
        context.warn(missing_warning(&name, &failure));
        scene.missing.push(name);
    }
    scene.missing.sort_unstable();
    scene.missing.dedup();
    Ok(())
}

fn missing_warning(reference: &str, failure: &Error) -> Error {
    let kind = match failure.kind() {
        ErrorKind::BadDescriptor => ErrorKind::NotFound,
        kind => kind,
    };
    let cause = format!("is loaded without \"{reference}\": {}", failure.message());
    let mut warning = Error::new(kind, cause);
    if let Some(file) = failure.file() {
        warning = warning.in_file(file);
    }
    if let Some(remedy) = failure.remedy() {
        warning = warning.with_remedy(remedy);
    }
    warning
}

/// The key of a map's texture. A colour map has a flag only if its file could declare itself linear,
/// so that it is usually the same asset that the game gets by its plain name. A streamed scene has
/// only the coarse levels.
pub(crate) fn key_for(name: &str, role: Role, is_streamed: bool) -> Key<Texture> {
    let can_declare = [".dds", ".ktx2"].iter().any(|end| Path::fold(name).ends_with(end));
    let key = match (role.is_color(), can_declare) {
        (true, false) => name.into(),
        (true, true) => format!("{name}{{Srgb}}").into(),
        (false, _) => format!("{name}{{Linear}}").into(),
    };
    if is_streamed { Levels::Coarse.of(&key) } else { key }
}

/// The texture again with more flags, if its material needs other pixels than it has. Any other
/// keeps its key, so that the game shares it.
fn as_used(
    mut texture: Asset<Texture>,
    role: Role,
    material: &Material,
    context: &mut Context<'_>,
) -> Result<Asset<Texture>> {
    if role.is_color() && texture.read().role().is_some_and(ImageRole::is_data) {
        texture = with_flag(texture, "Role", "color", context)?;
    }
    // Modelling programs ignore EXIF, so a mesh's coordinates suit the image as it is stored.
    if texture.read().is_turned_by_exif() {
        texture = with_flag(texture, "NoExif", "", context)?;
    }
    let Some((name, value)) = alpha_flag(role, material) else { return Ok(texture) };
    let loaded = texture.snapshot();
    // The coverage of blocks was settled when they were made.
    if !loaded.depends_on_alpha() || name == "Cutoff" && loaded.format().is_compressed() {
        return Ok(texture);
    }
    with_flag(texture, name, &value, context)
}

fn with_flag(
    texture: Asset<Texture>,
    name: &str,
    value: &str,
    context: &mut Context<'_>,
) -> Result<Asset<Texture>> {
    match context.hold(texture.key().with_flag(name, value)) {
        // A mod's scene can use an image that the game's pack has cooked only for another use.
        Err(error) if error.kind() == ErrorKind::CookedOnly => Ok(texture),
        other => other,
    }
}

/// The flag that says what a material does with a map's alpha, unless it blends by that.
pub(crate) fn alpha_flag(role: Role, material: &Material) -> Option<(&'static str, String)> {
    match (role, material.alpha) {
        (Role::Color, Alpha::Blend) => None,
        (Role::Color, Alpha::Mask(cutoff)) => {
            // The material's own alpha multiplies the map's before the test.
            let cutoff = cutoff / material.color[3];
            (cutoff > 0.0 && cutoff <= 1.0).then(|| ("Cutoff", cutoff.to_string()))
        }
        _ => role.is_color().then(|| ("Opaque", String::new())),
    }
}

/// A texture that fails its signature or was cooked for another use, or a disk that fails, must not
/// pass for a missing image.
fn is_fatal(error: &Error) -> bool {
    use ErrorKind::{
        CookedOnly, Damaged, Encrypted, Interrupted, Io, Network, Refused, ShutDown, Untrusted,
    };
    [Interrupted, ShutDown, Refused, Io, Network, Damaged, Untrusted, Encrypted, CookedOnly]
        .contains(&error.kind())
}

/// A missing colour map should be seen at once. The other placeholders change nothing.
fn placeholder_for(role: Role) -> &'static str {
    match role {
        Role::Color => "placeholder:color",
        Role::Emissive => "placeholder:black",
        Role::Normal | Role::ClearcoatNormal => "placeholder:normal{Linear}",
        Role::Anisotropy => "placeholder:anisotropy{Linear}",
        _ if role.is_color() => "placeholder:white",
        _ => "placeholder:white{Linear}",
    }
}

fn placeholder(_: &mut Context<'_>, name: &str) -> LoadResult<Bitmap> {
    let squares = match &*name.to_ascii_lowercase() {
        "color" => [[255, 0, 255, 255], [48, 0, 48, 255]],
        "normal" => [[128, 128, 255, 255]; 2],
        "anisotropy" => [[255, 128, 255, 255]; 2],
        "white" => [[255; 4]; 2],
        "black" => [[0, 0, 0, 255]; 2],
        _ => {
            let cause = "the placeholders are color, normal, anisotropy, white and black";
            return Err(Error::new(ErrorKind::BadDescriptor, cause).into());
        }
    };
    let pixels: Vec<u8> = (0..32 * 32).flat_map(|at| squares[(at / 4 + at / 128) % 2]).collect();
    Ok(Bitmap::new(32, 32, PixelFormat::Rgba8, pixels)?)
}
