//! The Crossfire engine's `*.component.xml` and `*.scene.xml`: trees of 2D nodes.

pub(crate) mod instance;

use std::sync::Arc;

use sutler_audio::Sound;
use sutler_core::{Asset, Context, Kind, LoadResult, Result};
use sutler_data::{Element, Xml};
use sutler_image::Texture;

use crate::{Animation, Ldtk};

pub use instance::Instance;

/// A tree of nodes, with the assets that they name held. Components nest.
///
/// ```no_run
/// # let assets = sutler::Assets::open("assets")?;
/// let town = assets.load::<sutler::Component>("town.scene.xml")?;
/// for instance in town.read().instantiate()? {
///     println!("a {} named {} at {:?}", instance.node.kind, instance.name(), instance.world[2]);
/// }
/// # Ok::<(), sutler::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Component {
    /// The `name` of the file's root element.
    pub name: String,
    /// All the attributes of that element.
    pub attributes: Vec<(String, String)>,
    /// Its children that are not nodes.
    pub extras: Vec<Extra>,
    /// A component's first node, with any others as its last children. A scene's are all children
    /// of a root that has the scene's name.
    pub root: Arc<Node>,
    /// How many nodes it came to when it was loaded, with those of the components in it.
    pub(crate) expanded: usize,
    pub(crate) max_nodes: sutler_core::Limit,
    pub(crate) bytes: usize,
}

/// Where a node is, from its parent.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Transform {
    /// Across, and down.
    pub position: [f32; 2],
    /// In degrees, from x towards y.
    pub rotation: f32,
    /// Applied before the rotation.
    pub scale: [f32; 2],
}

/// One node as its file has it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Node {
    /// Such as `Sprite`. Sutler gives no meaning to any but `Component`.
    pub kind: String,
    /// Its name, which is its kind unless it was given one.
    pub name: String,
    /// Where it is.
    pub transform: Transform,
    /// Its `layer`, as it is written.
    pub layer: Option<String>,
    /// Its `visible`.
    pub is_visible: bool,
    /// Its `zIndex`.
    pub z_index: i32,
    /// Its `groups`.
    pub groups: Vec<String>,
    /// Its `texture`.
    pub texture: Option<Asset<Texture>>,
    /// Its `animations`.
    pub animations: Option<Asset<Animation>>,
    /// Its `sound`.
    pub sound: Option<Asset<Sound>>,
    /// Its `ldtk`.
    pub ldtk: Option<Asset<Ldtk>>,
    /// What it is an instance of, if its kind is `Component`.
    pub component: Option<Asset<Component>>,
    /// Its scripts.
    pub scripts: Vec<Script>,
    /// All its attributes, the unknown ones too.
    pub attributes: Vec<(String, String)>,
    /// Its children that are neither nodes nor scripts.
    pub extras: Vec<Extra>,
    /// The nodes in it.
    pub children: Vec<Arc<Node>>,
}

/// A script that a node runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Script {
    /// Its name.
    pub name: String,
    /// The name and value of each `prop`.
    pub properties: Vec<(String, String)>,
}

/// An element that is for the game to interpret, with the asset that it names.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Extra {
    /// The element.
    pub element: Element,
    /// An `animation`'s `sheet`.
    pub sheet: Option<Asset<Texture>>,
    /// An `entity`'s `component`.
    pub component: Option<Asset<Component>>,
}

impl Component {
    /// Every node, with each nested component as it is now in place of the node that names it.
    /// Parents come before their children. It fails only if reloads have made them too many.
    pub fn instantiate(&self) -> Result<Vec<Instance>> {
        instance::expand(&self.root, self.max_nodes)
    }
}

impl Kind for Component {
    const NAME: &'static str = "component";
    const EXTENSIONS: &'static [&'static str] = crate::COMPONENT_EXTENSIONS;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let xml = Xml::load(context)?;
        Ok(crate::formats::component_xml::read(&xml, context)?)
    }

    fn memory_size(&self) -> usize {
        self.bytes
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        facts.add("name", &*self.name);
        facts.add("root", &*self.root.kind);
        facts.add("nodes", self.expanded);
    }
}
