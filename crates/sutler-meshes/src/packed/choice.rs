//! Chooses the codes of a [channel](super::values).

use super::codes::{
    CODES, FIRST_COPY, FIRST_RESIDUAL, LANE_BITS, MAX_LANES, PREDICTIONS, REPEAT, TWIN, widths,
};
use super::values::{Neighbours, value_at};
use crate::bits::{BitWriter, ones};

/// Costs are in these parts of a bit. They are whole numbers, so every machine chooses alike.
const BIT: u32 = 4;
/// Each pass but the first knows how often the one before used each code.
const PASSES: usize = 3;

/// One way to write a value.
#[derive(Clone, Copy)]
struct Choice {
    code: usize,
    fields: u64,
    /// How far back it copies from.
    distance: Option<u32>,
}

struct Chooser<'a> {
    values: &'a [u64],
    lanes: usize,
    /// For each vertex, how far back the last with its value is, if a code can say that.
    equals: Vec<Option<u32>>,
    /// For each prediction, set of lanes and width, the first code that is at least so wide.
    narrowest: [[[u8; LANE_BITS as usize + 1]; 8]; PREDICTIONS],
    /// What each code and its fields are likely to take.
    costs: [u32; 256],
}

/// Returns the codes, writes their fields, and sets the twins as decoding will.
pub(super) fn encode(
    values: &[u64],
    lanes: usize,
    neighbours: &mut [Neighbours],
    fields: &mut BitWriter,
) -> Vec<u8> {
    let mut chooser = Chooser::new(values, lanes);
    for _ in 1..PASSES {
        let mut counts = [0; 256];
        chooser.for_each(neighbours, |choice, _| counts[choice.code] += 1);
        chooser.learn(&counts);
    }
    let mut codes = Vec::with_capacity(values.len());
    chooser.for_each(neighbours, |choice, near| {
        if let Some(distance) = choice.distance {
            near[TWIN] = (codes.len() as u32).wrapping_sub(distance);
        }
        codes.push(choice.code as u8);
        fields.put(choice.fields, CODES[choice.code].len.into());
    });
    codes
}

impl<'a> Chooser<'a> {
    fn new(values: &'a [u64], lanes: usize) -> Self {
        let mut sorted: Vec<(u64, usize)> = values.iter().copied().zip(0..).collect();
        sorted.sort_unstable();
        let mut equals = vec![None; values.len()];
        for &[(value, earlier), (other, later)] in sorted.array_windows() {
            if value == other && later - earlier < 1 << (FIRST_RESIDUAL - FIRST_COPY) {
                equals[later] = Some((later - earlier) as u32);
            }
        }
        let (mut narrowest, mut first) = ([[[0; _]; 8]; PREDICTIONS], FIRST_RESIDUAL);
        for of_prediction in &mut narrowest {
            for (set, codes) in of_prediction.iter_mut().enumerate().skip(1) {
                for (code, width) in codes.iter_mut().zip(0..) {
                    *code = (first + widths(set).partition_point(|&own| own < width)) as u8;
                }
                first += widths(set).len();
            }
        }
        let costs = CODES.map(|code| u32::from(code.len) * BIT);
        Self { values, lanes, equals, narrowest, costs }
    }

    /// A rare code also costs its share of a place in the table of Huffman codes.
    fn learn(&mut self, counts: &[u32; 256]) {
        for ((cost, &count), code) in self.costs.iter_mut().zip(counts).zip(&CODES) {
            let rarity = (self.values.len() as u128 * 4 / u128::from(count.max(1))).max(1);
            let table = 5 * BIT / count.max(1);
            *cost = rarity.saturating_pow(BIT).ilog2() + table + u32::from(code.len) * BIT;
        }
    }

    fn for_each(
        &self,
        neighbours: &mut [Neighbours],
        mut visit: impl FnMut(Choice, &mut Neighbours),
    ) {
        let mut last_distance = 1;
        for (index, near) in neighbours.iter_mut().enumerate() {
            let choice = self.cheapest(index, *near, last_distance);
            last_distance = choice.distance.unwrap_or(last_distance);
            visit(choice, near);
        }
    }

    fn cheapest(&self, index: usize, near: Neighbours, last_distance: u32) -> Choice {
        let (earlier, value) = (&self.values[..index], self.values[index]);
        let [a, b, across, twin] = near.map(|vertex| value_at(earlier, vertex));
        let (mut least, mut best) = (u32::MAX, Choice { code: 0, fields: 0, distance: None });
        let mut offer = |code: usize, fields: &dyn Fn() -> u64, distance| {
            if self.costs[code] < least {
                (least, best) = (self.costs[code], Choice { code, fields: fields(), distance });
            }
        };
        if value == twin {
            offer(TWIN, &|| 0, None);
        }
        if value == value_at(earlier, (index as u32).wrapping_sub(last_distance)) {
            offer(REPEAT, &|| 0, Some(last_distance));
        }
        if let Some(distance) = self.equals[index] {
            let width = distance.ilog2();
            offer(
                FIRST_COPY + width as usize,
                &|| u64::from(distance) & ones(width),
                Some(distance),
            );
        }
        let predictions = [a.wrapping_add(b).wrapping_sub(across), a, b];
        for (prediction, predicted) in predictions.into_iter().enumerate() {
            let residuals = Residuals::new(value.wrapping_sub(predicted), self.lanes);
            if residuals.set == 0 {
                offer(prediction, &|| 0, None);
                continue;
            }
            // A code with more lanes or bits than are needed can be common enough to cost less.
            for set in [residuals.set, (1 << self.lanes) - 1] {
                let codes = &self.narrowest[prediction][set][residuals.width..];
                for code in codes.iter().take(3).map(|&code| usize::from(code)) {
                    offer(code, &|| residuals.fields(set, CODES[code].len.into()), None);
                }
            }
        }
        best
    }
}

/// A difference between two values, as a signed number for each lane.
struct Residuals {
    lanes: [i16; MAX_LANES],
    /// The lanes that are not 0.
    set: usize,
    /// The fewest bits that hold each.
    width: usize,
}

impl Residuals {
    fn new(mut difference: u64, count: usize) -> Self {
        let (mut lanes, mut set, mut magnitudes) = ([0; MAX_LANES], 0, 0);
        for (index, lane) in lanes.iter_mut().enumerate().take(count) {
            *lane = difference as i16;
            difference = difference.wrapping_sub(*lane as u64) >> LANE_BITS;
            set |= usize::from(*lane != 0) << index;
            magnitudes |= *lane ^ *lane >> 15;
        }
        Self { lanes, set, width: (LANE_BITS + 1 - magnitudes.leading_zeros()) as usize }
    }

    /// The fields of a set of lanes, which share `len` bits equally.
    fn fields(&self, set: usize, len: u32) -> u64 {
        let width = len / set.count_ones();
        let used = (0..MAX_LANES).rev().filter(|lane| set >> lane & 1 == 1);
        let field = |lane: usize| (i64::from(self.lanes[lane]) + (1 << (width - 1))) as u64;
        used.fold(0, |fields, lane| fields << width | field(lane))
    }
}
