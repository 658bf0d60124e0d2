//! Finds the entry that has an asset's cooked forms.
//!
//! Those of an embedded asset are in a *shared file*, which every file that embeds the same content
//! names by a *link*. A link is a variant with no payload, named `/shared HASH KIND PART`.

use sutler_vfs::packing::parse_link;
use sutler_vfs::{Buffer, File};

use super::{on_demand, variant};
use crate::cache::descriptor::Descriptor;
use crate::cache::{ContentId, Fingerprint};
use crate::error::{Error, ErrorKind, Result};
use crate::plugin::Context;

/// The cooked file that a load's body names.
pub(crate) struct Storage<'a> {
    pub(super) file: File,
    /// The rest of the body.
    pub(super) part: &'a str,
    /// The load's flags that can choose a form.
    pub(super) flags: Vec<(&'a str, &'a str)>,
    /// Whether it is in a library of the tree, and was not cooked on demand.
    pub(super) is_packed: bool,
    /// What it was cooked from on demand.
    pub(super) source: Option<File>,
    /// The shared files that were cooked on demand with it.
    shared_files: Vec<File>,
}

/// The shared file of an embedded asset.
pub(crate) struct Link {
    pub(super) file: File,
    pub(crate) content: ContentId,
}

impl<'a> Storage<'a> {
    pub(crate) fn find(part_flags: &[&str], context: &mut Context<'a>) -> Result<Option<Self>> {
        let (found, part) = context.file_and_part().unzip();
        let part = part.unwrap_or_default();
        let is_part_flag = |name: &str| part_flags.iter().any(|it| it.eq_ignore_ascii_case(name));
        let flags = context.descriptor.flags.iter().filter(|(name, _)| !is_part_flag(name));
        let flags = flags.copied().collect();
        if found.as_ref().is_some_and(File::is_cooked) {
            let (is_packed, source, shared_files) = (true, None, Vec::new());
            return Ok(found.map(|file| Self {
                file,
                part,
                flags,
                is_packed,
                source,
                shared_files,
            }));
        }
        let Some(shipped) = on_demand::find(found.as_ref(), context)? else { return Ok(None) };
        let (is_packed, source, shared_files) = (false, found, shipped.shared_files);
        Ok(shipped.file.map(|file| Self { file, part, flags, is_packed, source, shared_files }))
    }

    /// Reads one of its variants, or one of a shared file's.
    pub(super) fn read(&self, variant: File, context: &mut Context<'_>) -> Result<Buffer> {
        match self.is_packed {
            // A job remembers one content for each slow path, and may read several of its variants.
            true if context.uncached.is_some() => context.read_afresh(variant),
            true => context.read_found(variant),
            false => context.read_cooked_on_demand(&variant, self.source.as_ref()),
        }
    }

    /// What follows the file in the descriptor of the form that is exactly for this load.
    pub(super) fn suffix(&self, part: &str) -> String {
        Descriptor { body: part, flags: self.flags.clone() }.to_string()
    }

    /// The hash in the link of a kind's asset, and that link's name.
    fn link_name(&self, kind: &str) -> Result<Option<(String, String)>> {
        let (names, own) = (self.file.variants()?, variant::name_of(kind, None, self.part));
        if !self.flags.is_empty() {
            let exact = variant::name_of(kind, None, &self.suffix(self.part));
            if names.iter().any(|name| variant::without_target(name) == exact) {
                return Ok(None);
            }
        }
        Ok(names.into_iter().find_map(|name| {
            let (hash, _) = parse_link(&name).filter(|(_, rest)| *rest == own)?;
            Some((hash.to_owned(), name))
        }))
    }

    fn shared_file(&self, hash: &str) -> Result<File> {
        let found = match self.is_packed {
            true => self.file.linked(hash)?,
            false => self.shared_files.iter().find(|file| file.path().name() == hash).cloned(),
        };
        found.ok_or_else(|| {
            let cause =
                format!("its library lacks the shared file {hash}, which has what it embeds");
            let error = Error::new(ErrorKind::NotFound, cause).in_file(self.file.path());
            error.with_remedy(
                "copy cooked files with `sutler pack` or a `Packer`, which take those along",
            )
        })
    }
}

/// The link of a kind's asset, if it has one whose conditions are met. The file that has the link
/// then becomes the asset's source.
pub(crate) fn follow(
    kind: &str,
    storage: &Storage<'_>,
    context: &mut Context<'_>,
) -> Result<Option<Link>> {
    if storage.part.is_empty() {
        return Ok(None);
    }
    let Some((hash, name)) = storage.link_name(kind)? else { return Ok(None) };
    let Some(link) = storage.file.variant(&name)? else { return Ok(None) };
    if link.size()? > variant::EMPTY_LEN {
        let bytes = storage.read(link, context)?;
        if !variant::has_conditions_met(&bytes, storage, context)? {
            return Ok(None);
        }
    }
    let source = storage.source.as_ref().unwrap_or(&storage.file);
    let fingerprint = Fingerprint::of_digest(source).unwrap_or(Fingerprint::PRESENT);
    context.usage.files.push((source.clone(), fingerprint));

    // The hash is only a claim, which counts between the game's own libraries and within any other.
    let library = source.add_on_id().map_or(Vec::new(), |id| id.to_le_bytes().into());
    let file = storage.shared_file(&hash)?;
    let digest = file.entry_digest().unwrap_or_default();
    // Flags that no form was cooked for are obeyed only where there is a source.
    let may_use_source = !storage.flags.is_empty() && storage.file.has_source();
    let content =
        ContentId::of_parts([hash.as_bytes(), &digest, &library, &[may_use_source.into()]]);
    Ok(Some(Link { file, content }))
}
