//! The progress bar, which appears only on a terminal.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use sutler::{Progress, vfs};

const INTERVAL: Duration = Duration::from_millis(50);
const TEMPLATE: &str =
    "{wide_bar:.cyan/blue} {percent:>3}%  {decimal_bytes} of {decimal_total_bytes}  {msg}";

/// A bar of bytes, which clears itself when dropped.
pub(crate) fn bar() -> ProgressBar {
    let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
    ProgressBar::new(0).with_style(style)
}

/// What moves a [`bar`].
pub(crate) fn mover(bar: &ProgressBar) -> impl Fn(vfs::Progress) + Send + Sync {
    |progress| {
        bar.set_length(progress.total_bytes.max(1));
        bar.set_position(progress.done_bytes.min(progress.total_bytes));
    }
}

/// Shows a spinner during `work` whose size is not known.
pub(crate) fn spin<T>(doing: impl Into<String>, work: impl FnOnce() -> T) -> T {
    let spinner = ProgressBar::new_spinner().with_message(doing.into());
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    let outcome = work();
    spinner.finish_and_clear();
    outcome
}

/// Shows `progress` for as long as `work` runs.
pub(crate) fn show(progress: impl Fn() -> Progress + Send, work: impl FnOnce()) {
    thread::scope(|scope| {
        let (_done, until_done) = mpsc::channel::<()>();
        if io::stderr().is_terminal() {
            scope.spawn(move || {
                let bar = bar();
                while until_done.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    let Progress { done_bytes, total_bytes, loaded, failed, total, .. } =
                        progress();
                    mover(&bar)(vfs::Progress::new(done_bytes, total_bytes));
                    bar.set_message(format!("{} of {total} files", loaded + failed));
                }
                bar.finish_and_clear();
            });
        }
        work();
    });
}

/// Shows a download until it ends.
pub(crate) fn follow<T>(task: sutler_update::Task<T>) -> sutler_update::Result<T> {
    let bar = bar();
    while !bar.is_hidden() && !task.is_done() {
        mover(&bar)(task.progress());
        bar.set_message(format!("{}/s", crate::output::bytes(bar.per_sec() as u64)));
        thread::sleep(INTERVAL);
    }
    bar.finish_and_clear();
    task.wait()
}
