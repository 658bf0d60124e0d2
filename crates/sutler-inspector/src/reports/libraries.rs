//! The mounts, and the files that more than one of them has.

use std::collections::HashMap;

use serde_json::{Value, json};
use sutler::vfs::{Layer, Mount, Offer, OfferStatus, Path, Tree};

use crate::file_index::FileIndex;
use crate::reply::{Reply, RouteResult};
use crate::routes::Call;

const MAX_OVERLAPS: usize = 500;

pub(crate) fn libraries(call: &Call<'_>) -> RouteResult {
    let index = call.session.file_index.current(&call.game);
    Reply::json(index.libraries.get_or_init(|| report(call.game.tree(), &index)))
}

#[derive(Clone, Copy, Default)]
struct FileCounts {
    served: usize,
    unserved: usize,
    newest_version: Option<u64>,
}

fn report(tree: &Tree, index: &FileIndex) -> Value {
    let mut counts_by_mount = HashMap::<String, FileCounts>::new();
    let (mut overlaps, unserved) = (Vec::new(), tree.unserved().collect::<Vec<_>>());
    for path in index.files.iter().map(|listed| listed.file.path()).chain(&unserved) {
        let offers = tree.offers(path.as_str()).unwrap_or_default();
        for offer in &offers {
            let counts = counts_by_mount.entry(offer.mount().label().into()).or_default();
            counts.newest_version = counts.newest_version.max(offer.version());
            match (offer.status(), offer.file()) {
                (_, None) => {}
                (OfferStatus::Wins, _) => counts.served += 1,
                _ => counts.unserved += 1,
            }
        }
        if offers.len() > 1 || offers.iter().any(|offer| offer.status() != OfferStatus::Wins) {
            overlaps.push((!is_conflict(&offers), path));
        }
    }
    overlaps.sort();
    let shown = overlaps.iter().take(MAX_OVERLAPS).map(|(is_intended, path)| {
        json!({ "path": path.as_str(), "is_conflict": !is_intended, "offers": offers(tree, path) })
    });
    let library = |mount| {
        library(mount, counts_by_mount.get(Mount::label(mount)).copied().unwrap_or_default())
    };
    json!({
        "libraries": index.mounts.iter().map(library).collect::<Vec<_>>(),
        "overlap_count": overlaps.len(),
        "conflict_count": overlaps.iter().filter(|(is_intended, _)| !is_intended).count(),
        "overlaps": shown.collect::<Vec<_>>(),
    })
}

/// A mod that replaces the game's file means to. One whose own file is not served does not.
fn is_conflict(offers: &[Offer]) -> bool {
    offers.iter().any(|offer| {
        offer.mount().layer() == Layer::Mod
            && matches!(offer.status(), OfferStatus::Hidden | OfferStatus::Protected)
    })
}

fn library(mount: &Mount, counts: FileCounts) -> Value {
    let protection = mount.protection();
    json!({
        "label": mount.label(),
        "name": mount.name(),
        "layer": match mount.layer() {
            Layer::Base => "base",
            Layer::AddOn => "add-on",
            _ => "mod",
        },
        "prefix": mount.prefix().as_str(),
        "location": mount.location().map(|location| location.display().to_string()),
        "configuration": mount.configuration(),
        "signer": protection.signer.map(hex::encode),
        "is_trusted": protection.is_trusted,
        "is_encrypted": protection.is_encrypted,
        "version": counts.newest_version,
        "files_served": counts.served,
        "files_hidden": counts.unserved,
    })
}

pub(super) fn offers(tree: &Tree, path: &Path) -> Vec<Value> {
    let described = |offer: &Offer| {
        json!({
            "library": offer.mount().name(),
            "version": offer.version(),
            "is_deletion": offer.file().is_none(),
            "standing": match offer.status() {
                OfferStatus::Wins => "wins",
                OfferStatus::TooNew => "too_new",
                OfferStatus::Protected => "protected",
                _ => "hidden",
            },
        })
    };
    tree.offers(path.as_str()).unwrap_or_default().iter().map(described).collect()
}
