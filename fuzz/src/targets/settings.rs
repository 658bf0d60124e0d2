//! `sutler.toml`: parsed, asked, baked and obeyed.

use sutler::Settings;
use sutler::vfs::Path;

use super::{assets, project};

/// The manual's examples.
pub(super) fn seeds(_: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let pages = ["docs/settings.md", "docs/building.md"].map(project::read).concat();
    let pages = String::from_utf8(pages).unwrap();
    let blocks = pages.split("```toml").skip(1).filter_map(|rest| rest.split("```").next());
    let image = "[[rule]]\nfiles = ['art/*', '!a']\nmax_size = 8\nmips = 'none'\nwrap = 'mirror'";
    blocks.chain([image]).map(Vec::from).collect()
}

pub(super) fn run(input: &[u8]) -> bool {
    let Ok(settings) = Settings::parse(input, &sutler::settings::schema()) else { return false };
    Settings::parse(settings.baked().as_bytes(), &sutler::settings::schema())
        .expect("what is baked can be read");
    _ = (settings.fingerprint(), settings.check_choices("kind", &["texture"]));
    _ = settings
        .with_profile("phone")
        .map(|settings| settings.all(&Path::new("ui/a.psd").unwrap()).len());
    let library = assets::library(&vec![(Settings::FILE.into(), input.into())]);
    if let Ok(assets) = assets::builder().mount(library).build() {
        assets::exercise(&assets, "art/sheet.png", Some("texture"), false);
        _ = assets.group("**").wait();
    }
    true
}
