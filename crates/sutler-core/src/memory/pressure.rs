//! Sees, under the scheduler's lock, whether a budget needs tending, and tells of one exceeded.

use std::time::Duration;

use super::ledger::BOOKKEEPING;
use super::tending::Pace;
use crate::Event;
use crate::cache::{Head, Role};
use crate::plugin::kind::Class;
use crate::scheduler::Locked;
use crate::sync::Instant;

/// With this many touched slots, a thread that has loaded something reviews them.
pub(super) const BACKLOG: usize = 256;
const BACKLOG_TIME: Duration = Duration::from_micros(500);

impl Locked<'_> {
    /// Does a load's share, which is small unless a budget needs more.
    pub(crate) fn tend_after_load(&mut self, deadline: Option<Instant>) {
        let runtime = self.runtime;
        if self.is_pressed() {
            self.unlocked(|| {
                deadline.map_or_else(
                    || runtime.tend(),
                    |deadline| runtime.tend_and_discard(Pace::Until(deadline)),
                )
            });
        } else if self.holds.touched.len() >= BACKLOG {
            self.unlocked(|| runtime.tend_and_discard(Pace::Until(Instant::now() + BACKLOG_TIME)));
        }
    }

    pub(crate) fn needs_tending(&mut self) -> bool {
        self.holds.touched.len() >= BACKLOG || self.is_pressed()
    }

    /// Whether a budget needs something done that could be done.
    fn is_pressed(&mut self) -> bool {
        let slack = self.slack();
        self.could_make_room(None, 0)
            || self.ledger.slack_to_keep(slack).is_some()
            || self
                .ledger
                .gauges()
                .any(|(_, gauge, bytes)| gauge.is_exceeded_by(bytes) && !gauge.told_over)
    }

    /// Evicts for a value that is about to enter, so that the budget holds at every moment.
    pub(crate) fn make_room(&mut self, head: &Head, bytes: u64) {
        let cannot_stay =
            || !head.word.see().is_claimed() && bytes > self.ledger.most_for(head.class);
        if head.role == Role::Errand
            || !self.could_make_room(Some(head.class), bytes)
            || cannot_stay()
        {
            return;
        }
        self.ledger.gauge.reserved += bytes + BOOKKEEPING;
        self.ledger.account(head.class).gauge.reserved += bytes;
        self.unlocked(|| head.runtime.tend());
        self.ledger.gauge.reserved -= bytes + BOOKKEEPING;
        self.ledger.account(head.class).gauge.reserved -= bytes;
    }

    fn could_make_room(&self, class: Option<&'static Class>, bytes: u64) -> bool {
        let ledger = &self.ledger;
        let extra = |of| if class == Some(of) { bytes } else { 0 };
        (ledger.evictable > 0 || !self.holds.touched.is_empty())
            && (ledger.excess(self.slack(), class.map_or(0, |_| bytes + BOOKKEEPING)) > 0
                || ledger.accounts.iter().any(|account| account.excess(extra(account.class)) > 0))
    }

    pub(super) fn slack(&self) -> u64 {
        // Without a budget it does not matter, and other threads write to it.
        self.ledger.gauge.budget.map_or(0, |_| self.runtime.tree.pool().slack())
    }

    /// Tells of each budget that has come to be exceeded, or met again.
    pub(super) fn announce_budgets(&mut self) {
        let mut events = Vec::new();
        for (kind, gauge, bytes) in self.ledger.gauges() {
            if gauge.is_exceeded_by(bytes) != gauge.told_over {
                gauge.told_over ^= true;
                events.push(match gauge.budget.filter(|_| gauge.told_over) {
                    Some(budget) => Event::OverBudget { kind, bytes, budget },
                    None => Event::WithinBudget { kind },
                });
            }
        }
        for event in events {
            if let Event::OverBudget { kind, bytes, budget } = event
                && !std::mem::replace(&mut self.ledger.has_warned, true)
            {
                let whose = kind.map_or(String::new(), |kind| format!("{kind} "));
                let message = format!(
                    "{bytes} bytes of assets are in use, which is past the {whose}budget of {budget}"
                );
                self.log(log::Level::Warn, message);
            }
            self.announce(|| event);
        }
    }
}
