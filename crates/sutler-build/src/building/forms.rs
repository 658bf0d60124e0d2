//! Chooses between a file's plain cooked forms, which the pack compresses, and their compact ones.

use sutler::__build::{Condition, Variant};
use sutler::vfs::__build::Parcel;
use sutler::vfs::{Compression, Path};
use sutler::{Buffer, Result};

/// A variant, and what other files must be like for it to be used.
pub(super) type Conditional = (Variant, Vec<(Path, Condition)>);

/// The bytes of `parcel` with these variants.
pub(super) fn encode(
    parcel: Parcel,
    variants: impl IntoIterator<Item = Conditional>,
    compression: Compression,
) -> Result<Vec<u8>> {
    let (mut plain, mut compact, mut differ) = (parcel.clone(), parcel, false);
    for (mut variant, conditions) in variants {
        let (name, other) = (variant.name().to_owned(), variant.take_compact());
        differ |= other.is_some();
        let bytes = Buffer::from(variant.into_bytes(&conditions));
        compact = compact.variant(
            &name,
            other.map_or_else(|| bytes.clone(), |other| other.into_bytes(&conditions).into()),
        );
        plain = plain.variant(name, bytes);
    }
    let plain = plain.encode(compression)?;
    let (compact, most) = match compression {
        // LZ4 is chosen for speed, and zstd for size.
        Compression::Lz4 if differ => {
            (compact.encode(Compression::None)?, plain.len() + plain.len() / 2)
        }
        Compression::Zstd if differ => (compact.encode(compression)?, plain.len()),
        _ => return Ok(plain),
    };
    Ok(if compact.len() <= most { compact } else { plain })
}
