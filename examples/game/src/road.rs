//! The rules: levels, coins, thorns and the lantern.

use std::collections::HashSet;

use macroquad::math::{Rect, Vec2, vec2};
use sutler::ldtk::{Entity, Level};
use sutler::{
    Animation, Asset, Data, Device, Error, ErrorKind, Key, Priority, Request, Resident, Result,
    Sound, Texture,
};
use sutler_macroquad::Macroquad;

use crate::art;
use crate::pedlar::{Controls, Pedlar, Tuning, ground};

/// Within this many pixels of an edge, the level past it is made ready to draw.
const NEAR: f32 = 200.0;

pub(crate) struct Road {
    pub(crate) level: Asset<Level>,
    pub(crate) pedlar: Pedlar,
    pub(crate) animation: Asset<Animation>,
    /// The ids of those that have been picked up.
    pub(crate) coins: HashSet<String>,
    pub(crate) steps: u32,
    pub(crate) is_won: bool,
    tuning: Asset<Data<Tuning>>,
    /// Where the pedlar came into this level.
    entrance: Vec2,
    next: Option<Next>,
}

struct Next {
    key: Key<Level>,
    level: Request<Level>,
    textures: Vec<Resident<Texture>>,
}

impl Road {
    pub(crate) fn new(device: &Device<Macroquad>) -> Result<Self> {
        let assets = device.assets();
        let missing = |what| Error::new(ErrorKind::Invalid, format!("the world has no {what}"));
        let world = assets.load(art::LDTK_WORLD)?.snapshot();
        let level = assets.load(&world.levels().next().ok_or_else(|| missing("level"))?.key)?;
        let start = entities(&level.read())
            .find(|entity| entity.name == "Start")
            .map(|entity| entity.position);
        let entrance = start.ok_or_else(|| missing("Start"))?.map(|at| at as f32).into();
        Ok(Self {
            level,
            pedlar: Pedlar::at(entrance),
            animation: assets.load(art::ANIMATION_PEDLAR)?,
            coins: HashSet::new(),
            steps: 0,
            is_won: false,
            tuning: assets.load(art::DATA_TUNING)?,
            entrance,
            next: None,
        })
    }

    /// Returns the sounds to play.
    pub(crate) fn step(
        &mut self,
        device: &Device<Macroquad>,
        controls: Controls,
    ) -> Result<Vec<Key<Sound>>> {
        let (level, mut sounds) = (self.level.snapshot(), Vec::new());
        if self.is_won {
            return Ok(sounds);
        }
        self.steps += 1;
        if self.pedlar.step(controls, &self.tuning.read(), &level) {
            sounds.push(art::SOUND_JUMP);
        }
        let mut is_hurt = self.pedlar.feet.y > level.size[1] as f32 + 32.0;
        for entity in entities(&level).filter(|entity| area(entity).overlaps(&self.pedlar.body())) {
            match &*entity.name {
                "Coin" if self.coins.insert(entity.iid.clone()) => sounds.push(art::SOUND_COIN),
                "Thorns" => is_hurt = true,
                "Lantern" => {
                    self.is_won = true;
                    sounds.push(art::SOUND_WIN);
                }
                _ => {}
            }
        }
        if is_hurt {
            self.pedlar = Pedlar::at(self.entrance);
            sounds.push(art::SOUND_HURT);
        }
        self.preload_neighbor(device, &level);
        self.cross_edge(&level)?;
        Ok(sounds)
    }

    /// Runs right, and jumps at whatever is in the way.
    pub(crate) fn autopilot(&self) -> Controls {
        let (level, feet) = (self.level.read(), self.pedlar.feet);
        let is_thorny = entities(&level).any(|entity| {
            entity.name == "Thorns" && area(entity).contains(feet + vec2(16.0, -1.0))
        });
        let is_blocked = ground(&level, feet + vec2(14.0, -1.0)) != 0
            || ground(&level, feet + vec2(2.0, 1.0)) == 0;
        Controls { run: 1.0, jump: is_thorny || is_blocked }
    }

    fn preload_neighbor(&mut self, device: &Device<Macroquad>, level: &Level) {
        let x = self.pedlar.feet.x;
        let side = if x < NEAR {
            "w"
        } else if x > level.size[0] as f32 - NEAR {
            "e"
        } else {
            ""
        };
        let key = level
            .neighbors
            .iter()
            .find(|neighbour| neighbour.direction == side)
            .map(|neighbour| &neighbour.key);
        if key != self.next.as_ref().map(|next| &next.key) {
            self.next = key.map(|key| Next {
                key: key.clone(),
                level: device.assets().request(key, Priority::HIGH),
                textures: Vec::new(),
            });
        }
        if let Some(next) = self.next.as_mut().filter(|next| next.textures.is_empty())
            && let Some(level) = next.level.ready().map(Asset::snapshot)
        {
            let tiles =
                level.layers.iter().filter_map(|layer| layer.tileset.as_ref()?.texture.as_ref());
            let all = tiles.chain(level.background.as_ref().map(|sky| &sky.texture));
            next.textures = all.map(|texture| device.request(texture, Priority::HIGH)).collect();
        }
    }

    fn cross_edge(&mut self, level: &Level) -> Result<()> {
        let (x, width) = (self.pedlar.feet.x, level.size[0] as f32);
        self.pedlar.feet.x = x.clamp(0.0, width);
        if let Some(next) = self.next.take_if(|_| x < 0.0 || x > width) {
            // It was requested about two seconds ago, so this seldom waits.
            self.level = next.level.wait()?;
            self.pedlar.feet.x = if x < 0.0 { self.level.read().size[0] as f32 - 1.0 } else { 1.0 };
            self.entrance = self.pedlar.feet;
        }
        Ok(())
    }
}

pub(crate) fn entities(level: &Level) -> impl Iterator<Item = &Entity> {
    level.layers.iter().flat_map(|layer| &layer.entities)
}

pub(crate) fn area(entity: &Entity) -> Rect {
    let size = Vec2::from(entity.size.map(|side| side as f32));
    let corner = Vec2::from(entity.position.map(|at| at as f32)) - size * Vec2::from(entity.pivot);
    Rect::new(corner.x, corner.y, size.x, size.y)
}
