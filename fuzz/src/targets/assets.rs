//! Source files of the built-in kinds: a bundle is a game, whose files are loaded and then used.

use std::sync::LazyLock;
use std::time::Duration;

use sutler::vfs::Memory;
use sutler::{
    Animation, Assets, Builder, Component, Font, Kind, Ldtk, Looping, Music, Scene, Sound, ldtk,
};

use super::bundle::{self, Files};
use super::{media, project};

/// Low, so that a file that is honestly large does not slow the run.
const SIZE_LIMIT: u64 = 1 << 20;

pub(super) fn builder() -> Builder {
    Assets::builder().threads(0).watch(false).size_limit(SIZE_LIMIT)
}

/// With the image that the tests' files refer to.
pub(super) fn library(files: &Files) -> Memory {
    static SHEET: LazyLock<Vec<u8>> =
        LazyLock::new(|| project::read("examples/game/assets/art/pedlar.png"));
    let library = Memory::new("game");
    library.insert("art/sheet.png", &SHEET[..]).unwrap();
    files.iter().for_each(|(name, bytes)| _ = library.insert(name, &bytes[..]));
    library
}

fn has_any(name: &str, extensions: &[&str]) -> bool {
    let own = name.rsplit_once('.').unwrap_or_default().1;
    extensions.iter().any(|extension| extension.eq_ignore_ascii_case(own))
}

pub(super) fn seeds(tested: &[Vec<u8>], extensions: &[&str]) -> Vec<Vec<u8>> {
    let own = project::files();
    // With the levels and images that it names.
    let with_needs = |file: &(String, Vec<u8>)| {
        let text = String::from_utf8_lossy(&file.1);
        let is_named = |other: &&(String, _)| text.contains(other.0.rsplit('/').next().unwrap());
        let needs = own.iter().filter(|other| other.0 != file.0).filter(is_named);
        bundle::join(&[file].into_iter().chain(needs).cloned().collect::<Files>())
    };
    let is_wanted = |file: &(String, Vec<u8>)| has_any(&file.0, extensions);
    let tested = tested.iter().filter(|seed| bundle::split(seed).iter().any(is_wanted));
    own.iter().filter(|file| is_wanted(file)).map(with_needs).chain(tested.cloned()).collect()
}

pub(super) fn run(input: &[u8], extensions: &[&str]) -> bool {
    let mut files = bundle::split(input);
    files.iter_mut().for_each(|(_, bytes)| media::seal(bytes));
    let Ok(assets) = builder().mount(library(&files)).build() else { return false };
    let wanted = files.iter().filter(|(name, _)| has_any(name, extensions)).take(4);
    // Drawing takes many times as long as loading.
    let draws = input.len().is_multiple_of(16);
    wanted.filter(|(name, _)| exercise(&assets, name, None, draws)).count() > 0
}

/// Loads an asset, and does with it what a game or a tool would.
pub(super) fn exercise(assets: &Assets, descriptor: &str, kind: Option<&str>, draws: bool) -> bool {
    let Some(key) = assets.any_key(descriptor, kind) else { return false };
    let group = assets.group([key.clone()]);
    if let Err(error) = group.wait() {
        assert!(!error.to_string().is_empty());
        return false;
    }
    for info in group.members() {
        _ = (info.facts(), draws.then(|| info.preview()));
    }
    match key.kind() {
        Scene::NAME => with(assets, descriptor, pose),
        Animation::NAME => with(assets, descriptor, animate),
        Component::NAME => with(assets, descriptor, |it: &Component| _ = it.instantiate()),
        Font::NAME => with(assets, descriptor, |it: &Font| _ = it.layout("AB\tC?\nAe\u{301}")),
        Sound::NAME | Music::NAME => with(assets, descriptor, |it: &Music| _ = play(it)),
        Ldtk::NAME => with(assets, descriptor, |project: &Ldtk| {
            for outline in project.levels().take(8) {
                let level = assets.load::<ldtk::Level>(format!("{descriptor}#{}", outline.name));
                _ = level.map(|it| (it.info().facts(), draws.then(|| it.info().preview())));
            }
        }),
        _ => {}
    }
    true
}

fn with<T: Kind>(assets: &Assets, descriptor: &str, work: impl FnOnce(&T)) {
    _ = assets.load::<T>(descriptor).map(|asset| work(&asset.read()));
}

fn pose(scene: &Scene) {
    _ = scene.bounds();
    for clip in scene.clips.iter().take(4) {
        _ = [0.0, 0.4, 2.0].map(|share| scene.pose(clip, clip.duration() * share));
    }
}

fn animate(animation: &Animation) {
    for clip in animation.clips().iter().take(8) {
        let times = [Duration::ZERO, Duration::from_millis(1234), Duration::MAX];
        _ = (clip.duration(), times.map(|time| clip.frame_at(time)));
        _ = clip.events(times[0]..times[1]).count();
    }
}

fn play(music: &Music) -> sutler::Result<()> {
    let (mut stream, mut samples) = (music.stream()?, vec![0; 300 * usize::from(music.channels())]);
    _ = music.duration();
    stream.set_looping(Looping::Points)?;
    for frame in [music.frames() / 2, 0, music.frames().saturating_sub(10)] {
        stream.seek(frame)?;
        stream.read(&mut samples)?;
    }
    Ok(())
}
