//! Triangles from polygons, normals and tangents.

use std::f32::consts::TAU;

use sutler::scene::RawGeometry;
use sutler::{ErrorKind, Geometry, Pool};

use crate::*;

#[test]
fn any_simple_polygon_is_covered_exactly_by_triangles_that_face_its_way() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..300 {
        let (count, side) = (random.usize(4..30), if random.bool() { 1.0 } else { -1.0 });
        let corner = |at: usize| {
            let (angle, radius) = (at as f32 / count as f32 * TAU * side, 0.1 + random.f32());
            [angle.cos() * radius, angle.sin() * radius]
        };
        let corners: Vec<_> = (0..count).map(corner).collect();
        let edges = corners.iter().zip(corners.iter().cycle().skip(1));
        let area: f32 = edges.map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum();
        let vertices: String = corners.iter().map(|[x, y]| format!("v {x} {y} 3\n")).collect();
        let face: String = (1..=count).map(|at| format!(" {at}")).collect();
        let normals =
            face_normals(&Game::new(&[("a.obj", format!("{vertices}f{face}"))]).load("a.obj"));
        assert!(
            normals.len() == count - 2 && normals.iter().all(|normal| normal[2] * side > -1e-5)
        );
        assert_near(&[normals.iter().map(|normal| normal[2]).sum()], &[area]);
    }
}

#[test]
fn a_concave_polygon_past_the_limit_is_refused() {
    let vertices: String = (0..16_385)
        .map(|at| format!("v {at} {} 0\n", if at == 0 { -9 } else { at % 2 * 9000 }))
        .collect();
    let face: String = (1..=16_385).map(|at| format!(" {at}")).collect();
    Game::new(&[("a.obj", format!("{vertices}f{face}"))]).fails::<Geometry>(
        "a.obj",
        ErrorKind::TooLarge,
        "16384 corners",
    );
}

/// A bumpy tube with a seam in its texture, which is mirrored at the middle of its height.
fn tube(sides: u32, random: &mut fastrand::Rng) -> RawGeometry {
    let mut raw = RawGeometry::default();
    raw.uvs.push(Vec::new());
    for (ring, side) in (0..5).flat_map(|ring| (0..=sides).map(move |side| (ring, side))) {
        let (here, angle) =
            (raw.positions.len() as u32, (side % sides) as f32 / sides as f32 * TAU);
        raw.positions.push([angle.cos(), ring as f32 + (angle * 3.0).sin() * 0.3, -angle.sin()]);
        raw.uvs[0]
            .push([(side as f32 + random.f32() * 0.3) / sides as f32, (ring as f32 - 2.0).abs()]);
        if ring < 4 && side < sides {
            raw.indices.extend([0, 1, sides + 2, 0, sides + 2, sides + 1].map(|step| here + step));
        }
    }
    raw
}

#[test]
fn normals_are_smooth_across_a_seam_and_sharp_at_a_corner() {
    let tube =
        |sides| Geometry::new(tube(sides, &mut fastrand::Rng::with_seed(1)), &Pool::new()).unwrap();
    let round = tube(24);
    for (&[x, _, z], normal) in
        round.positions().iter().zip(round.normals().iter()).take(100).skip(25)
    {
        assert_near(normal, &[x, 0.0, z]);
    }
    let hexagon = tube(6);
    for (triangle, face) in hexagon.indices().chunks(3).zip(face_normals(&hexagon)) {
        let len = face.iter().map(|part| part * part).sum::<f32>().sqrt();
        assert_near(&hexagon.normals()[triangle[0] as usize], &face.map(|part| part / len));
    }
}

/// Collects what the library gives each corner of a mesh.
struct Reference<'a>(&'a Geometry, Vec<Option<[f32; 4]>>);

impl Reference<'_> {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.0.indices()[face * 3 + corner] as usize
    }
}

impl bevy_mikktspace::Geometry for Reference<'_> {
    fn num_faces(&self) -> usize {
        self.0.indices().len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    // Adding 0 turns -0 into 0, which the C original takes as equal.
    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.0.positions()[self.vertex(face, corner)].map(|number| number + 0.0)
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.0.normals()[self.vertex(face, corner)].map(|number| number + 0.0)
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let [u, v] = self.0.uvs()[0][self.vertex(face, corner)];
        [u, 1.0 - v]
    }

    fn set_tangent(&mut self, space: Option<bevy_mikktspace::TangentSpace>, _: usize, _: usize) {
        self.1.push(space.map(|space| space.tangent_encoded()));
    }
}

