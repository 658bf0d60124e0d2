//! The tree of nodes. A `node` can be instanced many times, so each is read once as a template,
//! and the tree is counted before it is made.

use std::rc::Rc;

use glam::Mat4;
use sutler_core::Result;

use super::geometry::Shape;
use super::transforms::{self, TransformOp};
use super::{Reader, Tag, address, controllers, effects, name_of, optics};
use crate::import::NodeLimit;
use crate::scene::{Node, Skin, Transform};

#[derive(Default)]
pub(super) struct Tree<'a> {
    pub(super) templates: Vec<Template<'a>>,
    /// The first template with each id, with each sid and with each name.
    names: [foldhash::HashMap<&'a str, usize>; 3],
    /// By element. It is `None` while the template is being read.
    indices: foldhash::HashMap<usize, Option<usize>>,
}

pub(super) struct Template<'a> {
    node: Node,
    sid: Option<&'a str>,
    pub(super) ops: Vec<TransformOp<'a>>,
    /// A skinned shape, and its instance.
    skinned: Option<(Rc<Shape<'a>>, Tag<'a>)>,
    children: Vec<usize>,
    /// How many nodes it comes to, itself included.
    count: usize,
    /// Its nodes in the scene.
    pub(super) placed: Vec<usize>,
}

impl<'a> Template<'a> {
    fn new(node: Node) -> Self {
        let (ops, children, placed) = Default::default();
        Self { node, sid: None, ops, skinned: None, children, count: 1, placed }
    }
}

impl<'a> Tree<'a> {
    /// The template with this id or, failing that, this sid or name.
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.names.iter().find_map(|names| names.get(name).copied())
    }

    fn add(&mut self, mut template: Template<'a>, max_nodes: NodeLimit) -> Result<usize> {
        template.count +=
            template.children.iter().map(|&child| self.templates[child].count).sum::<usize>();
        max_nodes.check(template.count)?;
        self.templates.push(template);
        Ok(self.templates.len() - 1)
    }

    /// Adds the visual scene's nodes and all that they show.
    pub(super) fn read(&mut self, reader: &mut Reader<'a>) -> Result<()> {
        let (root, mut roots) = (reader.root, Vec::new());
        for image in root.all("library_images").flat_map(|library| library.all("image")) {
            effects::image(reader, image)?;
        }
        let instance = root.child("scene").and_then(|scene| scene.child("instance_visual_scene"));
        let first =
            root.all("library_visual_scenes").find_map(|library| library.child("visual_scene"));
        let chosen = instance.and_then(|own| reader.follow(own, "url", &["visual_scene"]));
        if let Some(scene) = chosen.or(first) {
            for node in scene.all("node") {
                roots.push(self.template(reader, node, 0)?);
            }
        } else {
            for geometry in
                root.all("library_geometries").flat_map(|library| library.all("geometry"))
            {
                let shape = controllers::shape(reader, geometry)?;
                let node = Node {
                    mesh: Some(effects::mesh(reader, &shape, None)?),
                    ..Node::new(&shape.name, Transform::IDENTITY)
                };
                roots.push(self.add(Template::new(node), reader.builder.max_nodes)?);
            }
        }
        let count = roots.iter().map(|&root| self.templates[root].count).sum();
        reader.builder.max_nodes.check(count)?;
        let mut stack: Vec<_> = roots.into_iter().rev().map(|root| (root, None)).collect();
        while let Some((template, parent)) = stack.pop() {
            let template = &mut self.templates[template];
            let index = reader.builder.add_node(template.node.clone(), parent)?;
            template.placed.push(index);
            stack.extend(template.children.iter().rev().map(|&child| (child, Some(index))));
        }
        self.bind_skins(reader)
    }

    fn template(&mut self, reader: &mut Reader<'a>, tag: Tag<'a>, depth: usize) -> Result<usize> {
        if let Some(index) = self.indices.get(&address(tag)) {
            return index
                .ok_or_else(|| tag.error(format!("node \"{}\" contains itself", name_of(tag))));
        }
        reader.max_depth.check(depth + 1, "its nodes nest", "deep")?;
        self.indices.insert(address(tag), None);
        let mut children = Vec::new();
        for child in tag.children() {
            let node = if child.is("instance_node") {
                reader.follow(child, "url", &["node"])
            } else {
                Some(child)
            };
            if let Some(node) = node.filter(|node| node.is("node")) {
                children.push(self.template(reader, node, depth + 1)?);
            }
        }
        self.add_template(reader, tag, children)
    }

    /// It is kept out of the recursive [`Self::template`], so that each level takes little stack.
    #[inline(never)]
    fn add_template(
        &mut self,
        reader: &mut Reader<'a>,
        tag: Tag<'a>,
        children: Vec<usize>,
    ) -> Result<usize> {
        let ops = transforms::read(tag)?;
        let node = Node::at(name_of(tag), reader.axes.convert(transforms::product(&ops)));
        let mut own = Template { sid: tag.text("sid"), ops, children, ..Template::new(node) };
        for instance in tag.children() {
            let Some(attachment) = attachment(reader, instance)? else { continue };
            let (node, new) = (&mut own.node, &attachment.node);
            let is_taken =
                [(node.mesh, new.mesh), (node.camera, new.camera), (node.light, new.light)]
                    .iter()
                    .any(|(old, new)| old.and(*new).is_some());
            if is_taken || new.transform != Transform::IDENTITY {
                own.children.push(self.add(attachment, reader.builder.max_nodes)?);
            } else {
                (node.mesh, node.camera, node.light) =
                    (node.mesh.or(new.mesh), node.camera.or(new.camera), node.light.or(new.light));
                own.skinned = own.skinned.or(attachment.skinned);
            }
        }
        let index = self.add(own, reader.builder.max_nodes)?;
        self.indices.insert(address(tag), Some(index));
        for (names, attribute) in self.names.iter_mut().zip(["id", "sid", "name"]) {
            if let Some(name) = tag.text(attribute) {
                names.entry(name).or_insert(index);
            }
        }
        Ok(index)
    }

    /// A joint is a sid, which two skeletons in one file can both have, or else an id or a name.
    fn bind_skins(&self, reader: &mut Reader<'a>) -> Result<()> {
        let mut by_sid = foldhash::HashMap::<_, Vec<usize>>::default();
        for template in &self.templates {
            if let Some(sid) = template.sid {
                by_sid.entry(sid).or_default().extend(&template.placed);
            }
        }
        for nodes in by_sid.values_mut() {
            nodes.sort_unstable();
        }
        for template in &self.templates {
            let Some((shape, instance)) = &template.skinned else { continue };
            let skeletons = instance
                .all("skeleton")
                .filter_map(|url| self.find(url.0.text().trim_start_matches('#')));
            let skeletons: Vec<_> = skeletons.map(|root| &self.templates[root]).collect();
            for (copy, &node) in template.placed.iter().enumerate() {
                // Where a whole character is instanced, each copy has its own joints.
                let node_of = |template: &Template<'_>| {
                    template.placed.get(copy).or(template.placed.first()).copied()
                };
                let in_skeleton = |nodes: &Vec<usize>, root: &Template<'_>| {
                    let start = node_of(root)?;
                    let node = *nodes.get(nodes.partition_point(|&node| node < start))?;
                    (node < start + root.count).then_some(node)
                };
                let rig = shape.rig.as_deref().unwrap_or_default();
                reader.builder.spend(rig.len(), skeletons.len())?;
                let joint = |&(name, inverse_bind): &(Option<&str>, _)| {
                    let near = name.and_then(|name| by_sid.get(name));
                    let near = near.and_then(|nodes| {
                        skeletons.iter().find_map(|root| in_skeleton(nodes, root))
                    });
                    let found = near.or_else(|| node_of(&self.templates[self.find(name?)?]));
                    found
                        .map_or((node, Transform::IDENTITY.matrix()), |joint| (joint, inverse_bind))
                };
                let (joints, inverse_binds): (_, Vec<_>) = rig.iter().map(joint).unzip();
                let skin = reader
                    .builder
                    .add_skin(Skin { joints, inverse_binds: inverse_binds.into() })?;
                reader.builder.document.scene.nodes[node].skin = Some(skin);
            }
        }
        Ok(())
    }
}

