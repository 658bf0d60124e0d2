//! An asset's facts, and how a page can show or play it.

mod cache;
mod picture;
mod sound;

use std::io::Read;

use serde_json::{Value, json};
use sutler::animation::{Clip, PlayMode};
use sutler::{Animation, Bitmap, Music, Shape, Sound, Texture};

use crate::reply::{Reply, RouteResult};
use crate::reports::{dependencies, explained, milliseconds};
use crate::routes::Call;
use cache::{PreviewAsset, Version};
pub(crate) use cache::{PreviewCache, failure_of_holders};
pub(crate) use picture::picture;
pub(crate) use sound::sound;

/// Kinds that have no picture, and whose files people read.
const TEXT_KINDS: [&str; 5] = ["text", "xml", "data", "shader", "bytes"];
const MAX_EXCERPT_BYTES: u64 = 16 << 10;

pub(crate) fn contents(call: &Call<'_>) -> RouteResult {
    let key = call.key()?;
    let asset = match call.session.previews.view(call, &key, Version::Game) {
        Ok(asset) => asset,
        Err(error) => return Reply::json(json!({ "error": explained(&error) })),
    };
    Reply::json(json!({
        "bytes": asset.info.memory_size(),
        "whole_bytes": asset.whole_size(),
        "facts": asset.info.facts(),
        "dependencies": dependencies(&call.game, &asset.info),
        "preview": description(call, &asset),
    }))
}

fn description(call: &Call<'_>, asset: &PreviewAsset) -> Value {
    let image = |shape: Shape, levels: u32| json!({ "type": "image", "levels": levels, "layers": shape.layers() });
    if let Some(texture) = asset.value::<Texture>() {
        image(texture.shape(), texture.levels())
    } else if let Some(bitmap) = asset.value::<Bitmap>() {
        image(bitmap.shape(), bitmap.levels())
    } else if let Some(animation) = asset.value::<Animation>() {
        let frames = animation.frames().iter().map(|frame| milliseconds(frame.duration));
        let clips: Vec<_> = animation.clips().iter().map(clip).collect();
        json!({ "type": "animation", "frames_ms": Vec::from_iter(frames), "clips": clips })
    } else if asset.value::<Sound>().is_some() || asset.value::<Music>().is_some() {
        json!({ "type": "sound" })
    } else if TEXT_KINDS.contains(&asset.info.kind()) {
        excerpt(call, asset).map_or(Value::Null, |text| json!({ "type": "text", "text": text }))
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

fn excerpt(call: &Call<'_>, asset: &PreviewAsset) -> Option<String> {
    let file = call.game.tree().find(&asset.info.path()?).ok()??;
    let mut start = Vec::new();
    file.open().ok()?.take(MAX_EXCERPT_BYTES).read_to_end(&mut start).ok()?;
    (!start.contains(&0)).then(|| String::from_utf8_lossy(&start).into_owned())
}
