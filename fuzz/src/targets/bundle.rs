//! Several files as one input: for each, a mark, its name, a line break and its bytes. There are no
//! lengths, so a mutation can grow or shrink any of them.

const MARK: &[u8] = b"\x1cFILE ";

pub(super) type Files = Vec<(String, Vec<u8>)>;

pub(super) fn join(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let file = |(name, bytes): &(_, _)| {
        [MARK, AsRef::<str>::as_ref(name).as_bytes(), b"\n", AsRef::<[u8]>::as_ref(bytes)].concat()
    };
    files.iter().flat_map(file).collect()
}

pub(super) fn split(input: &[u8]) -> Files {
    let starts = memchr::memmem::find_iter(input, MARK);
    let bounds: Vec<_> = starts.chain([input.len()]).collect();
    let file = |pair: &[usize]| {
        let file = &input[pair[0] + MARK.len()..pair[1]];
        let (name, rest) = file.split_at(memchr::memchr(b'\n', file)?);
        Some((str::from_utf8(name).ok()?.to_owned(), rest[1..].to_vec()))
    };
    bounds.windows(2).filter_map(file).collect()
}
