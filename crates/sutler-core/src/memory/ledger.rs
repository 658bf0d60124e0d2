//! The bytes in memory, against the budgets. It lives under the scheduler's lock.

use std::collections::hash_map::Entry;

use crate::cache::{Head, Record, Role, Slot};
use crate::plugin::kind::Class;
use crate::vfs::hash::HashMap;
use crate::{Amount, AnyKey, KindStats, SlowLoad, Stats, Status};

/// What the runtime itself takes for an asset, so that many tiny ones cannot outgrow a budget.
pub(super) const BOOKKEEPING: u64 = 400;
const SLOWEST_KEPT: usize = 8;

/// A budget, and what counts against it.
#[derive(Clone, Copy, Default)]
pub(super) struct Gauge {
    pub(super) budget: Option<u64>,
    /// Kept free for values that are about to enter.
    pub(super) reserved: u64,
    /// Whether observers were last told that it is exceeded.
    pub(super) told_over: bool,
}

pub(super) struct Account {
    pub(super) class: &'static Class,
    pub(super) gauge: Gauge,
    pub(super) in_memory: Amount,
    /// Those figures that are kept up to date here.
    pub(super) tally: KindStats,
}

#[derive(Default)]
pub(crate) struct Ledger {
    pub(super) accounts: Vec<Account>,
    /// With shared memory counted each time.
    in_memory: Amount,
    /// How much of that is counted more than once.
    overlap: u64,
    pub(super) gauge: Gauge,
    /// For each value that is shared, by its address, how many assets in memory include it.
    sharers: HashMap<usize, u32>,
    /// How many assets the keeper could evict, when it last looked.
    pub(super) evictable: usize,
    /// Evicted assets that hold others and are not dropped yet. Until they are, it is not known
    /// how much room they make.
    pub(super) holders_being_freed: usize,
    /// The slack that the last trim could not give back, as it lies between buffers.
    pub(super) stuck_slack: u64,
    pub(crate) has_warned: bool,
    /// The name of the strategy's type, here so that a tool need not wait for the keeper.
    pub(crate) strategy: &'static str,
    /// Those figures that are kept up to date here.
    pub(crate) tally: Stats,
}

impl Ledger {
    pub(super) fn account(&mut self, class: &'static Class) -> &mut Account {
        let place =
            self.accounts.iter().position(|account| account.class == class).unwrap_or_else(|| {
                let tally = KindStats { name: class.name, ..KindStats::default() };
                self.accounts.push(Account {
                    class,
                    gauge: Gauge::default(),
                    in_memory: Amount::default(),
                    tally,
                });
                self.accounts.len() - 1
            });
        &mut self.accounts[place]
    }

    /// The manager's, or one kind's.
    pub(crate) fn set_budget(&mut self, class: Option<&'static Class>, budget: Option<u64>) {
        match class {
            Some(class) => self.account(class).gauge.budget = budget,
            None => self.gauge.budget = budget,
        }
    }

    /// The size past which no asset of a kind can stay.
    pub(super) fn most_for(&self, class: &'static Class) -> u64 {
        let of_kind = self
            .accounts
            .iter()
            .find(|account| account.class == class)
            .and_then(|account| account.gauge.budget);
        of_kind.into_iter().chain(self.gauge.budget).min().unwrap_or(u64::MAX)
    }

    pub(crate) fn count_move(&mut self, head: &Head, from: Status, to: Status) {
        if head.role != Role::Asset {
            return;
        }
        let tally = &mut self.account(head.class).tally;
        for (status, step) in [(to, 1), (from, -1)] {
            let count = match status {
                Status::Queued => &mut tally.queued,
                Status::Loading => &mut tally.loading,
                Status::Failed => &mut tally.failed,
                _ => continue,
            };
            *count = count.wrapping_add_signed(step);
        }
    }

    pub(crate) fn count_load(&mut self, head: &Head) {
        let (bytes, time) = (head.bytes(), head.load_time());
        let tally = &mut self.account(head.class).tally;
        tally.loads.add(bytes);
        tally.load_time += time;
        let slowest = &mut self.tally.slowest;
        if slowest.get(SLOWEST_KEPT - 1).is_none_or(|last| last.time < time) {
            let place = slowest.partition_point(|load| load.time >= time);
            slowest.insert(place, SlowLoad { key: AnyKey::of(head), bytes, time });
            slowest.truncate(SLOWEST_KEPT);
        }
    }

