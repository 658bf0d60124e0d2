//! Finds the variant that a descriptor means, and checks that it still stands for its sources.

use sutler_vfs::{Buffer, File, Path};

use super::{Condition, Cook, variant_name};
use crate::cache::descriptor::{Descriptor, PATH_FLAG};
use crate::error::{Error, ErrorKind, LoadResult};
use crate::plugin::Context;

struct Stored {
    payload: Buffer,
    /// None if one is of a sort that this version does not know.
    conditions: Option<Vec<(Path, Condition)>>,
    format: u32,
}

/// None if the asset must be made from its source.
pub(crate) fn try_cooked<T: Cook>(context: &mut Context<'_>) -> LoadResult<Option<T>> {
    let Some((file, part)) = context.file_and_part().filter(|(file, _)| file.is_cooked()) else {
        return Ok(None);
    };
    let flags = context.unmarked_flags();
    let has_other_flags = flags.iter().any(|(name, _)| *name != PATH_FLAG);
    let exact =
        file.variant(&variant_name(T::NAME, &Descriptor { body: part, flags }.to_string()))?;
    let is_exact = exact.is_some();
    // A `Path` matters only to what read other files. With no source, no flag could be obeyed.
    let variant = match exact {
        None if !has_other_flags || !file.has_source() => {
            file.variant(&variant_name(T::NAME, part))?
        }
        exact => exact,
    };
    let Some(variant) = variant else { return Ok(None) };
    let malformed = || Error::new(ErrorKind::Invalid, "its cooked form is malformed");
    let stored = parse(context.read_found(variant)?).ok_or_else(malformed)?;
    let is_known = (T::OLDEST_FORMAT..=T::FORMAT).contains(&stored.format);
    let Some(conditions) = stored.conditions.filter(|_| is_known) else {
        let cause = match is_known {
            true => "it was cooked by a newer Sutler".to_owned(),
            false => format!(
                "it was cooked in {} format {}, and this build reads {} to {}",
                T::NAME,
                stored.format,
                T::OLDEST_FORMAT,
                T::FORMAT
            ),
        };
        return if file.has_source() {
            Ok(None)
        } else {
            Err(Error::new(ErrorKind::Unsupported, cause).into())
        };
    };
    if !(is_exact || conditions.is_empty()) || !are_met(&conditions, &file, context)? {
        return Ok(None);
    }
    if is_exact {
        context.flags().for_each(drop);
    }
    T::from_cooked(context, stored.payload, stored.format).map(Some)
}

fn parse(bytes: Buffer) -> Option<Stored> {
    let (rest, format) = bytes.split_last_chunk()?;
    let (rest, len) = rest.split_last_chunk()?;
    let start = rest.len().checked_sub(u32::from_le_bytes(*len) as usize)?;
    let (mut list, mut conditions) = (&rest[start..], Vec::new());
    let stored = |conditions| {
        Some(Stored {
            payload: bytes.slice(..start),
            conditions,
            format: u32::from_le_bytes(*format),
        })
    };
    while !list.is_empty() {
        let len = u16::from_le_bytes(list.split_off(..2)?.try_into().ok()?);
        let path = Path::new(str::from_utf8(list.split_off(..usize::from(len))?).ok()?).ok()?;
        conditions.push((
            path,
            match list.split_off_first()? {
                0 => Condition::Absent,
                1 => Condition::Present,
                2 => Condition::Content(list.split_off(..32)?.try_into().ok()?),
                _ => return stored(None),
            },
        ));
    }
    stored(Some(conditions))
}

/// A loose file has no hash to go by, and so always counts as changed.
fn are_met(
    conditions: &[(Path, Condition)],
    file: &File,
    context: &mut Context<'_>,
) -> LoadResult<bool> {
    for (path, condition) in conditions {
        let found = context.watch(
            &file.mount().prefix().join(path.as_str())?,
            matches!(condition, Condition::Content(_)),
        );
        let is_met = match condition {
            Condition::Absent => found.is_none(),
            Condition::Present => found.is_some(),
            Condition::Content(hash) => found.and_then(|file| file.digest()) == Some(*hash),
        };
        if !is_met {
            return Ok(false);
        }
    }
    Ok(true)
}
