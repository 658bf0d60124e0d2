//! Animations, Aseprite files, LDtk projects and components.

mod animation;
mod aseprite;
mod component;
#[path = "../game/mod.rs"]
mod game;
mod ldtk;

use game::{Game, saved_on_windows, survives_damage, white_png};
