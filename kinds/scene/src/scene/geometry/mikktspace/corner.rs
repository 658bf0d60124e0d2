//! MikkTSpace's arithmetic for one triangle and its corners, in the order that gives its very bits.

use glam::Vec3;

/// Triangles are measured this many at a time, with an array for each number, so that the loops over
/// them compile to SIMD. That also needs what those loops call to be inlined.
const LANES: usize = 16;

pub(super) struct Mesh<'a> {
    pub(super) triangles: &'a [[u32; 3]],
    pub(super) positions: &'a [[f32; 3]],
    pub(super) normals: &'a [[f32; 3]],
    pub(super) uvs: &'a [[f32; 2]],
}

pub(super) struct Face {
    /// Whether two of its positions are equal.
    pub(super) is_degenerate: bool,
    /// Whether its texture coordinates say which ways u and v grow.
    pub(super) has_direction: bool,
    /// -1 if it is mirrored in the texture, 1 if not, and 0 if that is not known.
    pub(super) sign: i8,
}

pub(super) struct Corner {
    /// The unit direction in which u grows, square to the vertex's normal.
    pub(super) along_u: Vec3,
    pub(super) along_v: Vec3,
    /// `along_u` times the corner's angle.
    pub(super) weighted: Vec3,
    /// A bit for each axis that `along_u` or `along_v` leans along, and in the high byte, against.
    pub(super) axes: u16,
}

impl Mesh<'_> {
    #[inline]
    fn position(&self, vertex: u32) -> Vec3 {
        self.positions[vertex as usize].into()
    }

    /// A normal map's green points up, and Sutler's v grows down.
    #[inline]
    fn uv(&self, vertex: u32) -> Vec3 {
        let [u, v] = self.uvs[vertex as usize];
        Vec3::new(u, 1.0 - v, 0.0)
    }

    /// Equal for vertices that count as one. Wide integers are the quickest to hash.
    #[inline]
    pub(super) fn weld_key(&self, vertex: usize) -> (u128, u128) {
        let uv = self.uv(vertex as u32);
        let pack = |vector: [f32; 3], last| {
            bytemuck::cast((Vec3::from(vector).extend(last) + 0.0).to_array())
        };
        (pack(self.positions[vertex], uv.x), pack(self.normals[vertex], uv.y))
    }

    pub(super) fn faces(&self) -> Vec<Face> {
        let face = |&[a, b, c]: &[u32; 3]| {
            let uvs = [self.uv(a), self.uv(b), self.uv(c)];
            let [a, b, c] = [self.position(a), self.position(b), self.position(c)];
            let (along_u, along_v, area) = derivatives([a, b, c], uvs);
            let is_degenerate = a == b || b == c || c == a;
            let has_direction = !is_degenerate
                && is_nonzero(area)
                && is_nonzero(along_u.length() / area)
                && is_nonzero(along_v.length() / area);
            Face {
                is_degenerate,
                has_direction,
                sign: i8::from(has_direction) * if area > 0.0 { 1 } else { -1 },
            }
        };
        self.triangles.iter().map(face).collect()
    }

    /// Calls `visit` with the index and measurements of each corner of `triangles`, in order.
    pub(super) fn for_each_corner(
        &self,
        mut triangles: impl Iterator<Item = usize>,
        mut visit: impl FnMut(usize, Corner),
    ) {
        let mut batch = Batch::default();
        loop {
            let (mut numbers, mut count) = ([0; LANES], 0);
            for (lane, triangle) in (0..LANES).zip(&mut triangles) {
                (numbers[lane], count) = (triangle, lane + 1);
                for (corner, vertex) in batch.0.iter_mut().zip(self.triangles[triangle]) {
                    corner.position.set(lane, self.position(vertex));
                    corner.normal.set(lane, self.normals[vertex as usize].into());
                    corner.uv.set(lane, self.uv(vertex));
                }
            }
            if count == 0 {
                return;
            }
            batch.measure();
            for (lane, triangle) in numbers.into_iter().enumerate().take(count) {
                for (index, corner) in (triangle * 3..).zip(&batch.0) {
                    let (along_u, along_v) = (corner.along_u.get(lane), corner.along_v.get(lane));
                    let (weighted, axes) = (along_u * corner.angle[lane], corner.axes[lane] as u16);
                    visit(index, Corner { along_u, along_v, weighted, axes });
                }
            }
        }
    }
}

