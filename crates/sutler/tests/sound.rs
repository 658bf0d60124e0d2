//! `Sound`: the samples of every format, quirky files that must load, and bad ones that must not.
//! Each file is loaded as `Music` too, since the two must agree.

#![cfg(feature = "audio")]

mod audio;
#[path = "audio/framing.rs"]
mod framing;

use audio::{edit_ogg, fixtures, load, load_both, ogg_pages, read, shift_granule};
use sutler::{Assets, Error, ErrorKind, Music, Sound};

/// The error, which both kinds must give.
fn refusal(bytes: &[u8]) -> Error {
    let error = load::<Sound>(bytes).unwrap_err();
    assert_eq!(load::<Music>(bytes).unwrap_err().kind(), error.kind());
    assert!(error.to_string().contains("clip.wav"), "{error}");
    error
}

#[track_caller]
fn assert_refused(bytes: &[u8], kind: ErrorKind, words: &str) {
    let error = refusal(bytes);
    assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
}

#[track_caller]
fn assert_sounds_like(bytes: &[u8], name: &str) {
    assert!(load_both(bytes).samples() == load::<Sound>(&read(name)).unwrap().samples(), "{name}");
}

fn chunk(id: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [id, &(body.len() as u32).to_le_bytes(), body].concat()
}

fn format_chunk(tag: u16, channels: u16, block_len: u16, bits: u16) -> Vec<u8> {
    let byte_rate = block_len.wrapping_mul(8000);
    let fields = [tag, channels, 8000, 0, byte_rate, 0, block_len, bits];
    chunk(b"fmt ", &fields.map(u16::to_le_bytes).concat())
}

fn wav(chunks: &[&[u8]]) -> Vec<u8> {
    chunk(b"RIFF", &[b"WAVE", &chunks.concat()[..]].concat())
}

/// A 16-bit mono WAV of 100 frames, with any stated sizes.
fn wav_with_sizes(riff: u32, data: u32) -> Vec<u8> {
    let mut bytes = wav(&[&format_chunk(1, 1, 2, 16), &chunk(b"data", &[1; 200])]);
    bytes[4..8].copy_from_slice(&riff.to_le_bytes());
    bytes[40..44].copy_from_slice(&data.to_le_bytes());
    bytes
}

fn id3v2(body: &[u8]) -> Vec<u8> {
    let size = [21, 14, 7, 0].map(|shift| (body.len() >> shift & 0x7f) as u8);
    [&b"ID3\x04\0\0"[..], &size, body].concat()
}

#[test]
fn every_encoding_decodes_as_other_decoders_do() {
    for fixture in fixtures() {
        let (name, sound) = (fixture.name, load_both(&read(fixture.name)));
        let (facts, expected) = fixture.expected.split_at(3);
        assert_eq!(
            [sound.sample_rate().into(), sound.channels().into(), sound.frames() as i64],
            facts,
            "{name}"
        );
        let rounded = ["s24", "s32", "ogg", "mp3"].iter().any(|part| name.contains(part));
        for (index, (&sample, expected)) in
            sound.samples().iter().step_by(211).zip(expected).enumerate()
        {
            assert!(
                expected.abs_diff(sample.into()) <= rounded.into(),
                "{name}, {index}: {sample} for {expected}"
            );
        }
    }
}

#[test]
fn loop_points_come_from_comments_and_sampler_chunks() {
    assert_eq!(load_both(&read("stereo.ogg")).loop_points(), Some(20_000..50_001));
    assert_eq!(load_both(&read("s16.flac")).loop_points(), Some(1000..9000));
    assert_eq!(load_both(&read("vbr.mp3")).loop_points(), None);

    let points = |first: u32, last: u32| {
        let sampler = [0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, first, last, 0, 0].map(u32::to_le_bytes);
        let data = chunk(b"data", &[0; 100]);
        load_both(&wav(&[&format_chunk(1, 1, 1, 8), &data, &chunk(b"smpl", &sampler.concat())]))
            .loop_points()
    };
    assert_eq!(points(10, 19), Some(10..20));
    assert_eq!(points(10, u32::MAX), Some(10..100));
    assert_eq!(points(100, 200), None);
}

