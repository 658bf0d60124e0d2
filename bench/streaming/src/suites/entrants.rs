//! The processes that are raced.

use std::path::{Path, PathBuf};

use harness::race::Entrant;

use crate::catalog::Entry;
use crate::data::Data;

#[derive(Clone, Copy)]
pub enum Pages {
    /// Sutler asks for them by itself, and a peer's `malloc` is told to.
    Huge,
    /// As on a system that has no others.
    Small,
}

impl Pages {
    pub const BOTH: [Self; 2] = [Self::Huge, Self::Small];

    /// The name of an entrant that has these.
    pub fn name(self, entrant: &str) -> String {
        match self {
            Self::Huge => format!("Huge pages on: {entrant}"),
            Self::Small => format!("Huge pages off: {entrant}"),
        }
    }
}

pub struct Entrants {
    data: Data,
    own: PathBuf,
    peers: PathBuf,
}

impl Entrants {
    pub fn new(data: Data, peers: Option<PathBuf>) -> Self {
        let own = std::env::current_exe().unwrap();
        let peers = peers.unwrap_or_else(|| own.with_file_name("streaming-peers"));
        Self { data, own, peers }
    }

    /// `line` has the arguments of `measure`.
    pub fn sutler(&self, name: &str, line: &str, pages: Pages) -> Entrant {
        let mut arguments = vec!["measure", "--data", text(&self.data.root)];
        arguments.extend(line.split(' '));
        let has_server = arguments.contains(&"--server");
        let source = if has_server { &self.data.root.join("site") } else { &self.data.pack };
        let entrant = Entrant::new(&pages.name(name), source, &self.own, &arguments, None);
        match pages {
            Pages::Huge => entrant,
            Pages::Small => entrant.without_huge_pages(),
        }
    }

    /// `line` has the peer and its options.
    pub fn peer(&self, name: &str, line: &str, list: &Path, pages: Pages) -> Entrant {
        let folder = &self.data.ktx2;
        let arguments: Vec<_> = line.split(' ').chain([text(folder), text(list)]).collect();
        let entrant = Entrant::new(&pages.name(name), folder, &self.peers, &arguments, None);
        match pages {
            Pages::Huge => entrant.on_huge_pages(),
            Pages::Small => entrant.without_huge_pages(),
        }
    }

    /// Writes a list of files for a peer to load.
    pub fn list<'a>(&self, name: &str, entries: impl Iterator<Item = &'a Entry>) -> PathBuf {
        let file = self.data.root.join(name);
        std::fs::write(&file, Vec::from_iter(entries.map(Entry::ktx2_name)).join("\n")).unwrap();
        file
    }
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}
