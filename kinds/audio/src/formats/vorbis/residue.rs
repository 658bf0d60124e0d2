//! Residues: a spectrum's detail, added up from codebook vectors in as many as eight passes.

use fearless_simd::{Level, dispatch};

use super::Channel;
use super::aligned::Aligned;
use super::bits::Bits;
use super::codebook::Codebook;

pub(super) struct Residue {
    kind: Kind,
    begin: usize,
    end: usize,
    partition_len: usize,
    class_book: usize,
    /// For each class of partition, its book in each pass.
    books: Vec<[Option<u8>; 8]>,
    passes: usize,
}

#[derive(PartialEq)]
enum Kind {
    /// Type 0: a vector's values are spread across its partition.
    Spread,
    /// Type 1: they are adjacent.
    Adjacent,
    /// Type 2: they are adjacent in the interleaving of all channels.
    Interleaved,
}

#[derive(Default)]
pub(super) struct Scratch {
    /// A row for each coded channel, or one for them all.
    values: Aligned,
    /// Each partition's offset in `values`, and its class.
    classes: Vec<(u32, u8)>,
    /// The offsets of the partitions in one pass, and their books.
    pending: Vec<(u32, u8)>,
}

impl Scratch {
    /// For `lines` in all channels together.
    pub(super) fn new(lines: usize) -> Self {
        Self { values: Aligned::zeros(lines), ..Self::default() }
    }
}

impl Residue {
    pub(super) fn parse(bits: &mut Bits<'_>, codebooks: &[Codebook]) -> Option<Self> {
        let kind =
            [Kind::Spread, Kind::Adjacent, Kind::Interleaved].into_iter().nth(bits.read(16)?)?;
        let (begin, end, partition_len) = (bits.read(24)?, bits.read(24)?, bits.read(24)? + 1);
        let classes = bits.read(6)? + 1;
        let can_classify = |&book: &usize| (1..=64).contains(&codebooks[book].dimensions);
        let class_book = bits.index(8, codebooks.len()).filter(can_classify)?;
        let masks = (0..classes)
            .map(|_| Some(bits.read(3)? | if bits.flag()? { bits.read(5)? << 3 } else { 0 }));
        let masks = masks.collect::<Option<Vec<_>>>()?;
        let mut books = vec![[None; 8]; classes];
        let mut passes = 1;
        for (books, mask) in books.iter_mut().zip(masks) {
            for pass in (0..8).filter(|pass| mask >> pass & 1 == 1) {
                books[pass] = Some(bits.index(8, codebooks.len())? as u8);
                passes = passes.max(pass + 1);
            }
        }
        Some(Self { kind, begin, end, partition_len, class_book, books, passes })
    }

    /// Sets the first `len` lines of each member's spectrum, and gives the index from which they
    /// are all zero.
    #[inline(always)]
    pub(super) fn read(
        &self,
        bits: &mut Bits<'_>,
        books: &[Codebook],
        len: usize,
        channels: &mut [Channel],
        members: &[usize],
        scratch: &mut Scratch,
    ) -> usize {
        let coded = members.iter().filter(|&&member| channels[member].has_residue).count();
        let interleaved = self.kind == Kind::Interleaved && coded > 0;
        let (rows, row_len) = if interleaved { (1, len * members.len()) } else { (coded, len) };
        scratch.values[..rows * row_len].fill(0.0);
        if rows > 0 {
            self.read_rows(bits, books, [rows, row_len], scratch);
        }

        let values = &scratch.values[..rows * row_len];
        if !interleaved {
            let mut rows = values.chunks_exact(len);
            for &member in members {
                let Channel { has_residue, spectrum, .. } = &mut channels[member];
                match if *has_residue { rows.next() } else { None } {
                    Some(row) => spectrum[..len].copy_from_slice(row),
                    None => spectrum[..len].fill(0.0),
                }
            }
            return self.end.min(len);
        }
        if let Some([left, right]) =
            members.try_into().ok().and_then(|pair| channels.get_disjoint_mut(pair).ok())
        {
            let lines = left.spectrum.iter_mut().zip(right.spectrum.iter_mut());
            for ((left, right), &[l, r]) in lines.zip(values.as_chunks().0) {
                (*left, *right) = (l, r);
            }
        } else {
            for (at, &member) in members.iter().enumerate() {
                let lines =
                    channels[member].spectrum.iter_mut().zip(values.chunks_exact(members.len()));
                for (line, all) in lines {
                    *line = all[at];
                }
            }
        }
        self.end.div_ceil(members.len()).min(len)
    }

