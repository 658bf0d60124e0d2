// The settings of the whole project, beside the file that they are saved in.

import { get } from "../api.js";
import { h } from "../dom.js";
import { settingsForm } from "../parts/settings.js";
import { card, empty } from "../widgets.js";

export const title = "Settings";

/** @returns {Promise<Settings>} */
export const fetchData = () => get("settings");

/** @param {Settings} settings */
export const render = (settings) =>
  h("div.columns", null,
    card("Project settings", { about: "These hold for every file that no rule speaks of. An asset’s own are on its panel." }, settingsForm(settings)),
    card("sutler.toml", { about: settings.saved_in }, file(settings)));

/** @param {Settings} settings */
function file({ text, saved_in }) {
  if (text) return h("pre.numbered", { tabindex: 0 }, text.trimEnd().split("\n").map((line) => h("span", null, `${line}\n`)));
  return saved_in
    ? empty("There are no settings yet", "The first change creates the file.")
    : empty("There is nowhere to save", "Run the game on its folder of sources, and changes are kept.");
}
