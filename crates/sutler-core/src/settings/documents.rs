//! The `sutler.toml` of each project in a tree: the game's, its expansions' and its mods'.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use sutler_vfs::hash::HashMap;
use sutler_vfs::projects::{Project, Projects};
use sutler_vfs::{File, Layer, Path, Tree};
use twox_hash::XxHash3_128;

use super::document::Document;
use super::{Settings, SettingsSchema};
use crate::error::{Error, Result};

#[derive(Clone, Default)]
pub(super) struct Documents {
    pub(super) game: Document,
    /// None where every file goes by the game's, so that no file need be looked for.
    others: Option<Others>,
}

#[derive(Clone)]
struct Others {
    projects: Arc<Projects>,
    /// For each project. With None, its files go by the game's.
    documents: Vec<Option<Document>>,
    /// Why an expansion has no document, by its index. Its files must not go by the game's.
    errors_by_project: HashMap<usize, Error>,
}

/// A document that is not the game's.
pub(super) struct Other<'a> {
    pub(super) document: &'a Document,
    /// A path from the folder that the document is in.
    pub(super) relative: Path,
    pub(super) is_of_a_mod: bool,
}

impl Documents {
    #[cfg(feature = "baked-settings")]
    pub(super) fn of_game(game: Document) -> Self {
        Self { game, others: None }
    }

    /// The one that a file goes by, unless that is the game's.
    pub(super) fn other_of(&self, file: &Path) -> Option<Other<'_>> {
        let Others { projects, documents, .. } = self.others.as_ref()?;
        let (index, relative) = projects.of_file(file)?;
        let is_of_a_mod = projects.all()[index].mount.layer() == Layer::Mod;
        Some(Other { document: documents[index].as_ref()?, relative, is_of_a_mod })
    }

    /// Why a file's settings are not known, if they are not.
    pub(super) fn error_for(&self, file: &Path) -> Option<&Error> {
        let others = self.others.as_ref().filter(|others| !others.errors_by_project.is_empty())?;
        others.errors_by_project.get(&others.projects.of_file(file)?.0)
    }

    /// Each with the folder of the tree that it is in.
    pub(super) fn others(&self) -> impl Iterator<Item = (&Path, &Document)> {
        let all = self.others.iter().flat_map(|all| all.projects.all().iter().zip(&all.documents));
        all.filter_map(|(project, document)| Some((project.mount.prefix(), document.as_ref()?)))
    }

    /// Chooses a profile in each document that has it. It is an error if none does.
    pub(super) fn with_profile(&self, name: Option<&str>, schema: &SettingsSchema) -> Result<Self> {
        let mut new = self.clone();
        let Some(name) = name else { return Ok(new) };
        let mut outcome = self.game.with_profile(name, schema).map(|game| new.game = game);
        for document in new.others.iter_mut().flat_map(|all| &mut all.documents).flatten() {
            if let Ok(chosen) = document.with_profile(name, schema) {
                (*document, outcome) = (chosen, Ok(()));
            }
        }
        outcome.map(|()| new)
    }
}

impl Hash for Documents {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.game, self.others().collect::<Vec<_>>()).hash(state);
    }
}

impl fmt::Debug for Documents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entry(&self.game).entries(self.others()).finish()
    }
}

/// Reads a tree's documents, and parses only those that have changed since it last did.
#[derive(Default)]
pub(super) struct Reader {
    /// By the hash of the file, and whether it is a mod's.
    parsed: HashMap<(u128, bool), Result<Document>>,
    /// The last that could be used, by the label of its project's mount.
    usable: HashMap<String, Document>,
}

/// What a [`Reader`] found.
pub(super) struct Reading {
    pub(super) documents: Documents,
    /// Why the documents of the game or its expansions could not be read.
    pub(super) errors: Vec<Error>,
    /// The same for mods, which cannot keep a game from starting.
    pub(super) errors_of_mods: Vec<Error>,
}

impl Reader {
    /// A project whose file cannot be read keeps its last document. With none, a mod goes by the
    /// game's, and the game falls back on `old`.
    pub(super) fn read(
        &mut self,
        tree: &Tree,
        old: &Document,
        schema: &SettingsSchema,
    ) -> Result<Reading> {
        let projects = Projects::of(tree, &Path::new(Settings::FILE)?)?;
        let last = std::mem::take(self);
        let (mut documents, mut errors, mut errors_of_mods) = (Vec::new(), Vec::new(), Vec::new());
        let mut errors_by_project = HashMap::default();
        for (index, project) in projects.all().iter().enumerate() {
            let label = project.mount.label();
            let document = match self.document(project, &last, schema) {
                Ok(document) => Some(document),
                Err(error) => {
                    let name = match projects.game() == Some(index) {
                        true => Settings::FILE.to_owned(),
                        false => format!("{label}/{}", Settings::FILE),
                    };
                    let is_mod = project.mount.layer() == Layer::Mod;
                    let (error, usable) = (error.in_file(name), last.usable.get(label).cloned());
                    if usable.is_none() && !is_mod && projects.game() != Some(index) {
                        errors_by_project.insert(index, error.clone());
                    }
                    if is_mod { &mut errors_of_mods } else { &mut errors }.push(error);
                    usable
                }
            };
            if let Some(document) = &document {
                self.usable.insert(label.to_owned(), document.clone());
            }
            documents.push(document);
        }
        let game = match projects.game() {
            Some(game) => documents[game].take().unwrap_or_else(|| old.clone()),
            None => Document::default(),
        };
        let has_others = documents.iter().any(Option::is_some) || !errors_by_project.is_empty();
        let others =
            has_others.then(|| Others { projects: projects.into(), documents, errors_by_project });
        Ok(Reading { documents: Documents { game, others }, errors, errors_of_mods })
    }

    fn document(
        &mut self,
        project: &Project,
        last: &Self,
        schema: &SettingsSchema,
    ) -> Result<Document> {
        let Some(file) = &project.settings else { return Ok(Document::default()) };
        // A stream's file may have left its cache, and its digest is enough to know it by.
        let (hash, content) = match file.digest() {
            Some(digest) => (XxHash3_128::oneshot(&digest), None),
            None => file.read().map(|content| (XxHash3_128::oneshot(&content), Some(content)))?,
        };
        let key = (hash, project.mount.layer() == Layer::Mod);
        let document = match self.parsed.get(&key).or(last.parsed.get(&key)) {
            Some(document) => document.clone(),
            None => parse(file, &content.map_or_else(|| file.read(), Ok)?, schema),
        };
        self.parsed.insert(key, document.clone());
        document
    }
}

#[cfg(feature = "baked-settings")]
fn parse(file: &File, content: &[u8], schema: &SettingsSchema) -> Result<Document> {
    use super::parse::Source;

    let source = if file.mount().layer() == Layer::Mod { Source::Mod } else { Source::Game };
    super::parse::parse(content, source, schema)
}

/// To ignore it would load the same files in another way than a build with the feature does.
#[cfg(not(feature = "baked-settings"))]
fn parse(_: &File, _: &[u8], _: &SettingsSchema) -> Result<Document> {
    Err(Error::unsupported("reading it needs sutler's `settings` feature"))
}