    /// Counts a slot's value, if it has one.
    pub(crate) fn enter(&mut self, slot: &dyn Slot, record: &Record) {
        let (address, bytes) = (slot.address(), slot.head().bytes());
        if address == 0 {
            return;
        }
        self.in_memory.add(bytes);
        self.account(slot.head().class).in_memory.add(bytes);
        if let Some(sharers) = self.sharers.get_mut(&address) {
            *sharers += 1;
            self.add_overlap(slot.head().class, bytes);
        }
        for share in record.shares() {
            let address = share.value.address();
            let is_in_its_slot =
                || share.source.upgrade().is_some_and(|source| source.address() == address);
            let sharers = self.sharers.entry(address).or_insert_with(|| is_in_its_slot().into());
            *sharers += 1;
            if *sharers > 1 {
                self.add_overlap(share.class, share.value.size as u64);
            }
        }
        self.tally.peak_asset_bytes = self.tally.peak_asset_bytes.max(self.asset_bytes());
    }

    fn add_overlap(&mut self, class: &'static Class, bytes: u64) {
        self.overlap += bytes;
        self.account(class).tally.shared.add(bytes);
    }

    /// The addresses of the values that several assets in memory include.
    #[cfg(feature = "inspect")]
    pub(crate) fn shared_values(&self) -> Vec<usize> {
        self.sharers.iter().filter(|(_, count)| **count > 1).map(|(address, _)| *address).collect()
    }

    /// Undoes [`Self::enter`].
    pub(crate) fn leave(&mut self, slot: &dyn Slot, record: &Record) {
        let (address, bytes) = (slot.address(), slot.head().bytes());
        if address == 0 {
            return;
        }
        self.in_memory.remove(bytes);
        self.account(slot.head().class).in_memory.remove(bytes);
        let shares = (record.shares().iter())
            .map(|share| (share.value.address(), share.class, share.value.size as u64));
        let own = (address, slot.head().class, bytes);
        for (address, class, bytes) in
            shares.chain(self.sharers.contains_key(&address).then_some(own))
        {
            match self.sharers.entry(address) {
                Entry::Occupied(mut sharers) if *sharers.get() > 1 => {
                    *sharers.get_mut() -= 1;
                    self.overlap -= bytes;
                    self.account(class).tally.shared.remove(bytes);
                }
                Entry::Occupied(last) => _ = last.remove(),
                Entry::Vacant(_) => {}
            }
        }
    }

    pub(crate) fn asset_bytes(&self) -> u64 {
        self.in_memory.bytes.saturating_sub(self.overlap)
    }

    /// All that counts against the budget, but the slack.
    pub(super) fn bytes(&self) -> u64 {
        self.asset_bytes() + self.in_memory.count as u64 * BOOKKEEPING
    }

    /// Slack that is worth evicting for: buffers reuse it, which spares them their page faults.
    fn wanted_slack(&self, budget: u64) -> u64 {
        (budget / 16).min(16 << 20)
    }

    /// How many bytes must go, for `extra` more to fit the manager's budget.
    pub(super) fn excess(&self, slack: u64, extra: u64) -> u64 {
        self.gauge.budget.map_or(0, |budget| {
            let slack = slack.min(self.wanted_slack(budget).max(self.stuck_slack));
            (self.bytes() + self.gauge.reserved + slack)
                .saturating_add(extra)
                .saturating_sub(budget)
        })
    }

    /// The slack to trim down to, if there is more than that.
    pub(super) fn slack_to_keep(&self, slack: u64) -> Option<u64> {
        let budget = self.gauge.budget?;
        let kept = match budget.checked_sub(self.bytes() + self.gauge.reserved) {
            Some(room) if self.evictable == 0 => room,
            room => room.unwrap_or(0).max(self.wanted_slack(budget)),
        };
        (slack > kept.max(self.stuck_slack)).then_some(kept)
    }

    /// Each budget's kind, its gauge, and the bytes against it.
    pub(super) fn gauges(
        &mut self,
    ) -> impl Iterator<Item = (Option<&'static str>, &mut Gauge, u64)> {
        let bytes = self.bytes();
        let kinds = self
            .accounts
            .iter_mut()
            .map(|account| (Some(account.class.name), &mut account.gauge, account.in_memory.bytes));
        kinds.chain([(None, &mut self.gauge, bytes)])
    }
}

impl Account {
    /// How many bytes must go, for `extra` more to fit this kind's budget.
    pub(super) fn excess(&self, extra: u64) -> u64 {
        let bytes = (self.in_memory.bytes + self.gauge.reserved).saturating_add(extra);
        self.gauge.budget.map_or(0, |budget| bytes.saturating_sub(budget))
    }
}

impl Gauge {
    pub(super) fn is_exceeded_by(&self, bytes: u64) -> bool {
        self.budget.is_some_and(|budget| bytes > budget)
    }
}
