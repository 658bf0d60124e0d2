//! The storage backend of a pack that is held in memory, which never changes.

use std::sync::Arc;

use super::format::HEADER_LEN;
use super::pack_file::copy_from;
use super::storage::{Area, Storage};
use crate::disk::format::Format;
use crate::disk::tracked::BackingFile;
use crate::{Buffer, Error, Result};

#[derive(Clone)]
pub(super) struct PackBytes {
    backing: BackingFile,
    bytes: Buffer,
}

impl PackBytes {
    pub(super) fn new(backing: &BackingFile, bytes: Buffer) -> Result<Self> {
        if !Format::starts_a_pack(&bytes) {
            return Err(Error::unsupported("this is not a Sutler pack"));
        }
        Ok(Self { backing: backing.clone(), bytes })
    }
}

impl Storage for PackBytes {
    fn headers(&self) -> Result<[Vec<u8>; 2]> {
        let mut copies = self.bytes.chunks(HEADER_LEN);
        Ok(std::array::from_fn(|_| copies.next().unwrap_or_default().to_vec()))
    }

    fn read(&self, area: Area, address: u64, into: &mut [u8]) -> Result<()> {
        let copied = copy_from(&self.bytes, area.offset_in_pack(address, into.len()), into);
        copied.ok_or_else(|| self.backing.damaged("the pack is cut short"))
    }

    fn reopen(&self) -> Arc<dyn Storage> {
        Arc::new(self.clone())
    }
}
