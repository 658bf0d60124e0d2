//! A folder of assets, with its rules.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use sutler::{Assets, Builder, Result, Settings};

use crate::io_error;

/// A folder of assets, and the `sutler.toml` in it if there is one.
#[derive(Clone)]
pub struct Project {
    /// Absolute.
    pub(crate) root: PathBuf,
    profile: Option<String>,
    #[cfg_attr(not(feature = "cook"), expect(dead_code))]
    pub(crate) kinds_version: String,
    customise: Arc<dyn Fn(Builder) -> Builder + Send + Sync>,
}

impl Project {
    /// Opens a folder. Its files and rules are read anew by each call that needs them.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        sutler::vfs::Folder::open(folder)?;
        let root = std::fs::canonicalize(folder).map_err(io_error("open", folder))?;
        Ok(Self {
            root,
            profile: None,
            kinds_version: String::new(),
            customise: Arc::new(|builder| builder),
        })
    }

    /// Chooses a profile, in place of the one that `sutler.toml` names.
    #[must_use]
    pub fn profile(self, name: impl Into<String>) -> Self {
        Self { profile: Some(name.into()), ..self }
    }

    /// Adds the game's own [kinds](Builder::kind), [formats](Builder::format) and
    /// [cooked forms](Builder::cooked), and its [steps](Builder::step). Leave out a
    /// [wrap](Builder::wrap) that changes a cooked kind: its work would be stored, and then done
    /// again by the game. Make that a step.
    #[must_use]
    pub fn kinds(self, add: impl Fn(Builder) -> Builder + Send + Sync + 'static) -> Self {
        let earlier = self.customise;
        Self { customise: Arc::new(move |builder| add(earlier(builder))), ..self }
    }

    /// The version of your own [kinds](Self::kinds). When it changes, all is cooked again.
    #[must_use]
    pub fn kinds_version(self, version: impl Into<String>) -> Self {
        Self { kinds_version: version.into(), ..self }
    }

    /// With the project's kinds and profile. Its loads run on the threads that wait for them.
    pub(crate) fn builder(&self) -> Builder {
        // There are no frames to keep short, so an update evicts all that is over the budget.
        let builder = (self.customise)(Assets::builder()).threads(0).time_slice(Duration::MAX);
        self.profile.iter().fold(builder.sources_only(), Builder::profile)
    }

    /// A path that `sutler.toml` gives from its own folder.
    #[cfg(feature = "cook")]
    pub(crate) fn resolve(&self, path: &str) -> PathBuf {
        self.root.join(path.replace('\\', "/"))
    }

    /// A manager of the folder.
    pub(crate) fn manager(&self) -> Result<Assets> {
        self.manager_from(self.builder())
    }

    /// `builder` is the project's [own](Self::builder), perhaps with more set.
    pub(crate) fn manager_from(&self, builder: Builder) -> Result<Assets> {
        /// Enough that what scenes share is mostly decoded once.
        const BUDGET: u64 = 512 << 20;

        let builder = builder.source(&self.root).budget(BUDGET);
        let named = |error: sutler::Error| match error.file() {
            Some(Settings::FILE) => {
                let named = sutler::Error::new(error.kind(), error.message())
                    .in_file(self.root.join(Settings::FILE).display());
                error.remedy().into_iter().fold(named, sutler::Error::with_remedy)
            }
            _ => error,
        };
        let assets = builder.build().map_err(named)?;
        // A game passes over what it does not know in baked settings, and a project must not.
        if let Ok(file) = assets.tree().file(Settings::FILE) {
            Settings::parse(&file.read()?, assets.settings().schema()).map_err(named)?;
        }
        let kinds: Vec<_> = assets.kinds().collect();
        assets.settings().check_choices("kind", &kinds).map_err(|error| {
            let cause = "unless it is one of your own, which needs Project::kinds";
            let told = sutler::Error::new(error.kind(), format!("{}, {cause}", error.message()));
            named(told.with_remedy(error.remedy().unwrap_or_default()).in_file(Settings::FILE))
        })?;
        #[cfg(feature = "cook")]
        crate::allow::check(&assets.settings()).map_err(named)?;
        Ok(assets)
    }
}

impl fmt::Debug for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Project").field(&self.root).finish()
    }
}
