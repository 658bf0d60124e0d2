//! What is in an asset, for eyes and ears.

mod picture;
mod sound;
mod workbench;

use serde_json::{Value, json};
use sutler::animation::{Clip, PlayMode};
use sutler::{Animation, Bitmap, Music, Shape, Sound, Texture};

use crate::reply::{Answer, Reply};
use crate::reports::{dependencies, explained, milliseconds};
use crate::routes::Call;
pub(crate) use picture::picture;
pub(crate) use sound::sound;
use workbench::Viewed;
pub(crate) use workbench::{Workbench, failure_of_holders};

/// Kinds that have no picture, and whose files people read.
const TEXT_KINDS: [&str; 5] = ["text", "xml", "data", "shader", "bytes"];
const LONGEST_EXCERPT: u64 = 16 << 10;

pub(crate) fn contents(call: &Call<'_>) -> Answer {
    let key = call.key()?;
    let viewed = match call.session.workbench.view(call, &key) {
        Ok(viewed) => viewed,
        Err(error) => return Reply::json(json!({ "error": explained(&error) })),
    };
    Reply::json(json!({
        "bytes": viewed.info.memory_size(),
        "whole_bytes": viewed.whole_size(),
        "facts": viewed.info.facts(),
        "dependencies": dependencies(&call.game, &viewed.info),
        "preview": description(call, &viewed),
    }))
}

fn description(call: &Call<'_>, viewed: &Viewed) -> Value {
    let image = |shape: Shape, levels: u32| json!({ "type": "image", "levels": levels, "layers": shape.layers() });
    if let Some(texture) = viewed.value::<Texture>() {
        image(texture.shape(), texture.levels())
    } else if let Some(bitmap) = viewed.value::<Bitmap>() {
        image(bitmap.shape(), bitmap.levels())
    } else if let Some(animation) = viewed.value::<Animation>() {
        let frames = animation.frames().iter().map(|frame| milliseconds(frame.duration));
        let clips = animation.clips().iter().map(clip);
        json!({ "type": "animation", "frames_ms": frames.collect::<Vec<_>>(), "clips": clips.collect::<Vec<_>>() })
    } else if viewed.value::<Sound>().is_some() || viewed.value::<Music>().is_some() {
        json!({ "type": "sound" })
    } else if TEXT_KINDS.contains(&viewed.info.kind()) {
        excerpt(call, viewed).map_or(Value::Null, |text| json!({ "type": "text", "text": text }))
    } else {
        json!({ "type": "picture" })
    }
}

/// With its frames in the order of one round.
fn clip(clip: &Clip) -> Value {
    let mut frames: Vec<_> = clip.range().collect();
    if matches!(clip.mode(), PlayMode::Reverse | PlayMode::PingPongReverse) {
        frames.reverse();
    }
    if matches!(clip.mode(), PlayMode::PingPong | PlayMode::PingPongReverse) {
        let back: Vec<_> = frames.iter().skip(1).rev().skip(1).copied().collect();
        frames.extend(back);
    }
    json!({ "name": clip.name(), "frames": frames })
}

fn excerpt(call: &Call<'_>, viewed: &Viewed) -> Option<String> {
    use std::io::Read;
    let file = call.game.tree().find(&viewed.info.path()?).ok()??;
    let mut start = Vec::new();
    file.open().ok()?.take(LONGEST_EXCERPT).read_to_end(&mut start).ok()?;
    (!start.contains(&0)).then(|| String::from_utf8_lossy(&start).into_owned())
}
