//! The calls that load ahead of need.

use crate::prefetch::{Recorder, guess};
use crate::sync::unpoisoned;
use crate::{Manager, Result, Selection, Trace, Warming};

impl Manager {
    /// Loads a key, a glob's files or any [`Selection`] at [`Priority::LOW`](crate::Priority::LOW),
    /// without holding them. They stay as cached assets do.
    pub fn warm(&self, selection: impl Into<Selection>) -> Warming {
        Warming::new(self.runtime(), selection.into())
    }

    /// Starts writing down what the game holds, asks for and releases, in place of any recording so far.
    pub fn start_recording(&self) {
        let runtime = self.runtime();
        let recorder = Recorder::new(runtime.now());
        let mut locked = runtime.lock();
        let earlier = locked.recorder.replace(recorder);
        locked.update_journalled();
        locked.discard(earlier);
        drop(locked);
        let loaded = runtime.table.select(|head| head.word.see().is_loaded());
        for slot in &loaded {
            let mut locked = runtime.lock();
            if let Some(recorder) =
                locked.recorder.as_mut().filter(|_| slot.head().word.see().is_loaded())
            {
                recorder.describe(slot.head());
            }
        }
        loaded.iter().for_each(|slot| runtime.lock().journal_if_held(slot.head()));
    }

    /// Ends the recording, and returns it as one playthrough. With none, the trace is empty.
    pub fn stop_recording(&self) -> Trace {
        let mut locked = self.runtime().lock();
        let recorder = locked.recorder.take();
        locked.update_journalled();
        drop(locked);
        recorder.map(Recorder::finish).unwrap_or_default()
    }

    /// From now on, loads what usually comes next in `trace`, and what the assets in use
    /// [name](crate::Context::refer_to). An empty trace gives the second alone.
    ///
    /// A guess is made only while nothing else loads, on a thread of its own, and evicts only
    /// what is less likely to be used. One that fails, as for a file since removed, is dropped
    /// without a word. The error is that the thread could not be started.
    pub fn prefetch(&self, trace: &Trace) -> Result<()> {
        let mut thread = unpoisoned(self.0.guesser.lock());
        if thread.is_none() && self.runtime().threads > 0 {
            *thread = Some(super::spawn("sutler-guess".into(), self.runtime(), guess)?);
        }
        drop(thread);
        self.runtime().start_guessing(trace);
        Ok(())
    }
}
