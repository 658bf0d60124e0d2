//! Reads a component's nodes, and loads the assets that they name side by side.

use std::sync::Arc;

use sutler_core::{Asset, Context, Kind, Result};
use sutler_data::attributes::Attributes;
use sutler_data::{Bytes, Xml};

use super::comma_separated;
use crate::component::instance::check_count;
use crate::component::{Component, Extra, Node, Script, Transform};

const DEFAULT_KIND: &str = "Node2D";

/// The tree is walked twice: first to start every load, and then to wait for each.
struct Reader<'a, 'context> {
    context: &'a mut Context<'context>,
    waits: bool,
    expanded: usize,
}

pub(crate) fn read(xml: &Xml, context: &mut Context<'_>) -> Result<Component> {
    let top = Attributes::of_root(xml.root(), &["component", "scene"])?;
    Reader { context, waits: false, expanded: 0 }.node(top)?;
    let mut reader = Reader { context, waits: true, expanded: 0 };
    let mut whole = reader.node(top)?;
    let (name, attributes) =
        (top.text("name").unwrap_or_default().into(), whole.attributes.clone());
    let extras = std::mem::take(&mut whole.extras);
    if top.is("component") {
        let mut nodes = whole.children.into_iter();
        let first = nodes.next().ok_or_else(|| top.error("a component needs a node"))?;
        whole = Arc::unwrap_or_clone(first);
        whole.children.extend(nodes);
        reader.expanded -= 1;
    }
    let max_nodes = reader.context.setting_value(sutler_data::settings::InstanceLimits::NODES);
    let (expanded, bytes) = (reader.expanded, 2 * xml.memory_size());
    check_count(expanded, max_nodes)?;
    Ok(Component { name, attributes, extras, root: whole.into(), expanded, max_nodes, bytes })
}

impl Reader<'_, '_> {
    fn asset<T: Kind>(&mut self, element: Attributes<'_>, name: &str) -> Result<Option<Asset<T>>> {
        let Some(key) = element.key(name, self.context) else { return Ok(None) };
        if self.waits {
            return self.context.hold(key).map(Some);
        }
        self.context.start(&key);
        Ok(None)
    }

    /// The depth of XML is bounded, and so is this recursion.
    fn node(&mut self, element: Attributes<'_>) -> Result<Node> {
        let mut node = self.childless_node(element)?;
        for child in element.children() {
            if child.is("node") {
                node.children.push(self.node(child)?.into());
            } else if child.is("script") {
                node.scripts.push(script(child));
            } else {
                node.extras.push(self.extra(child)?);
            }
        }
        Ok(node)
    }

    fn childless_node(&mut self, element: Attributes<'_>) -> Result<Node> {
        let kind = element.text("kind").unwrap_or(DEFAULT_KIND);
        let is_instance = kind.eq_ignore_ascii_case("Component");
        let component =
            if is_instance { self.asset::<Component>(element, "component")? } else { None };
        let nodes = component.as_ref().map_or(1, |inner| inner.read().expanded);
        self.expanded = self.expanded.saturating_add(nodes);
        // Sutler has no kind for these files, so they are referred to and not loaded.
        for name in ["tilemap", "theme"].into_iter().filter(|_| self.waits) {
            if let Some(key) = element.key::<Bytes>(name, self.context) {
                self.context.refer_to(&key);
            }
        }
        let number =
            |name, default| Ok::<_, sutler_core::Error>(element.number(name)?.unwrap_or(default));
        let attributes = element.0.attributes().map(|(name, value)| (name.into(), value.into()));
        Ok(Node {
            kind: kind.into(),
            name: element.text("name").unwrap_or(kind).into(),
            transform: Transform {
                position: [number("x", 0.0)?, number("y", 0.0)?],
                rotation: number("rotation", 0.0)?,
                scale: [number("scaleX", 1.0)?, number("scaleY", 1.0)?],
            },
            layer: element.text("layer").map(String::from),
            is_visible: element.boolean("visible").unwrap_or(true),
            z_index: element.number("zIndex")?.unwrap_or(0),
            groups: comma_separated(element.text("groups").unwrap_or_default()).collect(),
            texture: self.asset(element, "texture")?,
            animations: self.asset(element, "animations")?,
            sound: self.asset(element, "sound")?,
            ldtk: self.asset(element, "ldtk")?,
            component,
            scripts: Vec::new(),
            attributes: attributes.collect(),
            extras: Vec::new(),
            children: Vec::new(),
        })
    }

    fn extra(&mut self, element: Attributes<'_>) -> Result<Extra> {
        Ok(Extra {
            element: element.0.clone(),
            sheet: if element.is("animation") { self.asset(element, "sheet")? } else { None },
            component: if element.is("entity") { self.asset(element, "component")? } else { None },
        })
    }
}

fn script(element: Attributes<'_>) -> Script {
    let text = |element: Attributes<'_>, name| element.text(name).unwrap_or_default().to_owned();
    let properties = element.all("prop");
    Script {
        name: text(element, "name"),
        properties: properties.map(|prop| (text(prop, "name"), text(prop, "value"))).collect(),
    }
}
