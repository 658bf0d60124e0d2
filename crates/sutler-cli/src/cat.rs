//! `sutler cat`

use std::io::{self, Read, Write};
use std::path::PathBuf;

use sutler::vfs::{self, ErrorKind, Path};

use crate::failure::Failure;
use crate::sources::Reading;

/// Write one file's bytes to standard output
#[derive(clap::Args)]
#[command(after_help = "Example:
  sutler cat levels/forest.xml --from game.pak --from patch-2.pak")]
pub(crate) struct Cat {
    /// The file's path in the tree
    #[arg(value_name = "PATH")]
    path: Option<String>,

    /// A folder, pack, database, zip, install or release URL; several mount as one tree
    #[arg(long = "from", value_name = "SOURCE", required = true, num_args = 1..)]
    sources: Vec<PathBuf>,

    #[command(flatten)]
    reading: Reading,
}

impl Cat {
    pub(crate) fn run(mut self) -> Result<(), Failure> {
        // `--from` takes all that follows it, the path too.
        let path = match self.path {
            Some(path) => path,
            None if self.sources.len() > 1 => {
                self.sources.remove(self.sources.len() - 1).display().to_string()
            }
            None => return Err(Failure::Usage("give the PATH of the file to write".into())),
        };
        let tree = self.reading.tree(&self.sources)?;
        let file = tree.file(&path).map_err(|error| match Path::new(&path) {
            Ok(path)
                if error.kind() == ErrorKind::NotFound
                    && tree.offers(&path).is_ok_and(|offers| offers.is_empty())
                    && let [near, ..] = &tree.similar_paths(&path)[..] =>
            {
                Failure::Message(format!("{error}\n  did you mean \"{near}\"?"))
            }
            _ => error.into(),
        })?;
        let (mut stream, mut out) = (file.open()?, io::stdout().lock());
        let mut piece = vec![0; stream.size().clamp(1, 256 << 10) as usize];
        let unread = |cause| vfs::Error::from(cause).in_file(file.path());
        while let len @ 1.. = stream.read(&mut piece).map_err(unread)? {
            out.write_all(&piece[..len])?;
        }
        Ok(out.flush()?)
    }
}
