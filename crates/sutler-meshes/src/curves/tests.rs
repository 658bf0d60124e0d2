use fastrand::Rng;

use super::*;

type Owned = (Vec<f32>, Vec<f32>);

fn packed(clips: &[Vec<Owned>]) -> Vec<u8> {
    fn curve((times, values): &Owned) -> Curve<'_> {
        Curve { times, values }
    }
    pack(&Vec::from_iter(clips.iter().map(|clip| clip.iter().map(curve).collect())))
}

fn unpacked(bytes: &[u8]) -> Option<(Vec<f32>, Vec<Ranges>)> {
    let curves = PackedCurves::new(bytes).filter(|curves| curves.count() < 1 << 20)?;
    let mut numbers = vec![0.0; curves.count()];
    let ranges = curves.unpack(&mut numbers)?;
    Some((numbers, ranges))
}

fn rotation(angle: f32) -> [f32; 4] {
    [0.6 * angle.sin(), 0.0, -0.8 * angle.sin(), angle.cos()]
}

fn random_curve(random: &mut Rng) -> Owned {
    let mut times = Vec::from_iter((0..random.usize(1..40)).map(|_| random.i8(..) as f32 / 30.0));
    times.sort_by(f32::total_cmp);
    let count = times.len() * random.usize(1..6);
    let odd = [0.0, -0.0, 1.0, f32::MAX, f32::MIN, 1e-44, f32::MIN_POSITIVE];
    let values = match random.u8(..5) {
        0 => (0..count).map(|_| odd[random.usize(..odd.len())]).collect(),
        1 => (0..count).map(|_| random.f32() - 0.5).collect(),
        2 => (0..count).map(|_| snap(random.f32() * 9.0 - 4.0, 0.01)).collect(),
        3 => vec![odd[random.usize(..odd.len())]; count],
        _ => times.iter().flat_map(|&time| snap_rotation(rotation(time), 0.001)).collect(),
    };
    (times, values)
}

fn random_clips(random: &mut Rng) -> Vec<Vec<Owned>> {
    let curves = Vec::from_iter((0..8).map(|_| random_curve(random)));
    let clip = |_| (0..random.usize(..6)).map(|_| curves[random.usize(..8)].clone()).collect();
    (0..3).map(clip).collect()
}

#[test]
fn any_curves_come_back_to_the_bit() {
    let bits = |numbers: &[f32]| Vec::from_iter(numbers.iter().map(|number| number.to_bits()));
    for seed in 0..500 {
        let clips = random_clips(&mut Rng::with_seed(seed));
        let (numbers, ranges) = unpacked(&packed(&clips)).unwrap();
        assert_eq!(ranges.len(), clips.iter().flatten().count());
        for ((times, values), ranges) in clips.iter().flatten().zip(ranges) {
            assert_eq!(bits(&numbers[ranges.times]), bits(times), "seed {seed}");
            assert_eq!(bits(&numbers[ranges.values]), bits(values), "seed {seed}");
        }
    }
}

#[test]
fn a_smooth_rotation_on_a_grid_takes_under_two_bytes_a_key() {
    let times = Vec::from_iter((0..1000).map(|frame| frame as f32 / 32.0));
    let values = times.iter().flat_map(|&time| snap_rotation(rotation(time), 0.001)).collect();
    let len = packed(&[vec![(times, values)]]).len();
    assert!(len < 2000, "{len} bytes");
}

#[test]
fn damaged_curves_are_refused_or_keep_their_promises() {
    for seed in 0..3000 {
        let random = &mut Rng::with_seed(seed);
        let mut bytes = packed(&random_clips(random));
        assert_eq!(unpacked(&bytes[..random.usize(..bytes.len())]), None, "seed {seed}");
        let at = random.usize(..bytes.len());
        bytes[at] = random.u8(..);
        let Some((numbers, ranges)) = unpacked(&bytes) else { continue };
        assert!(numbers.iter().all(|number| number.is_finite()));
        assert!(ranges.into_iter().all(|own| numbers[own.times].is_sorted()));
    }
}
