//! `*.model.xml`: a scene that is written by hand, and places geometry, textures and other scenes.

mod prefab;
mod values;

use std::sync::Arc;

use sutler_core::vfs::Path;
use sutler_core::{Context, Error, Key, Kind, Levels, LoadResult, Result};
use sutler_data::Xml;
use sutler_data::attributes::Attributes as Tag;
use sutler_image::Wrap;

use crate::import::SceneBuilder;
use crate::scene::document::{Image, MapSource};
use crate::scene::{
    Alpha, Camera, Geometry, Light, LightShape, Material, Mesh, Node, Primitive, Projection, Role,
    Sampling, Scene, index_of, textures,
};
use prefab::Prefab;
use values::{boolean, check_attributes, choice, color, transform, vector, within};

const VERSION: u32 = 1;
const MAPS: [(&str, Role); 7] = [
    ("texture", Role::Color),
    ("normalMap", Role::Normal),
    ("emissiveMap", Role::Emissive),
    ("metallicRoughnessMap", Role::MetallicRoughness),
    ("metallicMap", Role::Metallic),
    ("roughnessMap", Role::Roughness),
    ("occlusionMap", Role::Occlusion),
];

struct Reader<'a, 'b> {
    context: &'b mut Context<'a>,
    path: &'b Path,
    builder: SceneBuilder,
    /// By their names in lower case.
    materials: foldhash::HashMap<String, usize>,
    /// What is placed many times is added once.
    meshes: foldhash::HashMap<(String, Option<usize>), usize>,
    prefabs: foldhash::HashMap<String, Prefab>,
    textured: foldhash::HashMap<String, usize>,
    /// What each descriptor has been found to mean.
    found: foldhash::HashMap<String, Result<String>>,
    /// The descriptor of each of the document's images.
    images: Vec<Option<Result<String>>>,
    /// Whether the load asks for some of its levels of detail.
    is_streamed: bool,
}

pub(crate) fn load(
    context: &mut Context<'_>,
    path: &Path,
    part: Option<&str>,
) -> LoadResult<Scene> {
    if let Some(part) = part {
        index_of(part, "scene", [].into_iter()).map_err(|error| error.in_file(path))?;
    }
    let xml = Xml::load(context)?;
    let (materials, meshes, prefabs, textured, found, images) = Default::default();
    let (builder, is_streamed) = (SceneBuilder::new(context), context.levels()?.is_some());
    let reader = Reader {
        context,
        path,
        builder,
        materials,
        meshes,
        prefabs,
        textured,
        found,
        images,
        is_streamed,
    };
    // An error from a file that the model places already names that file.
    let located = |error: Error| if error.chain().len() == 0 { error.in_file(path) } else { error };
    Ok(reader.read(Tag(xml.root())).map_err(located)?)
}

impl Reader<'_, '_> {
    fn read(mut self, root: Tag<'_>) -> Result<Scene> {
        root.expect_root(&["model"])?;
        if let Some(version) = root.number::<u32>("version")?.filter(|&version| version > VERSION) {
            let cause = format!("its version is {version}, and this Sutler reads up to {VERSION}");
            return Err(Error::unsupported(cause));
        }
        self.start_all(root);
        for tag in root.all("material") {
            let name = tag.text("name").ok_or_else(|| tag.error("a material needs a name"))?;
            let material = self.material(tag)?;
            if self.materials.insert(name.to_lowercase(), material).is_some() {
                return Err(tag.error(format!("there are two materials named \"{name}\"")));
            }
        }
        let mut stack: Vec<_> =
            root.children().filter(|tag| !tag.is("material")).map(|tag| (tag, None)).collect();
        stack.reverse();
        while let Some((tag, parent)) = stack.pop() {
            let index = self.node(tag, parent)?;
            stack.extend(tag.0.children().iter().rev().map(|child| (Tag(child), Some(index))));
        }
        let mut document = self.builder.finish(self.context)?;
        let mut scene = std::mem::take(&mut document.scene);
        textures::hold(&mut scene, &document, &self.images, self.context)?;
        Ok(scene)
    }

    /// Starts the load of all that the model refers to, so that those run in parallel.
    fn start_all(&mut self, root: Tag<'_>) {
        let (mut stack, mut seen) = (vec![root], foldhash::HashSet::default());
        while let Some(tag) = stack.pop() {
            stack.extend(tag.children());
            let mut new = |name| tag.text(name).filter(|text| seen.insert((name, *text)));
            if let Some(Ok(key)) = new("geometry").map(|text| self.part_key::<Geometry>(text)) {
                self.context.start(key);
            }
            if let Some(Ok(key)) = new("scene").map(|text| self.scene_key(text)) {
                self.context.start(key);
            }
            for (name, role) in MAPS {
                if let Some(Ok(found)) = new(name).map(|text| self.find(text)) {
                    self.context.start(textures::key_for(&found, role, self.is_streamed));
                }
            }
        }
    }

