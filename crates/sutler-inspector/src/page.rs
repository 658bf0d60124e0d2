//! The page's files, which are in the binary.

use crate::reply::Reply;

macro_rules! embedded {
    ($($name:literal),+ $(,)?) => { &[$(($name, include_bytes!(concat!("../page/", $name)))),+] };
}

const FILES: &[(&str, &[u8])] = embedded![
    "index.html",
    "icon.svg",
    "style.css",
    "actions.js",
    "api.js",
    "dom.js",
    "format.js",
    "main.js",
    "route.js",
    "shell.js",
    "widgets.js",
    "parts/chart.js",
    "parts/lanes.js",
    "parts/preview.js",
    "parts/settings.js",
    "parts/snapshots.js",
    "parts/timeline.js",
    "parts/treemap.js",
    "views/asset.js",
    "views/assets.js",
    "views/libraries.js",
    "views/loads.js",
    "views/memory.js",
    "views/problems.js",
    "views/project.js",
];

pub(crate) fn file(path: &str) -> Option<Reply> {
    let wanted = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    let (name, bytes) = FILES.iter().find(|(name, _)| *name == wanted)?;
    let media_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some(Reply::new(media_type, *bytes))
}
