// Keeps the history of loads, and lets the user move through it.

import { redraw } from "../actions.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { duration, size } from "../format.js";
import { assetLink } from "../route.js";
import { properties, segments } from "../widgets.js";
import { GUTTER, isWork, paint, phases } from "./lanes.js";

/** @typedef {import("./lanes.js").Stretch} Stretch */

/** As many as the game keeps. */
const MAX_EVENTS = 50_000;
/** A pause this long ends a burst of loads. */
const LULL_MS = 1000;
const [SHORTEST_MS, LONGEST_MS] = [0.02, 86_400_000];

const unread = (run = "") => ({
  run, next: 0, threads: /** @type {string[]} */ ([]), frame_thread: /** @type {number | null} */ (null), events: /** @type {Moment[]} */ ([]),
});
let history = unread();
/** @type {string | Stretch} "latest", "all", or where the user went. */
let view = "latest";
/** @type {import("./lanes.js").Patch[]} */
let patches = [];
/** @type {{event: Moment, x: number, y: number} | null} */
let hovered = null;
/** @type {Moment | null} */
let marked = null;
let dragged = 0;
/** What the canvas shows, as painting it is the page's dearest work. */
let painted = { canvas: /** @type {Element | null} */ (null), picture: "" };

/** @param {Status} status */
export async function fetchTimeline({ run }) {
  if (run !== history.run) [history, view] = [unread(run), "latest"];
  /** @type {Timeline} */
  const { next, threads, frame_thread, events } = await get("timeline", { after: history.next });
  history = { run, next, threads, frame_thread, events: history.events.concat(events.filter(isWork)).slice(-MAX_EVENTS) };
}

/** @returns {Stretch} */
function stretch() {
  if (typeof view !== "string") return view;
  let [start, end] = [Infinity, 0];
  for (const { start_ms, ms, waiting_ms = 0 } of history.events.toReversed()) {
    if (view === "latest" && end > 0 && start_ms + ms < start - LULL_MS) break;
    [start, end] = [Math.min(start, start_ms - waiting_ms), Math.max(end, start_ms + ms)];
  }
  const margin = Math.max((end - start) / 50, SHORTEST_MS);
  return { start: start - margin, end: end + margin };
}

export function inView() {
  const { start, end } = stretch();
  return history.events.filter(({ start_ms, ms }) => start_ms <= end && start_ms + ms >= start);
}

/** @param {typeof view} next */
function go(next) {
  [view, hovered] = [next, null];
  redraw();
}

/** @param {Moment} event */
export function showMoment(event) {
  const margin = Math.max(event.ms, SHORTEST_MS);
  marked = event;
  go({ start: event.start_ms - margin, end: event.start_ms + event.ms + margin });
  const canvas = document.querySelector("canvas");
  canvas?.focus({ preventScroll: true });
  canvas?.scrollIntoView({ block: "center" });
}

/** `shift` and `around` are shares of the width. @param {{shift?: number, scale?: number, around?: number}} change */
function move({ shift = 0, scale = 1, around = 0.5 }) {
  const { start, end } = stretch();
  const length = Math.min(Math.max((end - start) * scale, SHORTEST_MS), LONGEST_MS);
  const from = start + (end - start) * (around + shift) - length * around;
  go({ start: from, end: from + length });
}

/** @param {MouseEvent} event */
const plotWidth = (event) => /** @type {Element} */ (event.target).clientWidth - GUTTER;

const listeners = {
  onkeydown(/** @type {KeyboardEvent} */ event) {
    const change = { ArrowLeft: { shift: -0.2 }, ArrowRight: { shift: 0.2 }, "+": { scale: 0.5 }, "=": { scale: 0.5 }, "-": { scale: 2 } }[event.key];
    if (change && !event.ctrlKey && !event.metaKey && !event.altKey) move(change);
  },
  onwheel(/** @type {WheelEvent} */ event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    move({ scale: 1.004 ** event.deltaY, around: Math.max(event.offsetX - GUTTER, 0) / plotWidth(event) });
  },
  onpointerdown(/** @type {PointerEvent} */ event) {
    dragged = 0;
    /** @type {Element} */ (event.target).setPointerCapture(event.pointerId);
  },
  onpointermove(/** @type {PointerEvent} */ event) {
    const { offsetX: x, offsetY: y, movementX } = event;
    if (event.buttons) {
      dragged += Math.abs(movementX);
      if (dragged > 2) move({ shift: -movementX / plotWidth(event) });
      return;
    }
    const patch = patches.findLast(({ left, right, top, bottom }) => x > GUTTER && x >= left - 1 && x <= right + 1 && y >= top && y <= bottom);
    if (patch?.event === hovered?.event) return;
    hovered = patch ? { event: patch.event, x: Math.min(x, plotWidth(event) - GUTTER), y: patch.bottom } : null;
    redraw();
  },
  onpointerleave: () => go(view),
  onclick() {
    if (hovered && dragged <= 2) location.hash = assetLink(hovered.event);
  },
};

/** @param {HTMLCanvasElement} canvas */
function drawn(canvas) {
  const picture = JSON.stringify([history.run, history.next, view, marked, canvas.clientWidth, getComputedStyle(canvas).color]);
  if (canvas !== painted.canvas || picture !== painted.picture) patches = paint(canvas, history, stretch(), marked);
  painted = { canvas, picture };
}

/** @param {NonNullable<typeof hovered>} hovered */
function tip({ event, x, y }) {
  /** @type {[string, number][]} */
  const times = event.what === "blocked" ? [["blocked", event.ms]] : [["waiting", event.waiting_ms ?? 0], ...phases(event)];
  return h("div.tip", { style: `left: ${x}px; top: ${y + 6}px` },
    h("b", null, event.descriptor),
    properties([
      [event.kind, event.what === "loaded" ? `${size(event.bytes)}${event.is_prefetch ? ", prefetched" : ""}` : event.what],
      .../** @type {[string, string][]} */ (times.filter(([, ms]) => ms >= 0.001).map(([phase, ms]) => [phase, duration(ms)])),
      ["asked at", event.place],
    ]));
}

/** False while there is nothing to show. */
export const timeline = () =>
  history.events.length > 0 &&
  h("div.timeline", null,
    h("canvas", { tabindex: 0, role: "img", "aria-label": "Timeline of loads; the slowest are in a table below", drawn, ...listeners }),
    hovered && tip(hovered));

export const timelineTools = () => segments("Stretch", [["latest", "Latest"], ["all", "All"]], String(view), go);
