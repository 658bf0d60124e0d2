//! `decode SAMPLE tiles|lz4|nothing` prints the sample's sum. The last shows what starting costs.

fn main() {
    let arguments: Vec<_> = std::env::args().collect();
    let sample = std::fs::read(&arguments[1]).unwrap();
    let sample = if arguments[2] == "nothing" { &[] } else { &sample[..] };
    let mut memory = vec![0; pixels_guest::MAX_LEN];
    println!("{}", pixels_guest::decode_all(sample, arguments[2] == "lz4", &mut memory));
}
