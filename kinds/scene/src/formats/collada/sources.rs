//! COLLADA's lists of numbers, and the accessors that make tables of them.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use sutler_core::Result;

use super::{Reader, Tag, address};
use crate::import::corners::ABSENT;
use crate::import::numbers::{leading_integer, leading_real, quote};
use crate::import::report::Report;

/// Rows of numbers, all of which are within its array.
pub(super) struct Source {
    numbers: Rc<Vec<f32>>,
    offset: usize,
    stride: usize,
    pub(super) count: usize,
    /// Where in a row its named parameters are. Those with no name are to be passed over.
    pub(super) columns: Vec<usize>,
}

impl Source {
    pub(super) fn row(&self, row: usize) -> &[f32] {
        let rest = &self.numbers[self.offset + row * self.stride..];
        &rest[..self.stride.min(rest.len())]
    }

    /// A row's first columns, with those of `absent` for any that there are not.
    pub(super) fn vector<const N: usize>(&self, row: u32, mut absent: [f32; N]) -> [f32; N] {
        if (row as usize) < self.count {
            let row = self.row(row as usize);
            let values = self.columns.iter().filter_map(|&column| row.get(column));
            for (to, from) in absent.iter_mut().zip(values) {
                *to = *from;
            }
        }
        absent
    }

    /// Every number from the first row on.
    pub(super) fn numbers(&self) -> &[f32] {
        &self.numbers[self.offset..]
    }
}

fn list<T>(
    tag: Tag<'_>,
    noun: &str,
    parse: impl Fn(&[u8]) -> Option<(T, usize)>,
) -> Result<Vec<T>> {
    let (mut rest, mut list) = (tag.0.text().as_bytes(), Vec::new());
    while !rest.is_empty() {
        // Some exporters put a comma before the space.
        let found = parse(rest)
            .map(|(item, len)| (item, len + usize::from(rest.get(len) == Some(&b','))))
            .filter(|(_, len)| rest.get(*len).is_none_or(u8::is_ascii_whitespace));
        let (item, len) = found.ok_or_else(|| {
            tag.error(format!("{} in <{}> is not {noun}", quote(rest), tag.0.name()))
        })?;
        list.push(item);
        rest = rest[len..].trim_ascii_start();
    }
    Ok(list)
}

pub(super) fn reals(tag: Tag<'_>) -> Result<Vec<f32>> {
    list(tag, "a number", |text| leading_real(text, true))
}

/// Those of a colour or a float, which any number of materials may read.
pub(super) fn few_reals(tag: Tag<'_>) -> Result<Vec<f32>> {
    let is_short = tag.0.text().len() <= 4096;
    if is_short { reals(tag) } else { Err(tag.error("a colour or a float is too long")) }
}

/// A negative one, which exporters write for a value that they do not have, is [`ABSENT`].
pub(super) fn indices(tag: Tag<'_>) -> Result<Vec<u32>> {
    let index =
        |number: i64| if number < 0 { ABSENT } else { number.min(i64::from(ABSENT) - 1) as u32 };
    list(tag, "a whole number", |text| {
        leading_integer(text).map(|(number, len)| (index(number), len))
    })
}

/// Notes a `count` that is not what the element holds. What it holds is what is read.
pub(super) fn check_count(tag: Tag<'_>, found: usize, report: &mut Report) {
    if let Some(stated) = tag.text("count").filter(|stated| stated.parse() != Ok(found)) {
        let (name, line) = (tag.0.name(), tag.0.line());
        report.repair(format!("counts {stated} in the <{name}> on line {line}, which has {found}"));
    }
}

/// The one number in a child, if there is such a child and it is not empty.
pub(super) fn real_in(tag: Tag<'_>, name: &str) -> Result<Option<f32>> {
    Ok(tag.child(name).map(reals).transpose()?.and_then(|numbers| numbers.first().copied()))
}

/// The `input` among a tag's children that has this semantic.
pub(super) fn input<'a>(tag: Tag<'a>, semantic: &str) -> Option<Tag<'a>> {
    tag.all("input")
        .find(|input| input.text("semantic").is_some_and(|own| own.eq_ignore_ascii_case(semantic)))
}

pub(super) fn needed_input<'a>(tag: Tag<'a>, semantic: &str) -> Result<Tag<'a>> {
    input(tag, semantic)
        .ok_or_else(|| tag.error(format!("<{}> has no {semantic} input", tag.0.name())))
}

/// The numbers that an `input` refers to.
pub(super) fn source<'a>(reader: &mut Reader<'a>, input: Tag<'a>) -> Result<Source> {
    let source = reader.index.need(input, "source", &["source"])?;
    let accessor = source
        .child("technique_common")
        .or(source.child("technique"))
        .and_then(|inner| inner.child("accessor"));
    let array = source.child("float_array").or(source.child("int_array"));
    let array = match (array, accessor) {
        (Some(array), _) => array,
        (None, Some(accessor)) => {
            reader.index.need(accessor, "source", &["float_array", "int_array"])?
        }
        (None, None) => return Err(source.error("<source> has no numbers")),
    };
    let numbers = match reader.cache.arrays.entry(address(array)) {
        Entry::Occupied(parsed) => parsed.get().clone(),
        Entry::Vacant(entry) => {
            let numbers = reals(array)?;
            check_count(array, numbers.len(), &mut reader.builder.report);
            entry.insert(numbers.into()).clone()
        }
    };
    let accessor = accessor.unwrap_or(source);
    let stride: usize = accessor.number("stride")?.unwrap_or(1).max(1);
    let offset = accessor.number("offset")?.unwrap_or(0).min(numbers.len());
    let (mut columns, mut next) = (Vec::new(), 0);
    for param in accessor.all("param").take(16) {
        let width = match param.text("type") {
            Some("float2") => 2,
            Some("float3") => 3,
            Some("float4") => 4,
            _ => 1,
        };
        columns.extend((next..next + width).filter(|_| param.text("name").is_some()));
        next += width;
    }
    if columns.is_empty() {
        columns.extend(0..stride.min(4));
    }
    // Exporters' counts are often wrong, and an index past the real one is caught where it is used.
    let len = numbers.len() - offset;
    let count = len / stride + usize::from(len % stride > columns[columns.len() - 1]);
    Ok(Source { numbers, offset, stride, count, columns })
}

/// The words that an `input` refers to.
pub(super) fn words<'a>(reader: &mut Reader<'a>, input: Tag<'a>) -> Result<Vec<&'a str>> {
    let source = reader.index.need(input, "source", &["source"])?;
    let array =
        ["Name_array", "IDREF_array", "SIDREF_array"].iter().find_map(|name| source.child(name));
    let text = array.map_or("", |array| array.0.text());
    reader.builder.spend(text.len(), 1)?;
    Ok(text.split_ascii_whitespace().collect())
}
