//! The metallic-roughness map of a specular-glossiness material, which is made from the alpha of its
//! specular map. It is a part of the scene's file, so that a build cooks it like an embedded image.

use sutler_core::{ContentId, Context, Error, ErrorKind, Result};
use sutler_image::{Bitmap, ColorSpace, Sampling};

use super::document::{Document, MapSource};
use super::{Role, Scene, textures};

/// How such a part starts. The index of a material follows.
pub(super) const PART: &str = "roughness";

/// The factor of the glossiness that a map is made from, if it is.
fn glossiness(map: &MapSource, scene: &Scene) -> Option<f32> {
    scene.materials[map.material].glossiness.filter(|_| map.role == Role::MetallicRoughness)
}

/// For each of the document's maps that is made so, the descriptor of its bitmap. Materials with one
/// image and one factor share it.
pub(super) fn descriptors(document: &Document, scene: &Scene) -> Vec<Option<String>> {
    let mut first_users = foldhash::HashMap::default();
    let descriptor = |map: &MapSource| {
        let source = (map.image, glossiness(map, scene)?.to_bits());
        let material = first_users.entry(source).or_insert(map.material);
        Some(format!("{}#{PART}{material}", document.path))
    };
    document.maps.iter().map(descriptor).collect()
}

/// The image and the factor that a part is made from. `number` is what follows [`PART`].
fn source(document: &Document, number: &str) -> Option<(usize, f32)> {
    let mut maps = document.maps.iter().filter(|map| Ok(map.material) == number.parse());
    maps.find_map(|map| Some((map.image, glossiness(map, &document.scene)?)))
}

/// What a part has in common with those of other files, if its image is embedded.
pub(super) fn content(document: &Document, number: &str) -> Option<ContentId> {
    let (image, glossiness) = source(document, number)?;
    let image = document.image_contents.get(&image)?;
    Some(ContentId::of_parts([PART.as_bytes(), image.as_ref(), &glossiness.to_le_bytes()]))
}

pub(super) fn load(context: &mut Context<'_>, document: &Document, number: &str) -> Result<Bitmap> {
    let Some((image, glossiness)) = source(document, number) else {
        let cause = format!("it has no material \"{number}\" with a glossiness map");
        return Err(Error::new(ErrorKind::BadDescriptor, cause).in_file(&document.path));
    };
    // Only as data is its alpha sure to have been kept.
    let key = textures::image_key(document, image, context)?.with_flag("Linear", "");
    let source = context.consume(key)?;
    let roughness = source.map_pixels(context.pool(), |texel| {
        let [.., alpha] = source.sampling().apply(texel);
        [0.0, (1.0 - glossiness * alpha).clamp(0.0, 1.0), 0.0, 1.0]
    })?;
    Ok(roughness.with_color_space(ColorSpace::Linear).with_sampling(Sampling::Direct))
}
