//! How the player's figure moves.

use macroquad::math::{Rect, Vec2, vec2};
use sutler::ldtk::Level;

/// The seconds in one step of play.
pub(crate) const STEP: f32 = 1.0 / 60.0;
const SIZE: Vec2 = vec2(8.0, 14.0);
const SOLID: i32 = 1;
/// Ground that can be jumped through from below.
const PLANK: i32 = 2;

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tuning {
    speed: f32,
    jump: f32,
    gravity: f32,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Controls {
    /// From -1, for left, to 1.
    pub(crate) run: f32,
    pub(crate) jump: bool,
}

#[derive(Default)]
pub(crate) struct Pedlar {
    pub(crate) feet: Vec2,
    pub(crate) faces_left: bool,
    velocity: Vec2,
    is_standing: bool,
}

impl Pedlar {
    pub(crate) fn at(feet: Vec2) -> Self {
        Self { feet, ..Self::default() }
    }

    pub(crate) fn body(&self) -> Rect {
        Rect::new(self.feet.x - SIZE.x / 2.0, self.feet.y - SIZE.y, SIZE.x, SIZE.y)
    }

    pub(crate) fn clip(&self) -> &'static str {
        match (self.is_standing, self.velocity.x == 0.0) {
            (false, _) => "jump",
            (true, true) => "stand",
            (true, false) => "run",
        }
    }

    /// Says whether it jumped.
    pub(crate) fn step(&mut self, controls: Controls, tuning: &Tuning, level: &Level) -> bool {
        let jumps = controls.jump && self.is_standing;
        // Letting go of the key cuts a jump short.
        let weight = if self.velocity.y < 0.0 && !controls.jump { 2.5 } else { 1.0 };
        let fall =
            if jumps { -tuning.jump } else { self.velocity.y + tuning.gravity * weight * STEP };
        self.velocity = vec2(controls.run * tuning.speed, fall.min(400.0));
        self.faces_left = controls.run < 0.0 || (self.faces_left && controls.run == 0.0);

        let touches = |feet: Vec2, height: f32, sort| {
            [-0.5, 0.49]
                .iter()
                .any(|side| ground(level, feet + vec2(SIZE.x * side, -height)) == sort)
        };
        let across = self.feet + vec2(self.velocity.x * STEP, 0.0);
        if !touches(across, 0.1, SOLID) && !touches(across, SIZE.y, SOLID) {
            self.feet = across;
        }
        let next = self.feet + vec2(0.0, self.velocity.y * STEP);
        let floor = (next.y / 16.0).floor() * 16.0;
        self.is_standing = self.velocity.y >= 0.0
            && self.feet.y <= floor
            && (touches(next, 0.0, SOLID) || touches(next, 0.0, PLANK));
        if self.is_standing {
            (self.feet.y, self.velocity.y) = (floor, 0.0);
        } else if touches(next, SIZE.y, SOLID) {
            self.velocity.y = 0.0;
        } else {
            self.feet = next;
        }
        jumps
    }
}

/// The value of the level's ground at a point, or of its nearest column. Air is 0.
pub(crate) fn ground(level: &Level, point: Vec2) -> i32 {
    let layer = level.layers.iter().find(|layer| layer.name == "Ground");
    let value = layer.and_then(|layer| {
        let [column, row] = (point / layer.cell_size as f32).as_uvec2().to_array();
        layer.value(column.min(layer.cells[0].saturating_sub(1)), row)
    });
    value.unwrap_or(0)
}