#[test]
fn code_can_make_only_consistent_sounds() {
    let sound = Sound::new(4, 2, [1, 2, 3, 4, 5, 6]).unwrap();
    assert_eq!((sound.frames(), sound.duration().as_millis(), sound.bytes().len()), (3, 750, 12));
    assert_eq!(sound.clone().with_loop_points(1..3).unwrap().loop_points(), Some(1..3));
    assert!(sound.clone().with_loop_points(1..4).is_err() && sound.with_loop_points(1..1).is_err());
    for (rate, channels) in [(0, 1), (8000, 0), (8000, 2)] {
        assert_eq!(Sound::new(rate, channels, [0; 3]).unwrap_err().kind(), ErrorKind::Invalid);
    }
}

#[test]
fn tags_around_any_format_are_passed_over() {
    // As a picture might, the tag holds what looks like audio.
    let before = [id3v2(&read("no_header.mp3")), id3v2(b"odd")].concat();
    let after = [&b"TAG"[..], &[b'x'; 125]].concat();
    for name in ["s16.wav", "mono.ogg", "vbr.mp3", "no_header.mp3", "s16.flac"] {
        assert_sounds_like(&[&before[..], &read(name), &after].concat(), name);
    }
}

#[test]
fn a_wav_with_unknown_or_miscounted_sizes_loads() {
    let piped = [(u32::MAX, u32::MAX), (0x7fff_f024, 0x7fff_f000), (0, 0), (36, 0)];
    let wrong_riff = [(0, 200), (228, 200), (244, 200), (9999, 200)];
    let header_counted_as_data = [(236, 236), (244, 244), (236, 208)];
    for (riff, data) in [&piped[..], &wrong_riff, &header_counted_as_data].concat() {
        assert_eq!(load_both(&wav_with_sizes(riff, data)).samples(), [257; 100], "{riff}, {data}");
    }
}

#[test]
fn a_wav_with_odd_chunks_loads() {
    let (format, data) = (format_chunk(1, 1, 2, 16), chunk(b"data", &[1, 0, 2, 0]));
    let long_format = chunk(b"fmt ", &[&format[8..], &[0; 24]].concat());
    let note = chunk(b"note", b"odd");
    let files: [&[&[u8]]; _] = [
        &[&format, &note, &[0], &data],
        &[&format, &note, &data],
        &[&data, &format],
        &[&long_format, &data],
        &[&format_chunk(1, 1, 4, 16), &data],
        &[&format_chunk(1, 1, 0, 12), &data],
        &[&format, &chunk(b"fact", &[1, 0, 0, 0]), &data],
        &[&format, &chunk(b"data", &[1, 0, 2, 0, 9])],
        &[&format, &data, b"LIST\xff\xff\xff\x7f"],
        &[&format_chunk(1, 1, 4, 24), &chunk(b"data", &[0, 1, 0, 0, 0, 2, 0, 0])],
    ];
    for (index, chunks) in files.into_iter().enumerate() {
        assert_eq!(load_both(&wav(chunks)).samples(), [1, 2], "file {index}");
    }
}

#[test]
fn a_wav_of_no_frames_is_a_silent_placeholder() {
    let sound = load_both(&wav(&[&format_chunk(1, 2, 4, 16), &chunk(b"data", &[])]));
    assert_eq!((sound.frames(), sound.samples()), (0, &[][..]));
}

#[test]
fn the_last_adpcm_block_may_be_short_or_padded() {
    let (format, data) = (format_chunk(0x11, 1, 8, 4), chunk(b"data", &[0; 14]));
    assert_eq!(load_both(&wav(&[&format, &data])).frames(), 9 + 5);
    assert_eq!(load_both(&wav(&[&format, &chunk(b"fact", &[11, 0, 0, 0]), &data])).frames(), 11);
}

#[test]
fn mp3_and_ogg_inside_a_wav_load_with_its_loop_points() {
    let sampler = [0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 10, 19, 0, 0].map(u32::to_le_bytes);
    for (tag, name) in [(0x55, "no_header.mp3"), (0x674f, "mono.ogg")] {
        let chunks = [
            &format_chunk(tag, 1, 1, 0)[..],
            &chunk(b"data", &read(name)),
            &chunk(b"smpl", &sampler.concat()),
        ];
        assert_sounds_like(&wav(&chunks), name);
        assert_eq!(load_both(&wav(&chunks)).loop_points(), Some(10..20));
    }
}

