//! COLLADA 1.4 and 1.5: the visual scene that a file instances, with what it uses.

mod animation;
mod controllers;
mod coverage;
mod curve;
mod effects;
mod geometry;
mod index;
mod nodes;
mod optics;
mod sources;
mod steps;

use glam::{Mat3, Vec3};

use super::axes::Axes;
use super::draft::Draft;
use super::text;
use index::Index;
use sources::Sources;
use sutler_core::{Context, Kind, LoadResult, Result};
use sutler_data::Xml;
use sutler_data::attributes::Attributes as Tag;

/// A material, and the UV set that each of its names is bound to.
type BoundMaterial<'a> = (usize, Vec<(&'a str, usize)>);

/// What every part of the reading needs.
struct Reader<'a, 'b, 'c> {
    root: Tag<'a>,
    index: Index<'a>,
    sources: Sources,
    axes: Axes,
    draft: &'b mut Draft<'c>,
    /// What has been read, so that each instance of it is the same.
    images: foldhash::HashMap<usize, Option<usize>>,
    materials: foldhash::HashMap<BoundMaterial<'a>, usize>,
    shapes: foldhash::HashMap<usize, std::rc::Rc<geometry::Shape<'a>>>,
    meshes: foldhash::HashMap<(usize, Vec<Option<usize>>), usize>,
}

pub(super) fn read(context: &mut Context<'_>, draft: &mut Draft<'_>) -> LoadResult<()> {
    let xml = parse(context, draft)?;
    let root = Tag(xml.root());
    if !root.is("COLLADA") {
        return Err(root
            .fault(format!("the root element is <{}>, and not <COLLADA>", root.0.name()))
            .into());
    }
    let (sources, images, materials, shapes, meshes) = Default::default();
    let (index, axes) = (Index::new(root), axes(root)?);
    let mut reader =
        Reader { root, index, sources, axes, draft, images, materials, shapes, meshes };
    for image in root.all("library_images").flat_map(|library| library.all("image")) {
        reader.image(image)?;
    }
    let tree = reader.tree()?;
    reader.clips(&tree)?;
    if !coverage::is_all_read(root, &reader.index) {
        reader.draft.remarks.leave_out();
    }
    Ok(())
}

/// As any XML, unless it has padding after it, or a code page that it does not declare.
fn parse(context: &mut Context<'_>, draft: &mut Draft<'_>) -> LoadResult<Xml> {
    let (file, name) = (context.read()?, context.body());
    let bytes = text::without_padding(&file, name, &mut draft.remarks);
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(256)]).to_ascii_lowercase();
    let declares_code_page = start.contains("encoding") && !start.contains("utf");
    if bytes.len() == file.len() && (declares_code_page || !text::has_legacy_bytes(bytes)) {
        return Xml::load(context);
    }
    Ok(Xml::parse(&text::decode(bytes, name, &mut draft.remarks)?)?)
}

fn axes(root: Tag<'_>) -> Result<Axes> {
    let asset = root.child("asset");
    let turn = match asset
        .and_then(|asset| asset.child("up_axis"))
        .map(|axis| axis.0.text().to_ascii_uppercase())
        .as_deref()
    {
        Some("Z_UP") => Mat3::from_cols(Vec3::X, Vec3::NEG_Z, Vec3::Y),
        Some("X_UP") => Mat3::from_cols(Vec3::Y, Vec3::NEG_X, Vec3::Z),
        _ => Mat3::IDENTITY,
    };
    let unit = asset.and_then(|asset| asset.child("unit"));
    let metres = unit.map(|unit| unit.number::<f32>("meter")).transpose()?.flatten();
    Ok(Axes { turn, metres: metres.filter(|&metres| metres > 0.0).unwrap_or(1.0) })
}

/// Its name or, with none, its id.
fn name_of(tag: Tag<'_>) -> &str {
    tag.text("name").or(tag.text("id")).or(tag.text("sid")).unwrap_or_default()
}

/// What tells an element from every other.
fn address(tag: Tag<'_>) -> usize {
    std::ptr::from_ref(tag.0).addr()
}
