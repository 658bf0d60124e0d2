//! A manager's life: created, given mounts and loaders, started, updated and destroyed.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use sutler::vfs::Tree;
use sutler::vfs::parallel::lock;
use sutler::{Assets, Builder, Pool};

use crate::abi::Options;
use crate::abi::numbers::{NO_THREADS, VERSION};
use crate::arguments::{Out, SizeOf, Versioned};
use crate::error::{CallError, Result, call};
use crate::event::Observation;
use crate::gate::Gate;
use crate::handle::{Handle, handle_target};
use crate::loader::Custom;

type Step = Box<dyn Fn(Builder) -> Builder + Send>;

pub(crate) struct Manager {
    pub(crate) tree: Tree,
    /// Kept, and not a builder, so that a start that failed can be tried again.
    steps: Mutex<Vec<Step>>,
    assets: OnceLock<Assets>,
    pub(crate) observer: Mutex<Option<Observation>>,
    /// For all of its loaders.
    pub(crate) gate: Arc<Gate>,
}

pub(crate) type ManagerHandle = Handle<Arc<Manager>>;
handle_target!(Arc<Manager>, Manager);

impl Manager {
    pub(crate) fn assets(&self) -> Result<&Assets> {
        self.assets.get().ok_or_else(|| CallError::argument("call sutler_start first"))
    }

    pub(crate) fn before_start(
        &self,
        step: impl Fn(Builder) -> Builder + Send + 'static,
    ) -> Result<()> {
        let mut steps = lock(&self.steps);
        self.refuse_if_started()?;
        steps.push(Box::new(step));
        Ok(())
    }

    fn refuse_if_started(&self) -> Result<()> {
        self.assets
            .get()
            .map_or(Ok(()), |_| Err(CallError::argument("the manager has started already")))
    }

    fn configure(&self, options: &Options) -> Result<()> {
        let Options { threads, time_slice_us, watch, poll_ms, .. } = *options;
        if let Some(profile) = options.profile.optional("profile")?.map(str::to_owned) {
            // C cannot cook on demand, so the warning that advises it would be of no use.
            self.before_start(move |builder| builder.profile(&profile).sources_only())?;
        }
        match threads {
            0 => {}
            NO_THREADS => self.before_start(|builder| builder.threads(0))?,
            1.. => self.before_start(move |builder| builder.threads(threads as usize))?,
            _ => return Err(CallError::unknown("threads", threads)),
        }
        if time_slice_us > 0 {
            let slice = Duration::from_micros(time_slice_us.into());
            self.before_start(move |builder| builder.time_slice(slice))?;
        }
        self.before_start(move |builder| match poll_ms {
            0 => builder.watch(watch != 0),
            _ => builder.poll_every(Duration::from_millis(poll_ms.into())),
        })
    }
}

/// Runs the body of an exported function that needs a started manager.
pub(crate) fn call_started(
    manager: ManagerHandle,
    body: impl FnOnce(&Assets) -> Result<()>,
) -> i32 {
    call(|| body(manager.get()?.assets()?))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_version() -> u32 {
    VERSION
}

#[unsafe(no_mangle)]
extern "C" fn sutler_create(
    options: Versioned<Options>,
    size: SizeOf<Options>,
    created: Out<ManagerHandle>,
) -> i32 {
    call(|| {
        let created = created.required("manager")?;
        let options = options.read(size)?;
        let pool = match options.size_limit {
            0 => Pool::new(),
            limit => Pool::with_limit(limit),
        };
        let manager = Manager {
            tree: Tree::with_pool(pool),
            steps: Mutex::default(),
            assets: OnceLock::new(),
            observer: Mutex::default(),
            gate: Arc::default(),
        };
        manager.configure(&options)?;
        created.set(Handle::new(Arc::new(manager))?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_start(manager: ManagerHandle) -> i32 {
    call(|| {
        let manager = manager.get()?;
        let steps = lock(&manager.steps);
        manager.refuse_if_started()?;
        // `sutler_read_geometry` gives tangents, which must not be made on the game's thread.
        let layout = sutler::scene::VertexLayout::default().with_tangents();
        let builder = (Assets::builder().tree(manager.tree.clone()).kind::<Custom>())
            .plugin(|registry| _ = registry.provide(layout));
        let assets = steps.iter().fold(builder, |builder, step| step(builder)).build()?;
        crate::kinds::learn(&assets);
        manager.assets.get_or_init(|| assets);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_destroy(manager: ManagerHandle) -> i32 {
    call(|| {
        // A call that is running has the manager still, and must reach the game no more.
        let manager = manager.take()?;
        let observation = lock(&manager.observer).take();
        if let Some(observation) = observation {
            observation.end();
        }
        manager.gate.close();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_update(manager: ManagerHandle) -> i32 {
    call_started(manager, |assets| {
        assets.update();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_retry_all(manager: ManagerHandle) -> i32 {
    call_started(manager, |assets| {
        assets.retry_all();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_reload_changed(manager: ManagerHandle) -> i32 {
    call_started(manager, |assets| {
        assets.reload_changed();
        Ok(())
    })
}
