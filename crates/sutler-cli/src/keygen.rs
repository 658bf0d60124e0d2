//! `sutler keygen`

use std::path::PathBuf;

use sutler::vfs::{EncryptionKey, SigningKey};

use crate::failure::Failure;
use crate::output;

/// Each file's extension, and what it is for.
const SIGNING_FILES: &[(&str, &str)] = &[
    ("key", "signs; keep it secret, and never ship it"),
    ("pub", "checks; build it into the game"),
];
const ENCRYPTION_FILES: &[(&str, &str)] =
    &[("secret", "encrypts and decrypts; the game needs it, so it is not safe from players")];

/// Write NAME.key, which signs, and NAME.pub, which checks. It never overwrites a secret key
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sutler keygen studio
  sutler keygen game --encryption")]
pub(crate) struct Keygen {
    /// The files' name, without an extension
    #[arg(value_name = "NAME")]
    name: PathBuf,

    /// Write NAME.secret instead, a key for --encrypt and --decrypt
    #[arg(long)]
    encryption: bool,

    /// Replace files of these names, unless they hold a secret key
    #[arg(long)]
    force: bool,
}

impl Keygen {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        if self.name.file_name().is_none() {
            return Err(Failure::Usage("NAME must be a file's name, such as game".into()));
        }
        let file = |extension| self.name.with_added_extension(extension);
        match (self.encryption, self.force) {
            (true, true) => EncryptionKey::force_generate_file(file("secret")),
            (true, false) => EncryptionKey::generate_file(file("secret")),
            (false, true) => SigningKey::generate()?.force_write(file("key"), file("pub")),
            (false, false) => SigningKey::generate()?.write(file("key"), file("pub")),
        }?;
        let files = if self.encryption { ENCRYPTION_FILES } else { SIGNING_FILES };
        let name = |extension| file(extension).display().to_string();
        if json {
            return Ok(output::json(&files.iter().map(|&(it, _)| (it, name(it))).collect())?);
        }
        for (extension, purpose) in files {
            output::line(format!("{} {purpose}", output::plain(&name(extension))))?;
        }
        Ok(())
    }
}
