//! A device that streams the levels of a built and published world, from a host on loopback.

use std::sync::Arc;
use std::time::Duration;

use sutler::{
    Assets, Device, ErrorKind, GpuFamily, LoadResult, ManualClock, Streamed, Texture, Upload,
    UploadLevels, Uploading,
};
use sutler_update::Remote;

use crate::photos::*;
use crate::streaming::Site;
use crate::streaming::server::Act;
use crate::studio::*;

const TEXTURES: u64 = 12;
const SIDE: u32 = 128;

/// An object is the bytes of its levels.
struct Engine;

fn levels(texture: &Texture) -> Vec<Vec<u8>> {
    texture.surfaces().map(|surface| surface.pixels().to_vec()).collect()
}

impl Upload<Texture> for Engine {
    type Object = Vec<Vec<u8>>;

    fn create(&mut self, texture: &Arc<Texture>, _: &Uploading<'_>) -> LoadResult<Self::Object> {
        Ok(levels(texture))
    }

    fn size(&self, object: &Self::Object) -> u64 {
        object.iter().map(|level| level.len() as u64).sum()
    }
}

impl UploadLevels<Texture> for Engine {}

struct Game {
    device: Device<Engine>,
    textures: Vec<Streamed<Texture>>,
    clock: ManualClock,
}

impl Game {
    /// It has asked for no file yet, and the host has counted no request.
    fn start(site: &Site) -> Self {
        let channel = site.channel().timeout(Duration::from_secs(4)).retries(1);
        let remote = Remote::open(channel, site.studio.at("stream"), 1 << 30).wait().unwrap();
        site.server.take_counts();
        let clock = ManualClock::new();
        let builder = Assets::builder().clock(clock.clone());
        let assets = builder.threads(1).mount(remote).device_formats(&[GpuFamily::Bc]).build();
        let device = Device::new(&assets.unwrap(), Engine);
        let textures = (0..TEXTURES).map(|index| device.stream(&*format!("{index}.png"))).collect();
        Self { device, textures, clock }
    }

    /// Shows the first `count` textures at their full size, and gives each one's first level.
    fn look_at(&mut self, count: usize) -> Vec<Option<u32>> {
        for texture in &self.textures[..count] {
            self.device.want(texture, SIDE as f32);
        }
        self.device.settle();
        self.textures.iter().map(|texture| self.device.residency(texture).resident).collect()
    }

    /// Each object has the very levels that a whole load from the pack has.
    #[track_caller]
    fn assert_intact(&self, pack: &Assets) {
        for texture in &self.textures {
            let whole = levels(&pack.load::<Texture>(texture.descriptor()).unwrap().read());
            let first = self.device.residency(texture).resident.unwrap() as usize;
            assert!(self.device.object(texture).unwrap()[..] == whole[first..], "{texture:?}");
        }
    }
}

/// The first level of each texture, when so many are sharp.
fn with_sharp(count: u64) -> Vec<Option<u32>> {
    (0..TEXTURES).map(|index| Some(if index < count { 0 } else { 2 })).collect()
}

#[test]
fn a_device_streams_levels_from_a_host_that_goes_away_and_comes_back() {
    let studio = Studio::new();
    for index in 0..TEXTURES {
        studio.save(&format!("{index}.png"), photo_png(SIDE, index));
    }
    _ = studio.rules(COLOR).build_for("desktop");
    let site = Site::of(studio);
    site.publish_built(&["game.pak"]);
    let pack = site.studio.open_on("game.pak", &[GpuFamily::Bc]);
    // The stored bytes of the heads, and of the other parts, of the first `count` textures.
    let stored = |count: u64| {
        let (mut heads, mut others) = (0, 0);
        for index in 0..count {
            let file = pack.tree().file(&*format!("{index}.png")).unwrap();
            let form = file.variant(&file.variants().unwrap()[0]).unwrap().unwrap();
            let head = form.head().unwrap();
            (heads, others) = (heads + head.end - head.start, others + head.start);
        }
        (heads, others)
    };

    let mut game = Game::start(&site);
    assert_eq!(game.look_at(0), with_sharp(0));
    let (sent, heads) = (site.server.take_counts().1, stored(TEXTURES).0);
    assert!(sent <= heads * 6 / 5, "{sent} for {heads}");
    assert_eq!(game.look_at(3), with_sharp(3));
    let (sent, finer) = (site.server.take_counts().1, stored(3).1);
    assert!(sent <= finer * 6 / 5, "{sent} for {finer}");

    // The first reply breaks off, and no other comes.
    site.server.act(|_, number| if number == 0 { Act::Drop(100) } else { Act::Hangup });
    assert_eq!(game.look_at(8), with_sharp(3));
    for texture in &game.textures[3..8] {
        assert_eq!(game.device.residency(texture).error.unwrap().kind(), ErrorKind::Network);
    }
    assert!(site.server.take_counts().0 <= 20);
    game.assert_intact(&pack);

    site.server.always(Act::Serve);
    game.clock.advance(Duration::from_secs(60));
    assert_eq!(game.look_at(8), with_sharp(8));
    assert!(game.textures.iter().all(|texture| game.device.residency(texture).error.is_none()));
    game.assert_intact(&pack);

    drop(game);
    site.server.always(Act::Hangup);
    let mut offline = Game::start(&site);
    assert_eq!(offline.look_at(8), with_sharp(8));
    assert_eq!(site.server.take_counts(), (0, 0));
    offline.assert_intact(&pack);
}
