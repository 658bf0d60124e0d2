// When and where assets loaded, and which loads cost more than they had to.

import { address, get } from "../api.js";
import { h } from "../dom.js";
import { clock, count, counted, duration, percent, size } from "../format.js";
import { PHASES, phases } from "../parts/lanes.js";
import { fetchTimeline, inView, showMoment, timeline, timelineTools } from "../parts/timeline.js";
import { link } from "../route.js";
import { assetName, badge, bar, button, card, empty, figure, kindLabel, swatch, table } from "../widgets.js";

export const title = "Loads";
const SLOWEST_LISTED = 30;

/** @param {unknown} _ @param {Status} status @returns {Promise<Loads>} */
export const fetchData = async (_, status) => (await Promise.all([get("loads"), fetchTimeline(status)]))[0];

/** @param {Loads} loads */
export function render(loads) {
  const picture = timeline();
  const perfetto = h("a.button", { href: address("perfetto"), download: "sutler-loads.json", title: "A file that ui.perfetto.dev opens" }, "Export for Perfetto");
  return [
    figures(loads),
    card("Timeline", { about: "Drag or use the arrows to move; Ctrl with the wheel, or + and −, to zoom.", tools: picture && [timelineTools(), perfetto] },
      picture
        ? [picture, h("div.legend", null, PHASES.map((phase) => swatch(`var(--${phase})`, phase)))]
        : empty("Nothing has loaded since the inspector started", "Play on, or load something from the ", h("a", { href: link("assets") }, "list of assets"), ".")),
    stalls(loads.stalls),
    picture && slowest(),
    h("div.columns", null, churn(loads.churn), prefetches(loads)),
  ];
}

/** @param {Loads} loads */
function figures({ loads, hits, misses, reloads, frame_stalls, frame_stalls_ms, prefetches_used, prefetches_wasted }) {
  return h("div.figures", null,
    figure("Loads", count(loads), counted(reloads, "reload")),
    figure("Already in memory", percent(hits, hits + misses), `of ${counted(hits + misses, "request")}`),
    figure("Frames stalled for", frame_stalls ? duration(frame_stalls_ms) : "0 ms", `by ${counted(frame_stalls, "blocking load")}`, frame_stalls > 0 && "error"),
    figure("Prefetch hits", percent(prefetches_used, prefetches_used + prefetches_wasted), `${count(prefetches_used)} used, ${count(prefetches_wasted)} wasted`));
}

/** @param {Stall[]} places */
const stalls = (places) =>
  card("Blocking loads", { about: "Code that waited for an asset. Ask for it earlier with request, or prefetch it." }, places.length
    ? table([
      ["Asked at", ({ file, line }) => h("code", { title: file }, `${file.split(/[\\/]/).slice(-3).join("/")}:${line}`)],
      ["Thread", ({ is_in_frame, thread }) => (is_in_frame ? badge("stalled a frame", "error") : badge(thread, "quiet"))],
      ["Longest wait was for", ({ longest }) => assetName(longest), "wide"],
      ["Times", (stall) => count(stall.count), "number"],
      ["Longest", ({ longest }) => duration(longest.ms), "number"],
      ["In all", ({ total_ms }) => duration(total_ms), "number"],
      ["Timeline", ({ longest }) => button("Show", () => showMoment(longest), { class: "small" })],
    ], places)
    : empty("No code has had to wait", "A call of load or wait that blocks is listed here with its file and line."));

function slowest() {
  const loads = inView().filter(({ what }) => what === "loaded" || what === "failed" || what === "uploaded");
  const work = (/** @type {Moment} */ event) => phases(event).filter(([phase]) => phase !== "dependencies");
  const cost = (/** @type {Moment} */ { what, ms, reading_ms = 0, decoding_ms = 0 }) => (what === "uploaded" ? ms : reading_ms + decoding_ms);
  const least = Float64Array.from(loads, cost).sort().at(-SLOWEST_LISTED) ?? 0;
  const listed = loads.filter((event) => cost(event) >= least).sort((one, other) => cost(other) - cost(one)).slice(0, SLOWEST_LISTED);
  const time = (/** @type {number | undefined} */ ms) => (ms ? duration(ms) : "–");
  return card("Slowest in view", { about: `Of ${count(loads.length)} in the part of the timeline that is showing.` }, listed.length
    ? table([
      ["Asset", (event) => assetName(event), "wide"],
      ["Kind", ({ kind }) => kindLabel(kind)],
      ["Work", (event) => bar(work(event).map(([phase, ms]) => [ms, `var(--${phase})`]), cost(listed[0])), "gauge"],
      ["Waiting", ({ waiting_ms }) => time(waiting_ms), "number"],
      ["Reading", ({ reading_ms }) => time(reading_ms), "number"],
      ["Decoding", ({ decoding_ms }) => time(decoding_ms), "number"],
      ["Upload", ({ what, ms }) => time(what === "uploaded" ? ms : 0), "number"],
      ["Size", ({ what, bytes }) => (what === "failed" ? badge("failed", "error") : size(bytes)), "number"],
      ["Timeline", (event) => button("Show", () => showMoment(event), { class: "small" })],
    ], listed)
    : empty("Nothing loaded in this part", "Choose Latest or All above the timeline."));
}

/** @param {Churn[]} assets */
const churn = (assets) =>
  card("Evicted and loaded again", { about: "Raise the budget, or pin these." }, assets.length
    ? table([
      ["Asset", (asset) => assetName(asset), "wide"],
      ["Times", (asset) => count(asset.count), "number"],
      ["Time lost", ({ total_ms }) => duration(total_ms), "number"],
      ["Size", ({ bytes }) => size(bytes), "number"],
    ], assets)
    : empty("Nothing has had to come back", "Assets that the budget keeps pushing out are listed here."));

/** @param {Loads} loads */
const prefetches = ({ prefetches }) =>
  card("Prefetches", { about: "A hit was asked for after it was fetched; a wasted one was evicted first." }, prefetches.length
    ? table([
      ["When", ({ start_ms }) => clock(start_ms, 1), "muted"],
      ["Asset", (event) => assetName(event), "wide"],
      ["Outcome", ({ what }) => (what === "prefetch_used" ? badge("hit", "good") : badge("wasted", "warning"))],
    ], prefetches)
    : empty("Nothing has been prefetched", "Record a trace while you play, and give it to Assets::prefetch."));
