//! How results and messages look. Colour is stripped unless a terminal wants it.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};

use crate::failure::Failure;

pub(crate) const HEADING: Style = Style::new().bold();
pub(crate) const QUIET: Style = Style::new().dimmed();

/// Writes one line of results.
pub(crate) fn line(text: impl Display) -> io::Result<()> {
    writeln!(anstream::stdout(), "{text}")
}

pub(crate) fn json(object: &serde_json::Value) -> io::Result<()> {
    writeln!(io::stdout(), "{object}")
}

/// A command's last line, in the form that was asked for.
pub(crate) fn summary(
    as_json: bool,
    object: &serde_json::Value,
    text: impl Display,
) -> Result<(), Failure> {
    Ok(if as_json { json(object) } else { line(text) }?)
}

pub(crate) fn error(message: impl Display) {
    // With standard error gone there is no one left to tell.
    _ = writeln!(anstream::stderr(), "{}", labelled(true, message));
}

pub(crate) fn warning(message: impl Display) {
    _ = writeln!(anstream::stderr(), "{}", labelled(false, message));
}

pub(crate) fn warnings(messages: impl IntoIterator<Item: Display>) {
    for message in messages {
        warning(message);
    }
}

/// Something that the user should know, and that is not amiss.
pub(crate) fn note(message: impl Display) {
    _ = writeln!(anstream::stderr(), "{HEADING}note:{HEADING:#} {}", plain(&message.to_string()));
}

/// An error or a warning, as it is shown.
pub(crate) fn labelled(is_error: bool, message: impl Display) -> String {
    let (label, colour) =
        if is_error { ("error", AnsiColor::Red) } else { ("warning", AnsiColor::Yellow) };
    let style = colour.on_default().bold();
    let lines: Vec<_> = message.to_string().split("\n  ").map(plain).collect();
    format!("{style}{label}:{style:#} {}", lines.join("\n  "))
}

/// Text from a file or its name, with anything that a terminal would obey made visible.
pub(crate) fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() { plain.extend(c.escape_default()) } else { plain.push(c) }
    }
    plain
}

pub(crate) fn bytes(count: u64) -> String {
    indicatif::DecimalBytes(count).to_string()
}

pub(crate) fn count(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn release(number: u64, label: &str, channel: &str) -> String {
    let label = if label.is_empty() { String::new() } else { format!(" ({})", plain(label)) };
    format!("release {number}{label} of {}", plain(channel))
}

pub(crate) fn time(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds if seconds < 1.0 => format!("{:.1} ms", seconds * 1000.0),
        seconds => format!("{seconds:.2} s"),
    }
}

/// Sends the library's warnings to standard error. Its errors are the commands' to print.
pub(crate) fn show_warnings() {
    struct Warnings;

    impl log::Log for Warnings {
        fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
            metadata.level() == log::Level::Warn && metadata.target().starts_with("sutler")
        }

        fn log(&self, record: &log::Record<'_>) {
            if self.enabled(record.metadata()) {
                warning(record.args());
            }
        }

        fn flush(&self) {}
    }

    if log::set_logger(&Warnings).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}
