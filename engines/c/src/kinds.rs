//! From a kind's name to the calls that are generic over it.

use std::ffi::CStr;
use std::sync::Arc;

use sutler::{AnyKey, Assets, Context, Key, Kind, Priority, Selection};

use crate::claim::{Claim, Snapshot};
use crate::fault::{Fault, Result};
use crate::loader::Custom;

type Loaded = sutler::Result<Arc<dyn Claim>>;

pub(crate) struct Class {
    pub(crate) name: &'static CStr,
    pub(crate) load: fn(&Assets, &str) -> Loaded,
    pub(crate) request: fn(&Assets, &str, Priority) -> Arc<dyn Claim>,
    pub(crate) set_budget: fn(&Assets, Option<u64>),
    pub(crate) key: fn(&str) -> AnyKey,
    pub(crate) glob: fn(Selection, &str) -> Selection,
    pub(crate) hold: fn(&mut Context<'_>, &str) -> Loaded,
    pub(crate) consume: fn(&mut Context<'_>, &str) -> Loaded,
    pub(crate) start: fn(&mut Context<'_>, &str),
    pub(crate) refer: fn(&mut Context<'_>, &str),
}

/// Each name is its kind's own, which a test checks.
static CLASSES: &[Class] = &[
    Class::of::<sutler::Animation>(c"animation"),
    Class::of::<sutler::Bitmap>(c"bitmap"),
    Class::of::<sutler::Bytes>(c"bytes"),
    Class::of::<sutler::Component>(c"component"),
    Class::of::<Custom>(c"custom"),
    Class::of::<sutler::Data>(c"data"),
    Class::of::<sutler::Font>(c"font"),
    Class::of::<sutler::Geometry>(c"geometry"),
    Class::of::<sutler::Ldtk>(c"ldtk"),
    Class::of::<sutler::ldtk::Level>(c"ldtk_level"),
    Class::of::<sutler::Music>(c"music"),
    Class::of::<sutler::Scene>(c"scene"),
    Class::of::<sutler::Shader>(c"shader"),
    Class::of::<sutler::Sound>(c"sound"),
    Class::of::<sutler::Sprite>(c"sprite"),
    Class::of::<sutler::Text>(c"text"),
    Class::of::<sutler::Texture>(c"texture"),
    Class::of::<sutler::Xml>(c"xml"),
];

impl Class {
    const fn of<T: Kind>(name: &'static CStr) -> Self {
        Self {
            name,
            load: |assets, descriptor| Ok(Arc::new(assets.load::<T>(descriptor)?)),
            request: |assets, descriptor, priority| {
                Arc::new(assets.request::<T>(descriptor, priority))
            },
            set_budget: |assets, bytes| assets.set_kind_budget::<T>(bytes),
            key: |descriptor| Key::<T>::from(descriptor).into(),
            glob: |selection, glob| selection.glob_as::<T>(glob),
            hold: |context, descriptor| Ok(Arc::new(context.hold::<T>(descriptor)?)),
            consume: |context, descriptor| {
                let value = context.consume::<T>(descriptor)?;
                Ok(Snapshot::claim(T::NAME, (0, value)))
            },
            start: |context, descriptor| context.start::<T>(descriptor),
            refer: |context, descriptor| context.refer_to::<T>(descriptor),
        }
    }

    pub(crate) fn named(name: &str) -> Result<&'static Self> {
        let found = CLASSES.iter().find(|class| class.name.to_bytes() == name.as_bytes());
        found.ok_or_else(|| Fault::argument(format!("there is no kind \"{name}\"")))
    }

    /// The kind that is named, or else the one that a rule or the file's extension says.
    pub(crate) fn chosen(
        assets: &Assets,
        name: Option<&str>,
        descriptor: &str,
    ) -> Result<&'static Self> {
        let usual = || assets.any_key(descriptor, None).map_or("bytes", |key| key.kind());
        Self::named(name.unwrap_or_else(usual))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_has_a_class_under_its_own_name() {
        for class in CLASSES {
            assert_eq!(class.name.to_str(), Ok((class.key)("a").kind()));
        }
        let assets = Assets::builder().threads(0).build().unwrap();
        for kind in assets.kinds() {
            assert!(Class::named(kind).is_ok(), "{kind}");
        }
    }
}
