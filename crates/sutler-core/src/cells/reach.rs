//! Which cells some viewers want, and how soon.

use std::array;
use std::time::Duration;

use crate::priority::Priority;
use crate::viewer::{Bounds, Viewer, length};

/// Priorities change in this many steps, so that a viewer's every move does not change them all.
const PRIORITY_STEPS: f32 = 64.0;

/// Where viewers are and will soon be, and how far around that cells load.
pub(super) struct Reach {
    /// Each viewer's position, and the point that leads it.
    points: Vec<[[f32; 3]; 2]>,
    range: f32,
}

/// How far a cell is from the viewers. Both are infinite if there is none.
#[derive(Clone, Copy)]
pub(super) struct Distance {
    /// From the nearest viewer.
    pub(super) now: f32,
    /// From the nearest viewer or point that leads one.
    soon: f32,
}

impl Reach {
    /// Leaves out a viewer whose position is not finite.
    pub(super) fn new(viewers: &[Viewer], range: f32, lead: Duration) -> Self {
        let points = viewers.iter().filter(|viewer| is_placed(viewer)).map(|viewer| {
            let (position, velocity) = (viewer.position(), viewer.velocity());
            // A longer lead would leave a gap before it, and let one wrong velocity load far away.
            let seconds = lead.as_secs_f32().min(range / length(velocity));
            [position, array::from_fn(|axis| position[axis] + velocity[axis] * seconds)]
        });
        Self { points: points.collect(), range }
    }

    pub(super) fn range(&self) -> f32 {
        self.range
    }

    /// A box around each viewer and its lead.
    pub(super) fn regions(&self) -> Vec<Bounds> {
        self.points.iter().filter_map(|&points| Bounds::around(points)).collect()
    }

    pub(super) fn distance_to(&self, bounds: Bounds) -> Distance {
        let (mut now, mut soon) = (f32::INFINITY, f32::INFINITY);
        for &[position, ahead] in &self.points {
            now = now.min(bounds.distance_to(position));
            soon = soon.min(bounds.distance_to(ahead));
        }
        Distance { now, soon: soon.min(now) }
    }

    pub(super) fn includes(&self, distance: Distance) -> bool {
        distance.soon <= self.range
    }

    /// From [`Priority::HIGH`] at a viewer to [`Priority::LOW`] at the range and past it.
    pub(super) fn priority(&self, distance: Distance) -> Priority {
        let share = if distance.rank() > 0.0 { distance.rank() / self.range } else { 0.0 };
        let share = (share.min(1.0) * PRIORITY_STEPS).ceil() / PRIORITY_STEPS;
        let (high, low) = (f32::from(Priority::HIGH.get()), f32::from(Priority::LOW.get()));
        Priority::new((high + (low - high) * share) as i16)
    }
}

impl Distance {
    /// Cells load in the order of this. It puts a cell ahead of a viewer before one as far behind,
    /// and the cell that the viewer is in before both.
    pub(super) fn rank(self) -> f32 {
        (self.now + self.soon) / 2.0
    }
}

pub(super) fn is_placed(viewer: &Viewer) -> bool {
    viewer.position().iter().all(|number| number.is_finite())
}
