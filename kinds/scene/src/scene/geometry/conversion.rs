//! Puts a geometry in another layout, and gives its attributes as arrays.

use bytemuck::Pod;
use sutler_core::{Buffer, Error, Pool, Result};
use sutler_meshes::vertex::{Column, Scaling, VertexFormat};

use super::{Attribute, Bounds, Element, Geometry, Indices, VertexBuffer};
use crate::scene::{Values, VertexLayout};

impl Geometry {
    /// The same mesh in a layout. It is a clone if it has that layout already.
    ///
    /// # Errors
    /// If there is no memory for it, or a joint does not fit its format.
    pub fn with_layout(&self, layout: &VertexLayout, pool: &Pool) -> Result<Self> {
        self.with_layout_within(layout, self.bounds(), pool)
    }

    /// Positions that this quantizes are put on the grid of `bounds`, which holds the geometry's own.
    /// The primitives of a mesh share one, so that no cracks open between them.
    pub(crate) fn with_layout_within(
        &self,
        layout: &VertexLayout,
        bounds: Bounds,
        pool: &Pool,
    ) -> Result<Self> {
        if layout.has_tangents() && self.can_gain_tangents() {
            return self.with_tangents(0, pool)?.with_layout_within(layout, bounds, pool);
        }
        let is_short = layout.has_short_indices(self.vertex_count());
        let is_planar = |buffer: &VertexBuffer| match buffer.elements[..] {
            [only] => layout.planar_format(only.attribute) == Some(only.format),
            _ => false,
        };
        let has_wanted_indices = is_short == matches!(self.index_buffer(), Indices::U16(_));
        // Most loads end here, with nothing allocated.
        if has_wanted_indices && self.vertex_buffers().iter().all(is_planar) {
            return Ok(self.clone());
        }
        let wanted = layout.buffers_for(self.elements().map(|element| element.attribute));
        if has_wanted_indices
            && wanted.len() == self.vertex_buffers().len()
            && self.vertex_buffers().iter().zip(&wanted).all(|(own, wanted)| holds(own, wanted))
        {
            return Ok(self.clone());
        }
        // All is copied, as one buffer of a cooked geometry keeps its others in memory.
        let indices = self.index_buffer().resized(is_short, pool)?;
        let buffers = wanted.iter().map(|wanted| self.buffer_of(wanted, bounds, pool));
        let (buffers, morphs) = (buffers.collect::<Result<_>>()?, self.morphs().to_vec());
        Ok(Self::from_buffers(self.topology(), self.bounds(), indices, buffers, morphs))
    }

    fn buffer_of(
        &self,
        wanted: &[(Attribute, VertexFormat)],
        bounds: Bounds,
        pool: &Pool,
    ) -> Result<VertexBuffer> {
        let (mut elements, mut stride) = (Vec::new(), 0);
        for &(attribute, format) in wanted {
            let scaling = self.scaling_for(attribute, format, bounds)?;
            elements.push(Element { attribute, format, offset: stride, scaling });
            stride += format.size(attribute.components());
        }
        let mut bytes = pool.allocate(stride as u64 * self.vertex_count() as u64)?;
        for element in &elements {
            let to = element.column(stride);
            match (self.column(element.attribute), element.attribute) {
                (Some((from, source)), Attribute::Weights) => {
                    to.convert_weights_from(&mut bytes, &from, source)
                }
                (Some((from, source)), _) => to.convert_from(&mut bytes, &from, source),
                (None, attribute) => to.fill(&mut bytes, attribute.default_value()),
            }
        }
        Ok(VertexBuffer { bytes: bytes.freeze(), stride, elements: elements.into() })
    }

    /// What makes an attribute's values fit a format.
    fn scaling_for(
        &self,
        attribute: Attribute,
        format: VertexFormat,
        bounds: Bounds,
    ) -> Result<Scaling> {
        let Some((own, bytes)) = self.column(attribute) else { return Ok(Scaling::NONE) };
        Ok(match (attribute, format) {
            _ if own.format == format => own.scaling,
            (Attribute::Position, VertexFormat::Unorm16) => {
                let [min, max] = [bounds.min, bounds.max].map(|[x, y, z]| [x, y, z, 0.0]);
                Scaling::around(min, max)
            }
            (Attribute::Uv(_), VertexFormat::Unorm16) => {
                let [min, max] = own.range(bytes);
                Scaling::around(min, max)
            }
            (Attribute::Joints, VertexFormat::Uint8) => match self.highest_joint() {
                Some(joint @ 256..) => {
                    let error = Error::invalid(format!("a mesh uses joint {joint}"));
                    return Err(error.with_remedy("ask for joints:uint16 in its layout"));
                }
                _ => Scaling::NONE,
            },
            _ => Scaling::NONE,
        })
    }

    /// An attribute's column and the buffer that it is in, if the geometry has it.
    pub(crate) fn column(&self, attribute: Attribute) -> Option<(Column, &Buffer)> {
        self.vertex_buffers().iter().find_map(|buffer| {
            let element = buffer.elements.iter().find(|own| own.attribute == attribute)?;
            Some((buffer.column(element), &buffer.bytes))
        })
    }

    pub(crate) fn highest_joint(&self) -> Option<u16> {
        let (column, bytes) = self.column(Attribute::Joints)?;
        Some(column.range(bytes)[1].into_iter().fold(0.0, f32::max) as u16)
    }

    /// An attribute in its exact format, as an array of `T`. It is a copy unless it lies so already.
    pub(super) fn array<T: Pod>(&self, attribute: Attribute) -> Values<T> {
        let Some((own, source)) = self.column(attribute) else { return Values::empty() };
        let exact = Column::alone(attribute.formats()[0], attribute.components());
        match Values::sharing(source) {
            Some(values) if own == exact => values,
            _ => Values::unpooled(self.vertex_count(), |values| {
                exact.convert_from(bytemuck::cast_slice_mut(values), &own, source);
            }),
        }
    }
}

fn holds(buffer: &VertexBuffer, wanted: &[(Attribute, VertexFormat)]) -> bool {
    buffer.elements.iter().map(|own| (own.attribute, own.format)).eq(wanted.iter().copied())
}
