// Follows the game and the address, and draws the page that the address names.

import { Refusal, getStatus } from "./api.js";
import { draw } from "./dom.js";
import { current, link } from "./route.js";
import { shell } from "./shell.js";
import * as assets from "./views/assets.js";
import * as devices from "./views/devices.js";
import * as libraries from "./views/libraries.js";
import * as loads from "./views/loads.js";
import * as memory from "./views/memory.js";
import * as problems from "./views/problems.js";
import * as project from "./views/project.js";
import { empty } from "./widgets.js";

/**
 * @typedef {object} View
 * @property {string} title
 * @property {(values: import("./route.js").Route["values"], status: Status) => Promise<any>} fetchData
 * @property {(data: any, values: import("./route.js").Route["values"]) => import("./dom.js").Content} render
 */

/** @type {Map<string, View>} */
const VIEWS = new Map(Object.entries({ assets, memory, loads, problems, libraries, settings: project, devices }));
const PAUSE_MS = 1000;
/** The pause is at least this many times what the last round took, and more while the game loads. */
const [RESTRAINT, RESTRAINT_IN_LOADS] = [10, 200];
/** With more events than this between two looks, the game is loading. */
const BUSY_EVENTS = 200;
const LONGEST_PAUSE_MS = 10_000;

/** @type {Status | null} */
let status = null;
let isConnected = true;
/** @type {{page: string, data?: unknown, error?: string} | null} */
let fetched = null;
let isFetching = false;
let isOutdated = false;
let timer = 0;
/** Those who wait for the next round. @type {(() => void)[]} */
const waiting = [];

function place() {
  const { page, values } = current();
  const view = VIEWS.get(page);
  return view ? { page, values, view } : { page: "assets", values: {}, view: /** @type {View} */ (assets) };
}

function drawPage() {
  const { page, values, view } = place();
  let content = null;
  if (fetched?.page === page) {
    content = fetched.error ? empty("This cannot be shown", fetched.error) : view.render(fetched.data, values);
  }
  document.title = `${view.title} · ${status?.name ?? "Sutler"}`;
  /** @type {[string, string][]} */
  const titles = [...VIEWS].map(([name, { title }]) => [name, title]);
  draw(/** @type {Element} */ (document.getElementById("inspector")), shell({ titles, page, status, isConnected }, content));
}

async function fetchPage() {
  const { page, values, view } = place();
  try {
    status = await getStatus();
    isConnected = true;
    fetched = { page, data: await view.fetchData(values, status) };
  } catch (error) {
    if (error instanceof Refusal && error.status !== 503) fetched = { page, error: error.message };
    else isConnected = false;
  }
}

/** One round at a time, so that an old reply never replaces a newer. */
async function follow() {
  isOutdated = isFetching;
  if (isFetching) return;
  clearTimeout(timer);
  isFetching = true;
  const [start, served] = [performance.now(), waiting.splice(0)];
  await fetchPage();
  isFetching = false;
  drawPage();
  const end = performance.now();
  const pause = (/** @type {number} */ restraint) => Math.min(Math.max(PAUSE_MS, restraint * (end - start)), LONGEST_PAUSE_MS);
  const rest = () => followUnlessLoading(pause(RESTRAINT_IN_LOADS) - pause(RESTRAINT), status?.events ?? 0);
  if (isOutdated) timer = setTimeout(follow);
  else if (!document.hidden) timer = setTimeout(rest, pause(RESTRAINT));
  served.forEach((done) => done());
}

/** A browser shares its cores with the game, and only asking costs far less than drawing.
 * @param {number} restMs How much longer the page may wait. @param {number} eventsSeen */
async function followUnlessLoading(restMs, eventsSeen) {
  const own = timer;
  const latest = restMs > 0 ? await getStatus().catch(() => null) : null;
  if (own !== timer || isFetching) return;
  if (latest && (latest.pending > 0 || latest.events > eventsSeen + BUSY_EVENTS)) {
    timer = setTimeout(followUnlessLoading, PAUSE_MS, restMs - PAUSE_MS, latest.events);
  } else follow();
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const page = [...VIEWS.keys()][Number(event.key) - 1];
  if (page) location.hash = link(page);
  if (event.key === "/") {
    event.preventDefault();
    const focus = () => document.getElementById("search")?.focus();
    if (document.getElementById("search")) return focus();
    if (place().page !== "assets") location.hash = link("assets");
    waiting.push(focus);
  }
}

addEventListener("hashchange", () => {
  follow();
  drawPage();
});
addEventListener("redraw", drawPage);
addEventListener("resize", drawPage);
addEventListener("refresh", (event) => {
  waiting.push(/** @type {CustomEvent} */ (event).detail);
  follow();
});
addEventListener("keydown", shortcut);
document.addEventListener("visibilitychange", follow);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawPage);
drawPage();
follow();
