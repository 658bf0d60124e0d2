// What is shown is all in the address, so that it can be bookmarked and gone back to.

import { query } from "./api.js";

/** @typedef {{page: string, values: Record<string, string | undefined>}} Route */

/** @returns {Route} */
export function current() {
  const [page, values] = location.hash.slice(1).split("?");
  return { page: page || "assets", values: Object.fromEntries(new URLSearchParams(values)) };
}

/** @param {string} page @param {import("./api.js").Arguments} [values] */
export const link = (page, values = {}) => `#${page}${query(values)}`;

/** This page with some values changed. @param {import("./api.js").Arguments} changes */
export function varied(changes) {
  const { page, values } = current();
  return link(page, { ...values, ...changes });
}

/** Goes there without a step in the browser's history. @param {import("./api.js").Arguments} changes */
export const vary = (changes) => location.replace(varied(changes));

/** Keeps the list's filters, if it is showing. @param {{descriptor: string, kind?: string}} asset */
export function assetLink({ descriptor, kind }) {
  const chosen = { asset: descriptor, as: kind };
  return current().page === "assets" ? varied(chosen) : link("assets", chosen);
}
