//! Knows by their names the folders and files that do not ship.

use super::ExclusionReason;

/// The outermost such name on a path with `/` between its names, and where in the path it ends.
pub(super) fn find(path: &str) -> Option<(usize, ExclusionReason)> {
    let lower = path.to_ascii_lowercase();
    let (mut start, mut parent) = (0, "");
    for name in lower.split('/') {
        let end = start + name.len();
        // In lower case it is an ordinary word.
        let is_cvs = &path[start..end] == "CVS" && end < path.len();
        if is_cvs || is_version_control(name) {
            return Some((end, ExclusionReason::VersionControl));
        } else if is_clutter(name) {
            return Some((end, ExclusionReason::Clutter));
        } else if is_secret(original(name))
            || (end == path.len() && is_secret_file(parent, original(name)))
        {
            return Some((end, ExclusionReason::Secret));
        }
        (start, parent) = (end + 1, name);
    }
    None
}

/// The name of the file that this is an editor's backup or swap file of, or else the same name.
pub(crate) fn original(name: &str) -> &str {
    let of_emacs = || name.strip_prefix('#')?.strip_suffix('#');
    let of_vim = || name.strip_prefix('.')?.strip_suffix(".swp").filter(|it| it.contains('.'));
    let endings = ["~", ".backup", ".bak", ".old", ".orig"];
    let plain = || endings.iter().find_map(|ending| name.strip_suffix(ending));
    of_emacs().or_else(of_vim).or_else(plain).unwrap_or(name)
}

fn is_version_control(name: &str) -> bool {
    const NAMES: [&str; 21] = [
        ".bzr",
        ".bzrignore",
        ".cvsignore",
        ".fslckout",
        ".git",
        ".gitattributes",
        ".gitignore",
        ".gitkeep",
        ".gitmodules",
        ".hg",
        ".hgignore",
        ".hgtags",
        ".jj",
        ".lfsconfig",
        ".p4config",
        ".p4ignore",
        ".pijul",
        ".plastic",
        ".svn",
        "_darcs",
        "_fossil_",
    ];
    name.starts_with(['.', '_']) && NAMES.contains(&name)
}

fn is_clutter(name: &str) -> bool {
    const NAMES: [&str; 12] = [
        "$recycle.bin",
        ".appledouble",
        ".directory",
        ".ds_store",
        ".fseventsd",
        ".spotlight-v100",
        ".trashes",
        "__macosx",
        "desktop.ini",
        "ehthumbs.db",
        "system volume information",
        "thumbs.db",
    ];
    NAMES.contains(&name) || name.starts_with("._") || name.starts_with(".trash-")
}

/// A hidden file or folder of credentials, or a variant of one such as `.env.local` or `.netrc~`.
fn is_secret(name: &str) -> bool {
    const STEMS: [&str; 19] = [
        ".aws",
        ".azure",
        ".boto",
        ".docker",
        ".dockercfg",
        ".env",
        ".envrc",
        ".git-credentials",
        ".gnupg",
        ".htpasswd",
        ".kube",
        ".netrc",
        ".npmrc",
        ".p4tickets",
        ".pgpass",
        ".pypirc",
        ".s3cfg",
        ".ssh",
        "_netrc",
    ];
    let mut endings = STEMS.iter().filter_map(|stem| name.strip_prefix(stem));
    name.starts_with(['.', '_']) && endings.any(|ending| !ending.starts_with(char::is_alphabetic))
}

fn is_secret_file(parent: &str, name: &str) -> bool {
    const NAMES: [&str; 9] = [
        "application_default_credentials.json",
        "butler_creds",
        "export_credentials.cfg",
        "id_dsa",
        "id_ecdsa",
        "id_ed25519",
        "id_rsa",
        "key.properties",
        "keystore.properties",
    ];
    const EXTENSIONS: [&str; 7] = ["jceks", "jks", "kdbx", "keystore", "p12", "pfx", "ppk"];
    NAMES.contains(&name)
        || name.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
        || (name.starts_with("client_secret") && name.ends_with(".json"))
        || (parent == ".cargo" && name.starts_with("credentials"))
}
