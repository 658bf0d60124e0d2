//! Materials and their maps. A map names its set of texture coordinates, so a material is added
//! once for each order in which meshes have those sets.

use sutler_core::Result;

use super::geometry::uv_sets;
use super::textures::{Images, first_file, sampling, used};
use super::{extras, roles, shading};
use crate::import::SceneBuilder;
use crate::scene::document::MapSource;
use crate::scene::{Alpha, Material, Role};

pub(super) struct Materials<'a> {
    sources: Vec<Source<'a>>,
    /// By a source's index and the set of each of its maps.
    added: foldhash::HashMap<(usize, Vec<usize>), usize>,
}

/// One of the file's materials.
struct Source<'a> {
    material: Material,
    /// Each with the name of its set.
    maps: Vec<(MapSource, &'a str)>,
    is_added: bool,
}

impl<'a> Materials<'a> {
    pub(super) fn new(file: &'a ufbx::Scene, builder: &mut SceneBuilder) -> Result<Self> {
        let images = Images::new(file, builder)?;
        let sources = file.materials.iter().map(|own| Source::new(own, &images, builder));
        Ok(Self { sources: sources.collect::<Result<_>>()?, added: Default::default() })
    }

    /// The index in the scene of a material as it is on a mesh.
    pub(super) fn on_mesh(
        &mut self,
        material: &ufbx::Material,
        mesh: &ufbx::Mesh,
        builder: &mut SceneBuilder,
    ) -> Result<usize> {
        let index = material.element.typed_id as usize;
        builder
            .spend(self.sources[index].maps.len(), size_of::<usize>() * (1 + mesh.uv_sets.len()))?;
        let set = |name: &str| uv_sets(mesh).position(|set| set.name == name).unwrap_or(0);
        let key = (index, self.sources[index].maps.iter().map(|(_, name)| set(name)).collect());
        if let Some(&added) = self.added.get(&key) {
            return Ok(added);
        }
        let added = self.sources[index].add(&key.1, builder)?;
        self.added.insert(key, added);
        Ok(added)
    }

    /// Adds those that are on no mesh.
    pub(super) fn add_unused(mut self, builder: &mut SceneBuilder) -> Result<()> {
        for source in self.sources.iter_mut().filter(|source| !source.is_added) {
            source.add(&vec![0; source.maps.len()], builder)?;
        }
        Ok(())
    }
}

impl<'a> Source<'a> {
    fn new(
        source: &'a ufbx::Material,
        images: &Images,
        builder: &mut SceneBuilder,
    ) -> Result<Self> {
        let mut material = shading::material(source);
        material.extras = extras::of(&source.element, builder)?;
        let mut maps = Vec::<(MapSource, _)>::new();
        // The role and image of each slot's texture, even one that is switched off.
        let mut slotted = Vec::new();
        for (role, map) in roles::slots(source) {
            let Some(texture) = &map.texture else { continue };
            let Some((file, image)) = file_of(texture, images, builder) else { continue };
            let earlier = |role| maps.iter().find(|(map, _)| map.role == role);
            if used(map).is_none() {
                slotted.push((role, image));
                continue;
            }
            // A second image for a role is left to be kept by its name.
            if earlier(role).is_some() {
                continue;
            }
            slotted.push((role, image));
            if role == Role::Opacity {
                material.alpha = Alpha::Blend;
                // This is how exporters say that the colour map's own alpha counts.
                if earlier(Role::Color).is_some_and(|(color, _)| color.image == image) {
                    continue;
                }
            }
            let mut sampling = sampling(file, builder);
            sampling.strength = shading::strength(source, role);
            maps.push((MapSource { role, image, sampling, ..MapSource::default() }, &*file.uv_set));
        }
        // A texture that has no role here is kept by the name of its property.
        builder.spend(source.textures.len(), size_of::<MapSource>())?;
        for link in &source.textures {
            builder.spend(link.material_prop.len(), 1)?;
            let Some((file, image)) = file_of(&link.texture, images, builder) else { continue };
            let has_role =
                |&(role, own): &_| own == image && roles::reads(role, &link.material_prop);
            if roles::is_alias(&link.material_prop) || slotted.iter().any(has_role) {
                continue;
            }
            let (name, sampling) = (Some((*link.material_prop).into()), sampling(file, builder));
            let map =
                MapSource { role: Role::Other, image, sampling, name, ..MapSource::default() };
            maps.push((map, &*file.uv_set));
        }
        Ok(Self { material, maps, is_added: false })
    }

    fn add(&mut self, sets: &[usize], builder: &mut SceneBuilder) -> Result<usize> {
        builder.spend(size_of::<Material>() + self.maps.len() * size_of::<MapSource>(), 1)?;
        self.is_added = true;
        let material = builder.add_material(self.material.clone());
        for ((map, _), &set) in self.maps.iter().zip(sets) {
            let mut map = MapSource { material, ..map.clone() };
            map.sampling.uv_set = set;
            builder.document.maps.push(map);
        }
        Ok(material)
    }
}

/// A texture's [first file](first_file), and the image of that.
fn file_of<'a>(
    texture: &'a ufbx::Texture,
    images: &Images,
    builder: &mut SceneBuilder,
) -> Option<(&'a ufbx::Texture, usize)> {
    if texture.file_textures.len() > 1 {
        builder.report.ignore("more than one image in a layered texture");
    }
    let file = first_file(texture);
    let image = images.of(file);
    if image.is_none() && file.type_ != ufbx::TextureType::File {
        builder.report.ignore("a procedural texture");
    }
    Some((file, image?))
}
