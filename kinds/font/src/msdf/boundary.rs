//! Finds the edge of what an outline fills.
//!
//! Contours can overlap, cross themselves and run either way round. A distance to a part that lies
//! inside the glyph would show as a crack, so those parts go, and the rest all face one way.

use sutler_image::Rect;

use super::segment::{MAX_SEGMENTS, Segment, dot, key, minus, snap};
use crate::formats::truetype::outline::{Point, between};

/// Outlines are rounded to 1/64 of a texel, which opens slivers between sides that were designed to
/// coincide. Testing the fill this far from an edge steps over them.
const PROBE_DISTANCE: f64 = 0.02;
/// How often a segment may share a row with another, or with a texel. It bounds a glyph's time.
const MAX_PAIRS: usize = 1 << 23;

/// Says which points are filled. It has the segments that reach each row of texels.
pub(super) struct Fill(Vec<Vec<Segment>>);

impl Fill {
    fn new(segments: &[Segment], height: u32) -> Self {
        let mut rows = vec![Vec::new(); height as usize];
        for &segment in segments {
            let (top, bottom) = segment.span(1);
            let reached = rows.iter_mut().take(bottom.ceil() as usize).skip(top as usize);
            for row in reached {
                row.push(segment);
            }
        }
        Self(rows)
    }

    /// Whether most of what is just around a point is filled.
    pub(super) fn surrounds(&self, [x, y]: Point) -> bool {
        let at = |across: f64, down: f64| {
            self.contains([x + across * PROBE_DISTANCE, y + down * PROBE_DISTANCE])
        };
        let first = at(0.9, 0.3);
        if first == at(-0.7, 0.6) { first } else { at(-0.2, -0.9) }
    }

    /// By the non-zero winding rule.
    fn contains(&self, point: Point) -> bool {
        let mut winding = 0;
        for segment in self.0.get(point[1] as usize).map_or(&[][..], Vec::as_slice) {
            let goes_down = segment.to[1] > point[1];
            if goes_down != (segment.from[1] > point[1]) && goes_down == (segment.side(point) > 0.0)
            {
                winding += if goes_down { 1 } else { -1 };
            }
        }
        winding != 0
    }
}

/// The boundary, filled on the positive side of each segment and sorted by where they start.
/// Returns `None` if the outline is too complex.
pub(super) fn resolve(segments: Vec<Segment>, bounds: Rect) -> Option<(Vec<Segment>, Fill)> {
    let rows: f64 = segments.iter().map(|segment| segment.vector()[1].abs() + 1.0).sum();
    if rows * f64::from(bounds.width) > MAX_PAIRS as f64 {
        return None;
    }
    let pieces = split(segments)?;
    let fill = Fill::new(&pieces, bounds.height);
    let facing = |&piece: &Segment| {
        let ([x, y], [along_x, along_y]) = (between(piece.from, piece.to, 0.5), piece.direction());
        match [PROBE_DISTANCE, -PROBE_DISTANCE]
            .map(|by| fill.contains([x - along_y * by, y + along_x * by]))
        {
            [true, false] => Some(piece),
            [false, true] => Some(Segment { from: piece.to, to: piece.from }),
            _ => None,
        }
    };
    let mut boundary: Vec<_> = pieces.iter().filter_map(facing).collect();
    boundary.sort_by_key(|piece| (key(piece.from), key(piece.to)));
    boundary.dedup();
    Some((boundary, fill))
}

/// Cuts segments wherever they cross or touch.
fn split(mut segments: Vec<Segment>) -> Option<Vec<Segment>> {
    segments.sort_by(|a, b| a.span(1).0.total_cmp(&b.span(1).0));
    let mut cuts = vec![Vec::new(); segments.len()];
    let (mut count, mut pairs) = (segments.len(), 0);
    for (first, &a) in segments.iter().enumerate() {
        let ((left, right), (_, bottom)) = (a.span(0), a.span(1));
        let later = segments.iter().enumerate().skip(first + 1);
        for (second, &b) in later.take_while(|(_, b)| b.span(1).0 <= bottom) {
            pairs += 1;
            if b.span(0).0 > right || b.span(0).1 < left {
                continue;
            }
            let crossing = crossing(a, b);
            for (at, cut, other) in [(first, a, b), (second, b, a)] {
                let touches =
                    [other.from, other.to].into_iter().filter(|&end| lies_within(end, cut));
                for point in touches.chain(crossing) {
                    cuts[at].push(point);
                    count += 1;
                }
            }
        }
        if count > 2 * MAX_SEGMENTS || pairs > MAX_PAIRS {
            return None;
        }
    }
    let mut pieces = Vec::with_capacity(count);
    for (segment, mut cuts) in segments.into_iter().zip(cuts) {
        let along = |point: &Point| dot(*point, segment.vector());
        cuts.sort_by(|a, b| along(a).total_cmp(&along(b)));
        let mut from = segment.from;
        for to in cuts.into_iter().chain([segment.to]) {
            if to != from {
                pieces.push(Segment { from, to });
            }
            from = to;
        }
    }
    Some(pieces)
}

fn crossing(a: Segment, b: Segment) -> Option<Point> {
    let (start, end) = (b.side(a.from), b.side(a.to));
    let crosses = start * end < 0.0 && a.side(b.from) * a.side(b.to) < 0.0;
    crosses.then(|| snap(between(a.from, a.to, start / (start - end))))
}

fn lies_within(point: Point, segment: Segment) -> bool {
    segment.side(point) == 0.0 && dot(minus(point, segment.from), minus(point, segment.to)) < 0.0
}
