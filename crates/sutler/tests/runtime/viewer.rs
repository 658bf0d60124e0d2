//! Sizes on screen, from a camera and bounds.

use std::f32::consts::FRAC_PI_2;

use fastrand::Rng;
use sutler::{Bounds, Projection, Viewer};

/// It looks down -z from the origin, and a unit at a distance of 1 covers 500 pixels.
fn camera() -> Viewer {
    Viewer::at([0.0; 3])
        .with_direction([0.0, 0.0, -3.0])
        .with_projection(Projection::Perspective(FRAC_PI_2))
        .with_view_size(2000.0, 1000.0)
}

/// A square that faces the camera, with a diagonal of 5.
fn poster(x: f32, z: f32) -> Bounds {
    Bounds { min: [x, 0.0, z], max: [x + 3.0, 4.0, z] }
}

/// Mostly ordinary, and now and then one that arithmetic fails on.
pub(crate) fn any_number(rng: &mut Rng) -> f32 {
    let odd = [f32::NAN, f32::INFINITY, f32::MAX, f32::MIN_POSITIVE, 1e-40, 1e19, 0.0];
    let size = if rng.u8(..4) == 0 { odd[rng.usize(..odd.len())] } else { rng.f32() * 100.0 };
    if rng.bool() { size } else { -size }
}

pub(crate) fn any_point(rng: &mut Rng) -> [f32; 3] {
    [(); 3].map(|()| any_number(rng))
}

#[test]
fn a_size_goes_by_the_nearest_point_and_agrees_with_the_projection() {
    assert_eq!(camera().size_on_screen(poster(0.0, -10.0)).round(), 250.0);
    assert_eq!(Projection::Perspective(FRAC_PI_2).size_on_screen(5.0, 10.0, 1000.0).round(), 250.0);
    let road = Bounds { min: [-1.0, -1.0, -5000.0], max: [1.0, 1.0, -4.0] };
    assert_eq!(camera().distance_to(road), 4.0);
    assert_eq!(camera().length_on_screen(2.0, road).round(), 250.0);
}

#[test]
fn inside_the_bounds_a_size_is_that_at_the_near_distance() {
    let room = Bounds { min: [-4.0; 3], max: [4.0; 3] };
    assert_eq!(camera().length_on_screen(1.0, room).round(), 5000.0);
    assert_eq!(camera().with_near(0.5).length_on_screen(1.0, room).round(), 1000.0);
}

#[test]
fn outside_the_view_a_size_is_a_quarter() {
    let behind = poster(0.0, 10.0);
    assert!(!camera().can_see(behind));
    assert_eq!(camera().size_on_screen(behind).floor(), 62.0);
    assert_eq!(camera().with_direction([0.0; 3]).size_on_screen(behind).round(), 250.0);
}

#[test]
fn with_no_perspective_only_the_height_and_the_view_count() {
    let flat = camera().with_projection(Projection::Orthographic(10.0));
    let sizes = [(0.0, -1.0), (9.0, -900.0), (20.0, -900.0)];
    assert_eq!(sizes.map(|(x, z)| flat.size_on_screen(poster(x, z))), [500.0, 500.0, 125.0]);
}

#[test]
fn whatever_has_a_point_in_the_frustum_is_seen() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..5000 {
        let (angle, aspect) = (0.1 + rng.f32() * 2.8, 0.3 + rng.f32() * 3.0);
        let (turn, depth) = (rng.f32() * 6.3, 0.1 + rng.f32() * 500.0);
        let (sin, cos) = turn.sin_cos();
        let eye = [(); 3].map(|()| rng.f32() * 200.0 - 100.0);
        let viewer = Viewer::at(eye)
            .with_direction([sin, 0.0, cos])
            .with_view_size(aspect * 900.0, 900.0)
            .with_projection(Projection::Perspective(angle));
        let mut within = || (rng.f32() * 2.0 - 1.0) * (angle / 2.0).tan() * depth;
        let (side, up) = (within() * aspect, within());
        let point =
            [eye[0] + sin * depth + cos * side, eye[1] + up, eye[2] + cos * depth - sin * side];
        let other = point.map(|at| at + rng.f32() * 60.0 - 30.0);
        assert!(viewer.can_see(Bounds::around([point, other]).unwrap()), "{viewer:?} {point:?}");
    }
}

#[test]
fn any_numbers_give_a_finite_size() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..20_000 {
        let lens = [Projection::Perspective, Projection::Orthographic][rng.usize(..2)];
        let viewer = Viewer::at(any_point(rng))
            .with_direction(any_point(rng))
            .with_projection(lens(any_number(rng)))
            .with_view_size(any_number(rng), any_number(rng))
            .with_near(any_number(rng));
        let bounds = Bounds { min: any_point(rng), max: any_point(rng) };
        let has_nan =
            [viewer.position(), bounds.min, bounds.max].concat().iter().any(|it| it.is_nan());
        for size in
            [viewer.size_on_screen(bounds), viewer.length_on_screen(any_number(rng), bounds)]
        {
            assert!(
                size.is_finite() && size >= 0.0 && (!has_nan || size == 0.0),
                "{viewer:?} {bounds:?}"
            );
        }
    }
}

#[test]
fn bounds_follow_a_matrix() {
    let quarter_turn =
        [[0.0, 2.0, 0.0, 0.0], [-2.0, 0.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [10.0, 0.0, 1.0, 1.0]];
    let placed = poster(0.0, 0.0).transformed(&quarter_turn);
    assert_eq!(placed, Bounds { min: [2.0, 0.0, 1.0], max: [10.0, 6.0, 1.0] });
}
