//! A new kind with a cooked form. Register it with `.cooked::<Heights<1>>()`.

use sutler::{Buffer, Context, Cook, Cooking, Kind, LoadResult};

#[derive(Clone)]
pub(crate) struct Heights<const FORMAT: u32> {
    pub(crate) values: Vec<u8>,
    pub(crate) was_parsed: bool,
}

impl<const FORMAT: u32> Kind for Heights<FORMAT> {
    const NAME: &'static str = "heights";
    const EXTENSIONS: &'static [&'static str] = &["heights"];

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let text = context.read()?;
        let values = str::from_utf8(&text)?.split(' ').map(str::parse).collect::<Result<_, _>>()?;
        Ok(Self { values, was_parsed: true })
    }

    fn memory_size(&self) -> usize {
        self.values.len()
    }
}

impl<const FORMAT: u32> Cook for Heights<FORMAT> {
    const FORMAT: u32 = FORMAT;
    const OLDEST_FORMAT: u32 = 1;
    const REPLACES_SOURCE: bool = true;

    fn cook(&self, _: &mut Cooking) -> LoadResult<Option<Vec<u8>>> {
        Ok(Some(self.values.clone()))
    }

    fn from_cooked(_: &mut Context<'_>, bytes: Buffer, _: u32) -> LoadResult<Self> {
        Ok(Self { values: bytes.to_vec(), was_parsed: false })
    }
}
