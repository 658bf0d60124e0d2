//! Any serde type, from a text file.

use std::ops::Deref;

use serde_core::de::DeserializeOwned;
use sutler_core::{Context, Error, Kind, LoadResult};

use crate::formats;
use crate::text::decode;

/// A value of any serde type, from JSON, TOML, RON or Crossfire's `*.data.json`. It dereferences to
/// the value. Without a type it is plain JSON, whatever the file's format.
///
/// A [`Key`](sutler_core::Key) in it refers to another asset, which is not loaded until it is asked for.
///
/// ```
/// use sutler::{Assets, Data, Key, Text, vfs::Memory};
///
/// #[derive(Default, serde::Deserialize)]
/// #[serde(default, deny_unknown_fields)]
/// struct Enemy {
///     speed: f32,
///     armour: u32,
///     taunt: Key<Text>,
/// }
///
/// # let files = Memory::new("game");
/// # files.insert("bat.toml", "speed = 3.5\ntaunt = 'squeak.txt'")?;
/// # files.insert("squeak.txt", "Squeak")?;
/// # let assets = Assets::builder().mount(files).build()?;
/// let bat = assets.load::<Data<Enemy>>("bat.toml")?.snapshot();
/// assert_eq!((bat.speed, bat.armour), (3.5, 0));
/// assert_eq!(assets.load(&bat.taunt)?.read().as_str(), "Squeak");
/// # Ok::<(), sutler::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Data<T = serde_json::Value> {
    value: T,
    /// The size of its file, as an estimate of what the value has on the heap.
    file_bytes: usize,
}

impl<T> Data<T> {
    /// Data made in code.
    pub fn new(value: T) -> Self {
        Self { value, file_bytes: 0 }
    }
}

impl<T> Deref for Data<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: DeserializeOwned + Send + Sync + 'static> Kind for Data<T> {
    const NAME: &'static str = "data";
    const EXTENSIONS: &'static [&'static str] = &["json", "ron", "toml"];

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let bytes = context.read()?;
        let parse = match context.body().to_ascii_lowercase() {
            #[cfg(feature = "json")]
            name if name.ends_with(".data.json") => formats::crossfire::parse,
            #[cfg(feature = "json")]
            name if name.ends_with(".json") => formats::json::parse,
            #[cfg(feature = "ron")]
            name if name.ends_with(".ron") => formats::ron::parse,
            #[cfg(feature = "toml")]
            name if name.ends_with(".toml") => formats::toml::parse,
            _ => {
                let cause = "data is read from files that end in .json, .ron or .toml";
                return Err(Error::invalid(cause).into());
            }
        };
        let text = decode(&bytes, context.body())?;
        let value = context.refer_to_keys_in(|| parse(&text))?;
        Ok(Self { value, file_bytes: text.len() })
    }

    fn memory_size(&self) -> usize {
        size_of::<T>() + self.file_bytes
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        crate::preview::describe_data(&self.value, facts);
    }
}
