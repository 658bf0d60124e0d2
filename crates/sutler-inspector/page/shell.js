// What surrounds every page: the tabs, the game's pulse and the recorder.

import { act, noticeBoard } from "./actions.js";
import { address } from "./api.js";
import { h } from "./dom.js";
import { count, size } from "./format.js";
import { link } from "./route.js";
import { badge, bar, button } from "./widgets.js";

/** @typedef {import("./dom.js").Content} Content */

/** @param {Status} status */
function pulse({ bytes, budget, pending }) {
  const colour = budget !== null && bytes > budget ? "var(--error)" : "var(--accent)";
  return h("a.pulse", { href: link("memory"), title: "Memory in use" },
    pending > 0 && badge(`${count(pending)} loading`, "warning"),
    h("span", null, h("b", null, size(bytes)), budget !== null && ` of ${size(budget)}`),
    budget !== null && bar([[Math.min(bytes, budget), colour]], budget));
}

/** @param {Status} status */
function recorder({ recording }) {
  const isOn = recording === "on";
  const done = isOn ? "The trace is ready to save." : "Recording what the game asks for.";
  return [
    recording === "done" && h("a.button", { href: address("recording"), download: "play.trace" }, "Save trace"),
    button(isOn ? "Stop recording" : "Record", () => act("recording", { is_on: !isOn }, done), {
      class: isOn ? "record on" : "record",
      disabled: recording === "game",
      title: recording === "game" ? "The game is recording a trace of its own" : "Record a trace, for prefetching and for sutler replay",
    }),
  ];
}

/**
 * @param {{titles: [page: string, title: string][], page: string, status: Status | null, isConnected: boolean}} state
 * @param {Content} content
 */
export function shell({ titles, page, status, isConnected }, content) {
  const tab = (/** @type {[string, string]} */ [name, title], /** @type {number} */ index) =>
    h("a", { href: link(name), "aria-current": name === page && "page", "aria-keyshortcuts": index + 1, title: `Key ${index + 1}` },
      title, name === "problems" && !!status?.problems && badge(count(status.problems), "error"));
  return [
    h("header.top", null,
      h("h1", null, h("img", { src: "icon.svg", alt: "Sutler" }), h("span", null, status?.name ?? "Sutler")),
      h("nav", { "aria-label": "Pages" }, titles.map(tab)),
      h("div.tools", null, status && isConnected && [pulse(status), recorder(status)])),
    !isConnected && h("div.banner", { role: "alert" },
      h("b", null, "The game is not answering. "), "This is the last that was seen of it. The page goes on by itself when the game is back."),
    h("main", { key: page, class: `${page}${isConnected ? "" : " stale"}` }, content),
    noticeBoard(),
  ];
}
