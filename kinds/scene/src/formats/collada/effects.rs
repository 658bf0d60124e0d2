//! Materials, from the common profile, and their images.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use sutler_core::{Error, Result};
use sutler_image::{Filter, Wrap};

use super::geometry::{Part, Shape};
use super::sources::{few_reals, real_in};
use super::{Reader, Tag, address, name_of};
use crate::import::text;
use crate::scene::document::MapSource;
use crate::scene::{Alpha, Material, Mesh, Primitive, Role, Sampling};

/// The set of coordinates that each of an effect's names for one means, unless that is the first.
pub(super) type UvSets<'a> = Vec<(&'a str, usize)>;

/// An effect, with the parameters that its values can refer to.
struct Effect<'a> {
    params: foldhash::HashMap<&'a str, Tag<'a>>,
}

impl<'a> Effect<'a> {
    /// The numbers of a colour or a float, which is given in place or as a parameter.
    fn numbers(&self, slot: Option<Tag<'a>>) -> Result<Vec<f32>> {
        let param =
            slot.and_then(|slot| self.params.get(slot.child("param")?.text("ref")?).copied());
        let is_value =
            |tag: &Tag<'_>| ["color", "float", "float3", "float4"].iter().any(|name| tag.is(name));
        param
            .or(slot)
            .and_then(|holder| holder.children().find(is_value))
            .map_or(Ok(Vec::new()), few_reals)
    }

    fn color(&self, slot: Option<Tag<'a>>) -> Result<Option<[f32; 3]>> {
        Ok(self.numbers(slot)?.first_chunk().copied())
    }
}

/// The first element of this name among the `extra`s in a tag.
fn extra<'a>(tag: Tag<'a>, name: &str) -> Option<Tag<'a>> {
    tag.all("extra")
        .flat_map(|extra| extra.all("technique"))
        .find_map(|technique| technique.child(name))
}

/// The mesh that is a shape with an instance's materials.
pub(super) fn mesh<'a>(
    reader: &mut Reader<'a>,
    shape: &Shape<'a>,
    instance: Option<Tag<'a>>,
) -> Result<usize> {
    let common =
        instance.and_then(|instance| instance.child("bind_material")?.child("technique_common"));
    let bindings = common.into_iter().flat_map(|common| common.all("instance_material"));
    let bindings: foldhash::HashMap<_, _> =
        bindings.map(|binding| (binding.text("symbol"), binding)).collect();
    reader.builder.spend(shape.parts.len(), size_of::<Primitive>())?;
    let mut materials = Vec::new();
    for part in &shape.parts {
        // Exporters leave out the symbol of an only material, or the binding of one that is its id.
        let only =
            bindings.values().next().filter(|_| bindings.len() == 1 && part.symbol.is_none());
        let binding = bindings.get(&part.symbol).or(only).copied();
        let material = match binding {
            Some(binding) => reader.follow(binding, "target", &["material"]),
            None => part.symbol.and_then(|symbol| reader.index.find(symbol, &["material"])),
        };
        let uv_set = |input: Tag<'a>| {
            let set = input.text("input_set").map_or(Some(0), |set| set.parse().ok())?;
            Some((input.text("semantic")?, part.uv_sets.iter().position(|&own| own == set)?))
        };
        let inputs =
            binding.into_iter().flat_map(|binding| binding.all("bind_vertex_input").take(16));
        let uv_sets = inputs.filter_map(uv_set).filter(|&(_, index)| index > 0).collect();
        materials
            .push(material.map(|material| self::material(reader, material, uv_sets)).transpose()?);
    }
    let key = (std::ptr::from_ref(shape).addr(), materials);
    if let Some(&mesh) = reader.cache.meshes.get(&key) {
        return Ok(mesh);
    }
    let primitive =
        |(part, &material): (&Part<'_>, _)| Primitive::new(part.geometry.clone(), material);
    let primitives = shape.parts.iter().zip(&key.1).map(primitive).collect();
    let (name, weights) = (shape.name.clone(), shape.weights.clone());
    let mesh = reader.builder.add_mesh(Mesh { name, primitives, weights, ..Mesh::default() })?;
    reader.cache.meshes.insert(key, mesh);
    Ok(mesh)
}

