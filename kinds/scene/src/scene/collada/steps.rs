//! The transforms in a `node`, whose product is its matrix, and whose numbers animations change.

use glam::{Mat3, Mat4, Vec3};

use super::Tag;
use super::sources::reals;
use sutler_core::Result;

#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub(super) sid: Option<&'a str>,
    pub(super) kind: StepKind,
    pub(super) numbers: [f32; 16],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum StepKind {
    Matrix,
    Translate,
    Rotate,
    Scale,
    LookAt,
    Skew,
}

const MAX_STEPS: usize = 256;
const KINDS: [(&str, StepKind, usize); 6] = [
    ("matrix", StepKind::Matrix, 16),
    ("translate", StepKind::Translate, 3),
    ("rotate", StepKind::Rotate, 4),
    ("scale", StepKind::Scale, 3),
    ("lookat", StepKind::LookAt, 9),
    ("skew", StepKind::Skew, 7),
];

pub(super) fn read(node: Tag<'_>) -> Result<Vec<Step<'_>>> {
    let mut steps = Vec::new();
    for tag in node.children().filter(|tag| !tag.0.text().is_empty()) {
        let Some(&(name, kind, len)) = KINDS.iter().find(|(name, ..)| tag.is(name)) else {
            continue;
        };
        if steps.len() == MAX_STEPS {
            return Err(tag.fault(format!("a node has more than {MAX_STEPS} transforms")));
        }
        let (given, mut numbers) = (reals(tag)?, [0.0; 16]);
        let fewer = || tag.fault(format!("<{name}> has {} numbers, and needs {len}", given.len()));
        numbers[..len].copy_from_slice(given.get(..len).ok_or_else(fewer)?);
        steps.push(Step { sid: tag.text("sid"), kind, numbers });
    }
    Ok(steps)
}

pub(super) fn product(steps: &[Step<'_>]) -> Mat4 {
    steps.iter().map(Step::matrix).product()
}

impl Step<'_> {
    fn matrix(&self) -> Mat4 {
        let vector = |at: usize| Vec3::from_slice(&self.numbers[at..]);
        match self.kind {
            StepKind::Matrix => Mat4::from_cols_array(&self.numbers).transpose(),
            StepKind::Translate => Mat4::from_translation(vector(0)),
            StepKind::Scale => Mat4::from_diagonal(vector(0).extend(1.0)),
            StepKind::Rotate => (vector(0).try_normalize()).map_or(Mat4::IDENTITY, |axis| {
                Mat4::from_axis_angle(axis, self.numbers[3].to_radians())
            }),
            StepKind::LookAt => {
                let back = (vector(0) - vector(3)).normalize_or(Vec3::Z);
                let right = vector(6).cross(back).normalize_or(back.any_orthonormal_vector());
                Mat4 {
                    w_axis: vector(0).extend(1.0),
                    ..Mat4::from_mat3(Mat3::from_cols(right, back.cross(right), back))
                }
            }
            // Points shift along the second vector until the first has turned by the angle.
            StepKind::Skew => {
                let (turned, along) = (vector(1), vector(4).normalize_or_zero());
                let across = turned.reject_from_normalized(along).normalize_or_zero();
                let before = turned.dot(along).atan2(turned.dot(across));
                let shift = along * ((before + self.numbers[0].to_radians()).tan() - before.tan());
                Mat4::from_mat3(
                    Mat3::IDENTITY
                        + Mat3::from_cols(shift * across.x, shift * across.y, shift * across.z),
                )
            }
        }
    }

    /// Where in its numbers the end of an animation's target starts: `.X`, `(2)` or `(3)(0)`.
    pub(super) fn select(&self, selector: &str) -> Option<usize> {
        let numbers = selector.split(['(', ')']).filter(|part| !part.is_empty());
        let place = match (
            &*selector.to_ascii_uppercase(),
            &numbers.map(|part| part.parse().ok()).collect::<Vec<Option<u8>>>()[..],
        ) {
            ("" | ".X", _) => 0,
            (".Y", _) => 1,
            (".Z", _) => 2,
            (".ANGLE", _) => 3,
            _ if !selector.starts_with('(') => return None,
            (_, [Some(place)]) => usize::from(*place),
            // Exporters give the column first.
            (_, [Some(column), Some(row)]) => usize::from(*row) * 4 + usize::from(*column),
            _ => return None,
        };
        (place < self.numbers.len()).then_some(place)
    }
}
