//! Threads that each repeat a step, under a watchdog. When one panics, all stop.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, mpsc};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::PATIENCE;

#[derive(Default)]
pub(crate) struct Crew {
    is_dismissed: AtomicBool,
    /// Each one's count of steps, and when the last began unless it has left.
    steps: Mutex<BTreeMap<String, (u64, Option<Instant>)>>,
}

impl Crew {
    /// Ends the process if a step hangs, or `work` does outside the steps.
    pub(crate) fn watch<T>(work: impl FnOnce(&Self) -> T) -> T {
        let (crew, (alive, ended)) = (&Self::default(), mpsc::channel::<()>());
        thread::scope(|scope| {
            let _alive = alive;
            scope.spawn(move || {
                let mut last_step = Instant::now();
                while ended.recv_timeout(Duration::from_secs(1))
                    == Err(mpsc::RecvTimeoutError::Timeout)
                {
                    let steps = crew.steps.lock().unwrap();
                    last_step =
                        steps.values().filter_map(|(_, time)| *time).min().unwrap_or(last_step);
                    if last_step.elapsed() > 2 * PATIENCE {
                        // Past the test harness, which would keep it back.
                        _ = writeln!(std::io::stderr(), "hung at {:?}: {steps:#?}", Instant::now());
                        std::process::abort();
                    }
                }
            });
            let outcome = work(crew);
            for (name, (count, _)) in &*crew.steps.lock().unwrap() {
                println!("{name}: {count} steps");
            }
            outcome
        })
    }

    pub(crate) fn hire<'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        name: String,
        mut rng: Rng,
        mut step: impl FnMut(&mut Rng) + Send + 'scope,
    ) {
        let thread = thread::Builder::new().name(name.clone());
        let work = move || {
            let post = Post(self, name);
            for count in (1..).take_while(|_| !self.is_dismissed.load(Relaxed)) {
                self.steps.lock().unwrap().insert(post.1.clone(), (count, Some(Instant::now())));
                step(&mut rng);
            }
        };
        thread.spawn_scoped(scope, work).unwrap();
    }

    pub(crate) fn dismiss(&self) {
        self.is_dismissed.store(true, Relaxed);
    }
}

struct Post<'a>(&'a Crew, String);

impl Drop for Post<'_> {
    fn drop(&mut self) {
        self.0.dismiss();
        self.0.steps.lock().unwrap().entry(self.1.clone()).or_default().1 = None;
    }
}