/// Every corner must have a unit tangent, and the library's very bits where it gives one. Returns
/// how many those are.
#[track_caller]
fn assert_as_mikktspace(geometry: &Geometry) -> usize {
    let mut reference = Reference(geometry, Vec::new());
    bevy_mikktspace::generate_tangents(&mut reference).unwrap();
    let is_unit = |[x, y, z, _]: &[f32; 4]| (x * x + y * y + z * z - 1.0).abs() < 1e-3;
    let mut compared = 0;
    for (&vertex, wanted) in geometry.indices().iter().zip(reference.1) {
        let tangent = geometry.tangents()[vertex as usize];
        assert!(is_unit(&tangent), "{tangent:?}");
        if let Some(wanted) = wanted.filter(is_unit) {
            assert_eq!(
                tangent.map(f32::to_bits),
                wanted.map(f32::to_bits),
                "{tangent:?} {wanted:?}"
            );
            compared += 1;
        } else {
            let normal = geometry.normals()[vertex as usize];
            assert_near(
                &[(0..3).map(|axis| normal[axis] * tangent[axis]).sum(), tangent[3]],
                &[0.0, 1.0],
            );
        }
    }
    compared
}

#[test]
fn tangents_are_those_of_mikktspace_across_seams_and_mirrors() {
    let mut random = fastrand::Rng::with_seed(2);
    for sides in 3..30 {
        let geometry = Geometry::new(tube(sides, &mut random), &Pool::new()).unwrap();
        assert_eq!(assert_as_mikktspace(&geometry), sides as usize * 24);
        assert!(
            [1.0, -1.0].iter().all(|&sign| geometry.tangents().iter().any(|own| own[3] == sign))
        );
    }
}

#[test]
fn tangents_are_those_of_mikktspace_in_any_tangle_of_triangles() {
    let (mut random, mut compared) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..1000 {
        // So few values that triangles are often degenerate, repeated, or many on one edge.
        let (mut raw, mut number) = (RawGeometry::default(), || f32::from(random.u8(..3)));
        raw.positions = (0..10).map(|_| [number(), number(), number()]).collect();
        raw.normals = (0..10).map(|_| [number(), 0.5, 1.0]).collect();
        raw.uvs.push((0..10).map(|_| [number(), number()]).collect());
        raw.indices = (0..90).map(|_| random.u32(..10)).collect();
        compared += assert_as_mikktspace(&Geometry::new(raw, &Pool::new()).unwrap());
    }
    assert!(compared > 50_000, "{compared}");
}

/// Does to a mesh one of the things that exporters do.
fn damage(raw: &mut RawGeometry, random: &mut fastrand::Rng) {
    let (corner, other) = (random.usize(..raw.indices.len()), random.usize(..raw.positions.len()));
    let (vertex, first) = (raw.indices[corner] as usize, corner / 3 * 3);
    let odd = random.choice([f32::NAN, f32::INFINITY, -0.0, 1e-40, 1e-22, 1e19, -3e38]).unwrap();
    match random.u8(..9) {
        0 => {
            raw.indices[corner] = raw.positions.len() as u32;
            raw.positions.push(raw.positions[vertex]);
            raw.normals.push(raw.normals[vertex]);
            raw.uvs[0].extend_from_within(vertex..=vertex);
        }
        1 => raw.indices[corner] = raw.indices[first],
        2 => raw.indices[corner] = other as u32,
        3 => raw.indices.extend_from_within(first..first + 3),
        4 => raw.indices.swap(first, corner),
        5 => raw.uvs[0][vertex] = raw.uvs[0][raw.indices[first] as usize],
        6 => raw.uvs[0][vertex][random.usize(..2)] = odd,
        7 => raw.normals[vertex][random.usize(..3)] = odd,
        _ if odd.is_finite() => raw.positions[vertex][random.usize(..3)] = odd,
        _ => raw.positions[vertex] = raw.positions[other],
    }
}

#[test]
fn tangents_are_those_of_mikktspace_in_damaged_meshes_of_any_scale() {
    let (mut random, mut compared) = (fastrand::Rng::with_seed(4), 0);
    for _ in 0..1000 {
        let mut raw = tube(random.u32(3..9), &mut random);
        raw.normals = raw.positions.iter().map(|&[x, _, z]| [x, random.f32() - 0.5, z]).collect();
        // The squares of the smallest and largest underflow and overflow.
        let scale = random.choice([1e-21, 1e-3, 1.0, 1.0, 1e4, 1e19]).unwrap();
        for number in raw.positions.as_flattened_mut() {
            *number *= scale;
        }
        for _ in 0..random.u8(..40) {
            damage(&mut raw, &mut random);
        }
        compared += assert_as_mikktspace(&Geometry::new(raw, &Pool::new()).unwrap());
    }
    assert!(compared > 80_000, "{compared}");
}

