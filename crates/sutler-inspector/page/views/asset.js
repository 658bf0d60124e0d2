// One asset: what it is, why it is in memory, and what can be done with it.

import { act } from "../actions.js";
import { find, get, naming } from "../api.js";
import { h } from "../dom.js";
import { count, counted, duration, size } from "../format.js";
import { levels } from "../parts/levels.js";
import { preview } from "../parts/preview.js";
import { settingsForm } from "../parts/settings.js";
import { fetchShipped, isSourceImage, shipped, shippedKeys } from "../parts/shipped.js";
import { varied, vary } from "../route.js";
import { assetName, badge, button, empty, explanation, kindLabel, offerList, properties, select, splitName, statusBadge } from "../widgets.js";

/** @typedef {import("../dom.js").Content} Content */
/** @typedef {{descriptor: string, asset: Asset | null, contents: Contents, settings: Settings | null}} Details */

/** @type {import("../widgets.js").Options} */
const PRIORITIES = [["", "Priority as asked"], [-1000, "Low priority"], [0, "Normal priority"], [1000, "High priority"], [2000, "Urgent"]];
/** @type {Record<string, string>} */
const REASONS = {
  pinned: "It is pinned.",
  asked_lately: "The game asked for it in the last few frames.",
  inserted: "The game made it, so it cannot be loaded again.",
  prefetched: "It was prefetched, and nothing has asked for it yet.",
  expected: "It is expected to be asked for soon.",
  cached: "Nothing holds it. It stays until its room is needed.",
};
const FACTS_LISTED = 24;

/** Finding out what is in an asset may mean decoding it, so that is done once for each version. */
let known = { version: "", contents: /** @type {Contents} */ ({}) };

/** @param {string} descriptor @param {string | undefined} kind @param {Status} status @returns {Promise<Details>} */
export async function fetchAsset(descriptor, kind, { run }) {
  /** @type {Asset | null} */
  const asset = await find("asset", { descriptor, kind });
  if (!asset) return { descriptor, asset, contents: {}, settings: null };
  const version = JSON.stringify([run, naming(asset), asset.stamp, asset.status]);
  const [contents, settings] = await Promise.all([
    version === known.version ? known.contents : get("contents", naming(asset)),
    asset.file && get("settings", { file: asset.file.path }),
  ]);
  known = { version, contents };
  if (isSourceImage(asset, contents)) fetchShipped(asset);
  return { descriptor, asset, contents, settings };
}

/** @param {Details} details */
export function renderAsset({ descriptor, asset, contents, settings }) {
  const [folder, name] = splitName(descriptor);
  const closed = { asset: null, as: null };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Escape") return;
    /** @type {HTMLElement | null} */ (document.querySelector(".chosen a, a.chosen"))?.focus();
    vary(closed);
  };
  return h("aside.asset", { key: `${asset?.kind} ${descriptor}`, "aria-label": "Asset", tabindex: -1, onkeydown },
    h("header", null,
      h("div", null, h("small", null, folder), h("h2", null, name)),
      h("a.button.plain", { href: varied(closed), "aria-label": "Close" }, "✕")),
    asset ? body(asset, contents, settings) : empty("There is no such asset", "It is not in memory, and no library has its file."));
}

/** @param {string} title @param {Content[]} content */
const part = (title, ...content) => h("section", { key: title, "aria-label": title }, h("h3", null, title), content);

