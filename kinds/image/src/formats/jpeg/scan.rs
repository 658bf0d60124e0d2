//! Reads a scan, which has some bits of some coefficients of some components, in order.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::bits::{Bits, CodedData};
use super::blocks::{self, Band};
use super::coefficients::{Block, Coefficients};
use super::frame::Frame;
use super::huffman::{Table, Tables};

pub(super) struct ScanHeader {
    pub(super) members: Vec<Member>,
    coding: Coding,
    band: Band,
}

/// A component in a scan.
pub(super) struct Member {
    /// Its index in the frame.
    pub(super) component: usize,
    tables: u8,
}

#[derive(Clone, Copy)]
enum Coding {
    Sequential,
    FirstDc,
    RefineDc,
    FirstAc,
    RefineAc,
}

impl ScanHeader {
    pub(super) fn parse(header: &[u8], frame: &Frame) -> Option<Self> {
        let &[count @ 1..=4, ref list @ .., first, last, precision] = header else { return None };
        if list.len() != 2 * usize::from(count) {
            return None;
        }
        let mut members: Vec<Member> = Vec::new();
        for &[id, tables] in list.as_chunks().0 {
            // Some writers give every component the same id.
            let is_taken = |index| members.iter().any(|member| member.component == index);
            let component = (0..frame.components.len())
                .find(|&index| frame.components[index].id == id && !is_taken(index))?;
            members.push(Member { component, tables });
        }
        if !frame.is_progressive {
            let band = Band { first: 0, last: 63, shift: 0 };
            return Some(Self { members, coding: Coding::Sequential, band });
        }
        let (last_shift, shift) = (precision >> 4, precision & 0xf);
        let is_first = last_shift == 0;
        let coding = match (first, last) {
            _ if shift > 13 || !is_first && last_shift != shift + 1 => return None,
            (0, 0) if is_first => Coding::FirstDc,
            (0, 0) => Coding::RefineDc,
            _ if first == 0 || first > last || last > 63 || count > 1 => return None,
            _ if is_first => Coding::FirstAc,
            _ => Coding::RefineAc,
        };
        let band = Band { first: first.into(), last: last.into(), shift: shift.into() };
        Some(Self { members, coding, band })
    }

    /// A bit for each coefficient that it brings to full precision.
    pub(super) fn finishes(&self) -> u64 {
        if self.band.shift == 0 { self.band.mask() } else { 0 }
    }
}

/// One of the blocks of each MCU.
struct Unit<'a> {
    component: usize,
    tables: [&'a Table; 2],
    /// Its index in the first MCU of a row, and how much that grows with each.
    offset: usize,
    step: usize,
}

pub(super) struct Scan<'a> {
    coding: Coding,
    band: Band,
    units: Vec<Unit<'a>>,
    /// The MCUs across and down. With one component, each block is an MCU.
    size: [usize; 2],
    /// Each component's rows of blocks in a row of MCUs.
    block_rows: [usize; 4],
    data: &'a CodedData,
    interval_len: usize,
    intervals_begun: usize,
    interval: Interval<'a>,
}

/// All that a restart marker resets.
#[derive(Clone, Copy, Default)]
struct Interval<'a> {
    bits: Bits<'a>,
    mcus_left: usize,
    predictions: [i16; 4],
    empty_blocks: u32,
}

impl<'a> Scan<'a> {
    pub(super) fn new(
        header: &ScanHeader,
        frame: &Frame,
        tables: &'a Tables,
        data: &'a CodedData,
        restart_interval: usize,
    ) -> Self {
        let (mut size, mut block_rows) = ([frame.mcu_columns(), frame.mcu_rows()], [0; 4]);
        let mut units = Vec::new();
        for &Member { component, tables: ids } in &header.members {
            let [mut across, mut down] = frame.components[component].sampling;
            if header.members.len() == 1 {
                size = frame.size_of(&frame.components[component]).map(|side| side.div_ceil(8));
                (across, down) = (1, 1);
            }
            block_rows[component] = down;
            for index in 0..across * down {
                let offset = index / across * across * frame.mcu_columns() + index % across;
                units.push(Unit { component, tables: tables.named(ids), offset, step: across });
            }
        }
        Self {
            coding: header.coding,
            band: header.band,
            units,
            size,
            block_rows,
            data,
            interval_len: if restart_interval == 0 { usize::MAX } else { restart_interval },
            intervals_begun: 0,
            interval: Interval::default(),
        }
    }

