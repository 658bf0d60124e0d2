//! BMFont's binary form, version 3: blocks that each have a type and a length.

use sutler_core::vfs::ByteReader;
use sutler_core::{Error, Result};

use super::charset;
use super::description::{Char, Description};

/// BMFont numbers the bits of its flags from the top, and some other tools from the bottom.
const UNICODE: u8 = 0x40 | 0x02;

/// `file` is what follows `BMF`.
pub(super) fn parse(file: &[u8]) -> Result<Description> {
    let mut reader = ByteReader::new(file);
    let version = reader.u8()?;
    if version != 3 {
        let cause = format!("it is a binary BMFont of version {version}, and only 3 is read");
        return Err(Error::unsupported(cause));
    }
    let mut description = Description::default();
    // Zeros after the last block are padding.
    let padding = file.iter().rev().take_while(|&&byte| byte == 0).count();
    while reader.rest().len() > padding {
        let (kind, len) = (reader.u8()?, reader.u32()? as usize);
        let present = reader.rest().len();
        let Ok(block) = reader.take(len) else {
            let cause = format!("it is cut short: block {kind} has {present} of its {len} bytes");
            return Err(Error::invalid(cause));
        };
        read_block(kind, ByteReader::new(block), &mut description)
            .map_err(|_| Error::invalid(format!("block {kind} cannot be {len} bytes long")))?;
    }
    Ok(description)
}

fn read_block(kind: u8, mut block: ByteReader<'_>, description: &mut Description) -> Result<()> {
    match kind {
        1 => {
            description.size = block.i16()?.into();
            let [flags, charset] = block.array()?;
            description.charset = (flags & UNICODE == 0).then_some(charset);
            description.face = names(block.skip(10)?.rest()).next().unwrap_or_default();
        }
        2 => {
            description.line_height = Some(block.u16()?.into());
            description.base = Some(block.i16()?.into());
            description.stated_pages = Some(block.skip(4)?.u16()?.into());
            let [_, alpha, red, green, blue] = block.array()?;
            description.channels = [red, green, blue, alpha];
        }
        3 => description.pages = (0..u16::MAX.into()).zip(names(block.rest())).collect(),
        4 => {
            description.chars.reserve(block.rest().len() / 20);
            while !block.is_empty() {
                description.chars.push(char(&block.array()?)?);
            }
        }
        5 => {
            description.pairs.reserve(block.rest().len() / 10);
            while !block.is_empty() {
                description.pairs.push(((block.u32()?, block.u32()?), block.i16()?.into()));
            }
        }
        _ => {}
    }
    Ok(())
}

fn char(record: &[u8; 20]) -> Result<Char> {
    let mut record = ByteReader::new(record);
    Ok(Char {
        id: record.u32()?,
        corner: [record.u16()?.into(), record.u16()?.into()],
        size: [record.u16()?.into(), record.u16()?.into()],
        offset: [record.i16()?.into(), record.i16()?.into()],
        advance: record.i16()?.into(),
        page: record.u8()?.into(),
        channels: record.u8()?,
    })
}

fn names(block: &[u8]) -> impl Iterator<Item = String> {
    let names = block.split(|&byte| byte == 0).filter(|name| !name.is_empty());
    names.map(|name| charset::decode(name).into_owned())
}
