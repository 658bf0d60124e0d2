//! FBX, binary and text. ufbx parses the file as it is, and these modules convert what it gives.
//!
//! Some of ufbx's Rust functions panic on a bad index. So its arrays are read here as slices, and
//! it is called only to load a file, to find a property, and to bake and sample a clip.

mod clips;
mod coverage;
mod extras;
mod frames;
mod geometry;
mod materials;
mod meshes;
mod morphs;
mod nodes;
mod optics;
mod roles;
mod shading;
mod skins;
mod textures;
mod values;

use encoding_rs::Encoding;
use sutler_core::{Context, Error, ErrorKind, Limit, Result};
use ufbx::{AllocatorOpts, ErrorType, LoadOpts};

use crate::import::{SceneBuilder, text};
use crate::settings::SceneLimits;
use frames::Frames;
use materials::Materials;

pub(super) fn read(context: &mut Context<'_>, builder: &mut SceneBuilder) -> Result<()> {
    let file = parse(context, builder)?;
    nodes::check_tree(&file, builder)?;
    let frames = Frames::new(&file);
    nodes::read(&file, &frames, builder)?;
    let mut materials = Materials::new(&file, builder)?;
    let deformed = meshes::read(&file, &frames, &mut materials, builder)?;
    materials.add_unused(builder)?;
    let posed = deformed.bind_pose.apply(&mut builder.document.scene.nodes);
    clips::read(&file, &frames, &deformed.morphed, &posed, builder)?;
    coverage::report(&file, &mut builder.report);
    Ok(())
}

fn parse(context: &mut Context<'_>, builder: &mut SceneBuilder) -> Result<ufbx::SceneRoot> {
    let max_depth = context.settings::<SceneLimits>().depth;
    let bytes = context.read()?;
    let decoded = match Encoding::for_bom(&bytes) {
        Some(_) => Some(text::decode(&bytes, context.body(), &mut builder.report)?),
        None => None,
    };
    // By default ufbx opens no other file, such as a geometry cache.
    let options = LoadOpts {
        temp_allocator: allocator(builder),
        result_allocator: allocator(builder),
        file_format: ufbx::FileFormat::Fbx,
        node_depth_limit: max_depth.max as u32,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        use_blender_pbr_material: true,
        skip_skin_vertices: true,
        ..LoadOpts::default()
    };
    let bytes = decoded.as_deref().map_or(&*bytes, str::as_bytes);
    let file = ufbx::load_memory(bytes, options).map_err(|error| match error.type_ {
        ErrorType::NodeDepthLimit => too_deep(max_depth),
        _ => refusal(&error),
    })?;
    // To ufbx, the comment that such a file starts with never ends.
    if file.metadata.ascii && !bytes.contains(&b'\n') {
        let error = Error::invalid("its lines do not end in a line feed");
        return Err(error.with_remedy("save it with the line endings of Windows or Unix"));
    }
    if file.metadata.ascii && file.metadata.version >= 6000 && !has_connections(bytes) {
        return Err(Error::invalid("it is cut short"));
    }
    builder.spend(file.metadata.result_memory_used, 1)?;
    Ok(file)
}

/// Whether text goes on to its last needed section. ufbx takes any that ends between two as whole.
fn has_connections(text: &[u8]) -> bool {
    const SECTION: &[u8] = b"Connections:";
    let end = text.iter().rposition(|&byte| byte == b'}').unwrap_or(0);
    text[..end].windows(SECTION.len()).rev().any(|word| word == SECTION)
}

/// ufbx has one allocator for its work and one for its result, and each may take half of what is left.
fn allocator(builder: &SceneBuilder) -> AllocatorOpts {
    let half = usize::try_from(builder.unspent() / 2).unwrap_or(usize::MAX);
    // To ufbx, zero is no limit.
    AllocatorOpts { memory_limit: half.max(1), ..AllocatorOpts::default() }
}

fn too_deep(limit: Limit) -> Error {
    limit.passed("its nodes nest", "deep")
}

fn refusal(error: &ufbx::Error) -> Error {
    match error.type_ {
        ErrorType::MemoryLimit | ErrorType::OutOfMemory => {
            Error::new(ErrorKind::TooLarge, "reading it would take more memory than the size limit")
        }
        ErrorType::EmptyFile => Error::invalid("it is empty"),
        ErrorType::TruncatedFile => Error::invalid("it is cut short"),
        ErrorType::UnsupportedVersion => {
            Error::unsupported("it is damaged, or of an unknown version of FBX")
        }
        ErrorType::Unknown => Error::invalid("it is not valid FBX: a record is damaged"),
        _ => Error::invalid(format!("it is not valid FBX: {}", error.description)),
    }
}
