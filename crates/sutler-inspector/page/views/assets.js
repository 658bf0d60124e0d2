// Every asset, loaded or not, with the chosen one beside the list.

import { act } from "../actions.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { count, counted, duration, size } from "../format.js";
import { PAGE, headings, pager, searchField } from "../parts/listing.js";
import { thumbnail } from "../parts/thumbnail.js";
import { assetLink, link, varied, vary } from "../route.js";
import { assetName, button, empty, hue, kindLabel, segments, select, splitName, statusBadge } from "../widgets.js";
import { fetchAsset, renderAsset } from "./asset.js";

/** @typedef {import("../route.js").Route["values"]} Values */
/** @typedef {import("../widgets.js").Options} Options */

export const title = "Assets";
const KINDS_WITHOUT_PICTURES = new Set(["bytes", "text", "xml", "data", "shader", "component"]);

/** @type {Options} */
const STATUSES = [["", "Any status"], ["loaded,cached", "In memory"], ["loaded", "Held"], ["cached", "Cached"], ["queued,loading", "On their way"], ["failed", "Failed"], ["unloaded", "Unloaded"]];

/** @type {[sort: string, title: string, cell: (row: Row) => import("../dom.js").Content, style?: string][]} */
const COLUMNS = [
  ["descriptor", "Name", (row) => assetName(row, { "data-step": true }), "wide"],
  ["kind", "Kind", (row) => kindLabel(row.kind)],
  ["status", "Status", (row) => statusBadge(row.status)],
  ["bytes", "Memory", (row) => row.bytes > 0 && size(row.bytes), "number"],
  ["source_bytes", "File", (row) => row.source_bytes !== null && size(row.source_bytes), "number spare"],
  ["load_ms", "Load time", (row) => !!row.load_ms && duration(row.load_ms), "number spare"],
  ["library", "Library", (row) => row.library, "spare muted"],
];

/** @param {Values} values */
const filters = ({ search, kind, status, library }) => ({ search, kind, status, library });

/** @param {Values} values @param {Status} status */
export async function fetchData(values, status) {
  const { sort, descending, offset, asset } = values;
  const selection = { ...filters(values), sort, descending, offset, limit: PAGE };
  /** @type {[Listing, import("./asset.js").Details | null]} */
  const [listing, details] = await Promise.all([
    get("assets", selection),
    asset ? fetchAsset(asset, values.as, status) : null,
  ]);
  return { listing, details, selection: JSON.stringify(selection) };
}

/** @param {Awaited<ReturnType<typeof fetchData>>} data @param {Values} values */
export function render({ listing, details, selection }, values) {
  const isChosen = (/** @type {Row} */ row) => row.descriptor === values.asset && row.kind === (values.as ?? row.kind);
  const list = values.view === "thumbnails" ? thumbnails(listing.assets, isChosen) : rows(listing.assets, values, isChosen);
  // A new selection scrolls the list and does not replace it, so that a row which stays keeps the focus.
  const startAtTop = (/** @type {HTMLElement} */ element) => {
    if (element.dataset.selection !== selection) element.scrollTop = 0;
    element.dataset.selection = selection;
  };
  return [
    h("section.catalogue", { "aria-label": "Assets", onkeydown: step },
      toolbar(listing, values),
      h("div.list", { drawn: startAtTop }, listing.assets.length ? list : nothing(listing, values)),
      footer(listing, values)),
    values.asset && details && renderAsset(details),
  ];
}