    #[inline(never)]
    fn read_rows(
        &self,
        bits: &mut Bits<'_>,
        books: &[Codebook],
        size: [usize; 2],
        scratch: &mut Scratch,
    ) {
        dispatch!(Level::new(), _ => {
            // A copy of the reader can stay in registers.
            let mut local = *bits;
            // A packet may stop anywhere; what was read by then stands.
            match self.read_passes(&mut local, books, size, scratch) {
                Some(()) => *bits = local,
                None => bits.finish(),
            }
        })
    }

    #[inline(always)]
    fn read_passes(
        &self,
        bits: &mut Bits<'_>,
        books: &[Codebook],
        [rows, row_len]: [usize; 2],
        scratch: &mut Scratch,
    ) -> Option<()> {
        let Scratch { classes, values, pending } = scratch;
        let values = &mut **values;
        let partitions = self.end.min(row_len).saturating_sub(self.begin) / self.partition_len;
        let start_of = |partition: usize, row: usize| {
            row * row_len + self.begin + partition * self.partition_len
        };
        let class_book = &books[self.class_book];
        classes.resize(partitions * rows, (0, 0));

        // The first pass also gives the classes, several at a time as the digits of one entry.
        let radix = self.books.len() as u64;
        let reciprocal = (1u64 << 32).div_ceil(radix);
        for first in (0..partitions).step_by(class_book.dimensions) {
            for row in 0..rows {
                let mut digits = class_book.read(bits)? as u64;
                for partition in (first..first + class_book.dimensions).rev() {
                    // An exact division, since there are under 2²⁴ entries and 2⁸ classes.
                    let rest = (digits * reciprocal) >> 32;
                    if let Some(slot) = classes.get_mut(partition * rows + row) {
                        *slot = (start_of(partition, row) as u32, (digits - rest * radix) as u8);
                    }
                    digits = rest;
                }
            }
            let end = partitions.min(first + class_book.dimensions);
            for &(start, class) in &classes[first * rows..end * rows] {
                if let Some(book) = self.books[usize::from(class)][0] {
                    self.add(bits, &books[usize::from(book)], &mut values[start as usize..])?;
                }
            }
        }

        pending.resize(classes.len(), (0, 0));
        for pass in 1..self.passes {
            // Which partitions take part is unpredictable, so they are listed without a branch.
            let mut count = 0;
            for &(start, class) in classes.iter() {
                let book = self.books[usize::from(class)][pass];
                pending[count] = (start, book.unwrap_or(0));
                count += usize::from(book.is_some());
            }
            for &(start, book) in &pending[..count] {
                self.add(bits, &books[usize::from(book)], &mut values[start as usize..])?;
            }
        }
        Some(())
    }

    /// Adds to the partition that `values` starts with.
    #[inline(always)]
    fn add(&self, bits: &mut Bits<'_>, book: &Codebook, values: &mut [f32]) -> Option<()> {
        let partition = &mut values[..self.partition_len];
        match book.dimensions {
            0 => None,
            dimensions if self.kind == Kind::Spread => {
                let stride = partition.len() / dimensions;
                for first in 0..stride {
                    let lines = partition[first..].iter_mut().step_by(stride);
                    for (line, value) in lines.zip(book.read_vector(bits)?) {
                        *line += value;
                    }
                }
                Some(())
            }
            1 => add_adjacent::<1>(bits, book, partition),
            2 if partition.len().is_multiple_of(2) => add_adjacent::<2>(bits, book, partition),
            4 if partition.len().is_multiple_of(4) => add_adjacent::<4>(bits, book, partition),
            8 if partition.len().is_multiple_of(8) => add_adjacent::<8>(bits, book, partition),
            dimensions => {
                for lines in partition.chunks_mut(dimensions) {
                    for (line, value) in lines.iter_mut().zip(book.read_vector(bits)?) {
                        *line += value;
                    }
                }
                Some(())
            }
        }
    }
}

/// The decoder's hottest loop.
#[inline(always)]
fn add_adjacent<const N: usize>(
    bits: &mut Bits<'_>,
    book: &Codebook,
    partition: &mut [f32],
) -> Option<()> {
    let (code, vectors) = (book.code.reader(), book.vectors.as_chunks::<N>().0);
    let add = |lines: &mut [f32; N], row: usize| {
        for (line, value) in lines.iter_mut().zip(*vectors.get(row)?) {
            *line += value;
        }
        Some(())
    };
    let (fours, rest) = partition.as_chunks_mut::<N>().0.as_chunks_mut::<4>();
    for [a, b, c, d] in fours {
        bits.refill();
        add(a, code.read(bits)?)?;
        add(b, code.read(bits)?)?;
        add(c, code.read(bits)?)?;
        add(d, code.read(bits)?)?;
    }
    for lines in rest {
        bits.refill();
        add(lines, code.read(bits)?)?;
    }
    Some(())
}
