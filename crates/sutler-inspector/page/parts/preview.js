// Shows or plays what is in an asset.

import { redraw, tell } from "../actions.js";
import { address, ask, naming } from "../api.js";
import { h, valueOf } from "../dom.js";
import { button, segments, select } from "../widgets.js";

/** @typedef {import("../widgets.js").Options} Options */

/** @type {Options} */
const CHANNELS = [["", "RGBA"], ["rgb", "RGB"], ["r", "R"], ["g", "G"], ["b", "B"], ["a", "A"]];
const LARGEST_PICTURE = 1024;
const SHORTEST_FRAME_MS = 16;

const untouched = (subject = "") => ({
  subject, channel: "", level: 0, layer: 0, clip: "", step: 0,
  isPlaying: !matchMedia("(prefers-reduced-motion)").matches, sound: { stamp: "", url: "" },
});
/** What the user chose for the asset that is showing. */
let choices = untouched();
let frameTimer = 0;

/** @param {Partial<typeof choices>} changes */
function choose(changes) {
  Object.assign(choices, changes);
  redraw();
}

/** @param {Asset} asset @param {Preview} description */
export function preview(asset, description) {
  const subject = JSON.stringify(naming(asset));
  if (subject !== choices.subject) {
    URL.revokeObjectURL(choices.sound.url);
    choices = untouched(subject);
  }
  return h("figure.preview", { "aria-label": "Preview" }, content(asset, description));
}

/** @param {Asset} asset @param {Preview} description */
function content(asset, description) {
  switch (description.type) {
    case "image": return image(asset, description);
    case "animation": return animation(asset, description);
    case "sound": return [picture(asset, {}), player(asset)];
    case "text": return h("pre", { tabindex: 0 }, description.text);
    case "picture": return picture(asset, {});
  }
}

/** @param {Asset} asset @param {import("../api.js").Arguments} part */
function picture(asset, part) {
  const settle = (/** @type {Event} */ event) => {
    const shown = /** @type {HTMLImageElement} */ (event.target);
    // Enlarged pixels stay sharp; a reduced picture is smoothed.
    shown.toggleAttribute("data-enlarged", Math.max(shown.naturalWidth / shown.width, shown.naturalHeight / shown.height) < 0.75);
    shown.hidden = event.type === "error";
  };
  const src = address("picture", { ...naming(asset), ...part, fit: LARGEST_PICTURE, stamp: asset.stamp });
  return h("img", { src, alt: `Preview of ${asset.descriptor}`, onload: settle, onerror: settle });
}

/** @param {number} many @param {string} name @returns {Options} */
const numbered = (many, name) => Array.from({ length: many }, (_, index) => [index, `${name} ${index}`]);

/** @param {Asset} asset @param {ImagePreview} description */
function image(asset, { levels, layers }) {
  const [level, layer] = [Math.min(choices.level, levels - 1), Math.min(choices.layer, layers - 1)];
  return [
    picture(asset, { level, layer, channel: choices.channel }),
    h("div.tools", null,
      segments("Channels", CHANNELS, choices.channel, (channel) => choose({ channel })),
      levels > 1 && select("Mip level", numbered(levels, "Mip"), level, (level) => choose({ level: Number(level) })),
      layers > 1 && select("Layer", numbered(layers, "Layer"), layer, (layer) => choose({ layer: Number(layer) }))),
  ];
}

/** @param {Asset} asset @param {AnimationPreview} description */
function animation(asset, { frames_ms, clips }) {
  const frames = clips.find(({ name }) => name === choices.clip)?.frames ?? [...frames_ms.keys()];
  const step = choices.step % frames.length;
  const advance = () => {
    frameTimer = 0;
    if (choices.isPlaying && document.querySelector(".preview .frames")) choose({ step: choices.step + 1 });
  };
  if (choices.isPlaying && frames.length > 1) frameTimer ||= setTimeout(advance, Math.max(frames_ms[frames[step]], SHORTEST_FRAME_MS));
  return [
    picture(asset, { frame: frames[step] }),
    h("div.tools", null,
      button(choices.isPlaying ? "Pause" : "Play", () => choose({ isPlaying: !choices.isPlaying })),
      h("input.frames", {
        type: "range", "aria-label": "Frame", max: frames.length - 1, value: step,
        oninput: (/** @type {Event} */ event) => choose({ step: Number(valueOf(event)), isPlaying: false }),
      }),
      clips.length > 0 && select("Clip", [["", "All frames"], .../** @type {Options} */ (clips.map(({ name }) => [name, name]))], choices.clip, (clip) => choose({ clip, step: 0 }))),
  ];
}

/** Sound is decoded only when someone wants to hear it, and whole, so that it can be wound. @param {Asset} asset */
function player(asset) {
  if (choices.sound.stamp === asset.stamp) return h("audio", { src: choices.sound.url, controls: true, autoplay: true });
  const asked = choices;
  const listen = async () => {
    const samples = await (await ask(address("sound", naming(asset)))).blob();
    if (asked !== choices) return;
    URL.revokeObjectURL(choices.sound.url);
    choose({ sound: { stamp: asset.stamp, url: URL.createObjectURL(samples) } });
  };
  return h("div.tools", null, button("Play", () => listen().catch((error) => tell(error.message, true))));
}
