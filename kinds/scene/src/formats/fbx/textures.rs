//! The images of a file's textures, and how each is laid on.

use glam::Vec3;
use sutler_core::Result;
use sutler_image::Wrap;
use ufbx::WrapMode;

use super::values::mat4;
use crate::import::{SceneBuilder, text};
use crate::scene::Sampling;

/// The index in the document of each texture's image, for those that have a file or embed one.
pub(super) struct Images(Vec<Option<usize>>);

impl Images {
    pub(super) fn new(file: &ufbx::Scene, builder: &mut SceneBuilder) -> Result<Self> {
        // Only one of the textures that name a file has to embed it.
        let content_of = |texture: &'_ ufbx::Texture| {
            file.texture_files.get(texture.file_index as usize).filter(|_| texture.has_file)
        };
        let (mut embedded, mut images) = (foldhash::HashMap::default(), Vec::new());
        for texture in &file.textures {
            let shared = content_of(texture).map_or(&[][..], |own| &own.content);
            let content = if texture.content.is_empty() { shared } else { &texture.content };
            images.push(if is_for_viewport(texture) {
                None
            } else if content.is_empty() {
                let name = file_name(texture);
                builder.spend(name.len(), 1)?;
                (!name.is_empty()).then(|| builder.image_file(&text::name(name), None))
            } else if let Some(&image) = embedded.get(&content.as_ptr()) {
                Some(image)
            } else {
                let image = builder.embedded_image(content)?;
                embedded.insert(content.as_ptr(), image);
                Some(image)
            });
        }
        let is_lost = |video: &ufbx::Ref<ufbx::Video>| {
            !video.content.is_empty() && video.element.connections_src.is_empty()
        };
        if file.videos.iter().any(is_lost) {
            builder.report.keep_source();
        }
        Ok(Self(images))
    }

    pub(super) fn of(&self, texture: &ufbx::Texture) -> Option<usize> {
        *self.0.get(texture.element.typed_id as usize)?
    }
}

/// Maya lights each Stingray material with images from its own folder, which no game has.
fn is_for_viewport(texture: &ufbx::Texture) -> bool {
    let links = &texture.element.connections_src;
    let is_lighting =
        |name: &str| name == "Maya|TEX_brdf_lut" || name.starts_with("Maya|TEX_global_");
    !links.is_empty() && links.iter().all(|link| is_lighting(&link.dst_prop))
}

/// A map's texture, unless that is switched off or has no image.
pub(super) fn used(map: &ufbx::MaterialMap) -> Option<&ufbx::Texture> {
    let texture = map.texture.as_deref().filter(|_| map.texture_enabled)?;
    let file = first_file(texture);
    (!file.content.is_empty() || !file_name(file).is_empty()).then_some(texture)
}

/// The texture itself, or the first with a file in a stack of layers or in a shader.
pub(super) fn first_file(texture: &ufbx::Texture) -> &ufbx::Texture {
    texture.file_textures.first().map_or(texture, |file| file)
}

/// The path from the FBX file if there is one, as the other is of the artist's machine.
fn file_name(texture: &ufbx::Texture) -> &[u8] {
    let names = [&texture.raw_relative_filename, &texture.raw_absolute_filename];
    names.into_iter().find(|name| !name.is_empty()).map_or(&[], |name| name)
}

/// All but the set of coordinates, which depends on the mesh.
pub(super) fn sampling(texture: &ufbx::Texture, builder: &mut SceneBuilder) -> Sampling {
    let wrap = [texture.wrap_u, texture.wrap_v].map(|mode| match mode {
        WrapMode::Repeat => Wrap::Repeat,
        WrapMode::Clamp => Wrap::Clamp,
    });
    let plain = Sampling { wrap, ..Sampling::default() };
    if !texture.has_uv_transform {
        return plain;
    }
    if texture.element.props.find_prop("UVSwap").is_some_and(|swap| swap.value_int != 0) {
        builder.report.ignore("a texture whose U and V are swapped");
        return plain;
    }
    // Exporters mean this as a change to the coordinates, so a scale of 2 repeats the image twice.
    // They start at the bottom left, so ours start at their (0, 1).
    let ufbx::Transform { rotation, scale, .. } = texture.uv_transform;
    let corner = mat4(&texture.texture_to_uv).transform_point3(Vec3::Y);
    let (scale, rotation) = ([scale.x as f32, scale.y as f32], rotation.z.atan2(rotation.w) as f32);
    if !corner.is_finite() || !scale.iter().all(|number| number.is_finite()) {
        builder.report.repair("has a texture transform that is not numbers, which is left out");
        return plain;
    }
    Sampling { scale, rotation: rotation * 2.0, offset: [corner.x, 1.0 - corner.y], ..plain }
}
