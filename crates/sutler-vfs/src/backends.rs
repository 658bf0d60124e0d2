//! The libraries that come with the crate, but for the [store](crate::store), and the opening of any of them.

#[cfg(feature = "embed")]
pub(crate) mod embed;
pub(crate) mod folder;
pub(crate) mod memory;
pub(crate) mod options;
mod sorted;
pub(crate) mod view;
#[cfg(feature = "zip")]
pub(crate) mod zip;

/// The error for a [part](crate::Library::read_part) that a file does not have.
fn past_the_end() -> crate::Error {
    crate::Error::io("it is shorter than the part that was asked for")
}

/// The length of a part of a file of `size` bytes, if the file has it.
fn len_of_part(part: &std::ops::Range<u64>, size: u64) -> crate::Result<u64> {
    part.end.checked_sub(part.start).filter(|_| part.end <= size).ok_or_else(past_the_end)
}
