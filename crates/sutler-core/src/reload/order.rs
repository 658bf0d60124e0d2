//! Puts finished drafts in order, each after what it needs, and refuses those that cannot go in.

use std::sync::Arc;

use super::{Drafts, Input};
use crate::cache::{Claim, Name, Slot};
use crate::runtime::Runtime;
use crate::vfs::hash::HashMap;
use crate::{AnyKey, Error, Relation};

/// An asset, and its next value.
pub(super) struct Swap {
    pub(super) asset: Arc<dyn Slot>,
    pub(super) draft: Claim,
    /// Why the asset keeps its old value, and the inputs whose change could mend that.
    pub(super) refusal: Option<(Error, Vec<Input>)>,
}

pub(super) fn arrange(runtime: &Runtime, drafts: &Drafts, swaps: Vec<Swap>) -> Vec<Swap> {
    let places = swaps
        .iter()
        .enumerate()
        .map(|(place, swap)| (swap.asset.head().exact_name(), place))
        .collect();
    let mut graph = Graph { runtime, swaps, places };
    for place in 0..graph.swaps.len() {
        if let Some(Err(error)) = graph.swaps[place].draft.head().outcome() {
            graph.refuse(place, error, &[]);
        } else if let Some(error) = newly_broken_source(&graph.swaps[place], drafts) {
            graph.refuse(place, error, &[]);
        }
    }
    // A refused draft brings back its asset's old edges, which may close another cycle.
    let order = loop {
        let refused = graph.refused();
        let order = graph.walk();
        order.iter().for_each(|&place| graph.refuse_if_made_from_refused(place));
        if graph.refused() == refused {
            break order;
        }
    };
    let mut swaps: Vec<_> = graph.swaps.into_iter().map(Some).collect();
    order.into_iter().filter_map(|place| swaps[place].take()).collect()
}

/// The error of a source that is not in memory, which the old value was made from too.
fn newly_broken_source(swap: &Swap, drafts: &Drafts) -> Option<Error> {
    let (old, new) = (swap.asset.head(), swap.draft.head());
    let edges = new.record().dependencies().to_vec();
    edges.iter().filter(|edge| edge.relation() == Relation::Consumes).find_map(|edge| {
        let source = drafts.existing(edge.key().exact_name())?;
        let error = source.head().outcome()?.err()?;
        let read = source.head().record().inputs(&source.head().descriptor).into_owned();
        let record = old.record();
        let known = record.inputs(&old.descriptor);
        let has_changed = read
            .iter()
            .any(|input| !known.iter().any(|old| old.name == input.name && old.file == input.file));
        (has_changed && record.dependencies().contains(edge))
            .then(|| error.wanted_by(&old.descriptor))
    })
}

/// The assets as they would be after the swaps.
struct Graph<'a> {
    runtime: &'a Runtime,
    swaps: Vec<Swap>,
    places: HashMap<Name, usize>,
}

struct Visit {
    name: Name,
    slot: Arc<dyn Slot>,
    edges_left: Vec<AnyKey>,
}

impl Graph<'_> {
    fn refused(&self) -> usize {
        self.swaps.iter().filter(|swap| swap.refusal.is_some()).count()
    }

    fn refuse(&mut self, place: usize, error: Error, others: &[Visit]) {
        let swap = &mut self.swaps[place];
        let mut inputs = Vec::new();
        for head in others.iter().map(|other| other.slot.head()).chain([swap.draft.head()]) {
            inputs.extend_from_slice(&head.record().inputs(&head.descriptor));
        }
        Input::tidy(&mut inputs);
        swap.refusal.get_or_insert((error, inputs));
    }

    /// A loader that shrugs off a broken source would otherwise swap a good value for a stand-in.
    fn refuse_if_made_from_refused(&mut self, place: usize) {
        let head = self.swaps[place].draft.head();
        let edges = head.record().dependencies().to_vec();
        let consumed = edges.iter().filter(|edge| edge.relation() == Relation::Consumes);
        let refusal = consumed
            .filter_map(|edge| self.places.get(&edge.key().exact_name()))
            .find_map(|&other| self.swaps[other].refusal.as_ref());
        if let Some((error, _)) = refusal {
            self.refuse(place, error.clone().wanted_by(&head.descriptor), &[]);
        }
    }

    fn visit(&self, key: &AnyKey) -> Option<Visit> {
        let name = key.exact_name();
        let slot = match self.places.get(&name).map(|&place| &self.swaps[place]) {
            Some(swap) if swap.refusal.is_none() => swap.draft.slot(),
            Some(swap) => swap.asset.clone(),
            None => self
                .runtime
                .table
                .find_key(key)
                .filter(|slot| slot.head().word.see().is_loaded())?,
        };
        let record = slot.head().record();
        let needed =
            record.dependencies().iter().rev().filter(|edge| edge.relation() != Relation::Refers);
        let edges_left = needed.map(|edge| edge.key().clone()).collect();
        drop(record);
        Some(Visit { name, slot, edges_left })
    }

    /// The swaps' places, depth first. Drafts that close a cycle are refused on the way.
    fn walk(&mut self) -> Vec<usize> {
        let mut order = Vec::new();
        // For each asset met, its depth while it is on the path.
        let mut met = HashMap::<Name, Option<usize>>::default();
        let mut path = Vec::<Visit>::new();
        let mut roots: Vec<_> =
            self.swaps.iter().rev().map(|swap| AnyKey::of(swap.asset.head())).collect();
        loop {
            let Some(key) = path.last_mut().map_or(&mut roots, |visit| &mut visit.edges_left).pop()
            else {
                let Some(done) = path.pop() else { return order };
                met.insert(done.name, None);
                order.extend(self.places.get(&done.name));
                continue;
            };
            match met.get(&key.exact_name()) {
                Some(&Some(depth)) => self.refuse_cycle(&path[depth..]),
                Some(None) => {}
                None => {
                    if let Some(visit) = self.visit(&key) {
                        met.insert(visit.name, Some(path.len()));
                        path.push(visit);
                    }
                }
            }
        }
    }

    fn refuse_cycle(&mut self, cycle: &[Visit]) {
        let error = crate::error::cycle(cycle.iter().map(|visit| &*visit.slot.head().descriptor));
        for visit in cycle {
            if let Some(&place) =
                self.places.get(&visit.name).filter(|&&place| self.swaps[place].refusal.is_none())
            {
                let error = error.clone().wanted_by(&visit.slot.head().descriptor);
                log::error!(target: "sutler", "{error}");
                self.refuse(place, error, cycle);
            }
        }
    }
}
