//! Sprite animations, from Aseprite's files and from `*.anim.xml`.

mod clip;

use std::sync::Arc;
use std::time::Duration;

use sutler_core::{Asset, Context, Kind, LoadResult};
use sutler_image::{Rect, Texture};

pub(crate) use clip::ClipSpec;
use clip::FrameList;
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
/// for event in walk.events(before..now) {
///     println!("{event}");
/// }
/// # Ok::<(), sutler::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Animation {
    frame_list: Arc<FrameList>,
    /// Never empty.
    clips: Vec<Clip>,
    pub(crate) autoplay: usize,
    /// False if the file has no clips, so that its only one is `default`.
    #[cfg_attr(not(feature = "inspect"), allow(dead_code, reason = "only tools tell them apart"))]
    pub(crate) has_named_clips: bool,
    slices: Vec<Slice>,
    #[cfg(feature = "anim-xml")]
    pub(crate) element: Option<sutler_data::Element>,
}

/// One picture of an animation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frame {
    /// The sheet that it is on.
    pub texture: Asset<Texture>,
    /// Its area on that sheet.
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
    /// Its area on the canvas.
    pub rect: Rect,
    /// The middle of a nine-patch, from the slice's corner.
    pub center: Option<Rect>,
    /// Its pivot, from the slice's corner.
    pub pivot: Option<[i32; 2]>,
}

impl Animation {
    /// With no `specs`, its one clip loops over all of `frames`, which is not empty.
    #[cfg_attr(not(feature = "aseprite"), allow(dead_code, reason = "there may be no format"))]
    pub(crate) fn new(frames: Vec<Frame>, mut specs: Vec<ClipSpec>, slices: Vec<Slice>) -> Self {
        let has_named_clips = !specs.is_empty();
        if !has_named_clips {
            let (name, range) = ("default".into(), 0..frames.len());
            specs.push(ClipSpec { name, range, mode: PlayMode::Forward, passes: None });
        }
        let frame_list = FrameList::new(frames);
        let clip = |spec| Clip { spec, frame_list: frame_list.clone() };
        Self {
            clips: specs.into_iter().map(clip).collect(),
            frame_list,
            autoplay: 0,
            has_named_clips,
            slices,
            #[cfg(feature = "anim-xml")]
            element: None,
        }
    }

    /// Every frame: an Aseprite file's in order, or each clip's in turn.
    pub fn frames(&self) -> &[Frame] {
        &self.frame_list.frames
    }

    /// The clips, in the file's order. A file that has none gets one named `default`.
    pub fn clips(&self) -> &[Clip] {
        &self.clips
    }

    /// The clip of that name or, failing that, of that name in another letter case.
    pub fn clip(&self, name: &str) -> Option<&Clip> {
        self.clip_index(name).map(|index| &self.clips[index])
    }

    pub(crate) fn clip_index(&self, name: &str) -> Option<usize> {
        let names = || self.clips.iter().map(Clip::name);
        let exact = names().position(|other| other == name);
        exact.or_else(|| names().position(|other| other.eq_ignore_ascii_case(name)))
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
    #[cfg(feature = "anim-xml")]
    pub fn element(&self) -> Option<&sutler_data::Element> {
        self.element.as_ref()
    }
}

impl Kind for Animation {
    const NAME: &'static str = "animation";
    const EXTENSIONS: &'static [&'static str] = &["anim.xml"];

    #[cfg(not(feature = "anim-xml"))]
    fn load(_: &mut Context<'_>) -> LoadResult<Self> {
        let cause = "an animation that is not an Aseprite file needs sutler's `animation` feature";
        Err(sutler_core::Error::unsupported(cause).into())
    }

    #[cfg(feature = "anim-xml")]
    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let xml = sutler_data::Xml::load(context)?;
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
