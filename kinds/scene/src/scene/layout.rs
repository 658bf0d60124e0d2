//! The layout of vertices that a game asks for.

use std::str::FromStr;

use sutler_core::{Context, Error, ErrorKind, Result};

use super::{Attribute, VertexFormat};
use crate::settings::VertexSettings;

/// The flag that goes before the `vertices` setting.
pub(crate) const FLAG: &str = "Vertices";

/// The most sets of texture coordinates that a layout can name.
const MAX_UV_SETS: usize = 16;

const FORMATS: [(&str, VertexFormat); 9] = [
    ("float32", VertexFormat::Float32),
    ("unorm16", VertexFormat::Unorm16),
    ("snorm16", VertexFormat::Snorm16),
    ("unorm8", VertexFormat::Unorm8),
    ("snorm8", VertexFormat::Snorm8),
    ("uint16", VertexFormat::Uint16),
    ("uint8", VertexFormat::Uint8),
    ("oct16", VertexFormat::Oct16),
    ("oct8", VertexFormat::Oct8),
];

/// Which attributes a [`Geometry`](super::Geometry) has in which buffers, and in which formats. It is
/// parsed from the words of the `vertices` setting or the `Vertices` flag. An engine can
/// [provide](sutler_core::Registry::provide) one for the loads that have neither.
///
/// | Word | Gives |
/// |---|---|
/// | `floats` | Floats and 32-bit indices, which is the default |
/// | `quantized` | Whole numbers, and 16-bit indices where they fit |
/// | `interleaved` | One buffer, in place of one for each attribute |
/// | `tangents` | Tangents for every mesh with texture coordinates |
/// | `indices:uint16`, `indices:uint32` | Indices of that size, where they fit |
/// | `position`, `normal:oct16+uv` | One buffer with those attributes. A layout that lists buffers has no others. |
///
/// ```
/// use sutler::scene::{Attribute, VertexFormat, VertexLayout};
///
/// let layout: VertexLayout = "quantized position normal+uv:float32".parse()?;
/// assert_eq!(layout.buffers()[0], [(Attribute::Position, VertexFormat::Unorm16)]);
/// # Ok::<(), sutler::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VertexLayout {
    is_quantized: bool,
    is_interleaved: bool,
    has_tangents: bool,
    has_short_indices: bool,
    buffers: Vec<Vec<(Attribute, VertexFormat)>>,
}

impl VertexLayout {
    /// The buffers that it lists. With none, a geometry has whichever attributes its mesh has.
    pub fn buffers(&self) -> &[Vec<(Attribute, VertexFormat)>] {
        &self.buffers
    }

    /// The format of an attribute that it lists with none, or that it does not list.
    pub fn default_format(&self, attribute: Attribute) -> VertexFormat {
        attribute.formats()[usize::from(self.is_quantized)]
    }

    /// The layout that a load asks for. With no flag or setting, that is the last one that was
    /// [provided](sutler_core::Registry::provide).
    pub(crate) fn of(context: &mut Context<'_>) -> Result<Self> {
        let flag = context.flag(FLAG).map(String::from);
        match flag.or_else(|| context.setting_value(VertexSettings::VERTICES)) {
            Some(words) => words.parse(),
            None => Ok(context.provided::<Self>().last().cloned().unwrap_or_default()),
        }
    }

    /// The same with the word `tangents`, unless it lists its buffers.
    #[must_use]
    pub fn with_tangents(self) -> Self {
        Self { has_tangents: self.has_tangents || self.buffers.is_empty(), ..self }
    }

    /// Whether tangents are generated for a mesh that has none.
    pub(crate) fn has_tangents(&self) -> bool {
        self.has_tangents
    }

    /// Whether a mesh of so many vertices gets 16-bit indices.
    pub(crate) fn has_short_indices(&self, vertices: usize) -> bool {
        self.has_short_indices && vertices <= super::Indices::MAX_U16_VERTICES
    }

    /// An attribute's format, if each that a mesh has gets a buffer to itself.
    pub(crate) fn planar_format(&self, attribute: Attribute) -> Option<VertexFormat> {
        (self.buffers.is_empty() && !self.is_interleaved).then(|| self.default_format(attribute))
    }

