//! Packed meshes come back exactly, are small, and are safe to read when damaged.

use fastrand::Rng;
use sutler_meshes::packed::{Chunk, Mesh, pack, rotate_triangles};
use sutler_meshes::vertex::VertexFormat::{self, *};
use sutler_meshes::vertex::{Column, Scaling};

const KINDS: [(VertexFormat, usize); 16] = [
    (Float32, 2),
    (Float32, 3),
    (Float32, 4),
    (Unorm16, 2),
    (Unorm16, 3),
    (Unorm16, 4),
    (Snorm16, 3),
    (Snorm16, 4),
    (Snorm8, 3),
    (Snorm8, 4),
    (Unorm8, 4),
    (Uint16, 4),
    (Oct16, 3),
    (Oct16, 4),
    (Oct8, 3),
    (Oct8, 4),
];

#[derive(Clone, Debug, PartialEq)]
struct Owned {
    has_triangles: bool,
    indices: Vec<u32>,
    vertex_count: usize,
    arrays: Vec<(Column, Vec<u8>)>,
}

fn packed(meshes: &[Owned]) -> Vec<u8> {
    pack(&Vec::from_iter(meshes.iter().map(|own| Mesh {
        has_triangles: own.has_triangles,
        indices: &own.indices,
        vertex_count: own.vertex_count,
        columns: own.arrays.iter().map(|(column, bytes)| (*column, &bytes[..])).collect(),
    })))
}

/// Meshes with the topologies and the formats of `like`. The memory that it works in is not clean.
fn unpacked(bytes: &[u8], like: &[Owned]) -> Option<Vec<Owned>> {
    let chunk = Chunk::new(bytes, like.len())?;
    let len = usize::try_from(chunk.scratch_len(16)).ok().filter(|&len| len < 1 << 24)?;
    let mut scratch = vec![u64::MAX; len.div_ceil(8)];
    let decompress = |frames: &[u8], into: &mut [u8]| {
        zstd_safe::decompress(into, frames)
            .ok()
            .filter(|&len| len == into.len())
            .map(drop)
            .ok_or(())
    };
    let scratch = &mut bytemuck::cast_slice_mut(&mut scratch)[..len];
    let (mut unpacker, mut meshes) = (chunk.unpacker(scratch, decompress).ok()?, Vec::new());
    for (counts, &Owned { has_triangles, .. }) in chunk.counts().iter().zip(like) {
        let mut indices = vec![0; counts.indices];
        unpacker.indices(has_triangles, &mut indices)?;
        meshes.push(Owned {
            has_triangles,
            indices,
            vertex_count: counts.vertices,
            arrays: Vec::new(),
        });
    }
    for (column, _) in &like[0].arrays {
        for (mesh, (column, bytes)) in
            meshes.iter_mut().zip(unpacker.array(column.format, column.components)?)
        {
            mesh.arrays.push((column, bytes.to_vec()));
        }
    }
    unpacker.finish().map(|()| meshes)
}

/// Smooth runs, repeats and noise, which for floats includes every sort of bits or a grid.
fn array(
    random: &mut Rng,
    (format, components): (VertexFormat, usize),
    count: usize,
    style: u8,
) -> (Column, Vec<u8>) {
    let mut column = Column::alone(format, components);
    if format == Unorm16 && random.bool() {
        column.scaling = Scaling { scale: [random.f32(); 4], bias: [0.0, random.f32(), 1.0, 1.0] };
    }
    let used = components - usize::from(matches!(format, Oct8 | Oct16));
    let (mut vertices, mut bytes) = (vec![[0_u32; 4]], Vec::new());
    for _ in 0..count {
        let mut vertex = vertices
            [if random.bool() { vertices.len() - 1 } else { random.usize(..vertices.len()) }];
        let spread = (1_u64 << random.u32(0..=[4, 12, 22, 32][usize::from(style % 4)])) - 1;
        for number in vertex.iter_mut().take(used) {
            *number = number
                .wrapping_add((random.u64(0..=spread) as u32).wrapping_sub(spread as u32 / 2));
        }
        vertices.push(vertex);
        for &number in &vertex[..format.lanes(components)] {
            let is_on_grid = format == Float32 && style >= 4;
            let bits = if is_on_grid { (number as i32 as f32 / 64.0).to_bits() } else { number };
            bytes.extend(&bits.to_le_bytes()[..format.lane_size()]);
        }
    }
    (column, bytes)
}

fn grid_triangles(side: u32) -> Vec<u32> {
    let cell = |at| [at, at + side, at + 1, at + 1, at + side, at + side + 1];
    (0..side * (side - 1)).filter(|at| at % side < side - 1).flat_map(cell).collect()
}

fn in_order_of_use(indices: &mut [u32]) -> Vec<u32> {
    let (mut numbers, mut origins) = (std::collections::HashMap::new(), Vec::new());
    rotate_triangles(indices.as_chunks_mut().0);
    for index in indices {
        *index = *numbers.entry(*index).or_insert_with(|| {
            origins.push(*index);
            origins.len() as u32 - 1
        });
    }
    origins
}

