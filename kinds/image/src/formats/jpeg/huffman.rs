//! JPEG's Huffman tables, in a form that finds most codes with one look-up.

/// Codes of up to this many bits are looked up directly.
const DIRECT_BITS: usize = 10;

/// What a Huffman code says of the next coefficient. It is one word, so that one load gives it all.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Code(u32);

impl Code {
    const NONE: Self = Self(0);
    /// Added to the run of a code that ends its block, which so goes past the last coefficient.
    pub(super) const END: usize = 64;

    /// For a symbol whose code has `len` bits.
    fn new(len: usize, symbol: u8) -> Self {
        let (run, size) = (u32::from(symbol >> 4), u32::from(symbol & 0xf));
        // With no value, only the longest run stands for zeros.
        let end = if size == 0 && run < 15 { Self::END as u32 } else { 0 };
        Self((len as u32 + size) | (end + run) << 8 | ((1 << size) - 1) << 16)
    }

    /// The bits of the code and of the value after it, which are at most 31.
    #[inline(always)]
    pub(super) fn len(self) -> u32 {
        self.0 & 63
    }

    /// The zeros before the coefficient, plus [`END`](Self::END) if there is none.
    #[inline(always)]
    pub(super) fn run(self) -> usize {
        usize::from((self.0 >> 8) as u8)
    }

    /// A one for each bit of the value.
    #[inline(always)]
    pub(super) fn mask(self) -> u32 {
        self.0 >> 16
    }
}

pub(super) struct Table {
    direct: [Code; 1 << DIRECT_BITS],
    /// All the codes, from the shortest.
    codes: Vec<Code>,
    /// For each length from 1: the number after its last code, and how many codes end there.
    ends: [(usize, usize); 16],
}

/// Stands for a table that the file does not define, so that using it is an error.
static EMPTY: Table = Table::empty();

impl Table {
    const fn empty() -> Self {
        Self { direct: [Code::NONE; _], codes: Vec::new(), ends: [(0, 0); _] }
    }

    /// From the number of codes of each length, and their symbols. Gives `None` if they do not fit.
    fn new(counts: &[u8; 16], symbols: &[u8]) -> Option<Box<Self>> {
        let mut table = Box::new(Self::empty());
        table.codes.reserve(symbols.len());
        let (mut symbols, mut next) = (symbols.iter(), 0);
        for (len, &count) in (1..=16).zip(counts) {
            if next + usize::from(count) > 1 << len {
                return None;
            }
            for symbol in symbols.by_ref().take(count.into()) {
                let code = Code::new(len, *symbol);
                table.codes.push(code);
                if let Some(spare) = DIRECT_BITS.checked_sub(len) {
                    table.direct[next << spare..][..1 << spare].fill(code);
                }
                next += 1;
            }
            table.ends[len - 1] = (next, table.codes.len());
            next *= 2;
        }
        Some(table)
    }

    /// The code that the highest of `bits` start with.
    #[inline(always)]
    pub(super) fn find(&self, bits: u64) -> Option<Code> {
        let code = self.direct[(bits >> (64 - DIRECT_BITS)) as usize];
        if code != Code::NONE {
            return Some(code);
        }
        std::hint::cold_path();
        for (extra, &(end, count)) in self.ends[DIRECT_BITS..].iter().enumerate() {
            let number = (bits >> (63 - DIRECT_BITS - extra)) as usize;
            if number < end {
                return self.codes.get(count.wrapping_sub(end - number)).copied();
            }
        }
        None
    }
}

/// Four tables for DC coefficients, and four for AC.
#[derive(Default)]
pub(super) struct Tables([[Option<Box<Table>>; 4]; 2]);

impl Tables {
    /// Adds or replaces those that a segment defines.
    pub(super) fn read(&mut self, mut segment: &[u8]) -> Option<()> {
        while let Some((&name, rest)) = segment.split_first() {
            let (counts, rest) = rest.split_first_chunk::<16>()?;
            let count = counts.iter().map(|&count| usize::from(count)).sum();
            let symbols;
            (symbols, segment) = rest.split_at_checked(count).filter(|_| count <= 256)?;
            let (class, id) = (usize::from(name >> 4), usize::from(name & 0xf));
            if class == 0 && symbols.iter().any(|&size| size > 15) {
                return None;
            }
            *self.0.get_mut(class)?.get_mut(id)? = Some(Table::new(counts, symbols)?);
        }
        Some(())
    }

    /// A frame of Motion JPEG defines no tables, and means the standard's examples.
    pub(super) fn fall_back_on_standard(&mut self) {
        if self.0.as_flattened().iter().any(Option::is_some) {
            return;
        }
        let sizes = Vec::from_iter(0..12);
        for (table, counts) in self.0[0].iter_mut().zip(&STANDARD_DC) {
            *table = Table::new(counts, &sizes);
        }
        for (table, (counts, short)) in self.0[1].iter_mut().zip(&STANDARD_AC) {
            let is_long = |symbol: &u8| matches!(symbol & 0xf, 1..=10) && !short.contains(symbol);
            let symbols = short.iter().copied().chain((0..=u8::MAX).filter(is_long));
            *table = Table::new(counts, &Vec::from_iter(symbols));
        }
    }

    /// The DC and the AC table that a byte of a scan's header names.
    pub(super) fn named(&self, ids: u8) -> [&Table; 2] {
        [(0, ids >> 4), (1, ids & 0xf)].map(|(class, id)| {
            self.0[class].get(usize::from(id)).and_then(Option::as_deref).unwrap_or(&EMPTY)
        })
    }
}

/// The counts of codes in tables K.3 and K.4, for luminance and chrominance.
const STANDARD_DC: [[u8; 16]; 2] = [
    [0, 1, 5, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0],
    [0, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0],
];

/// Those in tables K.5 and K.6, and the symbols of fewer than 16 bits. The rest follow in order.
const STANDARD_AC: [([u8; 16], &[u8]); 2] = [
    (
        [0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125],
        &[
            0x01, 0x02, 0x03, 0x00, 0x04, 0x11, 0x05, 0x12, 0x21, 0x31, 0x41, 0x06, 0x13, 0x51,
            0x61, 0x07, 0x22, 0x71, 0x14, 0x32, 0x81, 0x91, 0xa1, 0x08, 0x23, 0x42, 0xb1, 0xc1,
            0x15, 0x52, 0xd1, 0xf0, 0x24, 0x33, 0x62, 0x72, 0x82,
        ],
    ),
    (
        [0, 2, 1, 2, 4, 4, 3, 4, 7, 5, 4, 4, 0, 1, 2, 119],
        &[
            0x00, 0x01, 0x02, 0x03, 0x11, 0x04, 0x05, 0x21, 0x31, 0x06, 0x12, 0x41, 0x51, 0x07,
            0x61, 0x71, 0x13, 0x22, 0x32, 0x81, 0x08, 0x14, 0x42, 0x91, 0xa1, 0xb1, 0xc1, 0x09,
            0x23, 0x33, 0x52, 0xf0, 0x15, 0x62, 0x72, 0xd1, 0x0a, 0x16, 0x24, 0x34, 0xe1, 0x25,
            0xf1,
        ],
    ),
];
