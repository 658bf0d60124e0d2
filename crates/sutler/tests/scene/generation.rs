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

/// Has the reference compare its tangents with a geometry's.
struct Reference(Geometry, usize);

impl Reference {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.0.indices()[face * 3 + corner] as usize
    }
}

impl bevy_mikktspace::Geometry for Reference {
    fn num_faces(&self) -> usize {
        self.0.indices().len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.0.positions()[self.vertex(face, corner)]
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.0.normals()[self.vertex(face, corner)]
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let [u, v] = self.0.uvs()[0][self.vertex(face, corner)];
        [u, 1.0 - v]
    }

    fn set_tangent(
        &mut self,
        space: Option<bevy_mikktspace::TangentSpace>,
        face: usize,
        corner: usize,
    ) {
        assert_near(
            &self.0.tangents()[self.vertex(face, corner)],
            &space.unwrap().tangent_encoded(),
        );
        self.1 += 1;
    }
}

#[test]
fn tangents_are_those_of_mikktspace() {
    let mut random = fastrand::Rng::with_seed(2);
    for sides in 3..30 {
        let mut reference =
            Reference(Geometry::new(tube(sides, &mut random), &Pool::new()).unwrap(), 0);
        bevy_mikktspace::generate_tangents(&mut reference).unwrap();
        assert_eq!(reference.1, sides as usize * 24);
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