    pub(super) fn rows(&self) -> usize {
        self.size[1]
    }

    /// Reads the next row of MCUs. Gives `None` if the data is damaged or runs out.
    pub(super) fn read_row(&mut self, row: usize, coefficients: &mut [Coefficients]) -> Option<()> {
        let mut rows: Rows<'_> = Default::default();
        for ((rows, coefficients), count) in rows.iter_mut().zip(coefficients).zip(self.block_rows)
        {
            *rows = coefficients.rows_from(row * count);
        }
        let mut column = 0;
        while column < self.size[0] {
            if self.interval.mcus_left == 0 {
                let bits = self.data.interval(self.intervals_begun)?;
                self.interval =
                    Interval { bits, mcus_left: self.interval_len, ..Default::default() };
                self.intervals_begun += 1;
            }
            let count = self.interval.mcus_left.min(self.size[0] - column);
            self.read_mcus(column..column + count, &mut rows)?;
            if self.interval.bits.has_overrun() {
                return None;
            }
            self.interval.mcus_left -= count;
            column += count;
        }
        Some(())
    }

    /// No vectors are used. Dispatching gives each coding a function of its own, with the
    /// processor's best instructions for shifting and counting bits.
    fn read_mcus(&mut self, columns: Range<usize>, rows: &mut Rows<'_>) -> Option<()> {
        let (level, band) = (Level::new(), self.band);
        let Interval { bits, predictions, empty_blocks, .. } = &mut self.interval;
        macro_rules! for_each_block {
            (|$bits:ident, $unit:pat_param, $block:ident, $nonzero:pat_param| $read:expr) => {
                dispatch!(level, _simd => {
                    // A copy stays in registers.
                    let mut copy = *bits;
                    for column in columns {
                        for unit in &self.units {
                            let (blocks, nonzero) = &mut rows[unit.component];
                            let index = unit.offset + column * unit.step;
                            let ($bits, $unit) = (&mut copy, unit);
                            let ($block, $nonzero) = (&mut blocks[index], &mut nonzero[index]);
                            $read;
                        }
                    }
                    *bits = copy;
                    Some(())
                })
            };
        }
        match self.coding {
            Coding::Sequential => for_each_block!(|bits, unit, block, nonzero| {
                let prediction = &mut predictions[unit.component];
                blocks::sequential(bits, unit.tables, prediction, block, nonzero)?
            }),
            Coding::FirstDc => for_each_block!(|bits, unit, block, _| {
                let prediction = &mut predictions[unit.component];
                blocks::first_dc(bits, unit.tables[0], band.shift, prediction, block)?
            }),
            Coding::RefineDc => {
                for_each_block!(|bits, _, block, _| blocks::refine_dc(bits, band.shift, block))
            }
            Coding::FirstAc => for_each_block!(|bits, unit, block, nonzero| {
                blocks::first_ac(bits, unit.tables[1], band, empty_blocks, block, nonzero)?
            }),
            Coding::RefineAc => for_each_block!(|bits, unit, block, nonzero| {
                blocks::refine_ac(bits, unit.tables[1], band, empty_blocks, block, nonzero)?
            }),
        }
    }
}

/// Each component's blocks and their words of nonzero bits, from the start of a row of MCUs.
type Rows<'a> = [(&'a mut [Block], &'a mut [u64]); 4];
