//! The values in a model's attributes.

use std::ops::RangeInclusive;

use glam::{EulerRot, Quat};
use sutler_core::Result;

use super::Tag;
use crate::scene::Transform;

/// Refuses an unknown attribute, as a misspelt one would otherwise do nothing and say nothing.
pub(super) fn check_attributes<'a>(
    tag: Tag<'_>,
    known: impl Iterator<Item = &'a str>,
) -> Result<()> {
    let known: Vec<_> = known.collect();
    let is_known = |name| known.iter().any(|own| own.eq_ignore_ascii_case(name));
    let Some((name, _)) = tag.0.attributes().find(|(name, _)| !is_known(name)) else {
        return Ok(());
    };
    let error = tag.error(format!("<{}> has no attribute \"{name}\"", tag.0.name()));
    Err(error.with_remedy(format!("it has {}", known.join(", "))))
}

pub(super) fn choice<T: Copy>(
    tag: Tag<'_>,
    name: &str,
    choices: &[(&str, T)],
) -> Result<Option<T>> {
    let Some(text) = tag.text(name) else { return Ok(None) };
    if let Some(&(_, value)) = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(text)) {
        return Ok(Some(value));
    }
    let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
    Err(tag.error(format!("{name} cannot be \"{text}\"; it is one of {}", words.join(", "))))
}

pub(super) fn boolean(tag: Tag<'_>, name: &str) -> Result<bool> {
    Ok(choice(tag, name, &[("true", true), ("false", false), ("1", true), ("0", false)])?
        == Some(true))
}

pub(super) fn within(tag: Tag<'_>, name: &str, range: RangeInclusive<f32>) -> Result<Option<f32>> {
    match tag.number(name)? {
        Some(number) if !range.contains(&number) => {
            let (min, max) = range.into_inner();
            Err(tag.error(format!("{name} cannot be {number}; it is from {min} to {max}")))
        }
        number => Ok(number),
    }
}

/// `N` numbers with spaces between them. A comma before a space separates too, and any other is
/// a decimal comma. One number can stand for all, except in a position or a rotation.
pub(super) fn vector<const N: usize>(tag: Tag<'_>, name: &str) -> Result<Option<[f32; N]>> {
    let Some(text) = tag.text(name) else { return Ok(None) };
    let wrong = || {
        tag.error(format!("{name} needs {N} numbers with spaces between them, and is \"{text}\""))
    };
    let numbers = text.split_whitespace().map(|word| tag.parse(name, word.trim_end_matches(',')));
    match numbers.collect::<Result<Vec<f32>>>().map_err(|_| wrong())?[..] {
        [all] if !matches!(name, "position" | "rotation") => Ok(Some([all; N])),
        ref numbers => numbers.try_into().map(Some).map_err(|_| wrong()),
    }
}

pub(super) fn transform(tag: Tag<'_>) -> Result<Transform> {
    let [pitch, yaw, roll] = vector(tag, "rotation")?.unwrap_or([0.0; 3]).map(f32::to_radians);
    Ok(Transform {
        translation: vector(tag, "position")?.unwrap_or([0.0; 3]),
        rotation: Quat::from_euler(EulerRot::YXZ, yaw, pitch, roll).to_array(),
        scale: vector(tag, "scale")?.unwrap_or([1.0; 3]),
    })
}

/// `#rrggbb` or `#rrggbbaa` in sRGB, as a colour picker gives it, made linear.
pub(super) fn color(tag: Tag<'_>, name: &str) -> Result<Option<[f32; 4]>> {
    let Some(text) = tag.text(name) else { return Ok(None) };
    let digits =
        text.strip_prefix('#').filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let parsed = digits.and_then(|own| Some((own.len(), u32::from_str_radix(own, 16).ok()?)));
    let wrong = || tag.error(format!("{name} cannot be \"{text}\"; write #rrggbb or #rrggbbaa"));
    let rgba = match parsed {
        Some((6, rgb)) => rgb << 8 | 0xff,
        Some((8, rgba)) => rgba,
        _ => return Err(wrong()),
    };
    let [red, green, blue, alpha] = rgba.to_be_bytes().map(|byte| f32::from(byte) / 255.0);
    let [red, green, blue] = [red, green, blue].map(sutler_image::srgb_to_linear);
    Ok(Some([red, green, blue, alpha]))
}
