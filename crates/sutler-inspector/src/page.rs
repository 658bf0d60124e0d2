//! The page's files, which are in the binary.

use include_dir::{Dir, include_dir};

use crate::reply::Reply;

/// Cargo notices a change to one of these, but not a new one.
static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/page");

pub(crate) fn file(path: &str) -> Option<Reply> {
    let name = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    let bytes = FILES.get_file(name)?.contents();
    Some(match name.rsplit('.').next()? {
        "html" => Reply::new("text/html; charset=utf-8", with_preloads(bytes).into_bytes()),
        "css" => Reply::new("text/css; charset=utf-8", bytes),
        "js" => Reply::new("text/javascript; charset=utf-8", bytes),
        "svg" => Reply::new("image/svg+xml", bytes),
        _ => return None,
    })
}

/// Has the browser fetch all modules at once, and not each as it finds an import.
fn with_preloads(html: &[u8]) -> String {
    let files = FILES.files().chain(FILES.dirs().flat_map(Dir::files));
    let modules = files.filter_map(|file| file.path().to_str().filter(|it| it.ends_with(".js")));
    let links = modules.map(|name| format!(r#"<link rel="modulepreload" href="{name}" />"#));
    String::from_utf8_lossy(html).replace("<!-- modules -->", &String::from_iter(links))
}
