//! `sutler ls`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use serde_json::{Value, json};
use sutler::vfs::{self, File, Offer, OfferStatus, Tree};

use crate::failure::Failure;
use crate::output::{self, HEADING, QUIET};
use crate::sources::Reading;

/// List the files of the merged tree
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sutler ls game.pak patch-2.pak --tree
  sutler ls game.pak --mods mods --hidden")]
pub(crate) struct Ls {
    /// Folders, packs, databases, zips, installs or release URLs, which mount as one tree
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,

    /// Show folders, with their files indented
    #[arg(long)]
    tree: bool,

    /// Also show the libraries whose file at a path is not served, and why
    #[arg(long)]
    hidden: bool,

    #[command(flatten)]
    reading: Reading,
}

struct Row {
    file: File,
    size: u64,
    fields: vfs::Fields,
    losers: Vec<Offer>,
}

impl Ls {
    pub(crate) fn run(self, json: bool) -> Result<(), Failure> {
        let tree = self.reading.tree(&self.sources)?;
        let mut out = BufWriter::with_capacity(64 << 10, anstream::stdout().lock());
        let (mut problems, mut open_folders) = (Vec::new(), Vec::new());
        let shows_library = tree.mounts().len() > 1;
        for row in tree.files().map(|file| self.row(&tree, file?)) {
            match row {
                Ok(row) if json => writeln!(out, "{}", self.as_json(row))?,
                Ok(row) => self.print(&row, shows_library, &mut open_folders, &mut out)?,
                Err(error) => problems.push(error),
            }
        }
        for path in self.hidden.then(|| tree.unserved()).into_iter().flatten() {
            let offers = tree.offers(&path)?;
            if json {
                let object = json!({ "path": path.as_str(), "hides": losers_as_json(&offers) });
                writeln!(out, "{}", line(&object))?;
            } else {
                writeln!(out, "{:>10}{:9}{}", "-", "", output::plain(path.as_str()))?;
                print_losers(&offers, "", &mut out)?;
            }
        }
        out.flush()?;
        Failure::of_problems(&problems, json)
    }

    fn row(&self, tree: &Tree, file: File) -> vfs::Result<Row> {
        output::warnings(file.path().check_spelling().err());
        let mut losers = if self.hidden { tree.offers(file.path())? } else { Vec::new() };
        losers.retain(|offer| offer.status() != OfferStatus::Wins);
        Ok(Row { size: file.size()?, fields: file.fields()?, losers, file })
    }

    fn as_json(&self, Row { file, size, mut fields, losers }: Row) -> String {
        let mut object = json!({
            "path": file.path().as_str(),
            "size": size,
            "version": file.version(),
            "author": fields.remove("author"),
            "original_name": fields.remove("original_name"),
            "library": file.mount().name(),
            "fields": fields,
            "is_cooked": file.is_cooked(),
            "has_source": file.has_source(),
        });
        if self.hidden {
            object["hides"] = losers_as_json(&losers);
        }
        line(&object)
    }

    fn print(
        &self,
        row: &Row,
        shows_library: bool,
        open: &mut Vec<String>,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let (path, mut indent) = (row.file.path(), String::new());
        if self.tree {
            let mut folders: Vec<_> = path.as_str().split('/').collect();
            folders.pop();
            let folded: Vec<_> =
                folders.iter().map(|it| vfs::Path::fold(it).into_owned()).collect();
            let shared = open.iter().zip(&folded).take_while(|(a, b)| a == b).count();
            for (depth, name) in folders.iter().enumerate().skip(shared) {
                let (indent, name) = ("  ".repeat(depth), output::plain(name));
                writeln!(out, "{:19}{indent}{HEADING}{name}/{HEADING:#}", "")?;
            }
            (indent, *open) = ("  ".repeat(folded.len()), folded);
        }
        let name = output::plain(if self.tree { path.name() } else { path.as_str() });
        let version = row.file.version().map(|version| format!("v{version}")).unwrap_or_default();
        write!(out, "{:>10}  {version:<5}  {indent}{name}", output::bytes(row.size))?;
        if row.file.is_cooked() {
            let only = if row.file.has_source() { "" } else { " only" };
            write!(out, "  {QUIET}cooked{only}{QUIET:#}")?;
        }
        if shows_library {
            write!(out, "  {QUIET}{}{QUIET:#}", output::plain(row.file.mount().name()))?;
        }
        writeln!(out)?;
        print_losers(&row.losers, &indent, out)
    }
}

/// JSON may hold the delete character as it is, but the stream would take it for a terminal's.
fn line(object: &Value) -> String {
    object.to_string().replace('\x7f', "\\u007f")
}

fn losers_as_json(losers: &[Offer]) -> Value {
    let loser = |offer: &Offer| {
        let why = why(offer).replace(' ', "_");
        json!({ "library": offer.mount().name(), "version": offer.version(), "why": why })
    };
    losers.iter().map(loser).collect()
}

fn print_losers(losers: &[Offer], indent: &str, out: &mut impl Write) -> io::Result<()> {
    for offer in losers {
        let library = output::plain(offer.mount().name());
        writeln!(out, "{:21}{indent}{QUIET}{}: {library}{QUIET:#}", "", why(offer))?;
    }
    Ok(())
}

fn why(offer: &Offer) -> &'static str {
    match offer.status() {
        OfferStatus::Wins => "deleted",
        OfferStatus::TooNew => "too new",
        OfferStatus::Protected => "protected",
        _ => "hidden",
    }
}
