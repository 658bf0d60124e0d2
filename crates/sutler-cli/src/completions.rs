//! `sutler completions`

use std::io::Write;

use clap_complete::Shell;

use crate::failure::Failure;

/// Print the script with which a shell completes sutler's commands and flags
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sutler completions bash > ~/.local/share/bash-completion/completions/sutler
  sutler completions fish > ~/.config/fish/completions/sutler.fish")]
pub(crate) struct Completions {
    /// The shell
    #[arg(value_enum, ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub(crate) fn run(self, mut command: clap::Command) -> Result<(), Failure> {
        // Written apart, as the generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "sutler", &mut script);
        Ok(std::io::stdout().write_all(&script)?)
    }
}
