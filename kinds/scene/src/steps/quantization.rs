//! Rounds each attribute as far as its setting allows.
//!
//! Each is tried in its narrowest format first, and keeps the first whose error, measured at every
//! vertex, is within the limit. So what whole numbers cannot hold stays as floats.

mod grid;
mod groups;
mod rounding;

use std::collections::BTreeMap;

use sutler_core::{CookContext, CookStep, LoadResult, Pool, Result};

use crate::scene::geometry::Replacements;
use crate::scene::{Attribute, Bounds, Geometry, Mesh, Scene, Values, VertexFormat};
use crate::settings::MeshPrecision;
use grid::Grid;
use groups::Group;
use rounding::{Encoding, Measure, Rounded};

const POSITION_ERROR: f32 = 0.000_25;
const NORMAL_ERROR: f32 = 1.0;
const UV_ERROR: f32 = 0.000_125;
const COLOR_ERROR: f32 = 0.002;
const WEIGHT_ERROR: f32 = 0.008;

/// A file whose meshes are all smaller than this many metres is no piece of a level, and is likely to
/// be seen close up. Its default error is cut by its size over [`SMALL_FILE_SCALE`].
const SMALL_FILE: f32 = 0.5;
const SMALL_FILE_SCALE: f32 = 4.0;
/// However small a mesh is, it has this many steps along its longest side.
const MIN_STEPS: f32 = 64.0;
/// Sets of texture coordinates after the first are most often for a lightmap, which is large and has
/// narrow margins. They are this many times as exact.
const LIGHTMAP_PRECISION: f32 = 4.0;
/// The degrees by which a normal was already rounded, if it was stored in three bytes.
const STORED_NORMAL_ERROR: f32 = 0.4;

pub(super) struct Quantize;

impl CookStep for Quantize {
    type Asset = Scene;
    type Settings = MeshPrecision;

    const NAME: &'static str = "mesh_quantization";
    const VERSION: u32 = 1;
    const ORDER: i32 = 130;

    fn applies(&self, settings: &MeshPrecision) -> bool {
        settings.quantize
    }

    fn run(
        &self,
        mut scene: Scene,
        settings: &MeshPrecision,
        context: &mut CookContext<'_>,
    ) -> LoadResult<Scene> {
        let groups = groups::of(&scene);
        let size = groups.iter().map(|group| group.side() * group.scale).fold(0.0, f32::max);
        let share = if size < SMALL_FILE && size > 0.0 { size / SMALL_FILE_SCALE } else { 1.0 };
        let position_error = settings.position_error.unwrap_or(POSITION_ERROR * share);
        let mut errors = Errors::default();
        for group in &groups {
            let quantizer = Quantizer::new(group, &scene.meshes, position_error, settings);
            let mut done = Replacements::default();
            for &mesh in &group.meshes {
                for primitive in scene.meshes[mesh].all_primitives_mut() {
                    done.replace(&mut primitive.geometry, (), |source| {
                        quantizer.geometry(source, &mut errors, context.pool())
                    })?;
                }
            }
        }
        for (name, error) in errors.0 {
            context.report(name, f64::from(error));
        }
        Ok(scene)
    }
}

/// The largest error of each attribute, by the name of its setting.
#[derive(Default)]
struct Errors(BTreeMap<&'static str, f32>);

impl Errors {
    fn add(&mut self, name: &'static str, error: f32) {
        let largest = self.0.entry(name).or_default();
        *largest = largest.max(error);
    }
}

/// What is allowed of one attribute.
struct Rule {
    /// Its setting.
    name: &'static str,
    /// From the narrowest.
    encodings: Vec<Encoding>,
    measure: Measure,
    limit: f32,
    /// What takes an error to the units of its setting.
    scale: f32,
}

/// Rounds the geometries of one group.
struct Quantizer<'a> {
    group: &'a Group,
    settings: &'a MeshPrecision,
    /// One for all of them, so that no cracks open between them. With none, positions stay.
    positions: Option<Grid>,
    degrees: f32,
}

