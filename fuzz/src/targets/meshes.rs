//! A chunk of packed meshes.
//!
//! An input is a byte that chooses the formats, the length of the chunk, its bytes, and what its frames
//! decompress to. So mutations reach the codes, with no zstd in the way.

use sutler_meshes::packed::{Chunk, Mesh, pack};
use sutler_meshes::vertex::Column;
use sutler_meshes::vertex::VertexFormat::{self, *};

const FORMATS: [(VertexFormat, usize); 8] = [
    (Float32, 2),
    (Float32, 3),
    (Float32, 4),
    (Unorm16, 3),
    (Unorm16, 2),
    (Oct8, 3),
    (Oct16, 4),
    (Unorm8, 4),
];
/// The first mesh of a chunk has triangles, and the second has none.
const MESHES: usize = 2;

pub(super) fn seeds(_: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(1);
    let indices = Vec::from_iter((0..96).map(|at| (at / 3 + at % 3) % 24));
    let seed = |(choice, (format, components)): (u8, _)| {
        let column = Column::alone(format, components);
        let vertices = Vec::from_iter((0..24 * column.stride).map(|_| random.u8(..3)));
        let mesh = |has_triangles| Mesh {
            has_triangles,
            indices: &indices,
            vertex_count: 24,
            columns: vec![(column, &vertices)],
        };
        let (bytes, mut codes) = (pack(&[mesh(true), mesh(false)]), Vec::new());
        let record = |frames: &[u8], into: &mut [u8]| {
            zstd::bulk::decompress_to_buffer(frames, into).ok()?;
            codes.extend_from_slice(into);
            Some(())
        };
        unpack(choice, &bytes, record).unwrap();
        [&[choice][..], &(bytes.len() as u16).to_le_bytes(), &bytes, &codes].concat()
    };
    (0..).zip(FORMATS).map(seed).collect()
}

pub(super) fn run(input: &[u8]) -> bool {
    let [choice, low, high, ref rest @ ..] = *input else { return false };
    let len = u16::from_le_bytes([low, high]).into();
    let Some((bytes, codes)) = rest.split_at_checked(len) else { return false };
    let decompress =
        |_: &[u8], into: &mut [u8]| codes.get(..into.len()).map(|own| into.copy_from_slice(own));
    unpack(choice, bytes, decompress).is_some()
}

fn unpack(
    choice: u8,
    bytes: &[u8],
    decompress: impl FnOnce(&[u8], &mut [u8]) -> Option<()>,
) -> Option<()> {
    let (format, components) = FORMATS[usize::from(choice) % FORMATS.len()];
    let chunk = Chunk::new(bytes, MESHES)?;
    let mut scratch = sutler::Pool::with_limit(1 << 20).allocate(chunk.scratch_len(16)).ok()?;
    let mut unpacker =
        chunk.unpacker(&mut scratch, |frames, into| decompress(frames, into).ok_or(())).ok()?;
    for (counts, are_triangles) in chunk.counts().iter().zip([true, false]) {
        let mut indices = vec![0_u32; counts.indices];
        unpacker.indices(are_triangles, &mut indices)?;
        assert!(indices.iter().all(|&index| (index as usize) < counts.vertices));
    }
    assert_eq!(unpacker.array(format, components)?.count(), MESHES);
    unpacker.finish()
}
