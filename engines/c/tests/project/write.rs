//! Writes a small project into a folder, with what Sutler's tools make of it: its constants for C,
//! a pack that is signed and encrypted, and one for two families of GPUs.

use std::error::Error;
use std::fs;

use sutler::vfs::{EncryptionKey, OpenOptions, Packer, SigningKey, Tree};
use sutler_build::{Language, Project};

fn main() -> Result<(), Box<dyn Error>> {
    std::env::set_current_dir(std::env::args_os().nth(1).ok_or("name a folder")?)?;
    fs::create_dir_all("assets")?;
    let header = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 32, 0x28];
    fs::write("assets/ship.tga", [&header[..], &[30, 20, 10, 255]].concat())?;
    fs::write("assets/été.txt", "Summer")?;
    Project::open("assets")?.write_constants(Language::C, "assets.h")?;

    let (key, tree) = (SigningKey::generate()?, Tree::new());
    fs::write("studio.pub", key.public_key().to_string())?;
    tree.mount_source("assets")?;
    let options = OpenOptions::new().sign(key).encryption_key(EncryptionKey::new("open sesame")?);
    _ = Packer::new().options(options).write(&tree, "game.pak")?;

    fs::create_dir_all("textures")?;
    let header = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 64, 0, 64, 0, 32, 0x28];
    fs::write("textures/wall.tga", [&header[..], &[30, 20, 10, 255].repeat(64 * 64)].concat())?;
    fs::write("textures/sutler.toml", "role = 'color'")?;
    _ = Project::open("textures")?.profile("web").build("textures.pak").run()?;
    Ok(())
}