impl<'a> Quantizer<'a> {
    fn new(group: &'a Group, meshes: &[Mesh], error: f32, settings: &'a MeshPrecision) -> Self {
        let mut degrees = settings.normal_error.unwrap_or(NORMAL_ERROR);
        let positions = if group.has_quantized_positions {
            degrees = degrees.min(STORED_NORMAL_ERROR);
            let all = group.meshes.iter().flat_map(|&mesh| meshes[mesh].all_primitives());
            Grid::of_source(all.flat_map(|own| own.geometry.positions().as_flattened()))
        } else {
            let for_size =
                if group.side() > 0.0 { group.side() / MIN_STEPS / 2.0 } else { f32::MAX };
            Grid::within((error / group.scale).min(for_size))
        };
        Self { group, settings, positions, degrees }
    }

    fn geometry(&self, source: &Geometry, errors: &mut Errors, pool: &Pool) -> Result<Geometry> {
        let (mut buffers, mut bounds) = (Vec::new(), source.bounds());
        for element in source.elements() {
            let attribute = element.attribute;
            let Some(column) = source.column(attribute) else { continue };
            let mut rounded = Rounded::exact(attribute, column, pool)?;
            if let Some(Rule { name, encodings, measure, limit, scale }) =
                self.rule(attribute, source)
            {
                for encoding in encodings {
                    let tried = Rounded::new(attribute, column, encoding, measure, pool)?;
                    if tried.error <= limit {
                        rounded = tried;
                        break;
                    }
                }
                errors.add(name, rounded.error * scale);
            }
            if attribute == Attribute::Position && source.vertex_count() > 0 {
                let [min, max] = rounded.range().map(|[x, y, z, _]| [x, y, z]);
                bounds = Bounds { min, max };
            }
            buffers.push(rounded.buffer);
        }
        // What is added to a unit vector turns it by about its length, and has three components.
        let of_directions = Grid::within(self.degrees.to_radians() / 2.0);
        let of_positions = self.positions.filter(|_| !self.group.has_quantized_positions);
        let offsets = |index: usize, array: &Values<[f32; 3]>| match [
            of_positions,
            of_directions,
            of_directions,
        ][index]
        {
            Some(grid) => Values::mapped(array, |own| own.map(|own| grid.snap(own)), pool),
            None => Ok(array.clone()),
        };
        let morphs =
            source.morphs().iter().map(|own| own.try_map(offsets)).collect::<Result<_>>()?;
        Ok(Geometry::from_buffers(
            source.topology(),
            bounds,
            source.index_buffer().clone(),
            buffers,
            morphs,
        ))
    }

    fn rule(&self, attribute: Attribute, source: &Geometry) -> Option<Rule> {
        use VertexFormat::{Oct8, Oct16, Unorm8, Unorm16};

        let plain = |name, formats: [VertexFormat; 2], measure, limit| {
            let encodings = formats.map(Encoding::Format).into();
            Some(Rule { name, encodings, measure, limit, scale: 1.0 })
        };
        let on_grid = |name, grid: Grid, range, scale| {
            let (encodings, limit) = (grid.encodings(range), grid.error());
            Some(Rule { name, encodings, measure: Measure::Difference, limit, scale })
        };
        let settings = self.settings;
        match attribute {
            Attribute::Position => {
                let Bounds { min, max } = self.group.bounds;
                let range = [min, max].map(|[x, y, z]| [x, y, z, 0.0]);
                on_grid("position_error", self.positions?, range, self.group.scale)
            }
            Attribute::Uv(set) => {
                let scale = self.group.uv_scale;
                let precision = if set == 0 { scale } else { scale * LIGHTMAP_PRECISION };
                let grid = match self.group.quantized_uvs.contains(&set) {
                    true => Grid::of_source(source.uvs()[set].as_flattened().iter()),
                    false => Grid::within(settings.uv_error.unwrap_or(UV_ERROR) / precision),
                };
                let (column, bytes) = source.column(attribute)?;
                on_grid("uv_error", grid?, column.range(bytes), scale)
            }
            Attribute::Normal | Attribute::Tangent => {
                plain("normal_error", [Oct8, Oct16], Measure::Degrees, self.degrees)
            }
            Attribute::Color => {
                let limit = settings.color_error.unwrap_or(COLOR_ERROR);
                plain("color_error", [Unorm8, Unorm16], Measure::Srgb, limit)
            }
            Attribute::Weights => {
                let limit = settings.weight_error.unwrap_or(WEIGHT_ERROR);
                plain("weight_error", [Unorm8, Unorm16], Measure::Difference, limit)
            }
            Attribute::Joints => None,
        }
    }
}
