// What failed in the game, and what `check` finds in the project.

import { act } from "../actions.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { count, counted, size } from "../format.js";
import { assetName, badge, button, card, empty, explanation } from "../widgets.js";

export const title = "Problems";

/** @type {Record<string, string>} */
const LABELS = { unreadable: "unreadable", failed: "failed", reload_failed: "reload failed", streaming_failed: "streaming", warning: "warning" };

/** @returns {Promise<Problems>} */
export const fetchData = () => get("problems");

/** @param {Problems} report */
export const render = ({ problems, has_more, check }) => [
  card("In the game", { about: has_more ? `The first ${count(problems.length)} are listed.` : "A failed asset loads again by itself when its file is mended, if the game watches its files." },
    problems.length
      ? h("ul.problems", null, problems.map(problem))
      : empty("Nothing has failed", "Loads that fail or warn appear here, each with its remedy.")),
  card("Check", {
    about: "Loads every file, as sutler check does, apart from the game’s own memory.",
    tools: [
      check.state === "done" && [badge(counted(check.errors, "error"), check.errors ? "error" : "good"), badge(counted(check.warnings, "warning"), check.warnings ? "warning" : "good")],
      button(check.state === "done" ? "Check again" : "Run check", () => act("check", {}), { key: "run", class: "primary", disabled: ["running", "unavailable"].includes(check.state) }),
    ],
  }, findings(check)),
];

/** @param {Problem} problem */
function problem({ what, kind, descriptor, ...error }) {
  return h("li", null,
    badge(LABELS[what], what === "warning" ? "warning" : "error"),
    h("div", null,
      descriptor ? assetName({ kind, descriptor }) : h("b", null, error.file),
      descriptor && error.file && !descriptor.startsWith(error.file) && h("p.muted", null, `In ${error.file}`),
      explanation(error)),
    descriptor && ["failed", "reload_failed"].includes(what) && button("Try again", () => act("reload", { kind, descriptor }, "Reloading.")));
}

/** @param {Check} check */
function findings(check) {
  switch (check.state) {
    case "idle": return empty("Not run yet", "It finds broken files, missing dependencies, names that differ only in case, and assets over their budgets.");
    case "running": return h("div.empty", null, h("progress", { max: check.total || 1, value: check.done, "aria-label": "Checked" }), h("p", null, `${size(check.done)} of ${size(check.total)}`));
    case "failed": case "unavailable": return empty("The check cannot run", check.error);
    case "done": return check.findings.length
      ? h("ul.problems", null, check.findings.map((finding) =>
        h("li", null, badge(finding.severity, finding.severity), h("div", null, finding.path && assetName({ descriptor: finding.path }), explanation(finding)))))
      : empty("All is well", "Every file loads, and nothing that they name is missing.");
  }
}
