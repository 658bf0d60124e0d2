//! Gives tangents to a geometry that was loaded without them.

use sutler_core::{Pool, Result};

use super::{Attribute, Geometry, RawGeometry, Topology, mikktspace};
use crate::scene::Values;

impl Geometry {
    /// Whether it has no tangents, and all that they are made from.
    pub(crate) fn can_gain_tangents(&self) -> bool {
        self.topology() == Topology::Triangles
            && self.element(Attribute::Tangent).is_none()
            && self.element(Attribute::Normal).is_some()
            && self.uv_sets().len() > 0
    }

    /// The same in the default layout, with tangents that follow a set of texture coordinates.
    pub(crate) fn with_tangents(&self, uv_set: usize, pool: &Pool) -> Result<Self> {
        let mut raw = self.to_raw();
        mikktspace::generate(&mut raw, uv_set, pool)?;
        Self::from_valid(raw, pool)
    }

    /// One tangent for each vertex that it has: that of the first corner there.
    pub(super) fn unsplit_tangents(&self) -> Values<[f32; 4]> {
        let RawGeometry { indices, positions, normals, uvs, .. } = self.to_raw();
        let mut raw = RawGeometry { indices, positions, normals, uvs, ..RawGeometry::default() };
        // The pool only checks a size, and with no limit it refuses none.
        mikktspace::generate(&mut raw, 0, &Pool::with_limit(u64::MAX)).unwrap_or_default();
        // The copies of split vertices come last.
        raw.tangents.resize(self.vertex_count(), Attribute::Tangent.default_value());
        Values::unpooled(raw.tangents.len(), |own| own.copy_from_slice(&raw.tangents))
    }
}