    /// The buffers of a mesh that has these attributes.
    pub(crate) fn buffers_for(
        &self,
        attributes: impl Iterator<Item = Attribute>,
    ) -> Vec<Vec<(Attribute, VertexFormat)>> {
        if !self.buffers.is_empty() {
            return self.buffers.clone();
        }
        let all = attributes.map(|attribute| (attribute, self.default_format(attribute)));
        if self.is_interleaved { vec![all.collect()] } else { all.map(|one| vec![one]).collect() }
    }

    fn add_buffer(&mut self, word: &str) -> Result<()> {
        if !self.is_interleaved || self.buffers.is_empty() {
            self.buffers.push(Vec::new());
        }
        for item in word.split('+').filter(|item| !item.is_empty()) {
            let (name, format) = item.split_once(':').unzip();
            let attribute = attribute_named(name.unwrap_or(item))?;
            if self.buffers.iter().flatten().any(|&(other, _)| other == attribute) {
                return Err(refusal(format!("has \"{}\" twice", name.unwrap_or(item))));
            }
            let format = match format {
                Some(format) => format_named(format, attribute, item)?,
                None => self.default_format(attribute),
            };
            self.has_tangents |= attribute == Attribute::Tangent;
            self.buffers.last_mut().expect("one was added").push((attribute, format));
        }
        Ok(())
    }
}

impl FromStr for VertexLayout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.to_ascii_lowercase();
        // So that spaces around a `+` or a `:` do not start a buffer.
        let tidy = |text: &str, mark| Vec::from_iter(text.split(mark).map(str::trim)).join(mark);
        let text = tidy(&tidy(&text, "+"), ":");
        let (mut layout, mut buffers, mut short) = (Self::default(), Vec::new(), None);
        for word in text.split_whitespace() {
            match word {
                "floats" => layout.is_quantized = false,
                "quantized" | "quantised" => layout.is_quantized = true,
                "interleaved" => layout.is_interleaved = true,
                "tangents" => layout.has_tangents = true,
                "indices:uint16" => short = Some(true),
                "indices:uint32" => short = Some(false),
                _ => buffers.push(word),
            }
        }
        layout.has_short_indices = short.unwrap_or(layout.is_quantized);
        for word in &buffers {
            layout.add_buffer(word)?;
        }
        layout.buffers.retain(|buffer| !buffer.is_empty());
        let has_position = layout.buffers.iter().flatten().any(|own| own.0 == Attribute::Position);
        if !buffers.is_empty() && !has_position {
            return Err(refusal("lists attributes, and not \"position\""));
        }
        Ok(layout)
    }
}

fn attribute_named(name: &str) -> Result<Attribute> {
    let set = name.strip_prefix("uv").and_then(|set| set.parse().ok());
    Ok(match (name, set) {
        ("position", _) => Attribute::Position,
        ("normal", _) => Attribute::Normal,
        ("tangent", _) => Attribute::Tangent,
        ("uv", _) => Attribute::Uv(0),
        (_, Some(set @ ..MAX_UV_SETS)) => Attribute::Uv(set),
        ("color", _) => Attribute::Color,
        ("joints", _) => Attribute::Joints,
        ("weights", _) => Attribute::Weights,
        _ => {
            let words = "use floats, quantized, interleaved, tangents, indices:uint16 or \
                indices:uint32, or list position, normal, tangent, uv, uv1, color, joints and weights";
            return Err(refusal(format!("has the unknown word \"{name}\"")).with_remedy(words));
        }
    })
}

fn format_named(name: &str, attribute: Attribute, item: &str) -> Result<VertexFormat> {
    let allowed = || FORMATS.iter().filter(|(_, format)| attribute.formats().contains(format));
    allowed().find(|(own, _)| *own == name).map(|&(_, format)| format).ok_or_else(|| {
        let names = Vec::from_iter(allowed().map(|&(name, _)| name)).join(", ");
        refusal(format!("cannot have \"{item}\"")).with_remedy(format!("use one of {names}"))
    })
}

fn refusal(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::BadDescriptor, format!("the layout of vertices {cause}"))
}
