//! The scheduler alone, on jobs that do nothing.

use super::*;
use crate::priority::Priority;

struct Nothing;

impl Task for Nothing {
    fn start(&self, _: JobId) {}

    fn finish(&self) {}
}

fn submit(scheduler: &mut Scheduler<()>, name: &'static str, priority: Priority) -> JobId {
    let work = Work::Barrier(Arc::new(Barrier::new(name, Nothing)));
    let id = scheduler.submit(work, priority.into(), 0, Duration::ZERO);
    scheduler.change_priority(id, None, Some(priority.into()));
    id
}

#[test]
fn a_dependency_inherits_a_priority_and_loses_it_with_its_parent() {
    let scheduler = &mut Scheduler::default();
    let low = submit(scheduler, "low", Priority::LOW);
    let normal = submit(scheduler, "normal", Priority::NORMAL);
    let high = submit(scheduler, "high", Priority::HIGH);
    scheduler.begin_run(high, None);
    assert_eq!(scheduler.next(), Some(normal));
    scheduler.link(high, low);
    assert_eq!(scheduler.next(), Some(low));
    scheduler.remove(high);
    assert_eq!(scheduler.next(), Some(normal));
}

#[test]
fn a_parked_job_is_queued_again_when_its_last_dependency_ends() {
    let scheduler = &mut Scheduler::default();
    let [parent, first, second] = ["a", "b", "c"].map(|it| submit(scheduler, it, Priority::NORMAL));
    scheduler.begin_run(parent, None);
    scheduler.link(parent, first);
    scheduler.link(parent, second);
    assert_eq!(scheduler.step_towards(parent, first, true, true), Step::Run(first));
    assert_eq!(scheduler.step_towards(parent, first, false, true), Step::Park);
    scheduler.park(parent);
    scheduler.remove(first);
    assert_eq!(scheduler.next(), Some(second));
    scheduler.remove(second);
    assert_eq!(scheduler.next(), Some(parent));
    assert!(scheduler.begin_run(parent, None).is_rerun);
}

#[test]
fn an_edge_that_would_close_a_cycle_is_refused_with_its_names() {
    let scheduler = &mut Scheduler::default();
    let [ping, pong] = ["ping", "pong"].map(|name| submit(scheduler, name, Priority::NORMAL));
    scheduler.link(ping, pong);
    let work = scheduler.work(ping).unwrap();
    let error = scheduler.check_dependency(pong, work.target()).unwrap_err();
    assert!(error.message().ends_with(r#""ping" → "pong" → "ping""#), "{error}");
}
