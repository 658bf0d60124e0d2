//! Gives every asset a typed constant.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    Ok(sutler_build::Project::open("assets")?.write_constants_for_cargo()?)
}
