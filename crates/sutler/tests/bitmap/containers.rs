//! Writes DDS and KTX2 files.

pub(crate) fn set(file: &mut [u8], at: usize, value: u32) {
    file[at..at + 4].copy_from_slice(&value.to_le_bytes());
}

/// `format` is the pixel format's flags, code, bit count and masks, as far as they are given.
pub(crate) fn dds(width: u32, height: u32, levels: u32, format: &[u32], data: &[u8]) -> Vec<u8> {
    let mut file = [&b"DDS "[..], &[0; 124], data].concat();
    for (at, value) in [(4, 124), (8, 0x1007), (12, height), (16, width), (28, levels), (76, 32)] {
        set(&mut file, at, value);
    }
    for (index, &value) in format.iter().enumerate() {
        set(&mut file, 80 + 4 * index, value);
    }
    file
}

pub(crate) fn four_cc(code: &[u8; 4]) -> [u32; 2] {
    [4, u32::from_le_bytes(*code)]
}

pub(crate) fn dx10(
    side: u32,
    levels: u32,
    format: u32,
    count: u32,
    cube: bool,
    data: &[u8],
) -> Vec<u8> {
    let header = [format, 3, if cube { 4 } else { 0 }, count, 0].map(u32::to_le_bytes);
    dds(side, side, levels, &four_cc(b"DX10"), &[header.as_flattened(), data].concat())
}

/// `scheme` is 0 for plain levels, 2 for zstd or 3 for zlib.
pub(crate) fn ktx2(
    format: u32,
    side: u32,
    layers: u32,
    faces: u32,
    scheme: u32,
    levels: &[&[u8]],
) -> Vec<u8> {
    let mut file = b"\xabKTX 20\xbb\r\n\x1a\n".to_vec();
    file.extend(
        [format, 1, side, side, 0, layers, faces, levels.len() as u32, scheme]
            .map(u32::to_le_bytes)
            .as_flattened(),
    );
    file.resize(80 + 24 * levels.len(), 0);
    for (index, &level) in levels.iter().enumerate().rev() {
        let stored = match scheme {
            2 => ruzstd::encoding::compress_to_vec(
                level,
                ruzstd::encoding::CompressionLevel::Fastest,
            ),
            3 => fdeflate::compress_to_vec(level),
            _ => level.to_vec(),
        };
        for (at, value) in [(80, file.len()), (88, stored.len()), (96, level.len())] {
            set(&mut file, at + 24 * index, value as u32);
        }
        file.extend(stored);
    }
    file
}

/// Adds a section to a KTX2, whose offset and length go at `at`.
pub(crate) fn with_section(mut file: Vec<u8>, at: usize, section: &[u8]) -> Vec<u8> {
    let start = file.len() as u32;
    set(&mut file, at, start);
    set(&mut file, at + 4, section.len() as u32);
    [&file, section].concat()
}

/// Adds a data format descriptor with these primaries, transfer function and flags.
#[allow(dead_code, reason = "the texture tests share this file")]
pub(crate) fn with_descriptor(file: Vec<u8>, values: [u8; 3]) -> Vec<u8> {
    with_section(file, 48, &[&[0; 13][..], &values, &[0; 12]].concat())
}

#[allow(dead_code, reason = "the texture tests share this file")]
pub(crate) fn with_keys(file: Vec<u8>, pairs: &[(&str, &str)]) -> Vec<u8> {
    let mut section = Vec::new();
    for (key, value) in pairs {
        let entry = format!("{key}\0{value}\0");
        section.extend((entry.len() as u32).to_le_bytes());
        section.extend(entry.bytes());
        section.resize(section.len().next_multiple_of(4), 0);
    }
    with_section(file, 56, &section)
}
