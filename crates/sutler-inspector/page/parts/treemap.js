// What is in memory, by folder, with area for bytes.

import { h } from "../dom.js";
import { counted, share, size } from "../format.js";
import { assetLink, varied } from "../route.js";
import { card, empty, hue } from "../widgets.js";

/** @typedef {{x: number, y: number, width: number, height: number}} Box In pixels, near enough. */

const WHOLE = { x: 0, y: 0, width: 1200, height: 360 };
const TITLE_HEIGHT = 22;

/**
 * Squarified, after Bruls, Huizing and van Wijk: a strip takes tiles while they grow squarer.
 * @param {Tile[]} tiles The largest first. @param {Box} box @returns {[Tile, Box][]}
 */
function lay(tiles, box) {
  let rest = tiles.filter(({ bytes }) => bytes > 0);
  const scale = (box.width * box.height) / rest.reduce((sum, { bytes }) => sum + bytes, 0);
  let { x, y, width, height } = box;
  /** @type {[Tile, Box][]} */
  const laid = [];
  while (rest.length) {
    const [isColumn, side] = [width >= height, Math.min(width, height)];
    const depthOf = (/** @type {number} */ many) => (rest.slice(0, many).reduce((sum, { bytes }) => sum + bytes, 0) * scale) / side;
    const worst = (/** @type {number} */ many) => {
      const square = depthOf(many) ** 2;
      return Math.max(...rest.slice(0, many).map(({ bytes }) => Math.max((bytes * scale) / square, square / (bytes * scale))));
    };
    let many = 1;
    while (many < rest.length && worst(many + 1) <= worst(many)) many++;
    const depth = depthOf(many);
    let along = 0;
    for (const tile of rest.slice(0, many)) {
      const length = (tile.bytes * scale) / depth;
      laid.push([tile, isColumn ? { x, y: y + along, width: depth, height: length } : { x: x + along, y, width: length, height: depth }]);
      along += length;
    }
    if (isColumn) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
    rest = rest.slice(many);
  }
  return laid;
}

/** @param {[Tile, Box]} laid @returns {import("../dom.js").Content} */
function tile([{ name, bytes, count, kind, descriptor, folder, children = [] }, box]) {
  const { x, y, width, height } = box;
  const isOpen = children.length > 0 && width > 70 && height > 3 * TITLE_HEIGHT;
  const hasRoom = width > 44 && height > 20;
  const href = descriptor ? assetLink({ kind, descriptor }) : folder && varied({ folder });
  const title = `${descriptor ?? folder ?? name}: ${size(bytes)}${descriptor ? "" : ` in ${counted(count, "asset")}`}`;
  const style = `--hue: ${hue(kind)}; left: ${share(x, WHOLE.width)}; top: ${share(y, WHOLE.height)}; width: ${share(width, WHOLE.width)}; height: ${share(height, WHOLE.height)}`;
  return [
    h("a", { key: descriptor ? `${kind} ${descriptor}` : folder, href, title, style, class: isOpen && "open", "aria-label": title, tabindex: !hasRoom && -1 },
      hasRoom && [h("b", null, folder ? `${name}/` : name), (isOpen || height > 40) && h("span", null, size(bytes))]),
    isOpen && lay(children, { x: x + 3, y: y + TITLE_HEIGHT, width: width - 6, height: height - TITLE_HEIGHT - 3 }).map(tile),
  ];
}

/** @param {Tile} root @param {string} folder */
export function treemap(root, folder) {
  const names = folder.split("/").filter(Boolean);
  const trail = h("nav.trail", { "aria-label": "Folder" },
    h("a", { href: varied({ folder: null }) }, "All"),
    names.map((name, index) => [" / ", h("a", { href: varied({ folder: names.slice(0, index + 1).join("/") }) }, name)]));
  return card("Treemap", { about: `${size(root.bytes)} in ${counted(root.count, "asset")}. Choose a folder to look inside it.`, tools: names.length > 0 && trail },
    root.bytes ? h("div.treemap", null, lay(root.children ?? [], WHOLE).map(tile)) : empty("Nothing here is in memory", "Assets appear as they load, each as large as the memory that it takes."));
}
