//! What a pack says of how it relates to other packs. `docs/pack-format.md` gives the text.

use crate::{Fields, File, Path};

/// The key of a library's configuration that holds an [`Origin`].
pub(crate) const ORIGIN: &str = "sutler.origin";

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Origin {
    /// It is no patch, whatever its version.
    Whole,
    /// It is a further pack of a build, whose main pack has the same settings.
    Part,
    /// It is a patch of the library that has these files.
    Patch(Vec<Sample>),
}

/// One file of a patch's base.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sample {
    pub(crate) path: Path,
    /// The start of its digest.
    digest: Option<u64>,
}

impl Origin {
    pub(crate) fn of(configuration: &Fields) -> Option<Self> {
        let sample = |line: &str| {
            let (digest, path) = line.split_once(' ')?;
            Some(Sample {
                path: Path::new(path).ok()?,
                digest: u64::from_str_radix(digest, 16).ok(),
            })
        };
        let mut lines = configuration.get(ORIGIN)?.split('\n');
        Some(match lines.next() {
            Some("part") => Self::Part,
            Some("patch") => {
                Self::Patch(lines.filter_map(sample).take(Sample::MAX_COUNT).collect())
            }
            _ => Self::Whole,
        })
    }

    #[cfg(feature = "store")]
    pub(crate) fn text(&self) -> String {
        let line = |Sample { path, digest }: &Sample| match digest {
            Some(digest) => format!("\n{digest:016x} {path}"),
            None => format!("\n- {path}"),
        };
        match self {
            Self::Whole => "whole".into(),
            Self::Part => "part".into(),
            Self::Patch(samples) => {
                "patch".to_owned() + &samples.iter().map(line).collect::<String>()
            }
        }
    }

    /// That of a patch of `base`.
    #[cfg(feature = "store")]
    pub(crate) fn of_patch(base: &crate::Tree) -> crate::Result<Self> {
        let mut files = base.files().collect::<crate::Result<Vec<_>>>()?;
        files.retain(|file| !file.path().as_str().contains('\n'));
        let spread = files.iter().step_by(files.len().div_ceil(Sample::MAX_COUNT).max(1));
        let sample = |file: &File| Sample { path: file.path().clone(), digest: short_digest(file) };
        Ok(Self::Patch(spread.map(sample).collect()))
    }
}

impl Sample {
    const MAX_COUNT: usize = 16;

    /// One that any file at this path matches.
    pub(crate) fn of_path(path: Path) -> Self {
        Self { path, digest: None }
    }

    /// Whether the file at its path is the same. A folder's has no digest, and so may be.
    pub(crate) fn matches(&self, file: &File) -> bool {
        self.digest.zip(short_digest(file)).is_none_or(|(ours, theirs)| ours == theirs)
    }
}

fn short_digest(file: &File) -> Option<u64> {
    Some(u64::from_be_bytes(*file.digest()?.first_chunk()?))
}
