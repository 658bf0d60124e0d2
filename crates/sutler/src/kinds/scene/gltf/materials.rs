//! glTF's images and materials. Both keep their places, so `#image3` is the file's own image 3.

use super::super::draft::Draft;
use super::super::{Alpha, Material, Role, Sampling};
use super::accessors::Accessors;
use super::buffers::Uri;
use super::json::{self, Root, TextureInfo};
use super::{checked, item};
use crate::{Filter, Result, Wrap};

pub(super) fn read(root: &Root, accessors: &Accessors<'_>, draft: &mut Draft<'_>) -> Result<()> {
    for image in &root.images {
        match (image.uri.as_deref().map(Uri::parse), image.buffer_view) {
            (_, Some(view)) => draft.embedded_image(accessors.view(view)?)?,
            (Some(Ok(Uri::Data(bytes))), _) => draft.embedded_image(&bytes)?,
            (Some(Ok(Uri::File(reference))), _) => draft.add_image_file(&reference, None),
            // Which gets a placeholder, as any image does that cannot be decoded.
            _ => draft.embedded_image(&[])?,
        };
    }
    for source in &root.materials {
        let (material, own_maps) = material(source);
        let place = draft.add_material(material);
        let maps = [
            (Role::Normal, &source.normal_texture),
            (Role::Occlusion, &source.occlusion_texture),
            (Role::Emissive, &source.emissive_texture),
        ];
        for (role, info) in own_maps.into_iter().chain(maps) {
            if let Some((image, sampling)) =
                info.as_ref().map(|info| map(root, info)).transpose()?.flatten()
            {
                draft.add_map(place, role, image, sampling);
            }
        }
    }
    Ok(())
}

/// With the two maps that depend on its model of shading.
fn material(source: &json::Material) -> (Material, [(Role, &Option<TextureInfo>); 2]) {
    let brightness = source.extensions.emissive.emissive_strength.unwrap_or(1.0);
    let mut material = Material {
        emissive: source.emissive_factor.map(|channel| channel * brightness),
        alpha: match &*source.alpha_mode {
            "MASK" => Alpha::Mask(source.alpha_cutoff.unwrap_or(0.5)),
            "BLEND" => Alpha::Blend,
            _ => Alpha::Opaque,
        },
        is_double_sided: source.double_sided,
        is_unlit: source.extensions.unlit.is_some(),
        ..Material::named(&source.name)
    };
    let maps = if let Some(glossy) = &source.extensions.glossy {
        material.color = glossy.diffuse_factor.unwrap_or([1.0; 4]);
        material.specular = Some(glossy.specular_factor.unwrap_or([1.0; 3]));
        material.roughness = 1.0 - glossy.glossiness_factor.unwrap_or(1.0);
        [
            (Role::Color, &glossy.diffuse_texture),
            (Role::Specular, &glossy.specular_glossiness_texture),
        ]
    } else {
        let metal = &source.pbr_metallic_roughness;
        material.color = metal.base_color_factor.unwrap_or([1.0; 4]);
        material.metallic = metal.metallic_factor.unwrap_or(1.0);
        material.roughness = metal.roughness_factor.unwrap_or(1.0);
        [
            (Role::Color, &metal.base_color_texture),
            (Role::MetallicRoughness, &metal.metallic_roughness_texture),
        ]
    };
    (material, maps)
}

/// None for a texture whose only image is in an extension that is not read.
fn map(root: &Root, info: &TextureInfo) -> Result<Option<(usize, Sampling)>> {
    let texture = item(&root.textures, info.index, "texture")?;
    let source =
        texture.source.or(texture.extensions.webp.source).or(texture.extensions.dds.source);
    let sampler =
        texture.sampler.map(|sampler| item(&root.samplers, sampler, "sampler")).transpose()?;
    let wrap = |mode| match mode {
        33071 => Wrap::Clamp,
        33648 => Wrap::Mirror,
        _ => Wrap::Repeat,
    };
    let filter = |mode| if mode == 9728 { Filter::Pixel } else { Filter::Smooth };
    let transform = &info.extensions.transform;
    let sampling = Sampling {
        uv_set: transform.tex_coord.unwrap_or(info.tex_coord),
        scale: transform.scale.unwrap_or([1.0; 2]),
        rotation: transform.rotation,
        offset: transform.offset,
        wrap: sampler.map_or([0; 2], |sampler| [sampler.wrap_s, sampler.wrap_t]).map(wrap),
        filter: sampler.and_then(|sampler| sampler.mag_filter).map(filter),
        strength: info.strength.unwrap_or(1.0),
    };
    Ok(checked(&root.images, source, "image")?.map(|image| (image, sampling)))
}