/** @param {Asset} asset @param {Contents} contents @param {Settings | null} settings */
function body(asset, contents, settings) {
  const error = asset.error ?? asset.reload_error ?? contents.error;
  // What the game has not loaded is read from its source, even if the game would cook it.
  const isOfSource = !asset.bytes && shippedKeys(asset).length > 0;
  const facts = Object.entries(contents.facts ?? {});
  return [
    h("div.chips", null, kindLabel(asset.kind), statusBadge(asset.status), asset.file?.is_cooked && badge("cooked", "info"),
      asset.is_on_device && badge("on the device", "info"),
      asset.reloads > 0 && badge(`reloaded ${asset.reloads === 1 ? "once" : `${count(asset.reloads)} times`}`, "quiet")),
    actions(asset),
    error && h("div.callout.error", null,
      error === asset.reload_error && h("b", null, "The last reload failed, so the game keeps the version before."), explanation(error)),
    h("div", null, asset.warnings.map((warning) => h("div.callout.warning", null, explanation(warning)))),
    contents.preview && preview(asset, contents.preview),
    asset.streamed.length > 0 && part("Streamed levels", asset.streamed.map(levels)),
    settings && isSourceImage(asset, contents) && part("What ships", shipped(asset, settings)),
    part("Held by", holders(asset)),
    part(isOfSource ? "Facts of the source" : "Facts", properties([
      asset.bytes ? ["In memory", size(asset.bytes)] : ["Once loaded", contents.bytes !== undefined && size(contents.bytes)],
      ["With its needs", (contents.whole_bytes ?? 0) > (contents.bytes ?? 0) && size(contents.whole_bytes ?? 0)],
      ["Load time", !!asset.load_ms && duration(asset.load_ms)],
      .../** @type {[string, Content][]} */ (facts.filter(([name]) => !name.endsWith("sha256")).map(([name, value]) => [name[0].toUpperCase() + name.slice(1).replaceAll("_", " "), fact(value)])),
    ])),
    part("Source", source(asset)),
    asset.file && settings && part("Import settings", settingsForm(settings, asset.file.path, shippedKeys(asset))),
    part("Dependencies", relatives(asset.dependencies.length ? asset.dependencies : (contents.dependencies ?? []), "It needs no other asset.")),
    part("Dependents", relatives(asset.dependents, "No asset in memory needs it. To find all that do, empty the search and choose Load these.")),
  ];
}

/** @param {Asset} asset */
function actions(asset) {
  const named = naming(asset);
  const isInMemory = ["loaded", "cached"].includes(asset.status);
  const isPinned = asset.kept_by.some(({ reason }) => reason === "pinned");
  return h("div.tools", null,
    asset.status === "unloaded" ? button("Load", () => act("load", named)) : button("Reload", () => act("reload", named, "Reloading.")),
    button("Unload", () => act("unload", named), { disabled: !isInMemory }),
    button(isPinned ? "Unpin" : "Pin", () => act("pin", { ...named, is_pinned: !isPinned }), { title: "A pinned asset stays in memory" }),
    select("Priority", PRIORITIES, asset.priority ?? "", (priority) => act("priority", { ...named, priority: priority ? Number(priority) : null })));
}

/** @param {Asset} asset */
function holders({ kept_by }) {
  const holder = (/** @type {Holder} */ { reason, count = 0, kind = "", descriptor }) => {
    if (descriptor !== undefined) return [assetName({ kind, descriptor }), kindLabel(kind)];
    return reason === "claims" ? `${counted(count, "handle")} in the game’s code` : (REASONS[reason] ?? "The manager keeps it.");
  };
  return kept_by.length ? h("ul", null, kept_by.map((it) => h("li", null, holder(it)))) : h("p.muted", null, "Nothing: it is not in memory.");
}

/** @param {Asset} asset */
function source({ file, files_read }) {
  if (!file) return h("p.muted", null, "It has no file of its own.");
  const others = files_read.filter((path) => path !== file.path);
  return properties([
    ["File", `${file.path} (${size(file.bytes)})`],
    ["Library", file.offers.length > 1 ? offerList(file.offers) : file.library],
    ["Also reads", others.length > 0 && others.map((descriptor) => assetName({ descriptor }))],
  ]);
}

/** @param {Relative[]} assets @param {string} none */
function relatives(assets, none) {
  if (!assets.length) return h("p.muted", null, none);
  return h("ul", null, assets.map((asset) => h("li", null, assetName(asset), h("span.muted", null, asset.relation), statusBadge(asset.status))));
}

/** @param {Fact} value @returns {string} */
function fact(value) {
  if (Array.isArray(value)) {
    const more = value.length > FACTS_LISTED ? [`and ${count(value.length - FACTS_LISTED)} more`] : [];
    return [...value.slice(0, FACTS_LISTED).map(fact), ...more].join(typeof value[0] === "object" ? "\n" : ", ") || "none";
  }
  if (typeof value === "object") return Object.entries(value ?? {}).map(([name, inner]) => `${name} ${fact(inner)}`).join(", ");
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "number" ? count(value) : value;
}
