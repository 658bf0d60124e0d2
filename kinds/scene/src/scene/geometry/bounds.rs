//! The box around a geometry's positions.

use sutler_core::Bounds;

/// The same as [`Bounds::around`], but vectorised. With no points it is the default.
pub(super) fn of(points: &[[f32; 3]]) -> Bounds {
    let Some(&first) = points.first() else { return Bounds::default() };
    // Four points fill three registers, so no number changes its lane.
    let (groups, rest) = points.as_chunks::<4>();
    let (mut lows, mut highs) = ([first; 4], [first; 4]);
    for group in groups {
        let ends = lows.as_flattened_mut().iter_mut().zip(highs.as_flattened_mut());
        for ((low, high), &number) in ends.zip(group.as_flattened()) {
            *low = if *low < number { *low } else { number };
            *high = if *high > number { *high } else { number };
        }
    }
    Bounds::around(lows.iter().chain(&highs).chain(rest).copied()).unwrap_or_default()
}