fn material<'a>(reader: &mut Reader<'a>, tag: Tag<'a>, uv_sets: UvSets<'a>) -> Result<usize> {
    let key = (address(tag), uv_sets);
    if let Some(&index) = reader.cache.materials.get(&key) {
        return Ok(index);
    }
    let index = reader.builder.add_material(Material::named(name_of(tag)));
    let effect = tag
        .child("instance_effect")
        .and_then(|instance| reader.follow(instance, "url", &["effect"]));
    if let Some(effect) = effect {
        shade(reader, index, effect, &key.1)?;
    }
    reader.cache.materials.insert(key, index);
    Ok(index)
}

fn shade<'a>(
    reader: &mut Reader<'a>,
    index: usize,
    tag: Tag<'a>,
    uv_sets: &[(&str, usize)],
) -> Result<()> {
    let Some(profile) = tag.child("profile_COMMON") else { return Ok(()) };
    let Some(technique) = profile.child("technique") else { return Ok(()) };
    let Some(model) =
        ["phong", "blinn", "lambert", "constant"].iter().find_map(|name| technique.child(name))
    else {
        return Ok(());
    };
    let scopes = [tag, profile, technique];
    reader.builder.spend(scopes.iter().map(|scope| scope.0.children().len()).sum(), 64)?;
    let params = scopes.iter().flat_map(|scope| scope.all("newparam"));
    let effect =
        Effect { params: params.filter_map(|param| Some((param.text("sid")?, param))).collect() };
    let extra = |name| scopes.into_iter().chain([model]).find_map(|scope| extra(scope, name));

    let material = &mut reader.builder.document.scene.materials[index];
    material.is_unlit = model.is("constant");
    material.is_double_sided =
        extra("double_sided").is_some_and(|tag| matches!(tag.0.text(), "1" | "true"));
    // All that a constant shader shows is its emission.
    let emission = model.child("emission");
    let (color, emission) =
        if material.is_unlit { (emission, None) } else { (model.child("diffuse"), emission) };
    let has_map = |slot: Option<Tag<'_>>| slot.is_some_and(|slot| slot.child("texture").is_some());
    material.color[..3].copy_from_slice(&effect.color(color)?.unwrap_or([1.0; 3]));
    material.emissive =
        effect.color(emission)?.unwrap_or([f32::from(u8::from(has_map(emission))); 3]);
    material.specular = effect.color(model.child("specular"))?;
    if let Some(&exponent) = effect.numbers(model.child("shininess"))?.first() {
        material.set_shininess(exponent);
    }
    material.set_opacity(opacity(&effect, model)?);
    if has_map(model.child("transparent")) {
        material.alpha = Alpha::Blend;
    }
    let is_height = |bump: Tag<'_>| {
        bump.text("bumptype").is_some_and(|kind| kind.eq_ignore_ascii_case("HEIGHTFIELD"))
    };
    let bump = extra("bump").or(model.child("bump"));
    let slots = [
        (Role::Color, color),
        (Role::Emissive, emission),
        (Role::Ambient, model.child("ambient")),
        (Role::Specular, model.child("specular")),
        (Role::Opacity, model.child("transparent")),
        (if bump.is_some_and(is_height) { Role::Height } else { Role::Normal }, bump),
    ];
    for (role, texture) in
        slots.into_iter().filter_map(|(role, slot)| Some((role, slot?.child("texture")?)))
    {
        if let Some((image, mut sampling)) = self::texture(reader, texture, &effect)? {
            let bound = uv_sets.iter().find(|(name, _)| Some(*name) == texture.text("texcoord"));
            sampling.uv_set = bound.map_or(0, |(_, set)| *set);
            reader.builder.document.maps.push(MapSource {
                material: index,
                role,
                image,
                sampling,
                name: None,
            });
        }
    }
    Ok(())
}

