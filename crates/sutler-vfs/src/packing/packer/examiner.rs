//! Decides whether one file goes in a pack or a patch. Any number of threads can ask at once.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Packer;
use crate::library::cooked::COOKED;
use crate::library::transaction::read_piece;
use crate::packing::filter::{Excluded, ShipFilter};
use crate::{Content, Error, File, Glob, InFile, Layer, Path, Result};

/// A file of up to this size is kept in memory once it has been searched, as opening it again
/// would be much of the cost of packing it.
const SMALL_FILE: u64 = 16 << 10;
/// The most that is kept so.
const MAX_KEPT: u64 = 64 << 20;

pub(super) struct Examiner<'a> {
    packer: &'a Packer<'a>,
    /// Where the source shows the output, the base and the previous pack.
    own_paths: Vec<Path>,
    /// That of the new files, if they are given one.
    version: Option<u64>,
    excluded: Vec<Glob>,
    shipped: Vec<Glob>,
    filter: ShipFilter,
    small_bytes: AtomicU64,
}

pub(super) enum Verdict {
    /// It is not wanted, or the base has it.
    Skipped,
    LeftOut(Excluded),
    Ships(Shipped),
}

pub(super) struct Shipped {
    pub(super) path: Path,
    pub(super) content: Content,
    pub(super) size: u64,
    /// A link that brings it in from outside its folder, to warn of, and where that leads.
    pub(super) outward_link: Option<(Path, PathBuf)>,
    /// The file, if it may link to shared files.
    pub(super) linking: Option<Box<File>>,
}

impl<'a> Examiner<'a> {
    pub(super) fn new(
        packer: &'a Packer<'a>,
        own_paths: Vec<Path>,
        version: Option<u64>,
    ) -> Result<Self> {
        let compile =
            |globs: &[String]| globs.iter().map(|glob| Glob::new(glob)).collect::<Result<_>>();
        Ok(Self {
            packer,
            own_paths,
            version,
            excluded: compile(&packer.excluded)?,
            shipped: compile(&packer.shipped)?,
            filter: packer.filter(),
            small_bytes: 0.into(),
        })
    }

    pub(super) fn examine(&self, file: File) -> Result<Verdict> {
        if !self.is_wanted(&file) {
            return Ok(Verdict::Skipped);
        }
        if let Some(excluded) = Excluded::by_path_or_link(&file).filter(|_| !self.is_allowed(&file))
        {
            return Ok(Verdict::LeftOut(excluded));
        }
        if let Some(base) = &self.packer.base
            && let Some(old) = base.find(file.path())?
        {
            if is_same(&old.stored(), &file.stored())? {
                return Ok(Verdict::Skipped);
            }
            if old.is_cooked() && file.version().is_none() && is_source_of(&file, &old)? {
                let cause = "the base has it cooked, and this patch would undo that; \
                             build the folder, and make the patch from what that gives";
                return Err(Error::refused(cause).in_file(file.path()));
            }
            self.check_wins_over(&old)?;
        }
        let linking = file.is_cooked().then(|| file.clone().into());
        self.examine_content(file.path().clone(), file, linking)
    }

    /// For a file that goes to `path`, unless its content keeps it from shipping.
    pub(super) fn examine_content(
        &self,
        path: Path,
        mut file: File,
        linking: Option<Box<File>>,
    ) -> Result<Verdict> {
        if file.mount.layer() == Layer::Mod {
            file.entry = file.entry.without_version();
        }
        let mut stream = file.stored().open()?;
        let (size, mut kept) = (stream.size(), None);
        let excluded =
            if size <= SMALL_FILE && self.small_bytes.fetch_add(size, Relaxed) + size <= MAX_KEPT {
                let bytes = kept.insert(vec![0; size as usize]);
                read_piece(&mut stream, bytes, true).in_file(file.path())?;
                self.filter.by_content(file.path(), &bytes[..])?
            } else {
                self.filter.by_content(file.path(), stream)?
            };
        if let Some(excluded) =
            excluded.filter(|it| !it.can_be_allowed() || !self.is_allowed(&file))
        {
            return Ok(Verdict::LeftOut(excluded));
        }
        let outward_link = file.outward_link().filter(|_| !self.is_allowed(&file));
        let content = match kept {
            Some(bytes) => Content::Loaded(file, bytes.into()),
            None => Content::Copy(file),
        };
        Ok(Verdict::Ships(Shipped { path, content, size, outward_link, linking }))
    }

    /// A shared file only comes with those that link to it. Nor is one deleted, as another pack of
    /// the same install may need it.
    pub(super) fn is_wanted(&self, file: &File) -> bool {
        !file.is_shared()
            && !self.own_paths.contains(file.path())
            && !self.excluded.iter().any(|glob| glob.matches(file.path()))
    }

    /// Whether it ships even if it looks as if it should not.
    pub(super) fn is_allowed(&self, file: &File) -> bool {
        // What a pack holds has been chosen, and a patch must turn its base into just that.
        (self.packer.base.is_some() && file.version().is_some() && file.mount.layer() != Layer::Mod)
            || self.shipped.iter().any(|glob| glob.matches(file.path()))
            || self.packer.is_allowed.as_ref().is_some_and(|test| test(file.path()))
    }

    pub(super) fn check_wins_over(&self, old: &File) -> Result<()> {
        if let Some((theirs, ours)) = old.version().zip(self.version)
            && theirs > ours
        {
            let cause = format!("the base has it at version {theirs}, which {ours} would lose to");
            return Err(Error::invalid(cause).in_file(old.path()));
        }
        Ok(())
    }
}

fn digest(file: &File) -> Result<[u8; 32]> {
    if let Some(digest) = file.digest() {
        return Ok(digest);
    }
    Ok(blake3::Hasher::new().update_reader(file.open()?).in_file(file.path())?.finalize().into())
}

fn is_source_of(file: &File, cooked: &File) -> Result<bool> {
    Ok(file.mount.layer() != Layer::Mod && digest(file)? == digest(cooked)?)
}

fn is_same(old: &File, new: &File) -> Result<bool> {
    Ok(old.path().as_str() == new.path().as_str()
        && old.size()? == new.size()?
        && digest(old)? == digest(new)?
        && old.fields()?.get(COOKED) == new.fields()?.get(COOKED))
}
