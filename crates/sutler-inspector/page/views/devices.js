// A device's video memory over time, and the levels of the assets that it streams.

import { get } from "../api.js";
import { h } from "../dom.js";
import { count, counted, percent, size } from "../format.js";
import { chart } from "../parts/chart.js";
import { levelName } from "../parts/levels.js";
import { PAGE, headings, pager, searchField } from "../parts/listing.js";
import { assetLink, varied, vary } from "../route.js";
import { assetName, badge, card, empty, figure, kindLabel, select } from "../widgets.js";

/** @typedef {import("../route.js").Route["values"]} Values */

export const title = "Devices";

/** @type {[sort: string, title: string, cell: (row: StreamedRow) => import("../dom.js").Content, style?: string][]} */
const COLUMNS = [
  ["descriptor", "Name", (row) => h("div.named", null, assetName(row), row.error && h("span.failure", { title: row.error.message }, row.error.message)), "wide"],
  ["kind", "Kind", (row) => kindLabel(row.kind)],
  ["wanted", "Wanted", (row) => levelName(row.kind, row.wanted, row.wanted_pixels), "number"],
  ["resident", "Resident", (row) => levelName(row.kind, row.resident, row.resident_pixels), "number"],
  ["blur", "Blur", blur, "number"],
  ["bytes", "Memory", (row) => row.bytes > 0 && size(row.bytes), "number"],
];

/** @param {Values} values */
const order = ({ sort, descending }) => (sort ? { sort, descending } : { sort: "blur", descending: "true" });

/** @param {Values} values */
export async function fetchData(values) {
  /** @type {Devices} */
  const { devices } = await get("devices");
  const device = devices.find(({ id }) => String(id) === values.device) ?? devices.at(0);
  /** @type {Streamed | null} */
  const listing = device?.streamed ? await get("streamed", { device: device.id, search: values.search, ...order(values), offset: values.offset, limit: PAGE }) : null;
  return { devices, device, listing };
}

/** @param {Awaited<ReturnType<typeof fetchData>>} data @param {Values} values */
export function render({ devices, device, listing }, values) {
  if (!device) return empty("The game has no device", "A Device appears here after its first update.");
  const name = (/** @type {Device} */ { id, engine }) => `Device ${id}: ${engine.replaceAll(/\w+::/g, "")}`;
  const choice = devices.length > 1
    ? select("Device", devices.map((it) => [it.id, name(it)]), device.id, (id) => vary({ device: id, offset: null }))
    : h("span.muted", null, name(device));
  return [
    figures(device),
    card("Video memory", { about: "As the engine counts it. Wanted is what it would be with the wanted levels, and no others.", tools: choice }, history(device.samples)),
    card("Streamed assets", { about: "Blur is how many of the wanted levels are missing.", tools: listing && searchField(values) },
      listing ? streamed(listing, values) : empty("Nothing is streamed", "The assets that the game gives to Device::stream appear here.")),
  ];
}

/** @param {Device} device */
function figures({ bytes, budget, objects, pending, streamed, streamed_bytes, wanted_bytes }) {
  const wanted = bytes - streamed_bytes + wanted_bytes;
  const ofBudget = (/** @type {number} */ part) => (budget === null ? "There is no budget" : `${percent(part, budget)} of ${size(budget)}`);
  return h("div.figures", null,
    figure("In use", size(bytes), ofBudget(bytes), bytes > (budget ?? Infinity) && "error"),
    figure("Wanted", size(wanted), ofBudget(wanted), wanted > (budget ?? Infinity) && "warning"),
    figure("Streamed", size(streamed_bytes), counted(streamed, "asset")),
    figure("Objects", count(objects), `${count(pending)} on their way`));
}

/** @param {DeviceSamples} samples */
function history({ at_ms, bytes, budget, streamed_bytes, wanted_bytes }) {
  const whole = bytes.map((total, index) => total - streamed_bytes[index]);
  const wanted = whole.map((rest, index) => rest + wanted_bytes[index]);
  return chart({ at_ms, bytes, budget, evictions: [], kinds: { streamed: streamed_bytes, "not streamed": whole } }, wanted);
}

/** @param {StreamedRow} row */
function blur({ blur, error }) {
  if (blur === null) return error ? badge("failed", "error") : badge("loading", "warning");
  return blur > 0 ? badge(counted(blur, "level"), error ? "error" : "warning") : badge("sharp", "quiet");
}

/** @param {Streamed} listing @param {Values} values */
function streamed(listing, values) {
  const { total, blurred, assets, is_complete } = listing;
  if (!total && !is_complete) return empty("Reading", "The device lists some of its assets in each update.");
  if (!total) return empty("No asset matches", "Every word must be somewhere in the name.");
  if (!assets.length) return empty("The list is shorter now", h("a", { href: varied({ offset: null }) }, "Go to its start"));
  const row = (/** @type {StreamedRow} */ asset) =>
    h("tr", { key: `${asset.kind} ${asset.descriptor}`, onclick: () => (location.hash = assetLink(asset)) },
      COLUMNS.map(([, , cell, style]) => h("td", { class: style }, cell(asset))));
  return [
    h("div.list", null, h("table", null, headings(COLUMNS, order(values)), h("tbody", null, assets.map(row)))),
    h("footer", null,
      h("span", null, h("b", null, counted(total, "asset")), `${is_complete ? "" : " so far"}, ${count(blurred)} blurred`),
      pager(listing, values)),
  ];
}
