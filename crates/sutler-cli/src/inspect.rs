//! `sutler inspect`

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sutler::vfs::disk::Output;
use sutler::{AnyKey, Assets, Bytes, Error, ErrorKind, Fact, Info, Key, Ldtk};

use crate::failure::Failure;
use crate::output::{self, HEADING, QUIET};
use crate::{preview, progress, sources};

/// Load assets and describe them: facts, settings, dependencies and the library that served each
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sutler inspect art/ship.png
  sutler inspect 'stone.png;stone_1.png' --from assets --as texture --json
  sutler inspect wall.png --from assets --profile desktop --preview shipped.png
  sutler inspect 'fox.glb{Lod=1;Clip=Run;Time=0.4}' --from game.pak --preview fox.png
  sutler inspect sounds/laser.wav --preview waveform.png")]
pub(crate) struct Inspect {
    /// What to load: a path, or any descriptor such as 'stone.png{Linear}'
    #[arg(value_name = "DESCRIPTOR", required = true)]
    descriptors: Vec<String>,

    /// A folder, pack, database, zip, install or release URL; several mount as one tree
    #[arg(long = "from", value_name = "SOURCE", default_value = ".")]
    sources: Vec<PathBuf>,

    /// The kind to load it as, such as texture or music [default: by its extension, else bytes]
    #[arg(long = "as", value_name = "KIND")]
    kind: Option<String>,

    /// Draw the asset into this PNG file
    #[arg(long, value_name = "FILE.png")]
    preview: Option<PathBuf>,

    /// Replace that file even if it is not an earlier preview
    #[arg(long, requires = "preview")]
    force: bool,

    #[command(flatten)]
    reading: sources::Reading,
}

impl Inspect {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        if self.preview.is_some() && self.descriptors.len() > 1 {
            return Err(Failure::Usage("--preview draws one asset, so give one descriptor".into()));
        }
        let assets =
            self.reading.manager(&self.sources)?.threads(sources::workers(None)).build()?;
        let mut outcome = Ok(());
        for descriptor in &self.descriptors {
            let key = self.key(&assets, descriptor)?;
            let doing = format!("loading {}", output::plain(descriptor));
            match progress::spin(doing, || assets.load_any(&key)) {
                Ok(held) => self.describe(descriptor, &held.info(), &assets, json)?,
                Err(error) => {
                    let error = with_source_remedy(descriptor, error);
                    output::error(&error);
                    if json {
                        output::json(&json!({ "path": descriptor, "error": error.to_string() }))?;
                    }
                    outcome = Err(Failure::Told);
                }
            }
            assets.clean_up();
        }
        outcome
    }

    fn describe(
        &self,
        name: &str,
        asset: &Info,
        assets: &Assets,
        json: bool,
    ) -> Result<(), Failure> {
        let rules = assets.settings();
        let settings = asset.path().map(|path| rules.all(&path)).unwrap_or_default();
        match json {
            true => output::json(&as_json(name, asset, &settings))?,
            false => print(name, asset, &settings)?,
        }
        let Some(file) = &self.preview else { return Ok(()) };
        let output = Output::new(file, preview::FORMAT).force(self.force);
        let output =
            output.inputs(preview::inputs(assets, asset)).inputs(self.reading.keys.files());
        preview::write(asset, file, &output)
    }

    fn key(&self, assets: &Assets, descriptor: &str) -> Result<AnyKey, Failure> {
        match (assets.any_key(descriptor, self.kind.as_deref()), &self.kind) {
            (Some(key), _) => Ok(Ldtk::with_levels(key)),
            (None, None) => Ok(Key::<Bytes>::from(descriptor).into()),
            (None, Some(kind)) => {
                let mut kinds: Vec<_> = assets.kinds().collect();
                kinds.sort_unstable();
                let kinds = kinds.join(", ");
                Err(Failure::Usage(format!("\"{kind}\" is not a kind; --as takes {kinds}")))
            }
        }
    }
}

/// A descriptor is a path inside the sources, which surprises whoever gives one outside them.
fn with_source_remedy(descriptor: &str, error: Error) -> Error {
    let file = Path::new(descriptor);
    match (error.kind(), file.parent(), file.file_name()) {
        (ErrorKind::NotFound | ErrorKind::BadDescriptor, Some(folder), Some(name))
            if file.is_file() =>
        {
            let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
            error.with_remedy(format!(
                "that file is outside the sources; inspect \"{}\" with --from \"{}\"",
                name.display(),
                folder.display()
            ))
        }
        _ => error,
    }
}

fn print(descriptor: &str, asset: &Info, settings: &BTreeMap<&str, &str>) -> io::Result<()> {
    let row = |name: &str, value: &str| {
        output::line(format!("  {QUIET}{name:<14}{QUIET:#} {}", output::plain(value)))
    };
    output::line(format!("{HEADING}{}{HEADING:#}", output::plain(descriptor)))?;
    row("kind", asset.kind())?;
    if let (Some(path), Some(mount)) = (asset.path(), asset.mount()) {
        row("file", &format!("{path} in {}", mount.name()))?;
    }
    row("in memory", &output::bytes(asset.memory_size()))?;
    row("load time", &output::time(asset.load_time()))?;
    for (name, fact) in asset.facts().iter() {
        row(name, &fact_as_text(fact))?;
    }
    for (key, value) in settings {
        row("setting", &format!("{key} = {value}"))?;
    }
    for dependency in asset.dependencies() {
        let key = dependency.key();
        row(&dependency.relation().to_string(), &format!("{} {}", key.kind(), key.as_str()))?;
    }
    Ok(())
}

fn fact_as_text(fact: &Fact) -> String {
    match fact {
        Fact::Text(text) => text.clone(),
        Fact::Number(number) => {
            format!("{number:.4}").trim_end_matches('0').trim_end_matches('.').to_owned()
        }
        Fact::List(facts) => facts.iter().map(fact_as_text).collect::<Vec<_>>().join(", "),
        other => json!(other).to_string(),
    }
}

fn as_json(descriptor: &str, asset: &Info, settings: &BTreeMap<&str, &str>) -> Value {
    let dependencies = asset.dependencies().into_iter().map(|dependency| {
        let key = dependency.key();
        json!({ "relation": dependency.relation().to_string(), "kind": key.kind(), "path": key.as_str() })
    });
    let mut object = json!({
        "path": descriptor,
        "kind": asset.kind(),
        "file": asset.path().map(|path| path.to_string()),
        "library": asset.mount().map(|mount| mount.name().to_owned()),
        "bytes": asset.memory_size(),
        "settings": settings,
        "dependencies": dependencies.collect::<Vec<_>>(),
    });
    for (name, fact) in asset.facts().iter() {
        object[name] = json!(fact);
    }
    object
}
