//! A JPEG's frame: its size, its components, and how much of them the scans have given.

use sutler_core::{Error, Result};

use super::damaged;
use super::idct::Quantization;

pub(super) struct Frame {
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) is_progressive: bool,
    /// One, three or four.
    pub(super) components: Vec<Component>,
    /// The most blocks across and down that any component has in an MCU.
    pub(super) max_sampling: [usize; 2],
}

pub(super) struct Component {
    pub(super) id: u8,
    /// Its blocks across and down in an MCU.
    pub(super) sampling: [usize; 2],
    table: usize,
    /// The table as it was at the component's first scan.
    quantization: Option<Quantization>,
    /// A bit for each coefficient that scans have brought to full precision.
    finished: u64,
}

impl Frame {
    pub(super) fn parse(header: &[u8], is_progressive: bool) -> Result<Self> {
        let invalid = || damaged("its header");
        let (&[precision, h0, h1, w0, w1, count], list) =
            header.split_first_chunk().ok_or_else(invalid)?;
        if precision == 12 {
            return Err(Error::unsupported("12-bit JPEGs are not supported"));
        }
        if precision != 8 || list.len() != 3 * usize::from(count) {
            return Err(invalid());
        }
        if !matches!(count, 1 | 3 | 4) {
            let cause = format!("JPEGs with {count} components are not supported");
            return Err(Error::unsupported(cause));
        }
        let mut components = Vec::new();
        for &[id, factors, table] in list.as_chunks().0 {
            let sampling @ [1..=4, 1..=4] = [factors >> 4, factors & 0xf].map(usize::from) else {
                return Err(invalid());
            };
            components.push(Component {
                id,
                // The factors are ratios between components.
                sampling: if count == 1 { [1, 1] } else { sampling },
                table: table.into(),
                quantization: None,
                finished: 0,
            });
        }
        let most = |axis: usize| components.iter().map(|it| it.sampling[axis]).fold(1, usize::max);
        Ok(Self {
            width: u16::from_be_bytes([w0, w1]).into(),
            height: u16::from_be_bytes([h0, h1]).into(),
            is_progressive,
            max_sampling: [most(0), most(1)],
            components,
        })
    }

    pub(super) fn mcu_columns(&self) -> usize {
        self.width.div_ceil(8 * self.max_sampling[0])
    }

    pub(super) fn mcu_rows(&self) -> usize {
        self.height.div_ceil(8 * self.max_sampling[1])
    }

    /// The width and height of a component, in its own samples.
    pub(super) fn size_of(&self, component: &Component) -> [usize; 2] {
        let size = [self.width, self.height];
        [0, 1].map(|axis| (size[axis] * component.sampling[axis]).div_ceil(self.max_sampling[axis]))
    }

    pub(super) fn is_complete(&self) -> bool {
        self.components.iter().all(|component| component.finished == u64::MAX)
    }
}

impl Component {
    /// Notes a scan that `finishes` some coefficients. Gives `None` if the table is missing.
    pub(super) fn begin_scan(
        &mut self,
        finishes: u64,
        tables: &[Option<Quantization>; 4],
    ) -> Option<()> {
        self.finished |= finishes;
        if self.quantization.is_none() {
            self.quantization = Some((*tables.get(self.table)?)?);
        }
        Some(())
    }

    pub(super) fn quantization(&self) -> Quantization {
        self.quantization.expect("pixels are made only once every component has had a scan")
    }
}
