// What came and went between two moments, to find a leak.

import { act } from "../actions.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { clock, count, counted, growth, size } from "../format.js";
import { vary } from "../route.js";
import { assetName, badge, button, card, empty, hue, kindLabel, select, swatch, table } from "../widgets.js";

/** @typedef {{from: number, to: number | undefined, difference: Difference}} Comparison */

/**
 * From the latest snapshot to now, unless the address names others.
 * @param {Snapshot[]} taken @param {import("../route.js").Route["values"]} values @returns {Promise<Comparison | null>}
 */
export async function fetchDifference(taken, values) {
  const named = (/** @type {string | undefined} */ id) => taken.find((snapshot) => String(snapshot.id) === id)?.id;
  const [from, to] = [named(values.from) ?? taken.at(-1)?.id, named(values.to)];
  return from === undefined ? null : { from, to, difference: await get("difference", { from, to }) };
}

/** @param {Snapshot[]} taken @param {Comparison | null} comparison */
export function snapshots(taken, comparison) {
  /** @type {import("../widgets.js").Options} */
  const options = taken.map(({ id, at_ms, bytes }) => [id, `${clock(at_ms)} (${size(bytes)})`]);
  const take = async () => {
    const reply = await act("snapshot", {}, "Snapshot taken.");
    if (reply && comparison) vary({ from: taken.at(-1)?.id, to: reply.id });
  };
  const tools = [
    comparison && [
      h("label", null, "From", select("From", options, comparison.from, (from) => vary({ from }))),
      h("label", null, "to", select("To", [...options, ["", "now"]], comparison.to ?? "", (to) => vary({ to }))),
    ],
    button("Take a snapshot", take, { key: "take", class: "primary" }),
  ];
  return card("Snapshots", { about: "What is still held after a round trip is a leak.", tools },
    comparison ? changes(comparison.difference) : empty("No snapshot yet", "Take one in the menu, play a level, go back to the menu, and see what stayed."));
}

/** @param {Change["before"]} state */
const standing = (state) => (state ? [`${size(state.bytes)} `, badge(state.is_held ? "held" : "cached", state.is_held ? "good" : "info")] : "–");

/** @param {Difference} difference */
function changes(difference) {
  if (!difference.count) return empty("Nothing has changed", "The same assets are in memory, and the same ones are held.");
  const listed = difference.count > difference.changes.length ? `; the largest ${count(difference.changes.length)} are listed` : "";
  return [
    h("div.legend", null,
      badge(`${growth(difference.held_growth)} held`, difference.held_growth > 0 ? "warning" : "good"),
      h("span", null, h("b", null, growth(difference.growth)), ` in ${counted(difference.count, "asset")}${listed}`),
      Object.entries(difference.kinds).map(([kind, bytes]) => swatch(hue(kind), [`${kind} `, h("b", null, growth(bytes))]))),
    table([
      ["Asset", (change) => assetName(change), "wide"],
      ["Kind", ({ kind }) => kindLabel(kind)],
      ["Before", ({ before }) => standing(before), "number"],
      ["After", ({ after }) => standing(after), "number"],
      ["Change", (change) => growth(change.growth), "number"],
    ], difference.changes),
  ];
}
