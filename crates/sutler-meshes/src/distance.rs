//! How far one surface strays from another: the Hausdorff distance, taken at sample points.

type Point = [f32; 3];

/// A triangle's corners.
pub type Triangle = [Point; 3];

const LEAF_SIZE: usize = 4;
/// The boxes that a measurement may visit for each triangle of both surfaces. Real meshes take a
/// few dozen, and a heap of overlapping triangles would take quadratic time.
const VISITS_PER_TRIANGLE: usize = 1024;

/// Triangles in a bounding volume hierarchy.
#[derive(Debug)]
pub struct Surface {
    triangles: Vec<Triangle>,
    /// Node `n` has the children `2n` and `2n + 1`, each with half of its triangles. The root is 1.
    boxes: Vec<[Point; 2]>,
}

impl Surface {
    /// The triangles' order does not matter.
    pub fn new(mut triangles: Vec<Triangle>) -> Self {
        let leaves = triangles.len().div_ceil(LEAF_SIZE).next_power_of_two();
        let mut boxes = vec![[[0.0; 3]; 2]; 2 * leaves];
        split(&mut triangles, 1, &mut boxes);
        Self { triangles, boxes }
    }

    /// Its triangles, with neighbours mostly near each other.
    pub fn triangles(&self) -> &[Triangle] {
        &self.triangles
    }

    /// The farthest that any of `others` is from this surface, going by the points that divide
    /// their sides into `divisions`, and those in line with them inside.
    ///
    /// It is none if this surface is empty, or the measurement would take too long.
    pub fn farthest(&self, others: &[Triangle], divisions: u8) -> Option<f32> {
        let visits = (self.triangles.len() + others.len()).saturating_mul(VISITS_PER_TRIANGLE);
        let last = self.triangles.first()?;
        let mut search = Search { surface: self, farthest: 0.0, nearest: 0.0, last, visits };
        let share = |steps: u8| f32::from(steps) / f32::from(divisions.max(1));
        for &[a, b, c] in others {
            let (ab, ac) = (sub(b, a), sub(c, a));
            for to_b in 0..=divisions {
                for to_c in 0..=divisions - to_b {
                    search.add(along(along(a, ab, share(to_b)), ac, share(to_c)))?;
                }
            }
        }
        Some(search.farthest.sqrt()).filter(|distance| distance.is_finite())
    }
}

/// Halves the triangles across the longest side of their box, down to the leaves.
fn split(triangles: &mut [Triangle], node: usize, boxes: &mut [[Point; 2]]) {
    let (mut min, mut max) = ([f32::MAX; 3], [f32::MIN; 3]);
    for corner in triangles.as_flattened() {
        min = [0, 1, 2].map(|axis| min[axis].min(corner[axis]));
        max = [0, 1, 2].map(|axis| max[axis].max(corner[axis]));
    }
    boxes[node] = [min, max];
    if triangles.len() <= LEAF_SIZE {
        return;
    }
    let sides = sub(max, min);
    let axis = (0..3).max_by(|&a, &b| sides[a].total_cmp(&sides[b])).unwrap_or(0);
    let centre = |[a, b, c]: &Triangle| a[axis] + b[axis] + c[axis];
    let half = triangles.len() / 2;
    triangles.select_nth_unstable_by(half, |a, b| centre(a).total_cmp(&centre(b)));
    let (low, high) = triangles.split_at_mut(half);
    split(low, 2 * node, boxes);
    split(high, 2 * node + 1, boxes);
}

/// Its distances are squared. A point is dropped as soon as it is known not to be the farthest,
/// which the triangle that was nearest to the last point usually shows.
struct Search<'a> {
    surface: &'a Surface,
    farthest: f32,
    nearest: f32,
    last: &'a Triangle,
    visits: usize,
}

impl<'a> Search<'a> {
    fn add(&mut self, point: Point) -> Option<()> {
        self.nearest = to_triangle(point, self.last);
        self.visit(point, 1, &self.surface.triangles)?;
        self.farthest = self.farthest.max(self.nearest);
        Some(())
    }

