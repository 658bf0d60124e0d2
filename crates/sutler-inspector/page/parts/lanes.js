// Paints a stretch of the timeline, with a lane for each thread.

import { clock, roundStep } from "../format.js";
import { splitName } from "../widgets.js";

/** @typedef {{start: number, end: number}} Stretch */
/** @typedef {{threads: string[], frame_thread: number | null, events: Moment[]}} History */
/** @typedef {{event: Moment, left: number, right: number, top: number, bottom: number}} Patch */

/** Each is also the name of a colour in the style sheet. */
export const PHASES = ["waiting", "reading", "decoding", "dependencies", "upload", "blocked"];
export const GUTTER = 150;
const [AXIS, LANE, STRIP] = [24, 38, 5];
const WORK = new Set(["loaded", "failed", "parked", "uploaded"]);

/** Reads and decoding alternate, so each is shown as its sum. @param {Moment} event @returns {[string, number][]} */
export function phases({ what, ms, reading_ms = 0, decoding_ms = 0 }) {
  if (what === "uploaded") return [["upload", ms]];
  return [["reading", reading_ms], ["decoding", decoding_ms], ["dependencies", Math.max(ms - reading_ms - decoding_ms, 0)]];
}

/** @param {Moment} event */
export const isWork = ({ what }) => WORK.has(what) || what === "blocked";

/** The threads that did something, the frame's first. @param {History} history */
function busyThreads({ threads, frame_thread, events }) {
  const busy = [...new Set(events.filter(isWork).map(({ thread }) => thread))];
  const name = (/** @type {number} */ thread) => (thread === frame_thread ? "" : threads[thread]);
  return busy.sort((one, other) => name(one).localeCompare(name(other), "en", { numeric: true }));
}

/** How many requests wait in each column of pixels. @param {Moment[]} events @param {(ms: number) => number} x @param {number} width */
function queueDepths(events, x, width) {
  const depths = new Array(width + 2).fill(0);
  for (const { start_ms, waiting_ms } of events) {
    const [from, to] = [Math.max(Math.round(x(start_ms - (waiting_ms ?? 0))), GUTTER), Math.min(Math.round(x(start_ms)), width)];
    if (from >= to) continue;
    depths[from]++;
    depths[to]--;
  }
  for (let column = 1; column <= width; column++) depths[column] += depths[column - 1];
  return depths;
}

/**
 * @param {HTMLCanvasElement} canvas @param {History} history @param {Stretch} stretch @param {Moment | null} marked
 * @returns {Patch[]} Where the events are, the topmost last.
 */
export function paint(canvas, history, { start, end }, marked) {
  const threads = busyThreads(history);
  const [width, height] = [canvas.clientWidth, AXIS + (threads.length + 1) * LANE];
  canvas.style.height = `${height}px`;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const style = getComputedStyle(canvas);
  const colours = Object.fromEntries([...PHASES, "text", "muted", "line", "surface", "ink"].map((name) => [name, style.getPropertyValue(`--${name}`)]));
  const fill = (/** @type {string} */ colour, /** @type {[number, number, number, number]} */ ...box) => {
    pen.fillStyle = colours[colour];
    pen.fillRect(...box);
  };
  const write = (/** @type {string} */ colour, /** @type {[string, number, number]} */ ...text) => {
    pen.fillStyle = colours[colour];
    pen.fillText(...text);
  };
  const x = (/** @type {number} */ ms) => GUTTER + ((ms - start) / (end - start)) * (width - GUTTER);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${style.fontFamily}`;
  pen.textBaseline = "middle";

  const step = roundStep(((end - start) * 100) / Math.max(width - GUTTER, 1));
  for (let ms = Math.max(Math.ceil(start / step), 0) * step; ms < end; ms += step) {
    fill("line", Math.round(x(ms)), 4, 1, height);
    write("muted", clock(ms, Math.max(Math.ceil(3 - Math.log10(step)), 0)), x(ms) + 5, AXIS / 2);
  }
  const depths = queueDepths(history.events, x, width);
  const deepest = Math.max(...depths);
  depths.forEach((depth, column) => depth > 0 && fill("waiting", column, AXIS + LANE, 1, -Math.max((depth / deepest) * (LANE - 6), 2)));

  /** @type {Patch[]} */
  const patches = [];
  /** @type {Map<number, number>} */
  const lastColumns = new Map();
  // A load that runs inside another is drawn over it.
  const visible = history.events.filter((event) => isWork(event) && event.start_ms <= end && event.start_ms + event.ms >= start);
  for (const event of visible.sort((one, other) => one.start_ms - other.start_ms)) {
    const lane = AXIS + (threads.indexOf(event.thread) + 1) * LANE;
    const [left, right] = [x(event.start_ms), Math.max(x(event.start_ms + event.ms), x(event.start_ms) + 1)];
    const [top, bottom] = event.what === "blocked" ? [lane + 3, lane + 3 + STRIP] : [lane + STRIP + 5, lane + LANE - 4];
    // Of the many that can share a pixel, one is enough.
    if (right - left <= 1.01 && lastColumns.get(top) === Math.floor(left)) continue;
    lastColumns.set(top, Math.floor(left));
    patches.push({ event, left, right, top, bottom });
    let from = event.start_ms;
    /** @type {[string, number][]} */
    const parts = event.what === "blocked" ? [["blocked", event.ms]] : phases(event);
    for (const [phase, ms] of right - left < 3 ? parts.sort((one, other) => other[1] - one[1]).slice(0, 1) : parts) {
      fill(phase, x(from), top, right - left < 3 ? right - left : x(from + ms) - x(from), bottom - top);
      from += ms;
    }
    if (right - left > 4) fill("surface", right - 1, top, 1, bottom - top);
    const [name, nameLeft] = [splitName(event.descriptor)[1], Math.max(left, GUTTER) + 4];
    if (event.what !== "blocked" && right - nameLeft > 30 && pen.measureText(name).width < right - nameLeft - 4) write("ink", name, nameLeft, (top + bottom) / 2);
  }
  const mark = patches.find(({ event }) => event.start_ms === marked?.start_ms && event.what === marked.what);
  pen.strokeStyle = colours.text;
  pen.lineWidth = 2;
  if (mark) pen.strokeRect(mark.left - 1, mark.top - 1, mark.right - mark.left + 2, mark.bottom - mark.top + 2);

  fill("surface", 0, 0, GUTTER, height);
  const names = threads.map((thread) => `${history.threads[thread]}${thread === history.frame_thread ? " (frame)" : ""}`);
  [`waiting${deepest ? `, up to ${deepest}` : ""}`, ...names].forEach((name, lane) => {
    fill("line", 0, AXIS + lane * LANE, width, 1);
    write(lane ? "text" : "muted", name.length > 24 ? `${name.slice(0, 23)}…` : name, 0, AXIS + (lane + 0.5) * LANE);
  });
  return patches;
}
