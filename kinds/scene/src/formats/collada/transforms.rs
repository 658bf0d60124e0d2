//! The transforms in a `node`, whose product is its matrix, and whose numbers animations change.

use glam::{Mat3, Mat4, Vec3};
use sutler_core::Result;

use super::Tag;
use super::sources::reals;

#[derive(Clone, Copy)]
pub(super) struct TransformOp<'a> {
    pub(super) sid: Option<&'a str>,
    pub(super) kind: OpKind,
    pub(super) numbers: [f32; 16],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum OpKind {
    Matrix,
    Translate,
    Rotate,
    Scale,
    LookAt,
    Skew,
}

const MAX_OPS: usize = 256;
const KINDS: [(&str, OpKind, usize); 6] = [
    ("matrix", OpKind::Matrix, 16),
    ("translate", OpKind::Translate, 3),
    ("rotate", OpKind::Rotate, 4),
    ("scale", OpKind::Scale, 3),
    ("lookat", OpKind::LookAt, 9),
    ("skew", OpKind::Skew, 7),
];

pub(super) fn read(node: Tag<'_>) -> Result<Vec<TransformOp<'_>>> {
    let mut ops = Vec::new();
    for tag in node.children().filter(|tag| !tag.0.text().is_empty()) {
        let Some(&(name, kind, len)) = KINDS.iter().find(|(name, ..)| tag.is(name)) else {
            continue;
        };
        if ops.len() == MAX_OPS {
            return Err(tag.error(format!("a node has more than {MAX_OPS} transforms")));
        }
        let (given, mut numbers) = (reals(tag)?, [0.0; 16]);
        let fewer = || tag.error(format!("<{name}> has {} numbers, and needs {len}", given.len()));
        numbers[..len].copy_from_slice(given.get(..len).ok_or_else(fewer)?);
        ops.push(TransformOp { sid: tag.text("sid"), kind, numbers });
    }
    Ok(ops)
}

pub(super) fn product(ops: &[TransformOp<'_>]) -> Mat4 {
    ops.iter().map(TransformOp::matrix).product()
}

impl TransformOp<'_> {
    fn matrix(&self) -> Mat4 {
        let vector = |at: usize| Vec3::from_slice(&self.numbers[at..]);
        match self.kind {
            OpKind::Matrix => Mat4::from_cols_array(&self.numbers).transpose(),
            OpKind::Translate => Mat4::from_translation(vector(0)),
            OpKind::Scale => Mat4::from_diagonal(vector(0).extend(1.0)),
            OpKind::Rotate => (vector(0).try_normalize()).map_or(Mat4::IDENTITY, |axis| {
                Mat4::from_axis_angle(axis, self.numbers[3].to_radians())
            }),
            OpKind::LookAt => {
                let back = (vector(0) - vector(3)).normalize_or(Vec3::Z);
                let right = vector(6).cross(back).normalize_or(back.any_orthonormal_vector());
                Mat4 {
                    w_axis: vector(0).extend(1.0),
                    ..Mat4::from_mat3(Mat3::from_cols(right, back.cross(right), back))
                }
            }
            // Points shift along the second vector until the first has turned by the angle.
            OpKind::Skew => {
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
        let index = match (
            &*selector.to_ascii_uppercase(),
            &numbers.map(|part| part.parse().ok()).collect::<Vec<Option<u8>>>()[..],
        ) {
            ("" | ".X", _) => 0,
            (".Y", _) => 1,
            (".Z", _) => 2,
            (".ANGLE", _) => 3,
            _ if !selector.starts_with('(') => return None,
            (_, [Some(index)]) => usize::from(*index),
            // Exporters give the column first.
            (_, [Some(column), Some(row)]) => usize::from(*row) * 4 + usize::from(*column),
            _ => return None,
        };
        (index < self.numbers.len()).then_some(index)
    }
}
