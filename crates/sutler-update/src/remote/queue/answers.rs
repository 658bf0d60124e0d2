//! How fetches have ended, kept until their readers come back to ask again.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use sutler_vfs::hash::HashMap;

use crate::Result;
use crate::remote::cache::Pin;
use crate::remote::extent::ExtentName;

/// How long an answer is kept for a reader who has been woken and has not come back.
const LIFETIME: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Answers {
    /// One for each reader, with its expiry, and the oldest first.
    by_name: HashMap<ExtentName, VecDeque<(Instant, Result<Pin>)>>,
    expiries: VecDeque<(Instant, ExtentName)>,
}

impl Answers {
    pub(super) fn add(&mut self, name: ExtentName, outcome: Result<Pin>) {
        let expiry = Instant::now() + LIFETIME;
        self.expiries.push_back((expiry, name.clone()));
        self.by_name.entry(name).or_default().push_back((expiry, outcome));
    }

    /// The newest, as an older one may be for a reader who has gone.
    pub(super) fn take(&mut self, name: &ExtentName) -> Option<Result<Pin>> {
        let answers = self.by_name.get_mut(name)?;
        let (expiry, outcome) = answers.pop_back()?;
        if answers.is_empty() {
            self.by_name.remove(name);
        }
        (expiry > Instant::now()).then_some(outcome)
    }

    /// Whether any keeps chunks in the cache.
    pub(super) fn have_pins(&self) -> bool {
        self.by_name.values().flatten().any(|(_, outcome)| outcome.is_ok())
    }

    pub(super) fn forget_expired(&mut self, now: Instant) {
        while let Some((_, name)) = self.expiries.pop_front_if(|(expiry, _)| *expiry <= now) {
            let Some(answers) = self.by_name.get_mut(&name) else { continue };
            answers.pop_front_if(|(expiry, _)| *expiry <= now);
            if answers.is_empty() {
                self.by_name.remove(&name);
            }
        }
    }
}
