//! Gives each segment its channels, so that the two sides of a corner share exactly one.

use super::segment::{Segment, cross, dot, key};

/// A bit for each of red, green and blue.
pub(super) type Channels = u8;

const ALL: Channels = 0b111;
const PAIRS: [Channels; 3] = [0b011, 0b110, 0b101];
/// The cosine of 25°. A gentler turn is part of a curve, or looks the same as one.
const CORNER: f64 = 0.906;

/// `boundary` is sorted by where its segments start.
pub(super) fn color(boundary: &[Segment]) -> Vec<(Segment, Channels)> {
    let mut is_taken = vec![false; boundary.len()];
    let mut colored = Vec::with_capacity(boundary.len());
    for first in 0..boundary.len() {
        let mut contour = Vec::new();
        let mut next = Some(first).filter(|&first| !is_taken[first]);
        while let Some(at) = next {
            is_taken[at] = true;
            contour.push(boundary[at]);
            next = successor(boundary, &is_taken, boundary[at])
                .filter(|_| boundary[at].to != boundary[first].from);
        }
        color_contour(&contour, &mut colored);
    }
    colored
}

/// Where shapes touch at a point, turning towards the filled side keeps them apart.
fn successor(boundary: &[Segment], is_taken: &[bool], last: Segment) -> Option<usize> {
    let start = boundary.partition_point(|other| key(other.from) < key(last.to));
    let turn = |&at: &usize| cross(last.direction(), boundary[at].direction());
    (start..boundary.len())
        .take_while(|&at| boundary[at].from == last.to)
        .filter(|&at| !is_taken[at])
        .max_by(|a, b| turn(a).total_cmp(&turn(b)))
}

fn color_contour(contour: &[Segment], colored: &mut Vec<(Segment, Channels)>) {
    let len = contour.len();
    let starts_at_corner = |&at: &usize| {
        dot(contour[(at + len - 1) % len].direction(), contour[at].direction()) < CORNER
    };
    let corners: Vec<_> = (0..len).filter(starts_at_corner).collect();
    match corners[..] {
        [] => colored.extend(contour.iter().map(|&segment| (segment, ALL))),
        // A teardrop's one edge must differ from itself, so it changes on the way round.
        [corner] => colored.extend(
            (0..len)
                .map(|at| (contour[(corner + at) % len], [PAIRS[0], ALL, PAIRS[1]][at * 3 / len])),
        ),
        _ => {
            for (edge, &start) in corners.iter().enumerate() {
                let next = corners.get(edge + 1).copied();
                // The last edge meets the first.
                let pair = if next.is_none() && edge % 3 == 0 { 1 } else { edge % 3 };
                let span = start..next.unwrap_or(corners[0] + len);
                colored.extend(span.map(|at| (contour[at % len], PAIRS[pair])));
            }
        }
    }
}
