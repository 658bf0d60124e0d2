// The form of import settings, for one file or for the project.

import { act } from "../actions.js";
import { Refusal } from "../api.js";
import { h, valueOf } from "../dom.js";
import { editStart } from "../fields.js";
import { select } from "../widgets.js";

/** What a key that is not set comes to. @type {Record<string, string>} */
const UNSET = { max_size: "no limit", atlas: "none", group: "none", pack: "the main one", budget: "no limit" };
/** Of the file as the page last showed it. @type {string | null} */
let shownRevision = null;
/** Of the file as this page last saved it. @type {string | null} */
let savedRevision = null;
/** Each setting's own value, and when the page learned that someone else had saved it. @type {Map<string, {value: string, changedAt: number}>} */
const known = new Map();

/** @param {string | undefined} file @param {string} key */
const idOf = (file, key) => `${key} ${file ?? ""}`;

/** @param {Settings} shown @param {string} [file] */
function noteChanges({ settings, revision }, file) {
  shownRevision = revision;
  for (const { key, own_value } of settings) {
    const [value, before] = [own_value ?? "", known.get(idOf(file, key))];
    const isOthers = before && before.value !== value && revision !== savedRevision;
    known.set(idOf(file, key), { value, changedAt: isOthers ? performance.now() : (before?.changedAt ?? 0) });
  }
}

/** The game refuses a change to a file that the page has not shown. This refuses one to a value that the user has not seen.
 * @param {string | undefined} file @param {string} key @param {string} value @param {Event} event */
function change(file, key, value, event) {
  const start = editStart(event);
  const values = () => {
    const now = known.get(idOf(file, key));
    if (now && now.changedAt > start && now.value !== value) {
      const what = now.value ? `set to ${now.value}` : "taken out";
      throw new Refusal(409, `${key} was ${what} in sutler.toml while you were editing it, so “${value}” was not saved. Enter it again to replace that.`);
    }
    return { file, key, value, revision: shownRevision };
  };
  act("settings", values, (reply) => {
    savedRevision = reply.revision;
    return outcome(reply);
  });
}

/** @param {{is_saved: boolean, is_overruled: boolean, breaks: {descriptor: string, message: string} | null}} reply */
function outcome({ is_saved, is_overruled, breaks }) {
  if (breaks) return new Error(`Changed, but ${breaks.descriptor} will no longer load: ${breaks.message}`);
  if (is_overruled) return new Error("Saved, but a profile, the game’s code or another library overrules it.");
  return is_saved ? "Saved in sutler.toml." : "Changed until the game ends.";
}

/** @param {string | undefined} file @param {Setting} setting */
function field(file, { key, help, value, own_value, choices, rule }) {
  const example = UNSET[key] ?? "default";
  const [own, inherited] = own_value === null ? ["", value] : [own_value, null];
  const origin = rule ? `${rule.line ? `Line ${rule.line}` : "The game"}: ${rule.files.join(", ")}` : inherited !== null && "From the project";
  const options = [...new Set([...choices, own, inherited === null ? "" : "default"])].filter(Boolean);
  const unset = inherited === null ? "not set" : `${inherited} (inherited)`;
  return h("label.setting", { key, class: own && "set" },
    h("span", null, h("code", null, key), h("small", null, origin || help)),
    choices.length
      ? select(key, [["", unset], .../** @type {[string, string][]} */ (options.map((choice) => [choice, choice]))], own, (choice, event) => change(file, key, choice, event))
      : h("input", { "aria-label": key, value: own, placeholder: inherited === null ? example : unset, onchange: (/** @type {Event} */ event) => change(file, key, valueOf(event), event) }));
}

/** Some of the settings, apart from their form. @param {Settings} shown @param {string | undefined} file @param {string[]} keys */
export const settingFields = ({ settings }, file, keys) => settings.filter(({ key }) => keys.includes(key)).map((setting) => field(file, setting));

/** @param {Settings} shown @param {string} [file] @param {string[]} [keysShownApart] */
export function settingsForm(shown, file, keysShownApart = []) {
  noteChanges(shown, file);
  const fields = (/** @type {boolean} */ areReadByGames) =>
    shown.settings.filter(({ key, is_read_by_games }) => is_read_by_games === areReadByGames && !keysShownApart.includes(key)).map((setting) => field(file, setting));
  return [
    h("p.muted", null, shown.saved_in ? "A change reaches the game at once, and is saved in sutler.toml." : "No project folder is mounted, so a change lasts until the game ends."),
    h("div", null, fields(true)),
    h("details", { open: !file }, h("summary", null, "For sutler build"), fields(false)),
  ];
}
