// Two pictures of one image side by side, which are enlarged and moved together.

import { redraw } from "../actions.js";
import { h } from "../dom.js";
import { segments, select } from "../widgets.js";

/** @typedef {{width: number, height: number}} Size */

/** @type {import("../widgets.js").Options} */
const ZOOMS = [["0", "Fit"], ["1", "1×"], ["2", "2×"], ["4", "4×"], ["8", "8×"]];
/** @type {import("../widgets.js").Options} */
const CHANNELS = [["", "RGBA"], ["rgb", "RGB"], ["r", "Red"], ["g", "Green"], ["b", "Blue"], ["a", "Alpha"]];
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ARROW_STEP_PX = 48;
const ENLARGED = 4;

/** `x` and `y` are the point in the middle of each pane, as shares of the image. A zoom of 0 fits it all. */
const view = { subject: "", zoom: ENLARGED, x: 0.5, y: 0.5, channel: "" };

/** @param {Partial<typeof view>} changes */
function change(changes) {
  Object.assign(view, changes);
  redraw();
}

/** By pixels of the screen. @param {Size} size @param {number} right @param {number} down */
function move({ width, height }, right, down) {
  const moved = (/** @type {number} */ from, /** @type {number} */ by) => Math.min(Math.max(from + by / view.zoom, 0), 1);
  if (view.zoom) change({ x: moved(view.x, right / width), y: moved(view.y, down / height) });
}

/** @param {MouseEvent} event */
function enlargeAt({ target, clientX, clientY }) {
  const { left, top, width, height } = /** @type {Element} */ (target).getBoundingClientRect();
  change({ zoom: ENLARGED, x: (clientX - left) / width, y: (clientY - top) / height });
}

/** @param {string} title @param {string} src @param {Size} size */
function pane(title, src, size) {
  const { width, height } = size;
  const longest = Math.max(width, height);
  const style = view.zoom
    ? `width: ${width * view.zoom}px; height: ${height * view.zoom}px; translate: round(${-100 * view.x}%, 1px) round(${-100 * view.y}%, 1px)`
    : `width: ${(100 * width) / longest}%; height: ${(100 * height) / longest}%`;
  const onpointerdown = (/** @type {PointerEvent} */ { currentTarget, pointerId }) => {
    if (view.zoom) /** @type {Element} */ (currentTarget).setPointerCapture(pointerId);
  };
  const onpointermove = (/** @type {PointerEvent} */ { currentTarget, pointerId, movementX, movementY }) => {
    if (/** @type {Element} */ (currentTarget).hasPointerCapture(pointerId)) move(size, -movementX, -movementY);
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const arrow = ARROWS[event.key];
    if (!arrow) return;
    event.preventDefault();
    move(size, arrow[0] * ARROW_STEP_PX, arrow[1] * ARROW_STEP_PX);
  };
  return h("div", null,
    h("div.pane", { class: view.zoom ? "enlarged" : "", role: "group", "aria-label": title, tabindex: 0, onpointerdown, onpointermove, onkeydown },
      h("img", { src, alt: title, style, draggable: "false", onclick: view.zoom ? null : enlargeAt })),
    h("small", null, title));
}

/**
 * @param {string} subject A new one is shown from its middle. @param {Size} size Both are drawn at this.
 * @param {[title: string, address: (channel: string) => string][]} pictures
 */
export function comparison(subject, size, pictures) {
  if (subject !== view.subject) Object.assign(view, { subject, x: 0.5, y: 0.5 });
  return [
    h("div.comparison", null, pictures.map(([title, address]) => pane(title, address(view.channel), size))),
    h("div.tools", null,
      segments("Zoom", ZOOMS, String(view.zoom), (zoom) => change({ zoom: Number(zoom) })),
      select("Compared channel", CHANNELS, view.channel, (channel) => change({ channel })),
      h("small", null, view.zoom ? "Drag to move." : "Click to enlarge.")),
  ];
}
