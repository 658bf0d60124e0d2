//! The medium of a pack that is held in memory, which never changes.

use std::sync::Arc;

use super::format::HEADER_LEN;
use super::medium::{Area, Medium};
use crate::disk::format::Format;
use crate::disk::tracked::Site;
use crate::{Buffer, Error, Result};

#[derive(Clone)]
pub(super) struct PackBytes {
    site: Site,
    bytes: Buffer,
}

impl PackBytes {
    pub(super) fn new(site: &Site, bytes: Buffer) -> Result<Self> {
        if !Format::starts_a_pack(&bytes) {
            return Err(Error::unsupported("this is not a Sutler pack"));
        }
        Ok(Self { site: site.clone(), bytes })
    }
}

impl Medium for PackBytes {
    fn headers(&self) -> Result<[Vec<u8>; 2]> {
        let mut copies = self.bytes.chunks(HEADER_LEN);
        Ok(std::array::from_fn(|_| copies.next().unwrap_or_default().to_vec()))
    }

    fn read(&self, area: Area, address: u64, into: &mut [u8]) -> Result<()> {
        let start = usize::try_from(area.offset_in_pack(address, into.len())).ok();
        let chunk = start.and_then(|start| self.bytes.get(start..)?.get(..into.len()));
        into.copy_from_slice(chunk.ok_or_else(|| self.site.damaged("the pack is cut short"))?);
        Ok(())
    }

    fn reopen(&self) -> Arc<dyn Medium> {
        Arc::new(self.clone())
    }
}
