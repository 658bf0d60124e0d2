//! A step on many files, which adds a file of the words in each folder's texts. Register it with
//! `.cooked::<Glossary>().batch_step(GatherWords)`.

use std::collections::BTreeSet;

use sutler::vfs::Path;
use sutler::{Batch, BatchStep, Buffer, Context, Cook, Cooking, Kind, LoadResult, Text};

pub(crate) struct Glossary(pub(crate) String);

impl Kind for Glossary {
    const NAME: &'static str = "glossary";

    fn load(_: &mut Context<'_>) -> LoadResult<Self> {
        Err("only a build makes a glossary".into())
    }

    fn memory_size(&self) -> usize {
        self.0.len()
    }
}

impl Cook for Glossary {
    fn cook(&self, _: &mut Cooking) -> LoadResult<Option<Vec<u8>>> {
        Ok(Some(self.0.clone().into()))
    }

    fn from_cooked(_: &mut Context<'_>, bytes: Buffer, _: u32) -> LoadResult<Self> {
        Ok(Self(str::from_utf8(&bytes)?.into()))
    }
}

pub(crate) struct GatherWords;

impl BatchStep for GatherWords {
    type Asset = Text;
    type Settings = ();
    const NAME: &'static str = "gather_words";
    const VERSION: u32 = 1;

    fn batch_of(&self, file: &Path, (): &()) -> Option<String> {
        file.parent().filter(|folder| !folder.is_root()).map(|folder| folder.to_string())
    }

    fn run(&self, batch: &Batch<'_>, (): &()) -> LoadResult<()> {
        let files = batch.files();
        let mut words = BTreeSet::new();
        for text in batch.map(files, |index, context| Ok(context.consume::<Text>(&files[index])?)) {
            words.extend(text?.split_whitespace().map(str::to_owned));
        }
        let glossary = Glossary(Vec::from_iter(words).join(" "));
        let path = Path::new(&format!("{}.glossary", batch.name()))?;
        batch.map(&[path], |_, context| context.store(&glossary)).remove(0)?;
        Ok(())
    }
}
