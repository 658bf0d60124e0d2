//! A kind whose files script their own loading, and a manager that records each run.

use std::collections::HashSet;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use sutler::vfs::Memory;
use sutler::{Asset, Assets, Builder, Context, Kind, LoadResult};

/// Its file is words: `hold:x`, `consume:x`, `start:x`, `try:x`, `name:x`, `panic` or `fail`.
/// Any other word is ignored.
#[derive(Debug, Default)]
pub(crate) struct Script {
    pub(crate) text: String,
    pub(crate) held: Vec<Asset<Script>>,
}

impl Kind for Script {
    const NAME: &'static str = "script";
    const EXTENSIONS: &'static [&'static str] = &["script"];

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let text = String::from_utf8(context.read()?.to_vec())?;
        let mut held = Vec::new();
        for word in text.split_whitespace() {
            match word.split_once(':').unwrap_or((word, "")) {
                ("hold", other) => held.push(context.hold(other)?),
                ("try", other) => held.extend(context.hold(other)),
                ("consume", other) => _ = context.consume::<Self>(other)?,
                ("start", other) => context.start::<Self>(other),
                ("name", other) => context.name::<Self>(other),
                ("panic", _) => panic!("as scripted"),
                ("fail", _) => return Err("scripted failure".into()),
                _ => {}
            }
        }
        Ok(Self { text, held })
    }

    fn size(&self) -> usize {
        self.text.len()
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

    fn enter(&self, name: &str) {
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
    files.iter().for_each(|(path, text)| library.insert(path, *text).unwrap());
    library
}

pub(crate) fn rig(threads: usize, files: &[(&str, &str)]) -> Rig {
    let (files, runs) = (memory(files), Arc::<Runs>::default());
    Rig { assets: runs.builder(threads).mount(files.clone()).build().unwrap(), files, runs }
}