    /// A descriptor with its file's path from the root.
    fn find(&mut self, descriptor: &str) -> Result<String> {
        if !self.found.contains_key(descriptor) {
            let found = self.search(descriptor);
            self.found.insert(descriptor.to_owned(), found);
        }
        self.found[descriptor].clone()
    }

    /// The file is the whole descriptor, or else what comes before a part or flags. It is found as
    /// any reference is, or from the root.
    fn search(&mut self, descriptor: &str) -> Result<String> {
        let mut failure = None;
        for (file, rest) in
            sutler_core::descriptor::file_ends(descriptor).map(|end| descriptor.split_at(end))
        {
            match self.context.resolve_among(&[self.path], &[Path::root()], file) {
                Ok(path) => return Ok(format!("{path}{rest}")),
                Err(error) => failure = Some(error),
            }
        }
        Err(failure.expect("the whole was tried"))
    }

    /// The key of a geometry or a scene, which inherits the model's `Path` and `Vertices` unless
    /// it has its own.
    fn part_key<T>(&mut self, descriptor: &str) -> Result<Key<T>> {
        let mut key = Key::from(self.find(descriptor)?);
        for name in ["Path", crate::scene::layout::FLAG] {
            if let Some(value) = self.context.flag(name)
                && sutler_core::descriptor::flag(descriptor, name).is_none()
            {
                key = key.with_flag(name, value);
            }
        }
        Ok(key)
    }

    /// A streamed model takes all the levels of a scene that it places, and so its coarse textures.
    fn scene_key(&mut self, descriptor: &str) -> Result<Key<Scene>> {
        let key = self.part_key(descriptor)?;
        Ok(if self.is_streamed { Levels::Range(0..u32::MAX).of(&key) } else { key })
    }

    /// A streamed model shares nothing, as that would keep every level in memory.
    fn place<T: Kind>(&mut self, key: Key<T>) -> Result<Arc<T>> {
        if self.is_streamed { self.context.consume(key) } else { self.context.share(key) }
    }

    fn material(&mut self, tag: Tag<'_>) -> Result<usize> {
        let own = "name color emissive metallic roughness alpha cutoff doubleSided unlit tile wrap";
        check_attributes(tag, own.split(' ').chain(MAPS.map(|(name, _)| name)))?;
        let has = |name| tag.text(name).is_some();
        let full_if = |is_mapped: bool| f32::from(u8::from(is_mapped));
        let [red, green, blue, _] =
            color(tag, "emissive")?.unwrap_or([full_if(has("emissiveMap")); 4]);
        let mut material = Material {
            color: color(tag, "color")?.unwrap_or([1.0; 4]),
            emissive: [red, green, blue],
            metallic: within(tag, "metallic", 0.0..=1.0)?
                .unwrap_or(full_if(has("metallicMap") || has("metallicRoughnessMap"))),
            roughness: within(tag, "roughness", 0.0..=1.0)?.unwrap_or(1.0),
            is_double_sided: boolean(tag, "doubleSided")?,
            is_unlit: boolean(tag, "unlit")?,
            ..Material::named(tag.text("name").unwrap_or_default())
        };
        material.set_opacity(material.color[3]);
        let mask = Alpha::Mask(within(tag, "cutoff", 0.0..=1.0)?.unwrap_or(0.5));
        let alphas = [("opaque", Alpha::Opaque), ("mask", mask), ("blend", Alpha::Blend)];
        material.alpha = choice(tag, "alpha", &alphas)?.unwrap_or(material.alpha);
        let wraps = [("repeat", Wrap::Repeat), ("clamp", Wrap::Clamp), ("mirror", Wrap::Mirror)];
        let sampling = Sampling {
            scale: vector(tag, "tile")?.unwrap_or([1.0; 2]),
            wrap: [choice(tag, "wrap", &wraps)?.unwrap_or(Wrap::Repeat); 2],
            ..Sampling::default()
        };
        let index = self.builder.add_material(material);
        for (name, role) in MAPS {
            if let Some(reference) = tag.text(name) {
                self.add_map(index, role, reference, sampling);
            }
        }
        Ok(index)
    }

    fn add_map(&mut self, material: usize, role: Role, reference: &str, sampling: Sampling) {
        let (image, found) = (self.images.len(), self.find(reference));
        self.images.push(Some(found));
        let document = &mut self.builder.document;
        document.maps.push(MapSource { material, role, image, sampling, name: None });
        document.images.push(Image::File { reference: reference.to_owned(), referrer: None });
        document.scene.image_files.push(reference.to_owned());
    }

