//! The tree of nodes. A `node` can be instanced many times, so each is read once as a template,
//! and the tree is counted before it is made.

use std::rc::Rc;

use glam::{Mat3, Mat4};

use super::super::draft::MostNodes;
use super::super::{Node, Skin, Transform};
use super::geometry::Shape;
use super::steps::{self, Step};
use super::{Reader, Tag, address, name_of, optics};
use sutler_core::Result;

#[derive(Default)]
pub(super) struct Tree<'a> {
    pub(super) templates: Vec<Template<'a>>,
    /// The first template with each id, with each sid and with each name.
    names: [foldhash::HashMap<&'a str, usize>; 3],
    /// By element. It is `None` while the template is being read.
    places: foldhash::HashMap<usize, Option<usize>>,
}

pub(super) struct Template<'a> {
    node: Node,
    sid: Option<&'a str>,
    pub(super) steps: Vec<Step<'a>>,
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
        Self {
            node,
            sid: None,
            steps: Vec::new(),
            skinned: None,
            children: Vec::new(),
            count: 1,
            placed: Vec::new(),
        }
    }
}

impl<'a> Tree<'a> {
    /// The template with this id or, failing that, this sid or name.
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.names.iter().find_map(|names| names.get(name).copied())
    }

    fn add(&mut self, mut template: Template<'a>, most: MostNodes) -> Result<usize> {
        template.count +=
            template.children.iter().map(|&child| self.templates[child].count).sum::<usize>();
        most.check(template.count)?;
        self.templates.push(template);
        Ok(self.templates.len() - 1)
    }
}

