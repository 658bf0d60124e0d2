use std::path::Path;
use std::time::Instant;

use sutler::{Assets, Bitmap, Bytes, Group, Priority, Request};

use crate::data;
use crate::measure::{
    Figures, Scale, figures, frames_until, image_figures, milliseconds, nanoseconds_each,
};

/// The budget has room for all, as the peers keep all.
fn manager(root: &Path, hot: bool) -> Assets {
    let builder = Assets::builder().source(root);
    if hot { builder.budget(2 << 30).watch(true) } else { builder }.build().unwrap()
}

/// Unlike the peers, which are handed the paths, this finds its files inside the measurement.
pub fn images(root: &Path) -> Figures {
    let (started, mut groups) = (Instant::now(), Vec::new());
    let assets = manager(root, false);
    let times = data::IMAGE_TYPES.map(|extension| {
        let group = assets.group(format!("*.{extension}"));
        group.wait().unwrap();
        groups.push(group);
        milliseconds(started)
    });
    let sizes = groups.iter().flat_map(Group::keys::<Bitmap>).map(|key| {
        let asset = assets.load(key).unwrap();
        let bitmap = asset.read();
        (bitmap.width(), bitmap.height())
    });
    let figures = image_figures(times, sizes);
    std::mem::forget((groups, assets));
    figures
}

pub fn urgent(root: &Path, count: usize, hot: bool) -> Figures {
    let (backlog, urgent) = data::backlog_and_urgent(root, count);
    let assets = manager(root, hot);
    let backlog: Vec<_> =
        backlog.iter().map(|path| assets.request::<Bitmap>(path, Priority::NORMAL)).collect();
    let started = Instant::now();
    let urgent = assets.request::<Bitmap>(urgent, Priority::URGENT);
    frames_until(|| {
        assets.update();
        urgent.is_done()
    });
    let ms = milliseconds(started);
    assert!(urgent.ready().is_some());
    figures([
        ("ms", ms),
        ("still queued", backlog.iter().filter(|request| !request.is_done()).count() as f64),
    ])
}

fn load_all(assets: &Assets, paths: &[String]) -> Vec<Request<Bytes>> {
    let requests: Vec<_> =
        paths.iter().map(|path| assets.request(path, Priority::NORMAL)).collect();
    // A waiter loads what it waits for, so this thread works from one end and the workers from the other.
    requests.iter().rev().for_each(|request| _ = request.wait());
    requests
}

pub fn access(root: &Path, count: usize, hot: bool) -> Figures {
    let paths: Vec<_> = (0..count).map(data::small_file).collect();
    let assets = manager(root, hot);
    let held: Vec<_> =
        load_all(&assets, &paths).iter().map(|request| request.wait().unwrap()).collect();
    figures([
        ("read ns", nanoseconds_each(count, |index| held[index].read().len())),
        (
            "ask ns",
            nanoseconds_each(count, |index| {
                std::hint::black_box(assets.get::<Bytes>(&paths[index]).unwrap());
                data::SMALL_FILE_BYTES
            }),
        ),
    ])
}

pub fn many(root: &Path, count: usize, hot: bool) -> Figures {
    let paths: Vec<_> = (0..count).map(data::small_file).collect();
    let scale = Scale::start();
    let assets = manager(root, hot);
    let requests = load_all(&assets, &paths);
    let figures =
        scale.stop(count, requests.iter().filter(|request| request.ready().is_none()).count());
    std::mem::forget((requests, assets));
    figures
}
