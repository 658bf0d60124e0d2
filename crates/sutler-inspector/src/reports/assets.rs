//! The list: the game's assets, and each file that none of them is from.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use sutler::vfs::{Mount, Path};
use sutler::{AnyKey, Info, Status};

use super::listing::{Search, page};
use super::milliseconds;
use crate::file_index::{FileIndex, IndexedFile};
use crate::game::names_levels;
use crate::reply::{HttpError, Reply, RouteResult};
use crate::routes::Call;
use crate::stamp::stamper;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Query {
    search: String,
    kind: Option<String>,
    status: Option<String>,
    library: Option<String>,
    sort: Column,
    descending: bool,
    offset: usize,
    limit: Option<usize>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Column {
    #[default]
    Descriptor,
    Kind,
    Status,
    Bytes,
    SourceBytes,
    LoadMs,
    Library,
}

/// What it is sorted by is copied, as the game changes that at any time.
struct Row<'a> {
    folded: Cow<'a, str>,
    descriptor: &'a str,
    kind: &'static str,
    status: Status,
    bytes: u64,
    load_time: Duration,
    live: Option<&'a Info>,
    listed: Option<&'a IndexedFile>,
}

impl Row<'_> {
    fn mount(&self) -> Option<&Mount> {
        self.listed.map(|listed| listed.file.mount())
    }

    fn source_bytes(&self) -> Option<u64> {
        self.listed?.size()
    }

    fn compare(&self, other: &Self, column: Column) -> Ordering {
        let by_column = match column {
            Column::Descriptor => Ordering::Equal,
            Column::Kind => self.kind.cmp(other.kind),
            Column::Status => (self.status as u8).cmp(&(other.status as u8)),
            Column::Bytes => self.bytes.cmp(&other.bytes),
            Column::SourceBytes => self.source_bytes().cmp(&other.source_bytes()),
            Column::LoadMs => self.load_time.cmp(&other.load_time),
            Column::Library => self.mount().map(Mount::name).cmp(&other.mount().map(Mount::name)),
        };
        by_column.then_with(|| (&self.folded, self.kind).cmp(&(&other.folded, other.kind)))
    }
}

impl Query {
    /// The rows that its search, library and statuses select.
    fn found<'a>(&self, index: &'a FileIndex, live: &'a [Info]) -> Result<Vec<Row<'a>>, HttpError> {
        let search = Search::new(&self.search)?;
        let mut is_live = vec![false; index.files.len()];
        let (library, statuses) = (self.library.as_deref(), self.statuses());
        let is_found = |row: &Row<'_>| {
            statuses.contains(&row.status)
                && search.finds(&row.folded, || Some(row.listed?.file.path().clone()))
                && (library.is_none() || row.mount().map(Mount::label) == library)
        };
        let of_asset = |asset: &'a Info| {
            let folded = Path::fold(asset.descriptor());
            let position =
                index.position(&folded).or_else(|| index.position(&asset.path()?.folded()));
            if let Some(position) = position {
                is_live[position] = true;
            }
            Row {
                folded,
                descriptor: asset.descriptor(),
                kind: asset.kind(),
                status: asset.status(),
                bytes: asset.memory_size(),
                load_time: asset.load_time(),
                live: Some(asset),
                listed: position.map(|position| &index.files[position]),
            }
        };
        // A streamed world has thousands of these, so they are listed only for a search that names them.
        let lists_levels = Path::fold(&self.search).contains("levels=");
        let live = live.iter().filter(|asset| lists_levels || !names_levels(asset.descriptor()));
        let mut rows: Vec<_> = live.map(of_asset).filter(is_found).collect();
        let of_file = |(listed, _): (&'a IndexedFile, bool)| Row {
            folded: Cow::Borrowed(&listed.folded),
            descriptor: listed.file.path().as_str(),
            kind: listed.kind,
            status: Status::Unloaded,
            bytes: 0,
            load_time: Duration::ZERO,
            live: None,
            listed: Some(listed),
        };
        let unused = index.files.iter().zip(is_live).filter(|(_, is_live)| !is_live);
        rows.extend(unused.map(of_file).filter(is_found));
        Ok(rows)
    }

    fn has_kind(&self, kind: &str) -> bool {
        self.kind.as_deref().is_none_or(|wanted| wanted == kind)
    }

    fn statuses(&self) -> Vec<Status> {
        use Status::{Cached, Failed, Loaded, Loading, Queued, Unloaded};
        let is_wanted = |status: &Status| {
            (self.status.as_deref())
                .is_none_or(|wanted| wanted.split(',').any(|name| name == status.to_string()))
        };
        [Unloaded, Queued, Loading, Loaded, Cached, Failed].into_iter().filter(is_wanted).collect()
    }
}

pub(crate) fn assets(call: &Call<'_>) -> RouteResult {
    let query: Query = call.arguments()?;
    let index = call.session.file_index.current(&call.game);
    let live = call.game.live_assets();
    let mut rows = query.found(&index, &live)?;
    let mut kinds = BTreeMap::<_, usize>::new();
    for row in &rows {
        *kinds.entry(row.kind).or_default() += 1;
    }
    rows.retain(|row| query.has_kind(row.kind));
    let (total, bytes) = (rows.len(), rows.iter().map(|row| row.bytes).sum::<u64>());

    let order = |a: &Row<'_>, b: &Row<'_>| {
        if query.descending { b.compare(a, query.sort) } else { a.compare(b, query.sort) }
    };
    let rows = page(rows, query.offset, query.limit, order);
    let stamp = stamper(call);
    let described = |row: &Row<'_>| {
        // The indexed file may be from before a save.
        let file = row.listed.and_then(|listed| call.game.tree().find(listed.file.path()).ok()?);
        json!({
            "kind": row.kind,
            "descriptor": row.descriptor,
            "status": row.status.to_string(),
            "bytes": row.bytes,
            "source_bytes": file.as_ref().and_then(|file| file.size().ok()),
            "load_ms": milliseconds(row.load_time),
            "library": row.mount().map(Mount::name),
            "stamp": stamp(row.kind, file.as_ref(), row.live),
        })
    };
    let libraries: Vec<_> = (index.mounts.iter())
        .map(|mount| json!({ "label": mount.label(), "name": mount.name() }))
        .collect();
    Reply::json(json!({
        "total": total,
        "bytes": bytes,
        "assets": rows.iter().map(described).collect::<Vec<_>>(),
        "kinds": kinds,
        "libraries": libraries,
    }))
}

/// Of every row that the call's query selects.
pub(crate) fn matching_keys(call: &Call<'_>) -> Result<Vec<AnyKey>, HttpError> {
    let query: Query = call.arguments()?;
    let index = call.session.file_index.current(&call.game);
    let live = call.game.live_assets();
    let selected = query.found(&index, &live)?.into_iter().filter(|row| query.has_kind(row.kind));
    Ok(selected.filter_map(|row| call.game.monitor.key(row.kind, row.descriptor)).collect())
}