impl<'a> Reader<'a, '_, '_> {
    pub(super) fn tree(&mut self) -> Result<Tree<'a>> {
        let (root, mut tree, mut roots) = (self.root, Tree::default(), Vec::new());
        let instance = root.child("scene").and_then(|scene| scene.child("instance_visual_scene"));
        let first =
            root.all("library_visual_scenes").find_map(|library| library.child("visual_scene"));
        if let Some(scene) =
            instance.and_then(|instance| self.follow(instance, "url", &["visual_scene"])).or(first)
        {
            for node in scene.all("node") {
                roots.push(self.template(node, &mut tree, 0)?);
            }
        } else {
            for geometry in
                root.all("library_geometries").flat_map(|library| library.all("geometry"))
            {
                let shape = self.deformed(geometry)?;
                let node = Node {
                    mesh: Some(self.mesh(&shape, None)?),
                    ..Node::new(&shape.name, Transform::IDENTITY)
                };
                roots.push(tree.add(Template::new(node), self.draft.most_nodes)?);
            }
        }
        self.draft.most_nodes.check(roots.iter().map(|&root| tree.templates[root].count).sum())?;
        let mut waiting: Vec<_> = roots.into_iter().rev().map(|root| (root, None)).collect();
        while let Some((template, parent)) = waiting.pop() {
            let template = &mut tree.templates[template];
            let place = self.draft.add_node(template.node.clone(), parent)?;
            template.placed.push(place);
            waiting.extend(template.children.iter().rev().map(|&child| (child, Some(place))));
        }
        self.bind_skins(&tree).map(|()| tree)
    }

    fn template(&mut self, tag: Tag<'a>, tree: &mut Tree<'a>, depth: usize) -> Result<usize> {
        if let Some(place) = tree.places.get(&address(tag)) {
            return place
                .ok_or_else(|| tag.fault(format!("node \"{}\" contains itself", name_of(tag))));
        }
        self.draft.most_depth.check(depth + 1, "its nodes nest", "deep")?;
        tree.places.insert(address(tag), None);
        let mut children = Vec::new();
        for child in tag.children() {
            let node = if child.is("instance_node") {
                self.follow(child, "url", &["node"])
            } else {
                Some(child)
            };
            if let Some(node) = node.filter(|node| node.is("node")) {
                children.push(self.template(node, tree, depth + 1)?);
            }
        }
        self.add_template(tag, children, tree)
    }

    /// Apart from the recursion, to keep that small on the stack.
    #[inline(never)]
    fn add_template(
        &mut self,
        tag: Tag<'a>,
        children: Vec<usize>,
        tree: &mut Tree<'a>,
    ) -> Result<usize> {
        let steps = steps::read(tag)?;
        let node = Node::at(name_of(tag), self.axes.convert(steps::product(&steps)));
        let mut own = Template { sid: tag.text("sid"), steps, children, ..Template::new(node) };
        for instance in tag.children() {
            let Some(thing) = self.thing(instance)? else { continue };
            let (node, new) = (&mut own.node, &thing.node);
            let is_taken =
                [(node.mesh, new.mesh), (node.camera, new.camera), (node.light, new.light)]
                    .iter()
                    .any(|(old, new)| old.and(*new).is_some());
            if is_taken || new.transform != Transform::IDENTITY {
                own.children.push(tree.add(thing, self.draft.most_nodes)?);
            } else {
                (node.mesh, node.camera, node.light) =
                    (node.mesh.or(new.mesh), node.camera.or(new.camera), node.light.or(new.light));
                own.skinned = own.skinned.or(thing.skinned);
            }
        }
        let place = tree.add(own, self.draft.most_nodes)?;
        tree.places.insert(address(tag), Some(place));
        for (names, attribute) in tree.names.iter_mut().zip(["id", "sid", "name"]) {
            tag.text(attribute).inspect(|name| _ = names.entry(name).or_insert(place));
        }
        Ok(place)
    }

    /// A node for the mesh, camera or light that a tag instances.
    fn thing(&mut self, instance: Tag<'a>) -> Result<Option<Template<'a>>> {
        if instance.is("instance_geometry") || instance.is("instance_controller") {
            let Some(shape) = self.shape_of(instance)? else { return Ok(None) };
            let mesh = Some(self.mesh(&shape, Some(instance))?);
            let node =
                Node { name: shape.name.clone(), mesh, ..Node::new("", Transform::IDENTITY) };
            return Ok(Some(Template {
                skinned: shape.rig.is_some().then_some((shape, instance)),
                ..Template::new(node)
            }));
        }
        let Some(noun) =
            ["camera", "light"].into_iter().find(|noun| instance.is(&format!("instance_{noun}")))
        else {
            return Ok(None);
        };
        let Some(tag) = self.follow(instance, "url", &[noun]) else { return Ok(None) };
        // It looks down the file's -Z, which is not ours where the axes are turned.
        let mut node = match self.axes.turn {
            turn if turn == Mat3::IDENTITY => Node::new(name_of(tag), Transform::IDENTITY),
            turn => Node::at(name_of(tag), Mat4::from_mat3(turn)),
        };
        self.draft.spend(node.name.len(), 1)?;
        let scene = &mut self.draft.document.scene;
        if noun == "camera" {
            node.camera = Some(scene.cameras.len());
            scene.cameras.push(optics::camera(tag, self.axes.metres)?);
        } else {
            node.light = Some(scene.lights.len());
            scene.lights.push(optics::light(tag)?);
        }
        Ok(Some(Template::new(node)))
    }

    /// A joint is a sid, which two skeletons in one file can both have, or else an id or a name.
    fn bind_skins(&mut self, tree: &Tree<'a>) -> Result<()> {
        let mut by_sid = foldhash::HashMap::<_, Vec<usize>>::default();
        for template in &tree.templates {
            template.sid.inspect(|sid| by_sid.entry(*sid).or_default().extend(&template.placed));
        }
        by_sid.values_mut().for_each(|nodes| nodes.sort_unstable());
        for template in &tree.templates {
            let Some((shape, instance)) = &template.skinned else { continue };
            let skeletons = instance
                .all("skeleton")
                .filter_map(|url| tree.find(url.0.text().trim_start_matches('#')));
            let skeletons: Vec<_> = skeletons.map(|root| &tree.templates[root]).collect();
            for (copy, &node) in template.placed.iter().enumerate() {
                // Where a whole character is instanced, each copy has its own joints.
                let node_of = |template: &Template<'_>| {
                    template.placed.get(copy).or(template.placed.first()).copied()
                };
                let in_skeleton = |nodes: &Vec<usize>, root: &Template<'_>| {
                    let start = node_of(root)?;
                    nodes
                        .get(nodes.partition_point(|&node| node < start))
                        .copied()
                        .filter(|&node| node < start + root.count)
                };
                let rig = shape.rig.as_deref().unwrap_or_default();
                self.draft.spend(rig.len(), skeletons.len())?;
                let joint = |&(name, inverse_bind): &(Option<&str>, _)| {
                    let near = name.and_then(|name| by_sid.get(name));
                    let near = near.and_then(|nodes| {
                        skeletons.iter().find_map(|root| in_skeleton(nodes, root))
                    });
                    let found = near.or_else(|| node_of(&tree.templates[tree.find(name?)?]));
                    found
                        .map_or((node, Transform::IDENTITY.matrix()), |joint| (joint, inverse_bind))
                };
                let (joints, inverse_binds): (_, Vec<_>) = rig.iter().map(joint).unzip();
                let skin =
                    self.draft.add_skin(Skin { joints, inverse_binds: inverse_binds.into() })?;
                self.draft.document.scene.nodes[node].skin = Some(skin);
            }
        }
        Ok(())
    }
}
