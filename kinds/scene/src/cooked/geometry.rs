//! One geometry of a cooked scene.

use sutler_core::wire::{self, malformed};
use sutler_core::{Buffer, Pool, Result};

use super::plain::PlainGeometry;
use crate::scene::{Geometry, VertexLayout};

pub(super) fn encode(geometry: &Geometry) -> Vec<u8> {
    wire::encode(&PlainGeometry::of(geometry))
}

/// The geometry, checked. The caller converts what is not yet in `layout`.
pub(super) fn decode(bytes: &Buffer, _: &VertexLayout, pool: &Pool) -> Result<Geometry> {
    wire::decode::<PlainGeometry>(bytes, pool)?.into_geometry(pool)?.ok_or_else(malformed)
}
