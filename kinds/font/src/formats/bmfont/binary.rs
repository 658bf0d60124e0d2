//! BMFont's binary form, version 3: blocks that each have a type and a length.

use sutler_core::{Error, ErrorKind, Result};

use super::description::{Char, Description, Line};
use super::{charset, invalid};

/// BMFont numbers the bits of its flags from the top, and some other tools from the bottom.
const UNICODE: u8 = 0x40 | 0x02;

/// `file` is what follows `BMF`.
pub(super) fn parse(file: &[u8]) -> Result<Description> {
    let (&version, mut rest) = file.split_first().ok_or_else(|| invalid("it is cut short"))?;
    if version != 3 {
        let cause = format!("it is a binary BMFont of version {version}, and only 3 is read");
        return Err(Error::new(ErrorKind::Unsupported, cause));
    }
    let mut description = Description::default();
    // Zeros after the last block are padding.
    let padding = rest.iter().rev().take_while(|&&byte| byte == 0).count();
    while rest.len() > padding {
        let (header, body) = rest
            .split_first_chunk::<5>()
            .ok_or_else(|| invalid("it is cut short in a block's header"))?;
        let (kind, len) = (header[0], u32_at(header, 1) as usize);
        let (block, after) = body.split_at_checked(len).ok_or_else(|| {
            invalid(format!("it is cut short: block {kind} has {} of its {len} bytes", body.len()))
        })?;
        read_block(kind, block, &mut description)
            .ok_or_else(|| invalid(format!("block {kind} cannot be {len} bytes long")))?;
        rest = after;
    }
    Ok(description)
}

fn read_block(kind: u8, block: &[u8], description: &mut Description) -> Option<()> {
    match kind {
        1 => {
            let (info, face) = block.split_first_chunk::<14>()?;
            description.size = i16_at(info, 0).into();
            description.charset = (info[2] & UNICODE == 0).then_some(info[3]);
            description.face = names(face).next().unwrap_or_default();
        }
        2 => {
            let common = block.first_chunk::<15>()?;
            let (height, base) = (u16_at(common, 0).into(), Some(i16_at(common, 2).into()));
            description.line = Some(Line { height, base });
            description.stated_pages = Some(u16_at(common, 8).into());
            description.channels = [common[12], common[13], common[14], common[11]];
        }
        3 => description.pages = (0..u16::MAX.into()).zip(names(block)).collect(),
        4 => description.chars.extend(records::<20>(block)?.iter().map(|char| Char {
            id: u32_at(char, 0),
            corner: [4, 6].map(|at| u16_at(char, at).into()),
            size: [8, 10].map(|at| u16_at(char, at).into()),
            offset: [12, 14].map(|at| i16_at(char, at).into()),
            advance: i16_at(char, 16).into(),
            page: char[18].into(),
            channels: char[19],
        })),
        5 => description.pairs.extend(
            (records::<10>(block)?.iter())
                .map(|pair| ((u32_at(pair, 0), u32_at(pair, 4)), f32::from(i16_at(pair, 8)))),
        ),
        _ => {}
    }
    Some(())
}

fn records<const N: usize>(block: &[u8]) -> Option<&[[u8; N]]> {
    let (records, rest) = block.as_chunks();
    rest.is_empty().then_some(records)
}

fn names(block: &[u8]) -> impl Iterator<Item = String> {
    let names = block.split(|&byte| byte == 0).filter(|name| !name.is_empty());
    names.map(|name| charset::decode(name).into_owned())
}

fn u16_at(bytes: &[u8], at: usize) -> u16 {
    u16::from_le_bytes([bytes[at], bytes[at + 1]])
}

fn i16_at(bytes: &[u8], at: usize) -> i16 {
    u16_at(bytes, at).cast_signed()
}

fn u32_at(bytes: &[u8], at: usize) -> u32 {
    u32::from(u16_at(bytes, at)) | u32::from(u16_at(bytes, at + 2)) << 16
}
