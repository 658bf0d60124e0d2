//! Whether a scene holds all that its COLLADA file does. An element or an attribute counts as
//! content that is left out, unless it is listed here.

use super::Tag;
use super::index::Index;

const ATTRIBUTES: &str = "count id input_semantic input_set material meter name offset opaque \
    schemaLocation semantic set sid source stride symbol target texcoord texture type url version";

/// The children of an element that are read whole, or that say only how and when the file was made.
/// Animations are keyed anew and controllers are baked in part, so neither is here.
fn read_children(parent: &str) -> &'static str {
    match parent {
        "collada" => {
            "asset scene library_cameras library_effects library_geometries library_images \
            library_lights library_materials library_nodes library_visual_scenes"
        }
        "asset" => "contributor created modified unit up_axis",
        "contributor" => "authoring_tool",
        "scene" => "instance_visual_scene",
        "library_cameras" => "camera",
        "library_effects" => "effect",
        "library_geometries" => "geometry",
        "library_images" => "image",
        "library_lights" => "light",
        "library_materials" => "material",
        "library_visual_scenes" => "visual_scene",
        "library_nodes" | "visual_scene" => "node",
        "node" => {
            "node instance_node instance_geometry instance_camera instance_light matrix translate \
            rotate scale lookat skew"
        }
        "instance_geometry" => "bind_material",
        "instance_material" => "bind_vertex_input",
        "bind_material" | "optics" | "light" => "technique_common",
        "technique_common" => {
            "accessor instance_material perspective orthographic ambient directional point"
        }
        "camera" => "optics",
        "perspective" | "orthographic" => "xfov yfov xmag ymag aspect_ratio znear zfar",
        "directional" | "point" => "color",
        "geometry" => "mesh",
        "mesh" => "source vertices triangles polylist polygons tristrips trifans lines linestrips",
        "source" => "float_array int_array technique_common",
        "accessor" => "param",
        "vertices" => "input",
        "triangles" | "polylist" | "polygons" | "tristrips" | "trifans" | "lines"
        | "linestrips" => "input vcount p ph",
        "ph" => "p h",
        "image" | "surface" => "init_from",
        "init_from" => "ref",
        "material" => "instance_effect",
        "effect" => "profile_common",
        "profile_common" => "newparam technique",
        "newparam" => "surface sampler2d",
        "sampler2d" => "source instance_image wrap_s wrap_t magfilter",
        "technique" => "phong blinn lambert constant",
        "phong" | "blinn" | "lambert" => "emission diffuse specular shininess",
        "constant" => "emission",
        "emission" | "diffuse" | "specular" => "color texture",
        "shininess" => "float",
        _ => "",
    }
}

pub(super) fn is_all_read(root: Tag<'_>, index: &Index<'_>) -> bool {
    let is_among = |name: &str, names: &str| {
        names.split_ascii_whitespace().any(|own| own.eq_ignore_ascii_case(name))
    };
    let mut stack = vec![root];
    while let Some(tag) = stack.pop() {
        let name = tag.0.name().to_ascii_lowercase();
        if !tag.0.attributes().all(|(attribute, _)| is_among(attribute, ATTRIBUTES)) {
            return false;
        }
        // These are read only if something refers to them.
        let is_library = name.starts_with("library_") && name != "library_images";
        for child in tag.children().filter(|child| !is_empty(*child)) {
            let needs_use = is_library || (name == "mesh" && child.is("source"));
            if !is_among(child.0.name(), read_children(&name))
                || (needs_use && !index.is_used(child))
            {
                return false;
            }
            stack.push(child);
        }
    }
    true
}

fn is_empty(tag: Tag<'_>) -> bool {
    tag.0.text().is_empty() && tag.0.children().is_empty() && tag.0.attributes().next().is_none()
}
