//! Checks the primaries of a file whose values are linear light.

use super::ImageNotes;

/// The x and y of sRGB's red, green and blue.
const SRGB: [f32; 6] = [0.64, 0.33, 0.3, 0.6, 0.15, 0.06];
/// Wide enough for Radiance's own primaries, whose green is a little off.
const TOLERANCE: f32 = 0.012;

pub(super) fn warn_unless_srgb(primaries: [f32; 6], notes: &mut ImageNotes) {
    if !primaries.iter().zip(SRGB).all(|(own, srgb)| (own - srgb).abs() < TOLERANCE) {
        notes
            .warn_of_ignored("primaries other than sRGB's", "convert it to linear sRGB (Rec. 709)");
    }
}
