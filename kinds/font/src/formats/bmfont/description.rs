//! What a BMFont file says, whichever of the three forms it is in.

use std::collections::BTreeSet;

use sutler_core::{Error, ErrorKind, Result};

/// The binary form has a byte for a page's number.
const MAX_PAGES: usize = 256;

#[derive(Default)]
pub(super) struct Description {
    pub(super) face: String,
    pub(super) size: f32,
    /// The Windows character set that the ids are in, unless they are Unicode.
    pub(super) charset: Option<u8>,
    /// None if there is no `common` block.
    pub(super) line_height: Option<f32>,
    pub(super) base: Option<f32>,
    /// What red, green, blue and alpha hold: 0 to 2 for the glyph or its outline, 3 for zero and 4
    /// for one.
    pub(super) channels: [u8; 4],
    pub(super) distance_range: Option<f32>,
    pub(super) stated_pages: Option<u64>,
    /// Each page's id and file. Once checked, a char's page is an index into this.
    pub(super) pages: Vec<(i64, String)>,
    pub(super) chars: Vec<Char>,
    pub(super) pairs: Vec<((u32, u32), f32)>,
    /// What is wrong with the file, and was worked around.
    pub(super) warnings: Vec<String>,
}

pub(super) struct Char {
    pub(super) id: u32,
    pub(super) corner: [f32; 2],
    pub(super) size: [f32; 2],
    pub(super) offset: [f32; 2],
    pub(super) advance: f32,
    pub(super) page: i64,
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
    pub(super) fn compare_count(&mut self, stated: Option<u64>, listed: usize, what: &str) {
        if let Some(stated) = stated.filter(|&stated| stated != listed as u64) {
            self.warnings.push(format!("says that it has {stated} {what}, and lists {listed}"));
        }
    }

    /// The height that it states, or else one that holds its chars.
    pub(super) fn line_height(&mut self) -> Result<f32> {
        match self.line_height {
            None => Err(Error::invalid("it has no \"common\" block")),
            _ if self.chars.is_empty() => Err(Error::invalid("it has no chars")),
            Some(height) if height > 0.0 => Ok(height),
            Some(_) => {
                let bottoms = self.chars.iter().map(|char| char.offset[1] + char.size[1]);
                let height = bottoms.fold(self.size.abs().max(1.0), f32::max);
                self.warnings.push(format!("has no lineHeight above 0, so {height} is used"));
                Ok(height)
            }
        }
    }

    pub(super) fn check_pages(&mut self) -> Result<()> {
        self.pages.sort();
        self.pages.dedup();
        self.compare_count(self.stated_pages, self.pages.len(), "pages");
        let listed = self.pages.len();
        if listed > MAX_PAGES {
            let cause = format!("it has {listed} pages, and the limit is {MAX_PAGES}");
            return Err(Error::new(ErrorKind::TooLarge, cause));
        }
        if let Some(pair) = self.pages.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Error::invalid(format!("it lists page {} twice", pair[0].0)));
        }
        let used: BTreeSet<_> =
            self.chars.iter().filter(|char| !char.is_blank()).map(|char| char.page).collect();
        // With one page and one number for it, neither can be mistaken.
        if let ([(id, _)], Some(&page), 1) = (&mut self.pages[..], used.first(), used.len())
            && *id != page
        {
            self.warnings.push(format!("has its chars on page {page}, and lists only page {id}"));
            *id = page;
        }
        for (id, _) in self.pages.extract_if(.., |(_, file)| file.trim().is_empty()) {
            if used.contains(&id) {
                return Err(Error::invalid(format!("page {id} names no file")));
            }
            self.warnings.push(format!("names no file for page {id}, which it does not use"));
        }
        for char in self.chars.iter_mut().filter(|char| !char.is_blank()) {
            let Ok(index) = self.pages.binary_search_by_key(&char.page, |(id, _)| *id) else {
                let (id, page) = (char.id as i32, char.page);
                let cause = format!("char {id} is on page {page}, which it does not list");
                return Err(Error::invalid(cause));
            };
            char.page = index as i64;
        }
        Ok(())
    }
}
