//! The exact area of each texel that closed contours cover.
//!
//! Each line adds to the texels that it crosses how much the coverage changes there, going right.
//! A running sum along the row then gives the coverage itself.

pub(super) struct Coverage {
    width: usize,
    height: usize,
    /// Each row has two more than `width`, for lines on the right edge.
    changes: Vec<f32>,
}

impl Coverage {
    pub(super) fn new(width: usize, height: usize) -> Self {
        Self { width, height, changes: vec![0.0; (width + 2) * height] }
    }

    /// The line lies within the texels, but for rounding.
    pub(super) fn add_line(&mut self, from: [f32; 2], to: [f32; 2]) {
        let (top, bottom, sign) = if from[1] < to[1] { (from, to, 1.0) } else { (to, from, -1.0) };
        let slope = (bottom[0] - top[0]) / (bottom[1] - top[1]);
        let ([mut x, mut y], end) = (top, bottom[1].min(self.height as f32));
        let (mut row, stride, right_edge) = (y as u32, self.width + 2, self.width as f32);
        while y < end {
            let next_y = end.min((row + 1) as f32);
            let next_x = if next_y == end { bottom[0] } else { top[0] + (next_y - top[1]) * slope };
            let span = if x < next_x { [x, next_x] } else { [next_x, x] };
            let changes = &mut self.changes[row as usize * stride..][..stride];
            add_in_row(changes, span.map(|x| x.max(0.0).min(right_edge)), sign * (next_y - y));
            (x, y, row) = (next_x, next_y, row + 1);
        }
    }

    /// A byte for each texel. Contours that overlap cover it once.
    pub(super) fn finish(mut self) -> Vec<u8> {
        let mut texels = vec![0; self.width * self.height];
        let rows = self.changes.chunks_exact_mut(self.width + 2);
        for (changes, texels) in rows.zip(texels.chunks_exact_mut(self.width)) {
            let mut sum = 0.0;
            for change in changes.iter_mut() {
                sum += *change;
                *change = sum;
            }
            for (texel, sum) in texels.iter_mut().zip(changes) {
                // Adding 2²³ leaves it rounded in the low bits. Unlike `as`, this becomes vector code.
                *texel = (sum.abs().min(1.0) * 255.0 + 8_388_608.0).to_bits() as u8;
            }
        }
        texels
    }
}

/// Adds the part of a line that lies in one row, over which it falls by `height`.
fn add_in_row(changes: &mut [f32], [left, right]: [f32; 2], height: f32) {
    let mut add = |column: u32, from: f32, to: f32, height: f32| {
        let beyond = height * ((from + to) / 2.0 - column as f32);
        changes[column as usize] += height - beyond;
        changes[column as usize + 1] += beyond;
    };
    let (first, last) = (left as u32, right as u32);
    if first == last {
        return add(first, left, right, height);
    }
    let (steepness, mut from) = (height / (right - left), left);
    for column in first..last + 1 {
        let to = right.min((column + 1) as f32);
        add(column, from, to, (to - from) * steepness);
        from = to;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_triangle_covers_each_texel_as_much_as_it_holds_samples_of_it() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            // A coarse grid puts corners on the edges of texels, and makes sides level or upright.
            let grid = [1, 2, 97][rng.usize(..3)];
            let [a, b, c] =
                [(); 3].map(|()| [5, 4].map(|side| rng.u32(..=side * grid) as f32 / grid as f32));
            let mut coverage = Coverage::new(5, 4);
            let sides = [(a, b), (b, c), (c, a)];
            for (from, to) in sides {
                coverage.add_line(from, to);
            }
            let holds = |[x, y]: [f32; 2]| {
                let turns =
                    sides.map(|(p, q)| (q[0] - p[0]) * (y - p[1]) - (q[1] - p[1]) * (x - p[0]));
                turns.iter().all(|&turn| turn > 0.0) || turns.iter().all(|&turn| turn < 0.0)
            };
            for (at, texel) in coverage.finish().into_iter().enumerate() {
                // A lattice in which no two samples share a row or a column.
                let sample = |n: usize| {
                    [(at % 5, n), (at / 5, n * 144 % 233)]
                        .map(|(corner, step)| corner as f32 + (step as f32 + 0.5) / 233.0)
                };
                let share = (0..233).filter(|&n| holds(sample(n))).count() as f32 / 233.0;
                assert!((f32::from(texel) / 255.0 - share).abs() < 0.06, "{a:?} {b:?} {c:?}");
            }
        }
    }
}
