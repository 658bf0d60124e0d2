//! What a game is told when it chooses a profile that only cooking can show. The logger is the
//! process's, so this is a test program of its own.

use std::sync::Mutex;

use sutler::{Assets, Bitmap, Builder};

static LINES: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        LINES.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

#[test]
fn a_game_with_a_profile_and_no_cooker_is_told_once_that_it_sees_sources() {
    log::set_logger(&Logger).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
    let folder = tempfile::tempdir().unwrap();
    let ship = include_bytes!("../../sutler-cli/sample/images/ship.png");
    for (name, bytes) in
        [("a.png", &ship[..]), ("b.png", ship), ("sutler.toml", b"[profiles.tiny]\nmax_size = 4")]
    {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let logged = |builder: Builder| {
        let assets = builder.source(folder.path()).threads(0).build().unwrap();
        let widths = ["a.png", "b.png"].map(|it| assets.load::<Bitmap>(it).unwrap().read().width());
        (widths[1], std::mem::take(&mut *LINES.lock().unwrap()))
    };

    let (width, lines) = logged(Assets::builder().profile("desktop"));
    assert!(
        matches!(&lines[..], [line] if line.contains("\"desktop\"") && line.contains("cook_on"))
    );
    assert_eq!(logged(Assets::builder().profile("desktop").sources_only()), (width, vec![]));
    assert_eq!(logged(Assets::builder()), (width, vec![]));
    let (tiny, lines) = logged(Assets::builder().profile("tiny"));
    assert!(tiny <= 4 && lines.is_empty());
}
