//! Turns fans and strips into lists of triangles, and line strips into lists of lines.

pub(crate) fn fan(corners: &[u32]) -> impl Iterator<Item = u32> {
    (2..corners.len()).flat_map(|last| [corners[0], corners[last - 1], corners[last]])
}

#[cfg(any(feature = "collada", feature = "gltf"))]
pub(crate) fn strip(corners: &[u32]) -> impl Iterator<Item = u32> {
    let triangles = corners.windows(3).enumerate();
    triangles.flat_map(|(number, three)| [three[0], three[1 + number % 2], three[2 - number % 2]])
}

#[cfg(any(feature = "collada", feature = "gltf"))]
pub(crate) fn line_strip(corners: &[u32]) -> impl Iterator<Item = u32> {
    corners.windows(2).flatten().copied()
}
