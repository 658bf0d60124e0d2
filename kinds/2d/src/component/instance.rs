//! Expands a component and those in it into one flat list.

use std::sync::Arc;

use sutler_core::{Limit, Result};

use super::{Node, Transform};

/// One node of an [instantiated](super::Component::instantiate) component.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Instance {
    /// The node. For a nested component, this is that component's root.
    pub node: Arc<Node>,
    /// For a nested component, the node that placed it here, which may have scripts of its own.
    pub placed_by: Option<Arc<Node>>,
    /// The index of its parent in the list.
    pub parent: Option<usize>,
    /// Its transform, or that of the node that placed it.
    pub transform: Transform,
    /// Its x axis, y axis and origin, through all its parents.
    pub world: [[f32; 2]; 3],
    /// Whether it, the nodes that placed it and all its parents are visible.
    pub is_visible: bool,
}

impl Instance {
    /// Its name, or that of the node that placed it.
    pub fn name(&self) -> &str {
        &self.placed_by.as_ref().unwrap_or(&self.node).name
    }
}

pub(crate) fn check_count(nodes: usize, limit: Limit) -> Result<()> {
    limit.check(nodes, "with the components in it, it has", "nodes")
}

pub(crate) fn expand(root: &Arc<Node>, limit: Limit) -> Result<Vec<Instance>> {
    let (mut instances, mut stack) = (Vec::<Instance>::new(), vec![(root.clone(), None)]);
    while let Some((outer, parent)) = stack.pop() {
        let mut node = outer.clone();
        let above = parent.map(|parent: usize| &instances[parent]);
        let mut is_visible = above.is_none_or(|above| above.is_visible);
        loop {
            is_visible &= node.is_visible;
            // The list is taken from its end, so a component's own children come before those added.
            let index = Some(instances.len());
            stack.extend(node.children.iter().rev().map(|child| (child.clone(), index)));
            let Some(inner) = node.component.as_ref().map(|inner| inner.read().root.clone()) else {
                break;
            };
            node = inner;
        }
        check_count(instances.len() + stack.len() + 1, limit)?;
        let own = matrix(outer.transform);
        instances.push(Instance {
            transform: outer.transform,
            world: above.map_or(own, |above| product(above.world, own)),
            placed_by: outer.component.is_some().then_some(outer),
            node,
            parent,
            is_visible,
        });
    }
    Ok(instances)
}

fn matrix(Transform { position, rotation, scale }: Transform) -> [[f32; 2]; 3] {
    let (sine, cosine) = rotation.to_radians().sin_cos();
    [[cosine * scale[0], sine * scale[0]], [-sine * scale[1], cosine * scale[1]], position]
}

fn product(outer: [[f32; 2]; 3], inner: [[f32; 2]; 3]) -> [[f32; 2]; 3] {
    let apply = |[x, y]: [f32; 2], moves: f32| {
        [0, 1].map(|axis| outer[0][axis] * x + outer[1][axis] * y + outer[2][axis] * moves)
    };
    [apply(inner[0], 0.0), apply(inner[1], 0.0), apply(inner[2], 1.0)]
}
