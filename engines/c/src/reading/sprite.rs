//! Sprites and the frames of animations: rectangles of textures that their asset lends.

use std::time::Duration;

use sutler::{Animation, Asset, Kind, Rect, Sprite, Texture};

use crate::abi;
use crate::arguments::{SizeOf, Text, Versioned};
use crate::entry::{AssetEntry, View};
use crate::error::{CallError, Result, call};
use crate::handle::Handle;

type Picture<'a> = (&'a Asset<Texture>, Rect, usize);

/// None if the value is not a `T`.
fn describe<T: Kind>(
    view: &mut View,
    choose: impl Fn(&T) -> Result<Picture<'_>>,
) -> Option<Result<abi::Sprite>> {
    let value = view.value.clone();
    Some(choose(value.downcast_ref()?).and_then(|(texture, rect, frame)| {
        Ok(abi::Sprite {
            texture: view.lend(texture)?,
            rect: rect.into(),
            frame: frame as u32,
            revision: view.revision,
        })
    }))
}

#[unsafe(no_mangle)]
extern "C" fn sutler_read_sprite(
    asset: Handle<AssetEntry>,
    out: Versioned<abi::Sprite>,
    size: SizeOf<abi::Sprite>,
) -> i32 {
    asset.fill_memoised(&[Sprite::NAME], out, size, |view| {
        describe::<Sprite>(view, |it| Ok((it.texture(), it.rect(), 0)))
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_read_frame(
    asset: Handle<AssetEntry>,
    clip: Text,
    seconds: f64,
    out: Versioned<abi::Sprite>,
    size: SizeOf<abi::Sprite>,
) -> i32 {
    call(|| {
        out.fill(size, || {
            // It may be a string of the old value, which the read frees.
            let name = clip.optional("clip")?.map(str::to_owned);
            let time = Duration::try_from_secs_f64(seconds)
                .map_err(|_| CallError::unknown("seconds", seconds))?;
            asset.read(&[Animation::NAME], |view| {
                describe::<Animation>(view, |animation| {
                    let named = |name| {
                        animation
                            .clip(name)
                            .ok_or_else(|| CallError::missing(format!("clip \"{name}\"")))
                    };
                    let index =
                        name.as_deref().map_or(Ok(animation.autoplay()), named)?.index_at(time);
                    let frame = &animation.frames()[index];
                    Ok((&frame.texture, frame.rect, index))
                })
            })?
        })
    })
}
