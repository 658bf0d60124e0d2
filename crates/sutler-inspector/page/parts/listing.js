// The controls of a list that the game searches, sorts and pages. Their state is in the address.

import { h, valueOf } from "../dom.js";
import { count } from "../format.js";
import { vary } from "../route.js";
import { button } from "../widgets.js";

/** @typedef {import("../route.js").Route["values"]} Values */

export const PAGE = 100;

/** @param {Values} values */
export const searchField = (values) =>
  h("input", {
    id: "search", type: "search", "aria-label": "Search", placeholder: "Search by words or a glob, such as  levels/**/*.png", spellcheck: "false",
    oninput: (/** @type {Event} */ event) => vary({ search: valueOf(event), offset: null }),
    // The address trails the keys, so it must not overwrite what is being typed.
    drawn: (/** @type {HTMLInputElement} */ field) => field.matches(":focus") || (field.value = values.search ?? ""),
  });

/** @param {[sort: string, title: string, cell: unknown, style?: string][]} columns @param {Values} order */
export const headings = (columns, { sort, descending }) =>
  h("thead", null, h("tr", null, columns.map(([name, title, , style]) => {
    // Of a number, the largest is what people look for.
    const isNextDescending = name === sort ? !descending : style?.includes("number");
    return h("th", { class: style, scope: "col", "aria-sort": name === sort && (descending ? "descending" : "ascending") },
      button(title, () => vary({ sort: name, descending: isNextDescending || null, offset: null }), { class: "plain" }));
  })));

/** @param {{total: number, assets: unknown[]}} listing @param {Values} values */
export function pager({ total, assets }, values) {
  const offset = Number(values.offset ?? 0);
  return total > PAGE && h("div.tools", null,
    h("span.muted", null, `${count(Math.min(offset + 1, total))}–${count(Math.min(offset + assets.length, total))}`),
    button("Previous", () => vary({ offset: Math.max(offset - PAGE, 0) || null }), { disabled: offset === 0 }),
    button("Next", () => vary({ offset: offset + PAGE }), { disabled: offset + PAGE >= total }));
}