/** @param {Listing} listing @param {Values} values */
function toolbar({ kinds, libraries }, values) {
  const filter = (/** @type {string} */ name) => (/** @type {string} */ value) => vary({ [name]: value, offset: null });
  const kindOptions = Object.entries({ ...(values.kind && { [values.kind]: 0 }), ...kinds });
  return h("div.toolbar", null,
    searchField(values),
    select("Kind", [["", "Any kind"], .../** @type {Options} */ (kindOptions.map(([kind, many]) => [kind, `${kind} (${count(many)})`]))], values.kind ?? "", filter("kind")),
    select("Status", STATUSES, values.status ?? "", filter("status")),
    libraries.length > 1 && select("Library", [["", "Any library"], .../** @type {Options} */ (libraries.map(({ label, name }) => [label, name]))], values.library ?? "", filter("library")),
    segments("View", [["", "Table"], ["thumbnails", "Thumbnails"]], values.view ?? "", (view) => vary({ view })));
}

/** @param {Row[]} assets @param {Values} values @param {(row: Row) => boolean} isChosen */
function rows(assets, { sort = "descriptor", descending }, isChosen) {
  const row = (/** @type {Row} */ asset) =>
    h("tr", { key: `${asset.kind} ${asset.descriptor}`, class: isChosen(asset) && "chosen", onclick: () => (location.hash = assetLink(asset)) },
      COLUMNS.map(([, , cell, style]) => h("td", { class: style }, cell(asset))));
  return h("table", null, headings(COLUMNS, { sort, descending }), h("tbody", null, assets.map(row)));
}

/** @param {Row[]} assets @param {(row: Row) => boolean} isChosen */
function thumbnails(assets, isChosen) {
  return h("div.thumbnails", null, assets.map((asset) =>
    h("a", { key: `${asset.kind} ${asset.descriptor}`, href: assetLink(asset), title: asset.descriptor, class: isChosen(asset) && "chosen", "data-step": true },
      h("div.face", { style: `--hue: ${hue(asset.kind)}` }, !KINDS_WITHOUT_PICTURES.has(asset.kind) && thumbnail(asset), h("span", null, asset.kind)),
      h("b", null, splitName(asset.descriptor)[1]),
      h("small", null, statusBadge(asset.status), size(asset.bytes || (asset.source_bytes ?? 0))))));
}

/** @param {Listing} listing @param {Values} values */
function nothing({ total }, values) {
  if (total > 0) return empty("The list is shorter now", h("a", { href: varied({ offset: null }) }, "Go to its start"));
  if (Object.values(filters(values)).some(Boolean)) {
    return empty("No asset matches", "Every word must be somewhere in the name. ", h("a", { href: link("assets", { view: values.view }) }, "Clear the filters"));
  }
  return empty("There are no assets", "No mounted library has a file. ", h("a", { href: link("libraries") }, "See what is mounted"));
}

/** @param {Listing} listing @param {Values} values */
function footer(listing, values) {
  const { total, bytes } = listing;
  return h("footer", null,
    h("span", { "aria-live": "polite" }, h("b", null, counted(total, "asset")), `, ${size(bytes)} in memory`),
    button("Load these", () => act("load", { ...filters(values), search: values.search ?? "" }, (reply) => `Asked for ${counted(reply.count, "asset")}.`),
      { disabled: total === 0, title: "Load every asset that the filters let through" }),
    pager(listing, values));
}

/** The arrows move from the search to the list and through it, and Enter on to the chosen asset.
 * @param {KeyboardEvent} event */
function step(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const links = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-step]"))];
  const index = links.indexOf(target);
  if (event.key === "Escape" && index >= 0) vary({ asset: null, as: null });
  const panel = document.querySelector("aside");
  if (event.key === "Enter" && panel && target.closest(".chosen")) {
    event.preventDefault();
    panel.focus();
  }
  const across = links.filter((link) => link.getBoundingClientRect().top === links[0].getBoundingClientRect().top).length;
  const move = { ArrowDown: across, ArrowUp: -across, ArrowRight: 1, ArrowLeft: -1 }[event.key];
  const next = index >= 0 && move ? links[index + move] : target.id === "search" && event.key === "ArrowDown" && links[0];
  if (!next) return;
  event.preventDefault();
  next.focus();
  location.replace(next.getAttribute("href") ?? "");
}
