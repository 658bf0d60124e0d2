//! What a store asks of the file that it lives in, which is a pack or a SQLite database.

use std::sync::Arc;

use super::format::{Header, Location};
use super::plan::Plan;
use super::record::{Blob, Record};
use super::snapshot::Snapshot;
use crate::disk::lock::WriteLock;
use crate::disk::tracked::BackingFile;
use crate::{Error, Fields, Result};

/// The sorts of chunk. A database keeps blocks in a table of their own.
#[derive(Clone, Copy)]
pub(super) enum Area {
    Block,
    /// A block that is a whole file.
    OnlyBlock,
    /// A block or a table that lies with the heads of other files. Only a pack has those.
    Gathered,
    Table,
    /// The first or the second copy of an index node or a root record.
    Index(u8),
}

impl Area {
    /// A pack keeps the copies of a chunk end to end.
    pub(super) fn offset_in_pack(self, address: u64, len: usize) -> u64 {
        match self {
            Self::Index(copy) => address.saturating_add(u64::from(copy) * len as u64),
            _ => address,
        }
    }
}

/// The defaults suit one that never changes.
pub(super) trait Storage: Send + Sync {
    /// The header's two copies as they are now.
    fn headers(&self) -> Result<[Vec<u8>; 2]>;

    /// Fills `into` with the chunk at `address`, unchecked. In a pack, it can be several adjacent blocks.
    fn read(&self, area: Area, address: u64, into: &mut [u8]) -> Result<()>;

    /// The same, and then has `check` pass the bytes. So a backend can first try a quicker way that
    /// may give wrong ones.
    fn read_checked(
        &self,
        area: Area,
        address: u64,
        into: &mut [u8],
        check: &dyn Fn(&[u8]) -> Result<()>,
    ) -> Result<()> {
        self.read(area, address, into).and_then(|()| check(into))
    }

    /// Keeps some content readable, whatever is committed, until this is dropped.
    fn pin(&self, _: &Blob) -> Result<Box<dyn Send + Sync>> {
        Ok(Box::new(()))
    }

    /// The same for the file that now has this one's name.
    fn reopen(&self) -> Arc<dyn Storage>;

    /// Closes the handles that no stream holds. They open again when needed.
    fn close(&self) {}

    /// Starts adding to the state that `header` names.
    fn append(&self, _: &WriteLock, _header: &Header) -> Result<Box<dyn Sink>> {
        Err(BackingFile::read_only())
    }

    /// Gives back the room that `snapshot` does not use.
    fn compact(&self, _: &WriteLock, _snapshot: &Snapshot) -> Result<()> {
        Err(BackingFile::read_only())
    }

    /// Checks what only this storage backend stores, given every file and deletion.
    fn audit(&self, _: &[Record], _: &Fields) -> Vec<Error> {
        Vec::new()
    }
}

/// Takes a new state. Nothing that it is given shows until it finishes, and dropping it undoes all.
pub(super) trait Sink {
    /// Says, before the first block of a new library, how many bytes its index will take, and about
    /// how many the tables that are not gathered will.
    fn reserve(&mut self, _index_bytes: u64, _table_bytes: u64) -> Result<()> {
        Ok(())
    }

    /// Whether a file's heads and its table can be stored after the blocks of later files.
    fn gathers_heads(&self) -> bool {
        false
    }

    /// Says that the next block is the first of a file.
    fn start_file(&mut self) {}

    /// Stores a chunk, or two copies of one of the index, and gives its address. Unless it
    /// gathers heads, a file's blocks come in order, and then any table. All come before the index.
    fn put(&mut self, area: Area, bytes: &[u8]) -> Result<u64>;

    /// Takes back every block from `address` on, as their file is stored already.
    fn rewind(&mut self, address: u64) -> Result<()>;

    /// Whether it wants to be told of the content that is no longer used.
    fn frees_content(&self) -> bool {
        false
    }

    /// The first address that is not used.
    fn end(&self) -> u64;

    fn finish(self: Box<Self>, header: &Header, difference: &Difference<'_>) -> Result<()>;
}

/// How a new state differs from the old.
#[cfg_attr(not(feature = "database"), expect(dead_code, reason = "a pack only appends"))]
pub(super) struct Difference<'a> {
    pub(super) plan: &'a Plan<'a>,
    pub(super) old_index: Vec<Location>,
    pub(super) old_content: Vec<Blob>,
}
