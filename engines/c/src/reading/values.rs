//! The kinds that C reads as trees of values, so that their many fields add nothing to the header.
//!
//! A name in a tree is promised as the header is. An asset that one holds appears as its descriptor.

/// The name that C is promised for a variant of an enum. One that is newer than this list is "other".
macro_rules! variant_name {
    ($value:expr, $type:ident { $($variant:ident => $name:literal),+ $(,)? }) => {
        match $value {
            $($type::$variant { .. } => $name,)+
            _ => "other",
        }
    };
}

mod ldtk;
mod scene;
mod two_d;

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Value, json};
use sutler::ldtk::Level;
use sutler::{
    Animation, AnyValue, Asset, Component, Data, Element, Kind, Ldtk, Rect, Scene, Shader,
    ShaderLanguage, ShaderStage, Xml,
};

use super::ValueTree;
use crate::abi;
use crate::arguments::{SizeOf, Text, Versioned};
use crate::entry::AssetEntry;
use crate::error::{Result, call};
use crate::handle::Handle;

const KINDS: &[&str] = &[
    <Data>::NAME,
    Xml::NAME,
    Ldtk::NAME,
    Level::NAME,
    Component::NAME,
    Animation::NAME,
    Scene::NAME,
    Shader::NAME,
];

fn tree(value: &AnyValue) -> Option<Cow<'_, Value>> {
    if let Some(data) = value.downcast_ref::<Data>() {
        return Some(Cow::Borrowed(&**data));
    }
    let made = (value.downcast_ref::<Xml>().map(|xml| element(xml.root())))
        .or_else(|| value.downcast_ref().map(ldtk::project))
        .or_else(|| value.downcast_ref().map(ldtk::level))
        .or_else(|| value.downcast_ref().map(two_d::component))
        .or_else(|| value.downcast_ref().map(two_d::animation))
        .or_else(|| value.downcast_ref().map(scene::scene))
        .or_else(|| value.downcast_ref().map(shader));
    made.map(Cow::Owned)
}

fn element(it: &Element) -> Value {
    let attributes: Value = it.attributes().collect();
    let mut tree = json!({ "name": it.name(), "text": it.text(), "attributes": attributes });
    // `json!` would copy each subtree once for every level above it.
    tree["children"] = list(it.children(), element);
    tree
}

fn shader(it: &Shader) -> Value {
    let language = variant_name!(it.language(), ShaderLanguage {
        Wgsl => "wgsl", Glsl => "glsl", Hlsl => "hlsl", SpirV => "spir_v",
    });
    let stage = it.stage().map(|stage| {
        variant_name!(stage, ShaderStage {
            Vertex => "vertex", TessellationControl => "tessellation_control",
            TessellationEvaluation => "tessellation_evaluation", Geometry => "geometry",
            Fragment => "fragment", Compute => "compute",
        })
    });
    json!({ "language": language, "stage": stage })
}

fn list<T>(items: impl IntoIterator<Item = T>, convert: impl FnMut(T) -> Value) -> Value {
    items.into_iter().map(convert).collect()
}

fn descriptor<T: Kind>(asset: &Asset<T>) -> Value {
    asset.key().as_str().into()
}

fn rect(it: Rect) -> Value {
    json!([it.x, it.y, it.width, it.height])
}

/// Describes the node that `choose` picks. The first call for a value builds its tree, unlocked.
fn read(
    asset: Handle<AssetEntry>,
    choose: impl Fn(&ValueTree) -> Result<usize>,
) -> Result<abi::Value> {
    let mut made: Option<(AnyValue, ValueTree)> = None;
    loop {
        let mut bare = None;
        let found = asset.read(KINDS, |view| {
            if view.value_tree().is_none() {
                let fitting = made.take_if(|(value, _)| Arc::ptr_eq(value, &view.value));
                *view.value_tree() = fitting.map(|(_, value_tree)| value_tree);
            }
            bare = view.value_tree().is_none().then(|| view.value.clone());
            let revision = view.revision;
            Some(
                view.value_tree()
                    .as_ref()
                    .map(|value_tree| value_tree.describe(choose(value_tree)?, revision)),
            )
        })?;
        if let Some(found) = found {
            return found;
        }
        let value = bare.expect("a view without a tree gives its value");
        let Some(value_tree) = tree(&value).map(|tree| ValueTree::new(&tree)) else {
            // Declining the value gives the error that names its kind.
            return asset.read(KINDS, |_| None);
        };
        made = Some((value, value_tree));
    }
}

#[unsafe(no_mangle)]
extern "C" fn sutler_find_value(
    asset: Handle<AssetEntry>,
    node: usize,
    path: Text,
    value: Versioned<abi::Value>,
    size: SizeOf<abi::Value>,
) -> i32 {
    // It may be a string of the old value, which the read frees.
    let path = path.required("path").map(str::to_owned);
    call(|| {
        value.fill(size, || {
            read(asset, |value_tree| value_tree.find(node, path.as_ref().map_err(Clone::clone)?))
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_child_value(
    asset: Handle<AssetEntry>,
    node: usize,
    index: usize,
    value: Versioned<abi::Value>,
    size: SizeOf<abi::Value>,
) -> i32 {
    call(|| value.fill(size, || read(asset, |value_tree| value_tree.child(node, index))))
}
