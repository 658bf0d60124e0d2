//! `*.model.xml`: a scene that is written by hand, and places geometry, textures and other scenes.

mod graft;
mod values;

use super::draft::Draft;
use super::{
    Alpha, Camera, Geometry, Light, LightShape, Map, Material, Mesh, Node, Primitive, Projection,
    Role, Sampling, Scene, textures,
};
use graft::Graft;
use sutler_core::vfs::Path;
use sutler_core::{Context, Error, ErrorKind, Key, Kind, LoadResult, Result};
use sutler_data::Xml;
use sutler_data::attributes::Attributes as Tag;
use sutler_image::Wrap;
use values::{check_attributes, choice, color, switch, transform, vector, within};

pub(super) const EXTENSION: &str = "model.xml";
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

pub(super) fn is_model(path: &Path) -> bool {
    path.folded().strip_suffix(EXTENSION).is_some_and(|stem| stem.ends_with('.'))
}

struct Reader<'a, 'b> {
    context: &'b mut Context<'a>,
    path: &'b Path,
    draft: Draft<'a>,
    /// By their names in lower case.
    materials: foldhash::HashMap<String, usize>,
    /// What is placed many times is added once.
    meshes: foldhash::HashMap<(String, Option<usize>), usize>,
    grafts: foldhash::HashMap<String, Graft>,
    textured: foldhash::HashMap<String, usize>,
    /// What each descriptor has been found to mean.
    found: foldhash::HashMap<String, Result<String>>,
}

pub(super) fn load(context: &mut Context<'_>) -> LoadResult<Scene> {
    let xml = Xml::load(context)?;
    let root = Tag(xml.root());
    let path = context.locate(context.body())?;
    let (materials, meshes, grafts, textured, found) = Default::default();
    let draft = Draft::new(context);
    let reader = Reader { context, path: &path, draft, materials, meshes, grafts, textured, found };
    // A fault in a file that it places names that file.
    Ok(reader
        .read(root)
        .map_err(|error| if error.chain().len() == 0 { error.in_file(&path) } else { error })?)
}

impl Reader<'_, '_> {
    fn read(mut self, root: Tag<'_>) -> Result<Scene> {
        if !root.is("model") {
            return Err(
                root.fault(format!("the root element is <{}>, and not <model>", root.0.name()))
            );
        }
        if let Some(version) = root.number::<u32>("version")?.filter(|&version| version > VERSION) {
            let cause = format!("its version is {version}, and this Sutler reads up to {VERSION}");
            return Err(Error::new(ErrorKind::Unsupported, cause));
        }
        self.start_all(root);
        for tag in root.all("material") {
            let name = tag.text("name").ok_or_else(|| tag.fault("a material needs a name"))?;
            let material = self.material(tag)?;
            if self.materials.insert(name.to_lowercase(), material).is_some() {
                return Err(tag.fault(format!("there are two materials named \"{name}\"")));
            }
        }
        let mut waiting: Vec<_> =
            root.children().filter(|tag| !tag.is("material")).map(|tag| (tag, None)).collect();
        waiting.reverse();
        while let Some((tag, parent)) = waiting.pop() {
            let place = self.node(tag, parent)?;
            waiting.extend(tag.0.children().iter().rev().map(|child| (Tag(child), Some(place))));
        }
        let mut scene = self.draft.document.scene;
        scene.missing.sort_unstable();
        scene.missing.dedup();
        Ok(scene)
    }

