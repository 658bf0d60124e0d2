//! Makes a JPEG's pixels from its coefficients, a row of MCUs at a time.

use sutler_core::{BufferMut, Pool, Result};

use super::coefficients::Coefficients;
use super::color::ColorModel;
use super::frame::Frame;
use super::plane::Plane;

pub(super) struct Output {
    planes: Vec<Plane>,
    color_model: ColorModel,
    pixels: BufferMut,
    width: usize,
    height: usize,
    mcu_height: usize,
}

impl Output {
    pub(super) fn new(frame: &Frame, color_model: ColorModel, pool: &Pool) -> Result<Self> {
        Ok(Self {
            planes: frame.components.iter().map(|it| Plane::new(frame, it)).collect(),
            color_model,
            pixels: pool.allocate(frame.width as u64 * frame.height as u64 * 4)?,
            width: frame.width,
            height: frame.height,
            mcu_height: 8 * frame.max_sampling[1],
        })
    }

    /// Takes each row in turn. A row's last line waits for the next row, which it may blend with.
    pub(super) fn write_row(&mut self, mcu_row: usize, coefficients: &[Coefficients]) {
        for (plane, coefficients) in self.planes.iter_mut().zip(coefficients) {
            plane.fill(mcu_row, coefficients);
        }
        let (top, bottom) = (mcu_row * self.mcu_height, (mcu_row + 1) * self.mcu_height);
        let end = if bottom >= self.height { self.height } else { bottom - 1 };
        for y in top.saturating_sub(1)..end {
            let mut lines: [&[u8]; 4] = Default::default();
            for (line, plane) in lines.iter_mut().zip(&mut self.planes) {
                *line = plane.line(y);
            }
            self.color_model
                .to_rgba(lines, &mut self.pixels[y * self.width * 4..][..self.width * 4]);
        }
    }

    pub(super) fn into_pixels(self) -> BufferMut {
        self.pixels
    }
}
