//! Animations and components as trees.

use serde_json::{Value, json};
use sutler::animation::PlayMode;
use sutler::component::Node;
use sutler::{Animation, Component};

use super::{descriptor, element, list, rect};

pub(super) fn animation(it: &Animation) -> Value {
    json!({
        "autoplay": it.autoplay().name(),
        "frames": list(it.frames(), |it| json!({
            "texture": descriptor(&it.texture), "rect": rect(it.rect),
            "duration": it.duration.as_secs_f64(), "events": it.events,
        })),
        "clips": list(it.clips(), |it| json!({
            "name": it.name(), "range": [it.range().start, it.range().end],
            "mode": mode(it.mode()), "duration": it.duration().map(|time| time.as_secs_f64()),
        })),
        "slices": list(it.slices(), |it| json!({
            "name": &*it.name, "frame": it.frame, "rect": rect(it.rect),
            "center": it.center.map(rect), "pivot": it.pivot,
        })),
    })
}

fn mode(it: PlayMode) -> &'static str {
    variant_name!(it, PlayMode {
        Forward => "forward", Reverse => "reverse", PingPong => "ping_pong",
        PingPongReverse => "ping_pong_reverse",
    })
}

pub(super) fn component(it: &Component) -> Value {
    json!({
        "name": it.name, "attributes": pairs(&it.attributes), "root": node(&it.root),
        "extras": list(&it.extras, |extra| element(&extra.element)),
    })
}

fn node(it: &Node) -> Value {
    let mut tree = json!({
        "kind": it.kind, "name": it.name, "position": it.transform.position,
        "rotation": it.transform.rotation, "scale": it.transform.scale, "layer": it.layer,
        "is_visible": it.is_visible, "z_index": it.z_index, "groups": it.groups,
        "texture": it.texture.as_ref().map(descriptor),
        "animations": it.animations.as_ref().map(descriptor),
        "sound": it.sound.as_ref().map(descriptor),
        "ldtk": it.ldtk.as_ref().map(descriptor),
        "component": it.component.as_ref().map(descriptor),
        "scripts": list(&it.scripts, |it| json!({ "name": it.name, "properties": pairs(&it.properties) })),
        "attributes": pairs(&it.attributes),
        "extras": list(&it.extras, |extra| element(&extra.element)),
    });
    tree["children"] = list(&it.children, |child| node(child));
    tree
}

fn pairs(pairs: &[(String, String)]) -> Value {
    pairs.iter().cloned().collect()
}
