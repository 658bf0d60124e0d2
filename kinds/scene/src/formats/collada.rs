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
mod transforms;

use std::rc::Rc;

use glam::{Mat3, Vec3};
use sutler_core::{Context, Limit, Result};
use sutler_data::attributes::Attributes as Tag;
use sutler_data::{Xml, declared_code_page};

use crate::import::axes::Axes;
use crate::import::{SceneBuilder, text};
use crate::settings::SceneLimits;
use index::Index;

/// The file, and the scene that it is read into.
struct Reader<'a> {
    root: Tag<'a>,
    index: Index<'a>,
    cache: Cache<'a>,
    axes: Axes,
    max_depth: Limit,
    builder: &'a mut SceneBuilder,
}

/// What has been read, by its element's [`address`], so that all that refer to it share it.
#[derive(Default)]
struct Cache<'a> {
    arrays: foldhash::HashMap<usize, Rc<Vec<f32>>>,
    shapes: foldhash::HashMap<usize, Rc<geometry::Shape<'a>>>,
    /// This and the next two hold indices in the scene.
    images: foldhash::HashMap<usize, Option<usize>>,
    materials: foldhash::HashMap<(usize, effects::UvSets<'a>), usize>,
    /// By the address of its shape, and each part's material.
    meshes: foldhash::HashMap<(usize, Vec<Option<usize>>), usize>,
}

impl<'a> Reader<'a> {
    /// What an attribute refers to. The scene loads without one that is not there, and lists it.
    fn follow(&mut self, tag: Tag<'a>, attribute: &str, names: &[&str]) -> Option<Tag<'a>> {
        let url = tag.text(attribute)?;
        let found = self.index.find(url, names);
        if found.is_none() {
            self.builder.document.scene.missing.push(url.to_string());
        }
        found
    }
}

pub(super) fn read(context: &mut Context<'_>, builder: &mut SceneBuilder) -> Result<()> {
    let xml = parse(context, builder)?;
    let max_depth = context.settings::<SceneLimits>().depth;
    let root = Tag(xml.root());
    root.expect_root(&["COLLADA"])?;
    let (index, axes, cache) = (Index::new(root), axes(root)?, Cache::default());
    let mut reader = Reader { root, index, cache, axes, max_depth, builder };
    let mut tree = nodes::Tree::default();
    tree.read(&mut reader)?;
    animation::clips(&mut reader, &tree)?;
    if !coverage::is_all_read(root, &reader.index) {
        reader.builder.report.keep_source();
    }
    Ok(())
}

/// Unlike other XML, it can have padding after it, or a code page that it does not declare.
fn parse(context: &mut Context<'_>, builder: &mut SceneBuilder) -> Result<Xml> {
    let file = context.read()?;
    let converted = declared_code_page(&file).map(|code_page| code_page.decode(&file).0);
    let bytes = converted.as_deref().map_or(&*file, str::as_bytes);
    Xml::parse_in(&text::decode(bytes, context.body(), &mut builder.report)?, context)
}

fn axes(root: Tag<'_>) -> Result<Axes> {
    let asset = root.child("asset");
    let up = asset.and_then(|asset| asset.child("up_axis"));
    let basis = match up.map(|axis| axis.0.text().to_ascii_uppercase()).as_deref() {
        Some("Z_UP") => Mat3::from_cols(Vec3::X, Vec3::NEG_Z, Vec3::Y),
        Some("X_UP") => Mat3::from_cols(Vec3::Y, Vec3::NEG_X, Vec3::Z),
        _ => Mat3::IDENTITY,
    };
    let unit = asset.and_then(|asset| asset.child("unit"));
    let metres = unit.map(|unit| unit.number::<f32>("meter")).transpose()?.flatten();
    Ok(Axes { basis, metres: metres.filter(|&metres| metres > 0.0).unwrap_or(1.0) })
}

/// Its name or, with none, its id.
fn name_of(tag: Tag<'_>) -> &str {
    tag.text("name").or(tag.text("id")).or(tag.text("sid")).unwrap_or_default()
}

/// An element's identity.
fn address(tag: Tag<'_>) -> usize {
    std::ptr::from_ref(tag.0).addr()
}
