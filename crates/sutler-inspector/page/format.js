// Numbers as people read them.

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

/** @param {number} number */
export const count = (number) => number.toLocaleString("en");

/** @param {number} number @param {string} one @param {string} [many] */
export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

/** @param {number} number */
const short = (number) => number.toLocaleString("en", number < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), UNITS.length - 1);
  return `${short(bytes / 1024 ** power)} ${UNITS[power]}`;
}

/** A size that the game reads back as exactly `bytes`. @param {number} bytes */
export function exactSize(bytes) {
  const power = UNITS.findLastIndex((_, power) => bytes % 1024 ** power === 0);
  return `${bytes / 1024 ** power} ${UNITS[power]}`;
}

/** @param {number} bytes */
export const growth = (bytes) => (bytes === 0 ? "0" : `${bytes > 0 ? "+" : "−"}${size(Math.abs(bytes))}`);

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1) return `${Math.round(ms * 1000)} µs`;
  if (ms < 1000) return `${short(ms)} ms`;
  return ms < 120_000 ? `${short(ms / 1000)} s` : `${short(ms / 60_000)} min`;
}

/** Since the inspector started. @param {number} ms @param {number} [decimals] */
export function clock(ms, decimals = 0) {
  const seconds = Number((Math.max(ms, 0) / 1000).toFixed(decimals));
  return `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0")}`;
}

/** @param {number} part @param {number} whole */
export const percent = (part, whole) => (whole ? `${Math.round((100 * part) / whole)}%` : "–");

/** For a style. @param {number} part @param {number} whole */
export const share = (part, whole) => `${whole ? (100 * part) / whole : 0}%`;

/** The least of 1, 2 and 5 times a power of ten that reaches `least`. @param {number} least */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((step) => step * power >= least) ?? 10);
}
