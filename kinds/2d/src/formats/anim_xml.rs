//! The Crossfire engine's `*.anim.xml`: clips over the cells of grids.

use std::time::Duration;

use sutler_core::{Asset, Context, Key, Limit, Result};
use sutler_data::Element;
use sutler_data::attributes::Attributes;
use sutler_image::{Rect, Texture};

use super::comma_separated;
use crate::animation::{Animation, ClipSpec, Frame, PlayMode};
use crate::settings::AnimationLimits;

pub(crate) fn read(element: &Element, context: &mut Context<'_>) -> Result<Animation> {
    let root = Attributes::of_root(element, &["animations"])?;
    let mut children: Vec<_> = root.all("animation").collect();
    let has_named_clips = !children.is_empty();
    if !has_named_clips {
        children.push(root);
    }
    let (mut sheets, max_frames) = (Vec::new(), context.settings::<AnimationLimits>().frames);
    for child in &children {
        let sheet = child.key("sheet", context).or_else(|| root.key("texture", context));
        let sheet: Key<Texture> =
            sheet.ok_or_else(|| child.error("it has no sheet, and the root no texture"))?;
        context.start(&sheet);
        sheets.push(sheet);
    }
    let (mut frames, mut clips) = (Vec::new(), Vec::new());
    for (&child, sheet) in children.iter().zip(&sheets) {
        let first = frames.len();
        add_frames(child, &Grid::new(root, child, sheet, context)?, max_frames, &mut frames)?;
        let (name, (mode, passes)) = (child.text("name").unwrap_or("default"), playing(child)?);
        clips.push(ClipSpec { name: name.into(), range: first..frames.len(), mode, passes });
    }
    let mut animation = Animation::new(frames, clips, Vec::new());
    (animation.has_named_clips, animation.element) = (has_named_clips, Some(element.clone()));
    if let Some(name) = root.text("autoplay") {
        let unknown = || root.error("autoplay names none of the animations");
        animation.autoplay = animation.clip_index(name).ok_or_else(unknown)?;
    }
    Ok(animation)
}

fn playing(clip: Attributes<'_>) -> Result<(PlayMode, Option<u32>)> {
    let name = clip.text("playMode").unwrap_or("Forward");
    let (mode, passes_per_play) = match &*name.to_ascii_lowercase() {
        "forward" => (PlayMode::Forward, 1),
        "reverse" => (PlayMode::Reverse, 1),
        "pingpong" => (PlayMode::PingPong, 2),
        "pingpongreverse" => (PlayMode::PingPongReverse, 2),
        _ => {
            let modes = "Forward, Reverse, PingPong or PingPongReverse";
            return Err(clip.error(format!("playMode is {modes}, and not \"{name}\"")));
        }
    };
    let plays = clip.number::<u32>("repeat")?.unwrap_or(1).max(1);
    let loops = clip.boolean("loop") == Some(true);
    Ok((mode, (!loops).then_some(plays.saturating_mul(passes_per_play))))
}

/// Each pair is across and down.
struct Grid {
    texture: Asset<Texture>,
    counts: [u32; 2],
    cell: [u32; 2],
    margin: u32,
    spacing: u32,
}

impl Grid {
    fn new(
        root: Attributes<'_>,
        clip: Attributes<'_>,
        sheet: &Key<Texture>,
        context: &mut Context<'_>,
    ) -> Result<Self> {
        // Consumed too, as the cells must be measured again if the sheet changes size.
        let image = context.consume(sheet)?;
        let size = [image.width(), image.height()];
        let number =
            |name| Ok::<_, sutler_core::Error>(clip.number::<u32>(name)?.or(root.number(name)?));
        let (margin, spacing) = (number("margin")?.unwrap_or(0), number("spacing")?.unwrap_or(0));
        let is_by_size = clip.text("grid").is_some_and(|grid| grid.eq_ignore_ascii_case("Size"));
        if is_by_size || margin > 0 || spacing > 0 {
            image.require_full_size(sheet.as_str())?;
        }
        let (mut counts, mut cell) = ([0; 2], [0; 2]);
        for (axis, (count_name, size_name)) in
            [("columns", "cellWidth"), ("rows", "cellHeight")].into_iter().enumerate()
        {
            // With one more gap, each cell has its own.
            let room = size[axis].saturating_sub(margin.saturating_mul(2)).saturating_add(spacing);
            if is_by_size {
                cell[axis] = number(size_name)?.unwrap_or(0);
                counts[axis] = room.checked_div(cell[axis].saturating_add(spacing)).unwrap_or(0);
            } else {
                counts[axis] = number(count_name)?.unwrap_or(1);
                cell[axis] = room.checked_div(counts[axis]).unwrap_or(0).saturating_sub(spacing);
            }
        }
        if counts.contains(&0) || cell.contains(&0) {
            return Err(clip
                .error(format!("no cell of its grid fits on a sheet of {}×{}", size[0], size[1])));
        }
        Ok(Self { texture: context.hold(sheet)?, counts, cell, margin, spacing })
    }

    fn rect(&self, cell: u64) -> Rect {
        let columns = u64::from(self.counts[0]);
        let [x, y] = [(cell % columns, 0), (cell / columns, 1)].map(|(index, axis)| {
            u64::from(self.margin) + index * (u64::from(self.cell[axis]) + u64::from(self.spacing))
        });
        Rect { x: x as i32, y: y as i32, width: self.cell[0], height: self.cell[1] }
    }
}

fn add_frames(
    clip: Attributes<'_>,
    grid: &Grid,
    limit: Limit,
    frames: &mut Vec<Frame>,
) -> Result<()> {
    let last = u64::from(grid.counts[0]) * u64::from(grid.counts[1]) - 1;
    let start = clip.number::<u64>("start")?.unwrap_or(0);
    let end = match clip.number::<i64>("end")? {
        Some(-1) => last,
        _ => clip.number("end")?.unwrap_or(last),
    };
    if start > end || end > last {
        let cause = format!("cells {start} to {end} are not among the grid's 0 to {last}");
        return Err(clip.error(cause));
    }
    let count = usize::try_from(end - start).unwrap_or(usize::MAX).saturating_add(frames.len() + 1);
    limit.check(count, "its animations have", "frames")?;
    let duration = |seconds: f64| match Duration::try_from_secs_f64(seconds) {
        Ok(time) if !time.is_zero() && time.as_secs() < 1 << 32 => Ok(time),
        _ => Err(clip.error("fps and durations must be above zero")),
    };
    let durations = clip.text("durations").unwrap_or_default();
    if start < end && durations.contains(',') && !durations.contains(' ') {
        return Err(clip.error("durations have spaces between them; a comma is a decimal one"));
    }
    let mut durations = durations.split_whitespace();
    let mut events = clip.text("events").unwrap_or_default().split(';');
    let fps = clip.number("fps")?.unwrap_or(8.0);
    for cell in start..=end {
        let own = durations.next().map(|text| clip.parse::<f64>("durations", text)).transpose()?;
        frames.push(Frame {
            texture: grid.texture.clone(),
            rect: grid.rect(cell),
            duration: duration(own.map_or(1.0 / fps, |milliseconds| milliseconds / 1000.0))?,
            events: comma_separated(events.next().unwrap_or_default()).collect(),
        });
    }
    Ok(())
}
