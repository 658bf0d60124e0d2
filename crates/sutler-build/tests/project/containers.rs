//! DDS and KTX2 files in a pack, whose levels are stored apart whether or not they are cooked.

use sutler::{ErrorKind, Texture};

use crate::studio::*;

/// The nine levels of 256×256 in blocks of 16 bytes. They are valid as UASTC of one colour each, and
/// do not compress.
fn levels() -> Vec<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(1);
    let level = |level: u32| {
        let blocks = 0..(256_usize >> level).div_ceil(4).pow(2);
        blocks.flat_map(|_| (random.u128(..) << 5 | 0x17).to_le_bytes()).collect()
    };
    (0..9).map(level).collect()
}

pub(crate) fn dds() -> Vec<u8> {
    let mut header = [0_u32; 32];
    header[..8].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0, 256, 256, 0, 0, 9]);
    header[20..22].copy_from_slice(&[4, u32::from_le_bytes(*b"DXT5")]);
    header.into_iter().flat_map(u32::to_le_bytes).chain(levels().concat()).collect()
}

/// With no Vulkan format, it is UASTC.
pub(crate) fn ktx2(vk_format: u32) -> Vec<u8> {
    let mut words = vec![vk_format, 1, 256, 256, 0, 0, 1, 9, 0, 296, 44, 0, 0, 0, 0, 0, 0];
    let mut levels = levels();
    let mut start = 340 + levels.concat().len() as u32;
    for len in levels.iter().map(|level| level.len() as u32) {
        start -= len;
        words.extend([start, 0, len, 0, len, 0]);
    }
    words.extend([44, 0, 40 << 16 | 2, 2 << 16 | 1 << 8 | 166, 0x303, 16, 0, 0, 0, 0, 0]);
    levels.reverse();
    let header = words.into_iter().flat_map(u32::to_le_bytes).collect();
    [b"\xabKTX 20\xbb\r\n\x1a\n".to_vec(), header, levels.concat()].concat()
}

#[test]
fn damage_to_one_level_in_a_pack_leaves_the_others() {
    for (name, file) in [("a.dds", dds()), ("a.ktx2", ktx2(146)), ("basis.ktx2", ktx2(0))] {
        for cooks in [false, true] {
            let (studio, rule) = (Studio::new(), format!("[[rule]]\nfiles = '*'\ncook = {cooks}"));
            _ = studio.save(name, &file).rules(&rule).build();
            let (mut pack, sample) = (studio.bytes("game.pak"), &levels()[1][8000..8016]);
            let at = pack.windows(16).position(|bytes| bytes == sample).unwrap();
            pack[at] ^= 1;
            studio.write("game.pak", pack);

            let (folder, shipped) = (studio.open(&["assets"]), studio.shipped());
            for levels in ["coarse", "2..9", "0..1"] {
                let key = format!("{name}{{Levels={levels}}}");
                let [own, original] = [&shipped, &folder].map(|assets| {
                    let texture = assets.load::<Texture>(&key).expect(&rule).snapshot();
                    Vec::from_iter(texture.surfaces().map(|surface| surface.pixels().clone()))
                });
                assert!(own == original, "{key} with {rule}");
            }
            let error = shipped.load::<Texture>(&format!("{name}{{Levels=1..2}}")).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Damaged, "{name} with {rule}");
        }
    }
}
