//! A `mesh`: its primitives, each with an index for every input.

use std::sync::Arc;

use sutler_core::{Error, Result};

use super::controllers::{Deformers, Rig};
use super::sources::{Source, check_count, indices, needed_input, source};
use super::{Reader, Tag, name_of};
use crate::import::corners::{ABSENT, Welded};
use crate::import::influences::Influences;
use crate::import::primitives;
use crate::import::report::Report;
use crate::import::triangulation::HOLE;
use crate::scene::geometry::RawMorph;
use crate::scene::{Geometry, RawGeometry, Topology};

const PRIMITIVES: [&str; 7] =
    ["triangles", "polylist", "polygons", "tristrips", "trifans", "lines", "linestrips"];
const MAX_UV_SETS: usize = 8;

/// A mesh before an instance gives it materials.
pub(super) struct Shape<'a> {
    pub(super) name: Arc<str>,
    pub(super) parts: Vec<Part<'a>>,
    pub(super) weights: Arc<[f32]>,
    pub(super) rig: Option<Rig<'a>>,
}

pub(super) struct Part<'a> {
    pub(super) geometry: Geometry,
    pub(super) symbol: Option<&'a str>,
    /// The file's number for each set of texture coordinates.
    pub(super) uv_sets: Vec<usize>,
}

struct Input<'a> {
    semantic: String,
    offset: usize,
    set: usize,
    tag: Tag<'a>,
}

pub(super) fn read_shape<'a>(
    reader: &mut Reader<'a>,
    geometry: Tag<'a>,
    deformers: Deformers<'a>,
) -> Result<Shape<'a>> {
    if geometry.child("brep").is_some() {
        let cause = format!("line {}: it is a boundary representation", geometry.0.line());
        return Err(Error::unsupported(cause).with_remedy("export it as polygons"));
    }
    let mut parts = Vec::new();
    let primitives = geometry.all("mesh").flat_map(Tag::children);
    for primitive in primitives.filter(|tag| PRIMITIVES.iter().any(|name| tag.is(name))) {
        parts.extend(part(reader, primitive, &deformers)?);
    }
    let weights = deformers.morphs.iter().map(|morph| morph.weight).collect();
    Ok(Shape { name: name_of(geometry).into(), parts, weights, rig: deformers.rig })
}

/// The source of a `geometry`'s positions.
pub(super) fn positions<'a>(reader: &mut Reader<'a>, geometry: Tag<'a>) -> Result<Source> {
    let vertices = geometry.child("mesh").and_then(|mesh| mesh.child("vertices"));
    let vertices = vertices.ok_or_else(|| geometry.error("<geometry> has no vertices"))?;
    source(reader, needed_input(vertices, "POSITION")?)
}

/// A primitive's inputs, with `VERTEX` expanded, and how many indices a corner has.
fn inputs<'a>(reader: &mut Reader<'a>, primitive: Tag<'a>) -> Result<(Vec<Input<'a>>, usize)> {
    let (mut inputs, mut stride) = (Vec::new(), 1);
    for tag in primitive.all("input") {
        let offset = usize::from(tag.number::<u16>("offset")?.unwrap_or(0));
        stride = stride.max(offset + 1);
        let input = |tag: Tag<'a>| {
            let semantic = tag.text("semantic").unwrap_or_default().to_ascii_uppercase();
            let set = tag.number::<i32>("set")?.unwrap_or(0).max(0) as usize;
            Ok(Input { semantic, offset, set, tag })
        };
        match input(tag)? {
            Input { semantic, .. } if semantic == "VERTEX" => {
                let vertices = reader.index.need(tag, "source", &["vertices"])?;
                reader.builder.spend(vertices.0.children().len(), size_of::<Input<'_>>())?;
                inputs.extend(vertices.all("input").map(input).collect::<Result<Vec<_>>>()?);
            }
            other => inputs.push(other),
        }
    }
    inputs.sort_by_key(|input| input.set);
    Ok((inputs, stride))
}

