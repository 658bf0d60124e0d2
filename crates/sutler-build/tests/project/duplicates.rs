//! `check` reports equal files by what they waste.

use sutler::Bitmap;
use sutler_build::Finding;

use crate::studio::*;

fn check(studio: &Studio) -> Vec<Finding> {
    studio.project().check().run().unwrap()
}

fn noise(len: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| random.u8(..)).collect()
}

#[test]
fn each_set_of_equal_files_is_one_finding_and_the_most_wasteful_is_first() {
    let studio = Studio::new();
    for (name, len, count) in [("a", 2000, 2), ("b", 30_000, 5), ("c", 50_000, 3), ("d", 900, 200)]
    {
        for copy in 0..count {
            studio.save(&format!("{name}{copy}.dat"), noise(len));
        }
    }
    let findings = check(&studio);
    let ranked = Vec::from_iter(findings.iter().map(|it| (&*it.path, it.wasted_bytes.unwrap())));
    assert_eq!(ranked, [("b1.dat", 120_000), ("c1.dat", 100_000), ("a1.dat", 2000)]);
    assert_eq!(
        findings[0].message,
        "it is a duplicate of \"b0.dat\", as are \"b2.dat\" and 2 more; that wastes 120000 bytes \
         in the project"
    );
    // As the remedy says, the copies add nothing to a pack.
    assert!(studio.build().bytes() < 83_000 + 50_000);

    studio.rules("[[rule]]\nfiles = 'b[123].dat'\nallow = ['duplicate']");
    let second = &check(&studio)[1];
    assert_eq!((&*second.path, second.wasted_bytes), ("b4.dat", Some(30_000)));
}

#[test]
fn the_memory_that_a_finding_gives_is_what_loading_the_copy_adds() {
    let studio = Studio::new();
    studio.save("a.png", png(64, 64, 1)).save("b.png", png(64, 64, 1));
    assert_findings(&check(&studio), &[("warning", "b.png", "and 16384 in the memory")]);

    let assets = studio.open(&["assets"]);
    let [original, copy] =
        ["a.png", "b.png"].map(|it| assets.load::<Bitmap>(it).unwrap().snapshot());
    assert!(copy.pixels().len() == 16_384 && copy.pixels().as_ptr() != original.pixels().as_ptr());
}

#[test]
fn a_models_materials_and_equal_files_that_lead_to_different_ones_are_no_duplicates() {
    let studio = Studio::new();
    let materials = format!("# {}\nnewmtl wood\nmap_Kd wood.png", "Exported. ".repeat(200));
    for seed in 0..3 {
        studio
            .save(&format!("{seed}/hut.obj"), format!("mtllib hut.mtl\nusemtl wood\n{}", grid(8)));
        studio.save(&format!("{seed}/hut.mtl"), &materials);
        studio.save(&format!("{seed}/wood.png"), png(32, 32, seed));
    }
    assert_findings(&check(&studio), &[]);
}
