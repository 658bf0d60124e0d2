// What a profile ships of an image, beside its source, with the settings that decide it.

import { redraw } from "../actions.js";
import { address, get, naming } from "../api.js";
import { h } from "../dom.js";
import { count, size } from "../format.js";
import { badge, explanation, properties, select } from "../widgets.js";
import { comparison } from "./comparison.js";
import { settingFields } from "./settings.js";

/** @typedef {import("../widgets.js").Options} Options */

/** The settings that are shown here, and so not among the others. */
const KEYS = ["role", "quality"];
/** The last reply, with the image and the version of it that were asked about. */
let known = { subject: "", version: "", reply: /** @type {Shipped | null} */ (null) };
let isAsking = false;
/** With no profile, it is the game's. */
const choices = { profile: "", form: 0 };

/** @param {Asset} asset */
const subjectOf = (asset) => JSON.stringify(naming(asset));
/** @param {Asset} asset */
const versionOf = (asset) => `${asset.stamp} ${choices.profile}`;
/** @param {Asset} asset */
const replyFor = (asset) => (known.subject === subjectOf(asset) ? known.reply : null);

/** Whether it is an image that a build has yet to cook. @param {Asset} asset @param {Contents} contents */
export const isSourceImage = ({ file }, { preview }) => preview?.type === "image" && !!file && !file.is_cooked;

/** Cooking takes a while, so the page goes on without the answer. @param {Asset} asset */
export async function fetchShipped(asset) {
  if (isAsking) return;
  isAsking = true;
  const [subject, version] = [subjectOf(asset), versionOf(asset)];
  try {
    const fresh = { subject, version, reply: await get("shipped", { ...naming(asset), profile: choices.profile }) };
    if (JSON.stringify(fresh) === JSON.stringify(known)) return;
    known = fresh;
    redraw();
  } catch {
    // The game has stopped, which the page says, or no longer has the profile.
    choices.profile = "";
  } finally {
    isAsking = false;
  }
}

/** The keys of the settings that `shipped` shows. @param {Asset} asset */
export const shippedKeys = (asset) => (replyFor(asset)?.can_cook && replyFor(asset)?.profile ? KEYS : []);

/** @param {Asset} asset @param {Settings} settings */
export function shipped(asset, settings) {
  const reply = replyFor(asset);
  if (!reply) return h("p.muted", null, "Cooking…");
  if (!reply.can_cook) {
    return h("p.muted", null, "The game loads this image from its source. To see what ships, give its builder ", h("code", null, "cook_on_demand"), ", or run ", h("code", null, "sutler serve"), ".");
  }
  const { profile, game_profile, profiles, error } = reply;
  // A sprite in an atlas has only a role. Its pixels are the page's.
  const forms = reply.forms.filter((form) => "format" in form);
  const index = Math.min(choices.form, forms.length - 1);
  const chooseProfile = (/** @type {string} */ name) => {
    choices.profile = name;
    fetchShipped(asset);
    redraw();
  };
  const chooseForm = (/** @type {string} */ form) => {
    choices.form = Number(form);
    redraw();
  };
  /** @type {Options} */
  const others = profiles.filter((name) => name !== game_profile).map((name) => [name, name]);
  return h("div.shipped", null,
    h("div.tools", null,
      select("Profile", [["", game_profile ?? "Choose a profile"], ...others], choices.profile, chooseProfile),
      forms.length > 1 && select("Form", forms.map((form, index) => [index, formName(form)]), index, chooseForm),
      known.version !== versionOf(asset) && badge("cooking", "warning")),
    error && h("div.callout.error", null, explanation(error)),
    h("div", null, forms[index]
      ? details(asset, forms[index], reply)
      : profile && !error && h("p.muted", null, "It has no form of its own: it is in an atlas, is a mod’s, or does not ship.")),
    h("div", null, settingFields(settings, asset.file?.path, shippedKeys(asset))));
}

/** @param {Form} form */
const formName = ({ target, descriptor, format }) => [target, descriptor.match(/\{(.*)\}$/)?.[1], format].filter(Boolean).join(", ");

/** @param {Asset} asset @param {Form} form @param {Shipped} reply */
function details(asset, form, { profile, stamp }) {
  const { descriptor, kind, target, role, format, width, height, psnr, stored_bytes, video_bytes } = form;
  const picture = (/** @type {import("../api.js").Arguments} */ version) => (/** @type {string} */ channel) =>
    address("picture", { descriptor, kind, channel, ...version, stamp: `${known.version} ${stamp}` });
  return [
    comparison(known.subject, form, [["Source", picture({ is_source: true })], ["Shipped", picture({ profile, target })]]),
    properties([
      ["Role", role?.replaceAll("_", " ")],
      ["Format", `${format}, ${count(width)} × ${count(height)}`],
      ["Error", psnr === undefined ? "none from compression" : `${psnr.toFixed(1)} dB PSNR (higher is closer)`],
      ["Download", stored_bytes > 0 && `${size(stored_bytes)}${asset.file ? `, from a file of ${size(asset.file.bytes)}` : ""}`],
      ["Video memory", size(video_bytes)],
    ]),
  ];
}
