//! The values in a model's attributes.

use std::ops::RangeInclusive;

use glam::{EulerRot, Quat};

use super::super::Transform;
use super::Tag;
use sutler_core::Result;

/// A misspelt attribute would otherwise do nothing, with no word why.
pub(super) fn check_attributes(tag: Tag<'_>, known: &[&str]) -> Result<()> {
    match tag
        .0
        .attributes()
        .find(|(name, _)| !known.iter().any(|own| own.eq_ignore_ascii_case(name)))
    {
        Some((name, _)) => Err(tag
            .fault(format!("<{}> has no attribute \"{name}\"", tag.0.name()))
            .with_remedy(format!("it has {}", known.join(", ")))),
        None => Ok(()),
    }
}

pub(super) fn choice<T: Copy>(
    tag: Tag<'_>,
    name: &str,
    choices: &[(&str, T)],
) -> Result<Option<T>> {
    let Some(text) = tag.text(name) else { return Ok(None) };
    let found =
        choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(text)).map(|&(_, value)| value);
    let words = || choices.iter().map(|(word, _)| *word).collect::<Vec<_>>().join(", ");
    found
        .map(Some)
        .ok_or_else(|| tag.fault(format!("{name} cannot be \"{text}\"; it is one of {}", words())))
}

pub(super) fn switch(tag: Tag<'_>, name: &str) -> Result<bool> {
    Ok(choice(tag, name, &[("true", true), ("false", false), ("1", true), ("0", false)])?
        == Some(true))
}

pub(super) fn within(tag: Tag<'_>, name: &str, range: RangeInclusive<f32>) -> Result<Option<f32>> {
    match tag.number(name)? {
        Some(number) if !range.contains(&number) => Err(tag.fault(format!(
            "{name} cannot be {number}; it is from {} to {}",
            range.start(),
            range.end()
        ))),
        number => Ok(number),
    }
}

/// `N` numbers with spaces between them. A comma before a space separates too, and any other is
/// a decimal comma. One number can stand for all, except in a position or a rotation.
pub(super) fn vector<const N: usize>(tag: Tag<'_>, name: &str) -> Result<Option<[f32; N]>> {
    let Some(text) = tag.text(name) else { return Ok(None) };
    let fault = || {
        tag.fault(format!("{name} needs {N} numbers with spaces between them, and is \"{text}\""))
    };
    let numbers = text.split_whitespace().map(|word| tag.parse(name, word.trim_end_matches(',')));
    match numbers.collect::<Result<Vec<f32>>>().map_err(|_| fault())?[..] {
        [all] if !matches!(name, "position" | "rotation") => Ok(Some([all; N])),
        ref numbers => numbers.try_into().map(Some).map_err(|_| fault()),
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
    let rgba = match digits
        .and_then(|digits| Some((digits.len(), u32::from_str_radix(digits, 16).ok()?)))
    {
        Some((6, rgb)) => rgb << 8 | 0xff,
        Some((8, rgba)) => rgba,
        _ => {
            return Err(
                tag.fault(format!("{name} cannot be \"{text}\"; write #rrggbb or #rrggbbaa"))
            );
        }
    };
    let [red, green, blue, alpha] = rgba.to_be_bytes().map(|byte| f32::from(byte) / 255.0);
    Ok(Some([linear(red), linear(green), linear(blue), alpha]))
}

fn linear(srgb: f32) -> f32 {
    if srgb <= 0.04045 { srgb / 12.92 } else { ((srgb + 0.055) / 1.055).powf(2.4) }
}
