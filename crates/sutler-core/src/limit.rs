//! The bounds on what one file may come to. Each is an import setting, so a project can move it.

#![allow(missing_docs)]

use crate::{Context, Error, ErrorKind, Result};

#[derive(Clone, Copy, Debug)]
pub struct Limit {
    key: &'static str,
    pub most: usize,
}

impl Limit {
    /// Deep enough for any real file, and shallow enough for code that walks one by recursion.
    pub const DEPTH: Self = Self { key: "limit_depth", most: 256 };
    pub const XML_NODES: Self = Self { key: "limit_xml_nodes", most: 20_000_000 };
    /// A few small files that each place the next several times could come to any number.
    pub const NODES: Self = Self { key: "limit_nodes", most: 1 << 20 };
    /// Cutting a polygon that crosses itself takes far more than linear time.
    pub const CORNERS: Self = Self { key: "limit_corners", most: 16_384 };
    pub const FRAMES: Self = Self { key: "limit_frames", most: 1 << 20 };
    /// Linked cels and tiles let a small file ask for any amount of drawing. This takes some seconds.
    pub const MEGAPIXELS: Self = Self { key: "limit_megapixels", most: 2000 };
    pub const SHADER_BYTES: Self = Self { key: "limit_shader_bytes", most: 16 << 20 };

    /// As the settings have it for the file that is being loaded.
    pub fn of(self, context: &mut Context<'_>) -> Self {
        let own = context.setting(self.key).and_then(|most| most.parse().ok());
        Self { most: own.unwrap_or(self.most), ..self }
    }

    /// Refuses a `count` past it, in words such as "it has" and "nodes".
    pub fn check(self, count: usize, before: &str, after: &str) -> Result<()> {
        if count <= self.most { Ok(()) } else { Err(self.passed(before, after)) }
    }

    pub fn passed(self, before: &str, after: &str) -> Error {
        self.refusal(format!("{before} more than {} {after}", self.most))
    }

    pub fn refusal(self, cause: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::TooLarge, cause)
            .with_remedy(format!("if that is meant, raise {} in sutler.toml", self.key))
    }
}
