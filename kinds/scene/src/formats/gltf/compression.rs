//! Compressed buffer views and primitives. A build that lacks a codec's feature reads the file's
//! uncompressed fallback, and names the feature if there is none.

#[cfg(feature = "draco")]
mod draco;
#[cfg(feature = "meshopt")]
mod meshopt;

use std::collections::BTreeMap;

use sutler_core::Error;

use super::elements::Elements;
use super::json;
#[cfg(not(all(feature = "draco", feature = "meshopt")))]
use super::{Reader, Result};
#[cfg(feature = "draco")]
pub(super) use draco::decode_primitive;
#[cfg(feature = "meshopt")]
pub(super) use meshopt::decode_views;

/// Each extension, with the feature that reads it and whether that is on.
pub(super) const EXTENSIONS: [(&str, &str, bool); 3] = [
    ("EXT_meshopt_compression", "meshopt", cfg!(feature = "meshopt")),
    ("KHR_meshopt_compression", "meshopt", cfg!(feature = "meshopt")),
    ("KHR_draco_mesh_compression", "draco", cfg!(feature = "draco")),
];

/// What a primitive's Draco data holds.
pub(super) struct DracoMesh {
    pub(super) vertex_count: usize,
    /// Three indices for each.
    pub(super) triangles: Vec<u32>,
    /// By their names in the primitive.
    pub(super) attributes: BTreeMap<String, Elements<Vec<u8>>>,
}

pub(super) fn missing_feature(feature: &str) -> Error {
    Error::unsupported(format!("it is compressed, and needs sutler's `{feature}` feature"))
}

/// Whether a buffer only repeats what is compressed, so that it need not be read.
pub(super) fn is_spare(buffer: &json::Buffer) -> bool {
    cfg!(feature = "meshopt") && buffer.extensions.meshopt.fallback
}

#[cfg(not(feature = "meshopt"))]
pub(super) fn decode_views(reader: &mut Reader<'_>) -> Result<()> {
    let lacks_fallback = |(number, view): (usize, &json::View)| {
        view.extensions.meshopt.is_some() && reader.accessors.view(number).is_err()
    };
    if reader.root.buffer_views.iter().enumerate().any(lacks_fallback) {
        return Err(missing_feature("meshopt"));
    }
    Ok(())
}

#[cfg(not(feature = "draco"))]
pub(super) fn decode_primitive(
    reader: &mut Reader<'_>,
    primitive: &json::Primitive,
) -> Result<Option<DracoMesh>> {
    if primitive.extensions.draco.is_some()
        && reader.accessors.get(primitive.attributes["POSITION"])?.buffer_view.is_none()
    {
        return Err(missing_feature("draco"));
    }
    Ok(None)
}
