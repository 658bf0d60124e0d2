// Memory over time, stacked by kind.

import { redraw } from "../actions.js";
import { h } from "../dom.js";
import { clock, share, size } from "../format.js";
import { empty, hue, swatch } from "../widgets.js";

const GRID = [0, 0.25, 0.5, 0.75, 1];
/** The smaller ones are "other", with the manager's own memory. */
const MAX_KINDS = 6;
/** Where the pointer is, as a share of the width. @type {number | null} */
let pointer = null;

/** The least size that reaches `bytes` and has round quarters. @param {number} bytes */
function ceiling(bytes) {
  const power = 2 ** Math.floor(Math.log2(Math.max(bytes, 1024)));
  return power * ([1, 1.5].find((step) => step * power >= bytes) ?? 2);
}

/** @param {Samples} samples @param {number[]} [wanted] The bytes that a device would like to have. */
export function chart({ at_ms, bytes, budget, evictions, kinds }, wanted) {
  if (at_ms.length < 2) return empty("Measuring", "The chart starts in a moment.");
  const last = at_ms.length - 1;
  const span = at_ms[last] - at_ms[0];
  const peak = Math.max(...bytes);
  // A line far above what is used would flatten the chart.
  const top = ceiling(Math.max(peak, ...[...budget, ...(wanted ?? [])].map((line) => (line !== null && line < 4 * peak ? line : 0))));
  const x = (/** @type {number} */ index) => (at_ms[index] - at_ms[0]) / span;
  const points = (/** @type {number[]} */ values) => values.map((value, index) => `${x(index)},${1 - value / top}`);
  const pointed = at_ms.findIndex((_, index) => x(index) >= (pointer ?? 1));

  const layers = Object.entries(kinds).filter(([, values]) => values.some(Boolean)).map(([name, values]) => ({ name, values, colour: hue(name) }));
  layers.sort((one, other) => Math.max(...other.values) - Math.max(...one.values));
  layers.splice(MAX_KINDS);
  const rest = bytes.map((total, index) => Math.max(total - layers.reduce((sum, { values }) => sum + values[index], 0), 0));
  if (rest.some(Boolean)) layers.push({ name: "other", values: rest, colour: "var(--faint)" });
  let floor = at_ms.map(() => 0);
  const areas = layers.map(({ values, colour }) => {
    const below = points(floor).reverse();
    floor = floor.map((value, index) => value + values[index]);
    return h("polygon", { points: [...points(floor), ...below].join(" "), style: `fill: ${colour}` });
  });
  const budgetLine = budget.map((limit, index) => {
    if (limit === null || index === last) return "";
    return `${index === 0 || budget[index - 1] === null ? "M" : "L"}${x(index)},${1 - limit / top}H${x(index + 1)}`;
  });
  const marks = evictions.map((total, index) => (total > evictions[index - 1] ? `M${x(index)},1v-0.05` : ""));

  const point = (/** @type {PointerEvent} */ event) => {
    const box = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
    pointer = event.type === "pointerleave" ? null : Math.min((event.clientX - box.left) / box.width, 1);
    redraw();
  };
  return [
    h("div.chart", { onpointermove: point, onpointerleave: point },
      h("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", role: "img", "aria-label": `Memory over time, ${size(peak)} at most` },
        h("path.grid", { d: GRID.map((level) => `M0,${level}H1`).join("") }),
        h("g", null, areas),
        h("path.budget", { d: budgetLine.join("") }),
        wanted && h("path.wanted", { d: `M${points(wanted).join("L")}` }),
        h("path.evictions", { d: marks.join("") }),
        pointer !== null && h("path.pointer", { d: `M${x(pointed)},0V1` })),
      GRID.map((level) => h("span.level", { style: `bottom: ${share(level, 1)}` }, size(level * top))),
      GRID.map((level) => h("span.time", { style: `left: ${share(level, 1)}` }, clock(at_ms[0] + level * span, span < 8000 ? 1 : 0)))),
    h("div.legend", null,
      h("b", null, pointer === null ? "Now" : `At ${clock(at_ms[pointed])}`),
      layers.map(({ name, values, colour }) => swatch(colour, [`${name} `, h("b", null, size(values[pointed]))])),
      wanted && h("span.solid", null, "wanted ", h("b", null, size(wanted[pointed]))),
      budget[pointed] !== null && h("span.dashed", null, "budget ", h("b", null, size(budget[pointed])))),
  ];
}
