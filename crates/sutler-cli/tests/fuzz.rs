//! A quick run of the fuzzer's targets, with fixed mutations and no instrumentation.

#[path = "../../../fuzz/src/targets/mod.rs"]
mod targets;

use fastrand::Rng;

/// The other targets' formats are scrambled by the tests of their kinds.
const ROUNDS: [(&str, usize); 10] = [
    ("blocks", 3000),
    ("meshes", 3000),
    ("descriptor", 600),
    ("pack", 1000),
    ("manifest", 60),
    ("delta", 60),
    ("trace", 400),
    ("settings", 400),
    ("zip", 400),
    ("install", 30),
];

fn mutate(seed: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut input = seed.to_vec();
    let at = random.usize(..input.len());
    match random.u8(..8) {
        0 => _ = input.remove(at),
        1 => input.insert(at, *random.choice(seed).unwrap()),
        2 => {
            for byte in input[at..].iter_mut().take(8) {
                *byte = 0xff;
            }
        }
        3 => input[at] = random.choice([0, 1, 0x7f, 0x80]).unwrap(),
        4 | 5 => input[at] ^= 1 << random.u8(..8),
        _ => input[at] = *random.choice(seed).unwrap(),
    }
    input
}

#[test]
fn mutated_inputs_that_pass_their_checksums_end_in_a_value_or_an_error() {
    let mut faults = Vec::new();
    for target in targets::ALL {
        let rounds = ROUNDS.iter().find(|(name, _)| *name == target.name);
        let Some(&(name, rounds)) = rounds else { continue };
        let (seeds, mut random, mut accepted) = ((target.seeds)(&[]), Rng::with_seed(1), 0);
        for (round, seed) in seeds.iter().cycle().take(rounds).enumerate() {
            let input = mutate(seed, &mut random);
            match targets::panics::watch(|| (target.run)(&input)) {
                Ok(is_accepted) => accepted += usize::from(is_accepted),
                Err(panic) => faults.push(format!("{name}, round {round}: {panic}")),
            }
        }
        if accepted <= rounds / 20 {
            faults.push(format!("{name} accepts {accepted} inputs, so they do not get deep"));
        }
    }
    // The hook that watches for panics also keeps them from being printed.
    drop(std::panic::take_hook());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_signed_patch_that_claims_a_vast_file_is_refused_before_memory_is_taken_for_it() {
    assert!(!targets::delta::run(&targets::delta::endless_copy()));
}
