//! The ways in which a command ends early, and their exit codes.

use std::io;
use std::process::ExitCode;

use crate::output;

pub(crate) enum Failure {
    /// Something failed, and has not been told yet.
    Message(String),
    /// Some assets failed, and each has been told.
    Told,
    Usage(String),
    /// Whoever read the output has seen enough.
    ClosedPipe,
}

impl Failure {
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

impl From<sutler::Error> for Failure {
    fn from(error: sutler::Error) -> Self {
        Self::Message(error.to_string())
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