/// A vector for each triangle of a batch.
#[derive(Default)]
struct Lanes([[f32; LANES]; 3]);

impl Lanes {
    #[inline(always)]
    fn get(&self, lane: usize) -> Vec3 {
        Vec3::new(self.0[0][lane], self.0[1][lane], self.0[2][lane])
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, vector: Vec3) {
        (self.0[0][lane], self.0[1][lane], self.0[2][lane]) = vector.into();
    }
}

/// The same corner of each triangle of a batch.
#[derive(Default)]
struct Corners {
    position: Lanes,
    normal: Lanes,
    uv: Lanes,
    along_u: Lanes,
    along_v: Lanes,
    angle: [f32; LANES],
    axes: [u32; LANES],
}

#[derive(Default)]
struct Batch([Corners; 3]);

impl Batch {
    fn measure(&mut self) {
        let ([a, b, c], [mut along_u, mut along_v]) = (&self.0, <[Lanes; 2]>::default());
        for lane in 0..LANES {
            let positions = [a.position.get(lane), b.position.get(lane), c.position.get(lane)];
            let (u, v, area) =
                derivatives(positions, [a.uv.get(lane), b.uv.get(lane), c.uv.get(lane)]);
            let sign = 1f32.copysign(area);
            along_u.set(lane, unit(u) * sign);
            along_v.set(lane, unit(v) * sign);
        }
        for order in [[0, 1, 2], [1, 2, 0], [2, 0, 1]] {
            let [corner, next, previous] = self.0.get_disjoint_mut(order).expect("they differ");
            let mut cosines = [0.0; LANES];
            for (lane, cosine) in cosines.iter_mut().enumerate() {
                let (position, normal) = (corner.position.get(lane), corner.normal.get(lane));
                let out = flatten(next.position.get(lane) - position, normal);
                let back = flatten(previous.position.get(lane) - position, normal);
                *cosine = out.dot(back).clamp(-1.0, 1.0);
                let (u, v) =
                    (flatten(along_u.get(lane), normal), flatten(along_v.get(lane), normal));
                corner.along_u.set(lane, u);
                corner.along_v.set(lane, v);
                corner.axes[lane] = axes(u) | axes(v) << 3;
            }
            // MikkTSpace takes this in double precision, which sometimes rounds differently.
            corner.angle = cosines.map(|cosine: f32| f64::from(cosine).acos() as f32);
        }
    }
}

/// How the position changes with u and with v, each times the third result, which is twice the
/// triangle's signed area in the texture. The `uvs` have a z of 0.
#[inline(always)]
fn derivatives([a, b, c]: [Vec3; 3], uvs: [Vec3; 3]) -> (Vec3, Vec3, f32) {
    let (ab, ac, uv_ab, uv_ac) = (b - a, c - a, uvs[1] - uvs[0], uvs[2] - uvs[0]);
    (ab * uv_ac.y - ac * uv_ab.y, ac * uv_ab.x - ab * uv_ac.x, uv_ab.cross(uv_ac).z)
}

#[inline(always)]
fn is_nonzero(number: f32) -> bool {
    number.abs() > f32::MIN_POSITIVE
}

/// Leaves a zero vector as it is.
#[inline(always)]
pub(super) fn unit(vector: Vec3) -> Vec3 {
    let has_length = is_nonzero(vector.x) | is_nonzero(vector.y) | is_nonzero(vector.z);
    vector * if has_length { 1.0 / vector.length() } else { 1.0 }
}

#[inline(always)]
fn flatten(vector: Vec3, normal: Vec3) -> Vec3 {
    unit(vector - normal * normal.dot(vector))
}

/// A unit vector has a component of at least 0.57, so two opposite ones set both bits of some axis.
/// One that underflow or overflow has made too long, or NaN, sets both bits itself.
#[inline(always)]
fn axes(vector: Vec3) -> u32 {
    let along = |x: f32| u32::from(x > 0.4) | u32::from(x < -0.4) << 8;
    let axes = along(vector.x) | along(vector.y) << 1 | along(vector.z) << 2;
    if vector.length_squared() < 1.01 { axes } else { 0x101 }
}

/// Whether corners whose [`Corner::axes`] have this union can include two opposite ones.
pub(super) fn may_be_opposite(axes: u16) -> bool {
    axes & axes >> 8 != 0
}
