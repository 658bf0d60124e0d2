//! Undoes PNG's row filters one line at a time.

use sutler_core::Error;

/// What each byte of a row was predicted from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Filter {
    None,
    Left,
    Up,
    Average,
    Paeth,
}

impl Filter {
    pub(super) fn from_byte(byte: u8) -> Result<Self, Error> {
        let filter = [Self::None, Self::Left, Self::Up, Self::Average, Self::Paeth]
            .get(usize::from(byte))
            .copied();
        filter.ok_or_else(|| {
            Error::invalid(format!("the PNG is damaged: a row has filter type {byte}"))
        })
    }

    /// Restores `line`, in which a byte's left neighbour is `step` bytes back.
    pub(super) fn undo(self, step: usize, above: &[u8], line: &mut [u8]) {
        match step {
            1 => self.undo_with_step::<1>(above, line),
            2 => self.undo_with_step::<2>(above, line),
            4 => self.undo_with_step::<4>(above, line),
            6 => self.undo_with_step::<6>(above, line),
            8 => self.undo_with_step::<8>(above, line),
            _ => unreachable!("no line has {step} bytes a pixel"),
        }
    }

    fn undo_with_step<const N: usize>(self, above: &[u8], line: &mut [u8]) {
        match self {
            Self::None => {}
            Self::Left => add::<N>(above, line, |left, _, _| left),
            Self::Up => {
                for (byte, up) in line.iter_mut().zip(above) {
                    *byte = byte.wrapping_add(*up);
                }
            }
            Self::Average => add::<N>(above, line, |left, up, _| left.midpoint(up)),
            Self::Paeth => add::<N>(above, line, paeth),
        }
    }
}

/// Adds to each byte its prediction from the neighbours to the left, above, and at the corner.
fn add<const N: usize>(above: &[u8], line: &mut [u8], predict: impl Fn(u8, u8, u8) -> u8) {
    let (mut left, mut corner) = ([0; N], [0; N]);
    for (pixel, up) in line.as_chunks_mut::<N>().0.iter_mut().zip(above.as_chunks::<N>().0) {
        for i in 0..N {
            left[i] = pixel[i].wrapping_add(predict(left[i], up[i], corner[i]));
            pixel[i] = left[i];
        }
        corner = *up;
    }
}

/// The neighbour nearest to `left + up - corner`, found without leaving 8 bits.
///
/// Of `left` and `up`, that is the one at least twice as far from `corner` as the other is on the
/// opposite side; if neither is, it is `corner`.
fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let (low, high) = (left.min(up), left.max(up));
    let (below, over) = (corner.saturating_sub(low), high.saturating_sub(corner));
    let unless_high = if over <= below.saturating_sub(over) { low } else { corner };
    if below <= over.saturating_sub(below) { high } else { unless_high }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_paeth_shortcut_matches_the_definition() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200_000 {
            let neighbours = [rng.u8(..), rng.u8(..), rng.u8(..)];
            let [left, up, corner] = neighbours;
            let estimate = i32::from(left) + i32::from(up) - i32::from(corner);
            let nearest =
                neighbours.into_iter().min_by_key(|&value| (estimate - i32::from(value)).abs());
            assert_eq!(Some(super::paeth(left, up, corner)), nearest, "{neighbours:?}");
        }
    }
}
