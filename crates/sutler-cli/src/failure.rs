//! The ways in which a command ends early, and their exit codes.

use std::io;
use std::process::ExitCode;

use serde_json::json;
use sutler::{Error, ErrorKind};

use crate::output;

pub(crate) enum Failure {
    /// Something failed, and has not been told yet.
    Message(String),
    /// Some files failed, and each has been told.
    Told,
    Usage(String),
    /// Whoever read the output has seen enough.
    ClosedPipe,
}

impl Failure {
    pub(crate) fn about(file: impl AsRef<std::path::Path>, cause: &str) -> Self {
        Self::Message(format!("\"{}\": {cause}", file.as_ref().display()))
    }

    /// Tells of each problem, and fails if there is any.
    pub(crate) fn of_problems(problems: &[Error], json: bool) -> Result<(), Self> {
        for error in problems {
            output::error(format!("{error}{}", remedy(error)));
            if json {
                // A closed pipe must not hide the failure.
                _ = output::json(&json!({ "path": error.file(), "error": error.to_string() }));
            }
        }
        if problems.is_empty() { Ok(()) } else { Err(Self::Told) }
    }

    pub(crate) fn report(self) -> ExitCode {
        if let Self::Message(message) | Self::Usage(message) = &self {
            output::error(message);
        }
        match self {
            Self::ClosedPipe => ExitCode::SUCCESS,
            Self::Message(_) | Self::Told => ExitCode::FAILURE,
            Self::Usage(_) => ExitCode::from(2),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Message(format!("{error}{}", remedy(&error)))
    }
}

/// The flag that mends an error, where the library cannot know of one.
fn remedy(error: &Error) -> &'static str {
    let says = |words| error.message().contains(words);
    match error.kind() {
        ErrorKind::Encrypted => "\n  pass its key with --decrypt KEYFILE",
        ErrorKind::Untrusted if says("editing it needs") => "\n  pass --sign NAME.key",
        ErrorKind::Untrusted if says("rotate from that key") => "\n  pass --rotate-from OLD.key",
        ErrorKind::Untrusted if says("sign it as it is first") => {
            "\n  run `sutler meta LIBRARY --sign NAME.key`"
        }
        ErrorKind::Damaged if error.message().ends_with("repair it") => {
            "\n  run `sutler update` with --repair"
        }
        _ => "",
    }
}

/// For writes to standard output; any other I/O error must name its file.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Message(format!("cannot write the output: {error}")),
        }
    }
}