    fn node(&mut self, tag: Tag<'_>, parent: Option<usize>) -> Result<usize> {
        let own: &[&str] = match &*tag.0.name().to_ascii_lowercase() {
            "node" => &["geometry", "material", "texture", "scene"],
            "camera" => &["fov", "height", "near", "far"],
            "light" => &["type", "color", "intensity", "range", "angle", "innerAngle"],
            other => {
                let cause = format!("<{other}> cannot be here; write <node>, <camera> or <light>");
                return Err(tag.error(cause));
            }
        };
        let placement = ["name", "position", "rotation", "scale"];
        check_attributes(tag, placement.iter().chain(own).copied())?;
        let mut node = Node::new(tag.text("name").unwrap_or_default(), transform(tag)?);
        let scene = &mut self.builder.document.scene;
        if tag.is("camera") {
            node.camera = Some(scene.cameras.len());
            scene.cameras.push(Camera { name: node.name.clone(), ..camera(tag)? });
        } else if tag.is("light") {
            node.light = Some(scene.lights.len());
            scene.lights.push(Light { name: node.name.clone(), ..light(tag)? });
        }
        let material = self.material_of(tag)?;
        node.mesh =
            tag.text("geometry").map(|geometry| self.mesh(geometry, material)).transpose()?;
        let index = self.builder.add_node(node, parent)?;
        if let Some(descriptor) = tag.text("scene") {
            if !self.prefabs.contains_key(descriptor) {
                let key = self.scene_key(descriptor)?;
                let prefab = Prefab::new(self.place(key)?, &mut self.builder, self.context)?;
                self.prefabs.insert(descriptor.to_owned(), prefab);
            }
            self.prefabs[descriptor].instantiate(index, &mut self.builder)?;
        }
        Ok(index)
    }

    /// The one that a node names, or a plain one with the texture that it names.
    fn material_of(&mut self, tag: Tag<'_>) -> Result<Option<usize>> {
        match (tag.text("material"), tag.text("texture")) {
            (None, None) => Ok(None),
            _ if tag.text("geometry").is_none() => {
                Err(tag.error("a material or a texture needs a geometry"))
            }
            (Some(_), Some(_)) => Err(tag.error("give a material or a texture, and not both")),
            (Some(name), None) => match self.materials.get(&name.to_lowercase()) {
                Some(&index) => Ok(Some(index)),
                None => Err(tag.error(format!("there is no <material> named \"{name}\""))),
            },
            (None, Some(reference)) => {
                if !self.textured.contains_key(reference) {
                    let index = self.builder.add_material(Material::named(reference));
                    self.add_map(index, Role::Color, reference, Sampling::default());
                    self.textured.insert(reference.to_owned(), index);
                }
                Ok(Some(self.textured[reference]))
            }
        }
    }

    fn mesh(&mut self, descriptor: &str, material: Option<usize>) -> Result<usize> {
        if let Some(&mesh) = self.meshes.get(&(descriptor.to_owned(), material)) {
            return Ok(mesh);
        }
        let key = self.part_key(descriptor)?;
        let primitives = vec![Primitive::new(Geometry::clone(&*self.place(key)?), material)];
        let weights = vec![0.0; primitives[0].geometry.morphs().len()].into();
        let mesh = self.builder.add_mesh(Mesh {
            name: descriptor.into(),
            primitives,
            weights,
            ..Mesh::default()
        })?;
        self.meshes.insert((descriptor.to_owned(), material), mesh);
        Ok(mesh)
    }
}

fn camera(tag: Tag<'_>) -> Result<Camera> {
    let perspective = within(tag, "fov", 0.0..=180.0)?
        .map(|degrees: f32| Projection::Perspective(degrees.to_radians()));
    let orthographic = tag.number("height")?.map(Projection::Orthographic);
    Ok(Camera {
        projection: orthographic.or(perspective).unwrap_or_default(),
        near: tag.number("near")?.unwrap_or(0.1),
        far: tag.number("far")?,
        ..Camera::default()
    })
}

fn light(tag: Tag<'_>) -> Result<Light> {
    let angle = |name, absent: f32| {
        Ok::<_, Error>(within(tag, name, 0.0..=90.0)?.unwrap_or(absent).to_radians())
    };
    let (inner, outer) = (angle("innerAngle", 0.0)?, angle("angle", 45.0)?);
    let shapes = [
        ("point", LightShape::Point),
        ("directional", LightShape::Directional),
        ("spot", LightShape::Spot { inner, outer }),
        ("ambient", LightShape::Ambient),
    ];
    let [red, green, blue, _] = color(tag, "color")?.unwrap_or([1.0; 4]);
    Ok(Light {
        shape: choice(tag, "type", &shapes)?.unwrap_or_default(),
        color: [red, green, blue],
        intensity: tag.number("intensity")?.unwrap_or(1.0),
        range: tag.number("range")?,
        ..Light::default()
    })
}
