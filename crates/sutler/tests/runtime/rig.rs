//! A kind whose files script their own loading, and a manager that records each run.

use std::collections::HashSet;
use std::sync::{Arc, Condvar, Mutex, mpsc};
use std::time::{Duration, Instant};

use sutler::vfs::Memory;
use sutler::{Asset, Assets, Builder, Context, Event, Kind, LoadResult};

/// Its file is words: `hold:x`, `consume:x`, `share:x`, `start:x`, `try:x`, `try-consume:x`,
/// `name:x`, `size:BYTES`, `cost:MILLISECONDS`, `panic` or `fail`. Any other word is ignored.
#[derive(Debug, Default)]
pub(crate) struct Script {
    pub(crate) text: String,
    pub(crate) held: Vec<Asset<Script>>,
    /// The texts of all that it consumed, at any depth.
    pub(crate) consumed: String,
    size: usize,
}

impl Script {
    pub(crate) fn of(text: &str) -> Self {
        Self { text: text.into(), size: text.len(), ..Self::default() }
    }
}

impl Kind for Script {
    const NAME: &'static str = "script";
    const EXTENSIONS: &'static [&'static str] = &["script"];

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let text = String::from_utf8(context.read()?.to_vec())?;
        let (mut held, mut consumed, mut size) = (Vec::new(), Vec::new(), text.len());
        for word in text.split_whitespace() {
            match word.split_once(':').unwrap_or((word, "")) {
                ("hold", other) => held.push(context.hold(other)?),
                ("try", other) => held.extend(context.hold(other)),
                ("consume", other) => consumed.push(context.consume::<Self>(other)?),
                ("try-consume", other) => consumed.extend(context.consume::<Self>(other)),
                ("share", other) => consumed.push(context.share::<Self>(other)?),
                ("size", bytes) => size = bytes.parse()?,
                ("cost", time) => context.set_cost(Duration::from_millis(time.parse()?)),
                ("start", other) => context.start::<Self>(other),
                ("name", other) => context.refer_to::<Self>(other),
                ("panic", _) => panic!("as scripted"),
                ("fail", _) => return Err("scripted failure".into()),
                _ => {}
            }
        }
        let consumed =
            consumed.iter().map(|other| format!("[{}{}]", other.text, other.consumed)).collect();
        Ok(Self { text, held, consumed, size })
    }

    fn memory_size(&self) -> usize {
        self.size
    }
}

/// The runs so far, and the gates that stop a run at its start.
type State = (Vec<String>, HashSet<String>);

#[derive(Default)]
pub(crate) struct Runs {
    state: Mutex<State>,
    changed: Condvar,
}

impl Runs {
    pub(crate) fn all(&self) -> Vec<String> {
        self.state.lock().unwrap().0.clone()
    }

    /// The runs since the last call.
    pub(crate) fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.state.lock().unwrap().0)
    }

    pub(crate) fn count(&self, name: &str) -> usize {
        self.all().iter().filter(|run| *run == name).count()
    }

    pub(crate) fn shut(&self, name: &str) {
        self.state.lock().unwrap().1.insert(name.to_owned());
    }

    pub(crate) fn open(&self, name: &str) {
        self.state.lock().unwrap().1.remove(name);
        self.changed.notify_all();
    }

    pub(crate) fn await_start(&self, name: &str) {
        self.wait_until(|(runs, _)| runs.iter().any(|run| run == name));
    }

    pub(crate) fn enter(&self, name: &str) {
        self.state.lock().unwrap().0.push(name.to_owned());
        self.changed.notify_all();
        self.wait_until(|(_, gates)| !gates.contains(name));
    }

    /// Gives up in the end, so that a test that fails with a gate shut does not hang.
    fn wait_until(&self, condition: impl Fn(&State) -> bool) {
        let state = self.state.lock().unwrap();
        let waited = self
            .changed
            .wait_timeout_while(state, Duration::from_secs(20), |state| !condition(state));
        assert!(!waited.unwrap().1.timed_out(), "a gate never opened, or a run never began");
    }

    /// A builder whose scripts are recorded here, and whose `update()` finishes all there is.
    pub(crate) fn builder(self: &Arc<Self>, threads: usize) -> Builder {
        let runs = self.clone();
        let builder = Assets::builder().threads(threads).time_slice(Duration::MAX).kind::<Script>();
        builder.wrap::<Script>(move |context, next| {
            runs.enter(context.body());
            next.load(context)
        })
    }
}

pub(crate) struct Rig {
    pub(crate) assets: Assets,
    pub(crate) files: Memory,
    pub(crate) runs: Arc<Runs>,
}

pub(crate) fn memory(files: &[(&str, &str)]) -> Memory {
    let library = Memory::new("game");
    for (path, text) in files.iter() {
        library.insert(path, *text).unwrap();
    }
    library
}

pub(crate) fn rig(threads: usize, files: &[(&str, &str)]) -> Rig {
    rig_with(threads, files, |builder| builder)
}

pub(crate) fn rig_with(
    threads: usize,
    files: &[(&str, &str)],
    set_up: impl FnOnce(Builder) -> Builder,
) -> Rig {
    let (files, runs) = (memory(files), Arc::<Runs>::default());
    Rig { assets: set_up(runs.builder(threads).mount(files.clone())).build().unwrap(), files, runs }
}

/// Loads and releases each in a frame of its own.
pub(crate) fn use_each(assets: &Assets, names: &str) {
    for name in names.split(' ') {
        drop(assets.load::<Script>(name).unwrap());
        assets.update();
    }
}

/// The descriptors in memory, in order.
pub(crate) fn in_memory(assets: &Assets) -> String {
    let mut names: Vec<_> = assets
        .list()
        .iter()
        .filter(|asset| asset.memory_size() > 0)
        .map(|asset| asset.descriptor().to_owned())
        .collect();
    names.sort();
    names.join(" ")
}

/// Every event but those of status.
pub(crate) fn news(assets: &Assets) -> mpsc::Receiver<Event> {
    let (tell, told) = mpsc::channel();
    assets.observe(move |event| _ = event.status().is_none().then(|| tell.send(event.clone())));
    told
}

/// Runs frames until other threads have brought something about.
pub(crate) fn update_until(assets: &Assets, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(20), "it never came about");
        assets.update();
        std::thread::yield_now();
    }
}

/// The warnings and errors that any test has logged since the first call of this.
pub(crate) fn start_logging() -> &'static Mutex<Vec<String>> {
    struct Logger(Mutex<Vec<String>>);

    impl log::Log for Logger {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }

        fn log(&self, record: &log::Record<'_>) {
            self.0.lock().unwrap().push(record.args().to_string());
        }

        fn flush(&self) {}
    }

    static LOGGER: Logger = Logger(Mutex::new(Vec::new()));
    // It is refused if another test has set it.
    _ = log::set_logger(&LOGGER);
    log::set_max_level(log::LevelFilter::Warn);
    &LOGGER.0
}