#[test]
fn the_links_of_a_chained_ogg_play_in_turn() {
    let files = ["short.ogg", "mono.ogg", "mono.ogg", "short.ogg"].map(read);
    let parts = files.each_ref().map(|file| load::<Sound>(file).unwrap().samples().to_vec());
    assert!(load_both(&files.concat()).samples() == parts.concat());
    assert_refused(
        &[read("mono.ogg"), read("stereo.ogg")].concat(),
        ErrorKind::Unsupported,
        "chained",
    );
}

#[test]
fn vorbis_is_found_among_other_streams() {
    let (vorbis, other) =
        (read("mono.ogg"), edit_ogg(&read("unsupported.opus"), |_, page| page[14] ^= 1));
    let others = ogg_pages(&other);
    let mut mixed = Vec::new();
    for (index, page) in ogg_pages(&vorbis).into_iter().enumerate() {
        mixed.extend(others.get(index).map_or(&[][..], |page| &other[page.clone()]));
        mixed.extend(&vorbis[page]);
    }
    assert_sounds_like(&mixed, "mono.ogg");
}

#[test]
fn granule_positions_trim_only_the_ends_of_an_ogg() {
    let file = read("mono.ogg");
    assert_sounds_like(&edit_ogg(&file, |_, page| shift_granule(page, 1 << 40)), "mono.ogg");
    let jitter =
        |index, page: &mut [u8]| shift_granule(page, if (4..8).contains(&index) { 77 } else { 0 });
    assert_sounds_like(&edit_ogg(&file, jitter), "mono.ogg");
    let trimmed = load_both(&edit_ogg(&file, |_, page| shift_granule(page, -300)));
    assert!(trimmed.samples() == &load::<Sound>(&file).unwrap().samples()[300..]);
}

#[test]
fn an_ogg_whose_encoder_never_marked_the_end_loads() {
    let file = read("mono.ogg");
    let unmarked = load_both(&edit_ogg(&file, |_, page| page[5] &= !4));
    assert!(unmarked.samples().starts_with(load::<Sound>(&file).unwrap().samples()));
}

#[test]
fn an_ogg_that_lacks_a_page_is_refused() {
    let mut file = read("mono.ogg");
    file.drain(ogg_pages(&file).swap_remove(4));
    assert_refused(&file, ErrorKind::Invalid, "page is missing");
}

#[test]
fn padded_and_joined_mp3_files_load() {
    let file = read("no_header.mp3");
    assert_sounds_like(
        &[&[0; 700][..], b"junk", &file, &[0; 99], b"more junk"].concat(),
        "no_header.mp3",
    );
    let frames = load::<Sound>(&file).unwrap().frames();
    assert_eq!(load_both(&[&file[..], &id3v2(b"title"), &file].concat()).frames(), 2 * frames);
}

#[test]
fn an_mp3_that_turns_from_mono_to_stereo_is_stereo() {
    let silence = |mode: u8| [&[0xff, 0xfb, 0x14, mode][..], &[0; 92]].concat().repeat(8);
    let sound = load_both(&[silence(0xc0), silence(0)].concat());
    assert_eq!((sound.channels(), sound.frames()), (2, 16 * 1152));
}

#[test]
fn a_flac_with_no_length_or_wrong_limits_loads() {
    let mut file = read("s16.flac");
    file[8..18].fill(0);
    file[22..26].fill(0);
    assert_sounds_like(&file, "s16.flac");
}

#[test]
fn a_codec_we_lack_is_named() {
    let gsm = wav(&[&format_chunk(0x31, 1, 65, 0), &chunk(b"data", &[0; 65])]);
    assert_refused(&gsm, ErrorKind::Unsupported, "GSM");
    assert_refused(&read("unsupported.opus"), ErrorKind::Unsupported, "Opus");
    assert_refused(&read("unsupported.mp2"), ErrorKind::Unsupported, "MP2");
    assert_refused(b"\0\0\0\x20ftypM4A ", ErrorKind::Unsupported, "AAC");
}

