//! Sprite animations, from Aseprite's files and from `*.anim.xml`.

mod clip;

use std::sync::Arc;
use std::time::Duration;

use sutler_core::{Asset, Context, Kind, LoadResult};
use sutler_data::{Element, Xml};
use sutler_image::{Rect, Texture};

pub(crate) use clip::Reel;
pub use clip::{Clip, PlayMode};

/// Named clips over frames of sprite sheets, which it holds.
///
/// It keeps no time of its own, so any number of sprites can share one.
///
/// ```no_run
/// # use std::time::Duration;
/// # let assets = sutler::Assets::open("assets")?;
/// let hero = assets.load::<sutler::Animation>("hero.aseprite")?.snapshot();
/// let walk = hero.clip("walk").unwrap_or(hero.autoplay());
/// let (before, now) = (Duration::from_millis(184), Duration::from_millis(200));
/// let frame = walk.frame_at(now);
/// println!("draw {:?} of {:?}", frame.rect, frame.texture);
/// walk.events(before..now).for_each(|event| println!("{event}"));
/// # Ok::<(), sutler::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Animation {
    pub(crate) reel: Arc<Reel>,
    /// Never empty.
    pub(crate) clips: Vec<Clip>,
    pub(crate) autoplay: usize,
    /// Whether the clips are the file's, and not the one that stands in for none.
    #[cfg_attr(not(feature = "inspect"), expect(dead_code, reason = "only tools tell them apart"))]
    pub(crate) has_own_clips: bool,
    pub(crate) slices: Vec<Slice>,
    pub(crate) element: Option<Element>,
}

/// One picture of an animation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frame {
    /// The sheet that it is on.
    pub texture: Asset<Texture>,
    /// Its place there.
    pub rect: Rect,
    /// How long it shows. It is never zero.
    pub duration: Duration,
    /// What happens as it begins to show.
    pub events: Vec<String>,
}

/// A named area of an Aseprite file's canvas, from one frame on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Slice {
    /// Its name, which later ones share if it moves.
    pub name: Arc<str>,
    /// The first frame that it holds for.
    pub frame: usize,
    /// Its place on the canvas.
    pub rect: Rect,
    /// The middle of a nine-patch, from the slice's corner.
    pub center: Option<Rect>,
    /// Its pivot, from the slice's corner.
    pub pivot: Option<[i32; 2]>,
}

impl Animation {
    /// Every frame: an Aseprite file's in order, or each clip's in turn.
    pub fn frames(&self) -> &[Frame] {
        &self.reel.frames
    }

    /// The clips, in the file's order. A file that has none gets one named `default`.
    pub fn clips(&self) -> &[Clip] {
        &self.clips
    }

    /// The clip of that name or, failing that, of that name in another letter case.
    pub fn clip(&self, name: &str) -> Option<&Clip> {
        position_of(&self.clips, name).map(|place| &self.clips[place])
    }

    /// The clip to play unless told otherwise.
    pub fn autoplay(&self) -> &Clip {
        &self.clips[self.autoplay]
    }

    /// Every slice, once for each frame at which it changes.
    pub fn slices(&self) -> &[Slice] {
        &self.slices
    }

    /// The slice of that name as it is in one of the [frames](Self::frames), unless it is hidden.
    pub fn slice(&self, name: &str, frame: usize) -> Option<&Slice> {
        let so_far =
            self.slices.iter().filter(|slice| *slice.name == *name && slice.frame <= frame);
        so_far.max_by_key(|slice| slice.frame).filter(|slice| slice.rect.width > 0)
    }

    /// The root of an `*.anim.xml`, with whatever Sutler does not read.
    pub fn element(&self) -> Option<&Element> {
        self.element.as_ref()
    }
}

pub(crate) fn position_of(clips: &[Clip], name: &str) -> Option<usize> {
    let exact = clips.iter().position(|clip| clip.name() == name);
    exact.or_else(|| clips.iter().position(|clip| clip.name().eq_ignore_ascii_case(name)))
}

impl Kind for Animation {
    const NAME: &'static str = "animation";
    const EXTENSIONS: &'static [&'static str] = &["anim.xml"];

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let xml = Xml::load(context)?;
        Ok(crate::formats::anim_xml::read(xml.root(), context)?)
    }

    fn memory_size(&self) -> usize {
        size_of_val(self.frames()) + size_of_val(self.clips()) + size_of_val(self.slices())
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        crate::preview::animation::describe(self, facts);
    }

    #[cfg(feature = "inspect")]
    fn preview(&self) -> Option<sutler_core::Picture> {
        Some(crate::preview::animation::strip(self))
    }
}