fn random_chunk(random: &mut Rng) -> Vec<Owned> {
    let kinds = Vec::from_iter(
        (0..random.usize(1..4)).map(|_| (KINDS[random.usize(..KINDS.len())], random.u8(..8))),
    );
    let mesh = |_| {
        let side = random.u32(1..14);
        let (mut indices, vertex_count) = (grid_triangles(side), (side * side) as usize);
        match random.u8(..4) {
            0 => drop(in_order_of_use(&mut indices)),
            1 => random.shuffle(indices.as_chunks_mut::<3>().0),
            2 => indices.fill_with(|| random.u32(..side * side)),
            _ => indices.truncate(random.usize(..=indices.len()) / 3 * 3),
        }
        let arrays =
            kinds.iter().map(|&(kind, style)| array(random, kind, vertex_count, style)).collect();
        Owned { has_triangles: random.u8(..4) > 0, indices, vertex_count, arrays }
    };
    (0..kinds[0].1 % 3 + 1).map(mesh).collect()
}

#[test]
fn any_meshes_come_back_bit_for_bit() {
    for seed in 0..400 {
        let meshes = random_chunk(&mut Rng::with_seed(seed));
        assert!(unpacked(&packed(&meshes), &meshes).as_ref() == Some(&meshes), "seed {seed}");
    }
}

#[test]
fn odd_floats_and_far_jumps_come_back() {
    let (vertex_count, column) = (70_000, Column::alone(Float32, 2));
    for odd in
        [-0.0, f32::NAN, f32::INFINITY, f32::MAX, f32::MIN_POSITIVE, 1e-45, 32_768.0, -32_769.0]
    {
        let floats = [odd, 0.0, 0.0, odd, 1.0, odd];
        for vertex_count in [2, 3] {
            let arrays = vec![(column, bytemuck::cast_slice(&floats[..vertex_count * 2]).to_vec())];
            let meshes = [Owned { has_triangles: false, indices: vec![1], vertex_count, arrays }];
            assert_eq!(unpacked(&packed(&meshes), &meshes).unwrap(), meshes, "{odd}");
        }
    }
    let arrays = vec![array(&mut Rng::with_seed(1), (Unorm16, 2), vertex_count, 3)];
    let indices = vec![69_999, 0, 40_000, 1, 69_998, 300];
    let meshes = [Owned { has_triangles: true, indices, vertex_count, arrays }];
    assert!(unpacked(&packed(&meshes), &meshes).unwrap() == meshes);
}

#[test]
fn a_smooth_surface_and_a_morph_of_zeros_take_few_bytes() {
    let mut indices = grid_triangles(100);
    let origins = in_order_of_use(&mut indices);
    let position = |at: &u32| {
        let (x, z) = (at % 100, at / 100);
        [
            x * 300,
            (9000.0 + 2000.0 * (x as f32 / 9.0).sin() * (z as f32 / 7.0).cos()) as u32,
            z * 300,
            0,
        ]
    };
    let positions = origins.iter().flat_map(position).flat_map(|own| (own as u16).to_le_bytes());
    let arrays = vec![(Column::alone(Unorm16, 3), positions.collect())];
    let mut meshes = [Owned { has_triangles: true, indices, vertex_count: 10_000, arrays }];
    let len = packed(&meshes).len();
    assert!(len < 20_000, "{len}");
    meshes[0].arrays.push((Column::alone(Float32, 3), vec![0; 120_000]));
    assert!(packed(&meshes).len() < len + 50);
}

#[test]
fn damage_gives_no_panic_and_no_index_out_of_range() {
    let mut refused = 0;
    for seed in 0..100 {
        let mut random = Rng::with_seed(seed);
        let meshes = random_chunk(&mut random);
        let whole = packed(&meshes);
        for _ in 0..60 {
            let (mut bytes, at) = (whole.clone(), random.usize(..whole.len()));
            match random.u8(..4) {
                0 => bytes.truncate(at),
                1 => bytes[at % 12] ^= 1 << random.u8(..8),
                _ => bytes[at] = random.u8(..),
            }
            let result = unpacked(&bytes, &meshes);
            refused += usize::from(result.is_none());
            for mesh in result.into_iter().flatten() {
                assert!(mesh.indices.iter().all(|&index| (index as usize) < mesh.vertex_count));
            }
        }
    }
    assert!(refused > 1500, "{refused}");
}

#[test]
fn rotating_keeps_each_triangle_and_its_winding() {
    let mut random = Rng::with_seed(2);
    let before = Vec::from_iter((0..500).map(|_| [(); 3].map(|()| random.u32(..9))));
    let mut after = before.clone();
    rotate_triangles(&mut after);
    assert_ne!(before, after);
    for (&[a, b, c], own) in before.iter().zip(&after) {
        assert!([[a, b, c], [b, c, a], [c, a, b]].contains(own));
    }
}

/// A buffer that starts at an odd address takes the general route.
#[test]
fn the_direct_conversions_give_the_bits_of_the_general_one() {
    let mut random = Rng::with_seed(3);
    for kind in KINDS.into_iter().chain([(Uint8, 4)]).filter(|kind| kind.0 != Float32) {
        let (from, source) = array(&mut random, kind, 3000, 3);
        let is_direction = matches!(kind.0, Oct8 | Oct16);
        for format in [Float32, if is_direction { Snorm8 } else { Uint16 }] {
            let mut source = source.clone();
            if kind == (Oct8, 4) {
                for vertex in source.as_chunks_mut::<4>().0 {
                    vertex[2] = if vertex[2] < 128 { 127 } else { 129 };
                }
            }
            let to = Column::alone(format, kind.1);
            let (mut direct, mut general) =
                (vec![0; 3000 * to.stride], vec![0; 3000 * to.stride + 1]);
            to.convert_from(&mut direct, &from, &source);
            to.convert_from(&mut general[1..], &from, &source);
            assert!(direct == general[1..], "{kind:?} to {format:?}");
        }
    }
}
