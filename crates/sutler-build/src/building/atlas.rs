//! Puts sprites on shared pages. An atlas is cooked, and kept in the cache, as a whole.
//!
//! Its images may not fit in memory together, so each is loaded twice: to be measured, and then to
//! be drawn on its page.

mod layout;

use std::collections::BTreeMap;

use sutler::Variant;
use sutler::vfs::Path;
use sutler::{
    Bitmap, ColorSpace, Error, ErrorKind, Key, PixelFormat, Rect, Result, Settings, Shape, Sprite,
};

use super::blocks::{Blocks, Loss};
use super::cooking::{Cooked, Kitchen, Record};
use super::images::{Image, Uses};
use super::parcel::{Original, Parcel};
use super::workers::Job;
use super::{cache, estimate};
use crate::examination::Examination;
use crate::inventory::Item;
use crate::suggestions::Noted;
use crate::{Finding, FindingKind};
use layout::Page;

const DEFAULT_SIDE: u32 = 2048;

/// The atlas that an image goes into. Each pack has its own.
pub(super) fn name_of(item: &Item, settings: &Settings) -> Option<String> {
    let path = item.path();
    let name = settings
        .get(path, "atlas")
        .filter(|_| item.key.kind() == "sprite" && settings.get(path, "cook") != Some("false"))?;
    Some(
        settings.get(path, "pack").map_or_else(|| name.to_owned(), |pack| format!("{pack}/{name}")),
    )
}

pub(super) fn cook(
    sprites: &[&Item],
    uses: &(dyn Fn(&Item) -> Uses + Sync),
    kitchen: &Kitchen<'_>,
    tick: &(dyn Fn(&Item) + Sync),
) -> Result<Vec<Cooked>> {
    let mut atlases = BTreeMap::<_, Vec<_>>::new();
    sprites.iter().for_each(|&item| {
        atlases.entry(name_of(item, kitchen.settings).unwrap_or_default()).or_default().push(item)
    });
    let mut cooked = Vec::new();
    for (name, mut members) in atlases {
        members.sort_by(|a, b| a.path().cmp(b.path()));
        cooked.extend(Atlas { name, members: &members, uses, kitchen }.cook()?);
        members.into_iter().for_each(tick);
    }
    Ok(cooked)
}

struct Atlas<'a> {
    name: String,
    members: &'a [&'a Item],
    /// How other assets use an image.
    uses: &'a (dyn Fn(&Item) -> Uses + Sync),
    kitchen: &'a Kitchen<'a>,
}

/// An image that fits on a page.
struct Member {
    size: [u32; 2],
    /// What the compression that the atlas asks for would destroy of it.
    loss: Option<Loss>,
    findings: Vec<Noted>,
    keeps_source: bool,
}

/// One for each page, and one for each member that is on a page.
type Records = (Vec<Record>, Vec<Option<Record>>);

