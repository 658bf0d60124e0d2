//! Points where decoding can start, thinned out as a file grows so that the table stays small.

const MAX_POINTS: usize = 4096;
const MIN_SPACING: i64 = 4096;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SeekPoint {
    /// The position of the first frame that decoding from here gives.
    pub(super) frame: i64,
    pub(super) offset: u64,
}

#[derive(Default)]
pub(super) struct SeekTable {
    points: Vec<SeekPoint>,
    /// How often it has been thinned out, each of which doubles the spacing of its points.
    halvings: u32,
}

impl SeekTable {
    /// Adds a point, unless it is too near the last. Points must come in order.
    pub(super) fn add(&mut self, point: SeekPoint) {
        let spacing = MIN_SPACING << self.halvings;
        if self.points.last().is_some_and(|last| point.frame < last.frame + spacing) {
            return;
        }
        if self.points.len() == MAX_POINTS {
            self.points = self.points.iter().copied().step_by(2).collect();
            self.halvings += 1;
        }
        self.points.push(point);
    }

    /// The last point at or before `frame`, or else the first.
    pub(super) fn before(&self, frame: i64) -> SeekPoint {
        let after = self.points.partition_point(|point| point.frame <= frame);
        self.points.get(after.saturating_sub(1)).copied().unwrap_or_default()
    }

    pub(super) fn memory_size(&self) -> usize {
        self.points.capacity() * size_of::<SeekPoint>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hours_of_audio_keep_a_small_even_table() {
        let mut table = SeekTable::default();
        let frames = 3 * 3600 * 44_100;
        for frame in (0..frames).step_by(1152) {
            table.add(SeekPoint { frame, offset: frame as u64 });
        }
        assert!(table.memory_size() <= 64 * 1024);
        for frame in (0..frames).step_by(99_991) {
            assert!((0..frames / 1024).contains(&(frame - table.before(frame).frame)));
        }
    }
}
