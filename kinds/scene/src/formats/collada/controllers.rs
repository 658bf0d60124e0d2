//! `skin` and `morph`, which deform a geometry.

use std::rc::Rc;
use std::sync::Arc;

use glam::Mat4;
use sutler_core::Result;

use super::geometry::{Shape, positions, read_shape};
use super::sources::{Source, indices, needed_input, reals, source, words};
use super::{Reader, Tag, address, name_of};
use crate::import::corners::ABSENT;
use crate::import::influences::Influences;
use crate::scene::{Matrix, Transform};

#[derive(Default)]
pub(super) struct Deformers<'a> {
    /// It goes into the vertices, so that the mesh is right without its skin too.
    pub(super) bind_shape: Mat4,
    /// By position.
    pub(super) influences: Vec<Influences>,
    pub(super) rig: Option<Rig<'a>>,
    pub(super) morphs: Vec<Target>,
    pub(super) are_morphs_relative: bool,
}

/// Each joint's name and inverse bind. One with no name takes the vertices that have no joint.
pub(super) type Rig<'a> = Vec<(Option<&'a str>, Matrix)>;

pub(super) struct Target {
    pub(super) name: Arc<str>,
    pub(super) positions: Source,
    pub(super) weight: f32,
}

const SHAPES: &[&str] = &["geometry", "controller"];

/// The shape of a geometry or a controller.
pub(super) fn shape<'a>(reader: &mut Reader<'a>, start: Tag<'a>) -> Result<Rc<Shape<'a>>> {
    if let Some(shape) = reader.cache.shapes.get(&address(start)) {
        return Ok(shape.clone());
    }
    let (mut tag, mut deformers) = (start, Deformers::default());
    if let Some(skin) = tag.child("skin") {
        read_skin(reader, skin, &mut deformers)?;
        tag = reader.index.need(skin, "source", SHAPES)?;
    }
    if let Some(morph) = tag.child("morph") {
        read_morph(reader, morph, &mut deformers)?;
        tag = reader.index.need(morph, "source", SHAPES)?;
    }
    if !tag.is("geometry") {
        return Err(start.error("a controller must be a skin, a morph or a skin of a morph"));
    }
    let shape = Rc::new(read_shape(reader, tag, deformers)?);
    reader.cache.shapes.insert(address(start), shape.clone());
    Ok(shape)
}

fn read_morph<'a>(
    reader: &mut Reader<'a>,
    morph: Tag<'a>,
    deformers: &mut Deformers<'a>,
) -> Result<()> {
    deformers.are_morphs_relative =
        morph.text("method").is_some_and(|method| method.eq_ignore_ascii_case("RELATIVE"));
    let Some(targets) = morph.child("targets") else { return Ok(()) };
    let weights = source(reader, needed_input(targets, "MORPH_WEIGHT")?)?;
    for (row, id) in (0..).zip(words(reader, needed_input(targets, "MORPH_TARGET")?)?) {
        let missing = || targets.error(format!("there is no <geometry> \"{id}\""));
        let geometry = reader.index.find(id, &["geometry"]).ok_or_else(missing)?;
        let [weight] = weights.vector(row, [0.0]);
        deformers.morphs.push(Target {
            name: name_of(geometry).into(),
            positions: positions(reader, geometry)?,
            weight,
        });
    }
    Ok(())
}

fn read_skin<'a>(
    reader: &mut Reader<'a>,
    skin: Tag<'a>,
    deformers: &mut Deformers<'a>,
) -> Result<()> {
    let from_rows = |numbers: &[f32; 16]| Mat4::from_cols_array(numbers).transpose();
    let bind_shape = skin.child("bind_shape_matrix").map(reals).transpose()?.unwrap_or_default();
    deformers.bind_shape = bind_shape.first_chunk().map_or(Mat4::IDENTITY, from_rows);
    let Some((joints, table)) = skin.child("joints").zip(skin.child("vertex_weights")) else {
        return Ok(());
    };
    let names = words(reader, needed_input(joints, "JOINT")?)?;
    let matrices = source(reader, needed_input(joints, "INV_BIND_MATRIX")?)?;
    let matrices = matrices.numbers().as_chunks().0;
    if matrices.len() < names.len() {
        let (names, count) = (names.len(), matrices.len());
        return Err(joints.error(format!("it names {names} joints, and has {count} matrices")));
    }
    let inverse_binds =
        matrices.iter().map(|rows| reader.axes.convert(from_rows(rows)).to_cols_array_2d());
    let mut rig: Rig<'a> = names.into_iter().map(Some).zip(inverse_binds).collect();
    deformers.influences = influences(reader, table, rig.len())?;
    if Influences::fill_gaps(&mut deformers.influences, Influences::joint(rig.len())?) {
        rig.push((None, Transform::IDENTITY.matrix()));
    }
    deformers.rig = Some(rig);
    Ok(())
}

fn influences<'a>(
    reader: &mut Reader<'a>,
    table: Tag<'a>,
    joints: usize,
) -> Result<Vec<Influences>> {
    let (joint, weight) = (needed_input(table, "JOINT")?, needed_input(table, "WEIGHT")?);
    let offset = |input: Tag<'_>| Ok(usize::from(input.number::<u16>("offset")?.unwrap_or(0)));
    let offsets = table.all("input").map(offset).collect::<Result<Vec<_>>>()?;
    let stride = offsets.into_iter().max().unwrap_or(0) + 1;
    let (weights, joint, weight) = (source(reader, weight)?, offset(joint)?, offset(weight)?);
    let list = |name| table.child(name).map_or(Ok(Vec::new()), indices);
    let (counts, pairs) = (list("vcount")?, list("v")?);
    reader.builder.spend(counts.len() + pairs.len(), 4)?;
    let mut pairs = pairs.chunks_exact(stride);
    let vertex = |count: u32| {
        let mut influences = Influences::default();
        for _ in 0..count {
            let pair =
                pairs.next().ok_or_else(|| table.error("it lists fewer weights than it counts"))?;
            // -1 is the bind shape itself.
            if pair[joint] == ABSENT {
                continue;
            }
            if pair[joint] as usize >= joints || pair[weight] as usize >= weights.count {
                return Err(table.error("it uses a joint or a weight that there is not"));
            }
            let [weight] = weights.vector(pair[weight], [0.0]);
            influences.add(Influences::joint(pair[joint] as usize)?, weight);
        }
        Ok(influences)
    };
    counts.into_iter().map(vertex).collect()
}