/// A flat fan around the origin, which is open between its last side and its first.
fn fan(sides: u32) -> RawGeometry {
    let mut raw = RawGeometry::default();
    let rim = (0..sides).map(|side| (side as f32 / sides as f32 * TAU).sin_cos());
    raw.positions = [[0.0; 3]].into_iter().chain(rim.map(|(y, x)| [x, y, 0.0])).collect();
    raw.uvs.push(raw.positions.iter().map(|&[x, y, _]| [x, -y]).collect());
    raw.indices = (1..sides).flat_map(|side| [0, side, side + 1]).collect();
    raw
}

/// The same with the texture of a globe's pole, where u grows in every direction.
fn pole(sides: u32) -> RawGeometry {
    let mut raw = fan(sides);
    raw.uvs[0] = (0..=sides).map(|side| [side as f32 / sides as f32, side.min(1) as f32]).collect();
    raw
}

#[test]
fn tangents_are_those_of_mikktspace_in_fans_and_where_they_point_opposite_ways() {
    let mut random = fastrand::Rng::with_seed(6);
    for sides in [4, 8, 30, 64, 400] {
        for (mut raw, is_pole) in [(fan(sides), false), (pole(sides), true)] {
            random.shuffle(raw.indices.as_chunks_mut::<3>().0);
            let geometry = Geometry::new(raw, &Pool::new()).unwrap();
            assert_eq!(assert_as_mikktspace(&geometry), geometry.indices().len());
            assert_eq!(geometry.positions().len() > sides as usize + 1, is_pole, "{sides}");
        }
    }
}

#[test]
fn a_huge_pole_and_many_triangles_on_one_edge_get_tangents_in_linear_time() {
    let mut raw = pole(100_000);
    raw.indices.extend([0, 1, 2].repeat(100_000));
    let geometry = Geometry::new(raw, &Pool::new()).unwrap();
    let tangent = |corner: usize| geometry.tangents()[geometry.indices()[corner] as usize];
    assert!((0..99_999).all(|triangle| tangent(triangle * 3) == tangent(0)));
    assert_eq!(tangent(geometry.indices().len() - 3), tangent(geometry.indices().len() - 6));
}

#[test]
fn triangles_that_meet_at_only_a_vertex_split_it_with_its_joints() {
    let mut raw = RawGeometry::default();
    raw.positions =
        [[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1]].map(|[x, y]| [x as f32, y as f32, 0.0]).into();
    raw.uvs.push(vec![[0.0, 0.0], [1.0, 0.0], [0.0, -1.0], [0.0, 1.0], [1.0, 0.0]]);
    (raw.joints, raw.weights) =
        ((0..5).map(|joint| [joint + 7, 0, 0, 0]).collect(), vec![[1.0, 0.0, 0.0, 0.0]; 5]);
    raw.indices = vec![0, 1, 2, 0, 3, 4];
    let geometry = Geometry::new(raw, &Pool::new()).unwrap();
    assert_eq!(assert_as_mikktspace(&geometry), 6);
    assert_eq!(geometry.indices()[..], [0, 1, 2, 5, 3, 4]);
    assert_eq!(
        (geometry.tangents()[0], geometry.tangents()[5]),
        ([1.0, 0.0, 0.0, 1.0], [0.0, -1.0, 0.0, 1.0])
    );
    assert_eq!(geometry.joints()[5], [7, 0, 0, 0]);
}

/// The library would compare each triangle with each other, and overflow the stack.
#[test]
fn a_huge_fan_and_many_degenerate_triangles_get_tangents_in_linear_time() {
    const SIDES: u32 = 20_000;
    let mut raw = fan(SIDES);
    raw.indices.extend(std::iter::repeat_n(SIDES, 600_000));
    let generate = move || Geometry::new(raw, &Pool::new()).unwrap();
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(generate).unwrap();
    for tangent in thread.join().unwrap().tangents().iter() {
        assert_near(tangent, &[1.0, 0.0, 0.0, 1.0]);
    }
}

#[test]
fn arrays_that_do_not_fit_are_refused() {
    let mut raw = tube(3, &mut fastrand::Rng::with_seed(1));
    raw.colors.push([1.0; 4]);
    assert!(
        Geometry::new(raw, &Pool::new()).unwrap_err().message().contains("20 positions, and 1 of")
    );
}
