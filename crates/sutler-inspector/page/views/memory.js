// Where the memory goes, over time and now.

import { act } from "../actions.js";
import { get } from "../api.js";
import { h, valueOf } from "../dom.js";
import { clock, count, counted, exactSize, percent, size } from "../format.js";
import { chart } from "../parts/chart.js";
import { fetchDifference, snapshots } from "../parts/snapshots.js";
import { treemap } from "../parts/treemap.js";
import { link } from "../route.js";
import { assetName, bar, card, empty, figure, hue, kindLabel, select, table } from "../widgets.js";

/** @typedef {import("../route.js").Route["values"]} Values */

export const title = "Memory";

/** @type {import("../widgets.js").Options} */
const STRATEGIES = [["adaptive", "Adaptive"], ["lru", "Least recently used"], ["expiry", "Expire after 60 s"], ["free_on_release", "Free on release"], ["keep_all", "Keep all"]];

/** @param {Values} values */
export async function fetchData(values) {
  /** @type {[Memory, Tile]} */
  const [memory, tiles] = await Promise.all([get("memory"), get("treemap", { folder: values.folder })]);
  return { memory, tiles, comparison: await fetchDifference(memory.snapshots, values) };
}

/** @param {Awaited<ReturnType<typeof fetchData>>} data @param {Values} values */
export const render = ({ memory, tiles, comparison }, values) => [
  figures(memory),
  card("Over time", { about: "By kind, against the budget. Marks along the bottom are evictions.", tools: tuning(memory) }, chart(memory.samples)),
  treemap(tiles, values.folder ?? ""),
  h("div.columns", null, card("By kind", { about: "What is held cannot be evicted; what is cached can." }, kinds(memory.kinds)), evictions(memory)),
  snapshots(memory.snapshots, comparison),
];

/** @param {Memory} memory */
function figures({ bytes, budget, peak_asset_bytes, kinds, eviction_count }) {
  const total = (/** @type {"held" | "cached"} */ use, /** @type {keyof Usage} */ measure) => kinds.reduce((sum, kind) => sum + kind[use][measure], 0);
  const isOver = budget !== null && bytes > budget;
  return h("div.figures", null,
    figure("In use", size(bytes), budget === null ? "There is no budget" : `${percent(bytes, budget)} of ${size(budget)}`, isOver && "error"),
    figure("Held", size(total("held", "bytes")), counted(total("held", "count"), "asset")),
    figure("Cached", size(total("cached", "bytes")), counted(total("cached", "count"), "asset")),
    figure("Peak", size(peak_asset_bytes), "in assets, since the start"),
    figure("Evictions", count(eviction_count), "since the start"));
}

/** @param {Memory} memory */
function tuning({ budget, strategy }) {
  const isOwn = !STRATEGIES.some(([name]) => name === strategy);
  const setBudget = (/** @type {Event} */ event) => act("budget", { budget: valueOf(event).trim() || null }, "The budget is changed until the game ends.");
  return [
    h("label", null, "Budget", h("input.short", { value: budget === null ? "" : exactSize(budget), placeholder: "none", title: "Such as 512 MiB", onchange: setBudget })),
    h("label", null, "Strategy", select("Strategy", isOwn ? [[strategy, strategy], ...STRATEGIES] : STRATEGIES, strategy,
      (strategy) => act("strategy", { strategy }, "The strategy is changed until the game ends."))),
  ];
}

/** @param {KindUsage[]} usages */
function kinds(usages) {
  const bytes = (/** @type {KindUsage} */ { held, cached }) => held.bytes + cached.bytes;
  const used = usages.filter(({ held, cached }) => held.count + cached.count > 0).sort((one, other) => bytes(other) - bytes(one));
  if (!used.length) return empty("Nothing is in memory", "Load something from the ", h("a", { href: link("assets") }, "list of assets"), ".");
  return table([
    ["Kind", ({ kind }) => h("a.quiet", { href: link("assets", { kind, status: "loaded,cached", sort: "bytes", descending: true }) }, kindLabel(kind))],
    ["Share", ({ kind, held, cached }) => bar([[held.bytes, hue(kind)], [cached.bytes, `color-mix(in srgb, ${hue(kind)} 45%, transparent)`]], bytes(used[0])), "wide"],
    ["Assets", ({ held, cached }) => count(held.count + cached.count), "number"],
    ["Held", ({ held }) => size(held.bytes), "number"],
    ["Cached", ({ cached }) => size(cached.bytes), "number"],
    ["Budget", ({ budget }) => (budget === null ? "–" : size(budget)), "number"],
  ], used);
}

/** @param {Memory} memory */
const evictions = ({ evictions }) =>
  card("Evictions", { about: "The latest first." }, evictions.length
    ? table([
      ["When", ({ start_ms }) => clock(start_ms, 1), "muted"],
      ["Asset", (event) => assetName(event), "wide"],
      ["Freed", ({ bytes }) => size(bytes), "number"],
    ], evictions)
    : empty("Nothing has been evicted", "Cached assets go when the budget needs their room."));
