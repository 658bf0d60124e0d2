//! What a BMFont file says, whichever of the three forms it is in.

use super::invalid;
use crate::{Error, ErrorKind, Result};

/// The binary form has a byte for a page's number.
const MAX_PAGES: usize = 256;

#[derive(Default)]
pub(super) struct Description {
    pub(super) face: String,
    pub(super) size: f32,
    /// The Windows character set that the ids are in, unless they are Unicode.
    pub(super) charset: Option<u8>,
    pub(super) line: Option<Line>,
    /// What red, green, blue and alpha hold: 0 to 2 for the glyph or its outline, 3 for zero and 4
    /// for one.
    pub(super) channels: [u8; 4],
    pub(super) distance_range: Option<f32>,
    pub(super) stated_pages: usize,
    /// Each page's id and file. Once checked, an id is its place here.
    pub(super) pages: Vec<(usize, String)>,
    pub(super) chars: Vec<Char>,
    pub(super) pairs: Vec<((u32, u32), f32)>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Line {
    pub(super) height: f32,
    pub(super) base: f32,
}

pub(super) struct Char {
    pub(super) id: u32,
    pub(super) corner: [f32; 2],
    pub(super) size: [f32; 2],
    pub(super) offset: [f32; 2],
    pub(super) advance: f32,
    pub(super) page: usize,
    /// A bit for each of blue, green, red and alpha.
    pub(super) channels: u8,
}

impl Char {
    pub(super) fn is_blank(&self) -> bool {
        self.size.iter().any(|&side| side < 1.0)
    }

    /// The one channel that it is packed into, with red as 0.
    pub(super) fn channel(&self) -> Option<u8> {
        [4, 2, 1, 8].iter().position(|&bit| bit == self.channels).map(|channel| channel as u8)
    }
}

impl Description {
    pub(super) fn check(&mut self) -> Result<()> {
        let line = self.line.ok_or_else(|| invalid("it has no \"common\" block"))?;
        if line.height <= 0.0 {
            return Err(invalid(format!("its lineHeight is {}", line.height)));
        }
        let (stated, listed) = (self.stated_pages, self.pages.len());
        if listed > MAX_PAGES {
            let cause = format!("it has {listed} pages, and the limit is {MAX_PAGES}");
            return Err(Error::new(ErrorKind::TooLarge, cause));
        }
        if stated > listed {
            return Err(invalid(format!("it says it has {stated} pages, and lists {listed}")));
        }
        self.pages.sort();
        for (place, (id, file)) in self.pages.iter().enumerate() {
            if *id != place {
                return Err(invalid(format!("it lists page {id} where page {place} should be")));
            }
            if file.trim().is_empty() {
                return Err(invalid(format!("page {id} names no file")));
            }
        }
        if self.chars.is_empty() {
            return Err(invalid("it has no chars"));
        }
        match self.chars.iter().find(|char| char.page >= listed && !char.is_blank()) {
            Some(Char { id, page, .. }) => {
                Err(invalid(format!("char {} is on page {page}, of {listed} pages", *id as i32)))
            }
            None => Ok(()),
        }
    }
}
