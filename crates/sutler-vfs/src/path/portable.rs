//! The names that Windows cannot hold, by its "Naming Files, Paths, and Namespaces".

const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];

/// What about a name Windows cannot hold, if anything.
pub(super) fn objection(name: &str) -> Option<String> {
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