/// A node for the mesh, camera or light that a tag instances.
fn attachment<'a>(reader: &mut Reader<'a>, instance: Tag<'a>) -> Result<Option<Template<'a>>> {
    let names: &[&str] = match &*instance.0.name().to_ascii_lowercase() {
        "instance_geometry" => &["geometry", "controller"],
        "instance_controller" => &["controller", "geometry"],
        "instance_camera" => &["camera"],
        "instance_light" => &["light"],
        _ => return Ok(None),
    };
    let Some(tag) = reader.follow(instance, "url", names) else { return Ok(None) };
    if names.contains(&"geometry") {
        let shape = controllers::shape(reader, tag)?;
        let mesh = Some(effects::mesh(reader, &shape, Some(instance))?);
        let node = Node { name: shape.name.clone(), mesh, ..Node::new("", Transform::IDENTITY) };
        let skinned = shape.rig.is_some().then_some((shape, instance));
        return Ok(Some(Template { skinned, ..Template::new(node) }));
    }
    // It looks down the file's -Z, which is not ours where the axes are turned.
    let mut node = Node::at(name_of(tag), Mat4::from_mat3(reader.axes.basis));
    reader.builder.spend(node.name.len(), 1)?;
    let scene = &mut reader.builder.document.scene;
    if tag.is("camera") {
        node.camera = Some(scene.cameras.len());
        scene.cameras.push(optics::camera(tag, reader.axes.metres)?);
    } else {
        node.light = Some(scene.lights.len());
        scene.lights.push(optics::light(tag)?);
    }
    Ok(Some(Template::new(node)))
}
