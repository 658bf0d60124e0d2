//! Budgets and statistics.

use sutler::KindStats;

use crate::abi::Stats;
use crate::arguments::{SizeOf, Text, Versioned};
use crate::error::call;
use crate::kinds;
use crate::manager::{ManagerHandle, call_started};

pub(crate) const NO_BUDGET: u64 = u64::MAX;

pub(crate) fn limit(bytes: u64) -> Option<u64> {
    (bytes != NO_BUDGET).then_some(bytes)
}

#[unsafe(no_mangle)]
extern "C" fn sutler_set_budget(manager: ManagerHandle, kind: Text, bytes: u64) -> i32 {
    call_started(manager, |assets| {
        let bytes = limit(bytes);
        match kind.optional("kind")? {
            Some(kind) => assets.set_any_kind_budget(kinds::named(kind)?, bytes),
            None => assets.set_budget(bytes),
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_low_memory(manager: ManagerHandle) -> i32 {
    call_started(manager, |assets| {
        assets.low_memory();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_get_stats(
    manager: ManagerHandle,
    out: Versioned<Stats>,
    size: SizeOf<Stats>,
) -> i32 {
    call(|| {
        out.fill(size, || {
            let stats = manager.get()?.assets()?.stats();
            let sum = |count: fn(&KindStats) -> usize| stats.kinds.iter().map(count).sum::<usize>();
            Ok(Stats {
                bytes: stats.bytes,
                held: sum(|kind| kind.held.count) as u64,
                cached: sum(|kind| kind.cached.count) as u64,
                queued: sum(|kind| kind.queued) as u64,
                loading: sum(|kind| kind.loading) as u64,
                failed: sum(|kind| kind.failed) as u64,
                hits: stats.hits,
                misses: stats.misses,
                evictions: stats.evictions,
                reloads: stats.reloads,
            })
        })
    })
}
