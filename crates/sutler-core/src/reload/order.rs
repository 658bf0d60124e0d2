//! Puts staged values in order, each after what it needs, and refuses those that cannot go in.

use std::sync::Arc;

use sutler_vfs::hash::HashMap;

use super::staging::Staging;
use crate::cache::{AnyKey, Cache, Input, Relation, Slot, StableHash, StrongRef};
use crate::error::Error;

/// An asset, and its next value.
pub(crate) struct Swap {
    pub(crate) asset: Arc<Slot>,
    pub(crate) staged: StrongRef,
    /// Why the asset keeps its old value, and the inputs whose change could mend that.
    pub(crate) refusal: Option<(Error, Vec<Input>)>,
}

pub(super) fn arrange(cache: &Cache, staging: &Staging, swaps: Vec<Swap>) -> Vec<Swap> {
    let indices =
        swaps.iter().enumerate().map(|(index, swap)| (swap.asset.exact_hash(), index)).collect();
    let mut graph = Graph { cache, swaps, indices };
    for index in 0..graph.swaps.len() {
        let swap = &graph.swaps[index];
        let failure = swap.staged.outcome().and_then(Result::err);
        if let Some(error) = failure.or_else(|| newly_broken_source(swap, staging)) {
            graph.refuse(index, error, &[]);
        }
    }
    // A refused value brings back its asset's old edges, which may close another cycle.
    let order = loop {
        let refused = graph.refused();
        let order = graph.walk();
        for &index in &order {
            graph.refuse_if_made_from_refused(index);
        }
        if graph.refused() == refused {
            break order;
        }
    };
    let mut swaps: Vec<_> = graph.swaps.into_iter().map(Some).collect();
    order.into_iter().filter_map(|index| swaps[index].take()).collect()
}

/// The error of a source that is not in memory, which the old value was made from too.
fn newly_broken_source(swap: &Swap, staging: &Staging) -> Option<Error> {
    let (old, new) = (&swap.asset, &swap.staged);
    let edges = new.record().dependencies().to_vec();
    edges.iter().filter(|edge| edge.relation() == Relation::Consumes).find_map(|edge| {
        let source = staging.existing(edge.key())?;
        let error = source.outcome()?.err()?;
        let (read, record) = (source.inputs(), old.record());
        let known = record.inputs(&old.descriptor);
        let has_changed = read.iter().any(|input| !known.contains(input));
        (has_changed && record.dependencies().contains(edge))
            .then(|| error.wanted_by(&old.descriptor))
    })
}

/// The assets as they would be after the swaps.
struct Graph<'a> {
    cache: &'a Cache,
    swaps: Vec<Swap>,
    indices: HashMap<StableHash, usize>,
}

struct Visit {
    hash: StableHash,
    slot: Arc<Slot>,
    edges_left: Vec<AnyKey>,
}

impl Graph<'_> {
    fn refused(&self) -> usize {
        self.swaps.iter().filter(|swap| swap.refusal.is_some()).count()
    }

    fn refuse(&mut self, index: usize, error: Error, others: &[Visit]) {
        let swap = &mut self.swaps[index];
        let mut inputs = Vec::new();
        for slot in others.iter().map(|other| &*other.slot).chain([&**swap.staged]) {
            inputs.extend(slot.inputs());
        }
        Input::deduplicate(&mut inputs);
        swap.refusal.get_or_insert((error, inputs));
    }

    /// A loader that tolerates a broken source would otherwise swap a good value for a placeholder.
    fn refuse_if_made_from_refused(&mut self, index: usize) {
        let slot = self.swaps[index].staged.clone();
        let edges = slot.record().dependencies().to_vec();
        let consumed = edges.iter().filter(|edge| edge.relation() == Relation::Consumes);
        let refusal = consumed
            .filter_map(|edge| self.indices.get(&edge.key().exact_hash()))
            .find_map(|&other| self.swaps[other].refusal.as_ref());
        if let Some((error, _)) = refusal {
            self.refuse(index, error.clone().wanted_by(&slot.descriptor), &[]);
        }
    }

    fn visit(&self, key: &AnyKey) -> Option<Visit> {
        let hash = key.exact_hash();
        let slot = match self.indices.get(&hash).map(|&index| &self.swaps[index]) {
            Some(swap) if swap.refusal.is_none() => Arc::clone(&swap.staged),
            Some(swap) => swap.asset.clone(),
            None => self.cache.find_key(key).filter(|slot| slot.state.get().is_loaded())?,
        };
        let record = slot.record();
        let needed =
            record.dependencies().iter().rev().filter(|edge| edge.relation() != Relation::Refers);
        let edges_left = needed.map(|edge| edge.key().clone()).collect();
        drop(record);
        Some(Visit { hash, slot, edges_left })
    }

    /// The swaps' indices, depth first. Staged values that close a cycle are refused on the way.
    fn walk(&mut self) -> Vec<usize> {
        let mut order = Vec::new();
        // For each asset met, its depth while it is on the path.
        let mut met = HashMap::<StableHash, Option<usize>>::default();
        let mut path = Vec::<Visit>::new();
        let mut roots: Vec<_> = self.swaps.iter().rev().map(|swap| swap.asset.key()).collect();
        loop {
            let Some(key) = path.last_mut().map_or(&mut roots, |visit| &mut visit.edges_left).pop()
            else {
                let Some(done) = path.pop() else { return order };
                met.insert(done.hash, None);
                order.extend(self.indices.get(&done.hash));
                continue;
            };
            match met.get(&key.exact_hash()) {
                Some(&Some(depth)) => self.refuse_cycle(&path[depth..]),
                Some(None) => {}
                None => {
                    if let Some(visit) = self.visit(&key) {
                        met.insert(visit.hash, Some(path.len()));
                        path.push(visit);
                    }
                }
            }
        }
    }

    fn refuse_cycle(&mut self, cycle: &[Visit]) {
        let error = crate::error::cycle(cycle.iter().map(|visit| &*visit.slot.descriptor));
        for visit in cycle {
            if let Some(&index) =
                self.indices.get(&visit.hash).filter(|&&index| self.swaps[index].refusal.is_none())
            {
                let error = error.clone().wanted_by(&visit.slot.descriptor);
                log::error!(target: "sutler", "{error}");
                self.refuse(index, error, cycle);
            }
        }
    }
}
