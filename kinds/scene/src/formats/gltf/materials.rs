//! glTF's images and materials. Both keep their indices, so `#image3` is the file's own image 3.

mod untyped;
mod values;

use sutler_core::Result;
use sutler_image::{Filter, Wrap};

use super::buffers::Uri;
use super::json::{self, Root, TextureInfo};
use super::{Reader, coverage};
use crate::import::SceneBuilder;
use crate::import::report::Report;
use crate::scene::document::{Image, MapSource};
use crate::scene::{MipMode, Role, Sampling};

const NEAREST: u32 = 9728;
const LINEAR: u32 = 9729;
const NEAREST_MIPMAP_NEAREST: u32 = 9984;
const LINEAR_MIPMAP_NEAREST: u32 = 9985;
const NEAREST_MIPMAP_LINEAR: u32 = 9986;
const LINEAR_MIPMAP_LINEAR: u32 = 9987;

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
    let mut used_textures = Vec::new();
    for source in &root.materials {
        let material = values::material(source, &mut builder.report);
        let material = builder.add_material(material);
        for (role, info) in source.maps() {
            let Some(info) = info else { continue };
            add_map(root, info, MapSource { material, role, ..MapSource::default() }, builder);
            used_textures.extend(info.index);
        }
        for (extension, json) in &source.extensions.untyped {
            for (name, info) in untyped::textures(extension, json, builder)? {
                let (role, name) = (Role::Other, Some(name.into()));
                let map = MapSource { material, role, name, ..MapSource::default() };
                add_map(root, &info, map, builder);
                used_textures.extend(info.index);
            }
        }
    }
    if !coverage::are_all_used(root.textures.len(), used_textures.into_iter()) {
        builder.report.keep_source();
    }
    let variants = root.extensions.variants.variants.iter();
    builder.document.scene.variants = variants.map(|own| own.name.as_str().into()).collect();
    Ok(())
}

/// Each variant that gives a primitive another material, with that material.
pub(super) fn variants(reader: &mut Reader<'_>, source: &json::Primitive) -> Vec<(usize, usize)> {
    let (root, report) = (reader.root, &mut reader.builder.report);
    let mut pairs = Vec::new();
    for mapping in &source.extensions.variants.mappings {
        let material = within(mapping.material, root.materials.len(), "material", report);
        for &variant in &mapping.variants {
            let count = root.extensions.variants.variants.len();
            pairs.extend(within(Some(variant), count, "variant", report).zip(material));
        }
    }
    pairs
}

/// The index if it is less than `len`, and otherwise a warning.
fn within(index: Option<usize>, len: usize, noun: &str, report: &mut Report) -> Option<usize> {
    let index = index?;
    if index >= len {
        report.repair(format!("refers to {noun} {index}, has only {len}, and does without it"));
    }
    Some(index).filter(|&index| index < len)
}

/// Adds `map` with the image and the sampling of `info`, if that has an image.
fn add_map(root: &Root, info: &TextureInfo, map: MapSource, builder: &mut SceneBuilder) {
    let Some((image, sampler)) = texture(root, info, &mut builder.report) else { return };
    let (sampling, document) = (sampling(info, sampler), &mut builder.document);
    let material = &mut document.scene.materials[map.material];
    if map.role == Role::MetallicRoughness && material.glossiness.is_some() {
        // The map that is made from the glossiness includes its factor.
        material.roughness = 1.0;
    }
    document.maps.push(MapSource { image, sampling, ..map });
}

/// The image and the sampler of a map, if it has an image.
fn texture<'a>(
    root: &'a Root,
    info: &TextureInfo,
    report: &mut Report,
) -> Option<(usize, Option<&'a json::Sampler>)> {
    let mut within = |index, len, noun| within(index, len, noun, report);
    let texture = &root.textures[within(info.index, root.textures.len(), "texture")?];
    // AVIF cannot be decoded, so it comes last. It gets a placeholder and is listed as missing.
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
    let (min_filter, mip_mode) = sampler.and_then(|own| minification(own.min_filter?)).unzip();
    let transform = &info.extensions.transform;
    Sampling {
        uv_set: info.uv_set(),
        scale: transform.scale.unwrap_or([1.0; 2]),
        rotation: transform.rotation,
        offset: transform.offset,
        wrap: sampler.map_or([0; 2], |sampler| [sampler.wrap_s, sampler.wrap_t]).map(wrap),
        filter: sampler.and_then(|sampler| sampler.mag_filter).map(filter),
        min_filter,
        mip_mode,
        strength: info.strength.unwrap_or(1.0),
    }
}

fn minification(mode: u32) -> Option<(Filter, MipMode)> {
    Some(match mode {
        NEAREST => (Filter::Pixel, MipMode::Off),
        LINEAR => (Filter::Smooth, MipMode::Off),
        NEAREST_MIPMAP_NEAREST => (Filter::Pixel, MipMode::Nearest),
        LINEAR_MIPMAP_NEAREST => (Filter::Smooth, MipMode::Nearest),
        NEAREST_MIPMAP_LINEAR => (Filter::Pixel, MipMode::Linear),
        LINEAR_MIPMAP_LINEAR => (Filter::Smooth, MipMode::Linear),
        _ => return None,
    })
}
