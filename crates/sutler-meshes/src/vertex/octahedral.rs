//! Unit vectors as two numbers, from Cigolle and others, "A Survey of Efficient Representations for
//! Independent Unit Vectors" (2014). The lower half of the sphere is folded over the upper's corners.

/// Turns each `[x, y, z, w]` into `[u, v, w, 0]`.
pub(super) fn encode(values: &mut [[f32; 4]]) {
    for value in values {
        let [x, y, z, w] = *value;
        let length = (x.abs() + y.abs() + z.abs()).max(f32::MIN_POSITIVE);
        let (x, y) = (x / length, y / length);
        *value = match z >= 0.0 {
            true => [x, y, w, 0.0],
            false => [(1.0 - y.abs()).copysign(x), (1.0 - x.abs()).copysign(y), w, 0.0],
        };
    }
}

/// Turns each `[u, v, w, _]` into `[x, y, z, w]`.
pub(super) fn decode(values: &mut [[f32; 4]]) {
    for value in values {
        let [u, v, w, _] = *value;
        let [x, y, z] = unit_vector(u, v);
        *value = [x, y, z, w];
    }
}

#[inline(always)]
pub(super) fn unit_vector(u: f32, v: f32) -> [f32; 3] {
    let z = 1.0 - u.abs() - v.abs();
    let fold = if z < 0.0 { -z } else { 0.0 };
    let (x, y) = (u - fold.copysign(u), v - fold.copysign(v));
    let scale = 1.0 / (x * x + y * y + z * z).sqrt();
    [x * scale, y * scale, z * scale]
}
