//! glTF's images and materials. Both keep their indices, so `#image3` is the file's own image 3.

use sutler_core::Result;
use sutler_image::{Filter, Wrap};

use super::Reader;
use super::buffers::Uri;
use super::json::{self, Root, TextureInfo};
use crate::import::report::Report;
use crate::scene::document::{Image, MapSource};
use crate::scene::{Alpha, Material, Sampling};

const NEAREST: u32 = 9728;
const LINEAR: u32 = 9729;

pub(super) fn read(Reader { root, accessors, builder }: &mut Reader<'_>) -> Result<()> {
    for image in &root.images {
        match (image.uri.as_deref().map(Uri::parse), image.buffer_view) {
            (_, Some(view)) => builder.embedded_image(accessors.view(view)?)?,
            (Some(Ok(Uri::Data(bytes))), _) => builder.embedded_image(&bytes)?,
            (Some(Ok(Uri::File(reference))), _) => {
                builder.document.images.push(Image::File { reference, referrer: None });
                continue;
            }
            // Which gets a placeholder, as any image does that cannot be decoded.
            _ => builder.embedded_image(&[])?,
        };
    }
    for source in &root.materials {
        let material = material(source, &mut builder.report);
        let material = builder.add_material(material);
        for (role, info) in source.maps() {
            let Some(info) = info else { continue };
            let Some((image, sampler)) = texture(root, info, &mut builder.report) else { continue };
            // The two filters that read one level only.
            if sampler.is_some_and(|sampler| matches!(sampler.min_filter, Some(NEAREST | LINEAR))) {
                builder.document.maps_without_mips.insert(builder.document.maps.len());
            }
            let sampling = sampling(info, sampler);
            builder.document.maps.push(MapSource { material, role, image, sampling, name: None });
        }
    }
    Ok(())
}

fn material(source: &json::Material, report: &mut Report) -> Material {
    let brightness = source.extensions.emissive.emissive_strength.unwrap_or(1.0);
    let mut material = Material {
        emissive: source.emissive_factor.map(|channel| channel * brightness),
        alpha: match &*source.alpha_mode.trim_ascii().to_ascii_uppercase() {
            "MASK" => Alpha::Mask(source.alpha_cutoff.unwrap_or(0.5)),
            "BLEND" => Alpha::Blend,
            "OPAQUE" | "" => Alpha::Opaque,
            other => {
                report.repair(format!("has the alpha mode \"{other}\", which is taken as opaque"));
                Alpha::Opaque
            }
        },
        is_double_sided: source.double_sided,
        is_unlit: source.extensions.unlit.is_some(),
        ..Material::named(&source.name)
    };
    if let Some(glossy) = &source.extensions.glossy {
        material.color = glossy.diffuse_factor.unwrap_or([1.0; 4]);
        material.specular = Some(glossy.specular_factor.unwrap_or([1.0; 3]));
        // The map's alpha multiplies the factor, which is then mostly 1. Taken alone, that would
        // make a mirror, so a middling alpha stands in.
        let has_map =
            glossy.specular_glossiness_texture.as_ref().is_some_and(|map| map.index.is_some());
        let alpha = if has_map { 0.5 } else { 1.0 };
        material.roughness = 1.0 - glossy.glossiness_factor.unwrap_or(1.0) * alpha;
        // The file can have metallic-roughness values too.
        report.keep_source();
    } else {
        let metal = &source.pbr_metallic_roughness;
        material.color = metal.base_color_factor.unwrap_or([1.0; 4]);
        material.metallic = metal.metallic_factor.unwrap_or(1.0);
        material.roughness = metal.roughness_factor.unwrap_or(1.0);
    }
    material
}

/// The image and the sampler of a map, if it has an image.
fn texture<'a>(
    root: &'a Root,
    info: &TextureInfo,
    report: &mut Report,
) -> Option<(usize, Option<&'a json::Sampler>)> {
    let mut within = |index: Option<usize>, len: usize, noun: &str| {
        let index = index?;
        if index >= len {
            report.repair(format!("refers to {noun} {index}, has only {len}, and does without it"));
        }
        Some(index).filter(|&index| index < len)
    };
    let texture = &root.textures[within(info.index, root.textures.len(), "texture")?];
    // The last two cannot be decoded, so they get a placeholder and are listed as missing.
    let json::TextureExtensions { webp, dds, basis, avif } = &texture.extensions;
    let source = texture.source.or([webp, dds, basis, avif].iter().find_map(|own| own.source));
    let sampler = within(texture.sampler, root.samplers.len(), "sampler");
    Some((within(source, root.images.len(), "image")?, sampler.map(|index| &root.samplers[index])))
}

fn sampling(info: &TextureInfo, sampler: Option<&json::Sampler>) -> Sampling {
    let wrap = |mode| match mode {
        33071 => Wrap::Clamp,
        33648 => Wrap::Mirror,
        _ => Wrap::Repeat,
    };
    let filter = |mode| if mode == NEAREST { Filter::Pixel } else { Filter::Smooth };
    let transform = &info.extensions.transform;
    Sampling {
        uv_set: info.uv_set(),
        scale: transform.scale.unwrap_or([1.0; 2]),
        rotation: transform.rotation,
        offset: transform.offset,
        wrap: sampler.map_or([0; 2], |sampler| [sampler.wrap_s, sampler.wrap_t]).map(wrap),
        filter: sampler.and_then(|sampler| sampler.mag_filter).map(filter),
        strength: info.strength.unwrap_or(1.0),
        ..Sampling::default()
    }
}
