//! The latest blocks, which a new one can repeat or take its pattern from for a few bits.

use std::array;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::block::Block;
use super::catalog::FORMS;
use super::lanes::{LANES, Lanes, Matrix, NEVER, Signal, load, tag_of, tagged};
use super::rates::Rates;
use super::shortlist::Shortlist;
use super::texels::Fit;
use crate::astc::layout::Stream;
use crate::astc::layout::split::MAX_DISTANCE;

const SLOTS: usize = MAX_DISTANCE + 1;
/// The form of a slot that has no pattern to offer.
const EMPTY: usize = FORMS / 2;

pub(super) struct History {
    columns: usize,
    count: usize,
    /// A ring whose length is a power of two.
    blocks: Vec<Block>,
    /// For each slot, the texels' weights in one pattern, less their mean and as a unit vector.
    shapes: Matrix,
    forms: [u8; SLOTS],
}

impl History {
    pub(super) fn new(texels: usize, columns: usize) -> Self {
        let blank = Block { pattern: None, endpoints: Default::default() };
        Self {
            columns,
            count: 0,
            blocks: vec![blank; columns.max(SLOTS).next_power_of_two()],
            shapes: Matrix::new(texels, SLOTS, |_, _| 0.0),
            forms: [EMPTY as u8; SLOTS],
        }
    }

    /// The block that a symbol of [`Stream::Distance`] names.
    pub(super) fn get(&self, symbol: u8) -> Option<&Block> {
        let index = self.count.checked_sub(self.distance(symbol))?;
        Some(&self.blocks[index & (self.blocks.len() - 1)])
    }

    /// Adds the next block. `source` names the block that last had its pattern. `shape` has its
    /// texels' weights and their fit, if its pattern is to be offered.
    pub(super) fn push(&mut self, block: Block, source: Option<u8>, shape: Option<(&Signal, Fit)>) {
        if let Some(distance) = source.map(|symbol| self.distance(symbol)).filter(|&it| it < SLOTS)
        {
            self.forms[self.slot(distance)] = EMPTY as u8;
        }
        let slot = self.slot(0);
        if let (Some(pattern), Some((weights, fit))) = (&block.pattern, shape) {
            let scale = 1.0 / (fit.scatter[0] + 1e-3).sqrt();
            self.shapes
                .set(slot, weights.as_flattened().iter().map(|it| (it - fit.mean[0]) * scale));
            self.forms[slot] = pattern.mode.form as u8;
        }
        let at = self.count & (self.blocks.len() - 1);
        self.blocks[at] = block;
        self.count += 1;
        self.forms[self.slot(0)] = EMPTY as u8;
    }

    /// The distances of the two offered patterns that seem to cost least, with those costs.
    pub(super) fn likeliest(
        &self,
        shortlist: &Shortlist,
        rates: &Rates,
        lambda: f32,
    ) -> [(u8, f32); 2] {
        let plane = shortlist.single_plane();
        let mut products = [[0.0; LANES]; SLOTS / LANES];
        self.shapes.apply(&plane.signal, &mut products);
        let form_costs: [f32; 8] = array::from_fn(|form| match form {
            ..EMPTY => {
                shortlist.line_errors[form] + plane.energy + lambda * rates.endpoint_bits(form)
            }
            _ => NEVER,
        });
        let mut costs: [Lanes; SLOTS / LANES] = Default::default();
        for (slot, (cost, &form)) in
            costs.as_flattened_mut().iter_mut().zip(&self.forms).enumerate()
        {
            let bits = rates.bits(Stream::Distance, (slot + self.count) as u8);
            *cost = form_costs[usize::from(form) % 8] + lambda * bits;
        }
        let lowest = dispatch!(Level::new(), simd => {
            let (mut first, mut second) = (f32x16::splat(simd, NEVER), f32x16::splat(simd, NEVER));
            for (at, (costs, products)) in costs.iter().zip(&products).enumerate() {
                let products = load(simd, products).max(0.0);
                let cost = tagged(simd, load(simd, costs) - products * products, at * LANES);
                (first, second) = (first.min(cost), second.min(first.max(cost)));
            }
            let least = first.reduce_min();
            [least, first.simd_eq(least).select(second, first).reduce_min()]
        });
        lowest.map(|cost| ((tag_of(cost) + self.count) as u8, cost))
    }

    fn distance(&self, symbol: u8) -> usize {
        if symbol == 0 { self.columns } else { symbol.into() }
    }

    /// Slots are used from the last to the first, so that distance rises with the slot.
    fn slot(&self, distance: usize) -> usize {
        distance.wrapping_sub(self.count) % SLOTS
    }
}