    fn visit(&mut self, point: Point, node: usize, triangles: &'a [Triangle]) -> Option<()> {
        if self.nearest <= self.farthest {
            return Some(());
        }
        self.visits = self.visits.checked_sub(1)?;
        if triangles.len() <= LEAF_SIZE {
            for triangle in triangles {
                let distance = to_triangle(point, triangle);
                if distance < self.nearest {
                    (self.nearest, self.last) = (distance, triangle);
                }
            }
            return Some(());
        }
        let (low, high) = triangles.split_at(triangles.len() / 2);
        let mut children = [(2 * node, low), (2 * node + 1, high)]
            .map(|(child, own)| (to_box(point, &self.surface.boxes[child]), child, own));
        if children[1].0 < children[0].0 {
            children.swap(0, 1);
        }
        for (distance, child, own) in children {
            if distance < self.nearest {
                self.visit(point, child, own)?;
            }
        }
        Some(())
    }
}

fn to_box(point: Point, [min, max]: &[Point; 2]) -> f32 {
    let gap = [0, 1, 2].map(|at| (min[at] - point[at]).max(point[at] - max[at]).max(0.0));
    dot(gap, gap)
}

fn to_triangle(point: Point, &[a, b, c]: &Triangle) -> f32 {
    let sides = [(a, sub(b, a)), (b, sub(c, b)), (c, sub(a, c))];
    let normal = cross(sides[0].1, sides[1].1);
    if sides.iter().all(|&(start, side)| dot(cross(side, sub(point, start)), normal) > 0.0) {
        let height = dot(sub(point, a), normal) / dot(normal, normal).sqrt();
        if height.is_finite() {
            return height * height;
        }
    }
    let to_side = |(start, side): (Point, Point)| {
        let share = dot(sub(point, start), side) / dot(side, side).max(f32::MIN_POSITIVE);
        let gap = sub(point, along(start, side, share.clamp(0.0, 1.0)));
        dot(gap, gap)
    };
    sides.into_iter().map(to_side).fold(f32::INFINITY, f32::min)
}

fn sub(a: Point, b: Point) -> Point {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

fn along(start: Point, direction: Point, share: f32) -> Point {
    [0, 1, 2].map(|axis| start[axis] + direction[axis] * share)
}

fn dot(a: Point, b: Point) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Point, b: Point) -> Point {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLOOR: Triangle = [[0.0; 3], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0]];

    #[test]
    fn a_point_is_measured_to_the_face_a_side_or_a_corner() {
        let floor = Surface::new(vec![FLOOR]);
        let distance = |point: Point| floor.farthest(&[[point; 3]], 1);
        assert_eq!(distance([1.0, 1.0, 2.0]), Some(2.0));
        assert_eq!(distance([2.0, -3.0, 4.0]), Some(5.0));
        assert_eq!(distance([7.0, -4.0, 0.0]), Some(5.0));
        assert_eq!(Surface::new(Vec::new()).farthest(&[FLOOR], 1), None);
    }

    #[test]
    fn the_hierarchy_finds_what_trying_every_triangle_does() {
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut triangles = |count: usize| {
                let mut triangle = |_| {
                    let centre = [(); 3].map(|()| random.f32() * 10.0);
                    [(); 3].map(|()| centre.map(|number| number + random.f32()))
                };
                Vec::from_iter((0..count).map(&mut triangle))
            };
            let (own, others) = (triangles(1 + seed as usize * 3), triangles(20));
            let nearest =
                |&point| own.iter().map(|own| to_triangle(point, own)).fold(f32::MAX, f32::min);
            let expected = others.as_flattened().iter().map(nearest).fold(0.0, f32::max).sqrt();
            let found = Surface::new(own).farthest(&others, 1).unwrap();
            assert!((found - expected).abs() < 1e-4, "seed {seed}: {found} for {expected}");
        }
    }
}