#[test]
fn what_is_not_audio_is_refused() {
    assert_refused(&[], ErrorKind::Invalid, "empty");
    assert_refused(b"RIFF\0\0\0\0WEBPVP8 ", ErrorKind::Invalid, "WEBP");
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        let noise: Vec<_> = (0..rng.usize(1..50_000)).map(|_| rng.u8(..)).collect();
        assert_refused(&noise, ErrorKind::Invalid, "not a WAV");
    }
}

#[test]
fn a_cut_file_is_refused_or_else_has_a_finding() {
    let mut rng = fastrand::Rng::with_seed(2);
    for name in fixtures().map(|fixture| fixture.name).filter(|&name| name != "no_header.mp3") {
        let file = read(name);
        let random: Vec<_> = (0..25).map(|_| rng.usize(..file.len() - 1)).collect();
        let mut loaded = 0;
        for len in (0..100).step_by(3).chain(random).chain([file.len() - 2, file.len() - 9]) {
            if load::<Sound>(&file[..len]).is_err() {
                assert_eq!(refusal(&file[..len]).kind(), ErrorKind::Invalid, "{name} cut to {len}");
                continue;
            }
            let found = framing::findings(&file[..len]);
            assert!(found.contains("cut short") || found.contains("lacks"), "{name} cut to {len}");
            // Only a cut between two packets, or very near the end, looks like a writer's slip.
            loaded += usize::from(len < file.len() - 128);
        }
        assert!(loaded <= 1, "{name}");
    }
}

#[test]
fn a_scrambled_file_is_refused_where_the_format_can_tell() {
    let mut rng = fastrand::Rng::with_seed(3);
    for name in ["mono.ogg", "s16.flac", "vbr.mp3", "no_header.mp3"] {
        for _ in 0..20 {
            let mut file = read(name);
            // An MP3 has no checksums: only damage that reaches a header shows.
            let len = if name.ends_with("mp3") { 1100 } else { 1 };
            let start = rng.usize(1000..file.len() - 3 * len);
            for byte in &mut file[start..][..len] {
                *byte ^= rng.u8(1..);
            }
            assert_eq!(refusal(&file).kind(), ErrorKind::Invalid, "{name} at {start}");
        }
    }
}

#[test]
fn damage_that_passes_the_checksums_causes_no_panic() {
    let mut rng = fastrand::Rng::with_seed(4);
    for name in fixtures().map(|fixture| fixture.name) {
        let original = read(name);
        for _ in 0..25 {
            let mut file = original.clone();
            if name.ends_with("ogg") {
                let target = rng.usize(..4);
                file = edit_ogg(&file, |index, page| {
                    if index == target {
                        page[rng.usize(27 + usize::from(page[26])..page.len())] = rng.u8(..);
                    }
                });
            } else {
                let reach = if rng.bool() { 80 } else { file.len() };
                for _ in 0..3 {
                    file[rng.usize(..reach)] = rng.u8(..);
                }
            }
            match load::<Sound>(&file) {
                Ok(sound) => assert_eq!(
                    sound.samples().len() as u64,
                    sound.frames() * u64::from(sound.channels())
                ),
                Err(error) => assert!(!error.to_string().contains("panic"), "{name}: {error}"),
            }
        }
    }
}

#[test]
fn absurd_sizes_in_headers_are_not_believed() {
    assert_refused(&wav_with_sizes(0x7000_0024, 0x7000_0000), ErrorKind::Invalid, "cut short");
    assert_refused(b"ID3\x04\0\0\x7f\x7f\x7f\x7fAPIC", ErrorKind::Invalid, "cut short");

    let last = ogg_pages(&read("short.ogg")).len() - 1;
    let endless = edit_ogg(&read("short.ogg"), |index, page| {
        shift_granule(page, i64::from(index == last) << 62)
    });
    assert!(load_both(&endless).frames() < 2000);

    // The first codebook claims 16 million entries of 65,535 values.
    let huge_book = edit_ogg(&read("short.ogg"), |_, page| {
        if let Some(at) = page.windows(3).position(|sync| sync == b"BCV") {
            page[at + 3..at + 8].fill(0xff);
        }
    });
    assert_refused(&huge_book, ErrorKind::Invalid, "absurdly large");
}