fn part<'a>(
    reader: &mut Reader<'a>,
    primitive: Tag<'a>,
    deformers: &Deformers<'a>,
) -> Result<Option<Part<'a>>> {
    // An empty one often has inputs that lead nowhere.
    if primitive.child("ph").is_none() && primitive.all("p").all(|list| list.0.text().is_empty()) {
        check_count(primitive, 0, &mut reader.builder.report);
        return Ok(None);
    }
    let (inputs, stride) = inputs(reader, primitive)?;
    let (corners, rings) = corners(primitive, stride, &mut reader.builder.report)?;
    // Each controller of a geometry reads it again.
    reader.builder.spend(primitive.children().map(|list| list.0.text().len() / 4 + 16).sum(), 1)?;
    if corners.is_empty() {
        return Ok(None);
    }
    let all =
        |semantic: &'static str| inputs.iter().filter(move |input| input.semantic == semantic);
    let position =
        all("POSITION").next().ok_or_else(|| primitive.error("a primitive has no positions"))?;
    let welded = Welded::new(&corners, stride, position.offset);
    let positions = gather(reader, position, &welded, [0.0; 3])?;
    let mut raw = RawGeometry { positions, ..RawGeometry::default() };
    if let Some(normal) = all("NORMAL").next() {
        raw.normals = gather(reader, normal, &welded, [0.0; 3])?;
    }
    if let Some(color) = all("COLOR").next() {
        raw.colors = gather(reader, color, &welded, [1.0; 4])?;
    }
    let mut uv_sets = Vec::new();
    for input in all("TEXCOORD").chain(all("UV")).take(MAX_UV_SETS) {
        let uvs = gather(reader, input, &welded, [0.0; 2])?;
        if !uvs.is_empty() {
            raw.uvs.push(uvs.into_iter().map(|[u, v]| [u, 1.0 - v]).collect());
            uv_sets.push(input.set);
        }
    }
    let read = 1 + all("NORMAL").take(1).count() + all("COLOR").take(1).count() + uv_sets.len();
    if read < inputs.len() {
        reader.builder.report.keep_source();
    }
    let by_position = || welded.column(position.offset);
    if !deformers.influences.is_empty() {
        let of_vertex =
            |row: u32| deformers.influences.get(row as usize).copied().unwrap_or_default();
        Influences::store(by_position().map(of_vertex), &mut raw);
    }
    reader.builder.pool.check(
        (deformers.morphs.len() as u64).saturating_mul(size_of_val(&*raw.positions) as u64),
    )?;
    for morph in &deformers.morphs {
        let offset = |(row, &base): (u32, &[f32; 3])| {
            let origin = if deformers.are_morphs_relative { [0.0; 3] } else { base };
            let target = morph.positions.vector(row, origin);
            [0, 1, 2].map(|axis| target[axis] - origin[axis])
        };
        let positions = by_position().zip(&raw.positions).map(offset).collect();
        let name = morph.name.clone();
        raw.morphs.push(RawMorph { name, positions, ..RawMorph::default() });
    }
    let (indices, triangulator) = (welded.indices, &mut reader.builder.triangulator);
    let mut rest = &indices[..];
    let runs = rings.iter().filter_map(|size| rest.split_off(..(size & !HOLE) as usize));
    (raw.topology, raw.indices) = match &*primitive.0.name().to_ascii_lowercase() {
        "tristrips" => (Topology::Triangles, runs.flat_map(primitives::strip).collect()),
        "trifans" => (Topology::Triangles, runs.flat_map(primitives::fan).collect()),
        "linestrips" => (Topology::Lines, runs.flat_map(primitives::line_strip).collect()),
        "lines" => (Topology::Lines, indices),
        "triangles" => (Topology::Triangles, indices),
        _ => (Topology::Triangles, triangulator.triangulate(&raw.positions, indices, &rings)?),
    };
    raw.transform(reader.axes.matrix() * deformers.bind_shape);
    let geometry = reader.builder.geometry(raw)?;
    Ok(Some(Part { geometry, symbol: primitive.text("material"), uv_sets }))
}

/// Each vertex's value of an input. Exporters leave those that they do not use empty.
fn gather<'a, const N: usize>(
    reader: &mut Reader<'a>,
    input: &Input<'a>,
    welded: &Welded<'_>,
    absent: [f32; N],
) -> Result<Vec<[f32; N]>> {
    let (semantic, line) = (&input.semantic, input.tag.0.line());
    let is_optional = semantic != "POSITION";
    let url = input.tag.text("source").unwrap_or_default();
    if is_optional && reader.index.find(url, &["source"]).is_none() {
        reader.builder.report.repair(format!(
            "has no source for the {semantic} input on line {line}, which is left out"
        ));
        return Ok(Vec::new());
    }
    let source = source(reader, input.tag)?;
    if source.count == 0 && is_optional {
        return Ok(Vec::new());
    }
    if source.columns.len() > N {
        reader.builder.report.keep_source();
    }
    let rows = welded.column(input.offset);
    if let Some(row) =
        rows.clone().find(|&row| row as usize >= source.count && !(row == ABSENT && is_optional))
    {
        let (row, count) = (row as i32, source.count);
        if !is_optional {
            return Err(input
                .tag
                .error(format!("a primitive uses {semantic} {row}, and there are only {count}")));
        }
        reader.builder.report.repair(format!(
            "uses {semantic} {row} on line {line}, and has only {count}; such corners get none"
        ));
    }
    Ok(rows.map(|row| source.vector(row, absent)).collect())
}

/// All of a primitive's indices, and how many corners each polygon, strip or hole has.
fn corners(primitive: Tag<'_>, stride: usize, report: &mut Report) -> Result<(Vec<u32>, Vec<u32>)> {
    let (mut corners, mut rings) = (Vec::new(), Vec::new());
    let with_holes = primitive.all("ph").flat_map(Tag::children);
    for list in primitive.all("p").chain(with_holes) {
        let indices = indices(list)?;
        if !indices.len().is_multiple_of(stride) {
            return Err(list.error(format!(
                "it has {} indices, and each corner needs {stride}",
                indices.len()
            )));
        }
        if !indices.is_empty() {
            rings.push((indices.len() / stride) as u32 | if list.is("h") { HOLE } else { 0 });
        }
        if corners.is_empty() { corners = indices } else { corners.extend(indices) }
    }
    let found = corners.len() / stride;
    if let Some(counts) = primitive.child("vcount").filter(|counts| !counts.0.text().is_empty()) {
        rings = indices(counts)?;
        let wanted = rings.iter().map(|&size| u64::from(size)).sum::<u64>();
        if wanted > found as u64 {
            return Err(counts.error(format!(
                "the polygons have {wanted} corners, and only {found} are listed"
            )));
        }
        if wanted < found as u64 {
            let line = counts.0.line();
            report
                .repair(format!("lists {found} corners for the {wanted} that line {line} counts"));
        }
        corners.truncate(wanted as usize * stride);
    } else if primitive.is("polylist")
        && primitive.text("count").map(str::parse) == Some(Ok(found / 3))
    {
        let line = primitive.0.line();
        report.repair(format!(
            "has no <vcount> on line {line}, whose polygons are taken as triangles"
        ));
        rings = vec![3; found / 3];
    }
    let count = match &*primitive.0.name().to_ascii_lowercase() {
        "triangles" => found / 3,
        "lines" => found / 2,
        _ => rings.iter().filter(|&&size| size & HOLE == 0).count(),
    };
    check_count(primitive, count, report);
    Ok((corners, rings))
}
