//! Typed descriptors.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use sutler_vfs::Path;

use super::{Kind, vtable};
use crate::cache::AnyKey;
use crate::cache::descriptor::{self, Descriptor};

/// The name of an asset of kind `T`: a descriptor, `body{Flag;Key=Value}`.
///
/// A key holds no asset and needs no manager. Keys are equal when they name the same asset,
/// however they are spelled. With the `serde` feature, a key serialises as its string.
///
/// ```
/// # use sutler::{Bytes, Key};
/// const MAP: Key<Bytes> = Key::new("maps/one.bin");
/// assert_eq!(MAP, Key::new(r"Maps\One.bin"));
/// assert_eq!(MAP.with_flag("Path", "mods").as_str(), "maps/one.bin{Path=mods}");
/// ```
pub struct Key<T> {
    text: Cow<'static, str>,
    kind: PhantomData<fn() -> T>,
}

impl<T> Key<T> {
    /// The key that names nothing, for an asset that is optional. Loading it is an error.
    pub const EMPTY: Self = Self::new("");

    /// A key from a literal. For any other string, use `Key::from`.
    pub const fn new(descriptor: &'static str) -> Self {
        Self { text: Cow::Borrowed(descriptor), kind: PhantomData }
    }

    /// The descriptor as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether it names nothing.
    pub fn is_empty(&self) -> bool {
        self.text.trim_ascii().is_empty()
    }

    /// This key with a flag set or replaced. An empty value makes a bare flag.
    ///
    /// A name or value cannot hold `;`, `{` or `}`: the key is then malformed, and fails to load.
    #[must_use]
    pub fn with_flag(&self, name: &str, value: &str) -> Self {
        let stays_text = !name.contains([';', '{', '}', '=']) && !value.contains([';', '{', '}']);
        match Descriptor::parse(&self.text) {
            Ok(mut descriptor) if stays_text => {
                descriptor.flags.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
                descriptor.flags.push((name, value));
                descriptor.to_string().into()
            }
            _ => format!("{}{{{name}={value}{{", self.text).into(),
        }
    }

    /// The key of a part of its file, which may be of another kind. The flags are kept.
    ///
    /// ```
    /// # use sutler::{Bytes, Key};
    /// const WORLD: Key<Bytes> = Key::new("world.ldtk{Path=art}");
    /// assert_eq!(WORLD.part::<Bytes>("Cave").as_str(), "world.ldtk#Cave{Path=art}");
    /// ```
    #[must_use]
    pub fn part<U: Kind>(&self, name: &str) -> Key<U> {
        self.with_ending(&format!("#{name}")).into()
    }

    /// The key of a scalable asset, such as a font, at a size in pixels. The flags are kept.
    ///
    /// ```
    /// const TITLE: sutler::Key<sutler::Font> = sutler::Key::new("title.ttf{Hinted}");
    /// assert_eq!(TITLE.with_size(48.0).as_str(), "title.ttf@48{Hinted}");
    /// ```
    #[must_use]
    pub fn with_size(&self, pixels: f32) -> Self {
        self.with_ending(&format!("@{pixels}")).into()
    }

    /// Its descriptor, with more at the end of its body. It is malformed if that would be a flag.
    fn with_ending(&self, ending: &str) -> String {
        match Descriptor::parse(&self.text) {
            Ok(parsed) if !ending.contains(['{', '}']) => {
                Descriptor { body: &format!("{}{ending}", parsed.body), ..parsed }.to_string()
            }
            _ => format!("{}{ending}{{", self.text),
        }
    }

    fn identity(&self) -> String {
        descriptor::identity(&descriptor::normalise(&self.text)).into_owned()
    }
}

impl<T> From<String> for Key<T> {
    fn from(descriptor: String) -> Self {
        Self { text: descriptor.into(), kind: PhantomData }
    }
}

impl<T> From<&str> for Key<T> {
    fn from(descriptor: &str) -> Self {
        descriptor.to_owned().into()
    }
}

impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        Self { text: self.text.clone(), kind: PhantomData }
    }
}

impl<T> Default for Key<T> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<T> PartialEq for Key<T> {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text || self.identity() == other.identity()
    }
}

impl<T> Eq for Key<T> {}

impl<T> Hash for Key<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        descriptor::identity(&descriptor::normalise(&self.text)).hash(state);
    }
}

impl<T> Ord for Key<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.identity().cmp(&other.identity())
    }
}

impl<T> PartialOrd for Key<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> fmt::Display for Key<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

impl<T> fmt::Debug for Key<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Key").field(&self.text).finish()
    }
}

/// What can name an asset of kind `T`: a [`Key<T>`], a string or a path.
///
/// A key of another kind does not compile:
///
/// ```compile_fail
/// # use sutler::{Assets, Bytes, Key};
/// # fn play(assets: &Assets) {
/// const NUMBER: Key<u32> = Key::new("number");
/// assets.load::<Bytes>(NUMBER);
/// # }
/// ```
pub trait AsKey<T> {
    /// The descriptor.
    fn descriptor(&self) -> &str;
}

impl<T> AsKey<T> for Key<T> {
    fn descriptor(&self) -> &str {
        &self.text
    }
}

impl<T> AsKey<T> for str {
    fn descriptor(&self) -> &str {
        self
    }
}

impl<T> AsKey<T> for String {
    fn descriptor(&self) -> &str {
        self
    }
}

impl<T> AsKey<T> for Path {
    fn descriptor(&self) -> &str {
        self.as_str()
    }
}

impl<T, K: AsKey<T> + ?Sized> AsKey<T> for &K {
    fn descriptor(&self) -> &str {
        (**self).descriptor()
    }
}

impl<T: Kind> From<Key<T>> for AnyKey {
    fn from(key: Key<T>) -> Self {
        Self { vtable: vtable::<T>(), text: key.text }
    }
}