impl Atlas<'_> {
    fn side(&self) -> u32 {
        self.kitchen
            .settings
            .project("atlas_size")
            .and_then(|side| side.parse().ok())
            .unwrap_or(DEFAULT_SIDE)
    }

    fn page_path(&self, page: usize) -> Result<Path> {
        Path::new(&Sprite::page_path(&self.name, page))
    }

    fn cook(&self) -> Result<Vec<Cooked>> {
        let kitchen = self.kitchen;
        let identity = |item: &&Item| (kitchen.identity(item), (self.uses)(item));
        let key = cache::key(&(
            &self.name,
            self.side(),
            self.members.iter().map(identity).collect::<Vec<_>>(),
        ));
        let is_usable = |(pages, members): &Records| {
            pages.iter().chain(members.iter().flatten()).all(|record| kitchen.is_usable(record))
        };
        let kept = kitchen.cache.find(&key, is_usable, |files| kitchen.cache.unpack_parcels(files));
        let is_reused = kept.is_some();
        let (records, is_whole) = kept.map_or_else(|| self.make(), |kept| Ok((kept, true)))?;
        if is_whole
            && self.members.iter().all(|item| kitchen.sources.check_unchanged(item.path()).is_ok())
        {
            if !is_reused {
                kitchen.cache.store(&key, &records)?;
            }
            kitchen.share(&key, &records, records.0.iter().chain(records.1.iter().flatten()));
        }
        let (mut cooked, pack) =
            (Vec::new(), kitchen.settings.get(self.members[0].path(), "pack").map(str::to_owned));
        for (page, record) in records.0.into_iter().enumerate() {
            cooked.push(Cooked {
                path: self.page_path(page)?,
                source: None,
                kind: "sprite",
                pack: pack.clone(),
                record,
                is_reused,
                failure: None,
            });
        }
        for (item, record) in self.members.iter().zip(records.1) {
            // One that does not load, or does not fit, goes the way of any image.
            let mut own = record.map_or_else(
                || kitchen.cook(item, (self.uses)(item)),
                |record| Ok(kitchen.served(item, record, is_reused)),
            )?;
            if own.record.references.is_empty() && own.record.has_variants {
                let message = format!(
                    "it is left out of its atlas, whose pages are one level of RGBA8 and {0}×{0}",
                    self.side()
                );
                let remedy = "raise atlas_size, or give it atlas = \"default\"";
                let finding = Finding::warning(item.path(), message, remedy);
                own.record.findings.push(finding.of_kind(FindingKind::LeftOutOfAtlas).into());
            }
            cooked.push(own);
        }
        Ok(cooked)
    }

    /// Also says whether there was memory to look at every member.
    fn make(&self) -> Result<(Records, bool)> {
        let workers = self.kitchen.workers;
        // The first image's `compression` is the pages'.
        let asked = Blocks::of(self.members[0].path(), self.kitchen.settings);
        let measured = workers.map(self.members, |item| {
            let estimate = estimate::cooking(item, self.kitchen);
            workers.run(item.path(), estimate, |job| self.measure(item, asked, job))
        });
        let (mut members, mut is_whole) = (Vec::new(), true);
        for member in measured {
            let member = member?;
            is_whole &= member.is_ok();
            members.push(member.unwrap_or(Ok(None))?);
        }
        let blocks = asked.and_then(|asked| self.choose_blocks(asked, &mut members));
        let sizes = members.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?.size)));
        let pages: Vec<_> =
            layout::arrange(sizes.collect(), self.side()).into_iter().enumerate().collect();
        let made = workers.map(&pages, |(number, page)| {
            let path = self.page_path(*number)?;
            workers.run(&path, 0, |job| self.page(&path, page, &members, blocks, job))??
        });
        let mut records = (Vec::new(), vec![None; members.len()]);
        for (made, (_, page)) in made.into_iter().zip(&pages) {
            let (own, of_sprites) = made?;
            records.0.push(own);
            for (record, (at, _)) in of_sprites.into_iter().zip(&page.sprites) {
                records.1[*at] = Some(record);
            }
        }
        Ok((records, is_whole))
    }

    /// None if it does not load, or cannot go on a page.
    fn measure(&self, item: &Item, asked: Option<Blocks>, job: &Job<'_>) -> Result<Option<Member>> {
        let (path, kitchen) = (item.path(), Kitchen { assets: job.assets(), ..*self.kitchen });
        let mut examination = Examination::new(path);
        let parts = examination.load(vec![Key::<Bitmap>::from(path.as_str()).into()], job.assets());
        let Ok(image) = Image::load(path.as_str(), path, &kitchen) else { return Ok(None) };
        let bitmap = &image.bitmap;
        let size = [bitmap.width(), bitmap.height()];
        if layout::cell(size).iter().any(|&side| side > self.side())
            || (bitmap.format(), bitmap.shape(), bitmap.levels())
                != (PixelFormat::Rgba8, Shape::Single, 1)
        {
            return Ok(None);
        }
        let loss = match asked {
            Some(asked) if asked.format == PixelFormat::Bc6h => {
                Some(Loss::new("an atlas's pages hold 8-bit colour", Some(Blocks::BC7)))
            }
            Some(asked) => asked.loss(bitmap, image.default_use()?),
            None => None,
        };
        let keeps_source = kitchen.settings.get(path, "keep_source") == Some("true")
            || parts.iter().any(|part| part.info.keeps_source());
        Ok(Some(Member { size, loss, findings: examination.findings, keeps_source }))
    }

    /// What was asked for, unless that cannot hold one of the members.
    fn choose_blocks(&self, asked: Blocks, members: &mut [Option<Member>]) -> Option<Blocks> {
        for (item, member) in self.members.iter().zip(members) {
            if let Some(Member { loss: Some(loss), findings, .. }) = member {
                let mut finding = loss.finding(item.path(), asked);
                finding.message += ", with the rest of its atlas";
                findings.push(finding.into());
                // Either fallback holds any RGBA8 image.
                return loss.fallback;
            }
        }
        Some(asked)
    }

    /// The records of a page and of its sprites.
    fn page(
        &self,
        path: &Path,
        page: &Page,
        members: &[Option<Member>],
        blocks: Option<Blocks>,
        job: &Job<'_>,
    ) -> Result<(Record, Vec<Record>)> {
        let (kitchen, [width, height]) =
            (Kitchen { assets: job.assets(), ..*self.kitchen }, page.size);
        let bytes = u64::from(width) * u64::from(height) * 4;
        let (mut pixels, mut records) = (job.assets().tree().pool().zeroed(bytes)?, Vec::new());
        for &(at, rect) in &page.sprites {
            let item = self.members[at];
            let image = Image::load(item.path().as_str(), item.path(), &kitchen)?;
            let size = [image.bitmap.width(), image.bitmap.height()];
            let is_as_measured =
                |it: &&Member| it.size == size && image.bitmap.format() == PixelFormat::Rgba8;
            let Some(member) = members[at].as_ref().filter(is_as_measured) else {
                let error = Error::new(ErrorKind::Io, "it changed during the build");
                return Err(error.in_file(item.path()).with_remedy("build again"));
            };
            layout::draw(&image.bitmap, rect, pixels.as_chunks_mut().0, width);
            records.push(self.sprite(item, member, &image, (path, rect), blocks)?);
        }
        let mut page = Bitmap::new(width, height, PixelFormat::Rgba8, pixels.freeze())?;
        if let Some((blocks, whole)) = blocks.zip(page.surface(0, 0)) {
            let compressed = blocks.compress(&whole, ColorSpace::Srgb)?;
            page = Bitmap::new(width, height, blocks.format, compressed)?;
        }
        Ok((self.record(&Original::none(), Variant::of(&page, "")?)?, records))
    }

    fn sprite(
        &self,
        item: &Item,
        member: &Member,
        image: &Image<'_>,
        (page, rect): (&Path, Rect),
        blocks: Option<Blocks>,
    ) -> Result<Record> {
        let (mut on_page, mut findings) = (Bitmap::clone(&image.bitmap), Vec::new());
        if let Some(blocks) = blocks {
            on_page = on_page.only_for(blocks.uses_kept(&image.bitmap, image.default_use()?));
        }
        let mut variants = image.other_variants(&on_page, (self.uses)(item), &mut findings)?;
        variants.extend(Sprite::variants(item.path(), page, rect, &on_page));
        let original = Original::of(item, member.keeps_source, self.kitchen.sources)?;
        let mut record = self.record(&original, variants)?;
        record.references.push(page.to_string());
        record.findings.clone_from(&member.findings);
        record.findings.extend(findings.into_iter().map(Noted::from));
        Ok(record)
    }

    fn record(
        &self,
        original: &Original<'_>,
        variants: impl IntoIterator<Item = Variant>,
    ) -> Result<Record> {
        let (cache, mut record) = (self.kitchen.cache, Record::default());
        let mut parcel = Parcel::new(cache);
        for variant in variants {
            parcel.add(variant, &[])?;
        }
        let (encoded, _) = parcel.encode(original, self.kitchen.compression)?;
        (record.parcel, record.has_variants) = (Some(cache.keep_parcel(encoded)?), true);
        Ok(record)
    }
}
