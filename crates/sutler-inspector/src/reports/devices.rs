//! Video memory now and over time, and the levels of each streamed asset.

use std::borrow::Cow;
use std::cmp::Ordering;

use serde::Deserialize;
use serde_json::{Value, json};
use sutler::descriptor::is_part_of;
use sutler::monitor::{DeviceReport, StreamedAsset};
use sutler::vfs::Path;
use sutler::{AnyKey, DeviceStats, Level};

use super::listing::{Search, page};
use super::{explained, milliseconds};
use crate::game::{Game, without_levels};
use crate::history::History;
use crate::reply::{Reply, RouteResult};
use crate::routes::Call;

/// Of one file, on its page.
const MAX_STREAMED_PARTS: usize = 20;

pub(crate) fn devices(call: &Call<'_>) -> RouteResult {
    let (devices, history) = (call.game.monitor.devices(), call.history());
    let described = devices.iter().map(|device| {
        let stats = &device.stats;
        json!({
            "id": device.id,
            "engine": device.engine,
            "objects": stats.objects,
            "pending": stats.pending,
            "streamed": stats.streamed,
            "bytes": stats.bytes,
            "streamed_bytes": stats.streamed_bytes,
            "wanted_bytes": stats.wanted_bytes,
            "budget": stats.budget,
            "samples": samples(&history, device.id),
        })
    });
    Reply::json(json!({ "devices": described.collect::<Vec<_>>() }))
}

fn samples(history: &History, id: u64) -> Value {
    let own = history.samples.iter().filter_map(|sample| {
        let (_, stats) = sample.devices.iter().find(|(device, _)| *device == id)?;
        Some((milliseconds(sample.at), stats))
    });
    let (times, stats): (Vec<f64>, Vec<&DeviceStats>) = own.unzip();
    let series =
        |figure: fn(&DeviceStats) -> u64| Vec::from_iter(stats.iter().copied().map(figure));
    json!({
        "at_ms": times,
        "bytes": series(|stats| stats.bytes),
        "streamed_bytes": series(|stats| stats.streamed_bytes),
        "wanted_bytes": series(|stats| stats.wanted_bytes),
        "budget": stats.iter().map(|stats| stats.budget).collect::<Vec<_>>(),
    })
}

/// A streamed asset on one device.
pub(super) struct Row<'a> {
    device: u64,
    /// Without the flag `Levels`, which a device ignores.
    pub(super) descriptor: Cow<'a, str>,
    pub(super) asset: &'a StreamedAsset,
}

pub(super) fn rows(devices: &[DeviceReport]) -> impl Iterator<Item = Row<'_>> {
    devices.iter().flat_map(|device| {
        let row = |asset| Row::new(device.id, asset);
        device.assets().map(row)
    })
}

impl<'a> Row<'a> {
    fn new(device: u64, asset: &'a StreamedAsset) -> Self {
        Self { device, descriptor: without_levels(&asset.descriptor), asset }
    }

    /// How many of the wanted levels it lacks. None while it has no object.
    fn blur(&self) -> Option<u32> {
        let residency = &self.asset.residency;
        Some(residency.resident?.saturating_sub(residency.wanted))
    }

    fn levels(&self) -> &[Level] {
        self.asset.table.as_ref().map_or(&[], |table| table.levels())
    }

    fn pixels(&self, level: Option<u32>) -> Option<f32> {
        Some(self.levels().get(level? as usize)?.pixels)
    }

    fn wanted(&self) -> Option<u32> {
        self.asset.table.is_some().then_some(self.asset.residency.wanted)
    }

    fn compare(&self, other: &Self, column: Column) -> Ordering {
        let by_size = |level: fn(&Self) -> Option<u32>| {
            let pixels = |row: &Self| row.pixels(level(row)).unwrap_or(0.0);
            pixels(self).total_cmp(&pixels(other))
        };
        match column {
            Column::Descriptor => self.descriptor.cmp(&other.descriptor),
            Column::Kind => self.asset.kind.cmp(other.asset.kind),
            Column::Wanted => by_size(Self::wanted),
            Column::Resident => by_size(|row| row.asset.residency.resident),
            Column::Blur => self.blur().unwrap_or(u32::MAX).cmp(&other.blur().unwrap_or(u32::MAX)),
            Column::Bytes => self.asset.residency.bytes.cmp(&other.asset.residency.bytes),
        }
    }

    fn identity(&self) -> (&str, &str, u64) {
        (&self.descriptor, self.asset.kind, self.device)
    }

    fn described(&self) -> Value {
        let residency = &self.asset.residency;
        json!({
            "device": self.device,
            "kind": self.asset.kind,
            "descriptor": self.descriptor,
            "wanted": self.wanted(),
            "wanted_pixels": self.pixels(self.wanted()),
            "resident": residency.resident,
            "resident_pixels": self.pixels(residency.resident),
            "blur": self.blur(),
            "bytes": residency.bytes,
            "error": residency.error.as_ref().map(explained),
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Query {
    device: Option<u64>,
    search: String,
    sort: Option<Column>,
    descending: bool,
    offset: usize,
    limit: Option<usize>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Column {
    Descriptor,
    Kind,
    Wanted,
    Resident,
    Blur,
    Bytes,
}

pub(crate) fn streamed(call: &Call<'_>) -> RouteResult {
    let query: Query = call.arguments()?;
    let search = Search::new(&query.search)?;
    let mut devices = call.game.monitor.devices_with_assets();
    devices.retain(|device| query.device.is_none_or(|id| id == device.id));
    let is_found = |row: &Row<'_>| {
        let file = || Some(call.game.file_of(&row.descriptor)?.path().clone());
        search.finds(&Path::fold(&row.descriptor), file)
    };
    let found: Vec<_> = rows(&devices).filter(is_found).collect();
    let (total, blurred) = (found.len(), found.iter().filter(|row| row.blur() != Some(0)).count());

    let (column, is_descending) =
        query.sort.map_or((Column::Blur, true), |column| (column, query.descending));
    let shown = page(found, query.offset, query.limit, |a, b| {
        let order = if is_descending { b.compare(a, column) } else { a.compare(b, column) };
        order.then_with(|| a.identity().cmp(&b.identity()))
    });
    Reply::json(json!({
        "total": total,
        "blurred": blurred,
        "is_complete": devices.iter().all(|device| device.is_complete),
        "assets": shown.iter().map(Row::described).collect::<Vec<_>>(),
    }))
}

/// What is streamed of an asset, with any flags, and of its parts. Each has its levels.
pub(super) fn streamed_of(game: &Game, key: &AnyKey) -> Vec<Value> {
    let (devices, name) = (game.monitor.devices_with_assets(), without_levels(key.as_str()));
    let file = Path::new(&name).ok();
    let is_of_asset = |row: &Row<'_>| {
        row.descriptor == name || file.as_ref().is_some_and(|it| is_part_of(&row.descriptor, it))
    };
    let with_levels = |row: Row<'_>| {
        let level = |level: &Level| json!({ "pixels": level.pixels, "bytes": level.bytes });
        let mut described = row.described();
        described["coarse"] = row.asset.residency.coarse.into();
        described["levels"] = row.levels().iter().map(level).collect();
        described
    };
    rows(&devices).filter(is_of_asset).take(MAX_STREAMED_PARTS).map(with_levels).collect()
}
