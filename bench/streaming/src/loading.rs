//! Times from before the game is opened until its textures are on the device.

use std::time::Duration;

use harness::Figures;
use harness::usage::Usage;
use sutler::{Device, Priority, Texture};

use crate::backend::Backend;
use crate::catalog::Entry;
use crate::flight;
use crate::game::{BUDGET, Setup};
use crate::world::{Report, World};

pub fn drawable(setup: &Setup<impl Backend>) -> Figures {
    settled(setup, &[])
}

pub fn sharp(setup: &Setup<impl Backend>) -> Figures {
    settled(setup, &first_view(&setup.catalog))
}

pub fn first_view(catalog: &[Entry]) -> Vec<Report> {
    let world = World::new(catalog.iter());
    world.in_view(&world.camera_at(0)).collect()
}

fn settled(setup: &Setup<impl Backend>, view: &[Report]) -> Figures {
    let usage = Usage::start();
    let mut game = setup.start(Some(BUDGET));
    game.settle(view);
    let mut used = setup.finish(usage);
    let wanted = flight::wanted_levels(&setup.catalog, view);
    let mut blurred = 0.0;
    for (index, entry) in setup.catalog.iter().enumerate() {
        let resident = entry.levels() - game.resident_levels(index);
        assert!(resident <= entry.coarse(), "{} cannot be drawn", entry.name);
        blurred += f64::from(resident > wanted[index]);
    }
    used.insert("left blurred".into(), blurred);
    used.insert("MB wanted".into(), flight::stored_megabytes(&setup.catalog, &wanted));
    used
}

pub fn pinned(setup: &Setup<impl Backend>) -> Figures {
    let usage = Usage::start();
    let mut game = setup.start(None);
    game.pin_all();
    game.settle(&[]);
    let used = setup.finish(usage);
    for (index, entry) in setup.catalog.iter().enumerate() {
        assert_eq!(game.resident_levels(index), entry.levels(), "{}", entry.name);
    }
    used
}

/// Like Bevy's, its main thread only uploads, and pauses between frames.
pub fn whole(setup: &Setup<impl Backend>) -> Figures {
    let usage = Usage::start();
    let mut device = Device::new(&setup.open(), setup.backend.engine());
    device.set_time_slice(Duration::from_millis(16));
    let request = |entry: &Entry| device.request::<Texture>(&entry.name, Priority::NORMAL);
    let textures: Vec<_> = setup.catalog.iter().map(request).collect();
    while device.stats().pending > 0 {
        std::thread::sleep(Duration::from_micros(500));
        device.assets().update();
        device.update();
        setup.backend.submit();
    }
    let used = setup.finish(usage);
    assert!(textures.iter().all(|texture| texture.is_ready()));
    used
}
