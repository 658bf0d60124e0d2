// What is mounted, in what order, and which files several libraries have.

import { get } from "../api.js";
import { h } from "../dom.js";
import { count, counted } from "../format.js";
import { link } from "../route.js";
import { assetName, badge, card, empty, offerList, properties, table } from "../widgets.js";

export const title = "Libraries";

/** @returns {Promise<Libraries>} */
export const fetchData = () => get("libraries");

/** @param {Libraries} report */
export const render = ({ libraries, overlaps, overlap_count, conflict_count }) => [
  card("Mounts", { about: "Where two have a file, the higher one serves it." },
    libraries.length
      ? h("ol.mounts", { reversed: true }, libraries.toReversed().map(mount))
      : empty("Nothing is mounted", "Give the manager a source, as in Assets::open(\"assets\").")),
  card("Overlaps", {
    about: overlap_count > 0 && `${counted(overlap_count, "file is", "files are")} in several libraries${overlap_count > overlaps.length ? `; the first ${count(overlaps.length)} are listed` : ""}. A conflict is between mods.`,
    tools: conflict_count > 0 && badge(counted(conflict_count, "conflict"), "warning"),
  }, overlaps.length
    ? table([
      ["File", ({ path }) => assetName({ descriptor: path }), "wide"],
      ["Conflict", ({ is_conflict }) => is_conflict && badge("conflict", "warning")],
      ["Libraries", ({ offers }) => offerList(offers)],
    ], overlaps)
    : empty("No file is in two libraries", "Files that a patch or a mod replaces are listed here.")),
];

/** @param {Library} library */
function signature({ signer, is_trusted }) {
  if (!signer) return badge("unsigned", "quiet");
  return is_trusted ? badge("signed by a trusted key", "good") : badge("signed, not checked against a key", "warning");
}

/** @param {Library} library */
const mount = (library) =>
  h("li", { key: library.label },
    h("div.chips", null, h("h3", null, library.name), badge(library.layer, "info"), signature(library), library.is_encrypted && badge("encrypted", "info")),
    properties([
      ["Files", [
        h("a", { href: link("assets", { library: library.label }) }, `${count(library.files_served)} served`),
        library.files_hidden > 0 && `, ${count(library.files_hidden)} hidden`,
      ]],
      ["Version", library.version],
      ["Location", library.location],
      ["Mounted at", library.prefix],
      ["Signer", library.signer && h("code", null, library.signer)],
      ...Object.entries(library.configuration).filter(([name]) => name !== "version"),
    ]));