    /// So that they load side by side.
    fn start_all(&mut self, root: Tag<'_>) {
        let (mut waiting, mut seen) = (vec![root], foldhash::HashSet::default());
        while let Some(tag) = waiting.pop() {
            waiting.extend(tag.children());
            let mut new = |name| tag.text(name).filter(|text| seen.insert((name, *text)));
            if let Some(Ok(key)) = new("geometry").map(|text| self.part_key::<Geometry>(text)) {
                self.context.start(key);
            }
            if let Some(Ok(key)) = new("scene").map(|text| self.part_key::<Scene>(text)) {
                self.context.start(key);
            }
            for (name, role) in MAPS {
                if let Some(Ok(found)) = new(name).map(|text| self.find(text)) {
                    self.context.start(textures::key_for(&found, role));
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
        let mut fault = None;
        for (file, rest) in sutler_core::file_ends(descriptor).map(|end| descriptor.split_at(end)) {
            match self.context.resolve_among(&[self.path], &[Path::root()], file) {
                Ok(path) => return Ok(format!("{path}{rest}")),
                Err(error) => fault = Some(error),
            }
        }
        Err(fault.expect("the whole was tried"))
    }

    /// What it places looks for files in its `Path` too, unless it has one of its own.
    fn part_key<T>(&mut self, descriptor: &str) -> Result<Key<T>> {
        let key = Key::from(self.find(descriptor)?);
        let folders =
            self.context.flag("Path").filter(|_| !descriptor.to_lowercase().contains("path="));
        Ok(folders.into_iter().fold(key, |key, folders| key.with_flag("Path", folders)))
    }

    fn material(&mut self, tag: Tag<'_>) -> Result<usize> {
        let own = [
            "name",
            "color",
            "emissive",
            "metallic",
            "roughness",
            "alpha",
            "cutoff",
            "doubleSided",
            "unlit",
            "tile",
            "wrap",
        ];
        check_attributes(tag, &[&own[..], &MAPS.map(|(name, _)| name)].concat())?;
        let has = |name| tag.text(name).is_some();
        let full_if = |is_mapped: bool| f32::from(u8::from(is_mapped));
        let mut material = Material {
            color: color(tag, "color")?.unwrap_or([1.0; 4]),
            emissive: color(tag, "emissive")?
                .map_or([full_if(has("emissiveMap")); 3], |[red, green, blue, _]| {
                    [red, green, blue]
                }),
            metallic: within(tag, "metallic", 0.0..=1.0)?
                .unwrap_or(full_if(has("metallicMap") || has("metallicRoughnessMap"))),
            roughness: within(tag, "roughness", 0.0..=1.0)?.unwrap_or(1.0),
            is_double_sided: switch(tag, "doubleSided")?,
            is_unlit: switch(tag, "unlit")?,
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
        for (reference, role) in
            MAPS.iter().filter_map(|&(name, role)| Some((tag.text(name)?, role)))
        {
            material.maps.push(self.map(reference, role, material.alpha, sampling)?);
        }
        Ok(self.draft.add_material(material))
    }

    fn map(
        &mut self,
        reference: &str,
        role: Role,
        alpha: Alpha,
        sampling: Sampling,
    ) -> Result<Map> {
        let key = self.find(reference).map(|found| textures::key_for(&found, role));
        let mut fault = key.as_ref().err().cloned();
        let texture = textures::or_placeholder(key.as_ref().ok(), role, &mut fault, self.context)?;
        let scene = &mut self.draft.document.scene;
        scene.image_files.push(reference.to_owned());
        fault.inspect(|fault| textures::miss(scene, reference, fault, self.context));
        Ok(Map::new(role, textures::as_shown(texture, role, alpha, self.context)?, sampling))
    }

    fn node(&mut self, tag: Tag<'_>, parent: Option<usize>) -> Result<usize> {
        let own: &[&str] = match &*tag.0.name().to_ascii_lowercase() {
            "node" => &["geometry", "material", "texture", "scene"],
            "camera" => &["fov", "height", "near", "far"],
            "light" => &["type", "color", "intensity", "range", "angle", "innerAngle"],
            other => {
                return Err(tag.fault(format!(
                    "<{other}> cannot be here; write <node>, <camera> or <light>"
                )));
            }
        };
        check_attributes(tag, &[&["name", "position", "rotation", "scale"], own].concat())?;
        let mut node = Node::new(tag.text("name").unwrap_or_default(), transform(tag)?);
        let scene = &mut self.draft.document.scene;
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
        let place = self.draft.add_node(node, parent)?;
        if let Some(descriptor) = tag.text("scene") {
            if !self.grafts.contains_key(descriptor) {
                let key = self.part_key(descriptor)?;
                let graft = Graft::new(self.context.share(key)?, &mut self.draft, self.context)?;
                self.grafts.insert(descriptor.to_owned(), graft);
            }
            self.grafts[descriptor].place(place, &mut self.draft)?;
        }
        Ok(place)
    }

    /// The one that a node names, or a plain one with the texture that it names.
    fn material_of(&mut self, tag: Tag<'_>) -> Result<Option<usize>> {
        match (tag.text("material"), tag.text("texture")) {
            (None, None) => Ok(None),
            _ if tag.text("geometry").is_none() => {
                Err(tag.fault("a material or a texture needs a geometry"))
            }
            (Some(_), Some(_)) => Err(tag.fault("give a material or a texture, and not both")),
            (Some(name), None) => match self.materials.get(&name.to_lowercase()) {
                Some(&place) => Ok(Some(place)),
                None => Err(tag.fault(format!("there is no <material> named \"{name}\""))),
            },
            (None, Some(reference)) => {
                if !self.textured.contains_key(reference) {
                    let maps = vec![self.map(
                        reference,
                        Role::Color,
                        Alpha::Opaque,
                        Sampling::default(),
                    )?];
                    let place =
                        self.draft.add_material(Material { maps, ..Material::named(reference) });
                    self.textured.insert(reference.to_owned(), place);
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
        let primitives =
            vec![Primitive::new(Geometry::clone(&*self.context.share(key)?), material)];
        let weights = vec![0.0; primitives[0].geometry.morphs().len()].into();
        let mesh = self.draft.add_mesh(Mesh { name: descriptor.into(), primitives, weights })?;
        self.meshes.insert((descriptor.to_owned(), material), mesh);
        Ok(mesh)
    }
}

fn camera(tag: Tag<'_>) -> Result<Camera> {
    let perspective = within(tag, "fov", 0.0..=180.0)?
        .map(|degrees: f32| Projection::Perspective(degrees.to_radians()));
    Ok(Camera {
        projection: tag
            .number("height")?
            .map(Projection::Orthographic)
            .or(perspective)
            .unwrap_or_default(),
        near: tag.number("near")?.unwrap_or(0.1),
        far: tag.number("far")?,
        ..Camera::default()
    })
}

fn light(tag: Tag<'_>) -> Result<Light> {
    let angle = |name, absent: f32| {
        Ok::<_, Error>(within(tag, name, 0.0..=90.0)?.unwrap_or(absent).to_radians())
    };
    let shapes = [
        ("point", LightShape::Point),
        ("directional", LightShape::Directional),
        (
            "spot",
            LightShape::Spot { inner: angle("innerAngle", 0.0)?, outer: angle("angle", 45.0)? },
        ),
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
