//! The names that Windows cannot hold, by its "Naming Files, Paths, and Namespaces".

use crate::{Error, ErrorKind, Path, Result};

const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];

impl Path {
    /// Says why Windows could not hold a file at this path, if it could not.
    pub fn check_portable(&self) -> Result<()> {
        self.check_spelling()?;
        let error =
            |what| Error::new(ErrorKind::BadDescriptor, format!("Windows cannot hold {what}"));
        self.0.split('/').find_map(objection).map_or(Ok(()), |what| Err(error(what).in_file(self)))
    }

    /// Says so if a folder has put U+FFFD for something in a name that no path can spell.
    pub fn check_spelling(&self) -> Result<()> {
        if !self.0.contains('\u{fffd}') {
            return Ok(());
        }
        let cause = "its name on disk is not valid UTF-8, or is blank or has a backslash, so it \
            cannot be asked for by that name; rename it";
        Err(Error::new(ErrorKind::BadDescriptor, cause).in_file(self))
    }
}

fn objection(name: &str) -> Option<String> {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT")).unwrap_or_default();
    let is_port = port.chars().count() == 1 && "123456789¹²³".contains(port);
    if let Some(bad) = name.chars().find(|&c| c < ' ' || "<>:\"|?*".contains(c)) {
        Some(format!("the character {bad:?}"))
    } else if name.ends_with(['.', ' ']) {
        Some("a name that ends in a dot or a space".into())
    } else if is_port || DEVICES.contains(&&*stem) {
        Some(format!("the name {stem}, which is a device"))
    } else if name.encode_utf16().count() > 255 {
        Some("a name of more than 255 characters".into())
    } else {
        None
    }
}