#[test]
fn the_size_limit_applies_to_decoded_samples_and_not_to_streams() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/audio");
    let assets = Assets::builder().source(folder).size_limit(100_000).build().unwrap();
    assert_eq!(assets.load::<Sound>("stereo.ogg").unwrap_err().kind(), ErrorKind::TooLarge);
    assert_eq!(assets.load::<Music>("stereo.ogg").unwrap().read().frames(), 88_201);
}

#[cfg(feature = "inspect")]
#[test]
fn facts_and_previews_describe_the_samples() {
    use sutler::{Facts, Kind};

    let mut facts = Facts::new();
    Sound::new(2, 1, [16_384, -16_384, 16_384]).unwrap().describe(&mut facts);
    assert_eq!((facts.get("rms"), facts.get("seconds")), (Some(&0.5.into()), Some(&1.5.into())));

    for name in ["stereo.ogg", "s24_surround.wav"] {
        let picture = load::<Sound>(&read(name)).unwrap().preview().unwrap();
        assert!(
            picture.rgba8()[..]
                == load::<Music>(&read(name)).unwrap().preview().unwrap().rgba8()[..]
        );
    }
    let lit = |samples: &[i16]| {
        let picture = Sound::new(8000, 1, samples).unwrap().preview().unwrap();
        picture.rgba8().chunks(4).filter(|pixel| pixel[2] > 128).count()
    };
    assert!(lit(&[i16::MIN, i16::MAX]) > 10 * lit(&[]));
}

#[test]
fn a_flac_with_no_length_does_not_end_quietly_at_a_bad_header() {
    let mut file = read("s16.flac");
    file[22..26].fill(0);
    let first = file.windows(2).position(|sync| sync == [0xff, 0xf8]).unwrap();
    let header = &file[first..];
    let second =
        file.windows(5).position(|bytes| bytes[..3] == header[..3] && bytes[4] == 1).unwrap();
    assert_refused(&file[..second + 3], ErrorKind::Invalid, "cut short");
    assert_sounds_like(&[&file[..], b"TAG", &[0xff; 125]].concat(), "s16.flac");
    file[second] = b'x';
    assert_refused(&file, ErrorKind::Invalid, "damaged");
}

#[test]
fn an_mp3_that_is_cut_inside_a_header_is_refused() {
    let packet = [&[0xff, 0xfb, 0x14, 0xc0][..], &[0; 92]].concat();
    for kept in 1..=4 {
        assert_refused(&packet.repeat(9)[..8 * 96 + kept], ErrorKind::Invalid, "cut short");
    }
}

#[test]
fn flac_that_would_decode_wrongly_is_refused() {
    // The third and fourth bytes of each packet's header, in a stream of 44.1 kHz stereo.
    let flac = |bits: u64, packets: [[u8; 2]; 2]| {
        let info = 44_100 << 44 | 1 << 41 | (bits - 1) << 36 | 384;
        let mut file =
            [b"fLaC\x80\0\0\x22\0\xc0\0\xc0\0\0\0\0\0\0", &info.to_be_bytes()[..], &[0; 16]]
                .concat();
        for (number, [sizes, layout]) in (0..).zip(packets) {
            let mut packet = vec![0xff, 0xf8, sizes, layout, number];
            packet.push(crc::Crc::<u8>::new(&crc::CRC_8_SMBUS).checksum(&packet));
            packet.resize(packet.len() + 2 * (1 + bits as usize / 8), 0);
            packet.extend(crc::Crc::<u16>::new(&crc::CRC_16_UMTS).checksum(&packet).to_be_bytes());
            file.extend(packet);
        }
        file
    };
    assert_eq!(load_both(&flac(32, [[0x19, 0x1e]; 2])).frames(), 384);
    for (file, words) in [
        (flac(32, [[0x19, 0x8e]; 2]), "joint stereo"),
        (flac(16, [[0x19, 0x18], [0x14, 0x18]]), "rate changes"),
    ] {
        let error = refusal(&file);
        assert!(
            error.kind() == ErrorKind::Unsupported && error.message().contains(words),
            "{error}"
        );
    }
}
