// A streamed asset's levels of detail.

import { h } from "../dom.js";
import { count, size } from "../format.js";
import { badge, explanation, kindLabel, table } from "../widgets.js";

/** A texture's level goes by its longer side, and any other kind's by its number.
 * @param {string} kind @param {number | null} level @param {number | null} pixels */
export function levelName(kind, level, pixels) {
  if (level === null) return "–";
  return kind === "texture" && pixels !== null ? `${count(pixels)} px` : `level ${level}`;
}

/** @param {StreamedLevels} asset */
export function levels({ device, kind, descriptor, wanted, resident, coarse, bytes, error, levels }) {
  const states = (/** @type {number} */ level) => h("span.chips", null,
    resident !== null && level >= resident && badge("resident", "good"),
    level === wanted && badge("wanted", resident !== null && level >= resident ? "info" : "warning"),
    level >= coarse && badge("coarse", "quiet"));
  const limit = (/** @type {number | null} */ pixels) => (pixels === null ? "any size" : `${count(Math.round(pixels))} px`);
  return h("div.levels", null,
    h("p.muted", null, kindLabel(kind), ` ${descriptor} takes ${size(bytes)} on device ${device}.`),
    error && h("div.callout.error", null, explanation(error)),
    levels.length > 0 && table([
      ["Level", ({ level }) => level],
      [kind === "texture" ? "Size" : "Enough for", ({ pixels }) => limit(pixels), "number"],
      ["Memory", ({ bytes }) => size(bytes), "number"],
      ["State", ({ level }) => states(level), "wide"],
    ], levels.map((row, level) => ({ ...row, level }))));
}
