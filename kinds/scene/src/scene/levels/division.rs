//! Which level of a scene each geometry belongs to, and how large on screen each level and each
//! texture is. It is the same whichever levels are loaded.

use foldhash::HashMap;
use sutler_core::Level;

use crate::scene::node::largest_scale;
use crate::scene::{Bounds, Geometry, GeometrySize, Map, Mesh, Scene};

#[derive(Clone, Debug)]
pub(crate) struct Division {
    /// There is at least one.
    levels: Vec<Level>,
    /// The level and the size of each geometry, by its number.
    geometries: Vec<(u32, GeometrySize)>,
    /// For each material, the longest that one unit of its texture coordinates is, as a share of
    /// the scene's diagonal: in the first set, in the second, and in any other.
    uv_shares: Vec<[f32; 3]>,
}

impl Division {
    /// Also returns each geometry's number, by its address. `measure` gives a geometry's size and
    /// [the lengths of its texture coordinates](crate::scene::geometry::Measures::uv_lengths).
    pub(super) fn new(
        scene: &Scene,
        measure: impl Fn(&Geometry) -> (GeometrySize, [f32; 2]),
    ) -> (Self, HashMap<usize, usize>) {
        let last = scene.meshes.iter().map(|mesh| mesh.lods.len()).max().unwrap_or(0);
        let (mut numbers, mut geometries) = (HashMap::default(), Vec::new());
        let mut uv_lengths = Vec::new();
        let mut uv_shares = vec![[0.0_f32; 3]; scene.materials.len()];
        let shares = shares_of_diagonal(scene);
        for (mesh, &share) in scene.meshes.iter().zip(&shares) {
            for (level, primitive) in mesh.primitives_by_level() {
                let geometry = &primitive.geometry;
                let number = *numbers.entry(geometry.address()).or_insert_with(|| {
                    let (size, [first, second]) = measure(geometry);
                    geometries.push((0, size));
                    uv_lengths.push([first, second, geometry.bounds().diagonal()]);
                    geometries.len() - 1
                });
                let level = if level == mesh.lods.len() { last } else { level };
                geometries[number].0 = u32::max(geometries[number].0, level as u32);
                for material in primitive.materials() {
                    for (longest, length) in uv_shares[material].iter_mut().zip(uv_lengths[number])
                    {
                        *longest = longest.max(length * share);
                    }
                }
            }
        }
        let mut levels = Vec::from_iter(pixels(scene, &shares, last).map(|own| Level::new(0, own)));
        for (level, size) in &geometries {
            let bytes = &mut levels[*level as usize].bytes;
            *bytes = bytes.saturating_add(size.bytes());
        }
        (Self { levels, geometries, uv_shares }, numbers)
    }

    pub(super) fn levels(&self) -> &[Level] {
        &self.levels
    }

    pub(super) fn level_of(&self, geometry: usize) -> u32 {
        self.geometries[geometry].0
    }

    pub(super) fn sizes_from(&self, first: u32) -> impl Iterator<Item = &GeometrySize> {
        self.geometries.iter().filter(move |(level, _)| *level >= first).map(|(_, size)| size)
    }

    /// How long the longer side of a map's texture is, as a share of the scene's diagonal. Its
    /// texels count as square.
    pub(crate) fn share_of(&self, material: usize, map: &Map) -> f32 {
        // A wrap can add a material, whose textures then count as covering the scene once.
        let shares = self.uv_shares.get(material).unwrap_or(&[1.0; 3]);
        let [width, height] = map.texture.read().whole_size().map(|side| side as f32);
        let [across, down] = map.sampling.scale;
        let repeats = Some((across * down).abs()).filter(|own| own.is_normal()).unwrap_or(1.0);
        shares[map.sampling.uv_set.min(2)]
            * (width.max(height) / width.min(height) / repeats).sqrt()
    }

    /// Follows a scene that keeps only some of its materials.
    pub(crate) fn retain_materials(&mut self, is_kept: &[bool]) {
        let mut is_kept = is_kept.iter();
        self.uv_shares.retain(|_| is_kept.next() == Some(&true));
    }

    pub(super) fn memory_size(&self) -> usize {
        size_of_val(&*self.geometries) + size_of_val(&*self.uv_shares)
    }
}

/// For each mesh, one unit of its space as a share of the scene's diagonal, at the largest scale of
/// a node that has it. Hidden nodes count, as a clip can show them. If the scene shows nothing, a
/// game draws its meshes by themselves.
fn shares_of_diagonal(scene: &Scene) -> Vec<f32> {
    let mut scales = vec![0.0_f32; scene.meshes.len()];
    for (node, matrix) in scene.nodes.iter().zip(scene.drawn_matrices()) {
        if let Some(mesh) = node.mesh {
            scales[mesh] = scales[mesh].max(largest_scale(&matrix));
        }
    }
    let bounds = scene.bounds().or_else(|| {
        scales.fill(1.0);
        scene.meshes.iter().filter_map(Mesh::drawn_bounds).reduce(Bounds::union)
    });
    let diagonal = bounds.map(Bounds::diagonal).filter(|own| own.is_normal());
    scales.into_iter().map(|scale| diagonal.map_or(0.0, |diagonal| scale / diagonal)).collect()
}

/// For each level, the size on screen at which its largest error is one pixel.
fn pixels(scene: &Scene, shares: &[f32], last: usize) -> impl Iterator<Item = f32> {
    let mut errors = vec![0.0_f32; last + 1];
    for (mesh, share) in scene.meshes.iter().zip(shares) {
        for (error, lod) in errors[1..].iter_mut().zip(&mesh.lods) {
            *error = error.max(lod.error * share);
        }
    }
    // A mesh's last error holds for all later levels too.
    errors.into_iter().scan(f32::MAX, |pixels, error| {
        *pixels = pixels.min(error.abs().recip());
        Some(*pixels)
    })
}