/// A texture names a sampler, which names a surface in 1.4 and an image in 1.5. Exporters also
/// name the image in place of either.
fn texture<'a>(
    reader: &mut Reader<'a>,
    texture: Tag<'a>,
    effect: &Effect<'a>,
) -> Result<Option<(usize, Sampling)>> {
    let param = |name: &str, child| effect.params.get(name)?.child(child);
    let Some(mut name) = texture.text("texture") else { return Ok(None) };
    let mut sampling = Sampling::default();
    if let Some(sampler) = param(name, "sampler2D") {
        let word = |name| sampler.child(name).map(|tag| tag.0.text().to_ascii_uppercase());
        sampling.wrap = ["wrap_s", "wrap_t"].map(|name| match word(name).as_deref() {
            Some("CLAMP" | "BORDER") => Wrap::Clamp,
            Some("MIRROR") => Wrap::Mirror,
            _ => Wrap::Repeat,
        });
        sampling.filter =
            (word("magfilter").as_deref() == Some("NEAREST")).then_some(Filter::Pixel);
        let image = sampler.child("instance_image").and_then(|instance| instance.text("url"));
        name = image.or(sampler.child("source").map(|source| source.0.text())).unwrap_or(name);
    }
    let name = param(name, "surface")
        .and_then(|surface| surface.child("init_from"))
        .map_or(name, |from| from.0.text());
    // Maya's placement, which 3ds Max writes too.
    if let Some(technique) = texture.child("extra").and_then(|extra| extra.child("technique")) {
        let number = |name, absent| Ok::<_, Error>(real_in(technique, name)?.unwrap_or(absent));
        let scale = [number("repeatU", 1.0)?, number("repeatV", 1.0)?];
        sampling.tile_from_below(scale, [number("offsetU", 0.0)?, number("offsetV", 0.0)?]);
    }
    let Some(image) = reader.index.find(name, &["image"]) else {
        reader.builder.document.scene.missing.push(name.to_string());
        return Ok(None);
    };
    Ok(self::image(reader, image)?.map(|image| (image, sampling)))
}

/// None for one that has neither a file nor data.
pub(super) fn image<'a>(reader: &mut Reader<'a>, tag: Tag<'a>) -> Result<Option<usize>> {
    if let Some(&index) = reader.cache.images.get(&address(tag)) {
        return Ok(index);
    }
    let from = tag.child("init_from");
    let index = if let Some(hex) = tag.child("data").or(from.and_then(|from| from.child("hex"))) {
        let digits = hex.0.text().chars().filter(|c| !c.is_whitespace()).map(|c| c.to_digit(16));
        // One that is not hexadecimal gets a placeholder.
        let digits: Vec<_> = digits.collect::<Option<_>>().unwrap_or_default();
        let bytes: Vec<_> =
            digits.as_chunks().0.iter().map(|[high, low]| (high << 4 | low) as u8).collect();
        Some(reader.builder.embedded_image(&bytes)?)
    } else {
        let uri = from.map_or("", |from| from.child("ref").unwrap_or(from).0.text());
        let bytes = Cow::from(percent_decode_str(uri.strip_prefix("file://").unwrap_or(uri)));
        let file = text::name(&bytes);
        (!file.is_empty()).then(|| reader.builder.image_file(&file, None))
    };
    reader.cache.images.insert(address(tag), index);
    Ok(index)
}

fn opacity<'a>(effect: &Effect<'a>, model: Tag<'a>) -> Result<f32> {
    let transparent = model.child("transparent");
    let amount = effect.numbers(model.child("transparency"))?.first().copied().unwrap_or(1.0);
    let [red, green, blue, alpha] =
        effect.numbers(transparent)?.first_chunk().copied().unwrap_or([1.0; 4]);
    let luminance = red * 0.212_671 + green * 0.715_160 + blue * 0.072_169;
    let mode = transparent.and_then(|tag| tag.text("opaque")).map(str::to_ascii_uppercase);
    let opacity = match mode.as_deref() {
        Some("RGB_ZERO") => 1.0 - luminance * amount,
        Some("RGB_ONE") => luminance * amount,
        Some("A_ZERO") => 1.0 - alpha * amount,
        _ => alpha * amount,
    };
    // Several exporters have the formula backwards, and none means a material to be invisible.
    Ok(if opacity > 0.0 { opacity } else { 1.0 })
}
