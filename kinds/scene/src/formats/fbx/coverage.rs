//! What a file holds that the scene does not, and the defects that ufbx repaired.

use ufbx::{ElementType, ExtrapolationMode, WarningType};

use super::geometry::uv_sets;
use crate::import::report::Report;

pub(super) fn report(file: &ufbx::Scene, report: &mut Report) {
    for warning in &file.metadata.warnings {
        match warning.type_ {
            // Nothing is lost by these, and exporters write them.
            WarningType::DuplicateConnection
            | WarningType::EmptyFaceRemoved
            | WarningType::BadVertexWAttribute => {}
            // MotionBuilder writes layers with no smoothing in them, and settings that are not text.
            WarningType::MissingGeometryData if warning.description.ends_with("Smoothing") => {}
            WarningType::BadUnicode if !file.elements.iter().any(has_broken_name) => {}
            WarningType::BadUnicode => {
                report.repair("has a name that is not UTF-8, whose other bytes are replaced");
            }
            WarningType::IndexClamped => {
                report.repair("has an index that is out of range, which is taken as the last");
            }
            _ => {
                report.repair(format!("has a defect that was passed over: {}", warning.description))
            }
        }
    }
    for element in &file.elements {
        match element.type_ {
            ElementType::NurbsSurface | ElementType::NurbsTrimSurface => {
                report.ignore("a NURBS surface");
            }
            ElementType::CacheDeformer => report.ignore("a geometry cache"),
            ElementType::Unknown if ufbx::as_unknown(element).is_some_and(is_editor_state) => {}
            ElementType::Unknown
            | ElementType::LineCurve
            | ElementType::NurbsCurve
            | ElementType::NurbsTrimBoundary
            | ElementType::ProceduralGeometry
            | ElementType::StereoCamera
            | ElementType::Character
            | ElementType::Constraint
            | ElementType::AudioClip => report.keep_source(),
            _ => {}
        }
    }
    let has_other_pose = file.poses.iter().any(|pose| !pose.is_bind_pose);
    if has_other_pose || file.meshes.iter().any(|mesh| has_unread_layers(mesh)) {
        report.keep_source();
    }
    let extrapolations =
        file.anim_curves.iter().flat_map(|own| [&own.pre_extrapolation, &own.post_extrapolation]);
    if extrapolations.into_iter().any(|own| own.mode != ExtrapolationMode::Constant) {
        report.ignore("a curve that goes on past its keys");
    }
}

fn is_editor_state(element: &ufbx::Unknown) -> bool {
    ["GlobalShading", "MotionBuilder_Generic", "MotionBuilder_System"]
        .contains(&&*element.super_type)
}

fn has_broken_name(element: &ufbx::Ref<ufbx::Element>) -> bool {
    element.name.contains(char::REPLACEMENT_CHARACTER)
}

fn has_unread_layers(mesh: &ufbx::Mesh) -> bool {
    let has_smoothing = !mesh.face_smoothing.is_empty() || !mesh.edge_smoothing.is_empty();
    let mut creases = mesh.edge_crease.iter().chain(mesh.vertex_crease.values.iter());
    uv_sets(mesh).count() < mesh.uv_sets.iter().filter(|set| set.vertex_uv.exists).count()
        || mesh.color_sets.len() > 1
        || mesh.faces.is_empty() && !mesh.vertices.is_empty()
        || has_smoothing && !mesh.vertex_normal.exists
        || mesh.face_groups.len() > 1
        || mesh.face_hole.contains(&true)
        || creases.any(|&crease| crease != 0.0)
}
